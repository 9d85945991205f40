use std::collections::{HashSet, VecDeque};

use super::{Change, Lookup, Premise, Versions};
use crate::Result;

/// Erases `targets`, and every record that rested on them in any version, however indirectly.
pub fn forget(lookup: &impl Lookup, targets: Vec<Premise>) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = VecDeque::from(targets);
    while let Some(premise) = pending.pop_front() {
        if seen.insert(premise.clone()) {
            pending.extend(lookup.dependents(&premise, Versions::Any)?.into_iter().map(Premise::Record));
            changes.push(Change::Erase(premise));
        }
    }
    Ok(changes)
}
