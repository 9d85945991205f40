use keepsake_model::rules::{self, Lookup, Verdict};
use keepsake_model::{Edge, EdgeEffect, EventKind, Freshness, Relation, Result, json};

use super::{EDGE_TOMBSTONE, SpaceReader, SpaceWriter};
use crate::sql::params;

impl SpaceReader<'_> {
    pub fn edge(&self, id: &str) -> Result<Option<Edge>> {
        self.sql.first("SELECT edge FROM edges WHERE space = ?1 AND id = ?2", params![self.key(), id], |row| row.json())
    }

    /// Those from the record or to it, in store order.
    pub fn edges_of(&self, record_id: &str) -> Result<Vec<Edge>> {
        let sql = "SELECT edge, born FROM edges WHERE space = ?1 AND from_id = ?2
            UNION ALL SELECT edge, born FROM edges WHERE space = ?1 AND to_id = ?2 AND from_id <> ?2 ORDER BY born";
        self.sql.all(sql, params![self.key(), record_id], |row| row.json())
    }

    pub(super) fn has_edges(&self, record_id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM edges WHERE space = ?1 AND from_id = ?2
            UNION ALL SELECT 1 FROM edges WHERE space = ?1 AND to_id = ?2 LIMIT 1";
        self.sql.exists(sql, params![self.key(), record_id])
    }

    /// In store order.
    pub fn each_edge(&self, mut visit: impl FnMut(Edge) -> Result<()>) -> Result<()> {
        self.sql.each("SELECT edge FROM edges WHERE space = ?1 ORDER BY born", params![self.key()], &mut |row| {
            visit(row.json()?)
        })
    }

    /// The open contradictions in store order, whether or not their ends are still there.
    pub fn contradicting_edges(&self) -> Result<Vec<Edge>> {
        let sql = "SELECT edge, born FROM edges WHERE space = ?1 AND bearing IS NOT NULL AND bearing = ?2
            UNION ALL SELECT edge, born FROM edges WHERE space = ?1 AND from_id = to_id ORDER BY born";
        let mut edges: Vec<Edge> =
            self.sql.all(sql, params![self.key(), EdgeEffect::Contradicts as i64], |row| row.json())?;
        // An edge from a record to itself has no bearing, whatever its kind.
        edges.retain(|edge| edge.relation() == Some(Relation::ConflictsWith));
        Ok(edges)
    }

    /// If not, nothing is superseded or contradicted, and a retrieval need not ask about each hit.
    pub fn has_conflicts(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM edges WHERE space = ?1 AND bearing IS NOT NULL LIMIT 1";
        self.sql.exists(sql, params![self.key()])
    }

    /// Those with the record at this end, the oldest first.
    pub(super) fn verdicts(&self, end: &str, record_id: &str) -> Result<Vec<Verdict>> {
        let sql = format!("SELECT edge, position FROM edges WHERE space = ?1 AND {end} = ?2");
        let mut verdicts = Vec::new();
        self.sql.each(&sql, params![self.key(), record_id], &mut |row| {
            let edge: Edge = row.json()?;
            let position: i64 = row.get()?;
            if edge.is_verdict() {
                let given = (edge.updated_at, position);
                let is_resolution = edge.resolution.is_some();
                verdicts.push(Verdict { winner: edge.from, loser: edge.to, given, is_resolution });
            }
            Ok(())
        })?;
        verdicts.sort_by_key(|verdict| verdict.given);
        Ok(verdicts)
    }

    /// The record that hides it from search.
    pub fn superseder(&self, record_id: &str) -> Result<Option<String>> {
        rules::superseder(self, record_id)
    }

    pub fn is_superseded(&self, record_id: &str) -> Result<bool> {
        Ok(self.superseder(record_id)?.is_some())
    }

    /// The ids of the records that it is in open contradiction with, then of those that beat it and have gone stale.
    pub fn contradictors(&self, record_id: &str, limit: usize) -> Result<Vec<String>> {
        let side = |own: &str, other: &str| {
            let contradicts = EdgeEffect::Contradicts as i64;
            format!(
                "SELECT {other} AS id FROM edges WHERE space = ?1 AND {own} = ?2 AND bearing IS NOT NULL AND bearing = {contradicts}"
            )
        };
        let sql = format!(
            "SELECT r.id FROM ({} UNION {}) o CROSS JOIN records r
            WHERE r.space = ?1 AND r.id = o.id AND r.retraction IS NULL ORDER BY r.born LIMIT ?3",
            side("from_id", "to_id"),
            side("to_id", "from_id")
        );
        let mut ids: Vec<String> = self.sql.all(&sql, params![self.key(), record_id, limit], |row| row.get())?;
        for Verdict { winner, .. } in self.defeats(record_id)? {
            let is_stale = self.record(&winner)?.is_some_and(|winner| winner.freshness() == Freshness::Stale);
            if is_stale && ids.len() < limit && !ids.contains(&winner) {
                ids.push(winner);
            }
        }
        Ok(ids)
    }
}

