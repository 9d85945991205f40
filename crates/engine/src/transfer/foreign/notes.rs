//! Storing one of another tool's notes: new, changed, deleted there, or back again.

use keepsake_model::rules::{self, Lookup};
use keepsake_model::{
    Body, Content, Error, Marks, Millis, Result, Statement, StoredRecord, StoredSource, Version, check,
};

use super::loader::Loader;
use super::origin::GONE;
use super::{Note, derived_id};
use crate::support::redaction::Redacted;

const REASON: &str = "imported";
const DELETED: &str = "deleted where it came from";

/// False once it has been edited here. An item of a graph is imported once, and with no reason.
pub(super) fn is_as_imported(record: &StoredRecord) -> bool {
    record.current.reason.as_deref() == Some(REASON) || (record.statement().is_item && record.current.version == 1)
}

impl Loader<'_, '_> {
    pub(super) fn load_note(&mut self, mut note: Note) -> Result<()> {
        if let Some(former) = note.former_id.take()
            && (self.writer.record(&former)?.is_some() || self.writer.was_forgotten(&former)?)
        {
            note.id = former;
        }
        let Note { id, statement, earlier, updated_at, marks, is_deleted, .. } = note;
        let here = self.writer.record(&id)?;
        if is_deleted {
            if let Some(here) = here {
                self.delete(here)?;
            }
            return Err(Error::invalid("it was deleted"));
        }
        let newest = StorableStatement::new(statement)?;
        let now = self.writer.stamp().at;
        match here {
            Some(here) => {
                let (here, is_back) = self.restore_if_returned(here, updated_at)?;
                if self.is_newer(&here, &newest.statement, updated_at) {
                    let at = updated_at.unwrap_or(now).max(here.current.created_at);
                    self.revise(here, newest, at, &marks)?;
                } else {
                    self.report.already_present += usize::from(!is_back);
                }
            }
            None if self.is_wanted(&id, false)? => {
                self.create(&id, earlier, newest, updated_at.unwrap_or(now), marks)?
            }
            None => return Ok(()),
        }
        self.keep_origin(&id)
    }

    fn delete(&mut self, here: StoredRecord) -> Result<()> {
        // One that no origin holds, and that is live after a retraction, was restored by hand.
        let is_wanted_here = here.marks.restorations.is_some() && !self.writer.has_origin(&here.id)?;
        if let Some(origin) = self.origin {
            self.writer.remove_origin(&origin.id, &here.id)?;
        }
        if here.retraction.is_none() && is_as_imported(&here) && !is_wanted_here {
            self.writer.apply(rules::retract(&**self.writer, here, Some(DELETED.into()), self.writer.stamp())?)?;
            self.report.retracted += 1;
        }
        Ok(())
    }

    /// Undoes a retraction that an import made, and says whether it did. An older copy does not undo a deletion.
    pub(super) fn restore_if_returned(
        &mut self,
        here: StoredRecord,
        updated_at: Option<Millis>,
    ) -> Result<(StoredRecord, bool)> {
        let is_back = here.retraction.as_ref().is_some_and(|retraction| match retraction.reason.as_deref() {
            Some(DELETED) => updated_at > Some(retraction.at),
            reason => reason == Some(GONE),
        });
        if !is_back {
            return Ok((here, false));
        }
        let id = here.id.clone();
        self.writer.apply(rules::restore(&**self.writer, here)?)?;
        self.report.records += 1;
        self.settle_key(&id)?;
        Ok((self.writer.existing_record(&id)?, true))
    }

    fn is_newer(&self, here: &StoredRecord, new: &Statement, updated_at: Option<Millis>) -> bool {
        let old = here.statement();
        let since = Some(here.current.created_at);
        let differs = (&old.content, &old.title, &old.kind, old.validity(), old.source_ids())
            != (&new.content, &new.title, &new.kind, new.validity(), new.source_ids());
        // A file's date says little: it may be absent, typed by hand, or set back by a copy.
        let is_later = updated_at > since || (is_as_imported(here) && (updated_at == since || !self.trusts_dates));
        differs && is_later && here.retraction.is_none()
    }

