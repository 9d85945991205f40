//! What a verdict, or a new assertion, does to the edges that were there before.

use keepsake_model::{Edge, EdgeEffect, Relation, Result};
use keepsake_store::SpaceWriter;

/// Ends the id of an edge from a rival: what another store had in the place of a note here.
pub(crate) const RIVAL_EDGE: &str = "~edge";

/// Removes the open contradictions and earlier verdicts between two records, but for the edge `kept`.
pub(crate) fn clear_contest(writer: &mut SpaceWriter, [a, b]: [&str; 2], kept: &str) -> Result<()> {
    let mut edges = writer.edges_of(a)?;
    edges.retain(|edge| {
        edge.other_end(a) == b
            && edge.id != kept
            && matches!(edge.relation(), Some(Relation::ConflictsWith | Relation::Supersedes))
    });
    edges.iter().try_for_each(|edge| writer.remove_edge(&edge.id))
}

/// For a record whose writer has just vouched for it again: it was the earlier statement that lost, and its rivals lose now.
pub(crate) fn reinstate(writer: &mut SpaceWriter, id: &str) -> Result<()> {
    let edges = if writer.has_conflicts()? { writer.edges_of(id)? } else { Vec::new() };
    for edge in edges.into_iter().filter(|edge| edge.to == id) {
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
    let (kind, updated_at) = (Some(Relation::Supersedes.kind().into()), writer.stamp().at);
    writer.put_edge(&Edge { from: edge.to, to: edge.from, kind, updated_at, ..edge })
}
