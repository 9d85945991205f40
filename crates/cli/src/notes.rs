//! Changing a note from how it stands now, for commands and tools alike.

use keepsake_engine::{Call, Code, Error, Get, Got, Reaffirm, Record, Result};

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
