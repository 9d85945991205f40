//! Checks on input values, each failing with a message that names the field.

use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use crate::{Error, Result, json};

pub const ID_BYTES: usize = 128;
pub const NAME_BYTES: usize = 256;
pub const QUESTION_BYTES: usize = 8192;
/// Of a path or a mark. PostgreSQL indexes no longer text.
pub const INDEXED_BYTES: usize = 2000;

/// Requires text that is not blank and has at most `limit` bytes.
pub fn text(field: &str, value: &str, limit: usize) -> Result<()> {
    if value.trim().is_empty() {
        return Err(Error::invalid(format!("{field} is blank")));
    }
    if value.len() > limit {
        return Err(Error::invalid(format!("{field} has {} bytes; the limit is {limit}", value.len())));
    }
    Ok(())
}

pub fn optional_text(field: &str, value: &Option<String>, limit: usize) -> Result<()> {
    match value {
        Some(value) => text(field, value, limit),
        None => Ok(()),
    }
}

/// The given number, or `default`, checked against its range.
pub fn number(field: &str, value: Option<usize>, range: RangeInclusive<usize>, default: usize) -> Result<usize> {
    let value = value.unwrap_or(default);
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::invalid(format!("{field} is {value}; it must be from {} to {}", range.start(), range.end())))
}

pub fn count<T>(field: &str, items: &[T], range: RangeInclusive<usize>) -> Result<()> {
    number(&format!("the length of {field}"), Some(items.len()), range, 0)?;
    Ok(())
}

pub fn ids(field: &str, ids: &[String], limit: usize) -> Result<()> {
    count(field, ids, 0..=limit)?;
    for id in ids {
        text(&format!("an id in {field}"), id, ID_BYTES)?;
    }
    Ok(())
}

/// Applies [`json::check_depth`] to each of an object's values.
pub(crate) fn nesting(field: &str, object: Option<&Map<String, Value>>) -> Result<()> {
    let Some(object) = object else { return Ok(()) };
    for value in object.values() {
        json::check_depth(field, value)?;
    }
    Ok(())
}

/// The start of `text`, for a message or a listing: one line of at most `limit` characters.
pub fn preview(text: &str, limit: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        line.push('…');
    }
    line
}
