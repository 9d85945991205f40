//! What every change to a document shares. The log is written first, so a crash can lose neither version.

use keepsake_model::{Code, Error, Result, Scope, check};
use serde_json::{Map, Value};

use super::catalog::{Catalog, LoadedDoc, open_catalog};
use super::edit::rewritten;
use super::history::RevisionLog;
use super::read::content_hash;
use super::store::DocStore;
use super::target::{document_folders, resolve_target};
use super::{Doc, DocRevision, DocTarget, DocTier, name};
use crate::core::context::Context;
use crate::core::derived::{DocFile, MOST_BYTES, is_key};
use crate::core::place::Detail;

pub(super) const LAST_UPDATED: &str = "last-updated";

/// A write in progress, under the lock.
pub(super) struct DocWriter {
    pub catalog: Catalog,
    at: String,
    _lock: std::fs::File,
}

pub(super) fn document_writer(context: &Context, target: &DocTarget) -> Result<DocWriter> {
    resolve_target(context, target, Scope::Write)?;
    let _lock = document_folders(context)?.lock()?;
    let now = jiff::Timestamp::from_millisecond(context.engine.now()).unwrap_or_default();
    Ok(DocWriter { catalog: open_catalog(context, target, Scope::Write)?, at: format!("{now:.3}"), _lock })
}

/// The file that was just written, even if another document shadows it.
pub(super) fn written_document(
    context: &Context,
    target: &DocTarget,
    store: &DocStore,
    relative: &str,
    detail: Detail,
) -> Result<Doc> {
    let catalog = open_catalog(context, target, Scope::Write)?;
    let find = |spelling: fn(&str) -> String| {
        let mut own = catalog.entries().iter().filter(|entry| catalog.store(entry).root == store.root);
        own.find(|entry| spelling(&entry.relative) == spelling(relative))
    };
    // A disk that ignores case puts `Deploy/x` into a folder `deploy`.
    let entry = find(name::composed).or_else(|| find(|path| name::composed(path).to_lowercase()));
    let entry = entry.ok_or_else(|| {
        Error::new(
            Code::MemoryDocumentNotFound,
            format!("{relative} was written, and something else has since moved it"),
        )
    })?;
    catalog.doc(context, &LoadedDoc { entry, file: catalog.load(entry) }, detail)
}

impl DocWriter {
    pub fn revision(&self, store: &DocStore, op: &str, [before, after]: [&str; 2]) -> DocRevision {
        let resolved = &self.catalog.resolved;
        let cwd = if store.tier == DocTier::Project { resolved.cwd.clone() } else { None };
        DocRevision {
            op: op.into(),
            at: self.at.clone(),
            node: resolved.node.clone(),
            cwd,
            before: Some(before.to_owned()),
            after: Some(after.to_owned()),
            ..DocRevision::default()
        }
    }

    /// The file's text with these fields and this body, marked as updated now.
    pub fn stamped(&self, file: &DocFile, mut fields: Map<String, Value>, body: Option<&str>) -> Result<String> {
        let key = fields.keys().find(|typed| is_key(typed, LAST_UPDATED)).cloned();
        fields.insert(key.unwrap_or(LAST_UPDATED.into()), self.at.as_str().into());
        rewritten(file, &fields, body)
    }

    pub fn put(&self, store: &DocStore, relative: &str, revision: &DocRevision) -> Result<()> {
        let text = revision.after.as_deref().unwrap_or_default();
        check::number("the document's size", Some(text.len()), 0..=MOST_BYTES, 0)?;
        let pending = store.stage(relative, text)?;
        RevisionLog::of(store, name::stem(relative).unwrap_or_default()).append(revision)?;
        pending.publish()
    }

    /// The path at which this store would keep a new document, if the name is free there.
    pub fn free_path(&self, store: &DocStore, name: &str, is_index: bool) -> Result<(String, String)> {
        let own = store.own_part(name);
        let canonical = if name == store.prefix { name.to_owned() } else { name::of_stem(&store.prefix, own) };
        let relative = if is_index { format!("{own}/{}.md", name::INDEX) } else { format!("{own}.md") };
        let is_taken = self.catalog.named(&canonical).iter().any(|entry| self.catalog.store(entry).root == store.root);
        if is_taken || store.unlinked(&relative)?.exists() {
            return Err(Error::new(Code::MemoryDocumentExists, format!("{canonical} exists in this store")));
        }
        Ok((canonical, relative))
    }

    /// Fails unless the document may be changed and is as the caller last saw it.
    pub fn check(
        &self,
        found: &LoadedDoc,
        expected_revision: Option<usize>,
        expected_hash: Option<&str>,
    ) -> Result<()> {
        let store = self.catalog.store(found.entry);
        let name = &found.entry.name;
        store.check_writable(name)?;
        let conflict = |cause: String| {
            Err(Error::new(Code::VersionConflict, cause)
                .with_next("Read it again, and send its content_hash as expected_hash."))
        };
        if expected_hash.is_some_and(|hash| hash != content_hash(&found.file)) {
            return conflict(format!("{name} has changed since that hash was read"));
        }
        let Some(revision) = expected_revision else { return Ok(()) };
        match RevisionLog::of(store, found.entry.stem()).tail()? {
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
