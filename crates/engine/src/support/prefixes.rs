//! The start of an id, in place of all of it.
//!
//! Only opaque ids may be shortened. One that a caller has worded, such as `order-1`, must never find `order-10`.

use keepsake_model::{Code, Error, Result};

use super::ids::is_time_ordered;

/// Not counting a label, such as `obs-`.
const SHORTEST: usize = 4;
/// A UUID has 36 characters.
const LONGEST: usize = 35;
const MOST_SHOWN: usize = 8;

/// False if no id need be looked up, because none that may be shortened starts like this.
pub(crate) fn may_be_prefix(typed: &str) -> bool {
    (SHORTEST..=LONGEST).contains(&typed.len())
        && typed.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn is_opaque(id: &str) -> bool {
    let digits = id.replace('-', "");
    is_time_ordered(id) || (digits.len() >= 16 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Whether it has the form of an id that Keepsake makes.
pub(crate) fn is_labelled_or_opaque(word: &str) -> bool {
    is_opaque(word) || word.split_once('-').is_some_and(|(_, rest)| is_opaque(rest))
}

/// Whether `typed` may stand for `id`.
fn abbreviates(typed: &str, id: &str) -> bool {
    let label_bytes = match id.split_once('-') {
        _ if is_opaque(id) => 0,
        Some((label, rest)) if is_opaque(rest) => label.len() + 1,
        _ => return false,
    };
    typed.len() >= label_bytes + SHORTEST && id.starts_with(typed)
}

/// The one of `ids` that `typed` abbreviates, if there is any.
pub(crate) fn complete(typed: &str, mut ids: Vec<String>) -> Result<Option<String>> {
    ids.retain(|id| abbreviates(typed, id));
    if ids.len() > 1 {
        let more = if ids.len() > MOST_SHOWN { ", and more" } else { "" };
        ids.truncate(MOST_SHOWN);
        return Err(Error::new(Code::AmbiguousId, format!("several ids start with {typed}: {}{more}", ids.join(", "))));
    }
    Ok(ids.pop())
}

#[cfg(test)]
mod tests {
    use super::abbreviates;

    #[test]
    fn only_opaque_ids_are_abbreviated_and_never_by_their_label_alone() {
        for (typed, id) in [
            ("38ab", "38abz0123456789k"),
            ("obs-1a2b", "obs-1a2b3c4d5e6f7a8b"),
            ("task-38ab", "task-38abz0123456789k"),
            ("0193a1b2-7c", "0193a1b2-7cde-7f00-8abc-0123456789ab"),
        ] {
            assert!(abbreviates(typed, id), "{typed}");
        }
        for (typed, id) in [
            ("38a", "38abz0123456789k"),
            ("prompt", "prompt-1a2b3c4d5e6f7a8b"),
            ("obs-1", "obs-1a2b3c4d5e6f7a8b"),
            ("order-1", "order-10"),
            ("database", "databasepassword"),
            ("38ac", "38abz0123456789k"),
        ] {
            assert!(!abbreviates(typed, id), "{typed}");
        }
    }
}
