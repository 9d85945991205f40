//! Projects: the repository or plain folder that a working directory belongs to, its name and its marks.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use keepsake_model::{Code, Error, Location, RepositoryMark, Result, SpaceMark, check};
use serde::{Deserialize, Serialize};

use super::address::{HostedAddress, RemoteUrl};
use super::marks::{address_of, are_one_repository, share_an_address};
use super::project_name::{normalise, suggested_name};
use super::repository::{Repository, children, only_child};

const MOST_NESTED: usize = 16;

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
    naming: OnceLock<ProjectName>,
    root_mark: OnceLock<Option<SpaceMark>>,
    trust: OnceLock<Result<()>>,
    /// For a client's project, whose folders are not on this machine.
    given_location: Option<Location>,
    given_name_source: Option<NameSource>,
    given_branch: Option<String>,
    deadline: Option<Instant>,
}

/// What gave a project its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum NameSource {
    /// The one repository directly inside the caller's folder.
    InnerRepository,
    ConfigFile,
    Remote,
    RepositoryFolder,
    #[default]
    PlainFolder,
}

/// What a server needs to tell a client's project.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProjectCard {
    #[serde(default)]
    name_source: NameSource,
    name: String,
    root: String,
    /// Where the client stands, which its relative paths start from.
    folder: String,
    place: SpaceMark,
    remote_mark: Option<SpaceMark>,
    root_mark: Option<SpaceMark>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    submodules: Vec<ProjectCard>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
}

