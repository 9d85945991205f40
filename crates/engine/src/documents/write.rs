//! `create`, `update` and `delete`. The log is written first, so a crash can lose neither version.

use keepsake_model::{Code, Error, Result, Scope, check, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::catalog::{Catalog, Found};
use super::edit::{rewritten, tidy_body, yaml};
use super::file::{DocFile, EXTENSIONS, KIND, MOST_BYTES, ROUTING, SHORT_FORM, is_key};
use super::history::Log;
use super::read::content_hash;
use super::store::Store;
use super::{Doc, DocKind, DocRevision, DocTarget, DocTier, name};
use crate::call::Context;
use crate::operation::Perform;

const LAST_UPDATED: &str = "last-updated";
const PROTECTED: [&str; 4] = [KIND, ROUTING, "origin", LAST_UPDATED];

/// A write in progress, under the lock.
pub(super) struct Writer {
    pub catalog: Catalog,
    at: String,
    _lock: std::fs::File,
}

impl Context<'_> {
    pub(super) fn document_writer(&self, target: &DocTarget) -> Result<Writer> {
        self.places(target, Scope::Write)?;
        let (_lock, now) =
            (self.documents()?.lock()?, jiff::Timestamp::from_millisecond(self.engine.now()).unwrap_or_default());
        Ok(Writer { catalog: self.catalog(target, Scope::Write)?, at: format!("{now:.3}"), _lock })
    }

    /// The file that was just written, even if another document shadows it.
    fn written(&self, target: &DocTarget, store: &Store, relative: &str) -> Result<Doc> {
        let catalog = self.catalog(target, Scope::Write)?;
        let entry = catalog.entries().iter().find(|entry| {
            name::composed(&entry.relative) == name::composed(relative) && catalog.store(entry).root == store.root
        });
        let entry = entry.ok_or_else(|| {
            Error::new(
                Code::MemoryDocumentNotFound,
                format!("{relative} was written, and something else has since moved it"),
            )
        })?;
        catalog.doc(&Found { entry, file: catalog.load(entry) })
    }
}

impl Writer {
    pub fn revision(&self, store: &Store, op: &str, [before, after]: [&str; 2]) -> DocRevision {
        let (places, [before, after]) = (&self.catalog.places, [before, after].map(|text| Some(text.to_owned())));
        let cwd = places.cwd.clone().filter(|_| store.tier == DocTier::Project);
        DocRevision {
            op: op.into(),
            at: self.at.clone(),
            node: places.node.clone(),
            cwd,
            before,
            after,
            ..DocRevision::default()
        }
    }

    /// The file's text with these fields and this body, marked as updated now.
    pub fn stamped(&self, file: &DocFile, mut fields: Map<String, Value>, body: Option<&str>) -> Result<String> {
        let key = fields.keys().find(|typed| is_key(typed, LAST_UPDATED)).cloned();
        fields.insert(key.unwrap_or(LAST_UPDATED.into()), self.at.as_str().into());
        rewritten(file, &fields, body)
    }

    pub fn put(&self, store: &Store, relative: &str, revision: &DocRevision) -> Result<()> {
        let text = revision.after.as_deref().unwrap_or_default();
        check::number("the document's size", Some(text.len()), 0..=MOST_BYTES, 0)?;
        let draft = store.draft(relative, text)?;
        Log::of(store, name::stem(relative).unwrap_or_default()).append(revision)?;
        draft.publish()
    }

    /// The path at which this store would keep a new document, if the name is free there.
    pub fn vacancy(&self, store: &Store, name: &str, is_index: bool) -> Result<(String, String)> {
        let own = store.own_part(name);
        let canonical = if name == store.prefix { name.to_owned() } else { name::of_stem(&store.prefix, own) };
        let relative = if is_index { format!("{own}/{}.md", name::INDEX) } else { format!("{own}.md") };
        let is_taken = self.catalog.named(&canonical).iter().any(|entry| self.catalog.store(entry).root == store.root);
        if is_taken || store.unlinked(&relative)?.exists() {
            return Err(Error::new(Code::MemoryDocumentExists, format!("{canonical} exists in this store")));
        }
        Ok((canonical, relative))
    }

    /// The document, if it may be changed and is as the caller last saw it.
    fn check(&self, found: &Found, expected_revision: Option<usize>, expected_hash: Option<&str>) -> Result<()> {
        let (store, name) = (self.catalog.store(found.entry), &found.entry.name);
        store.check_writable(name)?;
        let conflict = |cause: String| {
            Err(Error::new(Code::VersionConflict, cause)
                .with_next("Read it again, and send its content_hash as expected_hash."))
        };
        if expected_hash.is_some_and(|hash| hash != content_hash(&found.file)) {
            return conflict(format!("{name} has changed since that hash was read"));
        }
        let Some(revision) = expected_revision else { return Ok(()) };
        match Log::of(store, found.entry.stem()).tail()? {
            (count, _) if count != revision => conflict(format!("{name} is at revision {count}, not {revision}")),
            (_, Some(DocRevision { after: Some(after), .. }))
                if expected_hash.is_none() && DocFile::parse(after.clone()).text != found.file.text =>
            {
                conflict(format!("{name} has been edited by hand since revision {revision}"))
            }
            _ => Ok(()),
        }
    }
}

fn check_keys<'a>(keys: impl IntoIterator<Item = &'a String>) -> Result<()> {
    keys.into_iter().try_for_each(|key| {
        check::text("a key of the front matter", key, check::NAME_BYTES)?;
        if PROTECTED.iter().any(|protected| is_key(key, protected)) {
            Err(Error::invalid(format!("{key} cannot be set or removed directly")))
        } else {
            Ok(())
        }
    })
}

