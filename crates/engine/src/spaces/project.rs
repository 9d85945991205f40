//! Projects: the repository or plain folder that a working directory belongs to, its name and its marks.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use keepsake_model::check::{self, NAME_BYTES};
use keepsake_model::{Code, Error, Result};
use serde::Deserialize;

use super::is_reserved;
use super::marks::{CLONED, HOSTED, PLACE, ROOT, hosted};
use super::repository::Repository;

const MOST_NESTED: usize = 16;
const CHILDREN_SCANNED: usize = 2000;
const NOT_PROJECTS: [&str; 6] = ["node_modules", "vendor", "target", "build", "dist", "venv"];

/// A repository or plain folder whose memory is kept in one space.
#[derive(Debug)]
pub struct Project {
    /// Where the caller is, which relative paths start from.
    folder: PathBuf,
    root: PathBuf,
    repository: Option<Repository>,
    /// Those that the caller is in, from the innermost. Each is part of this project until it is bound itself.
    submodules: Vec<Arc<Project>>,
    /// The name that a file in the project asks for.
    suggested_name: Option<String>,
    naming: OnceLock<Naming>,
    root_mark: OnceLock<Option<String>>,
    trust: OnceLock<Result<()>>,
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
    /// Where the client stands, which its relative paths start from.
    #[serde(default)]
    folder: Option<String>,
    place: String,
    remote_mark: Option<String>,
    root_mark: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    submodules: Vec<ProjectCard>,
}

#[derive(Debug)]
struct Naming {
    name: String,
    remote_mark: Option<String>,
}

impl Project {
    /// The repository around `folder`, or its superproject; else the one repository directly inside it; else the folder.
    pub fn at(folder: &Path) -> Result<Self> {
        let folder = dunce::canonicalize(folder).map_err(|error| Error::from(error).at(folder.display()))?;
        let Some(repository) = Repository::containing(&folder) else { return Self::outside_repositories(folder) };
        // A folder that names itself has a memory of its own already, whatever the repository makes of it.
        let mut levels = folder.ancestors().take_while(|level| *level != repository.work_tree);
        if !levels.any(|level| suggested_name(level).is_ok_and(|name| name.is_some())) && !repository.owns(&folder)? {
            return Self::outside_repositories(folder);
        }
        let (mut project, mut submodules) = (Self::within(repository, &folder)?, Vec::new());
        // A submodule that names itself is a project of its own.
        while let Some(outer) = project.repository.as_ref().and_then(Repository::superproject)
            && project.suggested_name.is_none()
            && submodules.len() < MOST_NESTED
        {
            submodules.push(Arc::new(std::mem::replace(&mut project, Self::within(outer, &folder)?)));
        }
        Ok(Self { submodules, ..project })
    }

    fn within(repository: Repository, folder: &Path) -> Result<Self> {
        let levels = folder.ancestors().take_while(|level| level.starts_with(&repository.work_tree));
        let suggested_name = levels.map(suggested_name).find_map(Result::transpose).transpose()?;
        Ok(Self::new(folder.to_owned(), Some(repository), suggested_name))
    }

    fn outside_repositories(folder: PathBuf) -> Result<Self> {
        if let Some(name) = suggested_name(&folder)? {
            return Ok(Self::new(folder, None, Some(name)));
        }
        let repository = only_child(&folder)?.or_else(|| Repository::bare(&folder));
        let name = repository.as_ref().map(|found| suggested_name(&found.work_tree)).transpose()?.flatten();
        Ok(Self::new(folder, repository, name))
    }

    fn new(folder: PathBuf, repository: Option<Repository>, suggested_name: Option<String>) -> Self {
        Self {
            root: repository.as_ref().map_or(&folder, |found| &found.work_tree).clone(),
            folder,
            repository,
            submodules: Vec::new(),
            suggested_name,
            naming: OnceLock::new(),
            root_mark: OnceLock::new(),
            trust: OnceLock::new(),
            given_place: None,
            given_source: None,
        }
    }

    /// A repository on a real host is known by its address, which spares the walk to its root commit.
    pub(crate) fn card(&self) -> ProjectCard {
        let has_address =
            self.remote_mark().as_deref().and_then(hosted).is_some_and(|(_, address)| !address.is_alias());
        ProjectCard {
            source: self.source().to_owned(),
            name: self.name().to_owned(),
            root: self.root.display().to_string(),
            folder: Some(self.folder.display().to_string()),
            place: self.place(),
            remote_mark: self.remote_mark().clone(),
            root_mark: (!has_address).then(|| self.root_mark().clone()).flatten(),
            submodules: self.submodules.iter().map(|submodule| submodule.card()).collect(),
        }
    }

