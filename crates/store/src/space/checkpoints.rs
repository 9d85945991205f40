use keepsake_model::{Checkpoint, EventKind, Result, json};
use serde::de::DeserializeOwned;

use super::{SpaceReader, SpaceWriter};
use crate::sql::{SqlRow, params};

const SELECT: &str = "SELECT seq, name, version, source_cursor, source_ids, data, updated_at FROM checkpoints";

fn read(row: &mut SqlRow) -> Result<(i64, Checkpoint)> {
    let seq = row.get()?;
    let checkpoint = Checkpoint {
        name: row.get()?,
        version: row.get()?,
        source_cursor: row.get()?,
        source_ids: row.json::<Option<Vec<String>>>()?.unwrap_or_default(),
        data: row.json()?,
        updated_at: row.get()?,
    };
    Ok((seq, checkpoint))
}

impl SpaceReader<'_> {
    pub fn checkpoint(&self, name: &str) -> Result<Option<Checkpoint>> {
        self.sql.first(&format!("{SELECT} WHERE space = ?1 AND name = ?2"), params![self.key(), name], |row| {
            Ok(read(row)?.1)
        })
    }

    /// Those whose names start with `prefix` and that were last saved before event `before`, latest first, with that event.
    pub fn checkpoints(&self, prefix: &str, before: i64, limit: usize) -> Result<Vec<(i64, Checkpoint)>> {
        let sql =
            format!("{SELECT} WHERE space = ?1 AND name >= ?2 AND name < ?3 AND seq < ?4 ORDER BY seq DESC LIMIT ?5");
        self.sql.all(&sql, params![self.key(), prefix, format!("{prefix}{}", char::MAX), before, limit], read)
    }

    /// The name of each whose name starts with `prefix`, and as much of its data as `T` reads.
    pub fn checkpoint_data<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<(String, T)>> {
        let sql = "SELECT name, data FROM checkpoints WHERE space = ?1 AND name >= ?2 AND name < ?3";
        let end = format!("{prefix}{}", char::MAX);
        let rows = self.sql.all(sql, params![self.key(), prefix, end], |row| Ok((row.get()?, row.json().ok())))?;
        Ok(rows.into_iter().filter_map(|(name, data)| Some((name, data?))).collect())
    }
}

impl SpaceWriter<'_> {
    pub fn erase_checkpoint(&mut self, name: &str) -> Result<()> {
        self.erase_rows("checkpoints", "data", Some(("name", name)))
    }

    /// Returns the event's `seq`.
    pub fn put_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<i64> {
        let Checkpoint { name, version, source_cursor, source_ids, data, updated_at } = checkpoint;
        let seq = self.log(EventKind::CheckpointSaved, name, Some(*version), None)?;
        self.erase_checkpoint(name)?;
        let source_ids = (!source_ids.is_empty()).then(|| json::compact(source_ids));
        let data = json::compact(data);
        self.count_bytes(data.len() as i64);
        let sql = "INSERT INTO checkpoints (space, name, seq, version, source_cursor, updated_at, data, source_ids)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
        self.sql.execute(sql, params![self.key(), name, seq, version, source_cursor, updated_at, data, source_ids])?;
        Ok(seq)
    }
}
