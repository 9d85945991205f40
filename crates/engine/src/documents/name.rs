//! A document's name, and the files that may hold it.

use keepsake_model::{Error, Result, check};
use unicode_normalization::{UnicodeNormalization, is_nfc};

pub(super) const INDEX: &str = "INDEX";
/// What a document's id is, before its name.
pub(super) const ID_PREFIX: &str = "doc:";

pub(super) fn id_of(name: &str) -> String {
    format!("{ID_PREFIX}{name}")
}

/// Some disks store an accent as a mark of its own, and a name must not depend on that.
pub(super) fn composed(text: &str) -> String {
    if is_nfc(text) { text.to_owned() } else { text.nfc().collect() }
}

pub(super) fn is_segment(segment: &str) -> bool {
    let is_refused = |c: char| c.is_control() || matches!(c, '/' | '\\' | ':');
    !segment.trim().is_empty() && !segment.starts_with('.') && segment.len() <= 240 && !segment.contains(is_refused)
}

pub(super) fn checked(field: &str, name: &str) -> Result<String> {
    check::text(field, name, 1024)?;
    // No name holds a colon, so the id in a citation can stand for one.
    let shown = check::preview(name, 100);
    let name = composed(name.strip_prefix(ID_PREFIX).unwrap_or(name));
    if !name.split('/').all(is_segment) {
        let next =
            "Use words with / between them. None may be empty, start with a dot, hold \\ or :, or pass 240 bytes.";
        return Err(Error::invalid(format!("{shown} cannot be a document's name")).with_next(next));
    }
    if name.ends_with("/INDEX") {
        return Err(Error::invalid(format!("{shown} is a directory's index")).with_next("Name the directory."));
    }
    Ok(name)
}

/// Documents travel with git, and one such name would break a teammate's checkout.
fn is_refused_by_windows(segment: &str) -> bool {
    let stem = segment.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_device = matches!(stem.as_str(), "con" | "prn" | "aux" | "nul")
        || matches!(stem.as_bytes(), [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']);
    is_device || segment.ends_with('.') || segment.contains(['<', '>', '"', '|', '?', '*'])
}

pub(super) fn checked_as_new(field: &str, typed: &str) -> Result<String> {
    let name = checked(field, typed)?;
    if typed.starts_with(ID_PREFIX) || name.split('/').any(|part| part != part.trim()) {
        return Err(Error::invalid(format!(
            "{field} may not hold a colon, nor a part that starts or ends with a space"
        )));
    }
    if name.split('/').any(is_refused_by_windows) {
        return Err(Error::invalid(format!("Windows cannot hold a file named {}", check::preview(&name, 100)))
            .with_next("Leave out < > \" | ? and *, a dot at the end of a part, and device names such as con."));
    }
    if let Some(last @ (INDEX | "SKILL")) = name.rsplit('/').next() {
        return Err(Error::invalid(format!("{last} is not a document's name")));
    }
    Ok(name)
}

/// A file's path in its store, without the extension. None if it is no document.
pub(super) fn stem(relative: &str) -> Option<&str> {
    let (stem, extension) = relative.split_at_checked(relative.len().checked_sub(3)?)?;
    let is_skill = stem == "SKILL" || stem.ends_with("/SKILL");
    (extension.eq_ignore_ascii_case(".md") && !is_skill).then_some(stem)
}

pub(super) fn is_index(stem: &str) -> bool {
    stem.rsplit('/').next() == Some(INDEX)
}

/// `prefix` is the store's namespace or plugin, or empty.
pub(super) fn of_stem(prefix: &str, stem: &str) -> String {
    match (prefix, composed(stem.strip_suffix("/INDEX").unwrap_or(stem))) {
        ("", own) => own,
        (prefix, _) if stem == INDEX => prefix.to_owned(),
        (prefix, own) => format!("{prefix}/{own}"),
    }
}
