//! Streaming a transcript's records, whether it is JSON Lines or one JSON document.

mod boilerplate;
mod dialects;
mod document;

pub(super) use dialects::{ParsedRecord, TranscriptEntry};

use std::fs::File;
use std::io::{BufRead, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use keepsake_model::Result;
use serde_json::{Value, json};

use crate::support::text::decode;

/// A longer line holds an image or a dump, and is skipped.
const LINE_BYTES: u64 = 16 << 20;
/// The fields under which a document may keep its list.
const LIST_FIELDS: [&str; 4] = ["messages", "events", "input", "conversation"];

/// Where a record is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RecordPosition {
    /// From 1, or 0 in a document.
    pub line: u64,
    /// Counts the records from 1, so blank lines and line ends do not change it.
    pub record: u64,
    /// How much of the text has been read.
    pub bytes: u64,
}

/// A record that cannot be read is given as null.
type OnRecord<'a> = &'a mut dyn FnMut(RecordPosition, Value) -> Result<ControlFlow<()>>;

pub(super) struct Transcript {
    file: File,
    is_json_lines: bool,
}

impl Transcript {
    pub fn open(mut file: File, path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        decode(&file).take(1 << 20).read_to_end(&mut start)?;
        file.rewind()?;
        let first = start.trim_ascii_start().split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
        let first = serde_json::from_slice::<Value>(first).unwrap_or_default();
        let is_list = start.trim_ascii_start().starts_with(b"[");
        let is_named_lines = path.extension().is_some_and(|name| name.eq_ignore_ascii_case("jsonl"));
        Ok(Self { file, is_json_lines: !is_list && (is_named_lines || first.is_object()) })
    }

    /// Lines before `from.line` are passed over unread, and that line is record `from.record`.
    pub fn read(&mut self, from: RecordPosition, on_record: OnRecord) -> Result<()> {
        self.file.rewind()?;
        let mut reader = decode(&self.file);
        if !self.is_json_lines {
            return document::read(reader, on_record);
        }
        let mut position = RecordPosition::default();
        while position.line + 1 < from.line {
            let length = reader.skip_until(b'\n')?;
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
            let length = reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line)?;
            if length == 0 {
                return Ok(());
            }
            let is_whole = line.ends_with(b"\n");
            let rest = if is_whole { 0 } else { reader.skip_until(b'\n')? };
            position.line += 1;
            position.bytes += (length + rest) as u64;
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            for part in text.split(|byte| *byte == b'\r').filter(|part| !part.trim_ascii().is_empty()) {
                let record = serde_json::from_slice(part).unwrap_or_default();
                // The host is still writing it.
                if record == Value::Null && !is_whole && rest == 0 {
                    return Ok(());
                }
                for record in unpacked(record) {
                    position.record += 1;
                    if on_record(position, record)?.is_break() {
                        return Ok(());
                    }
                }
            }
        }
    }
}

/// The records of a line that holds a whole conversation, or else the line's own.
fn unpacked(mut record: Value) -> Vec<Value> {
    let list = LIST_FIELDS.into_iter().find(|name| record[name].is_array() && record.get("name").is_none());
    match list.map(|name| record[name].take()) {
        Some(Value::Array(mut records)) => {
            if let Some(labels) = record.get("labels") {
                records.push(json!({ "labels": labels }));
            }
            records
        }
        _ => vec![record],
    }
}