/// Sets top-level keys, and merges each owner's extensions, in which null removes a key.
fn lay_over(fields: &mut Map<String, Value>, frontmatter: Map<String, Value>, extensions: Extensions) -> Result<()> {
    check_keys(frontmatter.keys())?;
    if frontmatter
        .get(EXTENSIONS)
        .is_some_and(|all| !all.as_object().is_some_and(|all| all.values().all(Value::is_object)))
    {
        return Err(Error::invalid("extensions must hold a map for each owner"));
    }
    fields.extend(frontmatter);
    for (owner, changes) in extensions {
        let all = fields.entry(EXTENSIONS).or_insert(json!({})).as_object_mut();
        let own = all.and_then(|all| all.entry(owner).or_insert(json!({})).as_object_mut());
        let own = own.ok_or_else(|| Error::invalid("its extensions are not a map of maps"))?;
        changes.into_iter().for_each(|(key, value)| {
            drop(if value.is_null() { own.shift_remove(&key) } else { own.insert(key, value) })
        });
    }
    fields.values().try_for_each(|value| json::check_depth("frontmatter", value))
}

type Extensions = std::collections::BTreeMap<String, Map<String, Value>>;

/// Creates a document: in the tier that `store` names, or else the nearest project's, or else the user's.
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

fn home_of_new<'a>(catalog: &'a Catalog, name: &str) -> Result<&'a Store> {
    let (places, tiers) =
        (&catalog.places, catalog.places.only.map_or(vec![DocTier::Project, DocTier::User], |tier| vec![tier]));
    let fresh = places.fresh_project.as_ref().filter(|_| places.only == Some(DocTier::Project));
    let store =
        places.stores.iter().find(|store| tiers.contains(&store.tier) && store.plugin.is_none()).or(fresh).ok_or_else(
            || match places.only {
                Some(_) => Error::invalid(
                    "the store project needs a cwd, in a project whose store is no link and is not the user's",
                ),
                None => Error::new(Code::ScopeDenied, "no store that you may write is in reach")
                    .with_next("Send cwd, with store project."),
            },
        )?;
    store.check_writable(name).map(|()| store)
}

impl Perform for DocsCreate {
    type Output = Doc;

    fn perform(self, context: &Context) -> Result<Doc> {
        let name = name::checked_as_new("name", &self.name)?;
        check::text("when_and_why_to_read", &self.when_and_why_to_read, 4096)?;
        let mut given = Map::new();
        lay_over(&mut given, self.frontmatter, self.extensions)?;
        let writer = context.document_writer(&self.target)?;
        let store = home_of_new(&writer.catalog, &name)?;
        let (_, relative) = writer.vacancy(store, &name, false)?;

        let DocRevision { at, node, cwd, .. } = writer.revision(store, "create", ["", ""]);
        let origin = [("created", Some(at.clone())), ("cwd", cwd), ("node", node)]
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .collect();
        let mut fields = Map::from_iter([
            (KIND.into(), json!(self.kind)),
            (ROUTING.into(), self.when_and_why_to_read.trim().into()),
        ]);
        fields
            .extend([SHORT_FORM, "surfaces", "rationale"].into_iter().filter_map(|key| given.shift_remove_entry(key)));
        fields.extend([(LAST_UPDATED.into(), at.into()), ("origin".into(), origin)].into_iter().chain(given));
        let file = DocFile::parse(format!("---\n{}---\n{}", yaml(&json!(fields))?, tidy_body(&self.body)));
        file.kind.clone().map_err(|(_, cause)| Error::invalid(cause))?;
        writer.put(store, &relative, &writer.revision(store, "create", ["", &file.raw]))?;
        context.written(&self.target, store, &relative)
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
        check::text("rationale", &self.rationale, 4096)?;
        check_keys(self.unset.iter().chain(self.frontmatter.keys()))?;
        let writer = context.document_writer(&self.target)?;
        let found = writer.catalog.find_to_change(&self.name)?;
        writer.check(&found, self.expected_revision, self.expected_hash.as_deref())?;
        let (store, file, mut fields) = (writer.catalog.store(found.entry), &found.file, found.file.fields.clone());
        fields.retain(|key, _| !self.unset.contains(key));
        lay_over(&mut fields, self.frontmatter, self.extensions)?;
        let body = self.body.filter(|body| tidy_body(body) != tidy_body(file.body()));
        if body.is_none() && fields == file.fields {
            return Err(Error::invalid("this would change nothing")
                .with_next("Send a new body, frontmatter, extensions or unset."));
        }
        let text = writer.stamped(file, fields, body.as_deref())?;
        let revision =
            DocRevision { rationale: Some(self.rationale), ..writer.revision(store, "edit", [&file.raw, &text]) };
        writer.put(store, &found.entry.relative, &revision)?;
        context.written(&self.target, store, &found.entry.relative)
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
pub struct DocDeleted {
    pub name: String,
    pub scope: DocTier,
    pub path: String,
    pub deleted: bool,
}

impl Perform for DocsDelete {
    type Output = DocDeleted;

    fn perform(self, context: &Context) -> Result<DocDeleted> {
        let writer = context.document_writer(&self.target)?;
        // The log could not keep the text of a file that cannot be read.
        let found = writer.catalog.find_file(&self.name).and_then(|found| {
            if found.file.raw.is_empty() { writer.catalog.find_to_change(&self.name) } else { Ok(found) }
        })?;
        writer.check(&found, self.expected_revision, self.expected_hash.as_deref())?;
        let (store, place) = (writer.catalog.store(found.entry), writer.catalog.place(found.entry));
        Log::of(store, found.entry.stem()).append(&writer.revision(store, "delete", [&found.file.raw, ""]))?;
        store.remove(&found.entry.relative)?;
        Ok(DocDeleted { name: place.name, scope: place.scope, path: place.path, deleted: true })
    }
}
