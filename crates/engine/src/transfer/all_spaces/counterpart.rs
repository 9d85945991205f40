//! Finding the space here that stands for one in an export.

use keepsake_model::{Result, SpaceMark, SpaceStatus};
use keepsake_store::{StoredSpace, Transaction};

use crate::core::access::Need;
use crate::core::place::{Target, are_one_repository};
use crate::core::writing::Writing;

/// The caller's spaces, active or not, that are the same space as one in an export.
struct Twins {
    /// The export came from this store, or from a copy of it.
    by_id: Option<StoredSpace>,
    /// An earlier import paired the two.
    by_mark: Option<StoredSpace>,
}

impl Twins {
    fn of(writing: &Writing, id: &str) -> Result<Self> {
        let transaction = &writing.transaction;
        let principal = &writing.context.principal;
        let is_own = |one: &StoredSpace| one.space.owner_id == *principal;
        let by_id = transaction.space(id)?.filter(is_own);
        let by_mark = transaction.spaces_marked(principal, &SpaceMark::Twin(id.to_owned()))?.into_iter().find(is_own);
        Ok(Self { by_id, by_mark })
    }
}

/// Its twin, or else the space of the same repository, or else a new one. It may have been forgotten here.
pub(super) fn counterpart(writing: &Writing, id: &str, name: &str, marks: &[SpaceMark]) -> Result<StoredSpace> {
    let transaction = &writing.transaction;
    let principal = writing.context.principal.as_str();
    // A copy made with plain `import` shares its original's origin, so only a space's twins stand for it.
    for id in [id].into_iter().chain(marks.iter().filter_map(|mark| mark.twin())) {
        let twins = Twins::of(writing, id)?;
        let Some(twin) = twins.by_id.or(twins.by_mark) else { continue };
        if twin.space.status == SpaceStatus::Active {
            return Ok(twin);
        }
        return Ok(successor(transaction, principal, &twin)?.unwrap_or(twin));
    }

    let namesakes = transaction.spaces_named(principal, name)?;
    let is_name_free = namesakes.is_empty();
    let mut candidates = Vec::new();
    for mark in marks.iter().filter(|mark| mark.is_repository()) {
        candidates.extend(transaction.spaces_marked(principal, mark)?);
    }
    for candidate in candidates.into_iter().chain(namesakes) {
        let own_marks = transaction.reader(candidate.clone()).marks(principal)?;
        if candidate.space.owner_id == principal && are_one_repository(marks, &own_marks) {
            return Ok(candidate);
        }
    }

    if is_name_free {
        return writing.create_space(principal, name);
    }
    let suffix = &id[id.ceil_char_boundary(id.len().saturating_sub(4))..];
    writing.create_space(principal, &format!("{name}-{suffix}"))
}

/// The twin of a space that the export says has gone, unless it has gone here too.
pub(super) fn open_twin(writing: &Writing, id: &str) -> Result<Option<StoredSpace>> {
    let twins = Twins::of(writing, id)?;
    match twins.by_mark.or(twins.by_id) {
        Some(twin) => open_unless_forgotten(writing, twin),
        None => Ok(None),
    }
}

pub(super) fn open_unless_forgotten(writing: &Writing, stored: StoredSpace) -> Result<Option<StoredSpace>> {
    if stored.space.status != SpaceStatus::Active {
        return Ok(None);
    }
    Ok(Some(writing.open(&Target::Existing(stored.space.id), Need::Own)?))
}

/// The caller's space in which one that was merged away lives on.
pub(super) fn successor(transaction: &Transaction, principal: &str, gone: &StoredSpace) -> Result<Option<StoredSpace>> {
    if transaction.reader(gone.clone()).marks(principal)?.contains(&SpaceMark::Erased) {
        return Ok(None);
    }
    let descendants = transaction.spaces_marked(principal, &SpaceMark::Origin(gone.space.id.to_owned()))?;
    Ok(descendants.into_iter().find(|one| one.space.owner_id == principal && one.space.status == SpaceStatus::Active))
}
