//! Keeping both sides when a record was revised in two stores.

use keepsake_model::rules::{self, Draft, Lookup};
use keepsake_model::{Edge, Relation, Result, Statement, StoredRecord};
use keepsake_store::{SpaceReader, SpaceWriter};

/// The same words always get the same id, so they are kept once.
fn id_of_copy(record: &StoredRecord) -> String {
    format!("{}~{}", &record.id[..record.id.floor_char_boundary(110)], hex::encode(&record.statement().gist()[..4]))
}

/// Whether `id` is the other store's copy of a record as it stands here.
pub(super) fn is_copy_of_ours(reader: &SpaceReader, id: &str) -> Result<bool> {
    let original = id.rsplit_once('~').map(|(original, _)| reader.record(original)).transpose()?.flatten();
    Ok(original.is_some_and(|original| id_of_copy(&original) == id))
}

/// Stores the other side as a record that contradicts ours. It rests on ours, so that revising that settles the
/// conflict and forgetting it takes both.
pub(super) fn keep(writer: &mut SpaceWriter, rival: StoredRecord) -> Result<()> {
    let (id, said) = (id_of_copy(&rival), rival.statement());
    let Some(ours) = writer.record(&rival.id)? else { return Ok(()) };
    let is_settled = rival.retraction.is_some() || said.is_bookkeeping() || id_of_copy(&ours) == id;
    if is_settled || writer.record(&id)?.is_some() || writer.was_forgotten(&id)? {
        return Ok(());
    }
    let mut source_ids = Vec::new();
    for source in said.source_ids() {
        match writer.source_state(source)? {
            Some(keepsake_model::SourceState::Current) => source_ids.push(source.clone()),
            Some(_) => {}
            None => return Ok(()),
        }
    }
    let statement =
        Statement { key: None, source_ids: Some(source_ids), depends_on: Some(vec![ours.id.clone()]), ..said.clone() };
    let reason = Some(format!("Another store's version of {}.", ours.id));
    writer.apply(rules::create(
        &**writer,
        &id,
        Draft { statement, reason, may_dangle: true, ..Draft::default() },
        writer.stamp(),
    )?)?;
    let stamp = writer.stamp().clone();
    writer.put_edge(&Edge {
        id: format!("{id}~edge"),
        from: id,
        to: ours.id,
        kind: Some(Relation::ConflictsWith.kind().into()),
        actor: stamp.actor,
        created_at: stamp.at,
        updated_at: stamp.at,
        ..Edge::default()
    })
}
