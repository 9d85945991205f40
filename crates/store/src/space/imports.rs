//! What each file or folder of another tool held when it was last imported.

use keepsake_model::Result;

use super::{SpaceReader, SpaceWriter};
use crate::sql::params;

impl SpaceReader<'_> {
    pub fn imported_from(&self, origin: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM imported_records WHERE space = ?1 AND origin = ?2 ORDER BY id";
        self.sql.all(sql, params![self.key(), origin], |row| row.get())
    }

    /// Whether any origin still holds the record.
    pub fn has_origin(&self, id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM imported_records WHERE space = ?1 AND id = ?2 LIMIT 1";
        self.sql.exists(sql, params![self.key(), id])
    }

    /// Every origin, with each record that it holds.
    pub fn origins(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT origin, id FROM imported_records WHERE space = ?1";
        self.sql.all(sql, params![self.key()], |row| Ok((row.get()?, row.get()?)))
    }
}

impl SpaceWriter<'_> {
    pub fn add_origin(&self, origin: &str, id: &str) -> Result<()> {
        let sql = "INSERT INTO imported_records (space, origin, id) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
        self.sql.execute(sql, params![self.key(), origin, id])?;
        Ok(())
    }

    pub fn remove_origin(&self, origin: &str, id: &str) -> Result<()> {
        let sql = "DELETE FROM imported_records WHERE space = ?1 AND origin = ?2 AND id = ?3";
        self.sql.execute(sql, params![self.key(), origin, id])?;
        Ok(())
    }
}
