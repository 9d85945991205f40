//! Each document's log, in `.history` beside it: one line for each change, with the whole file before and after.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, ErrorKind, Read, Seek, SeekFrom, Write};

use keepsake_model::{Code, Error, Result, Scope, check, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::catalog::{Catalog, not_found, open_catalog};
use super::store::DocStore;
use super::{DocTarget, DocTier, name};
use crate::core::context::Context;
use crate::core::derived::{DocFile, MOST_BYTES};
use crate::core::operation::Perform;
use crate::support::diff::diff;
use crate::support::text::decode;

/// Two whole files, in which JSON may spell a byte as six.
const LINE_BYTES: u64 = 16 * MOST_BYTES as u64;

/// In a log, a line has no `revision` and no `diff`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct DocRevision {
    /// Its line in the log, from 1.
    pub revision: Option<usize>,
    /// `create`, `edit`, `move` or `delete`; or `by_hand`, which has no `revision`, and an empty `at`.
    pub op: String,
    pub at: String,
    pub node: Option<String>,
    pub cwd: Option<String>,
    pub rationale: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
    pub diff: Option<String>,
}

pub(super) struct RevisionLog<'a> {
    store: &'a DocStore,
    pub relative: String,
}

impl<'a> RevisionLog<'a> {
    pub fn of(store: &'a DocStore, stem: &str) -> Self {
        Self { store, relative: format!(".history/{stem}.jsonl") }
    }

    pub fn exists(&self) -> bool {
        self.store.tier != DocTier::Builtin && self.store.unlinked(&self.relative).is_ok_and(|path| path.is_file())
    }

    /// Visits each line that is not blank. Returns how many there are.
    pub fn each(&self, mut visit: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<usize> {
        if !self.exists() {
            return Ok(0);
        }
        let mut reader = decode(File::open(self.store.root.join(&self.relative))?);
        let mut line = Vec::new();
        let mut count = 0;
        while reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
            if !line.trim_ascii().is_empty() {
                count += 1;
                visit(count, line.trim_ascii())?;
            }
            line.clear();
        }
        Ok(count)
    }

    /// How many lines it has, and the last.
    pub fn tail(&self) -> Result<(usize, Option<DocRevision>)> {
        let mut last = Vec::new();
        let count = self.each(|_, line| {
            line.clone_into(&mut last);
            Ok(())
        })?;
        Ok((count, serde_json::from_slice(&last).ok()))
    }

    /// Opens it to add lines, after any that a crash left unfinished.
    pub fn open(&self) -> Result<File> {
        let mut file =
            File::options().read(true).append(true).create(true).open(self.store.prepared(&self.relative)?)?;
        let mut last = [b'\n'];
        match file.seek(SeekFrom::End(-1)) {
            Ok(_) => file.read_exact(&mut last)?,
            Err(error) if error.kind() == ErrorKind::InvalidInput || file.metadata()?.len() == 0 => {}
            Err(error) => return Err(error.into()),
        }
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        Ok(file)
    }

    pub fn append(&self, revision: &DocRevision) -> Result<()> {
        let mut file = self.open()?;
        file.write_all((json::compact(revision) + "\n").as_bytes())?;
        Ok(file.sync_all()?)
    }
}

/// Lists a document's changes, the latest first. One that was deleted keeps them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsHistory {
    #[serde(alias = "id")]
    pub name: String,
    #[serde(flatten)]
    pub target: DocTarget,
    /// From 1 to 100, which is the default.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// Add a unified diff to each.
    #[serde(default)]
    pub diff: bool,
    /// Also list where the file is not as the log left it, because an editor or git has changed it.
    #[serde(default)]
    pub by_hand: bool,
    /// Give only this one, with the whole file before and after.
    pub revision: Option<usize>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DocHistory {
    pub name: String,
    pub scope: DocTier,
    pub deleted: bool,
    pub revisions: Vec<DocRevision>,
}

/// The canonical name and the log of the document, or else of its tombstone, and whether it is deleted.
fn locate<'a>(catalog: &'a Catalog, typed: &str) -> Result<(String, RevisionLog<'a>, bool)> {
    let missing = match catalog.find_file(typed) {
        Ok(found) => {
            return Ok((
                found.entry.name.clone(),
                RevisionLog::of(catalog.store(found.entry), found.entry.stem()),
                false,
            ));
        }
        Err(error) => error,
    };
    let name = name::checked("name", typed)?;
    if missing.code() != Code::MemoryDocumentNotFound {
        return Err(missing);
    }
    for store in catalog.resolved.stores.iter().filter(|store| store.is_writable() && catalog.is_asked_for(store)) {
        let own = store.own_part(&name);
        for stem in [own, &format!("{own}/{}", name::INDEX)] {
            let log = RevisionLog::of(store, stem);
            if log.exists() {
                return Ok((name::of_stem(&store.prefix, stem), log, true));
            }
        }
    }
    Err(not_found(&name))
}

/// None if only the line ends or a byte order mark differ.
fn edit_by_hand(before: &str, after: &str) -> Option<DocRevision> {
    let [before, after] = [before, after].map(|raw| DocFile::parse(raw.to_owned()).text);
    let op = "by_hand".into();
    (before != after).then(|| DocRevision { op, before: Some(before), after: Some(after), ..DocRevision::default() })
}

impl DocsHistory {
    /// With the diff and the whole texts only if they were asked for.
    fn shown(&self, mut revision: DocRevision) -> DocRevision {
        let before = revision.before.take().unwrap_or_default();
        let after = revision.after.take().unwrap_or_default();
        revision.diff = self.diff.then(|| diff(&before, &after));
        if self.revision.is_some() {
            revision.before = Some(before);
            revision.after = Some(after);
        }
        revision
    }
}

impl Perform for DocsHistory {
    type Output = DocHistory;

    fn perform(self, context: &Context) -> Result<DocHistory> {
        let catalog = open_catalog(context, &self.target, Scope::Read)?;
        let limit = check::number("limit", self.limit, 1..=100, 100)?;
        check::number("revision", self.revision, 1..=usize::MAX, 1)?;
        let (name, log, deleted) = locate(&catalog, &self.name)?;
        let mut latest = VecDeque::new();
        let lists_hand_edits = self.by_hand && self.revision.is_none();
        // The file as the last line left it.
        let mut logged = String::new();
        let count = log.each(|number, line| {
            // A line that a merge or a crash has spoiled keeps its number, and is passed over.
            if self.revision.is_none_or(|wanted| wanted == number)
                && let Ok(revision) = serde_json::from_slice::<DocRevision>(line)
            {
                if lists_hand_edits && let Some((before, after)) = revision.before.as_ref().zip(revision.after.as_ref())
                {
                    if let Some(edit) = edit_by_hand(&logged, before) {
                        latest.push_front(edit);
                    }
                    logged.clone_from(after);
                }
                latest.push_front(DocRevision { revision: Some(number), ..revision });
            }
            latest.truncate(limit);
            Ok(())
        })?;
        if lists_hand_edits
            && !deleted
            && let Some(edit) = edit_by_hand(&logged, &catalog.find_file(&self.name)?.file.raw)
        {
            latest.push_front(edit);
            latest.truncate(limit);
        }
        if let Some(wanted) = self.revision
            && latest.is_empty()
        {
            return Err(Error::new(
                Code::MemoryRevisionNotFound,
                format!("{name} has no revision {wanted}; its log has {count}"),
            ));
        }
        let revisions = latest.into_iter().map(|revision| self.shown(revision)).collect();
        Ok(DocHistory { name, scope: log.store.tier, deleted, revisions })
    }
}
