use keepsake_model::{JobState, Result, StoredJob, json};

use super::{SpaceReader, SpaceWriter};
use crate::Transaction;
use crate::sql::params;

impl Transaction<'_> {
    pub fn job(&self, id: &str) -> Result<Option<StoredJob>> {
        self.sql().first("SELECT job FROM jobs WHERE id = ?1", params![id], |row| row.json())
    }

    /// Those that a principal asked for or was asked to do, newest first. With `open_at`, only those that may be open then.
    pub fn jobs_of(
        &self,
        principal_id: &str,
        before_id: &str,
        open_at: Option<i64>,
        limit: usize,
    ) -> Result<Vec<StoredJob>> {
        let mut jobs = Vec::new();
        for party in ["requester_id", "worker_id"] {
            let sql = format!(
                "SELECT job FROM jobs WHERE {party} = ?1 AND id < ?2 AND open_until > ?3 ORDER BY id DESC LIMIT ?4"
            );
            let time = open_at.unwrap_or(i64::MIN);
            jobs.extend(
                self.sql().all(&sql, params![principal_id, before_id, time, limit], |row| row.json::<StoredJob>())?,
            );
        }
        jobs.sort_by(|a, b| b.job.id.cmp(&a.job.id));
        jobs.truncate(limit);
        Ok(jobs)
    }
}

impl SpaceReader<'_> {
    pub fn jobs(&self) -> Result<Vec<StoredJob>> {
        self.sql.all("SELECT job FROM jobs WHERE space = ?1 ORDER BY id", params![self.key()], |row| row.json())
    }

    pub fn count_jobs_in_tree(&self, root_id: &str) -> Result<usize> {
        self.sql.scalar("SELECT count(*) FROM jobs WHERE space = ?1 AND root_id = ?2", params![self.key(), root_id])
    }
}

impl SpaceWriter<'_> {
    pub fn erase_job(&self, id: &str) -> Result<()> {
        self.sql.execute("DELETE FROM jobs WHERE space = ?1 AND id = ?2", params![self.key(), id])?;
        Ok(())
    }

    pub fn put_job(&self, stored: &StoredJob) -> Result<()> {
        let job = &stored.job;
        let open_until = if matches!(job.state, JobState::Pending | JobState::Running) { job.deadline } else { 0 };
        let sql = "INSERT INTO jobs (space, id, root_id, requester_id, worker_id, open_until, job)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
            ON CONFLICT (space, id) DO UPDATE SET open_until = excluded.open_until, job = excluded.job";
        let text = json::compact(stored);
        self.sql.execute(
            sql,
            params![self.key(), job.id, job.root_id, job.requester_id, job.worker_id, open_until, text],
        )?;
        Ok(())
    }
}
