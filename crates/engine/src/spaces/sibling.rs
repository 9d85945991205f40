//! Where the memory of a project that seems to have none may be.

use std::collections::HashMap;

use keepsake_model::Result;
use keepsake_store::Transaction;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::marks::{NAME, ROOT, hosted, parts, place_of};
use super::{Project, is_reserved};
use crate::Target;
use crate::call::Context;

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

impl Context<'_> {
    /// None unless the call's space is a project's and holds nothing.
    pub(crate) fn likely_sibling(&self) -> Result<Option<Sibling>> {
        let Target::Project(project) = &self.target else { return Ok(None) };
        let transaction = self.engine.store.read()?;
        if let Some(own) = project.find(&transaction, &self.principal)?
            && !transaction.reader(own).is_empty()?
        {
            return Ok(None);
        }
        sibling(project.in_effect(&transaction, &self.principal)?, &transaction, &self.principal)
    }
}

fn sibling(project: &Project, transaction: &Transaction, principal: &str) -> Result<Option<Sibling>> {
    let mut by_marks = HashMap::new();
    for (mark, space) in transaction.marks_starting_with(principal, "")? {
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

fn kinship(project: &Project, mark: &str) -> Option<Kinship> {
    if let Some((birth, path)) = place_of(mark) {
        return if path == project.home() || path == project.folder() {
            Some(Kinship::SameFolder)
        } else if project.is_plain_folder() {
            project.root().starts_with(path).then(|| Kinship::FolderAbove(path.iter().count()))
        } else {
            (project.is_repository() && birth == "0" && path.starts_with(project.root()))
                .then_some(Kinship::FolderBelow)
        };
    }
    let is_same_repository = if let Some((_, address)) = hosted(mark) {
        project.remote_mark().as_deref().and_then(hosted).is_some_and(|(_, own)| own.path == address.path)
    } else if let Some((_, commit)) = parts(ROOT, mark) {
        project.root_mark().as_deref().and_then(|own| parts(ROOT, own)).is_some_and(|(_, own)| own == commit)
    } else {
        return mark.strip_prefix(NAME).filter(|name| are_alike(project.name(), name)).map(|_| Kinship::Name);
    };
    is_same_repository.then_some(Kinship::Repository)
}

/// The same letters, or one name is the other with more words after it, as `shop-old` is.
fn are_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(str::to_lowercase);
    let [a, b] = [&a, &b]
        .map(|name| name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>());
    !a.is_empty() && !b.is_empty() && (a.concat() == b.concat() || a.starts_with(&b) || b.starts_with(&a))
}
