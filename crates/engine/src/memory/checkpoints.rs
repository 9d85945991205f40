//! Named state that an agent keeps in a space, changed by compare-and-swap.

use keepsake_model::check::{self, NAME_BYTES};
use keepsake_model::rules::{Lookup, Premise, missing};
use keepsake_model::{Checkpoint, Code, Error, Result, json};
use keepsake_store::{SpaceReader, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::core::context::Context;
use crate::core::operation::{Perform, Receipt};
use crate::memory::records::check_version;

/// Reads a checkpoint.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetCheckpoint {
    /// Its name.
    pub id: String,
}

pub(crate) fn existing_checkpoint(reader: &SpaceReader, name: &str) -> Result<Checkpoint> {
    check::text("the checkpoint's name", name, NAME_BYTES)?;
    reader
        .checkpoint(name)?
        .ok_or_else(|| Error::new(Code::CheckpointNotFound, format!("there is no checkpoint named {name}")))
}

impl Perform for GetCheckpoint {
    type Output = Checkpoint;

    fn perform(self, context: &Context) -> Result<Checkpoint> {
        context.read(|reader| existing_checkpoint(reader, &self.id))
    }
}

/// Saves a checkpoint, if it is still at the version that you read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SaveCheckpoint {
    /// Its name. `resume` returns the one named `resident`.
    pub id: String,
    /// 0 creates it.
    pub expected_version: i64,
    pub data: Map<String, Value>,
    /// The `seq` of the last source that it accounts for. Default 0.
    #[serde(default)]
    pub source_cursor: i64,
    /// Up to 4096 sources that must still exist.
    #[serde(default)]
    pub source_ids: Vec<String>,
}

impl SaveCheckpoint {
    pub(crate) fn of(name: String, expected_version: i64, data: &impl Serialize) -> Self {
        let data = if let Value::Object(fields) = json::value(data) { fields } else { Map::new() };
        Self { id: name, expected_version, data, ..Self::default() }
    }

    pub(crate) fn save(self, writer: &mut SpaceWriter) -> Result<Receipt> {
        check::text("the checkpoint's name", &self.id, NAME_BYTES)?;
        check::ids("source_ids", &self.source_ids, 4096)?;
        if self.expected_version < 0 || self.source_cursor < 0 {
            return Err(Error::invalid("expected_version and source_cursor cannot be negative"));
        }
        for value in self.data.values() {
            json::check_depth("data", value)?;
        }
        let version = writer.checkpoint(&self.id)?.map_or(0, |checkpoint| checkpoint.version);
        check_version(&format!("checkpoint {}", self.id), version, self.expected_version)?;
        if self.source_cursor != 0 && !writer.has_source_with_seq(self.source_cursor)? {
            let error = Error::new(Code::InvalidCursor, format!("no source has the seq {}", self.source_cursor));
            return Err(error.with_next("Send the seq of a capture's receipt, or 0.").as_conflict());
        }
        for id in &self.source_ids {
            writer.source_state(id)?.ok_or_else(|| missing(&Premise::Source(id.clone())).as_conflict())?;
        }
        let version = version + 1;
        let updated_at = writer.stamp().at;
        let checkpoint = Checkpoint {
            name: self.id,
            version,
            source_cursor: self.source_cursor,
            source_ids: self.source_ids,
            data: self.data,
            updated_at,
        };
        Ok(Receipt { seq: writer.put_checkpoint(&checkpoint)?, id: checkpoint.name, version: Some(version) })
    }
}

impl Perform for SaveCheckpoint {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        context.write(|writer| self.save(writer))
    }
}
