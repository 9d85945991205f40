//! Documents in ordinary retrieval, in `get` and in the brief. The ranker reads them from an index in memory.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use keepsake_model::{Body, Item, Result, Scope, StoredSource, Why, json};
use keepsake_search::{Corpus, Hit, Log, Search};
use keepsake_store::SpaceReader;
use lru::LruCache;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::catalog::{Catalog, Found};
use super::file::{DocFile, ROUTING, SHORT_FORM};
use super::name::ID_PREFIX;
use super::{DocKind, DocTarget, DocTier};
use crate::call::{Context, LOCAL_PRINCIPAL};
use crate::files::{FileJudge, Worktree};

const OPEN_TARGETS: NonZeroUsize = NonZeroUsize::new(8).unwrap();
/// A hook has no time to index more than this, so beyond it only names and front matter are searched.
const HURRIED_BYTES: usize = 2 << 20;

/// The documents of one target, and their index. A document's position is its place here, from 1.
struct Indexed {
    documents: Vec<(String, Arc<DocFile>)>,
    has_bodies: bool,
    corpus: Corpus,
}

pub(super) struct Corpora(Mutex<LruCache<Vec<PathBuf>, Arc<Indexed>>>);

impl Default for Corpora {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(OPEN_TARGETS)))
    }
}

/// What is searched before the body. The other keys would match every question about reading or updating.
fn preface(file: &DocFile) -> String {
    format!("{}\n{}\n", file.words(ROUTING), file.words(SHORT_FORM))
}

impl Indexed {
    fn text(&self, position: i64) -> String {
        let (_, file) = &self.documents[position as usize - 1];
        preface(file) + if self.has_bodies { file.body() } else { "" }
    }
}

impl Log for Indexed {
    fn store_id(&self) -> Result<String> {
        Ok(String::new())
    }

    fn head(&self) -> i64 {
        self.documents.len() as i64
    }

    fn token(&self, _: i64) -> Result<i64> {
        Ok(0)
    }

    fn vacated(&self, _: i64, _: i64) -> Result<Vec<i64>> {
        Ok(Vec::new())
    }

    fn has_erased(&self, _: i64, _: i64) -> Result<bool> {
        Ok(false)
    }

    fn each_item(&self, after: i64, until: i64, visit: &mut dyn FnMut(i64, Item) -> Result<()>) -> Result<()> {
        (after + 1..=until).try_for_each(|position| {
            let reference = Some(format!("{}.md", self.documents[position as usize - 1].0));
            let body = Body { text: self.text(position), ..Body::default() };
            visit(
                position,
                Item::Source(Box::new(StoredSource { body, reference, is_file: true, ..StoredSource::default() })),
            )
        })
    }
}

/// A passage of a document, whose whole file is the source.
pub(crate) struct DocumentHit {
    pub source: StoredSource,
    pub passage: Range<usize>,
    /// Its tier and its kind.
    pub label: String,
    pub why: Why,
}

/// A document, as the brief names it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DocumentLine {
    /// `get` accepts it.
    pub id: String,
    pub scope: DocTier,
    pub kind: DocKind,
    pub when_and_why_to_read: String,
}

/// The documents that go with a call in a space.
pub(crate) struct Recall<'a> {
    context: &'a Context<'a>,
    catalog: Catalog,
}

fn as_source(found: &Found) -> StoredSource {
    let (id, reference) = (format!("{ID_PREFIX}{}", found.entry.name), Some(found.entry.name.clone()));
    StoredSource {
        id,
        reference,
        body: Body::of_text(found.file.text.clone()),
        is_file: true,
        ..StoredSource::default()
    }
}

impl<'a> Recall<'a> {
    /// The user's, and those of the project that a local caller is in, unless the space is another project's.
    /// What a token retrieves from a shared space may be meant for others, so it gets none.
    pub fn of(context: &'a Context<'a>, reader: &SpaceReader) -> Result<Option<Self>> {
        let is_private = context.caller.is_none()
            || (context.principal == LOCAL_PRINCIPAL
                && !context.is_relayed
                && reader.space().owner_id == LOCAL_PRINCIPAL
                && !reader.is_shared()?);
        if !is_private {
            return Ok(None);
        }
        Self::from(context, FileJudge::new(context, reader).tree())
    }

    /// The user's and the project's, for a client of a server.
    pub fn here(context: &'a Context<'a>) -> Result<Option<Self>> {
        Self::from(context, context.worktree().as_ref())
    }

