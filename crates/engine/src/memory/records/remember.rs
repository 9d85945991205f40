//! Saving a note, and naming the notes that it may be correcting.

use keepsake_model::rules::{self, Draft, Lookup};
use keepsake_model::{Audience, Content, Error, Result, Statement, StoredRecord, check};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::similar::{Neighbour, nearest_notes};
use super::{RecordInput, commit, corrections, repeats};
use crate::core::context::Context;
use crate::core::operation::{Perform, Receipt};
use crate::core::place::{GLOBAL_SPACE, Target, carry_pins};
use crate::memory::conflicts::{reinstate, settle_key};
use crate::support::redaction::Redacted;

const MOST_SIMILAR: usize = 3;

/// Saves a record. One with the same `key` is updated in place, and its earlier versions are kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Remember {
    /// The id to give it. By default Keepsake chooses one.
    pub id: Option<String>,
    #[serde(flatten)]
    pub record: RecordInput,
    /// The id of a note that is now wrong. This takes its place, and its history is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrects: Option<String>,
    /// Name up to three current records that say nearly the same.
    #[serde(default)]
    pub find_similar: bool,
    /// If a record already has this text, make that one the latest in place of saving another.
    #[serde(default)]
    pub reuse: bool,
    /// Remove `<private>` spans and recognisable credentials first.
    #[serde(default)]
    pub redact: bool,
    /// Keep it with your global notes, which reach every project and nobody else.
    #[serde(default)]
    pub global: bool,
}

