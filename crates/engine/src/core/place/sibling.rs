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
enum SiblingMatch {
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
        *best = match_of(project, &mark).max(*best);
    }
    let spaces = transaction.spaces(principal)?.into_iter().filter(|one| !is_reserved(&one.space.name));
    let mut matches = Vec::new();
    for one in spaces {
        let mut best = by_marks.remove(&one.space.id).flatten();
        // Anyone can name a space and share it, so only the caller's own names count.
        if one.space.owner_id == principal && are_alike(project.name(), &one.space.name) {
            best = best.max(Some(SiblingMatch::Name));
        }
        if let Some(best) = best {
            matches.push((best, one));
        }
    }
    matches.sort_by_key(|(strength, _)| std::cmp::Reverse(*strength));
    for (_, one) in matches {
        if !transaction.reader(one.clone()).is_empty()? {
            return Ok(Some(Sibling { id: one.space.id, name: one.space.name }));
        }
    }
    Ok(None)
}

fn match_of(project: &Project, mark: &SpaceMark) -> Option<SiblingMatch> {
    match mark {
        SpaceMark::Location(location) => match_of_folders(project, location),
        SpaceMark::Hosted(_) => {
            (project.hosted_address()?.path == address_of(mark)?.path).then_some(SiblingMatch::Repository)
        }
        SpaceMark::Root(root) => matches!(project.root_mark(), Some(SpaceMark::Root(own)) if own.value == root.value)
            .then_some(SiblingMatch::Repository),
        SpaceMark::Name(name) => are_alike(project.name(), name).then_some(SiblingMatch::Name),
        _ => None,
    }
}

fn match_of_folders(project: &Project, location: &Location) -> Option<SiblingMatch> {
    let path = Path::new(&location.path);
    if path == project.home() || path == project.folder() {
        Some(SiblingMatch::SameFolder)
    } else if project.is_plain_folder() && project.root().starts_with(path) {
        Some(SiblingMatch::FolderAbove(path.iter().count()))
    } else if project.is_repository() && location.birth == 0 && path.starts_with(project.root()) {
        Some(SiblingMatch::FolderBelow)
    } else {
        None
    }
}

fn words_in(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// The same letters, or one name is the other with more words after it, as `shop-old` is.
fn are_alike(a: &str, b: &str) -> bool {
    let a = a.to_lowercase();
    let b = b.to_lowercase();
    let a = words_in(&a);
    let b = words_in(&b);
    !a.is_empty() && !b.is_empty() && (a.concat() == b.concat() || a.starts_with(&b) || b.starts_with(&a))
}
