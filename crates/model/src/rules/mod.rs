//! Write rules: pure functions that read a space through [`Lookup`] and return its [`Change`]s.
//!
//! A lookup does not see the changes of the rule that is running.

mod forget;
mod staleness;
mod write;

pub use forget::forget;
pub use staleness::{mark_dependents, reassess, retire_source};
pub use write::{Draft, check_links, check_no_cycle, create, restore, retract, revise};

use crate::{Code, Error, EventKind, Millis, Result, SourceState, Statement, StoredRecord, check};

/// A source or record, as something that a record can rest on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Premise {
    Source(String),
    Record(String),
}

impl Premise {
    pub fn id(&self) -> &str {
        let (Premise::Source(id) | Premise::Record(id)) = self;
        id
    }
}

/// Which versions of a record count when asking what it rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Versions {
    Current,
    Any,
}

pub trait Lookup {
    /// Finds retracted records too.
    fn record(&self, id: &str) -> Result<Option<StoredRecord>>;
    /// The records whose newest version has this key: live before retracted, then the latest first.
    fn records_with_key(&self, key: &str) -> Result<Vec<StoredRecord>>;
    fn source_state(&self, id: &str) -> Result<Option<SourceState>>;
    /// The ids of the records that rest directly on `premise`.
    fn dependents(&self, premise: &Premise, versions: Versions) -> Result<Vec<String>>;

    /// The record that saving this statement under its key would update.
    fn holder_of_key(&self, statement: &Statement) -> Result<Option<StoredRecord>> {
        let holders = statement.key.as_deref().map(|key| self.records_with_key(key)).transpose()?;
        Ok(holders.into_iter().flatten().find(|holder| holder.statement().shares_key_with(statement)))
    }

    fn existing_record(&self, id: &str) -> Result<StoredRecord> {
        self.record(id)?.ok_or_else(|| missing(&Premise::Record(id.to_owned())))
    }
}

pub fn missing(premise: &Premise) -> Error {
    let id = check::preview(premise.id(), check::ID_BYTES);
    match premise {
        Premise::Source(_) => Error::new(Code::SourceNotFound, format!("no source has the id {id}")),
        Premise::Record(_) => Error::new(Code::MemoryNotFound, format!("no record has the id {id}")),
    }
}

/// One step of a write. Each is committed with one event.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The record as it now stands. If its version is new, the one before is kept as history.
    Record(EventKind, Box<StoredRecord>),
    RetireSource(String),
    Erase(Premise),
}

/// Who writes, and when.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub actor: String,
    pub at: Millis,
}