    pub(crate) fn of_card(card: ProjectCard) -> Result<Self> {
        let ProjectCard { source, name, root, folder, place, remote_mark, root_mark, submodules } = card;
        let marks = [&root, &place].into_iter().chain(&folder).chain(&remote_mark).chain(&root_mark);
        marks.into_iter().try_for_each(|mark| check::text("a project's mark", mark, 2000))?;
        check::count("submodules", &submodules, 0..=MOST_NESTED)?;
        let name = normalise(&name).ok_or_else(|| {
            Error::new(Code::InvalidProject, format!("{} cannot be a project's name", check::preview(&name, 80)))
                .with_next("Name a space with --space.")
        })?;
        let submodules = submodules.into_iter().map(|card| Self::of_card(card).map(Arc::new));
        Ok(Self {
            submodules: submodules.collect::<Result<_>>()?,
            naming: Naming { name, remote_mark }.into(),
            root_mark: root_mark.into(),
            given_place: Some(place),
            given_source: ["git_child", "config", "git_remote", "git_root"].into_iter().find(|known| *known == source),
            folder: folder.unwrap_or_else(|| root.clone()).into(),
            ..Self::new(root.into(), None, None)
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
        let inner = self.submodules.iter_mut().filter_map(Arc::get_mut).flat_map(|submodule| &mut submodule.repository);
        inner.for_each(|repository| repository.deadline = Some(deadline));
        self
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.repository.as_ref()?.deadline
    }

    pub(super) fn is_past_deadline(&self) -> bool {
        self.repository.as_ref().is_some_and(Repository::is_past_deadline)
    }

    /// Those that the caller is in, from the innermost.
    #[doc(hidden)]
    pub fn submodules(&self) -> &[Arc<Project>] {
        &self.submodules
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

    /// On this machine, and no repository.
    pub(super) fn is_plain_folder(&self) -> bool {
        self.repository.is_none() && self.given_place.is_none()
    }

    /// So nothing but its name can find it once it has moved.
    pub(super) fn is_known_by_folder_alone(&self) -> bool {
        self.root_mark().is_none() && self.suggested_name.is_none() && self.given_place.is_none()
    }

    /// Fails if git refuses the repository, which would otherwise pass for one with no remote and no history.
    pub(crate) fn check_trusted(&self) -> Result<()> {
        let unidentified = self.repository.as_ref().filter(|_| self.remote_mark().is_none());
        self.trust.get_or_init(|| unidentified.map_or(Ok(()), Repository::check_trusted)).clone()
    }

    /// The folder that all its worktrees share: the first of them, or that of a bare repository.
    pub fn home(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, |repository| &repository.home)
    }

    /// Folders of one repository that suggest different names are different projects.
    pub(super) fn mark(&self, kind: &str, value: &str) -> String {
        format!("{kind}{}/{value}", self.suggested_name.as_deref().unwrap_or_default())
    }

    fn place_at(&self, birth: u128, folder: &Path) -> String {
        self.mark(PLACE, &format!("{birth}/{}", folder.display()))
    }

    pub(super) fn place(&self) -> String {
        let birth = || self.repository.as_ref().map_or(0, Repository::birth);
        self.given_place.clone().unwrap_or_else(|| self.place_at(birth(), self.home()))
    }

    /// Where it may be bound. Stores hold bindings of a bare repository's single worktrees, and those come first.
    pub(super) fn places(&self) -> impl Iterator<Item = String> {
        let worktree = self.repository.as_ref().filter(|found| found.work_tree != found.home);
        worktree.map(|found| self.place_at(found.birth(), &found.work_tree)).into_iter().chain([self.place()])
    }

    /// The place that it had while it was no repository.
    pub(super) fn plain_place(&self) -> Option<String> {
        let place = self.place();
        let (suggested, rest) = place.split_once('/')?;
        Some(format!("{suggested}/0/{}", rest.split_once('/')?.1)).filter(|plain| *plain != place)
    }

    fn naming(&self) -> &Naming {
        self.naming.get_or_init(|| {
            let remote = self.repository.as_ref().and_then(Repository::remote);
            let folder_name = match &self.repository {
                Some(repository) => repository.name(),
                None => self.root.file_name().map(|name| name.to_string_lossy().into_owned()),
            };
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

    pub(super) fn remote_mark(&self) -> &Option<String> {
        &self.naming().remote_mark
    }

    /// It walks the whole history, so it is asked for last.
    pub(super) fn root_mark(&self) -> &Option<String> {
        self.root_mark.get_or_init(|| {
            // A shallow clone's oldest commit is no root, and would belie its address.
            let has_address = || self.remote_mark().as_deref().and_then(hosted).is_some();
            let repository = self.repository.as_ref().filter(|one| !(one.is_shallow() && has_address()))?;
            Some(self.mark(ROOT, &repository.root_commit()?))
        })
    }

    pub(crate) fn is_clone_of(&self, other: &Project) -> bool {
        let [ours, theirs] = [self, other].map(|project| project.marks().collect::<Vec<_>>());
        ours.iter().any(|mark| theirs.contains(mark)) && super::are_one_repository(&ours, &theirs)
    }

    /// All that it is recognised by, but its name.
    pub(super) fn marks(&self) -> impl Iterator<Item = String> {
        [self.place()].into_iter().chain(self.naming().remote_mark.clone()).chain(self.root_mark().clone())
    }
}

/// Lower case, with runs of `-` and of `_` collapsed. None for what cannot be a project's name.
pub fn normalise(name: &str) -> Option<String> {
    let mut characters: Vec<char> = name.trim().to_lowercase().chars().collect();
    characters.dedup_by(|a, b| a == b && matches!(a, '-' | '_'));
    let name: String = characters.into_iter().collect();
    let is_valid = !name.is_empty() && !name.contains(|c: char| c.is_control() || matches!(c, '/' | '\\'));
    let name = name[..name.floor_char_boundary(NAME_BYTES - 8)].trim_end();
    (is_valid && !is_reserved(name)).then(|| name.to_owned())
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
    match config {
        // The project's other names are left, so it still gets a space of its own.
        Some(config) if is_reserved(&config.project_name) => Ok(None),
        config => config.and_then(|config| normalise(&config.project_name)).map(Some).ok_or_else(fault),
    }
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
