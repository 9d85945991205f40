//! Finding the journal that goes with a corpus.

use keepsake_model::compat::JOURNAL_PREFIX;
use keepsake_model::{Code, Error, Result};
use keepsake_store::{SpaceReader, SpaceWriter, StoredSpace, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::place::Target;
use crate::core::writing::Writing;

pub(super) fn default_name(corpus: &StoredSpace) -> String {
    format!("{JOURNAL_PREFIX}{}", corpus.space.id)
}

fn missing() -> Error {
    Error::new(Code::JournalNotFound, "you have no journal for this space")
}

/// The journal that an action names, or else the caller's own for the corpus.
pub(super) struct JournalRef<'a> {
    context: &'a Context<'a>,
    named: Option<Target>,
    may_create: bool,
}

impl<'a> JournalRef<'a> {
    pub fn new(context: &'a Context, named: &Option<String>) -> Self {
        Self { context, named: named.clone().map(Target::Existing), may_create: false }
    }

    pub fn or_create(self) -> Self {
        Self { may_create: true, ..self }
    }

    fn find(&self, transaction: &Transaction, corpus: &StoredSpace) -> Result<Option<StoredSpace>> {
        let Some(named) = &self.named else {
            return Ok(transaction.spaces_named(&self.context.principal, &default_name(corpus))?.into_iter().next());
        };
        let journal = self.context.find_space(transaction, named, Need::Read)?;
        if journal.space.id == corpus.space.id {
            return Err(Error::new(Code::InvalidJournal, "a space cannot be its own journal"));
        }
        Ok(Some(journal))
    }

    /// Gives `read` the corpus and the journal, if there is one yet, on one snapshot.
    pub fn read_if_any<T>(&self, read: impl FnOnce(&SpaceReader, Option<&SpaceReader>) -> Result<T>) -> Result<T> {
        let transaction = self.context.engine.store.read()?;
        let corpus = self.context.own_space(&transaction)?;
        let journal = self.find(&transaction, &corpus)?.map(|journal| transaction.reader(journal));
        read(&transaction.reader(corpus), journal.as_ref())
    }

    pub fn read<T>(&self, read: impl FnOnce(&SpaceReader, &SpaceReader) -> Result<T>) -> Result<T> {
        self.read_if_any(|corpus, journal| read(corpus, journal.ok_or_else(missing)?))
    }

    /// Creates it, if that is allowed, but locks nothing.
    pub fn target(&self, writing: &Writing) -> Result<Target> {
        let context = self.context;
        let corpus = context.note_space(writing.open(&context.target, Need::Read)?);
        let journal = match self.find(&writing.transaction, &corpus)? {
            Some(journal) => journal,
            None if self.may_create => writing.ensure_space(&context.principal, &default_name(&corpus))?.0,
            None => return Err(missing()),
        };
        Ok(Target::Existing(journal.space.id))
    }

    /// The corpus, which is not locked, and the journal, which is.
    pub fn open(&self, writing: &Writing) -> Result<(StoredSpace, StoredSpace)> {
        let journal = writing.open(&self.target(writing)?, Need::Write)?;
        // Read again: the wait for the lock may have been long.
        Ok((self.context.own_space(&writing.transaction)?, journal))
    }

    /// Changes the journal, once for each of `action`'s keys.
    pub fn write<T: Serialize + DeserializeOwned>(
        &self,
        action: &str,
        write: impl FnOnce(&SpaceReader, &mut SpaceWriter) -> Result<T>,
    ) -> Result<T> {
        self.context.writing(|writing| {
            let (corpus, journal) = self.open(writing)?;
            let corpus = writing.transaction.reader(corpus);
            writing.once(&journal, action, || writing.change(journal.clone(), |writer| write(&corpus, writer)))
        })
    }
}