impl SpaceWriter<'_> {
    pub fn put_edge(&mut self, edge: &Edge) -> Result<()> {
        let changes = self.edge(&edge.id)?.map(|before| before.changes.unwrap_or(0).saturating_add(1));
        self.copy_edge(&Edge { changes, ..edge.clone() })
    }

    /// Stores it as it is. A pending edge takes its place in store order when it is judged.
    pub fn copy_edge(&mut self, edge: &Edge) -> Result<()> {
        edge.check()?;
        let before = self.edge(&edge.id)?;
        if let Some(before) = &before {
            self.unsettle(before);
        }
        self.unsettle(edge);
        let is_new = before.as_ref().is_none_or(Edge::is_pending);
        let seq = self.log_about(if is_new { EventKind::EdgeCreated } else { EventKind::EdgeUpdated }, &edge.id)?;
        let text = json::compact(edge);
        let bearing = edge.effect().map(|bearing| bearing as i64);
        self.count_bytes(text.len() as i64 - before.map_or(0, |before| json::size(&before) as i64));
        let sql = "INSERT INTO edges (space, id, from_id, to_id, position, born, bearing, edge) VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?7)
            ON CONFLICT (space, id) DO UPDATE SET from_id = excluded.from_id, to_id = excluded.to_id, position = excluded.position,
                born = CASE WHEN ?8 = 1 THEN excluded.born ELSE edges.born END, bearing = excluded.bearing, edge = excluded.edge";
        self.sql.execute(sql, params![self.key(), edge.id, edge.from, edge.to, seq, bearing, text, is_new])?;
        Ok(())
    }

    pub fn remove_edge(&mut self, id: &str) -> Result<()> {
        if let Some(edge) = self.edge(id)? {
            self.unsettle(&edge);
        }
        self.delete_counted("edges", "id", id, "edge")?;
        self.remember_forgotten(&format!("{EDGE_TOMBSTONE}{id}"))?;
        self.log_about(EventKind::EdgeRetracted, id)?;
        Ok(())
    }

    fn unsettle(&mut self, edge: &Edge) {
        if edge.is_verdict() {
            self.unsettled.insert(edge.to.clone());
        }
    }

    /// A reason may quote either record, so it goes with either.
    pub(super) fn erase_edges_and_remarks_of(&mut self, record_id: &str) -> Result<()> {
        for edge in self.edges_of(record_id)? {
            self.unsettle(&edge);
        }
        self.delete_counted("edges", "from_id", record_id, "edge")?;
        self.delete_counted("edges", "to_id", record_id, "edge")?;
        self.delete_counted("remarks", "first_item", record_id, "remark")?;
        self.delete_counted("remarks", "second_item", record_id, "remark")
    }

    /// Deletes the rows that have `id` in `column`, and takes the bytes of their `body` off the space's usage.
    pub(super) fn delete_counted(&mut self, table: &str, column: &str, id: &str, body: &str) -> Result<()> {
        let sql = format!("DELETE FROM {table} WHERE space = ?1 AND {column} = ?2 RETURNING octet_length({body})");
        let sizes: Vec<i64> = self.sql.all(&sql, params![self.key(), id], |row| row.get())?;
        self.count_bytes(-sizes.iter().sum::<i64>());
        Ok(())
    }
}
