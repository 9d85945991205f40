//! Exports and imports for a client of a server, whose files are elsewhere.

use std::io::{Read, Seek, Write};

use keepsake_model::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Export, Exported, Import, Imported};
use crate::call::Context;
use crate::files::read_up_to;
use crate::operation::Perform;
use crate::remote::CONTENT_BYTES;

pub(crate) fn read_to_send(file: impl Read) -> Result<String> {
    read_up_to(file, CONTENT_BYTES).map_err(|error| match error.code() {
        Code::TooLarge => error.with_next("No more goes through a server. Split it, or name the database with --db."),
        _ => error,
    })
}

pub(crate) fn spooled(text: &str) -> Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file)
}

/// As `export`, into the reply.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ExportContent {
    pub all: bool,
}

impl Perform for ExportContent {
    type Output = (Exported, String);

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let mut file = tempfile::tempfile()?;
        let stream: Box<dyn Write + Send> = Box::new(file.try_clone()?);
        let exported = Export { stream: Some(stream), all: self.all, ..Export::default() }.perform(context)?;
        file.rewind()?;
        Ok((exported, read_to_send(file)?))
    }
}

/// As `import`, from the request.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ImportContent {
    pub content: String,
    pub dry_run: bool,
    pub stay_in_project: bool,
}

impl Perform for ImportContent {
    type Output = Imported;

    fn perform(self, context: &Context) -> Result<Imported> {
        let Self { content, dry_run, stay_in_project } = self;
        Import { path: "".into(), piped: Some(spooled(&content)?), dry_run, stay_in_project }.perform(context)
    }
}
