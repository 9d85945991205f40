//! The home folder's documents, which travel in the export but never reach the store.

use std::io::{self, Write};

use keepsake_model::{Result, json};

use crate::core::context::Context;
use crate::core::document_folders::Documents;
use crate::documents::CarriedFile;
use crate::transfer::restore::invalid;
use crate::transfer::{Line, StoreHeader};

/// A server's own documents are not its callers'.
pub fn home_documents<'a>(context: &'a Context) -> Option<&'a Documents> {
    if context.caller.is_none() { context.engine.documents.as_ref() } else { None }
}

/// Puts the home folder's documents after the first line of an export of every space, as it is written.
pub struct WithDocuments<'a> {
    out: &'a mut dyn Write,
    first_line: Vec<u8>,
    /// None once they are written.
    files: Option<Vec<CarriedFile>>,
}

impl<'a> WithDocuments<'a> {
    pub fn new(out: &'a mut dyn Write, files: Vec<CarriedFile>) -> Self {
        Self { out, first_line: Vec::new(), files: Some(files) }
    }
}

impl Write for WithDocuments<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.files.is_none() {
            return self.out.write(bytes);
        }
        let Some(end) = bytes.iter().position(|byte| *byte == b'\n') else {
            self.first_line.extend_from_slice(bytes);
            return Ok(bytes.len());
        };
        self.first_line.extend_from_slice(&bytes[..end]);
        let Ok(Line::KeepsakeStore(header)) =
            serde_json::from_str(str::from_utf8(&self.first_line).unwrap_or_default())
        else {
            return Err(io::Error::other("the store did not send an export"));
        };
        let files = self.files.take().unwrap_or_default();
        let first = Line::KeepsakeStore(StoreHeader { documents: files.len(), ..header });
        for line in [first].into_iter().chain(files.into_iter().map(Line::Document)) {
            writeln!(self.out, "{}", json::compact(&line))?;
        }
        Ok(end + 1)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// For a server's client: takes the documents out of an export, so that they stay on this machine.
pub fn without_documents(export: String) -> Result<(String, Vec<CarriedFile>)> {
    let mut lines = export.lines().filter(|line| !line.trim().is_empty());
    let Some(Ok(Line::KeepsakeStore(header))) = lines.next().map(serde_json::from_str) else {
        return Ok((export, Vec::new()));
    };
    let mut files = Vec::new();
    for _ in 0..header.documents {
        let Some(Ok(Line::Document(file))) = lines.next().map(serde_json::from_str) else {
            return Err(invalid("lines have been added or removed"));
        };
        file.split_path()?;
        files.push(file);
    }
    let first = json::compact(&Line::KeepsakeStore(StoreHeader { documents: 0, ..header }));
    Ok(([first.as_str()].into_iter().chain(lines).collect::<Vec<_>>().join("\n"), files))
}
