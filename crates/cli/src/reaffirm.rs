//! Reaffirming a note or a document, for the command and the tool alike.

use keepsake_engine::internal::{json, parse};
use keepsake_engine::{
    Call, Code, Doc, DocsReaffirm, Get, Got, Reaffirm, Record, RecordView, Reply, Request, Result, Share, ShareOutcome,
};
use serde::Serialize;

use crate::brief::changes::pinned;
use crate::brief::details::places;
use crate::notes::{as_note, current, documents_here, is_document};

const CODE_BYTES: usize = 3000;

pub struct Reaffirming {
    pub id: String,
    pub content: Option<String>,
    pub files: Vec<String>,
    pub unpin: Vec<String>,
}

pub struct Reaffirmed {
    pub reply: Reply,
    pub text: String,
}

/// As a request, so that what an agent writes is redacted.
fn send(call: &Call, operation: &str, input: &impl Serialize) -> Result<Reply> {
    let input = json::value(input).as_object().cloned();
    call.request(Request { operation: operation.into(), input, ..Request::default() })
}

impl Reaffirming {
    /// `got` is what its id names.
    pub fn run(self, call: &Call, got: Got) -> Result<Reaffirmed> {
        match got {
            Got::Source(source) if is_document(&source) => self.document(call),
            other => {
                let before = as_note(other, &self.id)?;
                self.note(call, &before)
            }
        }
    }

    fn document(self, call: &Call) -> Result<Reaffirmed> {
        let Self { id: name, content: body, files, unpin } = self;
        let reply =
            send(call, "docs_reaffirm", &DocsReaffirm { name, body, files, unpin, target: documents_here(call) })?;
        let document = parse::<Doc>(reply.result.clone())?.summary;
        let mut text =
            format!("Reaffirmed doc:{}.\n{}", document.place.name, pinned(&document.file_premises, CODE_BYTES));
        if document.file_premises.is_empty() {
            text += "It is pinned to no file now.\n";
        }
        Ok(Reaffirmed { reply, text })
    }

    fn note(self, call: &Call, before: &RecordView) -> Result<Reaffirmed> {
        let id = &before.record.id;
        let Self { content, files, unpin, .. } = self;
        let reply =
            send(call, "reaffirm", &Reaffirm { content, files, unpin, ..on_current_premises(call, &before.record)? })?;
        let after = as_note(call.run(Get { id: id.clone(), code: true, ..Get::default() })?, id)?;
        let mut text = format!("Reaffirmed {id}. It is current, at version {}.\n", after.record.version);
        let pins = &after.record.file_pins;
        if !after.file_premises.is_empty() {
            text += &pinned(&after.file_premises, CODE_BYTES);
        } else if !pins.is_empty() {
            text += &format!("Its pins to {} cannot be checked from here, and are as they were.\n", places(pins));
        } else if !before.record.file_pins.is_empty() {
            text += "It is pinned to no file now.\n";
        }
        match &before.shared_as {
            Some(document) if document.is_note_changed || document.is_document_changed => {
                text += &format!("Its document {} says something else, and is as it was.\n", document.id);
            }
            Some(document) => {
                text += &match call.run(Share { ids: vec![id.clone()] }) {
                    Ok(shared) if shared.documents.iter().all(|one| one.outcome == ShareOutcome::Unchanged) => {
                        String::new()
                    }
                    Ok(_) => format!("Its document {} is brought up to date, to be committed.\n", document.id),
                    Err(error) => format!("Its document {} is as it was: {}\n", document.id, error.message()),
                }
            }
            None => {}
        }
        Ok(Reaffirmed { reply, text })
    }
}

fn on_current_premises(call: &Call, note: &Record) -> Result<Reaffirm> {
    let mut request = Reaffirm { id: note.id.clone(), expected_version: note.version, ..Reaffirm::default() };
    for id in &note.depends_on {
        match current(call, id) {
            Ok(premise) => drop(request.dependency_versions.insert(id.clone(), premise.version)),
            // An item of the graph may name a parent that does not exist.
            Err(error) if error.code() == Code::MemoryNotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(request)
}
