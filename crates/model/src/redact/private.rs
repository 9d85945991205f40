//! Spans that the user marked with `<private>` tags.

use super::Span;
use super::text::window;

struct Tag<'a> {
    span: Span,
    /// The word "private" as it is spelled here.
    spelling: &'a str,
    attributes: &'a str,
    closes: bool,
}

/// Tags nest. One that is never closed hides the rest of the text, unless it may be code, as in `PKey<Private>`.
pub fn spans(text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut open: Vec<Tag> = Vec::new();
    // A tag attached to a name gets only a closing tag that no other wants.
    let mut attached: Vec<Tag> = Vec::new();
    for mut tag in text.match_indices('<').filter_map(|(at, _)| tag_at(text, at)) {
        if tag.closes {
            let is_partner = |other: &mut Tag| other.spelling != "Private" || tag.spelling == "Private";
            if let Some(partner) = open.pop().or_else(|| attached.pop_if(is_partner)) {
                spans.push(partner.span.start..tag.span.end);
            }
        } else if is_attached(&text[..tag.span.start]) {
            // If it does get one, the tag around it was closed too early.
            if let Some(outer) = open.first() {
                tag.span.start = outer.span.start;
            }
            attached.push(tag);
        } else {
            open.push(tag);
        }
    }
    // `<private key>` is a placeholder, not a tag with an attribute.
    let is_meant =
        |tag: &&Tag| tag.spelling == "private" && (tag.attributes.is_empty() || tag.attributes.contains('='));
    if let Some(unclosed) = open.iter().find(is_meant) {
        spans.push(unclosed.span.start..text.len());
    }
    spans
}

fn is_attached(before: &str) -> bool {
    let is_escape = before.ends_with("\\n") || before.ends_with("\\t");
    !is_escape && (before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_') || before.ends_with("::"))
}

fn tag_at(text: &str, start: usize) -> Option<Tag<'_>> {
    let closes = text[start..].starts_with("</");
    let word = start + if closes { 2 } else { 1 };
    let word_end = word + "private".len();
    let spelling = text.get(word..word_end).filter(|spelling| spelling.eq_ignore_ascii_case("private"))?;
    let rest = window(text, word_end);
    let attributes = &rest[..rest.find(['<', '>'])?];
    let is_whole_word = attributes.is_empty() || attributes.starts_with(char::is_whitespace);
    if !is_whole_word || !rest[attributes.len()..].starts_with('>') {
        return None;
    }
    Some(Tag { span: start..word_end + attributes.len() + 1, spelling, attributes: attributes.trim(), closes })
}
