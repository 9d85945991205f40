//! Projects: the space that belongs to a working directory.
//!
//! A space carries *marks* for the places where its project has been seen, and for its repository's
//! remote and root commit. The place is checked first, so git runs only in a folder not seen before.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Instant;

use keepsake_model::check::NAME_BYTES;
use keepsake_model::{Code, Error, Result};
use keepsake_store::{ORIGIN_MARK, StoredSpace, Transaction};
use serde::Deserialize;

use super::repository::Repository;

const PLACE: &str = "place:";
const HOSTED: &str = "hosted:";
const CLONED: &str = "cloned:";
const ROOT: &str = "root:";
const NAME: &str = "name:";

const CHILDREN_SCANNED: usize = 2000;
const NOT_PROJECTS: [&str; 6] = ["node_modules", "vendor", "target", "build", "dist", "venv"];

/// A repository or plain folder whose memory is kept in one space.
#[derive(Debug)]
pub struct Project {
    /// Where the caller is, which relative paths start from.
    folder: PathBuf,
    root: PathBuf,
    repository: Option<Repository>,
    /// The name that a file in the project asks for.
    suggested_name: Option<String>,
    naming: OnceLock<Naming>,
    root_mark: OnceLock<Option<String>>,
    /// For a client's project, whose folders are not on this machine.
    given_place: Option<String>,
    given_source: Option<&'static str>,
}

/// What a server needs to tell a client's project.
#[derive(Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub(crate) struct ProjectCard {
    #[serde(default)]
    source: String,
    name: String,
    root: String,
    place: String,
    remote_mark: Option<String>,
    root_mark: Option<String>,
}

