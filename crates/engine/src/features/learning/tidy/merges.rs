//! Offering to make one note of two that say the same.

use std::collections::HashSet;

use keepsake_model::learning::MemoryOperation;
use keepsake_model::rules::Lookup;
use keepsake_model::{Proposal, ProposedChange, Result, Statement, StoredRecord, json};
use keepsake_search::says_no_more_than;
use keepsake_store::{RecordList, SpaceWriter};

use crate::core::context::Context;
use crate::memory::records::{RecordInput, mark, notes_near};

const KEY_PREFIX: &str = "merge:";
/// Each of these latest notes is compared with all the others.
const COMPARED: usize = 500;
const MOST_OFFERED: usize = 20;
/// A longer note is a text of its own.
const LONGEST_BYTES: usize = 4000;

pub fn is_merge(proposal: &Proposal) -> bool {
    proposal.key.as_ref().is_some_and(|key| key.starts_with(KEY_PREFIX))
}

/// Whether nothing but their words tells them apart.
fn could_be_one(one: &StoredRecord, other: &StoredRecord) -> bool {
    let (a, b) = (one.statement(), other.statement());
    let is_plain = |record: &StoredRecord| {
        let said = record.statement();
        let is_text = !said.content.text().starts_with('{') && said.content.text().len() <= LONGEST_BYTES;
        is_text && record.stale.is_none() && said.claim.is_none() && !said.is_bookkeeping() && !said.is_item
    };
    let rests_on = |said: &Statement, id: &String| said.depends_on.iter().flatten().any(|premise| premise == id);
    one.id != other.id
        && is_plain(one)
        && is_plain(other)
        && (a.key.is_none() || b.key.is_none())
        && (a.subject(), &a.author, a.validity(), a.scope) == (b.subject(), &b.author, b.validity(), b.scope)
        && !rests_on(a, &other.id)
        && !rests_on(b, &one.id)
}

/// The note that has a key stays, or else the older. It gets the fuller wording, or else the later.
fn merge_of(one: &StoredRecord, other: &StoredRecord) -> Option<Proposal> {
    let mut pair = [one, other];
    pair.sort_by_key(|record| (record.statement().key.is_none(), record.number));
    let [kept_words, dropped_words] = pair.map(|record| record.statement().content.text());
    let words = match (says_no_more_than(&dropped_words, &kept_words), says_no_more_than(&kept_words, &dropped_words)) {
        (true, true) if pair[1].last_saved_at() > pair[0].last_saved_at() => dropped_words,
        (true, _) => kept_words,
        (_, true) => dropped_words,
        _ => return None,
    };
    let [kept, dropped] = pair;
    let change = |operation, record: &StoredRecord, reason| ProposedChange {
        operation,
        target_id: Some(record.id.clone()),
        target_version: Some(record.current.version),
        reason: Some(reason),
        ..ProposedChange::default()
    };
    let update = change(MemoryOperation::Update, kept, format!("Merged with {}", dropped.id));
    Some(Proposal {
        kind: "merge".into(),
        title: Proposal::shortened(kept.statement().title.as_deref().unwrap_or(&words)),
        key: Some(format!(
            "{KEY_PREFIX}{}",
            json::fingerprint(&[(&one.id).min(&other.id), (&one.id).max(&other.id)], 12)
        )),
        reason: "Two notes say nearly the same.".into(),
        changes: vec![
            ProposedChange { content: Some(words.into_owned()), ..update },
            change(MemoryOperation::Delete, dropped, format!("Merged into {}", kept.id)),
        ],
        ..Proposal::default()
    })
}

/// A note is in one waiting proposal at a time.
pub(super) fn find(context: &Context, waiting: &[Proposal]) -> Result<Vec<Proposal>> {
    let latest = context.read(|reader| reader.listed_records(RecordList::Recent, COMPARED))?;
    let room = MOST_OFFERED.saturating_sub(waiting.iter().filter(|proposal| is_merge(proposal)).count());
    if latest.len() < 2 || room == 0 {
        return Ok(Vec::new());
    }
    context.search(|reader, corpus| {
        let mut taken: HashSet<String> = waiting.iter().flat_map(Proposal::items).cloned().collect();
        let mut merges = Vec::new();
        for note in &latest {
            let words = note.statement().content.text();
            if merges.len() == room || taken.contains(&note.id) || words.len() > LONGEST_BYTES {
                continue;
            }
            if reader.is_superseded(&note.id)? {
                continue;
            }
            for other in &notes_near(reader, corpus, context.engine.now(), &words)? {
                if !taken.contains(&other.id)
                    && could_be_one(note, other)
                    && let Some(merge) = merge_of(note, other)
                    && !reader.was_forgotten(&merge.tombstone())?
                {
                    taken.extend([note.id.clone(), other.id.clone()]);
                    merges.push(merge);
                    break;
                }
            }
        }
        Ok(merges)
    })
}

fn union<T: Clone + PartialEq>(own: &[T], others: &[T]) -> Vec<T> {
    let more = others.iter().filter(|item| !own.contains(item));
    own.iter().chain(more).take(Statement::MOST_FILES).cloned().collect()
}

/// Gives the note that stays what only the other has: its sources, its files, its labels and its place in the brief.
pub fn carry_over(writer: &mut SpaceWriter, kept: &str, dropped: &str, input: RecordInput) -> Result<RecordInput> {
    let (kept, dropped) = (writer.existing_record(kept)?, writer.existing_record(dropped)?);
    let (own, other) = (kept.statement(), dropped.statement());
    let input = RecordInput {
        title: input.title.or(own.title.clone()).or(other.title.clone()),
        kind: own.kind.clone().or(other.kind.clone()),
        metadata: own.metadata.clone().or(other.metadata.clone()),
        source_ids: Some(union(own.source_ids(), other.source_ids())),
        depends_on: [&own.depends_on, &other.depends_on].iter().any(|ids| ids.is_some()).then(|| {
            union(own.depends_on.as_deref().unwrap_or_default(), other.depends_on.as_deref().unwrap_or_default())
        }),
        file_pins: Some(union(&own.file_pins, &other.file_pins)),
        ..input
    };
    if dropped.marks.pinned && !kept.marks.pinned {
        let marks = kept.marks.clone().with_pin(true);
        mark(writer, kept, marks)?;
    }
    Ok(input)
}
