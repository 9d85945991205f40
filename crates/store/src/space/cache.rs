//! Retrievals that were kept for reuse.

use keepsake_model::{EventKind, Millis, Result};

use super::{SpaceReader, SpaceWriter};
use crate::sql::params;

impl SpaceReader<'_> {
    /// When the entry expires, and its text.
    pub fn cached(&self, identity: &str) -> Result<Option<(Millis, String)>> {
        let sql = "SELECT expires_at, entry FROM cache WHERE space = ?1 AND identity = ?2";
        self.sql.first(sql, params![self.key(), identity], |row| Ok((row.get()?, row.get()?)))
    }
}

impl SpaceWriter<'_> {
    /// Also drops the entries that have expired.
    pub fn put_cached(&mut self, identity: &str, expires_at: Millis, entry: &str) -> Result<()> {
        let sql = "SELECT identity FROM cache WHERE space = ?1 AND expires_at <= ?2";
        let expired: Vec<String> = self.sql.all(sql, params![self.key(), self.stamp.at], |row| row.get())?;
        for old in expired.iter().map(String::as_str).chain([identity]) {
            self.erase_rows("cache", "entry", Some(("identity", old)))?;
        }
        self.count_bytes(entry.len() as i64);
        let sql = "INSERT INTO cache (space, identity, expires_at, entry) VALUES (?1, ?2, ?3, ?4)";
        self.sql.execute(sql, params![self.key(), identity, expires_at, entry])?;
        self.log_about_space(EventKind::Aside("cache.saved"))?;
        Ok(())
    }
}
