//! Reading another program's SQLite file, without changing it.

use std::path::Path;

use keepsake_model::{Code, Error, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value};

/// One snapshot of it. Names of tables and columns are the caller's own constants, never a user's text.
pub struct ForeignDatabase(Connection);

/// Which rows of a table to read.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    All,
    /// A column, and its value.
    With(&'static str, &'a str),
    /// A column, and how its value starts.
    StartingWith(&'static str, &'a str),
}

fn unreadable(error: rusqlite::Error) -> Error {
    Error::new(Code::InvalidFile, format!("this database cannot be read: {error}"))
}

/// Every row of those of `tables` that exist, as objects under the table's name.
pub fn read_foreign_tables(path: &Path, tables: &[&'static str]) -> Result<Map<String, Value>> {
    let database = ForeignDatabase::open(path)?;
    let mut found = Map::new();
    for table in tables {
        if database.has_table(table)? {
            found.insert((*table).to_owned(), database.rows(table, &["*"], Rows::All)?.into());
        }
    }
    Ok(found)
}

impl ForeignDatabase {
    pub fn open(path: &Path) -> Result<Self> {
        // With no log beside it, nobody has it open, and even a reader would leave one there.
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        let mode = if Path::new(&log).exists() { "mode=ro" } else { "immutable=1" };
        let uri = format!("file:{}?{mode}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(uri, flags).map_err(unreadable)?;
        connection.execute_batch("BEGIN").map_err(unreadable)?;
        Ok(Self(connection))
    }

    pub fn has_table(&self, table: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1)";
        self.0.query_row(sql, [table], |row| row.get(0)).map_err(unreadable)
    }

    /// Each row as an object.
    pub fn rows(&self, table: &'static str, columns: &[&'static str], rows: Rows) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        self.each_row(table, columns, rows, |row| all.push(row))?;
        Ok(all)
    }

    pub fn each_row(
        &self,
        table: &'static str,
        columns: &[&'static str],
        rows: Rows,
        mut visit: impl FnMut(Value),
    ) -> Result<()> {
        let (condition, values) = match rows {
            Rows::All => (String::new(), Vec::new()),
            Rows::With(column, value) => (format!("WHERE {column} = ?1"), vec![value.to_owned()]),
            Rows::StartingWith(column, start) => {
                let bounds = vec![start.to_owned(), format!("{start}{}", char::MAX)];
                (format!("WHERE {column} >= ?1 AND {column} < ?2"), bounds)
            }
        };
        let sql = format!("SELECT {} FROM \"{table}\" {condition}", columns.join(", "));
        let mut select = self.0.prepare_cached(&sql).map_err(unreadable)?;
        let names: Vec<String> = select.column_names().map(str::to_owned).collect();
        let found = select.query_map(rusqlite::params_from_iter(values), |row| row_as_object(&names, row));
        for row in found.map_err(unreadable)? {
            visit(row.map_err(unreadable)?);
        }
        Ok(())
    }
}

fn row_as_object(columns: &[String], row: &rusqlite::Row) -> rusqlite::Result<Value> {
    let mut object = Map::new();
    for (index, name) in columns.iter().enumerate() {
        object.insert(name.clone(), cell(row.get_ref(index)?));
    }
    Ok(Value::Object(object))
}

fn cell(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        // Text that was cut inside a character keeps the rest.
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}
