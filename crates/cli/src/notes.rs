//! How notes stand now, for commands and tools alike.

use keepsake_engine::{Call, Code, Entry, Error, Get, Got, ItemKind, List, Reaffirm, Record, Result};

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
    match call.run(Get { id: id.to_owned(), ..Get::default() })? {
        Got::Record(view) => Ok(view.record),
        Got::Source(_) => Err(Error::new(Code::MemoryNotFound, format!("{id} is a source, and sources never change"))
            .with_next("Add its file again, or forget it.")),
        Got::Conversation(_) => Err(Error::new(Code::MemoryNotFound, format!("{id} is a conversation, and no note"))
            .with_next("Name a note by its id or key.")),
    }
}

/// The operation that confirms the note on its premises as they are now.
pub fn reaffirmation(call: &Call, note: &Record) -> Result<Reaffirm> {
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
