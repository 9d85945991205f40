//! Spaces: listing and creating them, and finding the one that a call means.

mod address;
mod binding;
mod git;
mod global;
mod marks;
mod mend;
mod project;
mod repository;
mod sibling;
mod target;

use keepsake_model::check::{self, NAME_BYTES};
use keepsake_model::{Result, Space};
use keepsake_store::{SpaceReader, StoredSpace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub(crate) use global::GLOBAL_SPACE;
pub(crate) use marks::{
    are_one_repository, erased_mark, is_repository_mark, merged_mark, name_mark, origin_mark, twin_mark,
};
pub use mend::{LinkSpace, MergeSpace, RenameSpace};
pub(crate) use mend::{check_mergeable, is_reserved, merge};
pub use project::Project;
pub(crate) use project::ProjectCard;
pub use project::normalise;
pub(crate) use repository::{Repository, dotfiles_above};
pub use sibling::Sibling;
pub use target::Target;

use crate::Receipt;
use crate::call::Context;
use crate::operation::Perform;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SpaceSummary {
    #[serde(flatten)]
    pub space: Space,
    /// How many sources search can find, if `counts` was asked for.
    pub sources: Option<usize>,
    pub records: Option<usize>,
}

fn summarise(reader: &SpaceReader, counts: bool) -> Result<SpaceSummary> {
    let counts = counts.then(|| reader.counts()).transpose()?;
    Ok(SpaceSummary {
        space: reader.space().clone(),
        sources: counts.map(|c| c.sources),
        records: counts.map(|c| c.records),
    })
}

/// Lists the spaces that you can read, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Spaces {
    /// Also count what each holds.
    #[serde(default)]
    pub counts: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SpaceList {
    pub spaces: Vec<SpaceSummary>,
}

impl Perform for Spaces {
    type Output = SpaceList;

    fn perform(self, context: &Context) -> Result<SpaceList> {
        let transaction = context.engine.store.read()?;
        let spaces = transaction.spaces(&context.principal)?.into_iter();
        Ok(SpaceList {
            spaces: spaces.map(|space| summarise(&transaction.reader(space), self.counts)).collect::<Result<_>>()?,
        })
    }
}

/// Describes the space.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetSpace {
    /// Also count what it holds.
    #[serde(default)]
    pub counts: bool,
}

impl Perform for GetSpace {
    type Output = SpaceSummary;

    fn perform(self, context: &Context) -> Result<SpaceSummary> {
        context.read(|reader| {
            target::require_existing(reader)?;
            summarise(reader, self.counts)
        })
    }
}

pub(crate) use target::require_existing;

/// Creates an empty space. Names may repeat.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CreateSpace {
    pub name: String,
}

impl Perform for CreateSpace {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        check::text("name", &self.name, NAME_BYTES)?;
        // A second space of that name would leave no way to tell which is meant.
        mend::check_ordinary(self.name.trim())?;
        context.writing(|writing| {
            writing.transaction.lock_principal(&context.principal)?;
            writing.once(&StoredSpace::default(), "", || {
                let Space { id, generation, .. } = writing.create_space(&context.principal, self.name.trim())?.space;
                Ok(Receipt { id, seq: generation, version: None })
            })
        })
    }
}

/// Gets your space of this name, or creates it: one for each customer, say. It needs no key.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct EnsureSpace {
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EnsuredSpace {
    #[serde(flatten)]
    pub space: Space,
    pub created: bool,
}

impl Perform for EnsureSpace {
    type Output = EnsuredSpace;

    fn perform(self, context: &Context) -> Result<EnsuredSpace> {
        check::text("name", &self.name, NAME_BYTES)?;
        let (stored, created) =
            context.writing(|writing| writing.ensure_space(&context.principal, self.name.trim()))?;
        Ok(EnsuredSpace { space: context.note(stored).space, created })
    }
}
