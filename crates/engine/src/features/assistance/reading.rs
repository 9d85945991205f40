//! A worker's reads: bounded, paid for, and noted so that its citations can be checked.

use keepsake_model::compat::schema;
use keepsake_model::{Code, Error, Reference, Result, check, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Chain, change_job};
use crate::core::call::Call;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::Target;
use crate::documents::Recall;
use crate::memory::claims::{Query, Walk};
use crate::memory::conflicts::Review;
use crate::memory::records::Get;
use crate::memory::retrieval::{Retrieve, Search, SourceSearch, Trace};
use crate::memory::sources::SourceRange;
use crate::support::parse::parse;

const RESULT_BYTES: usize = 128 << 10;
const SPAN_BYTES: usize = 16 << 10;
const DEEPEST_WALK: usize = 3;
const MOST_READS: usize = 1000;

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

fn at_most(input: &Value, field: &str, most: usize) -> Result<()> {
    check::number(field, input[field].as_u64().map(|number| number as usize), 1..=most, 1).map(drop)
}

fn run<O: Perform + serde::de::DeserializeOwned>(context: &Context, input: Value) -> Result<Value> {
    Ok(json::value(&parse::<O>(input)?.perform(context)?))
}

impl HelperRequest {
    /// The result, and how many operations it costs beyond the first.
    fn run(self, context: &Context) -> Result<(Value, usize)> {
        let mut input = Value::Object(self.input.unwrap_or_default());
        self.id.into_iter().for_each(|id| input["id"] = id.into());
        let operation = self.operation.as_str();
        if matches!(operation, "search" | "query" | "graph" | "source_search" | "review") {
            input["limit"] = Some(input["limit"].take()).filter(|limit| !limit.is_null()).unwrap_or(10.into());
            at_most(&input, "limit", 20)?;
            at_most(&input, "max_depth", DEEPEST_WALK)?;
        }
        if let Some(id) = input["id"].as_str().filter(|_| matches!(operation, "get" | "source_range")) {
            let source = context.read(|reader| reader.source(id))?;
            if source.is_some_and(|source| {
                source.body.is_json && source.body.value()["format"] == schema::ASSISTANCE_REQUEST
            }) {
                return Err(Error::new(Code::RequestIsNotEvidence, "that source is a request for assistance"));
            } else if Recall::is_id(id) {
                return Err(Error::new(Code::AssistanceReadOnly, "documents are not in the job's space"));
            }
            let span =
                input["end"].as_u64().map(|end| end.saturating_sub(input["start"].as_u64().unwrap_or(0)) as usize);
            check::number("the range's length", span, 0..=SPAN_BYTES, 0)?;
        }
        let result = match operation {
            "retrieve" => return retrieve(context, parse(input)?),
            "search" => run::<Search>(context, input),
            "query" => run::<Query>(context, input),
            "graph" => run::<Walk>(context, input),
            "get" => Ok(json::value(&Get { whole: false, ..parse(input)? }.perform(context)?)),
            "source_search" => run::<SourceSearch>(context, input),
            "source_range" => run::<SourceRange>(context, input),
            "review" => run::<Review>(context, input),
            _ => Ok(json!({"version": 0, "definition": {"closed": false, "predicates": {}}})),
        };
        Ok((result?, 0))
    }

    fn check(&self) -> Result<()> {
        const READS: &str = "retrieve search query graph get source_search source_range vocabulary review";
        let uses_model = self.input.as_ref().is_some_and(|input| input.get("use_model") == Some(&true.into()));
        if uses_model || !READS.split(' ').any(|read| read == self.operation) {
            return Err(Error::new(
                Code::AssistanceReadOnly,
                format!("a helper may use only these, with no model: {READS}"),
            ));
        }
        Ok(())
    }
}

fn retrieve(context: &Context, request: Retrieve) -> Result<(Value, usize)> {
    request
        .steps
        .iter()
        .flatten()
        .try_for_each(|step| at_most(&step.input.clone().into(), "max_depth", DEEPEST_WALK))?;
    let retrieval = request.in_space_alone(context)?;
    let cost = |read: &Trace| match read.operation.as_str() {
        "join" => 1 + read.returned * read.input["patterns"].as_array().map_or(1, Vec::len),
        // One ranking opens its windows itself.
        "rank" => {
            1 + retrieval
                .observed_candidates
                .as_ref()
                .unwrap_or(&retrieval.evidence)
                .iter()
                .filter(|item| !item.is_record())
                .count()
        }
        _ => 1,
    };
    Ok((json::value(&retrieval), retrieval.trace.iter().map(cost).sum()))
}

/// Every record and range in a result. An excerpt has no range, so it can be rested on but not cited.
fn collect_reads(result: &Value, space_id: &str, reads: &mut Vec<Reference>) {
    let (text, offset) = (
        |name: &str| result[name].as_str().map(str::to_owned),
        |name: &str| result[name].as_u64().unwrap_or(0) as usize,
    );
    let read = match (text("id"), text("freshness"), text("content_hash")) {
        (Some(_), Some(freshness), _) if freshness == "historical" || freshness == "retracted" => return,
        (Some(id), Some(_), _) => {
            Reference::Record { space_id: space_id.into(), id, version: offset("version") as i64 }
        }
        (Some(id), _, Some(content_hash)) => {
            let (text_hash, start, end) = (text("text_hash").unwrap_or_default(), offset("start"), offset("end"));
            Reference::Source { space_id: space_id.into(), id, content_hash, text_hash, start, end }
        }
        _ => {
            // A plan and a trace repeat the worker's own input.
            let fields = result
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(name, _)| !["plan", "trace"].contains(&name.as_str()));
            let within = fields.map(|(_, value)| value).chain(result.as_array().into_iter().flatten());
            return within.for_each(|value| collect_reads(value, space_id, reads));
        }
    };
    reads.extend((!reads.contains(&read)).then_some(read));
}

impl Perform for AssistRead {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        let (id, check_lease) = (&self.id, |chain: &Chain| chain.check_lease(&context.principal, &self.lease_token));
        change_job(context, id, |_, _, chain| {
            check_lease(chain).and_then(|()| self.request.check()).and_then(|()| chain.spend(1))
        })?;
        let chain = Chain::load(context, &context.engine.store.read()?, id)?;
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
            let too_large =
                || Error::new(Code::AssistanceReadTooLarge, "it is over 128 KiB, or the job has read 1,000 items");
            refusal = chain.spend(cost).err().or(is_too_large.then(too_large));
            if refusal.is_none() {
                chain.own.reads = reads;
            }
            Ok(())
        })?;
        refusal.map_or(Ok(result), Err)
    }
}
