use keepsake_model::{Edge, EventKind, Result, json};

use super::{SpaceReader, SpaceWriter};
use crate::sql::params;

impl SpaceReader<'_> {
    pub fn edge(&self, id: &str) -> Result<Option<Edge>> {
        self.sql.first("SELECT edge FROM edges WHERE space = ?1 AND id = ?2", params![self.key(), id], |row| row.json())
    }

    /// Those from the record, then those to it.
    pub fn edges_of(&self, record_id: &str) -> Result<Vec<Edge>> {
        let sql = "SELECT edge FROM edges WHERE space = ?1 AND from_id = ?2
            UNION ALL SELECT edge FROM edges WHERE space = ?1 AND to_id = ?2";
        self.sql.all(sql, params![self.key(), record_id], |row| row.json())
    }

    pub fn each_edge(&self, mut visit: impl FnMut(Edge) -> Result<()>) -> Result<()> {
        self.sql.each("SELECT edge FROM edges WHERE space = ?1 ORDER BY id", params![self.key()], &mut |row| {
            visit(row.json()?)
        })
    }
}

impl SpaceWriter<'_> {
    pub fn put_edge(&mut self, edge: &Edge) -> Result<()> {
        edge.check()?;
        self.log_about(EventKind::EdgeSaved, &edge.id)?;
        let sql = "INSERT INTO edges (space, id, from_id, to_id, edge) VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT (space, id) DO UPDATE SET from_id = excluded.from_id, to_id = excluded.to_id, edge = excluded.edge";
        self.sql.execute(sql, params![self.key(), edge.id, edge.from, edge.to, json::compact(edge)]).map(drop)
    }

    /// An edge's reason may quote either record, so it goes with either.
    pub(super) fn erase_edges_of(&self, record_id: &str) -> Result<()> {
        ["from_id", "to_id"].iter().try_for_each(|end| {
            self.sql
                .execute(&format!("DELETE FROM edges WHERE space = ?1 AND {end} = ?2"), params![self.key(), record_id])
                .map(drop)
        })
    }
}
