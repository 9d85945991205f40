//! Where the memory of a project that seems to have none may be.

use std::collections::HashMap;
use std::path::Path;

use keepsake_model::{Location, MarkFilter, Result, SpaceMark};
use keepsake_store::Transaction;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use super::marks::address_of;
use super::reserved::is_reserved;
use super::target::Target;
use crate::core::context::Context;

/// A space that is not empty, and whose project has the same history, a folder nearby or a like name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sibling {
    pub id: String,
    pub name: String,
}

impl Sibling {
    /// The arguments of the command that makes it the project's space. `own` is the id of the one it has, or empty.
    #[doc(hidden)]
    pub fn joining(&self, own: &str) -> String {
        if own.is_empty() { format!("spaces link {}", self.id) } else { format!("spaces merge {own} {}", self.id) }
    }
}

/// From the weakest sign to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    /// With the depth of the folder, so that the nearest wins.
    FolderAbove(usize),
    Name,
    FolderBelow,
    Repository,
    SameFolder,
}

/// None unless the call's space is a project's and holds nothing.
pub(crate) fn likely_sibling(context: &Context) -> Result<Option<Sibling>> {
    let Target::Project(project) = &context.target else { return Ok(None) };
    let transaction = context.engine.store.read()?;
    if let Some(own) = project.find(&transaction, &context.principal)?
        && !transaction.reader(own).is_empty()?
    {
        return Ok(None);
    }
    sibling(project.in_effect(&transaction, &context.principal)?, &transaction, &context.principal)
}

fn sibling(project: &Project, transaction: &Transaction, principal: &str) -> Result<Option<Sibling>> {
    let mut by_marks = HashMap::new();
    for (mark, space) in transaction.marks_of_principal(principal, MarkFilter::All)? {
        let best = by_marks.entry(space).or_insert(None);
        *best = kinship(project, &mark).max(*best);
    }
    let spaces = transaction.spaces(principal)?.into_iter().filter(|one| !is_reserved(&one.space.name));
    let mut kin: Vec<_> = spaces
        .filter_map(|one| {
            // Anyone can name a space and share it, so only the caller's own names count.
            let is_namesake = one.space.owner_id == principal && are_alike(project.name(), &one.space.name);
            Some((by_marks.remove(&one.space.id).flatten().max(is_namesake.then_some(Kinship::Name))?, one))
        })
        .collect();
    kin.sort_by_key(|(kinship, _)| std::cmp::Reverse(*kinship));
    for (_, one) in kin {
        if !transaction.reader(one.clone()).is_empty()? {
            return Ok(Some(Sibling { id: one.space.id, name: one.space.name }));
        }
    }
    Ok(None)
}

fn kinship(project: &Project, mark: &SpaceMark) -> Option<Kinship> {
    match mark {
        SpaceMark::Location(location) => kinship_of_folders(project, location),
        SpaceMark::Hosted(_) => {
            (project.hosted_address()?.path == address_of(mark)?.path).then_some(Kinship::Repository)
        }
        SpaceMark::Root(root) => matches!(project.root_mark(), Some(SpaceMark::Root(own)) if own.value == root.value)
            .then_some(Kinship::Repository),
        SpaceMark::Name(name) => are_alike(project.name(), name).then_some(Kinship::Name),
        _ => None,
    }
}

fn kinship_of_folders(project: &Project, location: &Location) -> Option<Kinship> {
    let path = Path::new(&location.path);
    if path == project.home() || path == project.folder() {
        Some(Kinship::SameFolder)
    } else if project.is_plain_folder() && project.root().starts_with(path) {
        Some(Kinship::FolderAbove(path.iter().count()))
    } else if project.is_repository() && location.birth == 0 && path.starts_with(project.root()) {
        Some(Kinship::FolderBelow)
    } else {
        None
    }
}

/// The same letters, or one name is the other with more words after it, as `shop-old` is.
fn are_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(str::to_lowercase);
    let [a, b] = [&a, &b]
        .map(|name| name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>());
    !a.is_empty() && !b.is_empty() && (a.concat() == b.concat() || a.starts_with(&b) || b.starts_with(&a))
}
