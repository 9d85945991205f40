//! *Marks*: what a space keeps of its project, to be found by.
//!
//! Those of places, remotes and root commits read `KIND:SUGGESTED_NAME/VALUE`. A place's value is `BIRTH/PATH`, where a
//! plain folder's birth is 0.

use std::path::Path;

use keepsake_store::ORIGIN_MARK;

use super::address::Hosted;

pub(super) const PLACE: &str = "place:";
pub(super) const HOSTED: &str = "hosted:";
pub(super) const CLONED: &str = "cloned:";
pub(super) const ROOT: &str = "root:";
pub(super) const NAME: &str = "name:";

/// Finds a space by a name that it once had, or that its project has.
pub(crate) fn name_mark(name: &str) -> String {
    format!("{NAME}{name}")
}

pub(crate) fn origin_mark(space_id: &str) -> String {
    format!("{ORIGIN_MARK}{space_id}")
}

/// The other space is this one's counterpart in another store, and not merely a part of it, so they are erased together.
pub(crate) fn twin_mark(space_id: &str) -> String {
    origin_mark(&format!("={space_id}"))
}

/// Borne by a space that is gone because it was merged into another.
pub(crate) fn merged_mark() -> String {
    origin_mark("!merged")
}

/// Borne by a space that was forgotten, whatever copies of it remain.
pub(crate) fn erased_mark() -> String {
    origin_mark("!erased")
}

pub(crate) fn is_repository_mark(mark: &str) -> bool {
    [HOSTED, CLONED, ROOT].iter().any(|kind| mark.starts_with(kind))
}

/// The suggested name and the value, if the mark is of this kind.
pub(super) fn parts<'a>(kind: &str, mark: &'a str) -> Option<(&'a str, &'a str)> {
    mark.strip_prefix(kind)?.split_once('/')
}

/// The birth and the path.
pub(super) fn place_of(mark: &str) -> Option<(&str, &Path)> {
    parts(PLACE, mark)?.1.split_once('/').map(|(birth, path)| (birth, Path::new(path)))
}

/// The suggested name and the address.
pub(super) fn hosted(mark: &str) -> Option<(&str, Hosted)> {
    parts(HOSTED, mark).map(|(suggested, address)| (suggested, Hosted::parse(address)))
}

/// None if either side has no root commit.
fn share_a_root(a: &[String], b: &[String]) -> Option<bool> {
    let both_have = [a, b].iter().all(|marks| marks.iter().any(|mark| mark.starts_with(ROOT)));
    both_have.then(|| a.iter().any(|mark| mark.starts_with(ROOT) && b.contains(mark)))
}

/// Whether two addresses have one path, and either alike hosts or one history. None if either side has no address.
pub(super) fn share_an_address(a: &[String], b: &[String]) -> Option<bool> {
    let roots = share_a_root(a, b);
    let [a, b] = [a, b].map(|marks| marks.iter().filter_map(|mark| hosted(mark)).collect::<Vec<_>>());
    let are_one = |(name, one): &(&str, Hosted), (other_name, other): &(&str, Hosted)| {
        // An alias may stand for any host, so it takes two histories to tell it from one.
        let is_one_history = roots.unwrap_or(one.is_alias() != other.is_alias());
        name == other_name && one.path == other.path && (is_one_history || one.has_host_like(other))
    };
    (!a.is_empty() && !b.is_empty()).then(|| a.iter().any(|one| b.iter().any(|other| are_one(one, other))))
}

/// False if the marks are those of two repositories. Forks, and ones made from one template, share a root but not a path.
pub(crate) fn are_one_repository(a: &[String], b: &[String]) -> bool {
    share_an_address(a, b).or_else(|| share_a_root(a, b)).unwrap_or(true)
}
