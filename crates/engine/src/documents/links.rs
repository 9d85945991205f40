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
    let link = |(at, _): (usize, &str)| {
        let start = at + 2 + usize::from(body[at + 2..].starts_with('['));
        let inside = &body[start
            ..start + body[start..].find(['[', ']', '\n']).filter(|end| body[start + end..].starts_with("]]"))?];
        let target = inside.split(['|', '#']).next()?.trim_end_matches('/');
        let in_code = code.get(code.partition_point(|span| span.end <= at)).is_some_and(|span| span.start <= at);
        (!in_code && target == target.trim() && !target.is_empty())
            .then(|| (name::composed(target), start..start + target.len()))
    };
    body.match_indices("[[").filter_map(link).collect()
}

/// Each once, in order of appearance.
pub(super) fn targets(body: &str) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    find(body).into_iter().map(|(target, _)| target).filter(|target| seen.insert(target.clone())).collect()
}
