//! `add`: keeping files, and following them as they change.

mod credentials;
mod generated;
mod ingest;
mod report;
mod store;
mod turns;
mod versions;
mod walk;

pub(crate) use ingest::PIPED;
pub use report::{Added, Failure, Skipped};
pub(crate) use store::{AddTexts, AddTurns, AddedFiles, UpdateIndex};
pub(crate) use turns::line_tombstone;
pub(crate) use versions::{CitedSources, FILE_TOMBSTONE, file_tombstone};

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use keepsake_model::{Error, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{Checkout, Target, project_in_effect};
use crate::memory::spaces::GetSpace;
use crate::support::paths::resolve;
use ingest::Ingest;
use store::Name;
use walk::{FileNaming, WalkedFile};

/// Stores files and folders. Adding them again stores only what changed.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Add {
    /// Files and folders. In a folder, files that are hidden, ignored, binary, generated, credentials or forgotten are skipped.
    pub paths: Vec<PathBuf>,
    /// By default, `.jsonl` and `.ndjson` files are JSON Lines and the rest are text. In a folder, one whose first
    /// line is not a source is text too.
    pub format: Option<Format>,
    /// Content that has no path, such as a copy of standard input.
    #[serde(skip)]
    pub piped: Option<File>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// The file is one source, searched by passage.
    Text,
    /// Each line is a source: an object with `text`, and optionally `id`, `session`, `author` and `time`.
    Jsonl,
}

/// One of the caller's paths, with the files there now and those stored from there before.
struct ScannedPath {
    stored_as: String,
    files: Vec<WalkedFile>,
    vanished: Vec<Name>,
}

impl Perform for Add {
    type Output = Added;

    fn perform(self, context: &Context) -> Result<Added> {
        check::count("paths", &self.paths, usize::from(self.piped.is_none())..=100_000)?;
        let naming = naming(context)?;
        let mut added = Added::default();
        // Every path is looked at before any is stored, so that a mistyped one changes nothing.
        let mut seen = HashSet::new();
        let checkout = Checkout::default();
        let mut roots = Vec::new();
        for path in &self.paths {
            let root = scan_path(context, path, &naming, &checkout, &mut seen, &mut added);
            roots.push(root.map_err(|error| error.at(path.display()))?);
        }

        let piped_bytes = self.piped.iter().flat_map(File::metadata).map(|metadata| metadata.len());
        let total = roots.iter().flat_map(|root| &root.files).map(|file| file.bytes).chain(piped_bytes).sum();
        let is_alone = self.paths.len() + usize::from(self.piped.is_some()) == 1;
        let mut ingest = Ingest::new(context, self.format, total, added);
        let mut taken = take_roots(&mut ingest, &roots, &naming, &seen, is_alone);
        if taken.is_ok()
            && let Some(piped) = self.piped
        {
            taken = ingest.take_piped(piped, is_alone);
        }
        ingest.finish(taken)
    }
}

/// `seen` holds the stored names of the files of every root, since one may still have what another has lost.
fn take_roots(
    ingest: &mut Ingest,
    roots: &[ScannedPath],
    naming: &FileNaming,
    seen: &HashSet<String>,
    is_alone: bool,
) -> Result<()> {
    for root in roots {
        for file in &root.files {
            ingest.take_file(file, naming, &root.stored_as, is_alone)?;
        }
        for file in root.vanished.iter().filter(|file| !seen.contains(&file.stored)) {
            ingest.remove(file)?;
        }
    }
    Ok(())
}

fn naming(context: &Context) -> Result<FileNaming> {
    let Some(here) = &context.here else { return Ok(FileNaming { project_root: None, is_home: false }) };
    let space_id = |target: Target| Some(context.unkeyed().to(target).run(GetSpace::default()).ok()?.space.id);
    let is_home = matches!(&context.target, Target::Project(project) if project.root() == here.root())
        || space_id(Target::Project(Arc::clone(here))).is_some_and(|own| Some(own) == space_id(context.target.clone()));
    Ok(FileNaming { project_root: Some(project_in_effect(context, here)?.root().to_owned()), is_home })
}

fn scan_path(
    context: &Context,
    path: &Path,
    naming: &FileNaming,
    checkout: &Checkout,
    seen: &mut HashSet<String>,
    added: &mut Added,
) -> Result<ScannedPath> {
    let path = resolve(path)?;
    let stored_as = naming.stored(&path);
    let failures = added.failed.len();
    let mut files = walk::files_at(&path, naming, added)?;
    files.retain(|file| seen.insert(naming.stored(&file.path)));

    let known = context.at_store(AddedFiles { prefix: stored_as.clone() })?;
    let named: HashSet<&String> =
        known.iter().filter(|(stored, added_as)| stored == added_as).map(|(stored, _)| stored).collect();
    for file in files.iter_mut().filter(|file| named.contains(&naming.stored(&file.path))) {
        file.was_named = true;
        file.added_as = Some(naming.stored(&file.path));
    }
    let mut vanished = Vec::new();
    let mut was_here = false;
    for (stored, added_as) in known.into_iter().filter(|(_, added_as)| !added_as.starts_with(PIPED)) {
        let on_disk = naming.on_disk(&stored);
        let file = Name { stored, cited: None, added_as, is_in_folder: true };
        if !on_disk.starts_with(&path) || seen.contains(&file.stored) {
            continue;
        }
        was_here = true;
        match on_disk.metadata() {
            // The walk skips it, but it was once added by name or from another folder, so it is kept fresh.
            Ok(metadata) if metadata.is_file() && file.added_as != stored_as => {
                let was_named = file.stored == file.added_as;
                seen.insert(file.stored);
                files.push(WalkedFile {
                    path: on_disk,
                    bytes: metadata.len(),
                    is_named: false,
                    was_named,
                    added_as: Some(file.added_as),
                });
            }
            // A folder that could not be read may still hold it.
            _ if added.failed.len() > failures => {}
            _ if checkout.leaves_out(&on_disk) => {}
            _ => vanished.push(file),
        }
    }
    if !was_here && !path.exists() {
        return Err(Error::from(std::io::Error::from(std::io::ErrorKind::NotFound)));
    }
    Ok(ScannedPath { stored_as, files, vanished })
}
