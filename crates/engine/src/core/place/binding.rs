//! From a project to its space. Its location is checked first, so that a read runs git only in a folder not seen before.

use std::path::Path;
use std::sync::Arc;

use keepsake_model::{Code, Error, Location, MarkFilter, Result, SpaceMark};
use keepsake_store::{StoredSpace, Transaction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::marks::{address_of, has_address, has_root, share_an_address};
use super::project::Project;
use super::repository::Repository;
use super::reserved::is_reserved;
use super::target::Target;
use crate::core::context::Context;
use crate::core::operation::Perform;

/// One principal's bindings.
struct Bindings<'a> {
    transaction: &'a Transaction<'a>,
    principal: &'a str,
}

impl Bindings<'_> {
    /// Global notes and journals are no project's, whatever marks they bear.
    fn marked(&self, mark: &SpaceMark) -> Result<Vec<StoredSpace>> {
        let mut spaces = self.transaction.spaces_marked(self.principal, mark)?;
        spaces.retain(|one| !is_reserved(&one.space.name));
        Ok(spaces)
    }

    fn marks(&self, space: &StoredSpace) -> Result<Vec<SpaceMark>> {
        self.transaction.reader(space.clone()).marks(self.principal)
    }

    /// Where projects that ask for the same name as this one, and have this birth, are bound.
    fn locations(&self, like: &Location, birth: u128) -> Result<Vec<Location>> {
        let filter = MarkFilter::Locations { suggested_name: &like.suggested_name, birth };
        let marks = self.transaction.marks_of_principal(self.principal, filter)?;
        Ok(marks.iter().filter_map(|(mark, _)| mark.location().cloned()).collect())
    }

    /// The first space that bears one of the `wanted` marks, and whose marks as a whole are acceptable.
    fn first(
        &self,
        wanted: impl IntoIterator<Item = SpaceMark>,
        accepts: impl Fn(&[SpaceMark]) -> bool,
    ) -> Result<Option<StoredSpace>> {
        for mark in wanted {
            if let Some(space) = self.first_of(self.marked(&mark)?, &accepts)? {
                return Ok(Some(space));
            }
        }
        Ok(None)
    }

    fn first_of(
        &self,
        spaces: Vec<StoredSpace>,
        accepts: impl Fn(&[SpaceMark]) -> bool,
    ) -> Result<Option<StoredSpace>> {
        for space in spaces {
            if accepts(&self.marks(&space)?) {
                return Ok(Some(space));
            }
        }
        Ok(None)
    }

    /// The space that has been written to from this very location.
    fn bound(&self, project: &Project) -> Result<Option<StoredSpace>> {
        for mark in project.location_marks() {
            if let Some(space) = self.marked(&mark)?.into_iter().next() {
                return Ok(Some(space));
            }
        }
        Ok(None)
    }

    /// The same clone, bound at a path from which it has since moved.
    fn was_bound_elsewhere(&self, project: &Project) -> Result<bool> {
        let location = project.location();
        if location.birth == 0 {
            return Ok(false);
        }
        Ok(self.locations(&location, location.birth)?.iter().any(|earlier| !Path::new(&earlier.path).exists()))
    }

    /// Which of the submodules that the caller is in has a binding of its own, from the innermost.
    fn bound_submodule(&self, project: &Project) -> Result<Option<usize>> {
        for (at, submodule) in project.submodules().iter().enumerate() {
            if self.bound(submodule)?.is_some() || self.was_bound_elsewhere(submodule)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// Finds the space of a project that has not been seen in this location.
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
        let is_taken = |marks: &[SpaceMark]| {
            let mut locations = marks.iter().filter_map(SpaceMark::location);
            locations.any(|location| location.birth != 0 && Path::new(&location.path) == project.home())
        };
        if let Some(space) = self.first(project.plain_folder_mark(), |marks| !is_taken(marks))? {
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
        for plain in self.locations(&project.location(), 0)? {
            let path = Path::new(&plain.path);
            if Repository::at(path).is_none() {
                continue;
            }
            let has_no_repository = |marks: &[SpaceMark]| !marks.iter().any(SpaceMark::is_repository);
            let Some(space) = self.first([SpaceMark::Location(plain.clone())], has_no_repository)? else { continue };
            let Ok(mut original) = Project::at(path) else { continue };
            if let Some(deadline) = project.deadline() {
                original = original.with_deadline(deadline);
            }
            if original.is_clone_of(project) {
                return Ok(Some(space));
            }
        }
        Ok(None)
    }

    fn by_repository(&self, project: &Project) -> Result<Option<StoredSpace>> {
        if let Some(space) = self.first(project.remote_mark().cloned(), |_| true)? {
            return Ok(Some(space));
        }
        let address = project.hosted_address();
        if let Some(own) = &address {
            let known = self.transaction.marks_of_principal(self.principal, MarkFilter::Hosted)?;
            let known = known.into_iter().map(|(mark, _)| mark);
            let on_same_path = known.filter(|mark| address_of(mark).is_some_and(|other| other.path == own.path));
            let own_marks = project.marks();
            if let Some(space) = self.first(on_same_path, |marks| share_an_address(&own_marks, marks) == Some(true))? {
                return Ok(Some(space));
            }
        } else if project.root_mark().is_none() && project.is_past_deadline() {
            return Err(Error::new(Code::InvalidProject, "git took too long to say which repository this is")
                .with_next("Run `keepsake remember` here once; the project is known from then on."));
        }
        // Repositories made from one template share a root commit, but not an address.
        self.first(project.root_mark().cloned(), |marks| address.is_none() || !has_address(marks))
    }

    /// A name is enough only for a space that no repository claims, and whose folder has moved or is this one.
    fn by_name(&self, project: &Project) -> Result<Option<StoredSpace>> {
        let may_have_moved = project.is_known_by_folder_alone();
        let mut namesakes = self.marked(&project.name_mark())?;
        namesakes.extend(self.transaction.spaces_named(self.principal, project.name())?);
        self.first_of(namesakes, |marks| {
            marks.iter().all(|mark| match mark {
                SpaceMark::Location(location) => {
                    let path = Path::new(&location.path);
                    path == project.home() || (may_have_moved && !path.exists())
                }
                SpaceMark::Name(_) => true,
                _ => mark.is_descent(),
            })
        })
    }

    /// What a space that is bound here has yet to learn, since a first commit and a remote may come later.
    fn later_marks(&self, project: &Project, marks: &[SpaceMark]) -> Result<Vec<SpaceMark>> {
        let mut later = Vec::new();
        // With a deadline, a history too long to walk would be tried again by every write.
        if !has_root(marks)
            && project.deadline().is_none()
            && let Some(root) = project.root_mark()
        {
            later.push(root.clone());
        }
        if !has_address(marks)
            && let Some(remote) = project.remote_mark()
            && self.marked(remote)?.is_empty()
        {
            later.extend([remote.clone(), project.name_mark()]);
        }
        Ok(later)
    }

    /// The project's name, with a number after it if another space has that.
    fn free_name(&self, project: &Project) -> Result<String> {
        let mut name = project.name().to_owned();
        let mut number = 1;
        while !self.transaction.spaces_named(self.principal, &name)?.is_empty() {
            number += 1;
            name = format!("{}-{number}", project.name());
        }
        Ok(name)
    }
}

impl Project {
    /// The submodule that the caller is in, if that has a binding of its own. Otherwise this project.
    pub(crate) fn in_effect(&self, transaction: &Transaction, principal: &str) -> Result<&Self> {
        match (Bindings { transaction, principal }).bound_submodule(self)? {
            Some(at) => Ok(&self.submodules()[at]),
            None => Ok(self),
        }
    }

    /// Whether a space with these marks is this project's, or no project's.
    pub(crate) fn suits(&self, marks: &[SpaceMark]) -> bool {
        if marks.iter().all(|mark| mark.location().is_none()) {
            return true;
        }
        let of_submodules = self.submodules().iter().map(|submodule| SpaceMark::Location(submodule.location()));
        let mut locations = of_submodules.chain(self.location_marks()).chain(self.plain_folder_mark());
        if locations.any(|location| marks.contains(&location)) {
            return true;
        }
        // These take git to find, so they come last.
        let own = self.marks();
        own.iter().any(|mark| marks.contains(mark)) || share_an_address(&own, marks) == Some(true)
    }

    pub(crate) fn find(&self, transaction: &Transaction, principal: &str) -> Result<Option<StoredSpace>> {
        let bindings = Bindings { transaction, principal };
        let project = self.in_effect(transaction, principal)?;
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
        let bindings = Bindings { transaction, principal };
        let project = self.in_effect(transaction, principal)?;
        let mut found = bindings.bound(project)?;
        if found.is_none() {
            transaction.lock_principal(principal)?;
            // Whoever held the lock may have bound it.
            found = project.find(transaction, principal)?;
        }
        let space = match found {
            Some(space) => space,
            None => create(&bindings.free_name(project)?)?,
        };
        let marks = bindings.marks(&space)?;
        let new = if marks.contains(&SpaceMark::Location(project.location())) {
            bindings.later_marks(project, &marks)?
        } else {
            [project.marks(), vec![project.name_mark()]].concat()
        };
        for mark in &new {
            transaction.add_mark(principal, &space, mark)?;
        }
        Ok(space)
    }

    /// Binds the innermost repository here to `space`, and to no other.
    pub(crate) fn link(&self, transaction: &Transaction, principal: &str, space: &StoredSpace) -> Result<()> {
        let project = self.submodules().first().map_or(self, |submodule| submodule);
        project.check_trusted()?;
        let marks = project.marks();
        for mark in project.location_marks().iter().chain(&marks) {
            transaction.remove_mark(principal, mark)?;
        }
        for mark in &marks {
            transaction.add_mark(principal, space, mark)?;
        }
        Ok(())
    }
}

/// [`Project::in_effect`], for a caller that holds no transaction.
pub(crate) fn project_in_effect<'p>(context: &Context, project: &'p Arc<Project>) -> Result<&'p Arc<Project>> {
    if project.submodules().is_empty() {
        return Ok(project);
    }
    let bound = context.within(Target::Project(Arc::clone(project)), |context| context.at_store(BoundSubmodule {}))?;
    Ok(bound.and_then(|at| project.submodules().get(at)).unwrap_or(project))
}

/// Says which of the submodules that the caller is in has a binding of its own, from the innermost.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct BoundSubmodule {}

impl Perform for BoundSubmodule {
    type Output = Option<usize>;

    fn perform(self, context: &Context) -> Result<Option<usize>> {
        let Some(project) = context.project() else { return Ok(None) };
        let transaction = context.engine.store.read()?;
        Bindings { transaction: &transaction, principal: &context.principal }.bound_submodule(project)
    }
}
