//! Copying a whole store, row for row, between databases of either kind.

use keepsake_model::{Code, Error, Result};
use sha2::{Digest, Sha256};

use crate::sql::{SqlConnection, SqlValue, params};
use crate::{Store, migrations};

const BATCH_ROWS: usize = 256;
const BATCH_BYTES: usize = 4 << 20;

/// One table, as it was found in both stores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableChecksum {
    pub table: &'static str,
    pub rows: u64,
    /// The sum of the rows' hashes, which does not depend on their order.
    pub hash: u128,
}

impl TableChecksum {
    fn add(&mut self, row: &[SqlValue]) {
        let mut hasher = Sha256::new();
        for value in row {
            let number;
            let (kind, bytes): (u8, &[u8]) = match value {
                SqlValue::Null => (0, &[]),
                SqlValue::Integer(integer) => {
                    number = integer.to_le_bytes();
                    (1, &number)
                }
                SqlValue::Text(text) => (2, text.as_bytes()),
                SqlValue::Bytes(bytes) => (3, bytes),
            };
            hasher = hasher.chain_update([kind]).chain_update((bytes.len() as u64).to_le_bytes()).chain_update(bytes);
        }
        self.rows += 1;
        self.hash = self.hash.wrapping_add(hasher.finalize().first_chunk().map_or(0, |b| u128::from_le_bytes(*b)));
    }
}

enum OwnedValue {
    Plain(SqlValue<'static>),
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Default)]
struct InsertBatch {
    cells: Vec<OwnedValue>,
    rows: usize,
    bytes: usize,
}

impl InsertBatch {
    fn push(&mut self, row: &[SqlValue]) {
        self.rows += 1;
        self.cells.reserve(row.len());
        for value in row {
            let cell = match *value {
                SqlValue::Null => OwnedValue::Plain(SqlValue::Null),
                SqlValue::Integer(number) => OwnedValue::Plain(SqlValue::Integer(number)),
                SqlValue::Bytes(bytes) => OwnedValue::Bytes(bytes.to_vec()),
                SqlValue::Text(text) => {
                    self.bytes += text.len();
                    OwnedValue::Text(text.to_owned())
                }
            };
            self.cells.push(cell);
        }
    }

    fn insert(self, table: &str, into: &dyn SqlConnection) -> Result<()> {
        let Some(width) = self.cells.len().checked_div(self.rows) else { return Ok(()) };
        let placeholders =
            |row: usize| (1..=width).map(|column| format!("?{}", row * width + column)).collect::<Vec<_>>().join(",");
        let sql = format!(
            "INSERT INTO {table} VALUES ({})",
            (0..self.rows).map(placeholders).collect::<Vec<_>>().join("),(")
        );
        let values = self.cells.iter().map(|cell| match cell {
            OwnedValue::Plain(value) => *value,
            OwnedValue::Text(text) => SqlValue::Text(text),
            OwnedValue::Bytes(bytes) => SqlValue::Bytes(bytes),
        });
        into.execute(&sql, &values.collect::<Vec<_>>())?;
        Ok(())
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
    pub fn copy_to(&self, target: &Store, progress: &dyn Fn(u64, u64)) -> Result<Vec<TableChecksum>> {
        let reading = self.read()?;
        let from = reading.sql();
        let writing = target.write()?;
        let to = writing.sql();
        to.lock("migration")?;
        if count_rows(to, "spaces")? > 0 {
            return Err(Error::new(Code::ImportNotEmpty, "the other store is not empty")
                .with_next("Name an empty one, or merge the two with `export --all` and `import`."));
        }
        to.execute("DELETE FROM store", &[])?;
        let mut total = 0;
        for (table, _) in migrations::tables() {
            total += count_rows(from, table)?.unsigned_abs();
        }

        let mut checksums = Vec::new();
        let mut done = 0;
        for (table, key) in migrations::tables() {
            let checksum = copy_table(from, to, table, key, &|rows| progress(done + rows, total))?;
            done += checksum.rows;
            checksums.push(checksum);
        }
        writing.commit()?;
        Ok(checksums)
    }
}

fn count_rows(sql: &dyn SqlConnection, table: &str) -> Result<i64> {
    sql.scalar(&format!("SELECT count(*) FROM {table}"), &[])
}

/// Fails unless the copy reads back the same. `key` is the column whose values the database assigns.
fn copy_table(
    from: &dyn SqlConnection,
    to: &dyn SqlConnection,
    table: &'static str,
    key: Option<&str>,
    progress: &dyn Fn(u64),
) -> Result<TableChecksum> {
    let select = format!("SELECT * FROM {table}");
    let mut sent = TableChecksum { table, ..TableChecksum::default() };
    let mut batch = InsertBatch::default();
    from.stream(&select, &mut |row| {
        let values = row.all()?;
        sent.add(&values);
        batch.push(&values);
        if batch.rows == BATCH_ROWS || batch.bytes >= BATCH_BYTES {
            progress(sent.rows);
            std::mem::take(&mut batch).insert(table, to)?;
        }
        Ok(())
    })?;
    batch.insert(table, to)?;
    // Keys are never used again, not even those of rows that have been erased.
    if let Some(key) = key {
        to.skip_keys(table, key, from.last_key(table, key)?)?;
    }

    let mut read_back = TableChecksum { table, ..TableChecksum::default() };
    to.stream(&select, &mut |row| {
        read_back.add(&row.all()?);
        Ok(())
    })?;
    if read_back != sent {
        return Err(Error::new(Code::StorageFailed, format!("the copy of the table {table} differs"))
            .with_next("Nothing was copied. Check both databases, and try again."));
    }
    Ok(sent)
}
