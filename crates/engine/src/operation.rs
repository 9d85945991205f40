//! What an operation is, and how one is run by name.

use keepsake_model::{Code, Error, Result, Scope, check, json};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::call::Context;
use crate::parse::parse;
use crate::redaction::Redacted;
use crate::{Call, Target, engram_operations, operations};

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

/// An operation's one function. It cannot be named outside this crate, which seals [`Operation`].
pub trait Perform {
    type Output: Serialize + DeserializeOwned + JsonSchema;
    /// It needs only the scope to read, but may write, and then needs a key.
    const TAKES_KEY: bool = false;

    fn perform(self, context: &Context) -> Result<Self::Output>;

    /// The id or key of the item that it is about, which may be a global note.
    fn names(&self) -> Option<&str> {
        None
    }
}

/// Something that a [`Call`] can run. The struct is its input.
pub trait Operation: Perform + Serialize + DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    /// What a token needs to run it.
    const SCOPE: Option<Scope>;
    const REACH: Reach;
}

/// One row of the table.
#[non_exhaustive]
pub struct Descriptor {
    pub name: &'static str,
    pub scope: Option<Scope>,
    pub reach: Reach,
    /// It reads, but some of its uses need an idempotency key.
    pub takes_key: bool,
    pub input_schema: fn(&mut SchemaGenerator) -> Schema,
    pub output_schema: fn(&mut SchemaGenerator) -> Schema,
    pub(crate) run: fn(&Call, Value) -> Result<Reply>,
}

impl Descriptor {
    pub(crate) const fn of<O: Operation>() -> Self {
        Self {
            name: O::NAME,
            scope: O::SCOPE,
            reach: O::REACH,
            takes_key: O::TAKES_KEY,
            input_schema: O::json_schema,
            output_schema: O::Output::json_schema,
            run: run::<O>,
        }
    }

    /// The first paragraph of the input's documentation.
    pub fn summary(&self) -> String {
        let schema = (self.input_schema)(&mut SchemaGenerator::default());
        let description = schema.get("description").and_then(Value::as_str).unwrap_or_default();
        description.split("\n\n").next().unwrap_or_default().replace('\n', " ")
    }
}

pub(crate) fn in_vocabulary_of<O: Operation>(error: Error) -> Error {
    if O::NAME.starts_with("docs_") { error.calling_invalid(Code::InvalidRequest) } else { error }
}

fn run<O: Operation>(call: &Call, input: Value) -> Result<Reply> {
    call.permit(O::SCOPE, O::REACH)?;
    let (output, space_id) = call.run_in_space(parse::<O>(input).map_err(in_vocabulary_of::<O>)?)?;
    Ok(Reply { space_id, result: json::value(&output) })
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

pub(crate) fn descriptor(table: &'static [Descriptor], name: &str, unknown: Code) -> Result<&'static Descriptor> {
    table.iter().find(|row| row.name == name).ok_or_else(|| {
        let name = check::preview(name, 64);
        let hint = nearest(&name, table.iter().map(|row| row.name));
        let kind = if unknown == Code::InvalidAction { "workflow action" } else { "operation" };
        Error::new(unknown, format!("there is no {kind} named {name}{hint}"))
    })
}

pub(crate) fn find_operation(name: &str) -> Result<&'static Descriptor> {
    descriptor(if name.starts_with("mem_") { engram_operations() } else { operations() }, name, Code::OperationNotFound)
}

/// A clause that offers the name most like `typed`, or nothing.
pub(crate) fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> String {
    let likeness = names.map(|name| (strsim::jaro_winkler(&typed.to_lowercase(), &name.to_lowercase()), name));
    let best = likeness.filter(|(likeness, _)| *likeness > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("; did you mean {name}?")).unwrap_or_default()
}

impl Call<'_> {
    pub fn request(&self, request: Request) -> Result<Reply> {
        self.request_of(find_operation(&request.operation)?, request)
    }

    pub(crate) fn request_of(&self, row: &Descriptor, request: Request) -> Result<Reply> {
        let mut call = self.clone();
        call.key = request.key.or(call.key);
        if let Some(space) = request.space_id {
            call.target = Target::Existing(space);
        }
        let mut input = request.input.unwrap_or_default();
        input.extend(request.id.map(|id| ("id".into(), id.into())));
        // Engram's tools say in their own words what was removed, so for them it is done where they are answered.
        let is_engram = row.name.starts_with("mem_");
        let writes = matches!(row.scope, Some(Scope::Write | Scope::Share)) || row.takes_key || row.name == "workflow";
        if writes && if is_engram { self.engine.remote.is_none() } else { self.redacts } {
            call.redacted = Redacted::from_fields(&mut input);
        }
        let mut reply = (row.run)(&call, input.into())?;
        if let Some(result) = reply.result.as_object_mut().filter(|_| call.redacted.spans > 0 && !is_engram) {
            result.insert("redacted".into(), call.redacted.spans.into());
        }
        Ok(reply)
    }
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
