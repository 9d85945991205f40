//! The small interface that every database implements. Statements number their parameters `?1`, `?2`.

use keepsake_model::{Code, Error, Result, json};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// A write that may not create the store.
    Rehearse,
}

pub(crate) trait Backend: Send + Sync {
    fn begin(&self, access: Access) -> Result<Box<dyn Session + '_>>;
    fn scrub(&self) -> Result<bool>;
    fn examine(&self) -> Result<&'static str>;
}

/// One open transaction.
pub(crate) trait Session {
    /// Returns the number of rows changed.
    fn execute(&self, sql: &str, params: &[Value]) -> Result<usize>;
    fn each(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(&mut Row) -> Result<()>) -> Result<()>;
    /// For a result of any size. `visit` may not use this session.
    fn stream(&self, sql: &str, visit: &mut dyn FnMut(&mut Row) -> Result<()>) -> Result<()> {
        self.each(sql, &[], visit)
    }
    /// The highest value that the database has assigned in this column.
    fn last_key(&self, table: &str, column: &str) -> Result<i64>;
    /// Makes it assign only higher ones.
    fn skip_keys(&self, table: &str, column: &str, last: i64) -> Result<()>;
    /// Waits for, and holds until the transaction ends, the lock of this name. Later statements see what its last holder wrote.
    fn lock(&self, name: &str) -> Result<()>;
    fn commit(self: Box<Self>) -> Result<()>;
}

impl dyn Session + '_ {
    pub fn all<T>(&self, sql: &str, params: &[Value], mut read: impl FnMut(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, &mut |row| read(row).map(|value| rows.push(value)))?;
        Ok(rows)
    }

    /// For statements that give at most one row.
    pub fn first<T>(&self, sql: &str, params: &[Value], read: impl FnMut(&mut Row) -> Result<T>) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    /// For statements that always give one value.
    pub fn scalar<T: Column>(&self, sql: &str, params: &[Value]) -> Result<T> {
        self.first(sql, params, |row| row.get())?.ok_or_else(|| damaged("a row is missing"))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

pub(crate) trait Param {
    fn value(&self) -> Value<'_>;
}

macro_rules! params {
    ($($param:expr),* $(,)?) => { &[$($crate::sql::Param::value(&$param)),*] };
}
pub(crate) use params;

macro_rules! param_types {
    ($($type:ty => |$it:ident| $value:expr;)*) => {
        $(impl Param for $type {
            fn value(&self) -> Value<'_> {
                let $it = self;
                $value
            }
        })*
    };
}

param_types! {
    i64 => |it| Value::Integer(*it);
    usize => |it| Value::Integer(i64::try_from(*it).unwrap_or(i64::MAX));
    bool => |it| Value::Integer(i64::from(*it));
    str => |it| Value::Text(it);
    String => |it| Value::Text(it);
    [u8; 32] => |it| Value::Bytes(it);
}

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> Value<'_> {
        (**self).value()
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, Param::value)
    }
}

pub(crate) fn to_json(value: &Option<impl Serialize>) -> Option<String> {
    value.as_ref().map(json::compact)
}

/// A database's own row.
pub(crate) trait Cells {
    fn cell(&self, index: usize) -> Result<Value<'_>>;
    fn width(&self) -> usize;
}

/// Reads a row's columns from left to right.
pub(crate) struct Row<'a> {
    cells: &'a dyn Cells,
    next: usize,
}

impl<'a> Row<'a> {
    pub fn new(cells: &'a dyn Cells) -> Self {
        Self { cells, next: 0 }
    }

    fn advance(&mut self) -> Result<Value<'a>> {
        self.next += 1;
        self.cells.cell(self.next - 1)
    }

    pub fn all(&self) -> Result<Vec<Value<'a>>> {
        (0..self.cells.width()).map(|index| self.cells.cell(index)).collect()
    }

    pub fn get<T: Column>(&mut self) -> Result<T> {
        T::read(self.advance()?).ok_or_else(|| damaged("a column holds the wrong type"))
    }

    /// Null reads as JSON's null.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let text = if let Value::Text(text) = self.advance()? { text } else { "null" };
        serde_json::from_str(text).map_err(|_| damaged("a column holds unreadable JSON"))
    }
}

pub(crate) trait Column: Sized {
    fn read(value: Value) -> Option<Self>;
}

macro_rules! column_types {
    ($($type:ty: $variant:ident($it:ident) => $value:expr;)*) => {
        $(impl Column for $type {
            fn read(value: Value) -> Option<Self> {
                if let Value::$variant($it) = value { $value } else { None }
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
    fn read(value: Value) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::read(value).map(Some) }
    }
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::StoreDamaged, format!("the store is damaged: {cause}"))
}

/// A statement whose conditions depend on which filters are set.
pub(crate) struct Query<'a> {
    pub sql: String,
    pub params: Vec<Value<'a>>,
}

impl<'a> Query<'a> {
    pub fn new(select: &str, space: i64) -> Self {
        Self { sql: format!("{select} WHERE space = ?1"), params: vec![Value::Integer(space)] }
    }

    /// Appends `clause`, in which each `?` stands for `value`.
    pub fn push(&mut self, clause: &str, value: Value<'a>) -> &mut Self {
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
