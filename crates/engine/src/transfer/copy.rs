//! Copying a whole store, with its principals and its tokens: to another database, or to a backup.

use std::path::Path;

use keepsake_model::{Code, Error, Result, json};
use keepsake_store::Store;
use serde::Serialize;

use crate::core::call::{Progress, Stage};
use crate::core::engine::{Engine, Options};
use crate::documents::CarriedFile;
use crate::support::parse::parse;

/// What was copied, and then read back from the copy.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Copied {
    pub tables: Vec<CopiedTable>,
    /// Those of the home folder that went into a backup, or came out of one.
    pub documents: usize,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CopiedTable {
    pub name: &'static str,
    pub rows: u64,
    /// The same for the same rows, in any order and in either database.
    pub hash: String,
}

impl Engine {
    /// Copies one snapshot into an empty store. Writers need not stop, but what they write meanwhile is not copied.
    /// The documents that a backup carries go to the target's home folder.
    pub fn copy_to(&self, target: Options, progress: &dyn Fn(Progress)) -> Result<Copied> {
        let mut files: Vec<CarriedFile> = Vec::new();
        for (_, body) in self.store.carried_files()? {
            files.push(parse(serde_json::from_str(&body).unwrap_or_default())?);
        }
        let copied = self.copy(&target.store, &files, progress)?;
        let documents = match target.documents {
            Some(home) => home.receive(&files, false)?.changed,
            None => 0,
        };
        Ok(Copied { documents, ..copied })
    }

    /// Copies one snapshot, and the home folder's documents, into a new SQLite file, which is itself a store.
    /// It appears whole or not at all.
    pub fn back_up(&self, path: &Path, progress: &dyn Fn(Progress)) -> Result<Copied> {
        let path = std::path::absolute(path)?;
        if path.symlink_metadata().is_ok() {
            return Err(
                Error::new(Code::AlreadyExists, format!("{} exists", path.display())).with_next("Name a new file.")
            );
        }
        let at_path = |error: std::io::Error| Error::from(error).at(path.display());
        let scratch = tempfile::tempdir_in(path.parent().unwrap_or(&path)).map_err(at_path)?;
        let draft = scratch.path().join("backup");
        let store = Store::sqlite(draft.clone());
        let files = match &self.documents {
            Some(home) => home.carried_files()?,
            None => Vec::new(),
        };
        let copied = self.copy(&store, &files, progress)?;
        let rows: Vec<_> = files.iter().map(|file| (file.path().to_owned(), json::compact(file))).collect();
        store.carry_files(&rows)?;
        if !store.scrub()? {
            return Err(Error::new(Code::StorageBusy, "another process has the unfinished backup open"));
        }
        drop(store);
        std::fs::rename(draft, &path).map_err(at_path)?;
        Ok(copied)
    }

    fn copy(&self, target: &Store, files: &[CarriedFile], progress: &dyn Fn(Progress)) -> Result<Copied> {
        if files.is_empty() && self.store.is_empty()? {
            return Err(Error::new(Code::SpaceNotFound, "the store holds nothing").with_next("Check --db."));
        }
        let sums =
            self.store.copy_to(target, &|done, total| progress(Progress { stage: Stage::Copying, done, total }))?;
        let tables = sums.into_iter().map(|sum| CopiedTable {
            name: sum.table,
            rows: sum.rows,
            hash: format!("{:032x}", sum.hash),
        });
        Ok(Copied { tables: tables.collect(), documents: files.iter().filter(|file| file.is_document()).count() })
    }
}
