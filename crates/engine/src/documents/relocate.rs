//! `move`: a new name within one store, with the log and the links following it.

use std::io::Write;

use keepsake_model::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::catalog::{Catalog, CatalogEntry, LoadedDoc};
use super::history::RevisionLog;
use super::receipts::once;
use super::writer::{DocWriter, document_writer};
use super::{DocRevision, DocTarget, DocTier, links, name};
use crate::core::context::Context;
use crate::core::operation::Perform;

/// Renames a document within its store, and rewrites the links to it in the stores that can be written.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsMove {
    #[serde(alias = "id")]
    pub name: String,
    pub to: String,
    #[serde(flatten)]
    pub target: DocTarget,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DocMoved {
    pub from: String,
    pub to: String,
    pub scope: DocTier,
    pub path: String,
    pub links_rewritten: usize,
}

/// A document's new text, and how many of its links changed.
struct Relinked<'a> {
    found: LoadedDoc<'a>,
    text: String,
    links: usize,
}

/// Whether a link to `target`, written in `from`, means `document`.
fn leads_to(catalog: &Catalog, target: &str, from: &CatalogEntry, document: &CatalogEntry) -> bool {
    let readings = catalog.readings(target);
    let named =
        || readings.iter().flat_map(|name| catalog.named(name)).filter(|entry| catalog.load(entry).kind.is_ok());
    // A user's document is read in every project, so a link means its own tier or a lower one, if it can.
    let meant = || named().find(|entry| entry.store >= from.store).or_else(|| named().next());
    readings.contains(&document.name) && meant().is_some_and(|entry| std::ptr::eq(entry, document))
}

/// Only links that led to `moved` follow it. Those to another document of its name stay.
fn relink<'a>(writer: &'a DocWriter, moved: &CatalogEntry, to: &str) -> Result<Vec<Relinked<'a>>> {
    let catalog = &writer.catalog;
    let mut all = Vec::new();
    let is_editable = |entry: &&CatalogEntry| catalog.store(entry).is_writable();
    for entry in catalog.entries().iter().filter(is_editable) {
        let file = catalog.load(entry);
        let mut body = file.body().to_owned();
        let mut spans = links::find(file.body());
        spans.retain(|(target, _)| leads_to(catalog, target, entry, moved));
        // A linked file is rewritten where it really is.
        if !spans.is_empty() && file.kind.is_ok() && catalog.store(entry).unlinked(&entry.relative).is_ok() {
            if to.contains(['[', ']', '|', '#']) {
                return Err(Error::invalid(format!("{} links to it, and a link cannot hold [ ] | or #", entry.name))
                    .with_next("Choose another name."));
            }
            for (_, span) in spans.iter().rev() {
                body.replace_range(span.clone(), to);
            }
            let text =
                writer.stamped(&file, file.fields.clone(), Some(&body)).map_err(|error| error.at(&entry.name))?;
            all.push(Relinked { found: LoadedDoc { entry, file }, text, links: spans.len() });
        }
    }
    Ok(all)
}

impl Perform for DocsMove {
    type Output = DocMoved;

    fn perform(self, context: &Context) -> Result<DocMoved> {
        once(context, || self.relocate(context))
    }
}

impl DocsMove {
    fn relocate(self, context: &Context) -> Result<DocMoved> {
        let to = name::checked_as_new("to", &self.to)?;
        let writer = document_writer(context, &self.target)?;
        let LoadedDoc { entry, file } = writer.catalog.find_to_change(&self.name)?;
        let store = writer.catalog.store(entry);
        let from = entry.name.clone();
        store.check_writable(&from)?;
        if entry.stem() == name::INDEX {
            return Err(Error::invalid("a store's root index cannot be moved")
                .with_next("Change its namespace to rename the store's documents."));
        }
        let (to, relative) = writer.free_path(store, &to, name::is_index(entry.stem()))?;
        let relinked = relink(&writer, entry, &to)?;
        let place = store.unlinked(&entry.relative)?;
        let old_log = RevisionLog::of(store, entry.stem());
        let new_log = RevisionLog::of(store, name::stem(&relative).unwrap_or_default());

        // The name may have a tombstone, which the log then continues. The rename is the step that counts.
        let path = store.prepared(&relative)?;
        let mut copy = new_log.open()?;
        old_log.each(|_, line| Ok(copy.write_all(&[line, b"\n"].concat())?))?;
        new_log.append(&DocRevision {
            from: Some(from.clone()),
            to: Some(to.clone()),
            ..writer.revision(store, "move", [&file.raw; 2])
        })?;
        std::fs::rename(place, &path)?;
        store.prune(&entry.relative);
        if old_log.exists() {
            store.remove(&old_log.relative)?;
        }

        for Relinked { found, text, .. } in &relinked {
            let home = writer.catalog.store(found.entry);
            let rationale = Some(format!("{from} was moved to {to}"));
            let revision = DocRevision { rationale, ..writer.revision(home, "edit", [&found.file.raw, text]) };
            let place = if std::ptr::eq(found.entry, entry) { &relative } else { &found.entry.relative };
            writer.put(home, place, &revision).map_err(|error| {
                error.at(format_args!("{from} was moved, but the links in {} remain", found.entry.name))
            })?;
        }
        let links_rewritten = relinked.iter().map(|one| one.links).sum();
        Ok(DocMoved { from, to, scope: store.tier, path: path.display().to_string(), links_rewritten })
    }
}
