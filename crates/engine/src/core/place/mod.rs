//! Which space, project, repository and working tree a call means.

mod address;
mod binding;
mod blame;
mod checkout;
mod git;
mod global;
mod instructions;
mod judge;
mod marks;
mod project;
mod project_name;
mod project_path;
mod repository;
mod reserved;
mod sibling;
mod target;
mod worktree;

pub(crate) use binding::{BoundSubmodule, project_in_effect};
pub(crate) use blame::Blamed;
pub use blame::BlamedCommit;
pub(crate) use checkout::Checkout;
pub(crate) use global::{full_id_among_global, global_notes, where_global};
pub(crate) use judge::{CallerFiles, FileJudge, caller_files, carry_pins, pin_files};
pub(crate) use marks::are_one_repository;
pub use project::Project;
pub(crate) use project::{NameSource, ProjectCard};
pub use project_name::normalise;
pub(crate) use project_path::path_in_project;
pub(crate) use repository::{Repository, dotfiles_above};
pub use reserved::GLOBAL_SPACE;
pub(crate) use reserved::{check_ordinary, is_reserved};
pub use sibling::Sibling;
pub(crate) use sibling::likely_sibling;
pub use target::Target;
pub(crate) use target::require_existing;
pub(crate) use worktree::{Worktree, split_lines};