impl Remember {
    pub fn text(content: impl Into<String>) -> Self {
        Self { record: RecordInput::text(content), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Remembered {
    #[serde(flatten)]
    pub receipt: Receipt,
    /// A record already said the same, so no version was written.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchanged: bool,
    /// How many spans `redact` removed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub redacted: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub similar: Vec<Similar>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Similar {
    pub id: String,
    pub version: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Its first 200 characters.
    pub content: String,
}

impl Perform for Remember {
    type Output = Remembered;

    fn subject(&mut self) -> Option<&mut String> {
        self.corrects.as_mut()
    }

    fn perform(mut self, context: &Context) -> Result<Remembered> {
        check::text("content", &self.record.content, Content::MAX_BYTES)?;
        if self.corrects.is_some() {
            let moves = self.global && context.read(|reader| Ok(reader.space().name != GLOBAL_SPACE))?;
            if moves || self.id.is_some() {
                return Err(Error::invalid("a correction keeps the id and the space of its note")
                    .with_next("Leave out id and global."));
            }
            self.global = false;
        }
        let has_files = self.record.files.as_ref().is_some_and(|files| !files.is_empty());
        let has_pins = self.record.file_pins.as_ref().is_some_and(|pins| !pins.is_empty());
        if self.global && (has_files || has_pins) {
            return Err(Error::invalid("a global note belongs to no repository, so it cannot be pinned to files"));
        }
        if self.global && !matches!(&context.target, Target::Name(name) if name == GLOBAL_SPACE) {
            let global = (**context).clone().to(Target::Name(GLOBAL_SPACE.into()));
            let (saved, space_id) = global.dispatch(self)?;
            context.space_id.replace(space_id);
            return Ok(saved);
        }
        let redacted = if self.redact { Redacted::from_typed(&mut self.record)?.spans } else { 0 };
        let words = self.find_similar.then(|| (self.record.title.clone(), self.record.content.clone()));
        let names_files = self.record.files.is_some() || self.record.file_pins.is_some();
        let input = self.record.pinned(context)?;
        let mut saved = context.write(|writer| {
            let versions = writer.stored().usage.versions;
            let scope = (writer.space().name == GLOBAL_SPACE).then_some(Audience::Global);
            let mut draft = input.with_premise_ids(writer)?.over(Statement { scope, ..Statement::default() })?;
            carry_pins(context, writer, &mut draft.statement, |_, _| !names_files)?;
            let reuses = self.reuse && self.id.is_none() && self.corrects.is_none();
            let duplicate = if reuses { repeats::duplicate_of(writer, &draft.statement)? } else { None };
            let was_live = duplicate.as_ref().is_none_or(|duplicate| duplicate.retraction.is_none());
            let mut receipt = match (&self.corrects, duplicate) {
                (Some(wrong), _) => corrections::correct(context, writer, wrong, draft, names_files)?,
                (None, Some(duplicate)) => repeats::save_again(writer, duplicate, draft)?,
                (None, None) => upsert(writer, self.id, || context.engine.new_id(), draft)?,
            };
            let has_new_version = writer.stored().usage.versions > versions;
            if reuses && !has_new_version {
                receipt = repeats::make_latest(writer, &receipt.id)?;
            }
            Ok(Remembered { unchanged: was_live && !has_new_version, receipt, redacted, similar: Vec::new() })
        })?;
        if let Some((title, content)) = words {
            // The note is saved, and a failure to compare it must not say otherwise.
            match find_similar(context, &saved.receipt.id, title.as_deref(), &content) {
                Ok(similar) => saved.similar = similar,
                Err(error) => tracing::warn!("cannot look for similar notes: {error}"),
            }
        }
        Ok(saved)
    }
}

fn find_similar(context: &Context, own_id: &str, title: Option<&str>, content: &str) -> Result<Vec<Similar>> {
    let topic = format!("{} {content}", title.unwrap_or_default());
    let mut similar = Vec::new();
    for Neighbour { record, has_like_content } in nearest_notes(context, &topic, content)? {
        let said = record.statement();
        let has_same_title =
            title.zip(said.title.as_deref()).is_some_and(|(a, b)| a.to_lowercase() == b.to_lowercase());
        if record.id != own_id && (has_same_title || has_like_content) {
            similar.push(Similar {
                id: record.id.clone(),
                version: record.current.version,
                key: said.key.clone(),
                content: check::preview(&said.content.text(), 200),
            });
        }
    }
    similar.truncate(MOST_SIMILAR);
    Ok(similar)
}

/// Updates the record that holds the draft's key, or else creates one.
pub(crate) fn upsert(
    writer: &mut SpaceWriter,
    id: Option<String>,
    new_id: impl FnOnce() -> String,
    draft: Draft,
) -> Result<Receipt> {
    // An import by the first release may have left two records with one key.
    if let Some(key) = &draft.statement.key {
        settle_key(writer, key)?;
    }
    let holder = writer.holder_of_key(&draft.statement)?.filter(|holder| id.as_ref().is_none_or(|id| *id == holder.id));
    match holder {
        Some(holder) if holder.retraction.is_none() => update_in_place(writer, holder, draft),
        retracted => {
            let id = retracted.map(|holder| holder.id).or(id).unwrap_or_else(new_id);
            let changes = rules::create(&**writer, &id, draft, writer.stamp())?;
            commit(writer, &id, 0, changes)
        }
    }
}

pub(super) fn update_in_place(writer: &mut SpaceWriter, before: StoredRecord, mut draft: Draft) -> Result<Receipt> {
    // The labels carry over. An old claim, validity or premise would wrongly bind the new statement.
    let old = before.statement().clone();
    let new = draft.statement;
    draft.statement = Statement {
        title: new.title.or_else(|| old.title.clone()),
        kind: new.kind.or_else(|| old.kind.clone()),
        tier: new.tier.or(old.tier),
        importance: new.importance.or(old.importance),
        item_scope: old.item_scope.clone(),
        ..new
    };
    draft.names_dependencies = true;
    let id = before.id.clone();
    let version = before.current.version;
    let has_new_words = draft.statement.content != old.content;
    if !has_new_words {
        draft.statement.authority = old.authority;
        draft.statement.conviction = old.conviction;
    }
    let changes = match before.stale {
        None if draft.statement == (Statement { dependency_versions: Default::default(), ..old }) => Vec::new(),
        _ => rules::revise(&**writer, before, Draft { is_said_anew: true, ..draft }, writer.stamp())?,
    };
    let receipt = commit(writer, &id, version, changes)?;
    if has_new_words {
        reinstate(writer, &id)?;
    }
    Ok(receipt)
}
