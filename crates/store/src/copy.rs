//! Copying a whole store, row for row, between databases of either kind.

use keepsake_model::{Code, Error, Result};
use sha2::{Digest, Sha256};

use crate::sql::{Session, Value, params};
use crate::{Store, migrations};

const BATCH_ROWS: usize = 256;
const BATCH_BYTES: usize = 4 << 20;

/// One table, as it was found in both stores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableSum {
    pub table: &'static str,
    pub rows: u64,
    /// The sum of the rows' hashes, which does not depend on their order.
    pub hash: u128,
}

impl TableSum {
    fn add(&mut self, row: &[Value]) {
        let mut hasher = Sha256::new();
        for value in row {
            let number;
            let (kind, bytes): (u8, &[u8]) = match value {
                Value::Null => (0, &[]),
                Value::Integer(integer) => {
                    number = integer.to_le_bytes();
                    (1, &number)
                }
                Value::Text(text) => (2, text.as_bytes()),
                Value::Bytes(bytes) => (3, bytes),
            };
            hasher = hasher.chain_update([kind]).chain_update((bytes.len() as u64).to_le_bytes()).chain_update(bytes);
        }
        self.rows += 1;
        self.hash = self.hash.wrapping_add(hasher.finalize().first_chunk().map_or(0, |b| u128::from_le_bytes(*b)));
    }
}

enum Owned {
    Plain(Value<'static>),
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Default)]
struct Batch {
    cells: Vec<Owned>,
    rows: usize,
    bytes: usize,
}

impl Batch {
    fn push(&mut self, row: &[Value]) {
        self.rows += 1;
        self.cells.extend(row.iter().map(|value| match *value {
            Value::Null => Owned::Plain(Value::Null),
            Value::Integer(number) => Owned::Plain(Value::Integer(number)),
            Value::Bytes(bytes) => Owned::Bytes(bytes.to_vec()),
            Value::Text(text) => {
                self.bytes += text.len();
                Owned::Text(text.to_owned())
            }
        }));
    }

    fn insert(self, table: &str, into: &dyn Session) -> Result<()> {
        let Some(width) = self.cells.len().checked_div(self.rows) else { return Ok(()) };
        let row =
            |row: usize| (1..=width).map(|column| format!("?{}", row * width + column)).collect::<Vec<_>>().join(",");
        let sql = format!("INSERT INTO {table} VALUES ({})", (0..self.rows).map(row).collect::<Vec<_>>().join("),("));
        let values = self.cells.iter().map(|cell| match cell {
            Owned::Plain(value) => *value,
            Owned::Text(text) => Value::Text(text),
            Owned::Bytes(bytes) => Value::Bytes(bytes),
        });
        into.execute(&sql, &values.collect::<Vec<_>>()).map(drop)
    }
}

impl Store {
    /// Keeps files in a backup, each as its path and its text.
    pub fn carry_files(&self, files: &[(String, String)]) -> Result<()> {
        let writing = self.write()?;
        for (path, body) in files {
            writing.sql().execute("INSERT INTO carried_files (path, body) VALUES (?1, ?2)", params![path, body])?;
        }
        writing.commit()
    }

    pub fn carried_files(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT path, body FROM carried_files ORDER BY path";
        self.read()?.sql().all(sql, &[], |row| Ok((row.get()?, row.get()?)))
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.read()?.sql().scalar::<i64>("SELECT count(*) FROM spaces", &[])? == 0)
    }

    /// Copies one snapshot into an empty store, and commits it only if every table reads back the same.
    /// `progress` is told how many rows are done, of how many.
    pub fn copy_to(&self, target: &Store, progress: &dyn Fn(u64, u64)) -> Result<Vec<TableSum>> {
        let reading = self.read()?;
        let from = reading.sql();
        let count = |sql: &dyn Session, table: &str| sql.scalar::<i64>(&format!("SELECT count(*) FROM {table}"), &[]);

        let writing = target.write()?;
        let to = writing.sql();
        to.lock("migration")?;
        if count(to, "spaces")? > 0 {
            return Err(Error::new(Code::ImportNotEmpty, "the other store is not empty")
                .with_next("Name an empty one, or merge the two with `export --all` and `import`."));
        }
        to.execute("DELETE FROM store", &[])?;
        let total = migrations::tables().map(|(table, _)| count(from, table)).sum::<Result<i64>>()?.unsigned_abs();
        let mut sums: Vec<TableSum> = Vec::new();
        for (table, key) in migrations::tables() {
            let (select, done) = (format!("SELECT * FROM {table}"), sums.iter().map(|sum| sum.rows).sum::<u64>());
            let (mut sent, mut batch) = (TableSum { table, ..TableSum::default() }, Batch::default());
            let mut found = sent.clone();
            from.stream(&select, &mut |row| {
                let row = row.all()?;
                sent.add(&row);
                batch.push(&row);
                if batch.rows == BATCH_ROWS || batch.bytes >= BATCH_BYTES {
                    progress(done + sent.rows, total);
                    std::mem::take(&mut batch).insert(table, to)?;
                }
                Ok(())
            })?;
            batch.insert(table, to)?;
            // Keys are never used again, not even those of rows that have been erased.
            key.map_or(Ok(()), |key| to.skip_keys(table, key, from.last_key(table, key)?))?;
            to.stream(&select, &mut |row| row.all().map(|row| found.add(&row)))?;
            if found != sent {
                return Err(Error::new(Code::StorageFailed, format!("the copy of the table {table} differs"))
                    .with_next("Nothing was copied. Check both databases, and try again."));
            }
            sums.push(sent);
        }
        writing.commit().map(|()| sums)
    }
}
