//! Write rules: pure functions that read a space through [`Lookup`] and return its [`Change`]s.
//!
//! A lookup does not see the changes of the rule that is running.

mod forget;
mod receive;
mod staleness;
mod verdicts;
mod write;

pub use forget::forget;
pub use receive::{check_links, receive};
pub use staleness::{follow_source, reassess};
pub use verdicts::{Verdict, has_lost_resolution, is_defeated, superseder};
pub use write::{Draft, check_no_cycle, create, mark, rescore, restore, retract, revise};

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
    /// What a version said, whether it is the newest or not.
    fn statement_at(&self, id: &str, version: i64) -> Result<Option<Statement>>;
    /// The current source that has taken a superseded one's place: one with the same text, or else its file's new text.
    fn successor(&self, source_id: &str) -> Result<Option<String>>;
    /// Whether the source is superseded, and its file no longer has that text.
    fn is_outdated_source(&self, id: &str) -> Result<bool>;
    /// The verdicts against a record, whether they are in force or not.
    fn defeats(&self, id: &str) -> Result<Vec<Verdict>>;
    fn wins(&self, id: &str) -> Result<Vec<Verdict>>;
    /// The ids of the records that rest directly on `premise`.
    fn dependents(&self, premise: &Premise, versions: Versions) -> Result<Vec<String>>;

    /// The record that saving this statement under its key would update.
    fn holder_of_key(&self, statement: &Statement) -> Result<Option<StoredRecord>> {
        let Some(key) = &statement.key else { return Ok(None) };
        Ok(self.records_with_key(key)?.into_iter().find(|holder| holder.statement().shares_key_with(statement)))
    }

    /// Whether the record says something else than it did at that version.
    fn has_changed_since(&self, record: &StoredRecord, version: i64) -> Result<bool> {
        if record.current.version == version {
            return Ok(false);
        }
        Ok(!self.statement_at(&record.id, version)?.is_some_and(|then| then.says_the_same_as(record.statement())))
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