#[derive(Debug)]
struct Naming {
    name: String,
    remote_mark: Option<String>,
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
        let root = repository.as_ref().map_or(&folder, |found| &found.work_tree).clone();
        Ok(Self {
            folder,
            root,
            repository,
            suggested_name,
            naming: OnceLock::new(),
            root_mark: OnceLock::new(),
            given_place: None,
            given_source: None,
        })
    }

    /// A hosted repository is known by its address, which spares the walk to its root commit.
    pub(crate) fn card(&self) -> ProjectCard {
        let remote_mark = self.naming().remote_mark.clone();
        let is_hosted = remote_mark.as_ref().is_some_and(|mark| mark.starts_with(HOSTED));
        ProjectCard {
            source: self.source().to_owned(),
            name: self.name().to_owned(),
            root: self.root.display().to_string(),
            place: self.place(),
            root_mark: (!is_hosted).then(|| self.root_mark().clone()).flatten(),
            remote_mark,
        }
    }

    pub(crate) fn of_card(card: ProjectCard) -> Result<Self> {
        let ProjectCard { source, name, root, place, remote_mark, root_mark } = card;
        let marks = [&root, &place].into_iter().chain(&remote_mark).chain(&root_mark);
        marks.into_iter().try_for_each(|mark| keepsake_model::check::text("a project's mark", mark, 2000))?;
        let name =
            normalise(&name).ok_or_else(|| Error::new(Code::InvalidProject, "that cannot be a project's name"))?;
        Ok(Self {
            folder: root.clone().into(),
            root: root.into(),
            repository: None,
            suggested_name: None,
            naming: Naming { name, remote_mark }.into(),
            root_mark: root_mark.into(),
            given_place: Some(place),
            given_source: ["git_child", "config", "git_remote", "git_root"].into_iter().find(|known| *known == source),
        })
    }

    /// The projects that make `folder` ambiguous.
    pub(crate) fn all_in(folder: &Path) -> Vec<Self> {
        children(folder).iter().filter_map(|child| Self::at(&child.work_tree).ok()).collect()
    }

    /// Stops git at this time. What needs its answer then fails.
    #[doc(hidden)]
    pub fn with_deadline(mut self, deadline: Instant) -> Self {
        self.repository.iter_mut().for_each(|repository| repository.deadline = Some(deadline));
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The name that its space gets, unless another space has it.
    pub fn name(&self) -> &str {
        &self.naming().name
    }

    /// What gave it that name.
    pub(crate) fn source(&self) -> &'static str {
        match &self.repository {
            Some(_) if !self.folder.starts_with(&self.root) => "git_child",
            _ if self.suggested_name.is_some() => "config",
            Some(_) if self.naming().remote_mark.is_some() => "git_remote",
            Some(_) => "git_root",
            None => self.given_source.unwrap_or("dir_basename"),
        }
    }

    pub(crate) fn is_repository(&self) -> bool {
        self.repository.is_some()
    }

    /// The root of its first worktree, which all of them share.
    pub fn home(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, Repository::home)
    }

    /// Folders of one repository that suggest different names are different projects.
    fn mark(&self, kind: &str, value: &str) -> String {
        format!("{kind}{}/{value}", self.suggested_name.as_deref().unwrap_or_default())
    }

    fn place(&self) -> String {
        if let Some(place) = &self.given_place {
            return place.clone();
        }
        self.mark(
            PLACE,
            &format!("{}/{}", self.repository.as_ref().map_or(0, Repository::birth), self.home().display()),
        )
    }

    fn naming(&self) -> &Naming {
        self.naming.get_or_init(|| {
            let remote = self.repository.as_ref().and_then(Repository::remote);
            let folder_name = self.home().file_name().map(|name| name.to_string_lossy());
            let names =
                [self.suggested_name.as_deref(), remote.as_ref().map(|remote| remote.name()), folder_name.as_deref()];
            Naming {
                name: names.into_iter().flatten().find_map(normalise).unwrap_or_else(|| "default".into()),
                remote_mark: remote
                    .as_ref()
                    .map(|remote| self.mark(if remote.is_hosted { HOSTED } else { CLONED }, &remote.address)),
            }
        })
    }

    /// It walks the whole history, so it is asked for last.
    fn root_mark(&self) -> &Option<String> {
        self.root_mark.get_or_init(|| Some(self.mark(ROOT, &self.repository.as_ref()?.root_commit()?)))
    }

    /// All that it is recognised by, but its name.
    pub(super) fn marks(&self) -> impl Iterator<Item = String> {
        [self.place()].into_iter().chain(self.naming().remote_mark.clone()).chain(self.root_mark().clone())
    }

    /// Whether a space with these marks is this project's, or no project's.
    pub(crate) fn suits(&self, marks: &[String]) -> bool {
        !marks.iter().any(|mark| mark.starts_with(PLACE))
            || marks.contains(&self.place())
            || self.marks().any(|mark| marks.contains(&mark))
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
        let Naming { name, remote_mark: remote } = self.naming();
        let marked =
            |mark: &Option<String>| mark.as_ref().map_or(Ok(vec![]), |mark| transaction.spaces_marked(principal, mark));
        let first = |spaces: Vec<StoredSpace>, suits: &dyn Fn(&String) -> bool| -> Result<Option<StoredSpace>> {
            for space in spaces {
                if transaction.reader(space.clone()).marks(principal)?.iter().all(suits) {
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
        let root = self.root_mark();
        if root.is_none() && !is_hosted && self.repository.as_ref().is_some_and(Repository::is_past_deadline) {
            return Err(Error::new(Code::InvalidProject, "git took too long to say which repository this is")
                .with_next("Run `keepsake remember` here once; the project is known from then on."));
        }
        if let Some(space) = first(marked(root)?, &|mark| !(is_hosted && mark.starts_with(HOSTED)))? {
            return Ok(Some(space));
        }
        // A name is enough only for a space that no repository claims, and whose folder has moved or is this one.
        let may_have_moved = root.is_none() && self.suggested_name.is_none() && self.given_place.is_none();
        let by_name = [marked(&Some(name_mark(name)))?, transaction.spaces_named(principal, name)?].concat();
        first(by_name, &|mark| match mark.strip_prefix(PLACE).and_then(|place| place.splitn(3, '/').nth(2)) {
            Some(path) => Path::new(path) == self.home() || (may_have_moved && !Path::new(path).exists()),
            None => mark.starts_with(NAME) || mark.starts_with(ORIGIN_MARK),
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
        let marks = transaction.reader(space.clone()).marks(principal)?;
        // With a deadline, a history too long to walk would be tried again by every write.
        let has_time = self.repository.as_ref().is_some_and(|repository| repository.deadline.is_none());
        if !marks.contains(&self.place()) || (has_time && !marks.iter().any(|mark| mark.starts_with(ROOT))) {
            self.marks()
                .chain([name_mark(self.name())])
                .try_for_each(|mark| transaction.add_mark(principal, &space, &mark))?;
        }
        Ok(space)
    }
}

/// Finds a space by a name that it once had, or that its project has.
pub(crate) fn name_mark(name: &str) -> String {
    format!("{NAME}{name}")
}

pub(crate) fn origin_mark(space_id: &str) -> String {
    format!("{ORIGIN_MARK}{space_id}")
}

/// The other space is this one's counterpart in another store, and not merely a part of it, so they are erased together.
pub(crate) fn twin_mark(space_id: &str) -> String {
    origin_mark(&format!("={space_id}"))
}

pub(crate) fn is_repository_mark(mark: &str) -> bool {
    [HOSTED, CLONED, ROOT].iter().any(|kind| mark.starts_with(kind))
}

/// False if the marks are those of two repositories. Ones made from one template share a root, but not an address.
pub(crate) fn are_one_repository(a: &[String], b: &[String]) -> bool {
    let agree = |kind: &str| {
        let both_have = [a, b].iter().all(|marks| marks.iter().any(|mark| mark.starts_with(kind)));
        both_have.then(|| a.iter().any(|mark| mark.starts_with(kind) && b.contains(mark)))
    };
    agree(HOSTED).or_else(|| agree(ROOT)).unwrap_or(true)
}

/// Lower case, with runs of `-` and of `_` collapsed. None for what cannot be a name.
pub fn normalise(name: &str) -> Option<String> {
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
        Error::new(Code::InvalidProjectConfig, "expected {\"project_name\": NAME}, with no slash in NAME")
            .at(path.display())
    };
    config.and_then(|config| normalise(&config.project_name)).map(Some).ok_or_else(fault)
}

fn children(folder: &Path) -> Vec<Repository> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(CHILDREN_SCANNED);
    let mut children: Vec<Repository> = entries
        .filter(|entry| {
            entry.file_name().to_str().is_some_and(|name| !name.starts_with('.') && !NOT_PROJECTS.contains(&name))
        })
        .filter_map(|entry| Repository::at(&entry.path()))
        .collect();
    children.sort_by(|a, b| (&a.common, &a.work_tree).cmp(&(&b.common, &b.work_tree)));
    children.dedup_by(|a, b| a.common == b.common);
    children
}

fn only_child(folder: &Path) -> Result<Option<Repository>> {
    let mut children = children(folder);
    if children.len() > 1 {
        let names: Vec<_> =
            children.iter().filter_map(|child| child.work_tree.file_name()).map(|n| n.to_string_lossy()).collect();
        return Err(Error::new(
            Code::AmbiguousProject,
            format!("this folder holds several projects: {}", names.join(", ")),
        ));
    }
    Ok(children.pop())
}
