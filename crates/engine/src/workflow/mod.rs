//! Workflows: tasks that another agent can resume, recipes, and watches.
//!
//! The call's space is the *corpus*, which every action must be able to read. Tasks and watches are
//! ordinary records and checkpoints in a second space, the *journal*, so they never become evidence.

mod compare;
mod feedback;
mod guide;
mod journal;
mod observation;
mod portable;
mod recipes;
mod resume;
mod run;
mod stored;
mod task;
mod tasks;
mod watch;

use keepsake_model::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use compare::{CompareRecipes, Compared, Comparison, ComparisonContext, compare_recipes};
pub use feedback::{Feedback, Metrics, Verdict};
pub use guide::{Guide, Help};
pub(crate) use journal::JOURNAL_PREFIX;
pub use portable::{ExportEpisode, ImportEpisode, Observation};
pub use recipes::{Recipe, RecipePin, RecipeRetrieval, Recipes, RecordPin, SaveRecipe, UseRecipe};
pub use resume::{PremiseState, Resume, Resumed, TaskPremise};
pub use run::{Ran, Run};
pub(crate) use stored::StoredTask;
pub(crate) use task::TASK_PREFIX;
pub use task::{Episode, Handle, RunError, TaskStatus};
pub use tasks::{Ending, Finish, Start, TaskList, Tasks};
pub(crate) use tasks::{carry_tasks, unfinished_tasks};
pub(crate) use watch::WATCH_PREFIX;
pub use watch::{Ack, Acknowledgement, ChangeFeed, Changes, Poll, Polled, Unwatch, Watch};

use crate::call::Context;
use crate::operation::{Perform, descriptor};
use crate::workflow_actions;

/// Runs a workflow action: tasks that can be resumed, recipes, and watches. The action `help` explains them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Workflow {
    pub action: String,
    /// The action's own fields.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

impl Perform for Workflow {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        let action = descriptor(workflow_actions(), &self.action, Code::InvalidAction)?;
        let reply = (action.run)(context, self.fields.into())?;
        context.space_id.replace(reply.space_id);
        Ok(reply.result)
    }
}
