//! `list`, `retrieve` and `resolve`.

use keepsake_model::{FilePremise, Result, Scope, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::catalog::{Catalog, LoadedDoc, open_catalog};
use super::history::RevisionLog;
use super::{Doc, DocPage, DocRef, DocSummary, DocTarget, Representation, links, name};
use crate::core::context::Context;
use crate::core::derived::{DocFile, DocKind, ROUTING, SHORT_FORM};
use crate::core::operation::Perform;
use crate::core::place::Detail;

pub(super) fn content_hash(file: &DocFile) -> String {
    json::fingerprint(&file.text, 16)
}

impl Catalog {
    fn summary(&self, found: &LoadedDoc, file_premises: Vec<FilePremise>) -> DocSummary {
        let rivals = self.named(&found.entry.name);
        let shadowed = match rivals.iter().position(|entry| std::ptr::eq(entry, found.entry)) {
            Some(at) => &rivals[at + 1..],
            None => &[],
        };
        DocSummary {
            place: self.doc_ref(found.entry),
            kind: found.kind(),
            short_form: found.file.words(SHORT_FORM),
            when_and_why_to_read: found.file.words(ROUTING),
            extensions: found.file.extensions(),
            candidates: self.documents(shadowed).map(|other| self.doc_ref(other.entry)).collect(),
            file_premises,
            fault: found.file.kind.as_ref().err().map(|(_, cause)| cause.clone()),
        }
    }

    pub(super) fn doc(&self, context: &Context, found: &LoadedDoc, detail: Detail) -> Result<Doc> {
        let LoadedDoc { entry, file } = found;
        let file_premises = self.judge(self.worktree(context).as_ref(), found, detail);
        Ok(Doc {
            findings: self.findings(entry, file, &file_premises),
            summary: self.summary(found, file_premises),
            body: file.body().to_owned(),
            frontmatter: file.fields.clone(),
            representation: if name::is_index(entry.stem()) {
                Representation::DirectoryIndex
            } else {
                Representation::LeafFile
            },
            links: links::targets(file.body()),
            // A log that may not be read must not hide its document.
            revision: RevisionLog::of(self.store(entry), entry.stem()).tail().map_or(0, |(count, _)| count),
            content_hash: content_hash(file),
        })
    }
}

/// Lists the winning document of each name, in order of name.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsList {
    #[serde(flatten)]
    pub target: DocTarget,
    pub kind: Option<DocKind>,
    /// From 1 to 100, which is the default.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// Only those whose pinned code has changed. A call over HTTP finds none.
    #[serde(default)]
    pub changed_files: bool,
    /// In their place, the files that are no documents, each with its `fault`.
    #[serde(default)]
    pub broken: bool,
    /// The last name of the page before.
    pub after: Option<String>,
}

impl Perform for DocsList {
    type Output = DocPage<DocSummary>;

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let catalog = open_catalog(context, &self.target, Scope::Read)?;
        let after = name::composed(&self.after.unwrap_or_default());
        if self.broken {
            let broken = catalog.broken(&after).map(|found| catalog.summary(&found, Vec::new()));
            return DocPage::of(broken, self.limit);
        }
        let wanted = catalog
            .winners(&after)
            .filter(|found| found.entry.name != after && self.kind.is_none_or(|kind| kind == found.kind()));
        let tree = if self.changed_files { catalog.worktree(context) } else { None };
        let summaries = wanted.filter_map(|found| {
            let mut files = catalog.judge(tree.as_ref(), &found, Detail::Summary);
            files.retain(|file| file.state.has_changed());
            (!self.changed_files || !files.is_empty()).then(|| catalog.summary(&found, files))
        });
        DocPage::of(summaries, self.limit)
    }
}

/// Reads a document. Shell blocks in it stay text.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsRetrieve {
    #[serde(alias = "id")]
    pub name: String,
    #[serde(flatten)]
    pub target: DocTarget,
    /// Give the whole source as `body`.
    #[serde(default)]
    pub frontmatter: bool,
    /// Also give the place and the text of its pinned lines that have not changed.
    #[serde(default)]
    pub code: bool,
}

impl Perform for DocsRetrieve {
    type Output = Doc;

    fn perform(self, context: &Context) -> Result<Doc> {
        let catalog = open_catalog(context, &self.target, Scope::Read)?;
        let found = catalog.find(&self.name)?;
        let doc = catalog.doc(context, &found, Detail::of(self.code))?;
        Ok(if self.frontmatter { Doc { body: found.file.text.clone(), ..doc } } else { doc })
    }
}

/// Says where the winning document of a name is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsResolve {
    #[serde(alias = "id")]
    pub name: String,
    #[serde(flatten)]
    pub target: DocTarget,
}

impl Perform for DocsResolve {
    type Output = DocRef;

    fn perform(self, context: &Context) -> Result<DocRef> {
        let catalog = open_catalog(context, &self.target, Scope::Read)?;
        Ok(catalog.doc_ref(catalog.find(&self.name)?.entry))
    }
}
