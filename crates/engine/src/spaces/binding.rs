//! From a project to its space. The place is checked first, so that a read runs git only in a folder not seen before.

use keepsake_model::{Code, Error, Result};
use keepsake_store::{ORIGIN_MARK, StoredSpace, Transaction};

use super::marks::{HOSTED, NAME, PLACE, ROOT, hosted, is_repository_mark, name_mark, place_of, share_an_address};
use super::{Project, Repository, is_reserved};
use crate::call::Context;
use crate::{GetSpace, Target};

/// One principal's bindings.
struct Bindings<'a> {
    transaction: &'a Transaction<'a>,
    principal: &'a str,
}

impl Bindings<'_> {
    /// Global notes and journals are no project's, whatever marks they bear.
    fn marked(&self, mark: &str) -> Result<Vec<StoredSpace>> {
        let mut spaces = self.transaction.spaces_marked(self.principal, mark)?;
        spaces.retain(|one| !is_reserved(&one.space.name));
        Ok(spaces)
    }

    fn marks(&self, space: &StoredSpace) -> Result<Vec<String>> {
        self.transaction.reader(space.clone()).marks(self.principal)
    }

    /// The first space that bears one of the `wanted` marks, and whose marks as a whole are acceptable.
    fn first(
        &self,
        wanted: impl IntoIterator<Item = String>,
        accepts: impl Fn(&[String]) -> bool,
    ) -> Result<Option<StoredSpace>> {
        for mark in wanted {
            if let Some(space) = self.first_of(self.marked(&mark)?, &accepts)? {
                return Ok(Some(space));
            }
        }
        Ok(None)
    }

    fn first_of(&self, spaces: Vec<StoredSpace>, accepts: impl Fn(&[String]) -> bool) -> Result<Option<StoredSpace>> {
        for space in spaces {
            if accepts(&self.marks(&space)?) {
                return Ok(Some(space));
            }
        }
        Ok(None)
    }

    /// The space that has been written to from this very place.
    fn bound(&self, project: &Project) -> Result<Option<StoredSpace>> {
        for place in project.places() {
            if let Some(space) = self.marked(&place)?.into_iter().next() {
                return Ok(Some(space));
            }
        }
        Ok(None)
    }

    /// The same clone, bound at a path from which it has since moved.
    fn was_bound_elsewhere(&self, project: &Project) -> Result<bool> {
        let place = project.place();
        let Some((birth, _)) = place_of(&place).filter(|(birth, _)| *birth != "0") else { return Ok(false) };
        let places =
            self.transaction.marks_starting_with(self.principal, &project.mark(PLACE, &format!("{birth}/")))?;
        Ok(places.iter().filter_map(|(mark, _)| place_of(mark)).any(|(_, path)| !path.exists()))
    }

    /// Finds the space of a project that has not been seen in this place.
    fn recognise(&self, project: &Project) -> Result<Option<StoredSpace>> {
        // A server may have been started in the folder before `git init` was run there.
        if project.is_plain_folder() && Repository::at(project.root()).is_some() {
            return Project::at(project.folder())?.find(self.transaction, self.principal);
        }
        project.check_trusted()?;
        if let Some(space) = self.by_repository(project)? {
            return Ok(Some(space));
        }
        // What it was before it became a repository, unless an earlier one at this path took that over.
        let is_taken =
            |mark: &String| place_of(mark).is_some_and(|(birth, path)| birth != "0" && path == project.home());
        if let Some(space) = self.first(project.plain_place(), |marks| !marks.iter().any(is_taken))? {
            return Ok(Some(space));
        }
        match self.of_unwritten_original(project)? {
            Some(space) => Ok(Some(space)),
            None => self.by_name(project),
        }
    }

    /// The space of a folder that has since become this one's repository, and has not written since.
    fn of_unwritten_original(&self, project: &Project) -> Result<Option<StoredSpace>> {
        if !project.is_repository() {
            return Ok(None);
        }
        let plain_places = self.transaction.marks_starting_with(self.principal, &project.mark(PLACE, "0/"))?;
        for (mark, _) in plain_places {
            let Some((_, path)) = place_of(&mark).filter(|(_, path)| Repository::at(path).is_some()) else { continue };
            if let Some(space) =
                self.first([mark.clone()], |marks| !marks.iter().any(|mark| is_repository_mark(mark)))?
                && let Ok(original) = Project::at(path)
                && project.deadline().into_iter().fold(original, Project::with_deadline).is_clone_of(project)
            {
                return Ok(Some(space));
            }
        }
        Ok(None)
    }

    fn by_repository(&self, project: &Project) -> Result<Option<StoredSpace>> {
        if let Some(space) = self.first(project.remote_mark().clone(), |_| true)? {
            return Ok(Some(space));
        }
        let address = project.remote_mark().as_deref().and_then(hosted);
        if let Some((_, own)) = &address {
            let known = self.transaction.marks_starting_with(self.principal, HOSTED)?.into_iter().map(|(mark, _)| mark);
            let on_same_path = known.filter(|mark| hosted(mark).is_some_and(|(_, other)| other.path == own.path));
            let own_marks: Vec<String> = project.marks().collect();
            if let Some(space) = self.first(on_same_path, |marks| share_an_address(&own_marks, marks) == Some(true))? {
                return Ok(Some(space));
            }
        } else if project.root_mark().is_none() && project.is_past_deadline() {
            return Err(Error::new(Code::InvalidProject, "git took too long to say which repository this is")
                .with_next("Run `keepsake remember` here once; the project is known from then on."));
        }
        // Repositories made from one template share a root commit, but not an address.
        let has_address = |marks: &[String]| marks.iter().any(|mark| mark.starts_with(HOSTED));
        self.first(project.root_mark().clone(), |marks| address.is_none() || !has_address(marks))
    }

    /// A name is enough only for a space that no repository claims, and whose folder has moved or is this one.
    fn by_name(&self, project: &Project) -> Result<Option<StoredSpace>> {
        let (name, may_have_moved) = (project.name(), project.is_known_by_folder_alone());
        let namesakes = [self.marked(&name_mark(name))?, self.transaction.spaces_named(self.principal, name)?].concat();
        self.first_of(namesakes, |marks| {
            marks.iter().all(|mark| match place_of(mark) {
                Some((_, path)) => path == project.home() || (may_have_moved && !path.exists()),
                None => mark.starts_with(NAME) || mark.starts_with(ORIGIN_MARK),
            })
        })
    }

    /// What a space that is bound here has yet to learn, since a first commit and a remote may come later.
    fn later_marks(&self, project: &Project, marks: &[String]) -> Result<Vec<String>> {
        let lacks = |kind| !marks.iter().any(|mark| mark.starts_with(kind));
        let mut later = Vec::new();
        // With a deadline, a history too long to walk would be tried again by every write.
        if lacks(ROOT) && project.deadline().is_none() {
            later.extend(project.root_mark().clone());
        }
        if lacks(HOSTED)
            && let Some(remote) = project.remote_mark()
            && self.marked(remote)?.is_empty()
        {
            later.extend([remote.clone(), name_mark(project.name())]);
        }
        Ok(later)
    }
}

