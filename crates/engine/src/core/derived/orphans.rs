//! Removing the indexes of spaces that the store does not have, as when it was deleted or replaced by a backup.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use keepsake_model::{Result, json};
use keepsake_search::IndexFolder;
use keepsake_store::Store;

/// The folder of a store's indexes.
#[derive(Clone, Default)]
pub(crate) struct IndexRoot {
    pub path: PathBuf,
    /// Tells this store's address from those of the others that share the folder, if any may.
    address: Option<String>,
}

impl IndexRoot {
    pub fn exclusive(path: PathBuf) -> Self {
        Self { path, address: None }
    }

    pub fn shared(path: PathBuf, url: &str) -> Self {
        Self { path, address: Some(json::fingerprint(url, 4)) }
    }

    /// Holds the id of the store that was last found at the address.
    fn marker(&self) -> PathBuf {
        self.path.join(format!(".store{}", self.address.as_deref().unwrap_or_default()))
    }

    /// Cheap enough for every process to ask once.
    pub fn may_have_orphans(&self, store: &Store) -> bool {
        let is_known = |id: String| fs::read_to_string(self.marker()).is_ok_and(|last| last == id);
        self.path.is_dir() && !store.read().and_then(|transaction| transaction.store_id()).is_ok_and(is_known)
    }

    pub fn remove_orphans(&self, store: &Store) -> Result<()> {
        if !self.path.is_dir() {
            return Ok(());
        }
        // Listed before the snapshot begins, so that a space made meanwhile is never taken for an orphan.
        let mut names = BTreeSet::new();
        for entry in fs::read_dir(&self.path)? {
            let name = entry?.file_name();
            if let Some(stem) = Path::new(&name).file_stem().and_then(|stem| stem.to_str()) {
                names.insert(stem.to_owned());
            }
        }
        let (store_id, known) = {
            let transaction = store.read()?;
            (transaction.store_id()?, BTreeSet::from_iter(transaction.active_spaces()?))
        };
        let ours = [Some(store_id.clone()), fs::read_to_string(self.marker()).ok()];
        for name in names.difference(&known).filter(|name| !name.starts_with('.')) {
            let folder = IndexFolder::new(self.path.join(name));
            let is_ours = || self.address.is_none() || folder.store_id().is_some_and(|id| ours.contains(&Some(id)));
            if folder.has_files() && is_ours() {
                let lock = folder.lock()?;
                lock.delete().and(lock.delete_vectors(None))?;
            }
        }
        Ok(fs::write(self.marker(), store_id)?)
    }
}
