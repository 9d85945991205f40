//! The same text, saved again.

use keepsake_model::rules::{self, Draft, Lookup};
use keepsake_model::{Result, Statement, StoredRecord};
use keepsake_store::SpaceWriter;

use super::{commit, mark};
use crate::core::operation::Receipt;
use crate::memory::conflicts::{reinstate, settle_key};

/// The note that has this text, unless its labels show it to be about something else, or the key names another.
pub(super) fn duplicate_of(writer: &SpaceWriter, new: &Statement) -> Result<Option<StoredRecord>> {
    fn agree<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
        a.is_none() || b.is_none() || a == b
    }
    if writer.holder_of_key(new)?.is_some() {
        return Ok(None);
    }
    writer.fill_in_gists()?;
    let files = |said: &Statement| {
        Some(Vec::from_iter(said.file_pins.iter().map(|pin| pin.path.clone()))).filter(|paths| !paths.is_empty())
    };
    let is_duplicate = |record: &StoredRecord| {
        let old = record.statement();
        let holds_alike =
            new.valid_time.map_or(old.validity().holds_at(writer.stamp().at), |given| given == old.validity());
        old.content.text().split_whitespace().eq(new.content.text().split_whitespace())
            && agree(&old.key, &new.key)
            && agree(&old.title, &new.title)
            && agree(&old.claim, &new.claim)
            && agree(&old.subject(), &new.subject())
            && agree(&old.author, &new.author)
            && agree(&files(old), &files(new))
            && holds_alike
            && (old.scope, &old.project) == (new.scope, &new.project)
            // Another store's side of a conflict is no note of ours.
            && !record.id.contains('~')
    };
    Ok(writer.records_with_gist(&new.gist())?.into_iter().find(is_duplicate))
}

/// Gives the note whatever the draft adds. Its writer vouches for it, so premises that made it stale are dropped.
pub(super) fn save_again(writer: &mut SpaceWriter, duplicate: StoredRecord, mut draft: Draft) -> Result<Receipt> {
    let id = duplicate.id.clone();
    writer.apply(rules::restore(&**writer, duplicate)?)?;
    let duplicate = writer.existing_record(&id)?;
    let mut old = duplicate.statement().clone();
    let new = draft.statement;
    let is_current = duplicate.stale.is_none();
    if !is_current {
        old.source_ids = None;
        old.depends_on = None;
    }
    draft.statement = Statement {
        key: new.key.or(old.key),
        title: new.title.or(old.title),
        kind: new.kind.or(old.kind),
        tier: new.tier.or(old.tier),
        importance: new.importance.or(old.importance),
        author: new.author.or(old.author),
        metadata: new.metadata.or(old.metadata),
        subject: new.subject.or(old.subject),
        claim: new.claim.or(old.claim),
        source_ids: new.source_ids.or(old.source_ids),
        depends_on: new.depends_on.or(old.depends_on),
        file_pins: if new.file_pins.is_empty() { old.file_pins } else { new.file_pins },
        ..old
    };
    let version = duplicate.current.version;
    let key = draft.statement.key.clone();
    let changes = if is_current && draft.statement == *duplicate.statement() {
        Vec::new()
    } else {
        draft.names_dependencies |= !is_current;
        rules::revise(&**writer, duplicate, Draft { is_said_anew: true, ..draft }, writer.stamp())?
    };
    let receipt = commit(writer, &id, version, changes)?;
    if let Some(key) = key {
        settle_key(writer, &key)?;
    }
    reinstate(writer, &id)?;
    Ok(receipt)
}

pub(super) fn make_latest(writer: &mut SpaceWriter, id: &str) -> Result<Receipt> {
    reinstate(writer, id)?;
    let record = writer.existing_record(id)?;
    let marks = record.marks.clone().repeated(writer.stamp().at);
    mark(writer, record, marks)
}
