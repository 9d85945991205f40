//! From what a caller names to a space that it may use. This is the one access check.

use std::sync::Arc;

use keepsake_model::check::{self, NAME_BYTES};
use keepsake_model::{Code, Error, EventKind, Result, Space, SpaceStatus};
use keepsake_store::{SpaceReader, StoredSpace, Transaction};

use super::Project;
use crate::call::Context;
use crate::operation::nearest;

/// The space that a call works in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Target {
    /// For operations that need no space.
    None,
    /// An id, or an unambiguous name, of a space that exists.
    Existing(String),
    /// The same, but a write creates a space of this name if there is none.
    Name(String),
    /// The space of a project. A write creates it, and until then it reads as empty.
    Project(Arc<Project>),
}

impl Context<'_> {
    pub(crate) fn find_space(&self, transaction: &Transaction) -> Result<StoredSpace> {
        match &self.target {
            Target::None => Err(Error::new(Code::SpaceRequired, "this operation needs a space")),
            Target::Existing(name) | Target::Name(name) => match self.find_named(transaction, name)? {
                Some(space) => Ok(space),
                None => {
                    let known = transaction.spaces(&self.principal)?;
                    let hint = nearest(name, known.iter().map(|known| known.space.name.as_str()));
                    Err(Error::new(Code::SpaceNotFound, format!("no space has the id or name {name}{hint}")))
                }
            },
            Target::Project(project) => Ok(project.find(transaction, &self.principal)?.unwrap_or_else(|| {
                let mut unborn = StoredSpace::default();
                unborn.space.name = project.name().to_owned();
                unborn
            })),
        }
    }

    pub(crate) fn find_or_create_space(&self, transaction: &Transaction) -> Result<StoredSpace> {
        match &self.target {
            Target::Name(name) => match self.find_named(transaction, name)? {
                Some(space) => Ok(space),
                None => self.create_space(transaction, name.trim()),
            },
            Target::Project(project) => {
                project.bind(transaction, &self.principal, |name| self.create_space(transaction, name))
            }
            Target::None | Target::Existing(_) => self.find_space(transaction),
        }
    }

    fn find_named(&self, transaction: &Transaction, name: &str) -> Result<Option<StoredSpace>> {
        check::text("the space's name", name, NAME_BYTES)?;
        let name = name.trim();
        if let Some(found) = transaction.space(name)?.filter(|found| found.space.owner_id == self.principal) {
            if found.space.status == SpaceStatus::Forgotten {
                return Err(Error::new(Code::SpaceForgotten, format!("space {name} was forgotten")));
            }
            return Ok(Some(found));
        }
        let mut named = transaction.spaces_named(&self.principal, name)?;
        if named.is_empty() {
            // Project names are lower case, but their folders need not be.
            named = transaction.spaces_named(&self.principal, &name.to_lowercase())?;
        }
        if named.len() > 1 {
            let ids: Vec<&str> = named.iter().take(20).map(|found| found.space.id.as_str()).collect();
            return Err(Error::new(
                Code::AmbiguousSpace,
                format!("several spaces are named {name}: {}", ids.join(", ")),
            )
            .with_next("Name one by its id."));
        }
        Ok(named.pop())
    }

    pub(crate) fn create_space(&self, transaction: &Transaction, name: &str) -> Result<StoredSpace> {
        let stamp = self.stamp();
        let (id, owner_id) = (self.engine.new_id(), self.principal.clone());
        let space = Space { id, owner_id, name: name.to_owned(), created_at: stamp.at, ..Space::default() };
        let mut writer = transaction.writer(transaction.insert_space(space)?, stamp);
        writer.log_about_space(EventKind::SpaceCreated)?;
        writer.finish()
    }
}

/// For operations that make no sense on a project that has no space yet.
pub(crate) fn require_existing(reader: &SpaceReader) -> Result<()> {
    if reader.stored().exists() {
        return Ok(());
    }
    Err(Error::new(Code::SpaceNotFound, format!("nothing is stored for the project {} yet", reader.space().name)))
}
