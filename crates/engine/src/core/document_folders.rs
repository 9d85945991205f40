//! The folders of documents that an engine is handed.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where memory documents are kept. An engine that is given none has only projects' documents, to read, and its guide.
#[derive(Clone, Debug)]
pub struct Documents {
    /// Holds the register of nodes, and the lock for writes.
    pub(crate) home: PathBuf,
    /// Holds the user's documents, plugins and profiles.
    pub(crate) base: PathBuf,
    pub(crate) nodes: PathBuf,
    /// The folder that marks a project.
    pub(crate) marker: &'static str,
    /// Folders of that name that are someone's home, and no project's.
    pub(crate) homes: Vec<PathBuf>,
    pub(crate) roots: BTreeMap<String, Vec<PathBuf>>,
}

impl Documents {
    /// In Keepsake's home, and in projects' `.keepsake` folders.
    pub fn in_home(home: impl Into<PathBuf>) -> Self {
        let home: PathBuf = home.into();
        Self {
            base: home.clone(),
            nodes: home.join("nodes"),
            marker: ".keepsake",
            homes: vec![home.clone()],
            roots: BTreeMap::new(),
            home,
        }
    }

    /// Uses another program's stores instead: the user's in `base`, nodes' in `nodes`, and projects' in folders named `marker`.
    pub fn with_stores(self, base: PathBuf, nodes: PathBuf, marker: &'static str) -> Self {
        Self { nodes, marker, homes: vec![base.clone()], base, ..self }
    }

    /// A folder that is named like a project's, and is none.
    pub fn ignoring(mut self, folder: PathBuf) -> Self {
        self.homes.push(folder);
        self
    }

    /// Lets the principal of this name use the documents of projects under this folder.
    pub fn with_root(mut self, principal: &str, root: PathBuf) -> Self {
        self.roots.entry(principal.to_owned()).or_default().push(root);
        self
    }

    pub(crate) fn profiles(&self) -> PathBuf {
        self.base.join("profiles")
    }
}
