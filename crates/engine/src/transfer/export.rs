//! The `export` operation.

use std::io::{Seek, Write};
use std::path::PathBuf;

use keepsake_model::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::all_spaces::{WithDocuments, home_documents, write_spaces};
use super::export_file::write_file;
use super::space_writer::write_space;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::require_existing;
use crate::support::attachment::read_to_send;

/// Writes the whole space, or all of yours, history included, to a file that `import` reads.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Export {
    /// An earlier export there is replaced. Any other file is left alone.
    pub path: PathBuf,
    /// Every space that you own, with its journals, and the documents in your home folder.
    #[serde(default)]
    pub all: bool,
    /// Write here instead.
    #[serde(skip)]
    pub stream: Option<Box<dyn Write + Send>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Exported {
    /// Empty for `all`.
    pub space_id: String,
    pub spaces: usize,
    pub sources: usize,
    pub records: usize,
    pub versions: usize,
    #[serde(default)]
    pub documents: usize,
}

impl Perform for Export {
    type Output = Exported;

    fn perform(self, context: &Context) -> Result<Exported> {
        let write = |out: &mut dyn Write| {
            if self.all { write_with_documents(context, out) } else { write_stored(context, false, out) }
        };
        match self.stream {
            Some(mut stream) => write(&mut stream),
            None => write_file(&self.path, write),
        }
    }
}

fn write_with_documents(context: &Context, out: &mut dyn Write) -> Result<Exported> {
    let files = match home_documents(context) {
        Some(home) => home.carried_files()?,
        None => Vec::new(),
    };
    let documents = files.iter().filter(|file| file.is_document()).count();
    let exported = write_stored(context, true, &mut WithDocuments::new(out, files))?;
    Ok(Exported { documents, ..exported })
}

fn write_stored(context: &Context, all: bool, out: &mut dyn Write) -> Result<Exported> {
    let (exported, sent) = context.at_store(ExportContent { all, out: Some(out) })?;
    out.write_all(sent.as_bytes())?;
    Ok(exported)
}

/// The part of `export` that needs the store.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ExportContent<'a> {
    all: bool,
    /// A server has none, and sends the text in its result.
    #[serde(skip)]
    out: Option<&'a mut dyn Write>,
}

impl Perform for ExportContent<'_> {
    type Output = (Exported, String);

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let write = |out: &mut dyn Write| {
            if self.all {
                return write_spaces(context, out);
            }
            context.read(|reader| {
                require_existing(reader)?;
                write_space(reader, out, false)
            })
        };
        if let Some(out) = self.out {
            return Ok((write(out)?, String::new()));
        }
        let mut file = tempfile::tempfile()?;
        let exported = write(&mut file)?;
        file.rewind()?;
        Ok((exported, read_to_send(file)?))
    }
}
