//! `lint`: the faults of each file in a target's stores.

use keepsake_model::{Error, FilePremise, FileState, Result, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::catalog::{Catalog, CatalogEntry, LoadedDoc, open_catalog};
use super::pins::written_pins;
use super::store::DocStore;
use super::{DocTarget, DocTier, links, name};
use crate::core::context::Context;
use crate::core::derived::{DocFile, ROUTING};
use crate::core::operation::Perform;
use crate::core::place::Detail;

const MOST_WORDS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// `invalid-frontmatter`, `invalid-kind`, `missing-routing`, `invalid-pin`, `changed-file`, `unchecked-pin`,
    /// `dangling-link`, `long-body`, `name-collision` or `unusable-file`.
    pub rule: String,
    pub severity: Severity,
    pub path: String,
    pub error: String,
}

impl Catalog {
    pub(super) fn findings(&self, entry: &CatalogEntry, file: &DocFile, pinned: &[FilePremise]) -> Vec<Finding> {
        let finding = |severity, rule: &str, error: String| Finding {
            rule: rule.into(),
            severity,
            path: self.doc_ref(entry).path,
            error,
        };
        let mut all = Vec::new();
        if let Err((rule, cause)) = &file.kind {
            all.push(finding(Severity::Error, rule, cause.clone()));
        }
        if matches!(file.kind, Err(("invalid-frontmatter", _))) {
            return all;
        }
        if file.words(ROUTING).is_empty() {
            all.push(finding(Severity::Error, "missing-routing", format!("it needs a sentence under {ROUTING}")));
        }
        for cause in written_pins(file).into_iter().filter_map(|pin| pin.err()) {
            all.push(finding(Severity::Error, "invalid-pin", cause));
        }
        let id = name::id_of(&entry.name);
        for premise in pinned {
            if premise.state.has_changed() {
                all.push(finding(
                    Severity::Error,
                    "changed-file",
                    format!("{premise}. Correct the document, or reaffirm {id}"),
                ));
            } else if let (FileState::Unchecked, Some(cause)) = (premise.state, &premise.summary) {
                all.push(finding(Severity::Error, "invalid-pin", format!("{}: {cause}", premise.place_now())));
            } else if premise.state == FileState::Unchecked {
                let cause = format!(
                    "{premise}: its pin has no hash, and is not committed, or this clone is shallow. To give it one, reaffirm {id}"
                );
                all.push(finding(Severity::Warning, "unchecked-pin", cause));
            }
        }
        for target in links::targets(file.body()) {
            if !self.resolves(&target) {
                all.push(finding(Severity::Warning, "dangling-link", format!("[[{target}]] names no document")));
            }
        }
        let words = file.body().split_whitespace().count();
        if words > MOST_WORDS {
            all.push(finding(
                Severity::Warning,
                "long-body",
                format!("its body has {words} words; split it into parts of up to {MOST_WORDS}"),
            ));
        }
        let collides = |other: &&CatalogEntry| other.store == entry.store && other.relative != entry.relative;
        if let Some(other) = self.named(&entry.name).iter().find(collides) {
            let one_is_index = name::is_index(other.stem()) != name::is_index(entry.stem());
            let note = if one_is_index { ", and the leaf file wins" } else { "" };
            all.push(finding(
                Severity::Warning,
                "name-collision",
                format!("{} has the same name{note}", other.relative),
            ));
        }
        all
    }
}

/// Checks every file in a target's stores, broken and shadowed ones too. A local call also checks their pinned code.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsLint {
    #[serde(flatten)]
    pub target: DocTarget,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Linted {
    /// How many were checked.
    pub files: usize,
    pub findings: Vec<Finding>,
}

impl Perform for DocsLint {
    type Output = Linted;

    fn perform(self, context: &Context) -> Result<Linted> {
        let catalog = open_catalog(context, &self.target, Scope::Read)?;
        let is_wanted = |store: &DocStore| {
            catalog.is_asked_for(store) && (store.tier != DocTier::Builtin || self.target.store.is_some())
        };
        if self.target.store.is_some() && !catalog.resolved.stores.iter().any(is_wanted) {
            return Err(Error::invalid("there is no project's store here to check, or it is a link")
                .with_next("Run this inside the project."));
        }
        let entries: Vec<&CatalogEntry> =
            catalog.entries().iter().filter(|entry| is_wanted(catalog.store(entry))).collect();
        let tree = catalog.worktree(context);
        let mut findings = Vec::new();
        for entry in &entries {
            let found = LoadedDoc { entry, file: catalog.load(entry) };
            findings.extend(catalog.findings(
                entry,
                &found.file,
                &catalog.judge(tree.as_ref(), &found, Detail::Summary),
            ));
        }
        for store in catalog.resolved.stores.iter().filter(|store| is_wanted(store)) {
            store.walk(|path, cause| {
                findings.push(Finding {
                    rule: "unusable-file".into(),
                    severity: Severity::Warning,
                    path: path.display().to_string(),
                    error: cause.into(),
                });
            });
        }
        Ok(Linted { files: entries.len(), findings })
    }
}
