//! Adding files for a client of a server, which reads them itself.

use keepsake_model::{Code, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Added;
use super::intake::{Intake, Name};
use crate::call::Context;
use crate::operation::Perform;

/// Stores a batch of files.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct AddContent {
    /// None for a file that no longer holds any text.
    pub(super) texts: Vec<(Name, Option<String>)>,
    pub(super) turns: Option<(Name, String)>,
    /// The counts so far, which the reply carries on.
    pub(super) added: Added,
}

impl Perform for AddContent {
    type Output = Added;

    fn perform(self, context: &Context) -> Result<Added> {
        check::count("texts", &self.texts, 0..=1000)?;
        let names = self.texts.iter().map(|(name, _)| name).chain(self.turns.iter().map(|(name, _)| name));
        names.into_iter().try_for_each(|name| check::text("a file's path", &name.stored, 2000))?;
        let mut intake = Intake::new(context, None, 0, self.added);
        self.texts.into_iter().try_for_each(|(name, text)| intake.take_text(name, text))?;
        self.turns.map_or(Ok(()), |(name, text)| intake.take_turns(&name, crate::transfer::spooled(&text)?))?;
        let added = intake.finish();
        context.index_now();
        added
    }
}

/// Lists the files that were added from under a path and are still there, each with the path that led to it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct AddedFiles {
    pub(super) prefix: String,
}

impl Perform for AddedFiles {
    type Output = Vec<(String, String)>;

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let files = match context.read(|reader| reader.files_starting_with(&self.prefix)) {
            Err(error) if error.code() == Code::SpaceNotFound => Vec::new(),
            files => files?,
        };
        Ok(files.into_iter().filter(|file| file.hash.is_some()).map(|file| (file.path, file.added_as)).collect())
    }
}
