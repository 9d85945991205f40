//! Reading the caller's code, for a person who chooses which lines to pin.

use keepsake_model::{Error, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{Worktree, no_project_to_pin_in};

const MOST_BYTES: usize = 1 << 20;

/// Reads the lines of a file that could be pinned, without the credentials in them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReadCode {
    /// From the project's root.
    pub path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CodeLines {
    pub lines: Vec<String>,
}

impl Perform for ReadCode {
    type Output = CodeLines;

    fn perform(self, context: &Context) -> Result<CodeLines> {
        check::text("path", &self.path, check::INDEXED_BYTES)?;
        let tree = Worktree::of(context).ok_or_else(no_project_to_pin_in)?;
        let path = check::preview(&self.path, 200);
        let unreadable = || Error::invalid(format!("{path} is missing, ignored by git, or holds credentials"));
        let text = tree.text_to_show(&self.path).filter(|_| tree.has_entry(&self.path)).ok_or_else(unreadable)?;
        let too_large = || Error::invalid(format!("{path} has over 1 MiB"));
        Ok(CodeLines { lines: text.shown_lines(0..text.line_count(), MOST_BYTES).ok_or_else(too_large)? })
    }
}
