//! The home folder's documents, as files that an export or a backup carries. Their logs tell which copy is the later.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use keepsake_model::{Code, Error, Result, json};
use serde::{Deserialize, Serialize};

use super::history::RevisionLog;
use super::registry::folders_in;
use super::store::DocStore;
use super::{DocRevision, DocTier, name};
use crate::core::derived::DocFile;
use crate::core::document_folders::Documents;
use crate::support::paths::slashed;
use crate::support::text::read_up_to;

const HISTORY: &str = ".history/";
const NODE: &str = "node.json";
const CONFLICT: &str = "-conflict-";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CarriedFile {
    /// From the home folder. A profile is its folder's path, which ends in a slash.
    path: String,
    #[serde(flatten)]
    content: FileContent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Content", rename_all = "snake_case")]
enum FileContent {
    Text(String),
    /// What is not UTF-8.
    Hex(String),
}

impl CarriedFile {
    fn new(path: String, bytes: Vec<u8>) -> Self {
        let content = match String::from_utf8(bytes) {
            Ok(text) => FileContent::Text(text),
            Err(error) => FileContent::Hex(hex::encode(error.as_bytes())),
        };
        Self { path, content }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn is_document(&self) -> bool {
        name::stem(&self.path).is_some()
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        match &self.content {
            FileContent::Text(text) => Ok(text.clone().into_bytes()),
            FileContent::Hex(digits) => hex::decode(digits).map_err(|_| self.misplaced()),
        }
    }

    fn misplaced(&self) -> Error {
        let path = keepsake_model::check::preview(&self.path, 200);
        Error::new(Code::InvalidFile, format!("{path} is not a document of a home folder"))
            .with_next("Use a file that Keepsake wrote.")
    }

    /// Its store's folder, and its path in that. Nothing else of the home folder may be written.
    pub fn split_path(&self) -> Result<(&str, &str)> {
        let parts: Vec<&str> = self.path.split('/').collect();
        let depth = match parts[..] {
            ["memory", _, ..] => 1,
            ["nodes", _, NODE] => 2,
            ["plugins" | "profiles", _, "memory", _, ..] => 3,
            ["nodes", _, "context", "memory", _, ..] => 4,
            _ => return Err(self.misplaced()),
        };
        let length: usize = parts[..depth].iter().map(|part| part.len() + 1).sum();
        let root = &self.path[..length - 1];
        let relative = &self.path[length..];
        let plain = match relative.strip_prefix(HISTORY) {
            Some(log) if log.ends_with(".jsonl") => Some(log),
            _ if depth == 2 || self.is_document() => Some(relative),
            _ => None,
        };
        let are_segments = |path: &str| path.split('/').all(name::is_segment);
        if are_segments(root) && (relative.is_empty() || plain.is_some_and(are_segments)) && self.bytes().is_ok() {
            return Ok((root, relative));
        }
        Err(self.misplaced())
    }
}

/// What came of taking carried files in.
#[derive(Default)]
pub(crate) struct Received {
    /// Documents that were written or deleted.
    pub changed: usize,
    /// The paths of those that were kept beside one that differs.
    pub conflicts: Vec<String>,
}

impl Documents {
    pub(crate) fn carried_files(&self) -> Result<Vec<CarriedFile>> {
        let mut paths = Vec::new();
        let mut files = Vec::new();
        let mut roots = vec!["memory".to_owned()];
        for (folder, inside) in [("plugins", "memory"), ("profiles", "memory"), ("nodes", "context/memory")] {
            for own in folders_in(&self.home.join(folder)) {
                roots.push(format!("{folder}/{own}/{inside}"));
                if folder == "profiles" {
                    files.push(CarriedFile::new(format!("{folder}/{own}/memory/"), Vec::new()));
                } else if folder == "nodes" {
                    let path = format!("{folder}/{own}/{NODE}");
                    if self.home.join(&path).is_file() {
                        paths.push(path);
                    }
                }
            }
        }
        let _lock = if self.home.join("documents.lock").exists() { Some(self.lock()?) } else { None };
        for root in roots {
            let store = DocStore::new(DocTier::User, self.home.join(&root));
            paths.extend(store.walk(|_, _| {}).iter().map(|relative| format!("{root}/{relative}")));
            let logs = ignore::WalkBuilder::new(store.root.join(HISTORY)).standard_filters(false).build().flatten();
            let logs = logs.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
            paths.extend(logs.filter_map(|log| log.path().strip_prefix(&self.home).ok().map(slashed)));
        }
        paths.sort();
        for path in paths {
            let bytes = fs::read(self.home.join(&path)).map_err(|error| Error::from(error).at(&path))?;
            let file = CarriedFile::new(path, bytes);
            if file.split_path().is_ok() {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// Loses no text that is here. Where both sides have changed a document, theirs is kept under another name.
    pub(crate) fn receive(&self, files: &[CarriedFile], dry_run: bool) -> Result<Received> {
        let mut stores = BTreeMap::<&str, BTreeMap<&str, Vec<u8>>>::new();
        for file in files {
            let (root, relative) = file.split_path()?;
            stores.entry(root).or_default().insert(relative, file.bytes()?);
        }
        let _lock = if dry_run || stores.is_empty() { None } else { Some(self.lock()?) };
        let mut received = Received::default();
        for (root, files) in stores {
            let store = DocStore::new(DocTier::User, self.home.join(root));
            StoreMerge { store: &store, files: &files, dry_run, received: &mut received }.merge_all()?;
        }
        Ok(received)
    }
}

/// One side's copy of a document, and its log.
struct Replica {
    text: Option<String>,
    lines: Vec<String>,
}

/// Equal for copies that differ only in how an editor saved them.
fn plain(bytes: &[u8]) -> String {
    read_up_to(bytes, bytes.len() * 2).map_or_else(|_| hex::encode(bytes), |text| DocFile::parse(text).text)
}

impl Replica {
    fn new(document: Option<&[u8]>, log: Option<&[u8]>) -> Self {
        let log = String::from_utf8_lossy(log.unwrap_or_default());
        let lines = log.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect();
        Self { text: document.map(plain), lines }
    }

    fn revisions(&self) -> impl Iterator<Item = DocRevision> {
        self.lines.iter().filter_map(|line| serde_json::from_str(line).ok())
    }

    fn has_seen(&self, other: &Replica) -> bool {
        let mut texts = self.revisions().flat_map(|revision| [revision.before, revision.after]).flatten();
        other.text.as_ref().is_none_or(|text| texts.any(|seen| plain(seen.as_bytes()) == *text))
    }

    fn lines_unknown_to<'a>(&'a self, other: &'a Replica) -> Vec<&'a String> {
        let known: HashSet<&String> = other.lines.iter().collect();
        self.lines.iter().filter(|line| !known.contains(line)).collect()
    }

    /// Whether it goes on from the other side, by a change that was logged or by hand.
    fn follows(&self, other: &Replica) -> bool {
        let is_logged = |side: &Replica| {
            side.revisions().last().is_none_or(|last| {
                last.after.map(|text| plain(text.as_bytes())) == Some(side.text.clone().unwrap_or_default())
            })
        };
        let has_news = !self.lines_unknown_to(other).is_empty();
        match (&self.text, &other.text) {
            (Some(_), None) => has_news || !other.has_seen(self),
            (None, _) => self.has_seen(other) && other.lines_unknown_to(self).is_empty() && has_news,
            _ => {
                self.has_seen(other)
                    && (!other.has_seen(self)
                        || has_news
                        || (other.lines_unknown_to(self).is_empty() && !is_logged(self)))
            }
        }
    }
}

/// Merges the carried files of one store into it.
struct StoreMerge<'a> {
    store: &'a DocStore,
    files: &'a BTreeMap<&'a str, Vec<u8>>,
    dry_run: bool,
    received: &'a mut Received,
}

impl StoreMerge<'_> {
    fn read(&self, relative: &str) -> Result<Option<Vec<u8>>> {
        let path = self.store.root.join(relative);
        if !path.is_file() {
            return Ok(None);
        }
        Ok(Some(fs::read(&path)?))
    }

    fn write(&self, relative: &str, bytes: &[u8]) -> Result<()> {
        if self.dry_run { Ok(()) } else { self.store.stage(relative, bytes)?.publish() }
    }

    fn merge_all(&mut self) -> Result<()> {
        let mut documents = BTreeMap::new();
        for (relative, bytes) in self.files {
            if let Some(stem) = name::stem(relative) {
                documents.insert(stem, relative.to_string());
            } else if let Some(stem) = relative.strip_prefix(HISTORY).and_then(|log| log.strip_suffix(".jsonl")) {
                documents.entry(stem).or_insert_with(|| format!("{stem}.md"));
            } else if *relative == NODE && self.read(NODE)?.is_none() {
                self.write(NODE, bytes)?;
            } else if !self.dry_run {
                fs::create_dir_all(&self.store.root)?;
            }
        }
        for (stem, relative) in &documents {
            self.merge_document(stem, relative)?;
        }
        Ok(())
    }

    fn merge_document(&mut self, stem: &str, relative: &str) -> Result<()> {
        let log = RevisionLog::of(self.store, stem).relative;
        let document = self.files.get(relative).map(Vec::as_slice);
        let their_log = self.files.get(log.as_str()).map(Vec::as_slice);
        let theirs = Replica::new(document, their_log);
        let ours = Replica::new(self.read(relative)?.as_deref(), self.read(&log)?.as_deref());
        if ours.text != theirs.text {
            match (theirs.follows(&ours), ours.follows(&theirs), document) {
                (true, false, Some(bytes)) if !self.is_copy_of_ours(stem, &theirs)? => self.write(relative, bytes)?,
                (true, false, None) if self.dry_run => {}
                (true, false, None) => self.store.remove(relative)?,
                (true, true, Some(bytes)) | (false, false, Some(bytes)) if ours.text.is_some() => {
                    return self.keep_beside(stem, bytes);
                }
                _ => return Ok(()),
            }
            self.received.changed += 1;
        }
        let news = theirs.lines_unknown_to(&ours);
        if news.is_empty() {
            return Ok(());
        }
        let merged: String = ours.lines.iter().chain(news).map(|line| format!("{line}\n")).collect();
        self.write(&log, merged.as_bytes())
    }

    fn is_copy_of_ours(&self, stem: &str, theirs: &Replica) -> Result<bool> {
        let Some((original, _)) = stem.rsplit_once(CONFLICT) else { return Ok(false) };
        Ok(self.read(&format!("{original}.md"))?.map(|bytes| plain(&bytes)) == theirs.text)
    }

    fn keep_beside(&mut self, stem: &str, bytes: &[u8]) -> Result<()> {
        let stem = format!("{stem}{CONFLICT}{}", json::fingerprint(&plain(bytes), 4));
        let relative = format!("{stem}.md");
        // One that has a log was settled, and deleted.
        if self.read(&relative)?.is_none() && !RevisionLog::of(self.store, &stem).exists() {
            self.write(&relative, bytes)?;
            self.received.changed += 1;
            self.received.conflicts.push(relative);
        }
        Ok(())
    }
}
