//! Records that need review, and the resolutions that settle them.

use keepsake_model::resolution::{ResolutionStatus, Standing};
use keepsake_model::{Result, StoredRecord, json};

use super::{SpaceReader, SpaceWriter, records};
use crate::sql::params;

const FEW_SUSPECTS: usize = 5000;

impl SpaceReader<'_> {
    /// The record's latest resolution, unless its claim has changed since.
    pub fn standing(&self, record: &StoredRecord) -> Result<Option<Standing>> {
        let sql = "SELECT standing FROM resolutions WHERE space = ?1 AND record_id = ?2 AND claim = ?3";
        self.sql.first(sql, params![self.key(), record.id, json::hash(&record.statement().claim)], |row| row.json())
    }

    pub fn members(&self, resolution_id: &str) -> Result<Vec<String>> {
        let sql = "SELECT record_id FROM resolutions WHERE space = ?1 AND id = ?2 ORDER BY record_id";
        self.sql.all(sql, params![self.key(), resolution_id], |row| row.get())
    }

    /// In order of id: records that are stale, that have a rival claim, or that await confirmation, as asked.
    pub fn review_candidates(
        &self,
        [stale, rivalled, pending]: [bool; 3],
        after_id: &str,
        limit: usize,
    ) -> Result<Vec<StoredRecord>> {
        const AWAITING: &str = "SELECT record_id FROM resolutions WHERE space = ?1 AND pending = 1";
        const RIVALLED: &str = "(predicate IS NOT NULL AND EXISTS (SELECT 1 FROM records rival WHERE rival.space = ?1
            AND rival.subject = records.subject AND rival.predicate = records.predicate AND rival.object <> records.object))";
        let awaits = format!("id IN ({AWAITING})");
        // Each with its condition, and the ids from an index that may meet it.
        let kinds = [
            (stale, "stale IS NOT NULL", "SELECT id FROM records WHERE space = ?1 AND stale IS NOT NULL"),
            (rivalled, RIVALLED, "SELECT id FROM records WHERE space = ?1 AND predicate IS NOT NULL"),
            (pending, &awaits, AWAITING),
        ];
        let (conditions, suspects): (Vec<&str>, Vec<&str>) =
            kinds.into_iter().filter(|(wanted, ..)| *wanted).map(|(_, condition, ids)| (condition, ids)).unzip();
        let (any, suspects) = (conditions.join(" OR "), suspects.join(" UNION ALL "));
        // Gathering many of them again for each page would take longer than one walk through the space.
        let count = format!("SELECT count(*) FROM ({suspects} LIMIT ?2) suspects");
        let are_few = self.sql.scalar::<usize>(&count, params![self.key(), FEW_SUSPECTS])? < FEW_SUSPECTS;
        let among = if are_few { format!("AND id IN ({suspects})") } else { String::new() };
        let sql = format!(
            "{} WHERE space = ?1 AND id > ?2 {among} AND retraction IS NULL AND ({any}) ORDER BY id LIMIT ?3",
            records::SELECT
        );
        self.sql.all(&sql, params![self.key(), after_id, limit], |row| Ok(records::read(row)?.1))
    }
}

impl SpaceWriter<'_> {
    pub fn put_standing(&self, record: &StoredRecord, standing: &Standing) -> Result<()> {
        let sql =
            "INSERT INTO resolutions (space, record_id, id, pending, claim, standing) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT (space, record_id) DO UPDATE
            SET id = excluded.id, pending = excluded.pending, claim = excluded.claim, standing = excluded.standing";
        let pending = standing.status == ResolutionStatus::Pending;
        let claim = json::hash(&record.statement().claim);
        self.sql.execute(sql, params![self.key(), record.id, standing.id, pending, claim, json::compact(standing)])?;
        Ok(())
    }

    /// The rationale may quote the record, so the whole resolution goes with it.
    pub(super) fn erase_resolution_of(&self, record_id: &str) -> Result<()> {
        let sql = "DELETE FROM resolutions WHERE space = ?1 AND id = (SELECT id FROM resolutions WHERE space = ?1 AND record_id = ?2)";
        self.sql.execute(sql, params![self.key(), record_id])?;
        Ok(())
    }
}
