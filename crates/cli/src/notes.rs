//! How notes stand now, for commands and tools alike.

use keepsake_engine::{
    Call, Code, DocSummary, DocTarget, DocsList, Entry, Error, Get, Got, ItemKind, List, Record, RecordView, Result,
    SharedAs, SourceView,
};

/// The last changed first.
pub fn all(call: &Call) -> Result<Vec<Entry>> {
    every_page(call, List::default())
}

/// Those of `all` that are stale, and then those whose files have changed, if the store can see the files.
pub fn in_doubt(call: &Call, all: &[Entry]) -> Vec<Entry> {
    let changed = every_page(call, List { changed_files: true, ..List::default() }).unwrap_or_default();
    let stale = all.iter().filter(|note| note.state == "stale").cloned();
    stale.chain(changed.into_iter().filter(|note| note.state == "current")).collect()
}

/// Those that the caller's project and the user have.
pub fn documents_here(call: &Call) -> DocTarget {
    DocTarget { cwd: call.folder().map(Into::into), ..DocTarget::default() }
}

/// The first hundred whose pinned code has changed.
pub fn documents_in_doubt(call: &Call) -> Vec<DocSummary> {
    let request = DocsList { target: documents_here(call), changed_files: true, ..DocsList::default() };
    call.run(request).map(|page| page.data).unwrap_or_default()
}

pub fn is_document(source: &SourceView) -> bool {
    source.space_id.is_empty()
}

/// None for anything but a note that has been shared.
pub fn shared_as(call: &Call, id: &str) -> Option<SharedAs> {
    let Got::Record(view) = call.run(Get { id: id.to_owned(), ..Get::default() }).ok()? else { return None };
    view.shared_as
}

fn every_page(call: &Call, filter: List) -> Result<Vec<Entry>> {
    let mut request = List { kind: Some(ItemKind::Record), limit: Some(1000), ..filter };
    let mut notes = Vec::new();
    loop {
        let page = call.run(request.clone())?;
        notes.extend(page.results);
        request.cursor = page.next_cursor;
        if request.cursor.is_none() {
            return Ok(notes);
        }
    }
}

pub fn current(call: &Call, id: &str) -> Result<Record> {
    as_note(call.run(Get { id: id.to_owned(), ..Get::default() })?, id).map(|view| view.record)
}

pub fn as_note(got: Got, id: &str) -> Result<RecordView> {
    match got {
        Got::Record(view) => Ok(*view),
        Got::Source(source) if is_document(&source) => {
            Err(Error::new(Code::MemoryNotFound, format!("{id} is a document, and no note"))
                .with_next("Edit its file, or use `keepsake docs update`."))
        }
        Got::Source(_) => Err(Error::new(Code::MemoryNotFound, format!("{id} is a source, and sources never change"))
            .with_next("Add its file again, or forget it.")),
        Got::Conversation(_) => Err(Error::new(Code::MemoryNotFound, format!("{id} is a conversation, and no note"))
            .with_next("Name a note by its id or key.")),
    }
}
