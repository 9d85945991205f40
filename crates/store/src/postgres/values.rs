//! Values to and from PostgreSQL's types.
//!
//! Its text cannot hold a NUL, which users' text can. So U+0000 and U+0001 are stored as U+0001
//! followed by U+0001 or U+0002, which keeps the order of strings.

use std::borrow::Cow;

use bytes::BytesMut;
use keepsake_model::Result;
use tokio_postgres::Row;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

use crate::sql::{RawRow, SqlValue, damaged};

fn escape(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte < 2) {
        text.replace('\u{1}', "\u{1}\u{2}").replace('\0', "\u{1}\u{1}").into()
    } else {
        text.into()
    }
}

fn unescape(text: &str) -> Cow<'_, str> {
    if text.contains('\u{1}') {
        text.replace("\u{1}\u{1}", "\0").replace("\u{1}\u{2}", "\u{1}").into()
    } else {
        text.into()
    }
}

impl ToSql for SqlValue<'_> {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut BytesMut,
    ) -> std::result::Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match *self {
            SqlValue::Null => Ok(IsNull::Yes),
            SqlValue::Integer(number) if *kind == Type::UNKNOWN => number.to_string().to_sql(kind, out),
            SqlValue::Bytes(bytes) if *kind == Type::UNKNOWN => format!("\\x{}", hex::encode(bytes)).to_sql(kind, out),
            SqlValue::Integer(number) if *kind == Type::INT4 => i32::try_from(number)?.to_sql(kind, out),
            SqlValue::Integer(number) => number.to_sql_checked(kind, out),
            SqlValue::Text(text) => escape(text).to_sql_checked(kind, out),
            SqlValue::Bytes(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    /// A statement that is not prepared leaves its parameters' types to the server, which can read any type from text.
    fn encode_format(&self, kind: &Type) -> Format {
        if *kind == Type::UNKNOWN { Format::Text } else { Format::Binary }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

enum Cell<'a> {
    Plain(SqlValue<'a>),
    Text(Cow<'a, str>),
}

pub(super) struct DecodedRow<'a>(Vec<Cell<'a>>);

impl<'a> DecodedRow<'a> {
    pub fn new(row: &'a Row) -> Result<Self> {
        let cells = row.columns().iter().enumerate().map(|(at, column)| decode(row, at, column.type_()));
        cells.collect::<std::result::Result<_, _>>().map(Self).map_err(damaged)
    }
}

fn decode<'a>(row: &'a Row, at: usize, kind: &Type) -> std::result::Result<Cell<'a>, tokio_postgres::Error> {
    let cell = match *kind {
        Type::INT8 => row.try_get::<_, Option<i64>>(at)?.map(|number| Cell::Plain(SqlValue::Integer(number))),
        Type::INT4 => row.try_get::<_, Option<i32>>(at)?.map(|number| Cell::Plain(SqlValue::Integer(number.into()))),
        Type::BYTEA => row.try_get::<_, Option<&[u8]>>(at)?.map(|bytes| Cell::Plain(SqlValue::Bytes(bytes))),
        _ => row.try_get::<_, Option<&str>>(at)?.map(|text| Cell::Text(unescape(text))),
    };
    Ok(cell.unwrap_or(Cell::Plain(SqlValue::Null)))
}

impl RawRow for DecodedRow<'_> {
    fn width(&self) -> usize {
        self.0.len()
    }

    fn cell(&self, index: usize) -> Result<SqlValue<'_>> {
        match self.0.get(index).ok_or_else(|| damaged("a column is missing"))? {
            Cell::Plain(value) => Ok(*value),
            Cell::Text(text) => Ok(SqlValue::Text(text)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn escaping_is_undone_and_keeps_order(a in "[\0\u{1}\u{2}\u{3}a]{0,6}", b in "[\0\u{1}\u{2}\u{3}a]{0,6}") {
            prop_assert!(!escape(&a).contains('\0'));
            prop_assert_eq!(unescape(&escape(&a)).into_owned(), a.as_str());
            prop_assert_eq!(escape(&a).cmp(&escape(&b)), a.cmp(&b));
        }
    }
}
