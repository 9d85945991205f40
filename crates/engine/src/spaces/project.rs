//! Projects: the space that belongs to a working directory.
//!
//! A space carries *marks* for the places where its project has been seen, and for its repository's
//! remote and root commit. The place is checked first, so git runs only in a folder not seen before.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use keepsake_model::check::NAME_BYTES;
use keepsake_model::{Code, Error, Result};
use keepsake_store::{StoredSpace, Transaction};
use serde::Deserialize;

use super::repository::Repository;

const PLACE: &str = "place:";
const HOSTED: &str = "hosted:";
const CLONED: &str = "cloned:";
const ROOT: &str = "root:";
const NAME: &str = "name:";

const CHILDREN_SCANNED: usize = 200;
const NOT_PROJECTS: [&str; 6] = ["node_modules", "vendor", "target", "build", "dist", "venv"];

/// A repository or plain folder whose memory is kept in one space.
#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    repository: Option<Repository>,
    /// The name that a file in the project asks for.
    suggested_name: Option<String>,
    identity: OnceLock<Identity>,
}

#[derive(Debug)]
struct Identity {
    name: String,
    remote: Option<String>,
    root: Option<String>,
}

impl Project {
    /// The repository around `folder`; else the one repository directly inside it; else the folder itself.
    pub fn at(folder: &Path) -> Result<Self> {
        let folder = dunce::canonicalize(folder).map_err(|error| Error::from(error).at(folder.display()))?;
        let mut repository = Repository::containing(&folder);
        let top = repository.as_ref().map_or(&folder, |found| &found.work_tree);
        let levels = folder.ancestors().take_while(|level| level.starts_with(top));
        let mut suggested_name = levels.map(suggested_name).find_map(Result::transpose).transpose()?;
        if repository.is_none() && suggested_name.is_none() {
            repository = only_child(&folder)?;
            suggested_name =
                repository.as_ref().map(|child| self::suggested_name(&child.work_tree)).transpose()?.flatten();
        }
        let root = repository.as_ref().map_or(folder, |found| found.work_tree.clone());
        Ok(Self { root, repository, suggested_name, identity: OnceLock::new() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The name that its space gets, unless another space has it.
    pub fn name(&self) -> &str {
        &self.identity().name
    }

    fn home(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, Repository::home)
    }

    /// Folders of one repository that suggest different names are different projects.
    fn mark(&self, kind: &str, value: &str) -> String {
        format!("{kind}{}/{value}", self.suggested_name.as_deref().unwrap_or_default())
    }

    fn place(&self) -> String {
        self.mark(
            PLACE,
            &format!("{}/{}", self.repository.as_ref().map_or(0, Repository::birth), self.home().display()),
        )
    }

    fn identity(&self) -> &Identity {
        self.identity.get_or_init(|| {
            let remote = self.repository.as_ref().and_then(Repository::remote);
            let folder_name = self.home().file_name().map(|name| name.to_string_lossy());
            let names =
                [self.suggested_name.as_deref(), remote.as_ref().map(|remote| remote.name()), folder_name.as_deref()];
            Identity {
                name: names.into_iter().flatten().find_map(normalise).unwrap_or_else(|| "default".into()),
                remote: remote
                    .as_ref()
                    .map(|remote| self.mark(if remote.is_hosted { HOSTED } else { CLONED }, &remote.address)),
                root: self.repository.as_ref().and_then(Repository::root_commit).map(|commit| self.mark(ROOT, &commit)),
            }
        })
    }

    /// The space that has been written to from this very place.
    pub(crate) fn find_bound(&self, transaction: &Transaction, principal: &str) -> Result<Option<StoredSpace>> {
        Ok(transaction.spaces_marked(principal, &self.place())?.into_iter().next())
    }

    pub(crate) fn find(&self, transaction: &Transaction, principal: &str) -> Result<Option<StoredSpace>> {
        match self.find_bound(transaction, principal)? {
            Some(space) => Ok(Some(space)),
            None => self.recognise(transaction, principal),
        }
    }

    /// Finds the space of a project that has not been seen in this place.
    fn recognise(&self, transaction: &Transaction, principal: &str) -> Result<Option<StoredSpace>> {
        let Identity { name, remote, root } = self.identity();
        let marked =
            |mark: &Option<String>| mark.as_ref().map_or(Ok(vec![]), |mark| transaction.spaces_marked(principal, mark));
        let first = |spaces: Vec<StoredSpace>, suits: &dyn Fn(&String) -> bool| -> Result<Option<StoredSpace>> {
            for space in spaces {
                if transaction.marks(principal, &space)?.iter().all(suits) {
                    return Ok(Some(space));
                }
            }
            Ok(None)
        };
        if let Some(space) = marked(remote)?.into_iter().next() {
            return Ok(Some(space));
        }
        // Repositories made from one template share a root commit, but not a host address.
        let is_hosted = remote.as_ref().is_some_and(|mark| mark.starts_with(HOSTED));
        if let Some(space) = first(marked(root)?, &|mark| !(is_hosted && mark.starts_with(HOSTED)))? {
            return Ok(Some(space));
        }
        // A name is enough only for a space that no repository claims, and whose folder has moved or is this one.
        let may_have_moved = root.is_none() && self.suggested_name.is_none();
        let by_name = [marked(&Some(format!("{NAME}{name}")))?, transaction.spaces_named(principal, name)?].concat();
        first(by_name, &|mark| match mark.strip_prefix(PLACE).and_then(|place| place.splitn(3, '/').nth(2)) {
            Some(path) => Path::new(path) == self.home() || (may_have_moved && !Path::new(path).exists()),
            None => mark.starts_with(NAME),
        })
    }

    /// Finds or creates the project's space, and leaves the marks by which it is found again.
    pub(crate) fn bind(
        &self,
        transaction: &Transaction,
        principal: &str,
        create: impl FnOnce(&str) -> Result<StoredSpace>,
    ) -> Result<StoredSpace> {
        if self.find_bound(transaction, principal)?.is_none() {
            transaction.lock_principal(principal)?;
        }
        let space = match self.find(transaction, principal)? {
            Some(space) => space,
            None => {
                let mut name = self.name().to_owned();
                for number in 2.. {
                    if transaction.spaces_named(principal, &name)?.is_empty() {
                        break;
                    }
                    name = format!("{}-{number}", self.name());
                }
                create(&name)?
            }
        };
        let (place, marks) = (self.place(), transaction.marks(principal, &space)?);
        let awaits_first_commit = self.repository.is_some() && !marks.iter().any(|mark| mark.starts_with(ROOT));
        if awaits_first_commit || !marks.contains(&place) {
            let Identity { name, remote, root } = self.identity();
            for mark in [&place, &format!("{NAME}{name}")].into_iter().chain(remote).chain(root) {
                transaction.add_mark(principal, &space, mark)?;
            }
        }
        Ok(space)
    }
}

/// Lower case, with runs of `-` and of `_` collapsed. None for what cannot be a name.
fn normalise(name: &str) -> Option<String> {
    let mut characters: Vec<char> = name.trim().to_lowercase().chars().collect();
    characters.dedup_by(|a, b| a == b && matches!(a, '-' | '_'));
    let name: String = characters.into_iter().collect();
    let is_valid = !name.is_empty() && !name.contains(|c: char| c.is_control() || matches!(c, '/' | '\\'));
    is_valid.then(|| name[..name.floor_char_boundary(NAME_BYTES - 8)].to_owned())
}

fn suggested_name(folder: &Path) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Config {
        project_name: String,
    }
    let path = folder.join(".engram").join("config.json");
    let Some(file) = path.is_file().then(|| fs::File::open(&path).ok()).flatten() else { return Ok(None) };
    let config: Option<Config> = serde_json::from_reader(crate::files::decode(std::io::Read::take(file, 1 << 16))).ok();
    let fault = || {
        Error::new(Code::InvalidProject, "expected {\"project_name\": NAME}, with no slash in NAME").at(path.display())
    };
    config.and_then(|config| normalise(&config.project_name)).map(Some).ok_or_else(fault)
}

fn only_child(folder: &Path) -> Result<Option<Repository>> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(CHILDREN_SCANNED);
    let mut children: Vec<Repository> = entries
        .filter(|entry| {
            entry.file_name().to_str().is_some_and(|name| !name.starts_with('.') && !NOT_PROJECTS.contains(&name))
        })
        .filter_map(|entry| Repository::at(&entry.path()))
        .collect();
    children.sort_by(|a, b| a.common.cmp(&b.common));
    children.dedup_by(|a, b| a.common == b.common);
    if children.len() > 1 {
        let names: Vec<_> =
            children.iter().filter_map(|child| child.work_tree.file_name()).map(|n| n.to_string_lossy()).collect();
        return Err(Error::new(
            Code::AmbiguousSpace,
            format!("this folder holds several projects: {}", names.join(", ")),
        )
        .with_next("Change into one of them, or name a space with --space."));
    }
    Ok(children.pop())
}
