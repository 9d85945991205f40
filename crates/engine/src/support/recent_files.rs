//! Folders with a small file for each conversation or key, of which only the recent ones are kept.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use keepsake_model::json;

pub const KEPT_DAYS: u64 = 30;
const KEPT_FOR: Duration = Duration::from_secs(KEPT_DAYS * 86_400);
const MOST_KEPT: usize = 1000;
/// Reading every file's age would double a hook's time, so it is done once for this many new ones.
const BATCH: usize = 20;

pub struct RecentFiles {
    pub folder: PathBuf,
    pub extension: &'static str,
}

impl RecentFiles {
    /// A host words its own ids, so they are not used as names.
    pub fn path_of(&self, conversation: &str) -> PathBuf {
        self.folder.join(format!("{}.{}", json::fingerprint(&conversation, 8), self.extension))
    }

    /// As [`Self::path_of`], for writing. A new conversation makes room for itself.
    pub fn prepare(&self, conversation: &str) -> std::io::Result<PathBuf> {
        let path = self.path_of(conversation);
        if !path.exists() {
            keepsake_store::create_private_folder(&self.folder)?;
            self.remove_old();
        }
        Ok(path)
    }

    /// Without those that are too old, though they may still be there.
    pub fn newest_first(&self) -> Vec<PathBuf> {
        self.by_age().into_iter().filter(|(age, _)| *age <= KEPT_FOR).map(|(_, path)| path).collect()
    }

    fn all(&self) -> impl Iterator<Item = PathBuf> {
        let paths = std::fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|own| own == self.extension))
    }

    fn by_age(&self) -> Vec<(Duration, PathBuf)> {
        let now = SystemTime::now();
        let mut files: Vec<_> = self.all().map(|path| (age(&path, now), path)).collect();
        files.sort_unstable();
        files
    }

    fn remove_old(&self) {
        let files = self.all().count();
        if files < MOST_KEPT && !files.is_multiple_of(BATCH) {
            return;
        }
        for (rank, (age, path)) in (1..).zip(self.by_age()) {
            if rank > MOST_KEPT - BATCH || age > KEPT_FOR {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

fn age(path: &Path, now: SystemTime) -> Duration {
    let modified = path.metadata().and_then(|file| file.modified());
    modified.ok().and_then(|time| now.duration_since(time).ok()).unwrap_or_default()
}