#[derive(Debug)]
struct ProjectName {
    name: String,
    remote_mark: Option<SpaceMark>,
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
        let mut project = Self::within(repository, &folder)?;
        let mut submodules = Vec::new();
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
        let mut name = None;
        for level in folder.ancestors().take_while(|level| level.starts_with(&repository.work_tree)) {
            name = suggested_name(level)?;
            if name.is_some() {
                break;
            }
        }
        Ok(Self::new(folder.to_owned(), Some(repository), name))
    }

    fn outside_repositories(folder: PathBuf) -> Result<Self> {
        if let Some(name) = suggested_name(&folder)? {
            return Ok(Self::new(folder, None, Some(name)));
        }
        let repository = only_child(&folder)?.or_else(|| Repository::bare(&folder));
        let name = match &repository {
            Some(found) => suggested_name(&found.work_tree)?,
            None => None,
        };
        Ok(Self::new(folder, repository, name))
    }

    fn new(folder: PathBuf, repository: Option<Repository>, suggested_name: Option<String>) -> Self {
        Self {
            root: repository.as_ref().map_or(&folder, |found| &found.work_tree).clone(),
            folder,
            repository,
            submodules: Vec::new(),
            deadline: None,
            suggested_name,
            naming: OnceLock::new(),
            root_mark: OnceLock::new(),
            trust: OnceLock::new(),
            given_location: None,
            given_name_source: None,
            given_branch: None,
        }
    }

    /// A repository on a real host is known by its address, which spares the walk to its root commit.
    pub(crate) fn card(&self) -> ProjectCard {
        let has_address = self.hosted_address().is_some_and(|address| !address.is_alias());
        ProjectCard {
            name_source: self.name_source(),
            name: self.name().to_owned(),
            root: self.root.display().to_string(),
            folder: self.folder.display().to_string(),
            place: SpaceMark::Location(self.location()),
            remote_mark: self.remote_mark().cloned(),
            root_mark: if has_address { None } else { self.root_mark().cloned() },
            submodules: self.submodules.iter().map(|submodule| submodule.card()).collect(),
            branch: self.branch(),
        }
    }

    pub(crate) fn of_card(card: ProjectCard) -> Result<Self> {
        let ProjectCard { name_source, name, root, folder, place, remote_mark, root_mark, submodules, branch } = card;
        for mark in [&place].into_iter().chain(&remote_mark).chain(&root_mark) {
            check::text("a project's mark", &mark.to_string(), check::INDEXED_BYTES)?;
        }
        check::text("a project's root", &root, check::INDEXED_BYTES)?;
        check::text("a project's folder", &folder, check::INDEXED_BYTES)?;
        let SpaceMark::Location(location) = place else {
            return Err(Error::invalid("a project's place is malformed"));
        };
        check::count("submodules", &submodules, 0..=MOST_NESTED)?;
        let name = normalise(&name).ok_or_else(|| {
            Error::new(Code::InvalidProject, format!("{} cannot be a project's name", check::preview(&name, 80)))
                .with_next("Name a space with --space.")
        })?;
        let submodules = submodules.into_iter().map(|card| Self::of_card(card).map(Arc::new));
        Ok(Self {
            submodules: submodules.collect::<Result<_>>()?,
            naming: ProjectName { name, remote_mark }.into(),
            root_mark: root_mark.into(),
            given_location: Some(location),
            given_name_source: Some(name_source),
            given_branch: branch,
            folder: folder.into(),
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
        self.deadline = Some(deadline);
        if let Some(repository) = &mut self.repository {
            repository.deadline = Some(deadline);
        }
        for submodule in self.submodules.iter_mut().filter_map(Arc::get_mut) {
            if let Some(repository) = &mut submodule.repository {
                repository.deadline = Some(deadline);
            }
        }
        self
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline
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

    pub(crate) fn name_source(&self) -> NameSource {
        match &self.repository {
            Some(_) if !self.folder.starts_with(&self.root) => NameSource::InnerRepository,
            _ if self.suggested_name.is_some() => NameSource::ConfigFile,
            Some(_) if self.remote_mark().is_some() => NameSource::Remote,
            Some(_) => NameSource::RepositoryFolder,
            None => self.given_name_source.unwrap_or_default(),
        }
    }

    /// The one that is checked out.
    pub(crate) fn branch(&self) -> Option<String> {
        let name = self.given_branch.clone().or_else(|| self.repository.as_ref()?.branch())?;
        Some(check::preview(&name, 200)).filter(|name| !name.is_empty())
    }

    pub(super) fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }

    pub(crate) fn is_repository(&self) -> bool {
        self.repository.is_some()
    }

    /// On this machine, and no repository.
    pub(super) fn is_plain_folder(&self) -> bool {
        self.repository.is_none() && self.given_location.is_none()
    }

    /// So nothing but its name can find it once it has moved.
    pub(super) fn is_known_by_folder_alone(&self) -> bool {
        self.root_mark().is_none() && self.suggested_name.is_none() && self.given_location.is_none()
    }

    /// Fails if git refuses the repository, which would otherwise pass for one with no remote and no history.
    pub(crate) fn check_trusted(&self) -> Result<()> {
        let check = || match &self.repository {
            Some(repository) if self.remote_mark().is_none() => repository.check_trusted(),
            _ => Ok(()),
        };
        self.trust.get_or_init(check).clone()
    }

    /// The folder that all its worktrees share: the first of them, or that of a bare repository.
    pub fn home(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, |repository| &repository.home)
    }

    fn repository_mark(&self, value: String) -> RepositoryMark {
        RepositoryMark { suggested_name: self.suggested_name.clone().unwrap_or_default(), value }
    }

    fn location_at(&self, birth: u128, folder: &Path) -> Location {
        Location {
            suggested_name: self.suggested_name.clone().unwrap_or_default(),
            birth,
            path: folder.display().to_string(),
        }
    }

    pub(super) fn location(&self) -> Location {
        match &self.given_location {
            Some(given) => given.clone(),
            None => self.location_at(self.repository.as_ref().map_or(0, Repository::birth), self.home()),
        }
    }

    /// Where it may be bound. Stores hold bindings of a bare repository's single worktrees, and those come first.
    pub(super) fn location_marks(&self) -> Vec<SpaceMark> {
        let mut marks = Vec::new();
        if let Some(repository) = &self.repository
            && repository.work_tree != repository.home
        {
            marks.push(SpaceMark::Location(self.location_at(repository.birth(), &repository.work_tree)));
        }
        marks.push(SpaceMark::Location(self.location()));
        marks
    }

    /// The location that it had while it was no repository.
    pub(super) fn plain_folder_mark(&self) -> Option<SpaceMark> {
        let location = self.location();
        (location.birth != 0).then_some(SpaceMark::Location(Location { birth: 0, ..location }))
    }

    fn naming(&self) -> &ProjectName {
        self.naming.get_or_init(|| {
            let remote = self.repository.as_ref().and_then(Repository::remote);
            let folder_name = match &self.repository {
                Some(repository) => repository.name(),
                None => self.root.file_name().map(|name| name.to_string_lossy().into_owned()),
            };
            let names =
                [self.suggested_name.as_deref(), remote.as_ref().map(|remote| remote.name()), folder_name.as_deref()];
            let name = names.into_iter().flatten().find_map(normalise).unwrap_or_else(|| "default".into());
            let remote_mark = remote.map(|remote| {
                let mark = self.repository_mark(remote.address);
                if remote.is_hosted { SpaceMark::Hosted(mark) } else { SpaceMark::Cloned(mark) }
            });
            ProjectName { name, remote_mark }
        })
    }

    pub(super) fn name_mark(&self) -> SpaceMark {
        SpaceMark::Name(self.name().to_owned())
    }

    pub(super) fn remote_mark(&self) -> Option<&SpaceMark> {
        self.naming().remote_mark.as_ref()
    }

    pub(super) fn hosted_address(&self) -> Option<HostedAddress> {
        address_of(self.remote_mark()?)
    }

    /// It walks the whole history, so it is asked for last.
    pub(super) fn root_mark(&self) -> Option<&SpaceMark> {
        let find = || {
            let repository = self.repository.as_ref()?;
            // A shallow clone's oldest commit is no root, and would belie its address.
            if repository.is_shallow() && self.hosted_address().is_some() {
                return None;
            }
            Some(SpaceMark::Root(self.repository_mark(repository.root_commit()?)))
        };
        self.root_mark.get_or_init(find).as_ref()
    }

    /// Whether its remote is the hosted one at `url`. None if either is not hosted.
    pub(crate) fn is_hosted_at(&self, url: &str) -> Option<bool> {
        let remote = Some(RemoteUrl::parse(url)).filter(|remote| remote.is_hosted)?;
        let theirs = SpaceMark::Hosted(self.repository_mark(remote.address));
        share_an_address(std::slice::from_ref(self.remote_mark()?), &[theirs])
    }

    pub(crate) fn has_any_commit(&self, hashes: &[&str]) -> bool {
        !hashes.is_empty() && self.repository.as_ref().is_some_and(|repository| repository.has_any_commit(hashes))
    }

    pub(crate) fn is_clone_of(&self, other: &Project) -> bool {
        let ours = self.marks();
        let theirs = other.marks();
        ours.iter().any(|mark| theirs.contains(mark)) && are_one_repository(&ours, &theirs)
    }

    /// All that it is recognised by, but its name.
    pub(super) fn marks(&self) -> Vec<SpaceMark> {
        let of_repository = self.remote_mark().into_iter().chain(self.root_mark()).cloned();
        [SpaceMark::Location(self.location())].into_iter().chain(of_repository).collect()
    }
}
