//! The small interface that every database implements. Statements number their parameters `?1`, `?2`.

use keepsake_model::{Code, Error, Result, json};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Cancellation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// A write that may not create the store.
    DryRun,
}

pub(crate) trait Backend: Send + Sync {
    fn begin(&self, access: Access, cancellation: &Cancellation) -> Result<Box<dyn SqlConnection + '_>>;
    fn scrub(&self) -> Result<bool>;
    fn examine(&self) -> Result<&'static str>;
    fn has_one_writer(&self) -> bool {
        true
    }
}

/// A connection with a transaction open on it.
pub(crate) trait SqlConnection {
    /// Returns the number of rows changed.
    fn execute(&self, sql: &str, params: &[SqlValue]) -> Result<usize>;
    fn each(&self, sql: &str, params: &[SqlValue], visit: &mut dyn FnMut(&mut SqlRow) -> Result<()>) -> Result<()>;
    /// For a result of any size. `visit` may not use this connection.
    fn stream(&self, sql: &str, visit: &mut dyn FnMut(&mut SqlRow) -> Result<()>) -> Result<()> {
        self.each(sql, &[], visit)
    }
    /// The highest value that the database has assigned in this column.
    fn last_key(&self, table: &str, column: &str) -> Result<i64>;
    /// Makes it assign only higher ones.
    fn skip_keys(&self, table: &str, column: &str, last: i64) -> Result<()>;
    /// Waits for, and holds until the transaction ends, the lock of this name. Later statements see what its last holder wrote.
    fn lock(&self, name: &str) -> Result<()>;
    /// Commits, lets the writers that wait go first, and begins again with the same locks.
    fn give_way(&self) -> Result<()>;
    fn commit(self: Box<Self>) -> Result<()>;
}

impl dyn SqlConnection + '_ {
    pub fn all<T>(
        &self,
        sql: &str,
        params: &[SqlValue],
        mut read: impl FnMut(&mut SqlRow) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, &mut |row| {
            rows.push(read(row)?);
            Ok(())
        })?;
        Ok(rows)
    }

    /// For statements that give at most one row.
    pub fn first<T>(
        &self,
        sql: &str,
        params: &[SqlValue],
        read: impl FnMut(&mut SqlRow) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    /// Whether the statement gives a row.
    pub fn exists(&self, sql: &str, params: &[SqlValue]) -> Result<bool> {
        Ok(self.first(sql, params, |_| Ok(()))?.is_some())
    }

    /// For statements that always give one value.
    pub fn scalar<T: Column>(&self, sql: &str, params: &[SqlValue]) -> Result<T> {
        self.first(sql, params, |row| row.get())?.ok_or_else(|| damaged("a row is missing"))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum SqlValue<'a> {
    Null,
    Integer(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

pub(crate) trait Param {
    fn value(&self) -> SqlValue<'_>;
}

macro_rules! params {
    ($($param:expr),* $(,)?) => { &[$($crate::sql::Param::value(&$param)),*] };
}
pub(crate) use params;

macro_rules! param_types {
    ($($type:ty => |$it:ident| $value:expr;)*) => {
        $(impl Param for $type {
            fn value(&self) -> SqlValue<'_> {
                let $it = self;
                $value
            }
        })*
    };
}

param_types! {
    i64 => |it| SqlValue::Integer(*it);
    usize => |it| SqlValue::Integer(i64::try_from(*it).unwrap_or(i64::MAX));
    bool => |it| SqlValue::Integer(i64::from(*it));
    str => |it| SqlValue::Text(it);
    String => |it| SqlValue::Text(it);
    [u8; 32] => |it| SqlValue::Bytes(it);
}

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> SqlValue<'_> {
        (**self).value()
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> SqlValue<'_> {
        self.as_ref().map_or(SqlValue::Null, Param::value)
    }
}

pub(crate) fn to_json(value: &Option<impl Serialize>) -> Option<String> {
    value.as_ref().map(json::compact)
}

/// A database's own row.
pub(crate) trait RawRow {
    fn cell(&self, index: usize) -> Result<SqlValue<'_>>;
    fn width(&self) -> usize;
}

/// Reads a row's columns from left to right.
pub(crate) struct SqlRow<'a> {
    cells: &'a dyn RawRow,
    next: usize,
}

impl<'a> SqlRow<'a> {
    pub fn new(cells: &'a dyn RawRow) -> Self {
        Self { cells, next: 0 }
    }

    fn advance(&mut self) -> Result<SqlValue<'a>> {
        self.next += 1;
        self.cells.cell(self.next - 1)
    }

    pub fn all(&self) -> Result<Vec<SqlValue<'a>>> {
        (0..self.cells.width()).map(|index| self.cells.cell(index)).collect()
    }

    pub fn get<T: Column>(&mut self) -> Result<T> {
        T::read(self.advance()?).ok_or_else(|| damaged("a column holds the wrong type"))
    }

    /// Null reads as JSON's null.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let text = if let SqlValue::Text(text) = self.advance()? { text } else { "null" };
        serde_json::from_str(text).map_err(|_| damaged("a column holds unreadable JSON"))
    }
}

pub(crate) trait Column: Sized {
    fn read(value: SqlValue) -> Option<Self>;
}

macro_rules! column_types {
    ($($type:ty: $variant:ident($it:ident) => $value:expr;)*) => {
        $(impl Column for $type {
            fn read(value: SqlValue) -> Option<Self> {
                if let SqlValue::$variant($it) = value { $value } else { None }
            }
        })*
    };
}

column_types! {
    i64: Integer(it) => Some(it);
    usize: Integer(it) => it.try_into().ok();
    bool: Integer(it) => Some(it != 0);
    String: Text(it) => Some(it.to_owned());
    [u8; 32]: Bytes(it) => it.try_into().ok();
}

impl<T: Column> Column for Option<T> {
    fn read(value: SqlValue) -> Option<Self> {
        if let SqlValue::Null = value { Some(None) } else { T::read(value).map(Some) }
    }
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::StoreDamaged, format!("the store is damaged: {cause}"))
}

/// A statement whose conditions depend on which filters are set.
pub(crate) struct SqlBuilder<'a> {
    pub sql: String,
    pub params: Vec<SqlValue<'a>>,
}

impl<'a> SqlBuilder<'a> {
    pub fn new(select: &str, space: i64) -> Self {
        Self { sql: format!("{select} WHERE space = ?1"), params: vec![SqlValue::Integer(space)] }
    }

    /// Appends `clause`, in which each `?` stands for `value`.
    pub fn push(&mut self, clause: &str, value: SqlValue<'a>) -> &mut Self {
        self.params.push(value);
        self.text(&clause.replace('?', &format!("?{}", self.params.len())))
    }

    pub fn text(&mut self, clause: &str) -> &mut Self {
        self.sql.extend([" ", clause]);
        self
    }

    pub fn and(&mut self, condition: &str, value: &'a Option<impl Param>) -> &mut Self {
        match value {
            Some(value) => self.text("AND").push(condition, value.value()),
            None => self,
        }
    }

    pub fn only_if(&mut self, wanted: bool, condition: &str) -> &mut Self {
        if wanted { self.text("AND").text(condition) } else { self }
    }
}
