//! What one version of a record says.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::check::{self, NAME_BYTES};
use crate::compat;
use crate::{Claim, Code, Error, FilePin, Millis, Result, Validity, json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Object(Map<String, Value>),
}

impl Default for Content {
    fn default() -> Self {
        Content::Text(String::new())
    }
}

impl Content {
    pub const MAX_BYTES: usize = 65_536;

    /// New words in its place. An object stays one if they are one, since that is how the other vocabularies show it.
    pub fn reworded(self, text: String) -> Self {
        if matches!(self, Content::Object(_))
            && let Ok(object) = serde_json::from_str(&text)
        {
            return Content::Object(object);
        }
        Content::Text(text)
    }

    /// The text itself, or an object as compact JSON.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Content::Text(text) => Cow::Borrowed(text),
            Content::Object(map) => Cow::Owned(json::compact(map)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tier {
    Fact,
    Skill,
    Reflection,
}

impl Tier {
    pub fn as_str(self) -> &'static str {
        match self {
            Tier::Fact => "fact",
            Tier::Skill => "skill",
            Tier::Reflection => "reflection",
        }
    }
}

/// The scope of a note that reaches beyond one project. Both kinds reach all of its author's, and nobody else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    Personal,
    Global,
}

/// What one version of a record says, as it was written. Defaults are filled in on reading.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub content: Content,
    pub title: Option<String>,
    pub key: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub tier: Option<Tier>,
    /// The three scores run from 0 to 1. The graph changes them without a new version.
    pub importance: Option<f64>,
    pub authority: Option<f64>,
    pub conviction: Option<f64>,
    pub subject: Option<String>,
    pub session_id: Option<String>,
    pub author: Option<String>,
    pub metadata: Option<Map<String, Value>>,
    pub source_ids: Option<Vec<String>>,
    pub depends_on: Option<Vec<String>>,
    /// The version of each record in `depends_on` that this statement rests on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependency_versions: BTreeMap<String, i64>,
    pub claim: Option<Claim>,
    pub valid_time: Option<Validity>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_pins: Vec<FilePin>,
    pub scope: Option<Audience>,
    /// For a note with a scope: the project that it was saved from.
    pub project: Option<String>,
    /// What captured it.
    pub tool: Option<String>,
    /// It was created as an item of the graph, so it has a time of its own only if it was given one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_item: bool,
    pub item_time: Option<Millis>,
    pub item_scope: Option<String>,
    pub source_kind: Option<String>,
    pub intent_id: Option<String>,
    pub task_id: Option<String>,
}

pub(crate) fn is_bookkeeping(subject: Option<&str>) -> bool {
    matches!(subject, Some(compat::TASK_SUBJECT | compat::RECIPE_SUBJECT))
}

/// All that a note says: its title, then its content.
pub fn note_words(title: Option<&str>, content: &str) -> String {
    format!("{}\n{content}", title.unwrap_or_default())
}

impl Statement {
    pub const MOST_FILES: usize = 32;
    pub const MAX_PARENTS: usize = 1024;
    /// The `tool` of a helper's answer, which rests on all that the helper read.
    pub const ASSISTANCE: &str = "assistance";

    /// Tasks and recipes are records, but they are not evidence, so search leaves them out.
    pub fn is_bookkeeping(&self) -> bool {
        is_bookkeeping(self.subject())
    }

    pub fn words(&self) -> String {
        note_words(self.title.as_deref(), &self.content.text())
    }

    pub fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or("fact")
    }

    pub fn tier(&self) -> Tier {
        self.tier.unwrap_or(if self.kind() == "skill" { Tier::Skill } else { Tier::Fact })
    }

    pub fn subject(&self) -> Option<&str> {
        self.claim.as_ref().map(|claim| claim.subject.as_str()).or(self.subject.as_deref())
    }

    pub fn source_ids(&self) -> &[String] {
        self.source_ids.as_deref().unwrap_or_default()
    }

    pub fn depends_on(&self) -> &[String] {
        self.depends_on.as_deref().unwrap_or_default()
    }

    /// A key is unique among the notes of one scope that were saved from one project.
    pub fn shares_key_with(&self, other: &Statement) -> bool {
        self.key.is_some() && (&self.key, self.scope, &self.project) == (&other.key, other.scope, &other.project)
    }

    /// Whether what rests on one holds just as well on the other.
    pub fn says_the_same_as(&self, other: &Statement) -> bool {
        (&self.content, &self.claim, self.validity()) == (&other.content, &other.claim, other.validity())
    }

    pub fn has_premises(&self) -> bool {
        !self.source_ids().is_empty() || !self.depends_on().is_empty()
    }

    /// Equal for contents that differ only in case and spacing.
    pub fn gist(&self) -> [u8; 32] {
        json::hash(&self.content.text().to_lowercase().split_whitespace().collect::<Vec<_>>())
    }

    pub fn without_scores(self) -> Self {
        Self { importance: None, authority: None, conviction: None, ..self }
    }

    pub fn with_scores_of(self, other: &Statement) -> Self {
        Self { importance: other.importance, authority: other.authority, conviction: other.conviction, ..self }
    }

    pub fn validity(&self) -> Validity {
        self.valid_time.unwrap_or_default()
    }

    pub fn check(&self) -> Result<()> {
        // A task holds a reference to each of its run's candidates.
        check::text("content", &self.content.text(), if self.is_bookkeeping() { 2 << 20 } else { Content::MAX_BYTES })?;
        check::optional_text("title", &self.title, 1024)?;
        check::optional_text("author", &self.author, 1024)?;
        for (field, value) in
            [("key", &self.key), ("type", &self.kind), ("subject", &self.subject), ("session_id", &self.session_id)]
        {
            check::optional_text(field, value, NAME_BYTES)?;
        }
        check::optional_text("project", &self.project, NAME_BYTES)?;
        check::optional_text("the tool's name", &self.tool, NAME_BYTES)?;
        check::count("files", &self.file_pins, 0..=Self::MOST_FILES)?;
        for pin in &self.file_pins {
            pin.check()?;
        }
        let max_sources = if self.tool.as_deref() == Some(Self::ASSISTANCE) { Self::MAX_PARENTS } else { 32 };
        check::ids("source_ids", self.source_ids(), max_sources)?;
        check::ids("its premises", self.depends_on(), Self::MAX_PARENTS)?;
        for (field, value) in [
            ("scope", &self.item_scope),
            ("source_kind", &self.source_kind),
            ("intent_id", &self.intent_id),
            ("task_id", &self.task_id),
        ] {
            if value.as_ref().is_some_and(|value| value.len() > 1024) {
                return Err(Error::invalid(format!("{field} has over 1,024 bytes")));
            }
        }
        if let Content::Object(content) = &self.content {
            check::nesting("content", Some(content))?;
        }
        if let Some(metadata) = &self.metadata {
            check::number("the size of metadata", Some(json::size(metadata)), 0..=16_384, 0)?;
            check::nesting("metadata", Some(metadata))?;
        }
        if let Some(claim) = &self.claim {
            claim.check()?;
            if self.subject.as_ref().is_some_and(|subject| *subject != claim.subject) {
                return Err(Error::new(Code::SubjectConflict, "subject differs from the claim's subject"));
            }
        }
        self.validity().check()
    }
}
