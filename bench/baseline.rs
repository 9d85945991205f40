//! The peer: SQLite FTS5, the question's words ORed, top 10 by BM25.

use std::path::Path;

use rusqlite::Connection;

use crate::Result;
use crate::data::{Turn, words};

pub struct Baseline(Connection);

/// Durable in the same way as Keepsake's store.
pub fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    Ok(connection)
}

impl Baseline {
    pub fn build<'a>(path: &Path, turns: impl IntoIterator<Item = &'a Turn>) -> Result<Self> {
        let connection = connect(path)?;
        connection.execute_batch("CREATE VIRTUAL TABLE texts USING fts5(id UNINDEXED, text); BEGIN")?;
        let mut insert = connection.prepare("INSERT INTO texts (id, text) VALUES (?1, ?2)")?;
        for turn in turns {
            insert.execute([&turn.id, &turn.text])?;
        }
        drop(insert);
        connection.execute_batch("COMMIT")?;
        Ok(Self(connection))
    }

    /// The ids of the best ten, whose texts are read too.
    pub fn search(&self, question: &str, drop_stop_words: bool) -> Result<Vec<String>> {
        let kept =
            if drop_stop_words { keepsake_engine::internal::keywords(question).join(" ") } else { question.to_owned() };
        let query = words(&kept).map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(" OR ");
        let mut select =
            self.0.prepare_cached("SELECT id, text FROM texts WHERE texts MATCH ?1 ORDER BY rank LIMIT 10")?;
        let rows = select.query_map([query], |row| row.get::<_, String>(1).and(row.get(0)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
