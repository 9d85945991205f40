//! A worker's reads: bounded, paid for, and noted so that its citations can be checked.

use keepsake_model::compat::schema;
use keepsake_model::{Code, Error, Reference, Result, check, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::chain::{JobChain, change_job};
use crate::core::call::Call;
use crate::core::context::Context;
use crate::core::lookup::full_id;
use crate::core::operation::Perform;
use crate::core::place::Target;
use crate::documents::DocumentSearch;
use crate::memory::claims::{Query, Walk};
use crate::memory::conflicts::Review;
use crate::memory::records::Get;
use crate::memory::retrieval::{Retrieval, Retrieve, Search, SourceSearch, Trace};
use crate::memory::sources::SourceRange;
use crate::support::parse::parse;

const RESULT_BYTES: usize = 128 << 10;
const SPAN_BYTES: usize = 16 << 10;
const MAX_WALK_DEPTH: usize = 3;
const MOST_READS: usize = 1000;
const ALLOWED_OPERATIONS: [&str; 9] =
    ["retrieve", "search", "query", "graph", "get", "source_search", "source_range", "vocabulary", "review"];

/// Reads the job's space. Each read costs one operation, and a `retrieve` one more for each read that it makes.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AssistRead {
    pub id: String,
    pub lease_token: String,
    pub request: HelperRequest,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct HelperRequest {
    /// `retrieve`, `search`, `query`, `graph`, `get`, `source_search`, `source_range`, `vocabulary` or `review`.
    pub operation: String,
    pub id: Option<String>,
    pub input: Option<Map<String, Value>>,
}

fn check_at_most(input: &Value, field: &str, most: usize) -> Result<()> {
    check::number(field, input[field].as_u64().map(|number| number as usize), 1..=most, 1)?;
    Ok(())
}

/// Refuses what is no evidence in the job's space, and a range that is too long.
fn check_readable(context: &Context, id: &str, input: &Value) -> Result<()> {
    let source = context.read(|reader| reader.source(&full_id(reader, id)?))?;
    if let Some(source) = source
        && source.body.is_json
        && source.body.value()["format"] == schema::ASSISTANCE_REQUEST
    {
        return Err(Error::new(Code::RequestIsNotEvidence, "that source is a request for assistance"));
    }
    if DocumentSearch::is_id(id) {
        return Err(Error::new(Code::AssistanceReadOnly, "documents are not in the job's space"));
    }
    let start = input["start"].as_u64().unwrap_or(0);
    let length = input["end"].as_u64().map(|end| end.saturating_sub(start) as usize);
    check::number("the range's length", length, 0..=SPAN_BYTES, 0)?;
    Ok(())
}

fn run<O: Perform + serde::de::DeserializeOwned>(context: &Context, input: Value) -> Result<Value> {
    Ok(json::value(&parse::<O>(input)?.perform(context)?))
}

impl HelperRequest {
    /// The result, and how many operations it costs beyond the first.
    fn run(self, context: &Context) -> Result<(Value, usize)> {
        let mut input = Value::Object(self.input.unwrap_or_default());
        if let Some(id) = self.id {
            input["id"] = id.into();
        }
        let operation = self.operation.as_str();
        if matches!(operation, "search" | "query" | "graph" | "source_search" | "review") {
            if input["limit"].is_null() {
                input["limit"] = 10.into();
            }
            check_at_most(&input, "limit", 20)?;
            check_at_most(&input, "max_depth", MAX_WALK_DEPTH)?;
        }
        if matches!(operation, "get" | "source_range")
            && let Some(id) = input["id"].as_str()
        {
            check_readable(context, id, &input)?;
        }
        let result = match operation {
            "retrieve" => return retrieve(context, parse(input)?),
            "search" => run::<Search>(context, input),
            "query" => run::<Query>(context, input),
            "graph" => run::<Walk>(context, input),
            "get" => Ok(json::value(&Get { whole: false, ..parse(input)? }.in_space_alone(context)?)),
            "source_search" => run::<SourceSearch>(context, input),
            "source_range" => run::<SourceRange>(context, input),
            "review" => run::<Review>(context, input),
            // `vocabulary`, which is always empty.
            _ => Ok(json!({"version": 0, "definition": {"closed": false, "predicates": {}}})),
        };
        Ok((result?, 0))
    }

    fn check(&self) -> Result<()> {
        let uses_model = self.input.as_ref().is_some_and(|input| input.get("use_model") == Some(&true.into()));
        if uses_model || !ALLOWED_OPERATIONS.contains(&self.operation.as_str()) {
            return Err(Error::new(
                Code::AssistanceReadOnly,
                format!("a helper may use only these, with no model: {}", ALLOWED_OPERATIONS.join(" ")),
            ));
        }
        Ok(())
    }
}

fn retrieve(context: &Context, request: Retrieve) -> Result<(Value, usize)> {
    for step in request.steps.iter().flatten() {
        check_at_most(&step.input.clone().into(), "max_depth", MAX_WALK_DEPTH)?;
    }
    let retrieval = request.in_space_alone(context)?;
    let cost = retrieval.trace.iter().map(|read| cost_of(read, &retrieval)).sum();
    Ok((json::value(&retrieval), cost))
}

/// How many operations one of a retrieval's reads counts as.
fn cost_of(read: &Trace, retrieval: &Retrieval) -> usize {
    match read.operation.as_str() {
        "join" => 1 + read.returned * read.input["patterns"].as_array().map_or(1, Vec::len),
        // One ranking opens its windows itself.
        "rank" => {
            let candidates = retrieval.observed_candidates.as_ref().unwrap_or(&retrieval.evidence);
            1 + candidates.iter().filter(|item| !item.is_record()).count()
        }
        _ => 1,
    }
}

/// Every record and range in a result. An excerpt has no range, so it can be rested on but not cited.
fn collect_reads(result: &Value, space_id: &str, reads: &mut Vec<Reference>) {
    let text = |name: &str| result[name].as_str().map(str::to_owned);
    let number = |name: &str| result[name].as_u64().unwrap_or(0) as usize;
    let read = match (text("id"), text("freshness"), text("content_hash")) {
        (Some(_), Some(freshness), _) if freshness == "historical" || freshness == "retracted" => return,
        (Some(id), Some(_), _) => {
            Reference::Record { space_id: space_id.into(), id, version: number("version") as i64 }
        }
        (Some(id), _, Some(content_hash)) => Reference::Source {
            space_id: space_id.into(),
            id,
            content_hash,
            text_hash: text("text_hash").unwrap_or_default(),
            start: number("start"),
            end: number("end"),
        },
        _ => return collect_nested_reads(result, space_id, reads),
    };
    if !reads.contains(&read) {
        reads.push(read);
    }
}

fn collect_nested_reads(result: &Value, space_id: &str, reads: &mut Vec<Reference>) {
    match result {
        Value::Object(fields) => {
            for (name, value) in fields {
                // A plan and a trace repeat the worker's own input.
                if name != "plan" && name != "trace" {
                    collect_reads(value, space_id, reads);
                }
            }
        }
        Value::Array(values) => {
            for value in values {
                collect_reads(value, space_id, reads);
            }
        }
        _ => {}
    }
}

impl Perform for AssistRead {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        let id = &self.id;
        let check_lease = |chain: &JobChain| chain.check_lease(&context.principal, &self.lease_token);
        change_job(context, id, |_, _, chain| {
            check_lease(chain)?;
            self.request.check()?;
            chain.spend(1)
        })?;
        let chain = JobChain::load(context, &context.engine.store.read()?, id)?;
        check_lease(&chain)?;
        let space_id = chain.own.job.space_id;
        let as_owner =
            Call { principal: chain.owner_id, here: None, ..context.unkeyed().to(Target::Existing(space_id.clone())) };
        let (result, cost) = self.request.run(&Context::new(&as_owner))?;

        // What was spent stays spent, so a refusal leaves this transaction as its result.
        let mut refusal = None;
        change_job(&Context::new(&context.unkeyed()), id, |_, _, chain| {
            check_lease(chain)?;
            let mut reads = chain.own.reads.clone();
            collect_reads(&result, &space_id, &mut reads);
            let is_too_large = json::size(&result) > RESULT_BYTES || reads.len() > MOST_READS;
            if let Err(error) = chain.spend(cost) {
                refusal = Some(error);
            } else if is_too_large {
                refusal = Some(Error::new(
                    Code::AssistanceReadTooLarge,
                    "it is over 128 KiB, or the job has read 1,000 items",
                ));
            } else {
                chain.own.reads = reads;
            }
            Ok(())
        })?;
        match refusal {
            Some(error) => Err(error),
            None => Ok(result),
        }
    }
}
