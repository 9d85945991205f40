//! Keeping both sides when two stores have different notes under one id, or under one key.

use keepsake_model::rules::{self, Draft, Lookup, Premise, Stamp, Versions};
use keepsake_model::{Edge, Relation, Result, Statement, StoredRecord, Version};
use keepsake_store::{SpaceReader, SpaceWriter};

use super::verdicts::RIVAL_EDGE;

/// Leaves room for the suffixes.
const STEM_BYTES: usize = 110;

fn stem(id: &str) -> &str {
    &id[..id.floor_char_boundary(STEM_BYTES)]
}

/// The same words always get the same id, so they are kept once.
pub(crate) fn id_of_copy(id: &str, said: &Statement) -> String {
    format!("{}~{}", stem(id), hex::encode(&said.gist()[..4]))
}

/// Whether it is the other store's copy of something that a record here says or has said, and has no words of its own.
pub(crate) fn is_copy_of_ours(reader: &SpaceReader, copy: &StoredRecord) -> Result<bool> {
    let id = &copy.id;
    let Some((original_id, _)) = id.rsplit_once('~') else { return Ok(false) };
    let Some(original) = reader.record(original_id)? else { return Ok(false) };
    let is_copied =
        |said: &Statement| id_of_copy(&original.id, said) == *id && said.content == copy.statement().content;
    Ok(reader.versions(&original)?.iter().any(|version| is_copied(&version.statement)))
}

fn link(id: &str, [from, to]: [&str; 2], relation: Relation, stamp: &Stamp) -> Edge {
    Edge {
        id: format!("{id}{RIVAL_EDGE}"),
        from: from.into(),
        to: to.into(),
        kind: Some(relation.kind().into()),
        actor: stamp.actor.clone(),
        created_at: stamp.at,
        updated_at: stamp.at,
        ..Edge::default()
    }
}

/// Stores the other side as a record that contradicts ours. It rests on ours, so that forgetting that takes both.
pub(crate) fn keep_beside(writer: &mut SpaceWriter, ours: &str, theirs: &Version) -> Result<()> {
    let id = id_of_copy(ours, &theirs.statement);
    let said = &theirs.statement;
    if said.is_bookkeeping() || writer.record(&id)?.is_some() || writer.was_forgotten(&id)? {
        return Ok(());
    }
    let mut source_ids = Vec::new();
    for source in said.source_ids() {
        if writer.source_state(source)?.is_some() && !writer.is_outdated_source(source)? {
            source_ids.push(source.clone());
        }
    }
    let depends_on = Some(vec![ours.to_owned()]);
    let statement = Statement { key: None, source_ids: Some(source_ids), depends_on, ..said.clone() };
    let reason = Some(format!("Another store's version of {ours}."));
    let draft = Draft { statement, reason, may_dangle: true, ..Draft::default() };
    writer.apply(rules::create(&**writer, &id, draft, writer.stamp())?)?;
    writer.put_edge(&link(&id, [&id, ours], Relation::ConflictsWith, writer.stamp()))
}

/// Leaves a key to the live record that had it first, and returns the others, which now contradict that one.
///
/// Two stores that do this apart write the same, so they agree when they meet.
pub(crate) fn settle_key(writer: &mut SpaceWriter, key: &str) -> Result<Vec<String>> {
    let mut holders = writer.records_with_key(key)?;
    holders.retain(|holder| holder.retraction.is_none());
    holders.sort_by_key(|holder| (holder.first_saved_at(), holder.id.clone()));
    let mut losers = Vec::new();
    for (place, later) in holders.iter().enumerate() {
        if let Some(first) = holders[..place].iter().find(|one| one.statement().shares_key_with(later.statement())) {
            give_up_key(writer, later.clone(), &first.id)?;
            losers.push(later.id.clone());
        }
    }
    Ok(losers)
}

fn give_up_key(writer: &mut SpaceWriter, mut loser: StoredRecord, holder: &str) -> Result<()> {
    let holder = writer.existing_record(holder)?;
    let stamp = Stamp { actor: loser.current.actor.clone(), at: loser.current.created_at };
    let id = loser.id.clone();
    let is_repeat = loser.statement().says_the_same_as(holder.statement());
    if loser.marks.pinned {
        writer.apply(rules::mark(&**writer, holder.clone(), holder.marks.clone().with_pin(true))?)?;
    }
    loser.marks.first_saved_at = Some(loser.first_saved_at());
    loser.current.version += 1;
    loser.current.statement.key = None;
    loser.current.reason = Some(format!("{} had its key first.", holder.id));
    let edge_id = format!("{}~{}", stem(&id), loser.current.version);
    writer.apply(rules::receive(&**writer, Vec::new(), loser)?)?;
    if !is_repeat {
        return writer.put_edge(&link(&edge_id, [&id, &holder.id], Relation::ConflictsWith, &stamp));
    }
    writer.put_edge(&link(&edge_id, [&holder.id, &id], Relation::Supersedes, &stamp))?;
    if writer.dependents(&Premise::Record(id.clone()), Versions::Current)?.is_empty() {
        let reason = Some(format!("{} says the same.", holder.id));
        writer.apply(rules::retract(&**writer, writer.existing_record(&id)?, reason, &stamp)?)?;
    }
    Ok(())
}
