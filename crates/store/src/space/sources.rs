use keepsake_model::{Body, EventKind, Result, SourceState, StoredSource};

use super::{SpaceReader, SpaceWriter};
use crate::Usage;
use crate::sql::{SqlRow, params, to_json};

pub(super) const SELECT: &str = "SELECT position, id, seq, superseded, file, is_file, reference, session_id, author,
    said_at, actor, created_at, metadata, is_json, content_hash, text_hash, body FROM sources";

pub(super) fn read_state(row: &mut SqlRow) -> Result<SourceState> {
    Ok(if row.get()? { SourceState::Superseded } else { SourceState::Current })
}

/// A source and its position.
pub(super) fn read(row: &mut SqlRow) -> Result<(i64, StoredSource)> {
    let position = row.get()?;
    let source = StoredSource {
        id: row.get()?,
        seq: row.get()?,
        state: read_state(row)?,
        file: row.get()?,
        is_file: row.get()?,
        reference: row.get()?,
        session_id: row.get()?,
        author: row.get()?,
        time: row.get()?,
        actor: row.get()?,
        created_at: row.get()?,
        metadata: row.json()?,
        body: Body { is_json: row.get()?, content_hash: row.get()?, text_hash: row.get()?, text: row.get()? },
    };
    Ok((position, source))
}

impl SpaceReader<'_> {
    pub fn source(&self, id: &str) -> Result<Option<StoredSource>> {
        let sql = format!("{SELECT} WHERE space = ?1 AND id = ?2");
        self.sql.first(&sql, params![self.key(), id], |row| Ok(read(row)?.1))
    }

    /// Whether `seq` is the event that captured a source which is still there.
    pub fn has_source_with_seq(&self, seq: i64) -> Result<bool> {
        let sql = "SELECT seq FROM sources WHERE space = ?1 AND seq = ?2
            AND id = (SELECT reference_id FROM events WHERE space = ?1 AND seq = ?2)";
        self.sql.exists(sql, params![self.key(), seq])
    }

    /// The position and size of each of the next sources that were captured after this `seq`.
    pub fn sources_captured_after(&self, seq: i64, limit: usize) -> Result<Vec<(i64, usize)>> {
        let sql = "SELECT s.position, octet_length(s.body) FROM events e CROSS JOIN sources s
            WHERE e.space = ?1 AND e.seq > ?2 AND s.space = ?1 AND s.id = e.reference_id AND s.seq = e.seq
            ORDER BY e.seq LIMIT ?3";
        self.sql.all(sql, params![self.key(), seq, limit], |row| Ok((row.get()?, row.get()?)))
    }

    /// Every source that was read from a file, superseded or not, in order.
    pub fn each_source_of(&self, file: i64, mut visit: impl FnMut(StoredSource) -> Result<()>) -> Result<()> {
        let sql = format!("{SELECT} WHERE space = ?1 AND file = ?2 ORDER BY position");
        self.sql.each(&sql, params![self.key(), file], &mut |row| visit(read(row)?.1))
    }

    /// For a superseded source: the current one of its file that says the same, or else that is the whole file.
    pub(super) fn current_in_place_of(&self, id: &str, says_the_same: bool) -> Result<Option<String>> {
        let condition = if says_the_same {
            "n.text_hash = o.text_hash AND (o.is_file = 1 OR (coalesce(n.author, '') = coalesce(o.author, '')
                AND coalesce(n.session_id, '') = coalesce(o.session_id, '')))"
        } else {
            "o.is_file = 1 AND n.is_file = 1"
        };
        let sql = format!(
            "SELECT n.id FROM sources o CROSS JOIN sources n WHERE o.space = ?1 AND o.id = ?2 AND o.superseded = 1
            AND n.space = ?1 AND n.file = o.file AND n.superseded = 0 AND {condition} LIMIT 1"
        );
        self.sql.first(&sql, params![self.key(), id], |row| row.get())
    }

    /// The sources of a file that some record rests on, or has.
    pub fn cited_sources_of(&self, file: i64) -> Result<Vec<String>> {
        let sql = "SELECT id FROM sources s WHERE space = ?1 AND file = ?2
            AND EXISTS (SELECT 1 FROM premises WHERE space = ?1 AND premise_id = s.id AND is_source = 1)";
        self.sql.all(sql, params![self.key(), file], |row| row.get())
    }

    /// The id and the text's hash of each source of the file that is current.
    pub fn current_sources_of(&self, file: i64) -> Result<Vec<(String, [u8; 32])>> {
        let sql =
            "SELECT id, text_hash FROM sources WHERE space = ?1 AND file = ?2 AND superseded = 0 ORDER BY position";
        self.sql.all(sql, params![self.key(), file], |row| Ok((row.get()?, row.get()?)))
    }

    /// The ids and states of all its sources.
    pub fn source_ids_of(&self, file: i64) -> Result<Vec<(String, SourceState)>> {
        let sql = "SELECT id, superseded FROM sources WHERE space = ?1 AND file = ?2 ORDER BY position";
        self.sql.all(sql, params![self.key(), file], |row| Ok((row.get()?, read_state(row)?)))
    }
}

