//! Records: versioned statements, as stored and as callers read them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::statement::is_bookkeeping;
use crate::{Audience, Claim, FilePin, Marks, Millis, Statement, Tier, Validity, next_review, note_words};

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub version: i64,
    pub created_at: Millis,
    pub actor: String,
    pub reason: Option<String>,
    pub statement: Statement,
}

/// Why a record can no longer be taken as current.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum StaleReason {
    PremiseRevised { record_id: String, observed_version: i64 },
    PremiseRetracted { record_id: String },
    PremiseSuperseded { record_id: String },
    SourceSuperseded { source_id: String },
}

impl std::fmt::Display for StaleReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            StaleReason::PremiseRevised { record_id, .. } => write!(f, "it rests on {record_id}, which was revised"),
            StaleReason::PremiseRetracted { record_id } => write!(f, "it rests on {record_id}, which was retracted"),
            StaleReason::PremiseSuperseded { record_id } => write!(f, "it rests on {record_id}, which was superseded"),
            StaleReason::SourceSuperseded { source_id } => write!(f, "it rests on {source_id}, whose file changed"),
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Retraction {
    pub at: Millis,
    pub actor: String,
    pub reason: Option<String>,
}

/// A record's newest version and its standing.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredRecord {
    pub id: String,
    /// Unique in the store, and never used again. 0 asks the store to assign one.
    pub number: i64,
    pub current: Version,
    pub marks: Marks,
    pub stale: Option<StaleReason>,
    pub retraction: Option<Retraction>,
}

impl StoredRecord {
    pub fn new(id: String, current: Version) -> Self {
        Self { id, number: 0, current, marks: Marks::default(), stale: None, retraction: None }
    }

    pub fn first_saved_at(&self) -> Millis {
        self.marks.first_saved_at.unwrap_or(self.current.created_at)
    }

    pub fn last_saved_at(&self) -> Millis {
        self.marks.saved_again_at.unwrap_or(self.current.created_at)
    }

    /// How often it has been retracted or restored.
    pub fn retraction_changes(&self) -> u64 {
        2 * u64::from(self.marks.restorations.unwrap_or(0)) + u64::from(self.retraction.is_some())
    }

    pub fn review_after(&self) -> Option<Millis> {
        self.marks.review_after.or_else(|| next_review(self.statement().kind(), self.current.created_at))
    }

    pub fn statement(&self) -> &Statement {
        &self.current.statement
    }

    pub fn freshness(&self) -> Freshness {
        match (&self.retraction, &self.stale) {
            (Some(_), _) => Freshness::Retracted,
            (None, Some(_)) => Freshness::Stale,
            (None, None) => Freshness::Current,
        }
    }

    pub fn view(self, space_id: &str) -> Record {
        let freshness = self.freshness();
        let record = Record::of_version(space_id, self.id, self.current);
        let Marks { pinned, saved_again_at, .. } = self.marks;
        Record { freshness, pinned, saved_again_at, stale_reason: self.stale, retracted: self.retraction, ..record }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Current,
    /// Something that it rests on has changed.
    Stale,
    /// A later version exists.
    Historical,
    Retracted,
}

/// One version of a record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub id: String,
    pub space_id: String,
    pub version: i64,
    pub content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    pub tier: Tier,
    /// From 1 to 10.
    pub importance: u8,
    pub subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    pub metadata: Map<String, Value>,
    pub source_ids: Vec<String>,
    pub depends_on: Vec<String>,
    pub dependency_versions: BTreeMap<String, i64>,
    pub claim: Option<Claim>,
    pub valid_time: Option<Validity>,
    /// The text in a repository that it rests on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_pins: Vec<FilePin>,
    /// Present if it reaches every project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Audience>,
    /// It is shown at the start of every conversation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    pub vocabulary_version: i64,
    /// When this version was written.
    pub created_at: Millis,
    /// When the same was last saved again, which makes no version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_again_at: Option<Millis>,
    pub freshness: Freshness,
    pub stale_reason: Option<StaleReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retracted: Option<Retraction>,
}

impl Record {
    /// The view of a version that has been replaced.
    pub fn of_version(space_id: &str, id: String, version: Version) -> Self {
        let statement = version.statement;
        Record {
            id,
            space_id: space_id.to_owned(),
            version: version.version,
            content: statement.content.text().into_owned(),
            kind: statement.kind().to_owned(),
            tier: statement.tier(),
            importance: statement.importance.map_or(5, |score| (score * 10.0).round().clamp(1.0, 10.0) as u8),
            subject: statement.subject().map(str::to_owned),
            title: statement.title,
            key: statement.key,
            session_id: statement.session_id,
            author: statement.author,
            metadata: statement.metadata.unwrap_or_default(),
            source_ids: statement.source_ids.unwrap_or_default(),
            depends_on: statement.depends_on.unwrap_or_default(),
            dependency_versions: statement.dependency_versions,
            claim: statement.claim,
            valid_time: statement.valid_time,
            file_pins: statement.file_pins,
            scope: statement.scope,
            pinned: false,
            vocabulary_version: 0,
            created_at: version.created_at,
            saved_again_at: None,
            freshness: Freshness::Historical,
            stale_reason: None,
            retracted: None,
        }
    }

    pub fn last_saved_at(&self) -> Millis {
        self.saved_again_at.unwrap_or(self.created_at)
    }

    pub fn is_bookkeeping(&self) -> bool {
        is_bookkeeping(self.subject.as_deref())
    }

    /// Its title, then its content.
    pub fn words(&self) -> String {
        note_words(self.title.as_deref(), &self.content)
    }

    pub fn holds_at(&self, time: Millis) -> bool {
        self.valid_time.unwrap_or_default().holds_at(time)
    }
}