    fn create(
        &mut self,
        id: &str,
        earlier: Vec<(Option<Millis>, Statement)>,
        newest: StorableStatement,
        at: Millis,
        marks: Marks,
    ) -> Result<()> {
        if self.writer.source_state(id)?.is_some() {
            return Err(Error::invalid("a prompt has the same id"));
        }
        let mut versions = Vec::new();
        for (written_at, statement) in earlier {
            let Ok(old) = StorableStatement::new(statement) else { continue };
            let number = versions.len() as i64 + 1;
            versions.push(self.version(number, old, written_at.unwrap_or(at).min(at))?);
        }
        let current = self.version(versions.len() as i64 + 1, newest, at)?;
        let first_saved_at = marks.first_saved_at.or(versions.first().map(|first| first.created_at));
        self.report.records += 1;
        self.receive(
            versions,
            StoredRecord { marks: Marks { first_saved_at, ..marks }, ..StoredRecord::new(id.into(), current) },
        )
    }

    fn revise(&mut self, here: StoredRecord, newest: StorableStatement, at: Millis, theirs: &Marks) -> Result<()> {
        // A pin is taken from there unless it has been taken off here.
        let is_pinned = here.marks.pinned || (theirs.pinned && here.marks.unpinnings.is_none());
        let marks = Marks {
            first_saved_at: theirs.first_saved_at.or(Some(here.first_saved_at())),
            repeats: theirs.repeats.max(here.marks.repeats),
            review_after: theirs.review_after,
            saved_again_at: None,
            ..here.marks.clone().with_pin(is_pinned)
        };
        let current = self.version(here.current.version + 1, newest, at)?;
        self.receive(Vec::new(), StoredRecord { current, marks, stale: None, ..here })
    }

    fn version(
        &mut self,
        version: i64,
        StorableStatement { statement, whole, redacted }: StorableStatement,
        at: Millis,
    ) -> Result<Version> {
        if let (Some(text), [id]) = (whole, statement.source_ids())
            && self.writer.source_state(id)?.is_none()
        {
            let id = id.clone();
            let reference = statement.title.clone();
            self.capture(StoredSource { id, reference, body: Body::of_text(text), ..Default::default() })?;
        }
        self.report.versions += 1;
        self.report.redacted += redacted;
        let actor = self.writer.stamp().actor.clone();
        Ok(Version { version, created_at: at, actor, reason: Some(REASON.into()), statement })
    }

    fn receive(&mut self, earlier: Vec<Version>, record: StoredRecord) -> Result<()> {
        let id = record.id.clone();
        self.writer.apply(rules::receive(&**self.writer, earlier, record)?)?;
        self.settle_key(&id)
    }

    /// Two live rows may share a key. Both are kept, and the later answers to it.
    fn settle_key(&mut self, id: &str) -> Result<()> {
        let statement = self.writer.existing_record(id)?.current.statement;
        let Some(key) = &statement.key else { return Ok(()) };
        let is_rival = |other: &StoredRecord| {
            other.id != id && other.retraction.is_none() && other.statement().shares_key_with(&statement)
        };
        if self.writer.records_with_key(key)?.iter().any(is_rival) {
            self.report.conflicts.insert(id.to_owned());
        }
        Ok(())
    }
}

/// A statement that has been redacted, and made to fit a record.
struct StorableStatement {
    statement: Statement,
    /// All of a text that was too long. It becomes a source that the record rests on.
    whole: Option<String>,
    redacted: usize,
}

impl StorableStatement {
    fn new(mut statement: Statement) -> Result<Self> {
        let redacted = Redacted::from_typed(&mut statement)?.spans;
        let mut text = statement.content.text().into_owned();
        if let Some(title) = statement.title.as_mut().filter(|title| title.len() > 1024) {
            text = format!("{title}\n\n{text}");
            *title = check::preview(title, 200);
        }
        check::text("content", &text, Body::MAX_BYTES)?;
        let whole = (text.len() > Content::MAX_BYTES).then(|| text.clone());
        if whole.is_some() {
            text.truncate(text.floor_char_boundary(Content::MAX_BYTES / 2));
            text += "\n[The whole text is in the source that this note rests on.]";
        }
        statement.content = Content::Text(text);
        statement.source_ids = whole.as_ref().map(|whole| vec![derived_id("whole", whole)]);
        statement.check()?;
        Ok(Self { statement, whole, redacted })
    }
}