impl SpaceWriter<'_> {
    /// Returns the `seq` that the source was given, in place of its own.
    pub fn capture(&mut self, source: &StoredSource) -> Result<i64> {
        let seq = self.log(EventKind::SourceCaptured, &source.id, None, None)?;
        let sql = "INSERT INTO sources (space, id, position, seq, superseded, file, is_file, reference, session_id,
                author, said_at, actor, created_at, metadata, is_json, content_hash, text_hash, body)
            VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17)";
        let body = &source.body;
        let metadata = to_json(&source.metadata);
        let bytes = body.text.len() + metadata.as_ref().map_or(0, String::len);
        self.count_usage(Usage { bytes: bytes as i64, sources: 1, versions: 0 });
        self.sql.execute(
            sql,
            params![
                self.key(),
                source.id,
                seq,
                source.state == SourceState::Superseded,
                source.file,
                source.is_file,
                source.reference,
                source.session_id,
                source.author,
                source.time,
                source.actor,
                source.created_at,
                metadata,
                body.is_json,
                body.content_hash,
                body.text_hash,
                body.text,
            ],
        )?;
        Ok(seq)
    }

    /// Puts a source after all others, so that an unchanged line keeps its id and follows the lines now above it.
    pub fn move_source_last(&mut self, id: &str) -> Result<()> {
        self.reposition_source(id, SourceState::Current)
    }

    pub(super) fn reposition_source(&mut self, id: &str, state: SourceState) -> Result<()> {
        let superseded = state == SourceState::Superseded;
        let position =
            self.sql.scalar("SELECT position FROM sources WHERE space = ?1 AND id = ?2", params![self.key(), id])?;
        let kind = if superseded { EventKind::SourceRetired } else { EventKind::SourceMoved };
        let seq = self.log(kind, id, None, Some(position))?;
        let sql = "UPDATE sources SET position = ?3, superseded = ?4 WHERE space = ?1 AND id = ?2";
        self.sql.execute(sql, params![self.key(), id, seq, superseded])?;
        Ok(())
    }

    pub(super) fn erase_source(&mut self, id: &str) -> Result<()> {
        self.erase_proposals_about(id)?;
        self.erase_actions_after(id)?;
        let sql = "DELETE FROM sources WHERE space = ?1 AND id = ?2
            RETURNING position, file, octet_length(body) + coalesce(octet_length(metadata), 0)";
        let erased: Option<(i64, Option<i64>, i64)> =
            self.sql.first(sql, params![self.key(), id], |row| Ok((row.get()?, row.get()?, row.get()?)))?;
        if let Some((position, file, bytes)) = erased {
            self.count_usage(Usage { bytes: -bytes, sources: -1, versions: 0 });
            self.log(EventKind::SourceForgotten, id, None, Some(position))?;
            if let Some(file) = file {
                self.drop_file_if_unused(file)?;
            }
        }
        self.remember_forgotten(id)
    }
}
