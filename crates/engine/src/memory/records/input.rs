//! A record's fields as callers send them, and how they become a draft.

use std::collections::BTreeMap;

use keepsake_model::rules::Draft;
use keepsake_model::{Claim, FilePin, Result, Statement, Tier, Validity, check, note_words};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::rust::double_option;
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::lookup::{full_id, id_meant};
use crate::core::place::pin_files;

/// What a caller writes in a record.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RecordInput {
    /// The statement, up to 64 KiB.
    pub content: String,
    pub title: Option<String>,
    /// A name that is unique in the space, such as `deploy/port`.
    pub key: Option<String>,
    /// `fact` (the default), `observation`, `decision`, `inference`, `skill`, `episode`, or, except on the HTTP record routes, your own word.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub tier: Option<Tier>,
    /// From 1 to 10. Default 5.
    #[schemars(range(min = 1, max = 10))]
    pub importance: Option<usize>,
    /// Taken from the claim, if there is one.
    pub subject: Option<String>,
    #[serde(alias = "session")]
    pub session_id: Option<String>,
    pub author: Option<String>,
    /// Up to 16 KiB.
    pub metadata: Option<Map<String, Value>>,
    /// Up to 32 sources that it rests on.
    pub source_ids: Option<Vec<String>>,
    /// Up to 32 records that it rests on, by id or key. It goes stale when one changes.
    pub depends_on: Option<Vec<String>>,
    /// The version of each premise that you have read. Sending it clears staleness.
    pub dependency_versions: Option<BTreeMap<String, i64>>,
    /// An exact statement for `query`, `graph` and `join`. Null clears it.
    #[serde(default, with = "double_option")]
    #[schemars(with = "Option<Claim>")]
    pub claim: Option<Option<Claim>>,
    /// When it holds. Null clears it.
    #[serde(default, with = "double_option")]
    #[schemars(with = "Option<Validity>")]
    pub valid_time: Option<Option<Validity>>,
    /// Up to 32 files that it describes, as PATH or PATH:FROM-TO. It is flagged when that text changes.
    pub files: Option<Vec<String>>,
    /// Pins as a record shows them, for a caller whose files the store cannot read.
    pub file_pins: Option<Vec<FilePin>>,
    /// Why this version was written, for the history.
    pub reason: Option<String>,
}

impl RecordInput {
    pub fn text(content: impl Into<String>) -> Self {
        Self { content: content.into(), ..Self::default() }
    }

    /// Reads the files that it names, before any lock is taken.
    pub(crate) fn pinned(mut self, context: &Context) -> Result<Self> {
        if let Some(places) = self.files.take() {
            let note = note_words(self.title.as_deref(), &self.content);
            self.file_pins.get_or_insert_default().extend(pin_files(context, &places, &note)?);
        }
        Ok(self)
    }

    /// A premise may be named by its key, or by the start of its id.
    pub(crate) fn with_premise_ids(mut self, reader: &SpaceReader) -> Result<Self> {
        for name in self.depends_on.iter_mut().flatten() {
            *name = id_meant(reader, name)?;
        }
        for id in self.source_ids.iter_mut().flatten() {
            *id = full_id(reader, id)?;
        }
        if let Some(versions) = self.dependency_versions.take() {
            let by_id = versions.into_iter().map(|(name, version)| Ok((id_meant(reader, &name)?, version)));
            self.dependency_versions = Some(by_id.collect::<Result<_>>()?);
        }
        Ok(self)
    }

    /// What is left out here keeps its value in `base`.
    pub(crate) fn over(self, base: Statement) -> Result<Draft> {
        check::number("importance", self.importance, 1..=10, 1)?;
        let has_new_claim = matches!(self.claim, Some(Some(_)));
        let subject_so_far = if has_new_claim { None } else { base.subject().map(str::to_owned) };
        Ok(Draft {
            names_dependencies: self.depends_on.is_some(),
            names_sources: self.source_ids.is_some(),
            reviewed: self.dependency_versions,
            reason: self.reason,
            is_said_anew: false,
            may_dangle: base.is_item && self.depends_on.is_none(),
            statement: Statement {
                content: base.content.reworded(self.content),
                title: self.title.or(base.title),
                key: self.key.map(|key| key.trim().to_owned()).or(base.key),
                kind: self.kind.or(base.kind),
                tier: self.tier.or(base.tier),
                importance: self.importance.map(|tenths| tenths as f64 / 10.0).or(base.importance),
                subject: self.subject.or(subject_so_far),
                session_id: self.session_id.or(base.session_id),
                author: self.author.or(base.author),
                metadata: self.metadata.or(base.metadata),
                source_ids: self.source_ids.or(base.source_ids),
                depends_on: self.depends_on.or(base.depends_on),
                claim: self.claim.unwrap_or(base.claim),
                valid_time: self.valid_time.unwrap_or(base.valid_time),
                file_pins: self.file_pins.unwrap_or(base.file_pins),
                ..base
            },
        })
    }
}
