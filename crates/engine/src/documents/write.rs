//! `create`, `update` and `delete`.

use keepsake_model::{Code, Error, Result, check, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::catalog::Catalog;
use super::edit::{tidy_body, yaml};
use super::history::RevisionLog;
use super::receipts::once;
use super::shared::ORIGIN;
use super::store::DocStore;
use super::writer::{LAST_UPDATED, document_writer, written_document};
use super::{Doc, DocRevision, DocTarget, DocTier, DocsCreateProfile, name};
use crate::core::context::Context;
use crate::core::derived::{DocFile, DocKind, EXTENSIONS, KIND, ROUTING, SHORT_FORM, is_key};
use crate::core::operation::Perform;
use crate::core::place::Detail;

const PROTECTED: [&str; 4] = [KIND, ROUTING, ORIGIN, LAST_UPDATED];

type Extensions = std::collections::BTreeMap<String, Map<String, Value>>;

fn check_keys<'a>(keys: impl IntoIterator<Item = &'a String>) -> Result<()> {
    for key in keys {
        check::text("a key of the front matter", key, check::NAME_BYTES)?;
        if PROTECTED.iter().any(|protected| is_key(key, protected)) {
            return Err(Error::invalid(format!("{key} cannot be set or removed directly")));
        }
    }
    Ok(())
}

/// Sets top-level keys, and merges each owner's extensions, in which null removes a key.
fn merge_fields(
    fields: &mut Map<String, Value>,
    frontmatter: Map<String, Value>,
    extensions: Extensions,
) -> Result<()> {
    check_keys(frontmatter.keys())?;
    if let Some(all) = frontmatter.get(EXTENSIONS)
        && !all.as_object().is_some_and(|all| all.values().all(Value::is_object))
    {
        return Err(Error::invalid("extensions must hold a map for each owner"));
    }
    fields.extend(frontmatter);
    for (owner, changes) in extensions {
        let all = fields.entry(EXTENSIONS).or_insert(json!({})).as_object_mut();
        let own = all.and_then(|all| all.entry(owner).or_insert(json!({})).as_object_mut());
        let own = own.ok_or_else(|| Error::invalid("its extensions are not a map of maps"))?;
        for (key, value) in changes {
            if value.is_null() {
                own.shift_remove(&key);
            } else {
                own.insert(key, value);
            }
        }
    }
    for value in fields.values() {
        json::check_depth("frontmatter", value)?;
    }
    Ok(())
}

/// Creates a document: in the tier that `store` names, or else the nearest project's, or else the user's.
///
/// A `profile` that does not exist yet is created.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsCreate {
    pub name: String,
    pub kind: DocKind,
    /// One sentence, by which an agent chooses whether to read it.
    pub when_and_why_to_read: String,
    pub body: String,
    /// More keys, such as `short-form`.
    #[serde(default)]
    pub frontmatter: Map<String, Value>,
    /// A map for each owner.
    #[serde(default)]
    pub extensions: Extensions,
    #[serde(flatten)]
    pub target: DocTarget,
}

pub(super) fn store_for_new<'a>(catalog: &'a Catalog, name: &str) -> Result<&'a DocStore> {
    let resolved = &catalog.resolved;
    let is_wanted = |tier: DocTier| match resolved.only {
        Some(only) => tier == only,
        None => matches!(tier, DocTier::Project | DocTier::User),
    };
    let mut store = resolved.stores.iter().find(|store| is_wanted(store.tier) && store.plugin.is_none());
    if store.is_none() && resolved.only == Some(DocTier::Project) {
        store = resolved.fresh_project.as_ref();
    }
    let store = store.ok_or_else(|| match resolved.only {
        Some(_) => {
            Error::invalid("the store project needs a cwd, in a project whose store is no link and is not the user's")
        }
        None => Error::new(Code::ScopeDenied, "no store that you may write is in reach")
            .with_next("Send cwd, with store project."),
    })?;
    store.check_writable(name)?;
    Ok(store)
}

impl Perform for DocsCreate {
    type Output = Doc;

    fn perform(self, context: &Context) -> Result<Doc> {
        once(context, || self.create(context))
    }
}

