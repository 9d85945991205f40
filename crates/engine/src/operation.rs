//! What an operation is, and how one is run by name.

use keepsake_model::{Code, Error, Result, Scope, Term, check, json};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::call::Context;
use crate::{Call, Target, engram_operations, operations, workflow_actions};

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

/// Reads typed input, naming the field at fault.
pub fn parse<T: DeserializeOwned>(input: Value) -> Result<T> {
    let read = serde_path_to_error::deserialize(&input).or_else(|error| {
        let is_about_a_float = error.inner().to_string().contains("floating point");
        is_about_a_float.then(|| T::deserialize(whole_numbers(input.clone())).ok()).flatten().ok_or(error)
    });
    read.map_err(|error| {
        let (path, cause) = (error.path().to_string(), error.inner().to_string());
        let path = Some(path).filter(|path| path != ".").or_else(|| culprit::<T>(&input, &cause)).unwrap_or(".".into());
        let cause = check::preview(&cause, 400);
        let code = match path.split(['.', '[']).collect::<Vec<_>>()[..] {
            ["steps", ..] => Code::InvalidPlan,
            ["patterns", ..] => Code::InvalidSymbolic,
            ["policy"] => Code::InvalidPolicy,
            ["recipe", ..] | ["recipes", ..] => Code::InvalidRecipe,
            ["claim", "object", ..] | ["object", ..] => Code::InvalidTerm,
            _ => Code::InvalidInput,
        };
        if path == "." { Error::new(code, cause) } else { Error::new(code, cause).at(check::preview(&path, 80)) }
    })
}

/// JSON Schema counts 5.0 as an integer, and some clients send no other kind.
fn whole_numbers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(whole_numbers).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, whole_numbers(value))).collect(),
        _ => value.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 9e15).map_or(value, |whole| (whole as i64).into()),
    }
}

/// serde loses the path inside a flattened struct, so this finds the field without which the fault goes away.
fn culprit<T: DeserializeOwned>(input: &Value, cause: &str) -> Option<String> {
    if input["claim"]
        .get("object")
        .is_some_and(|object| Term::deserialize(object).is_err_and(|error| error.to_string() == cause))
    {
        return Some("claim.object".into());
    }
    let fields = input.as_object().filter(|fields| fields.len() <= 64 && !cause.contains(" field `"))?;
    let is_culprit = |name: &&String| {
        let others = fields.iter().filter(|(other, _)| other != name).map(|(name, value)| (name.as_str(), value));
        T::deserialize(serde::de::value::MapDeserializer::new(others))
            .err()
            .is_none_or(|error| error.to_string() != cause)
    };
    fields.keys().find(is_culprit).cloned()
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

fn find_operation(name: &str) -> Result<&'static Descriptor> {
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
        (row.run)(&call, input.into())
    }
}

/// Proof that a write is on disk.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub id: String,
    /// The write's event, or the space's newest if nothing had to change.
    pub seq: i64,
    pub version: Option<i64>,
}

/// Lists the operations, or gives one's input schema.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Capabilities {
    /// The operation or workflow action to describe in full.
    pub operation: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Described {
    pub schema: String,
    pub version: String,
    /// Each operation's name and summary.
    pub operations: Map<String, Value>,
    pub input_schema: Option<Value>,
}

impl Perform for Capabilities {
    type Output = Described;

    fn perform(self, _: &Context) -> Result<Described> {
        let find = |name: &str| {
            let action = workflow_actions().iter().find(|action| action.name == name);
            action.map_or_else(|| find_operation(name), Ok)
        };
        let one = self.operation.as_deref().map(find).transpose()?;
        let rows = one.map_or(operations(), std::slice::from_ref);
        let mut inline =
            schemars::generate::SchemaSettings::default().with(|s| s.inline_subschemas = true).into_generator();
        Ok(Described {
            schema: "marina.memory.v1".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            operations: rows.iter().map(|row| (row.name.to_owned(), row.summary().into())).collect(),
            input_schema: one.map(|row| (row.input_schema)(&mut inline).to_value()),
        })
    }
}
