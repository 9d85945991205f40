//! Pinning a document to its code again.

use keepsake_model::{Code, Error, FilePin, Result, note_words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::edit::tidy_body;
use super::pins::{set_pins, written_pins};
use super::shared::{cleaned, is_shared_note};
use super::writer::{document_writer, written_document};
use super::{Doc, DocRevision, DocTarget};
use crate::core::context::Context;
use crate::core::derived::SHORT_FORM;
use crate::core::operation::Perform;
use crate::core::place::{Baseline, CallerFiles, Detail, Repinning, no_project_to_pin_in};

/// Confirms that a document still holds, and pins its code again where that now stands. If that cannot be told, nothing changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsReaffirm {
    #[serde(alias = "id")]
    pub name: String,
    /// New wording, if it needs any.
    pub body: Option<String>,
    /// Other lines to pin, as PATH or PATH:FROM-TO. Each takes the place of the pin that it is meant for, and the rest stay.
    #[serde(default)]
    pub files: Vec<String>,
    /// Pins to drop, as PATH or PATH:FROM-TO.
    #[serde(default)]
    pub unpin: Vec<String>,
    #[serde(flatten)]
    pub target: DocTarget,
}

impl Perform for DocsReaffirm {
    type Output = Doc;

    fn perform(self, context: &Context) -> Result<Doc> {
        let writer = document_writer(context, &self.target)?;
        let catalog = &writer.catalog;
        let found = catalog.find_to_change(&self.name)?;
        writer.check(&found, None, None)?;
        let (name, file) = (&found.entry.name, &found.file);
        let written = written_pins(file).into_iter().collect::<std::result::Result<Vec<_>, _>>();
        let written = written.map_err(|cause| Error::new(Code::InvalidFile, cause).at(name))?;
        if written.is_empty() && self.files.is_empty() {
            return Err(Error::invalid(format!("{name} is pinned to no file"))
                .with_next("Name the code that it describes in files."));
        }
        let tree = catalog.worktree(context).ok_or_else(no_project_to_pin_in)?;

        let body = self.body.map(|body| if is_shared_note(file) { cleaned(&body, tree.project()) } else { body });
        let body = body.filter(|body| tidy_body(body) != tidy_body(file.body()));
        let note = note_words(Some(&file.words(SHORT_FORM)), body.as_deref().unwrap_or(file.body()));
        // Only a pin that has just been written surely means the lines as they are now.
        let complete = |pin: FilePin| match pin.hash.is_empty().then(|| catalog.baseline(&tree, &found, &pin)) {
            Some(Baseline::Committed(pin)) => pin,
            Some(Baseline::Uncommitted) => tree.pin_in(&pin.path, pin.lines, &note).unwrap_or(pin),
            Some(Baseline::Unknown) | None => pin,
        };
        let pins: Vec<FilePin> = written.into_iter().map(complete).collect();
        let pins =
            Repinning { files: &self.files, unpin: &self.unpin, note: &note }.apply(context, Some(&tree), &pins)?;

        let store = catalog.store(found.entry);
        let mut fields = file.fields.clone();
        set_pins(&mut fields, &pins);
        if body.is_some() || fields != file.fields {
            let text = writer.stamped(file, fields, body.as_deref())?;
            let revision = writer.revision(store, "edit", [&file.raw, &text]);
            writer.put(
                store,
                &found.entry.relative,
                &DocRevision { rationale: Some("Reaffirmed".into()), ..revision },
            )?;
        }
        written_document(context, &self.target, store, &found.entry.relative, Detail::Code)
    }
}