impl DocsCreate {
    fn create(self, context: &Context) -> Result<Doc> {
        let name = name::checked_as_new("name", &self.name)?;
        check::text("when_and_why_to_read", &self.when_and_why_to_read, 4096)?;
        let mut given = Map::new();
        merge_fields(&mut given, self.frontmatter, self.extensions)?;
        let writer = match (document_writer(context, &self.target), &self.target.profile) {
            (Err(error), Some(profile)) if error.code() == Code::ProfileNotFound => {
                DocsCreateProfile { name: profile.clone() }.perform(context)?;
                document_writer(context, &self.target)?
            }
            (writer, _) => writer?,
        };
        let store = store_for_new(&writer.catalog, &name)?;
        let (_, relative) = writer.free_path(store, &name, false)?;

        let DocRevision { at, node, cwd, .. } = writer.revision(store, "create", ["", ""]);
        let mut origin = json!({ "created": at });
        if let Some(cwd) = cwd {
            origin["cwd"] = cwd.into();
        }
        if let Some(node) = node {
            origin["node"] = node.into();
        }
        let mut fields = Map::new();
        fields.insert(KIND.into(), json!(self.kind));
        fields.insert(ROUTING.into(), self.when_and_why_to_read.trim().into());
        for key in [SHORT_FORM, "surfaces", "rationale"] {
            if let Some((key, value)) = given.shift_remove_entry(key) {
                fields.insert(key, value);
            }
        }
        fields.insert(LAST_UPDATED.into(), at.into());
        fields.insert(ORIGIN.into(), origin);
        fields.extend(given);
        let file = DocFile::parse(format!("---\n{}---\n{}", yaml(&json!(fields))?, tidy_body(&self.body)));
        if let Err((_, cause)) = file.kind {
            return Err(Error::invalid(cause));
        }
        writer.put(store, &relative, &writer.revision(store, "create", ["", &file.raw]))?;
        written_document(context, &self.target, store, &relative, Detail::Summary)
    }
}

/// Changes a document, and keeps the keys, order and comments that it does not touch. The last write wins.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsUpdate {
    #[serde(alias = "id")]
    pub name: String,
    /// Why. It goes into the history, not the document.
    pub rationale: String,
    pub body: Option<String>,
    /// Top-level keys to set.
    #[serde(default)]
    pub frontmatter: Map<String, Value>,
    /// Merged into each owner's map.
    #[serde(default)]
    pub extensions: Extensions,
    /// Top-level keys to remove.
    #[serde(default)]
    pub unset: Vec<String>,
    /// Refuse unless this is the latest revision, and nobody has edited the file since.
    pub expected_revision: Option<usize>,
    /// Refuse unless this is its `content_hash`.
    pub expected_hash: Option<String>,
    #[serde(flatten)]
    pub target: DocTarget,
}

impl Perform for DocsUpdate {
    type Output = Doc;

    fn perform(self, context: &Context) -> Result<Doc> {
        once(context, || self.update(context))
    }
}

impl DocsUpdate {
    fn update(self, context: &Context) -> Result<Doc> {
        check::text("rationale", &self.rationale, 4096)?;
        check_keys(self.unset.iter().chain(self.frontmatter.keys()))?;
        let writer = document_writer(context, &self.target)?;
        let found = writer.catalog.find_to_change(&self.name)?;
        writer.check(&found, self.expected_revision, self.expected_hash.as_deref())?;
        let store = writer.catalog.store(found.entry);
        let file = &found.file;
        let mut fields = found.file.fields.clone();
        fields.retain(|key, _| !self.unset.contains(key));
        merge_fields(&mut fields, self.frontmatter, self.extensions)?;
        let body = self.body.filter(|body| tidy_body(body) != tidy_body(file.body()));
        if body.is_none() && fields == file.fields {
            return Err(Error::invalid("this would change nothing")
                .with_next("Send a new body, frontmatter, extensions or unset."));
        }
        let text = writer.stamped(file, fields, body.as_deref())?;
        let revision =
            DocRevision { rationale: Some(self.rationale), ..writer.revision(store, "edit", [&file.raw, &text]) };
        writer.put(store, &found.entry.relative, &revision)?;
        written_document(context, &self.target, store, &found.entry.relative, Detail::Summary)
    }
}

/// Deletes a document. Its history stays, as a tombstone.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsDelete {
    #[serde(alias = "id")]
    pub name: String,
    /// As for an update.
    pub expected_revision: Option<usize>,
    pub expected_hash: Option<String>,
    #[serde(flatten)]
    pub target: DocTarget,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DocDeleted {
    pub name: String,
    pub scope: DocTier,
    pub path: String,
    pub deleted: bool,
}

impl Perform for DocsDelete {
    type Output = DocDeleted;

    fn perform(self, context: &Context) -> Result<DocDeleted> {
        once(context, || self.delete(context))
    }
}

impl DocsDelete {
    fn delete(self, context: &Context) -> Result<DocDeleted> {
        let writer = document_writer(context, &self.target)?;
        let mut found = writer.catalog.find_file(&self.name)?;
        // The log could not keep the text of a file that cannot be read.
        if found.file.raw.is_empty() {
            found = writer.catalog.find_to_change(&self.name)?;
        }
        writer.check(&found, self.expected_revision, self.expected_hash.as_deref())?;
        let store = writer.catalog.store(found.entry);
        let place = writer.catalog.doc_ref(found.entry);
        RevisionLog::of(store, found.entry.stem()).append(&writer.revision(store, "delete", [&found.file.raw, ""]))?;
        store.remove(&found.entry.relative)?;
        Ok(DocDeleted { name: place.name, scope: place.scope, path: place.path, deleted: true })
    }
}