    fn from(context: &'a Context<'a>, tree: Option<&Worktree>) -> Result<Option<Self>> {
        let cwd = tree.map(|tree| tree.folder().to_owned()).filter(|folder| folder.is_dir());
        let catalog = context.catalog(&DocTarget { cwd, ..DocTarget::default() }, Scope::Read)?;
        let has_any = catalog.entries().iter().any(|entry| catalog.store(entry).tier != DocTier::Builtin);
        Ok(has_any.then_some(Self { context, catalog }))
    }

    /// Keepsake's guide is no evidence about a project.
    fn documents(&self) -> impl Iterator<Item = Found<'_>> {
        self.catalog.winners("").filter(|found| self.catalog.store(found.entry).tier != DocTier::Builtin)
    }

    /// Up to `limit`, and how many more files there are.
    pub fn lines(&self, limit: usize) -> (Vec<DocumentLine>, usize) {
        let line = |found: Found| DocumentLine {
            id: format!("{ID_PREFIX}{}", found.entry.name),
            scope: self.catalog.store(found.entry).tier,
            kind: found.kind(),
            when_and_why_to_read: found.file.words(ROUTING),
        };
        // Preferences come first, from as many as a hook has time to read.
        let mut lines: Vec<DocumentLine> = self.documents().take(25 * limit).map(line).collect();
        let all = if lines.len() < 25 * limit { lines.len() } else { self.catalog.entries().len() - 1 };
        lines.sort_by_key(|line| (line.kind != DocKind::Preference, line.scope));
        lines.truncate(limit);
        (lines, all.saturating_sub(limit))
    }

    pub fn is_id(id: &str) -> bool {
        id.starts_with(ID_PREFIX)
    }

    pub fn source(&self, id: &str) -> Result<StoredSource> {
        let found = self.catalog.find(id)?;
        let modified = std::fs::metadata(self.catalog.place(found.entry).path).and_then(|file| file.modified()).ok();
        let created_at = modified
            .and_then(|time| jiff::Timestamp::try_from(time).ok())
            .map_or(self.context.engine.now(), |time| time.as_millisecond());
        Ok(StoredSource { created_at, ..as_source(&found) })
    }

    fn indexed(&self, documents: &[Found]) -> Result<Arc<Indexed>> {
        let (open, roots) = (
            &self.context.engine.shelves.corpora.0,
            Vec::from_iter(self.catalog.places.stores.iter().map(|store| store.root.clone())),
        );
        let is_same = |((name, file), found): (&(String, Arc<DocFile>), &Found)| {
            *name == found.entry.name && Arc::ptr_eq(file, &found.file)
        };
        let known = open.lock().get(&roots).cloned();
        if let Some(known) = known.filter(|known| {
            known.documents.len() == documents.len() && known.documents.iter().zip(documents).all(is_same)
        }) {
            return Ok(known);
        }
        let has_bodies = !self.context.engine.indexes.is_hurried()
            || documents.iter().map(|found| found.file.body.len()).sum::<usize>() <= HURRIED_BYTES;
        let documents = documents.iter().map(|found| (found.entry.name.clone(), Arc::clone(&found.file))).collect();
        let (draft, mut corpus) = (Indexed { documents, has_bodies, corpus: Corpus::default() }, Corpus::default());
        corpus.catch_up(&draft)?;
        let indexed = Arc::new(Indexed { corpus, ..draft });
        open.lock().put(roots, Arc::clone(&indexed));
        Ok(indexed)
    }

    /// The best passages, and how many were searched.
    pub fn rank(&self, search: &Search) -> Result<(Vec<DocumentHit>, usize)> {
        let documents: Vec<Found> = self.documents().collect();
        let indexed = self.indexed(&documents)?;
        let passage = |hit: &Hit| {
            let text = indexed.text(hit.position);
            text[hit.span(&text)].to_owned()
        };
        let mut read = |hits: &[Hit]| Ok(hits.iter().map(passage).collect());
        let place = |hit: Hit| {
            let (found, span) = (&documents[hit.position as usize - 1], hit.span(&indexed.text(hit.position)));
            let (file, skipped) = (&found.file, preface(&found.file).len());
            let in_file = |at: usize| file.body.start + at.saturating_sub(skipped);
            // A match in the front matter alone stands for the start of the body, if there is one.
            let passage = [in_file(span.start)..in_file(span.end), file.body.clone(), file.matter.clone()]
                .into_iter()
                .find(|span| !span.is_empty());
            let [tier, kind] = [json::value(&self.catalog.store(found.entry).tier), json::value(&found.kind())]
                .map(|word| word.as_str().unwrap_or_default().to_owned());
            DocumentHit {
                source: as_source(found),
                passage: passage.unwrap_or_default(),
                label: format!("{tier} {kind}"),
                why: hit.why,
            }
        };
        Ok((indexed.corpus.rank(search, &mut read)?.hits.into_iter().map(place).collect(), indexed.corpus.units()))
    }
}
