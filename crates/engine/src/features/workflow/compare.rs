//! Trying recipes on the candidates of an earlier run, with no store and no search.

use keepsake_model::compat::schema;
use keepsake_model::selection::{Selected, Selection, select};
use keepsake_model::{Evidence, Millis, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Observation, Recipe};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::retrieval::{Budget, Retrieve};
use crate::support::parse::parse;

/// Shows what each recipe would have selected from an exported episode's candidates. It reads no space.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CompareRecipes {
    /// From the `export_episode` action.
    pub observation: Observation,
    /// Up to 32.
    #[schemars(length(max = 32))]
    pub recipes: Vec<Recipe>,
}

impl Perform for CompareRecipes {
    type Output = Comparison;

    fn perform(self, _: &Context) -> Result<Comparison> {
        check::count("recipes", &self.recipes, 0..=32)?;
        let candidates = self.observation.result.get("observed_candidates").and_then(Value::as_array);
        check::count("observed_candidates", candidates.map_or(&[], Vec::as_slice), 0..=1000)?;
        Ok(compare_recipes(&self.observation, &self.recipes))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    pub schema: String,
    pub attribution: String,
    pub context: ComparisonContext,
    /// One for each recipe.
    pub candidates: Vec<Compared>,
    /// Always `not_assessed`.
    pub answer_quality: String,
    pub limitations: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ComparisonContext {
    pub space_id: String,
    pub retrieval_generation: i64,
    pub vocabulary_version: i64,
    pub valid_at: Millis,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Compared {
    /// It would have found other candidates, so only a live run can say.
    Unsupported { name: String, reason: String },
    ObservedOnly {
        name: String,
        #[serde(flatten)]
        selected: Selected,
        discovery_truncated: bool,
    },
}

/// What a comparison needs of the observed result.
#[derive(Deserialize)]
struct ObservedResult {
    schema: String,
    selection_contract: String,
    valid_at: Millis,
    budget: Budget,
    observed_candidates: Vec<Evidence>,
}

/// The observed result and the request that gave it, or why they cannot be replayed.
fn parse_run(observation: &Observation, result: &Value) -> std::result::Result<(ObservedResult, Retrieve), String> {
    let incomplete = |error| format!("the observation is incomplete: {error}");
    let observed: ObservedResult = parse(result.clone()).map_err(incomplete)?;
    let asked: Retrieve = parse(observation.input.clone().into()).map_err(incomplete)?;
    if observation.schema != schema::OBSERVATION
        || observed.schema != schema::RETRIEVAL
        || observed.selection_contract != schema::SELECTION
    {
        return Err("the observation follows another schema or selection contract".into());
    }
    Ok((observed, asked))
}

/// A pure function: a recipe may change the order of selection and shrink the budget, and nothing else.
pub fn compare_recipes(observation: &Observation, recipes: &[Recipe]) -> Comparison {
    let result = Value::Object(observation.result.clone());
    let run = parse_run(observation, &result);
    let discovery_truncated = result["diagnostics"]["discovery_truncated"] == true;
    let compare = |recipe: &Recipe| {
        let name = recipe.name.clone();
        match run.as_ref().map_err(String::clone).and_then(|(observed, asked)| replay(recipe, observed, asked)) {
            Ok(selected) => Compared::ObservedOnly { name, selected, discovery_truncated },
            Err(reason) => {
                Compared::Unsupported { name, reason: format!("{reason}; run a live trial with use_recipe") }
            }
        }
    };
    Comparison {
        schema: schema::COMPARISON.into(),
        attribution: observation.attribution.clone(),
        candidates: recipes.iter().map(compare).collect(),
        context: parse(result).unwrap_or_default(),
        answer_quality: "not_assessed".into(),
        limitations: vec!["Only the observed candidates were replayed. Answers, quality and latency were not.".into()],
    }
}

fn replay(recipe: &Recipe, observed: &ObservedResult, asked: &Retrieve) -> std::result::Result<Selected, String> {
    let wanted = recipe.request(&asked.task).map_err(|error| error.to_string())?;
    let budget = wanted.check().map_err(|error| error.to_string())?;
    let filters = |r: &Retrieve| {
        (
            r.session_id.clone(),
            r.file.clone(),
            r.author.clone(),
            r.kind.clone(),
            r.since,
            r.until,
            r.only_clear == Some(true),
        )
    };
    let is_by_relevance = |request: &Retrieve| request.selection == Some(Selection::Relevance);
    let sameness = [
        ("steps", wanted.steps == asked.steps),
        ("expansion", wanted.expansion == asked.expansion),
        (
            "requirements",
            wanted.requirements.as_deref().unwrap_or_default() == asked.requirements.as_deref().unwrap_or_default(),
        ),
        ("source_bytes", budget.source_bytes == observed.budget.source_bytes),
        ("broaden", wanted.broaden.unwrap_or(true) == asked.broaden.unwrap_or(true)),
        ("use_model", asked.use_model != Some(true)),
        ("valid_at", wanted.valid_at.is_none_or(|time| time == observed.valid_at)),
        ("its filters", filters(&wanted) == filters(asked)),
        ("whether it selects by relevance", is_by_relevance(&wanted) == is_by_relevance(asked)),
    ];
    if let Some((what, _)) = sameness.iter().find(|(_, same)| !same) {
        return Err(format!("it differs from the observed run in {what}"));
    }
    if budget.max_results > observed.budget.max_results || budget.max_bytes > observed.budget.max_bytes {
        return Err("its budget is larger than the observed one".into());
    }
    Ok(select(
        &observed.observed_candidates,
        wanted.selection.unwrap_or_default(),
        budget.max_results,
        budget.max_bytes,
    ))
}