impl Project {
    /// The submodule that the caller is in, if that has a binding of its own. Otherwise this project.
    pub(crate) fn in_effect(&self, transaction: &Transaction, principal: &str) -> Result<&Self> {
        let bindings = Bindings { transaction, principal };
        for submodule in self.submodules() {
            if bindings.bound(submodule)?.is_some() || bindings.was_bound_elsewhere(submodule)? {
                return Ok(submodule);
            }
        }
        Ok(self)
    }

    /// Whether a space with these marks is this project's, or no project's.
    pub(crate) fn suits(&self, marks: &[String]) -> bool {
        let mut places = self.submodules().iter().map(|submodule| submodule.place()).chain(self.places());
        !marks.iter().any(|mark| mark.starts_with(PLACE))
            || places.any(|place| marks.contains(&place))
            || self.plain_place().into_iter().chain(self.marks()).any(|mark| marks.contains(&mark))
            || share_an_address(&self.marks().collect::<Vec<_>>(), marks) == Some(true)
    }

    pub(crate) fn find(&self, transaction: &Transaction, principal: &str) -> Result<Option<StoredSpace>> {
        let (bindings, project) = (Bindings { transaction, principal }, self.in_effect(transaction, principal)?);
        match bindings.bound(project)? {
            Some(space) => Ok(Some(space)),
            None => bindings.recognise(project),
        }
    }

    /// Finds or creates the project's space, and leaves the marks by which it is found again.
    pub(crate) fn bind(
        &self,
        transaction: &Transaction,
        principal: &str,
        create: impl FnOnce(&str) -> Result<StoredSpace>,
    ) -> Result<StoredSpace> {
        let (bindings, project) = (Bindings { transaction, principal }, self.in_effect(transaction, principal)?);
        if bindings.bound(project)?.is_none() {
            transaction.lock_principal(principal)?;
        }
        let space = match project.find(transaction, principal)? {
            Some(space) => space,
            None => {
                let mut name = project.name().to_owned();
                for number in 2.. {
                    if transaction.spaces_named(principal, &name)?.is_empty() {
                        break;
                    }
                    name = format!("{}-{number}", project.name());
                }
                create(&name)?
            }
        };
        let marks = bindings.marks(&space)?;
        let new = match marks.contains(&project.place()) {
            true => bindings.later_marks(project, &marks)?,
            false => project.marks().chain([name_mark(project.name())]).collect(),
        };
        new.iter().try_for_each(|mark| transaction.add_mark(principal, &space, mark))?;
        Ok(space)
    }

    /// Binds the innermost repository here to `space`, and to no other.
    pub(super) fn link(&self, transaction: &Transaction, principal: &str, space: &StoredSpace) -> Result<()> {
        let project = self.submodules().first().map_or(self, |submodule| submodule);
        project.check_trusted()?;
        project.places().chain(project.marks()).try_for_each(|mark| transaction.remove_mark(principal, &mark))?;
        project.marks().try_for_each(|mark| transaction.add_mark(principal, space, &mark))
    }
}

impl Context<'_> {
    /// [`Project::in_effect`], for callers that hold no transaction or whose store is a server's.
    pub(crate) fn in_effect<'p>(&self, project: &'p std::sync::Arc<Project>) -> Result<&'p Project> {
        if project.submodules().is_empty() {
            return Ok(project);
        } else if self.engine.remote.is_none() {
            return project.in_effect(&self.engine.store.read()?, &self.principal);
        }
        let own = self.space_of(Target::Project(project.clone()));
        let mut submodules = project.submodules().iter().filter(|_| own.is_some());
        Ok(submodules.find(|&submodule| self.space_of(Target::Project(submodule.clone())) == own).unwrap_or(project))
    }

    /// Its id, if it exists.
    pub(crate) fn space_of(&self, target: Target) -> Option<String> {
        self.unkeyed().to(target).run(GetSpace::default()).ok().map(|found| found.space.id)
    }
}
