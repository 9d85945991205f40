//! Files on their way to or from a server, which travel as text.

use std::fs::File;
use std::io::{Read, Seek, Write};

use keepsake_model::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::read_up_to;

/// The most text that one call to a server carries, in either direction.
pub(crate) const CONTENT_BYTES: usize = 48 << 20;

/// An open file in an operation's input. It is read into memory only if it has to travel.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Attachment {
    text: String,
    #[serde(skip)]
    file: Option<File>,
}

impl Attachment {
    pub fn new(file: File) -> Self {
        Self { text: String::new(), file: Some(file) }
    }

    pub fn load(&mut self) -> Result<()> {
        if let Some(file) = self.file.take() {
            self.text = read_to_send(file)?;
        }
        Ok(())
    }

    pub fn into_file(self) -> Result<File> {
        match self.file {
            Some(file) => Ok(file),
            None => temporary_file(&self.text),
        }
    }
}

pub(crate) fn read_to_send(file: impl Read) -> Result<String> {
    read_up_to(file, CONTENT_BYTES).map_err(|error| match error.code() {
        Code::TooLarge => error.with_next("No more goes through a server. Split it, or name the database with --db."),
        _ => error,
    })
}

/// A file with no name that holds `text`.
pub(crate) fn temporary_file(text: &str) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file)
}
