//! What a verdict, or a new assertion, does to the edges that were there before.

use keepsake_model::{Bearing, Edge, Relation, Result};
use keepsake_store::SpaceWriter;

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

/// For a record whose writer has just vouched for it again: it was the earlier statement that lost.
pub(crate) fn reinstate(writer: &mut SpaceWriter, id: &str) -> Result<()> {
    let mut defeats = if writer.has_contests()? { writer.edges_of(id)? } else { Vec::new() };
    defeats.retain(|edge| edge.to == id && edge.bearing() == Some(Bearing::Hides));
    defeats
        .into_iter()
        .try_for_each(|edge| writer.put_edge(&Edge { is_inactive: true, updated_at: writer.stamp().at, ..edge }))
}
