//! What a verdict, or a new assertion, does to the edges that were there before.

use keepsake_model::{Edge, EdgeEffect, Relation, Result};
use keepsake_store::SpaceWriter;

/// Ends the id of an edge from a rival: what another store had in the place of a note here.
pub(crate) const RIVAL_EDGE: &str = "~edge";

/// Removes the open contradictions and earlier verdicts between two records, but for the edge `kept`.
pub(crate) fn clear_contest(writer: &mut SpaceWriter, [a, b]: [&str; 2], kept: &str) -> Result<()> {
    for edge in writer.edges_of(a)? {
        let is_contest = matches!(edge.relation(), Some(Relation::ConflictsWith | Relation::Supersedes));
        if is_contest && edge.other_end(a) == b && edge.id != kept {
            writer.remove_edge(&edge.id)?;
        }
    }
    Ok(())
}

/// For a record whose writer has just vouched for it again: it was the earlier statement that lost, and its rivals lose now.
pub(crate) fn reinstate(writer: &mut SpaceWriter, id: &str) -> Result<()> {
    if !writer.has_conflicts()? {
        return Ok(());
    }
    for edge in writer.edges_of(id)?.into_iter().filter(|edge| edge.to == id) {
        match edge.effect() {
            Some(EdgeEffect::Hides) => {
                writer.put_edge(&Edge { is_inactive: true, updated_at: writer.stamp().at, ..edge })?
            }
            Some(EdgeEffect::Contradicts) if edge.id.ends_with(RIVAL_EDGE) => defeat_rival(writer, edge)?,
            _ => {}
        }
    }
    Ok(())
}

/// Turns a rival's contradiction into a verdict against it.
pub(crate) fn defeat_rival(writer: &mut SpaceWriter, edge: Edge) -> Result<()> {
    let kind = Some(Relation::Supersedes.kind().into());
    let updated_at = writer.stamp().at;
    writer.put_edge(&Edge { from: edge.to, to: edge.from, kind, updated_at, ..edge })
}
