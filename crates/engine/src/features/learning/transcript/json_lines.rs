//! Streaming the records of a transcript that is JSON Lines.

use std::io::{BufRead, Read};

use keepsake_model::{Result, json};
use serde_json::Value;

use super::document::{LIST_FIELDS, OWN_FIELDS};
use super::unicode::{mended, parse_mended};
use super::{OnJson, RecordPosition};

/// A longer line holds an image or a dump, and is skipped.
const LINE_BYTES: u64 = 16 << 20;

/// Whatever its name, a text that opens with a list, or with a brace on a line of its own, is one document.
pub(super) fn is_json_lines(text: impl BufRead, is_named_so: bool) -> Result<bool> {
    let mut text = text.take(1 << 20);
    let mut first = Vec::new();
    while first.trim_ascii().is_empty() && text.read_until(b'\n', &mut first)? > 0 {}
    let first = first.trim_ascii_start().split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
    let is_document = first.starts_with(b"[") || first.trim_ascii() == b"{";
    Ok(!is_document && (is_named_so || parse_mended(first).is_object()))
}

pub(super) fn read(mut text: impl BufRead, from: &RecordPosition, on_record: OnJson) -> Result<()> {
    let mut position = RecordPosition::default();
    while position.line + 1 < from.line {
        let length = text.skip_until(b'\n')?;
        if length == 0 {
            return Ok(());
        }
        position.line += 1;
        position.bytes += length as u64;
    }
    position.record = from.record.saturating_sub(1);
    let mut line = Vec::new();
    loop {
        line.clear();
        let length = text.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line)?;
        if length == 0 {
            return Ok(());
        }
        let is_whole = line.ends_with(b"\n");
        let rest = if is_whole { 0 } else { text.skip_until(b'\n')? };
        position.line += 1;
        position.bytes += (length + rest) as u64;
        position.digest.clear();
        for part in parts_of(&line) {
            let mut records = values_in(part).into_iter();
            let record = records.next().unwrap_or_default();
            // The host is still writing it.
            if record == Value::Null && !is_whole && rest == 0 {
                return Ok(());
            }
            for (is_counted, record) in unpacked(record) {
                if is_counted && position.digest.is_empty() {
                    position.digest = digest_of(&record);
                }
                position.record += u64::from(is_counted);
                let at = RecordPosition { record: if is_counted { position.record } else { 0 }, ..position.clone() };
                if on_record(at, record)?.is_break() {
                    return Ok(());
                }
            }
            // They share a number, which keeps the ids of the turns after them as they have been stored.
            for record in records {
                if on_record(position.clone(), record)?.is_break() {
                    return Ok(());
                }
            }
        }
    }
}

/// Two processes that write to one file may leave no line end between their records.
fn values_in(line: &[u8]) -> Vec<Value> {
    match parse_mended(line) {
        Value::Null => {
            let text = mended(line);
            let values = serde_json::Deserializer::from_str(text.trim_matches('\0')).into_iter();
            values.map_while(|value| value.ok().filter(Value::is_object)).collect()
        }
        only => vec![only],
    }
}

/// A lone carriage return ends a line too, and files that were joined have a byte order mark at each join.
fn parts_of(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\r', line).chain([line.len()]);
    ends.map(move |end| &line[std::mem::replace(&mut start, end)..end]).filter(|part| !part.trim_ascii().is_empty())
}

/// Tells records apart without reading through their bulk, if they have anything else to go by.
fn digest_of(record: &Value) -> String {
    if record["uuid"].is_null() && record["timestamp"].is_null() {
        return json::fingerprint(record, 8);
    }
    json::fingerprint(&["uuid", "timestamp", "type", "role", "name"].map(|name| &record[name]), 8)
}

/// The records of a line that holds a whole conversation, or else the line's own. Its own fields are not counted.
fn unpacked(mut record: Value) -> Vec<(bool, Value)> {
    let list = LIST_FIELDS.into_iter().find(|name| record[name].is_array() && record.get("name").is_none());
    let Some(Value::Array(records)) = list.map(|name| record[name].take()) else { return vec![(true, record)] };
    let field = |name: &str| Some(serde_json::json!({ name: record.get(name)? }));
    let own = OWN_FIELDS.into_iter().filter_map(field).map(|field| (false, field));
    own.chain(records.into_iter().chain(field("labels")).map(|record| (true, record))).collect()
}
