//! Whether two sets of marks are those of one repository. Addresses are made alike only here, as they are compared.

use keepsake_model::SpaceMark;

use super::address::HostedAddress;

pub(super) fn address_of(mark: &SpaceMark) -> Option<HostedAddress> {
    if let SpaceMark::Hosted(mark) = mark { Some(HostedAddress::parse(&mark.value)) } else { None }
}

pub(super) fn has_address(marks: &[SpaceMark]) -> bool {
    marks.iter().any(|mark| matches!(mark, SpaceMark::Hosted(_)))
}

pub(super) fn has_root(marks: &[SpaceMark]) -> bool {
    marks.iter().any(|mark| matches!(mark, SpaceMark::Root(_)))
}

/// None if either side has no root commit.
fn share_a_root(a: &[SpaceMark], b: &[SpaceMark]) -> Option<bool> {
    if !has_root(a) || !has_root(b) {
        return None;
    }
    Some(a.iter().any(|mark| matches!(mark, SpaceMark::Root(_)) && b.contains(mark)))
}

/// Whether two addresses have one path, and either alike hosts or one history. None if either side has no address.
pub(super) fn share_an_address(a: &[SpaceMark], b: &[SpaceMark]) -> Option<bool> {
    if !has_address(a) || !has_address(b) {
        return None;
    }
    let roots = share_a_root(a, b);
    let are_one = |ours: &SpaceMark, theirs: &SpaceMark| {
        let (SpaceMark::Hosted(ours), SpaceMark::Hosted(theirs)) = (ours, theirs) else { return false };
        let one = HostedAddress::parse(&ours.value);
        let other = HostedAddress::parse(&theirs.value);
        // An alias may stand for any host, so it takes two histories to tell it from one.
        let is_one_history = roots.unwrap_or(one.is_alias() != other.is_alias());
        ours.suggested_name == theirs.suggested_name
            && one.path == other.path
            && (is_one_history || one.has_host_like(&other))
    };
    Some(a.iter().any(|ours| b.iter().any(|theirs| are_one(ours, theirs))))
}

/// False if the marks are those of two repositories. Forks, and ones made from one template, share a root but not a path.
pub(crate) fn are_one_repository(a: &[SpaceMark], b: &[SpaceMark]) -> bool {
    share_an_address(a, b).or_else(|| share_a_root(a, b)).unwrap_or(true)
}
