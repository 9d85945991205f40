//! Streaming a transcript's records, whether it is JSON Lines or one JSON document.

mod boilerplate;
mod dialects;

pub(super) use dialects::{Entry, Reading};

use std::fs::File;
use std::io::{BufRead, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use keepsake_model::{Code, Error, Result};
use serde::de::{DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, json};

use crate::support::text::decode;

/// A longer line holds an image or a dump, and is skipped.
const LINE_BYTES: u64 = 16 << 20;
/// The fields under which a document may keep its list.
const LISTS: [&str; 4] = ["messages", "events", "input", "conversation"];

/// Where a record is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    /// From 1, or 0 in a document.
    pub line: u64,
    /// Counts the records from 1, so blank lines and line ends do not change it.
    pub record: u64,
    /// How much of the text has been read.
    pub bytes: u64,
}

pub(super) type Flow = Result<ControlFlow<()>>;
/// A record that cannot be read is given as null.
type Visit<'a> = &'a mut dyn FnMut(Place, Value) -> Flow;

pub(super) struct Transcript {
    file: File,
    is_lines: bool,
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
        Ok(Self { file, is_lines: !is_list && (is_named_lines || first.is_object()) })
    }

    /// Lines before `from.line` are passed over unread, and that line is record `from.record`.
    pub fn read(&mut self, from: Place, visit: Visit) -> Result<()> {
        self.file.rewind()?;
        let (mut reader, mut place) = (decode(&self.file), Place::default());
        if !self.is_lines {
            return read_document(reader, visit);
        }
        while place.line + 1 < from.line {
            let length @ 1.. = reader.skip_until(b'\n')? else { return Ok(()) };
            (place.line, place.bytes) = (place.line + 1, place.bytes + length as u64);
        }
        place.record = from.record.saturating_sub(1);
        let mut line = Vec::new();
        loop {
            line.clear();
            let length @ 1.. = reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line)? else { return Ok(()) };
            let is_whole = line.ends_with(b"\n");
            let rest = if is_whole { 0 } else { reader.skip_until(b'\n')? };
            (place.line, place.bytes) = (place.line + 1, place.bytes + (length + rest) as u64);
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            for part in text.split(|byte| *byte == b'\r').filter(|part| !part.trim_ascii().is_empty()) {
                let record = serde_json::from_slice(part).unwrap_or_default();
                // The host is still writing it.
                if record == Value::Null && !is_whole && rest == 0 {
                    return Ok(());
                }
                for record in unpacked(record) {
                    place.record += 1;
                    if visit(place, record)?.is_break() {
                        return Ok(());
                    }
                }
            }
        }
    }
}

/// The records of a line that holds a whole conversation, or else the line's own.
fn unpacked(mut record: Value) -> Vec<Value> {
    let list = LISTS.into_iter().find(|name| record[name].is_array() && record.get("name").is_none());
    match list.map(|name| record[name].take()) {
        Some(Value::Array(records)) => {
            records.into_iter().chain(record.get("labels").map(|labels| json!({ "labels": labels }))).collect()
        }
        _ => vec![record],
    }
}

fn read_document(reader: impl Read, visit: Visit) -> Result<()> {
    let mut document = Document { visit, records: 0, outcome: None };
    let read = (&mut document).deserialize(&mut serde_json::Deserializer::from_reader(reader));
    match (document.outcome, read) {
        (Some(outcome), _) => outcome,
        (None, Err(error)) if !(error.is_eof() && document.records > 0) => {
            let cause = keepsake_model::check::preview(&error.to_string(), 200);
            Err(Error::new(Code::InvalidFile, format!("it is not a JSON list of messages or events: {cause}")))
        }
        _ => Ok(()),
    }
}

struct Document<'a> {
    visit: Visit<'a>,
    records: u64,
    /// Set once the visitor has stopped the reading.
    outcome: Option<Result<()>>,
}

impl Document<'_> {
    fn take<E: serde::de::Error>(&mut self, record: Value) -> std::result::Result<(), E> {
        self.records += 1;
        match (self.visit)(Place { record: self.records, ..Place::default() }, record) {
            Ok(ControlFlow::Continue(())) => Ok(()),
            stopped => {
                self.outcome = Some(stopped.map(drop));
                Err(E::custom("stopped"))
            }
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Document<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> std::result::Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Document<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<(), A::Error> {
        while let Some(record) = list.next_element()? {
            self.take(record)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> std::result::Result<(), A::Error> {
        let mut labels = None;
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                name if LISTS.contains(&name) => fields.next_value_seed(&mut *self)?,
                "labels" => labels = Some(fields.next_value::<Value>()?),
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        match labels {
            _ if self.records == 0 => Err(A::Error::custom("it has no messages or events")),
            Some(labels) => self.take(json!({ "labels": labels })),
            None => Ok(()),
        }
    }
}
