//! Workflows: tasks that another agent can resume, recipes, and watches.
//!
//! The call's space is the *corpus*, which every action must be able to read. Tasks and watches are
//! ordinary records and checkpoints in a second space, the *journal*, so they never become evidence.

mod compare;
mod feedback;
mod journal;
mod observation;
mod portable;
mod recipes;
mod resume;
mod run;
mod task;
mod tasks;
mod watch;

pub use compare::{CompareRecipes, Compared, Comparison, ComparisonContext, compare_recipes};
pub use feedback::{Feedback, Metrics, Verdict};
pub use portable::{ExportEpisode, ImportEpisode, Observation};
pub use recipes::{Recipe, RecipePin, RecipeRetrieval, Recipes, RecordPin, SaveRecipe, UseRecipe};
pub(crate) use resume::ResumeStored;
pub use resume::{PremiseState, Resume, Resumed, TaskPremise};
pub use run::{Ran, Run};
pub use task::{Episode, Handle, RunError, TaskStatus};
pub use tasks::{Ending, Finish, Start, TaskList, Tasks};
pub(crate) use tasks::{carry_tasks, unfinished_tasks};
pub use watch::{Ack, Acknowledgement, ChangeFeed, Changes, Poll, Polled, Unwatch, Watch};
