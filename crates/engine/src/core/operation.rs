//! What an operation is. The table of them all is in `api`.

use keepsake_model::{Code, Error, Result, Scope};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::call::Call;
use super::context::Context;
use super::place::full_id_among_global;

/// An operation's one function. It cannot be named outside this crate, which seals [`Operation`].
pub trait Perform {
    type Output: Serialize + DeserializeOwned + JsonSchema;

    fn perform(self, context: &Context) -> Result<Self::Output>;

    /// The id or key of the item that it is about, which may be a global note.
    fn subject(&mut self) -> Option<&mut String> {
        None
    }

    /// Spells out the ids that were given by their start, and may be those of global notes.
    fn complete_ids(&mut self, context: &Context) -> Result<()> {
        if let Some(name) = self.subject() {
            *name = full_id_among_global(context, name)?;
        }
        Ok(())
    }

    /// Reads in the open files that it holds, before it is sent to a server.
    fn load_attachments(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Something that a [`Call`] can run. The struct is its input.
pub trait Operation: Perform + Serialize + DeserializeOwned + JsonSchema {
    fn descriptor() -> &'static Descriptor;
}

/// One row of the table.
#[non_exhaustive]
pub struct Descriptor {
    pub name: &'static str,
    /// What a token needs to run it.
    pub scope: Option<Scope>,
    pub key: KeyUse,
    pub(crate) runs_at: RunsAt,
    pub reach: Reach,
    pub(crate) vocabulary: Vocabulary,
    pub input_schema: fn(&mut SchemaGenerator) -> Schema,
    pub output_schema: fn(&mut SchemaGenerator) -> Schema,
    pub(crate) run: fn(&Call, Value) -> Result<Reply>,
}

impl Descriptor {
    /// The first paragraph of the input's documentation.
    pub fn summary(&self) -> String {
        let schema = (self.input_schema)(&mut SchemaGenerator::default());
        let description = schema.get("description").and_then(Value::as_str).unwrap_or_default();
        description.split("\n\n").next().unwrap_or_default().replace('\n', " ")
    }

    #[doc(hidden)]
    pub fn may_write(&self) -> bool {
        self.key != KeyUse::ReadOnly
    }
}

/// What an operation does with an idempotency key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyUse {
    /// It never writes.
    ReadOnly,
    /// It keeps a receipt under the key, and its HTTP route needs one.
    Required,
    /// The same, but only some of its uses write.
    SometimesRequired,
    /// It keeps a receipt if it is given a key.
    Optional,
    /// It writes with no receipt, and is safe to repeat or has guards of its own.
    NotNeeded,
    /// It writes with no receipt, and a repeat would write again, so a lost reply is never made up for.
    Unrepeatable,
}

impl KeyUse {
    pub fn keeps_receipt(self) -> bool {
        matches!(self, Self::Required | Self::SometimesRequired | Self::Optional)
    }
}

/// Where an operation runs when a server holds the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RunsAt {
    Store,
    /// At the store too, which asks the caller about its files.
    StoreWithFiles,
    /// On the caller's machine. It reaches the store only through other operations.
    Caller,
}

/// How a remote caller reaches an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reach {
    /// By this HTTP route, under `/v1/memory`. `{space}` and `{id}` stand for the request's, and `{name}` for its input's.
    Route { method: &'static str, path: &'static str, status: u16 },
    /// As an action of the `workflow` operation.
    Workflow,
    /// Only through Keepsake's own client, which says what project it is in and reads its own files.
    Client,
    /// It cannot, because the operation opens paths on the machine where it runs.
    Local,
}

/// Whose conventions an operation follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vocabulary {
    Memory,
    /// Bad input has a code of its own.
    Documents,
    /// Requests always lose their secrets, and the caller's [`Connection`](super::connection::Connection) takes part.
    Engram,
}

impl Vocabulary {
    pub fn reword(self, error: Error) -> Error {
        match self {
            Vocabulary::Documents => error.with_invalid_code(Code::InvalidRequest),
            Vocabulary::Memory | Vocabulary::Engram => error,
        }
    }
}

/// Any operation, by name, with JSON input.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub operation: String,
    /// A space's id or name, in place of the call's own.
    pub space_id: Option<String>,
    /// Short for `input.id`.
    pub id: Option<String>,
    pub input: Option<Map<String, Value>>,
    /// The idempotency key.
    pub key: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reply {
    pub space_id: Option<String>,
    pub result: Value,
}

/// Proof that a write is on disk.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Receipt {
    pub id: String,
    /// The write's event, or the space's newest if nothing had to change.
    pub seq: i64,
    pub version: Option<i64>,
}
