//! `[[name]]` links in a body.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::name;

/// Each link's target and where it is written, outside code. A `|label` or a `#heading` is no part of the target.
pub(super) fn find(body: &str) -> Vec<(String, Range<usize>)> {
    if !body.contains("[[") {
        return Vec::new();
    }
    let is_code = |(event, _): &(Event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<Range<usize>> = Parser::new(body).into_offset_iter().filter(is_code).map(|(_, span)| span).collect();
    let is_in_code =
        |at: usize| code.get(code.partition_point(|span| span.end <= at)).is_some_and(|span| span.start <= at);
    body.match_indices("[[").filter(|(at, _)| !is_in_code(*at)).filter_map(|(at, _)| link_at(body, at)).collect()
}

/// `at` is where its `[[` is.
fn link_at(body: &str, at: usize) -> Option<(String, Range<usize>)> {
    let start = at + 2 + usize::from(body[at + 2..].starts_with('['));
    let end = start + body[start..].find(['[', ']', '\n'])?;
    if !body[end..].starts_with("]]") {
        return None;
    }
    let target = body[start..end].split(['|', '#']).next()?.trim_end_matches('/');
    if target.is_empty() || target != target.trim() {
        return None;
    }
    Some((name::composed(target), start..start + target.len()))
}

/// Each once, in order of appearance.
pub(super) fn targets(body: &str) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    find(body).into_iter().map(|(target, _)| target).filter(|target| seen.insert(target.clone())).collect()
}
