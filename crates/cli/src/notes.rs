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
    let stale = all.iter().filter(|note| note.state == "stale").cloned();
    stale.chain(with_changed_files(call).unwrap_or_default()).collect()
}

/// Only those that are otherwise current.
pub fn with_changed_files(call: &Call) -> Result<Vec<Entry>> {
    let mut changed = every_page(call, List { changed_files: true, ..List::default() })?;
    changed.retain(|note| note.state == "current");
    Ok(changed)
}

/// Those that the caller's project and the user have.
pub fn documents_here(call: &Call) -> DocTarget {
    DocTarget { cwd: call.folder().map(Into::into), ..DocTarget::default() }
}

/// Those whose pinned code has changed.
pub fn documents_in_doubt(call: &Call) -> Vec<DocSummary> {
    documents(call, DocsList { changed_files: true, ..DocsList::default() })
}

/// All that pass the filter, as far as they can be listed.
pub fn documents(call: &Call, filter: DocsList) -> Vec<DocSummary> {
    let mut request = DocsList { target: documents_here(call), ..filter };
    let mut all = Vec::new();
    while let Ok(page) = call.run(request.clone()) {
        request.after = page.data.last().map(|last| last.place.name.clone());
        all.extend(page.data);
        if !page.has_more {
            break;
        }
    }
    all
}

pub fn is_document(source: &SourceView) -> bool {
    source.space_id.is_empty()
}

/// None for anything but a note that has been shared.
pub fn shared_as(call: &Call, id: &str) -> Option<SharedAs> {
    let Got::Record(view) = call.run(Get { id: id.to_owned(), ..Get::default() }).ok()? else { return None };
    view.shared_as
}

pub fn every_page(call: &Call, filter: List) -> Result<Vec<Entry>> {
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
