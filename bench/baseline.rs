//! The peer: SQLite FTS5, the question's words ORed, top 10 by BM25.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use rusqlite::Connection;

use crate::Result;
use crate::data::{Turn, words};

pub struct Baseline(Connection);

#[derive(Clone, Copy)]
pub enum Words {
    AsWritten,
    PorterStems,
}

/// NLTK's, for the two languages of the sets.
static FUNCTION_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| ["en", "es"].into_iter().filter_map(stop_words::lookup).flatten().copied().collect());

/// Durable in the same way as Keepsake's store.
pub fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    Ok(connection)
}

impl Baseline {
    pub fn build<'a>(path: &Path, turns: impl IntoIterator<Item = &'a Turn>, words: Words) -> Result<Self> {
        let connection = connect(path)?;
        let tokenizer = match words {
            Words::AsWritten => "unicode61",
            Words::PorterStems => "porter unicode61",
        };
        connection.execute_batch(&format!(
            "CREATE VIRTUAL TABLE texts USING fts5(id UNINDEXED, text, tokenize = '{tokenizer}'); BEGIN"
        ))?;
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
        let mut kept: Vec<&str> = words(question).collect();
        let is_content = |word: &&str| !FUNCTION_WORDS.contains(word.to_lowercase().as_str());
        if drop_stop_words && kept.iter().any(is_content) {
            kept.retain(is_content);
        }
        let query = kept.iter().map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(" OR ");
        let mut select =
            self.0.prepare_cached("SELECT id, text FROM texts WHERE texts MATCH ?1 ORDER BY rank LIMIT 10")?;
        let rows = select.query_map([query], |row| row.get::<_, String>(1).and(row.get(0)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
