//! Spaces: listing, creating, renaming and linking them.

use keepsake_model::check::{self, NAME_BYTES};
use keepsake_model::{Code, Error, Result, Space, SpaceMark};
use keepsake_store::{SpaceReader, StoredSpace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::{Perform, Receipt};
use crate::core::place::{check_ordinary, require_existing};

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
    let counts = if counts { Some(reader.counts()?) } else { None };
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
            require_existing(reader)?;
            summarise(reader, self.counts)
        })
    }
}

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
        check_ordinary(self.name.trim())?;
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
        Ok(EnsuredSpace { space: context.note_space(stored).space, created })
    }
}

/// Gives your space another name. Its projects still find it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RenameSpace {
    pub name: String,
}

impl Perform for RenameSpace {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        check::text("name", &self.name, NAME_BYTES)?;
        let name = self.name.trim();
        let principal = &context.principal;
        context.writing(|writing| {
            writing.transaction.lock_principal(principal)?;
            let space = context.note_space(writing.open(&context.target, Need::Own)?);
            writing.once(&space, "", || {
                check_ordinary(name)?;
                check_ordinary(&space.space.name)?;
                let namesakes = writing.transaction.spaces_named(principal, name)?;
                if namesakes.iter().any(|other| other.space.id != space.space.id) {
                    let error = Error::new(Code::AlreadyExists, format!("a space named {name} exists"));
                    return Err(error.with_next("Choose another name, or merge the two."));
                }
                writing.transaction.add_mark(principal, &space, &SpaceMark::Name(space.space.name.to_owned()))?;
                let seq = writing.change(space.clone(), |writer| writer.rename(name))?;
                Ok(Receipt { id: space.space.id.clone(), seq, version: None })
            })
        })
    }
}

/// Makes this space the one for the project of the working directory. Nothing is moved.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LinkSpace {}

impl Perform for LinkSpace {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        let no_project =
            || Error::new(Code::InvalidProject, "this folder is no one project").with_next("Change into the project.");
        let project = context.here.as_ref().ok_or_else(no_project)?;
        context.writing(|writing| {
            let transaction = &writing.transaction;
            let principal = &context.principal;
            transaction.lock_principal(principal)?;
            let space = context.note_space(writing.open(&context.target, Need::Read)?);
            check_ordinary(&space.space.name)?;
            project.link(transaction, principal, &space)?;
            Ok(Receipt { id: space.space.id, seq: space.space.generation, version: None })
        })
    }
}
