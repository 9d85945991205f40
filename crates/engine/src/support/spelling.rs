//! Offering the name that a typing mistake was meant to be.

/// A clause that offers the name most like `typed`, or nothing.
pub(crate) fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> String {
    let likeness = names.map(|name| (strsim::jaro_winkler(&typed.to_lowercase(), &name.to_lowercase()), name));
    let best = likeness.filter(|(likeness, _)| *likeness > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("; did you mean {name}?")).unwrap_or_default()
}
