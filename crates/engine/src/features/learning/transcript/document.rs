//! Streaming the records of a transcript that is one JSON document, without holding it all.

use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;

use keepsake_model::{Code, Error, Result, check};
use serde::de::{DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, json};

use super::unicode::Mended;
use super::{OnJson, RecordPosition};

/// The fields under which a document may keep its list.
pub(super) const LIST_FIELDS: [&str; 4] = ["messages", "events", "input", "conversation"];
/// Those in which hosts describe the conversation. Each is given as a record of its own.
pub(super) const OWN_FIELDS: [&str; 5] = ["sessionId", "projectHash", "kind", "summary", "info"];

pub(super) fn read(text: impl BufRead, on_record: OnJson) -> Result<()> {
    let reader = BufReader::new(Mended::new(text));
    let mut document = DocumentVisitor { on_record, records: 0, outcome: None };
    let read = (&mut document).deserialize(&mut serde_json::Deserializer::from_reader(reader));
    match (document.outcome, read) {
        (Some(outcome), _) => outcome,
        (None, Err(error)) if !(error.is_eof() && document.records > 0) => {
            let cause = check::preview(&error.to_string(), 200);
            Err(Error::new(Code::InvalidFile, format!("it is not a JSON list of messages or events: {cause}")))
        }
        _ => Ok(()),
    }
}

struct DocumentVisitor<'a> {
    on_record: OnJson<'a>,
    records: u64,
    /// Set once `on_record` has stopped the reading.
    outcome: Option<Result<()>>,
}

impl DocumentVisitor<'_> {
    fn emit<E: serde::de::Error>(&mut self, record: Value) -> std::result::Result<(), E> {
        self.records += 1;
        self.emit_as(self.records, record)
    }

    fn emit_as<E: serde::de::Error>(&mut self, number: u64, record: Value) -> std::result::Result<(), E> {
        let position = RecordPosition { record: number, ..RecordPosition::default() };
        self.outcome = match (self.on_record)(position, record) {
            Ok(ControlFlow::Continue(())) => return Ok(()),
            Ok(ControlFlow::Break(())) => Some(Ok(())),
            Err(error) => Some(Err(error)),
        };
        // An error is the only way to stop a deserializer.
        Err(E::custom("stopped"))
    }
}

impl<'de> DeserializeSeed<'de> for &mut DocumentVisitor<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> std::result::Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut DocumentVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<(), A::Error> {
        while let Some(record) = list.next_element()? {
            self.emit(record)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> std::result::Result<(), A::Error> {
        let mut labels = None;
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                name if LIST_FIELDS.contains(&name) => fields.next_value_seed(&mut *self)?,
                name if OWN_FIELDS.contains(&name) => {
                    self.emit_as(0, json!({ name: fields.next_value::<Value>()? }))?
                }
                "labels" => labels = Some(fields.next_value::<Value>()?),
                _ => {
                    fields.next_value::<IgnoredAny>()?;
                }
            }
        }
        if self.records == 0 {
            return Err(A::Error::custom("it has no messages or events"));
        }
        match labels {
            Some(labels) => self.emit(json!({ "labels": labels })),
            None => Ok(()),
        }
    }
}
