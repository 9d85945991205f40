//! Recipes: named retrieval options, kept as records and used only when chosen.

use keepsake_model::compat::{RECIPE_SUBJECT, schema};
use keepsake_model::rules::Lookup;
use keepsake_model::{Code, Error, Result, check, json};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::{Perform, Receipt};
use crate::core::place::Target;
use crate::memory::claims::{Query, QueryResult};
use crate::memory::records;
use crate::memory::records::{RecordInput, version_of};
use crate::memory::retrieval::{Retrieval, Retrieve};
use crate::support::parse::parse;

/// Data, never code. Keepsake does not judge whether its prerequisites are met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// `marina.memory.policy.v1`.
    pub schema: String,
    pub name: String,
    pub description: String,
    /// Options as for `retrieve`, without `task`, `observe` and `use_model`.
    pub retrieval: Map<String, Value>,
    pub prerequisites: Vec<String>,
    pub exceptions: Vec<String>,
    /// `marina.memory.retrieval.v1`.
    pub compatibility: String,
    /// Up to 32 records that support it.
    pub evidence: Vec<RecordPin>,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            schema: schema::RECIPE.into(),
            compatibility: schema::RETRIEVAL.into(),
            name: String::new(),
            description: String::new(),
            retrieval: Map::new(),
            prerequisites: Vec::new(),
            exceptions: Vec::new(),
            evidence: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RecordPin {
    pub space_id: String,
    pub id: String,
    pub version: i64,
}

/// One version of a recipe in the corpus.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RecipePin {
    pub id: String,
    pub version: i64,
}

impl RecipePin {
    pub(super) fn in_space(&self, space_id: &str) -> RecordPin {
        RecordPin { space_id: space_id.to_owned(), id: self.id.clone(), version: self.version }
    }
}

/// A retrieval, and the recipe that it used, if any.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RecipeRetrieval {
    #[serde(flatten)]
    pub retrieval: Retrieval,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected_recipe: Option<RecordPin>,
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidRecipe, format!("the recipe is not valid: {cause}"))
}

impl Recipe {
    /// Its options, asking `task`.
    pub(super) fn request(&self, task: &str) -> Result<Retrieve> {
        if self.schema != schema::RECIPE || self.compatibility != schema::RETRIEVAL {
            return Err(invalid(format!(
                "its schema must be {}, and its compatibility {}",
                schema::RECIPE,
                schema::RETRIEVAL
            )));
        }
        if let Some(field) = ["task", "observe", "use_model"].iter().find(|field| self.retrieval.contains_key(**field))
        {
            return Err(invalid(format!("its retrieval cannot set {field}")));
        }
        let mut options = self.retrieval.clone();
        options.insert("task".into(), task.into());
        parse(options.into()).map_err(invalid)
    }

    fn check(&self, context: &Context) -> Result<()> {
        check::text("name", &self.name, 128)?;
        check::text("description", &self.description, 4096)?;
        for (field, lines) in [("prerequisites", &self.prerequisites), ("exceptions", &self.exceptions)] {
            check::count(field, lines, 0..=16)?;
            for line in lines {
                check::text(field, line, 2048)?;
            }
        }
        check::count("evidence", &self.evidence, 0..=32)?;
        self.request("any question")?.check_by_dry_run(context)
    }
}

pub(super) fn load(corpus: &SpaceReader, pin: &RecipePin) -> Result<Recipe> {
    let record = corpus.existing_record(&pin.id)?;
    let statement = record.statement();
    if statement.subject() != Some(RECIPE_SUBJECT) {
        return Err(invalid(format!("record {} is no recipe", pin.id)).with_next("The recipes action lists them."));
    }
    if record.current.version != pin.version || record.retraction.is_some() {
        let now = if record.retraction.is_some() {
            "retracted".into()
        } else {
            format!("at version {}", record.current.version)
        };
        return Err(Error::new(Code::RecipeChanged, format!("recipe {} is {now}", pin.id)));
    }
    let recipe: Recipe = serde_json::from_str(&statement.content.text()).map_err(invalid)?;
    recipe.request("any question")?;
    Ok(recipe)
}

/// Stores a recipe in this space. Publish a new version with `revise`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveRecipe {
    pub recipe: Recipe,
    /// Ignored: recipes live in the corpus.
    pub journal_space_id: Option<String>,
}

impl Perform for SaveRecipe {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        self.recipe.check(context).map_err(|error| {
            if error.status() == 400 && error.code() != Code::InvalidRecipe { invalid(error) } else { error }
        })?;
        context.writing(|writing| {
            let corpus = context.note_space(writing.open(&context.target, Need::Write)?);
            let transaction = &writing.transaction;
            writing.once(&corpus, "", || {
                for RecordPin { space_id, id, version } in &self.recipe.evidence {
                    let space = context.find_space(transaction, &Target::Existing(space_id.clone()), Need::Read)?;
                    let reader = transaction.reader(space);
                    version_of(&reader, reader.existing_record(id)?, Some(*version))?;
                }
                let record = RecordInput {
                    kind: Some("skill".into()),
                    subject: Some(RECIPE_SUBJECT.into()),
                    metadata: Some(Map::from_iter([
                        ("format".into(), schema::RECIPE.into()),
                        ("authored_by".into(), context.principal.clone().into()),
                    ])),
                    ..RecordInput::text(json::compact(&self.recipe))
                };
                writing.change(corpus.clone(), |writer| records::create(writer, &context.engine.new_id(), record))
            })
        })
    }
}

/// Lists this space's recipes as records, 20 to a page.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recipes {
    /// An earlier reply's `next_cursor`.
    pub cursor: Option<String>,
    /// Ignored: recipes live in the corpus.
    pub journal_space_id: Option<String>,
}

impl Perform for Recipes {
    type Output = QueryResult;

    fn perform(self, context: &Context) -> Result<QueryResult> {
        Query { subject: Some(RECIPE_SUBJECT.into()), cursor: self.cursor, ..Query::default() }.perform(context)
    }
}

/// Retrieves with a recipe's options. The version must be its current one.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UseRecipe {
    pub id: String,
    pub version: i64,
    /// The question.
    pub task: String,
    /// Ignored: recipes live in the corpus.
    pub journal_space_id: Option<String>,
}

impl Perform for UseRecipe {
    type Output = RecipeRetrieval;

    fn perform(self, context: &Context) -> Result<RecipeRetrieval> {
        let pin = RecipePin { id: self.id, version: self.version };
        let recipe = context.read(|corpus| load(corpus, &pin))?;
        let retrieval = recipe.request(&self.task)?.perform(context)?;
        Ok(RecipeRetrieval { selected_recipe: Some(pin.in_space(&retrieval.space_id)), retrieval })
    }
}
