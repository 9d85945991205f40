//! Reading another program's SQLite file, without changing it.

use std::path::Path;

use keepsake_model::{Code, Error, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value};

/// Every row of those of `tables` that exist, as objects under the table's name, from one snapshot.
pub fn read_foreign_tables(path: &Path, tables: &[&str]) -> Result<Map<String, Value>> {
    read(path, tables).map_err(|error| Error::new(Code::InvalidFile, format!("this database cannot be read: {error}")))
}

fn read(path: &Path, tables: &[&str]) -> rusqlite::Result<Map<String, Value>> {
    // With no log beside it, nobody has it open, and even a reader would leave one there.
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    let mode = if Path::new(&log).exists() { "mode=ro" } else { "immutable=1" };
    let uri = format!("file:{}?{mode}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    let connection = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    connection.execute_batch("BEGIN")?;
    let mut found = Map::new();
    for table in tables {
        let exists = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1)";
        if !connection.query_row(exists, [table], |row| row.get::<_, bool>(0))? {
            continue;
        }
        let mut select = connection.prepare(&format!("SELECT * FROM \"{table}\""))?;
        let columns: Vec<String> = select.column_names().map(str::to_owned).collect();
        let rows = select.query_map([], |row| row_as_object(&columns, row))?;
        found.insert((*table).to_owned(), rows.collect::<rusqlite::Result<Value>>()?);
    }
    Ok(found)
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
