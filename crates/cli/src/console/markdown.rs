//! Markdown as a tree of a few kinds of element, from which the page builds its own. HTML in it stays text.

use std::ops::Range;

use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag};
use serde::Serialize;

/// Elements that are nested deeper give only their text.
const DEEPEST: usize = 24;
/// A tree can take a hundred times the memory of its text.
const MOST_BYTES: usize = 1 << 20;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Element(Element),
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize)]
pub struct Element {
    tag: &'static str,
    /// A link's address, or the name of the document that it leads to.
    to: Option<String>,
    /// A numbered list's first number.
    start: Option<u64>,
    align: Option<&'static str>,
    children: Vec<Node>,
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self { tag, ..Self::default() }
    }

    fn with_text(tag: &'static str, text: &str) -> Node {
        Node::Element(Self { children: vec![Node::Text(text.to_owned())], ..Self::new(tag) })
    }
}

#[derive(Default)]
struct Builder {
    top: Element,
    open: Vec<Element>,
    /// How many elements are open beyond the deepest.
    too_deep: usize,
    /// How many are open within one that is shown as it was written.
    skipped: usize,
    alignments: Vec<Alignment>,
}

/// Those that would take it over the limit are given as they were written.
pub fn parse_all(texts: &[String]) -> Vec<Vec<Node>> {
    let mut room = MOST_BYTES;
    let tree = |text: &String| match room.checked_sub(text.len()) {
        Some(left) => {
            room = left;
            parse(text)
        }
        None => vec![Element::with_text("pre", text)],
    };
    texts.iter().map(tree).collect()
}

fn parse(text: &str) -> Vec<Node> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_WIKILINKS;
    let events = Parser::new_ext(text, options).into_offset_iter();
    // A renderer usually hides these, but agents read them.
    let mut definitions: Vec<Range<usize>> =
        events.reference_definitions().iter().map(|(_, it)| it.span.clone()).collect();
    definitions.sort_by_key(|span| span.start);

    let mut builder = Builder::default();
    for (event, span) in events {
        builder.take(event, &text[..span.start], &text[span]);
    }
    builder.top.children.extend(definitions.into_iter().map(|span| Element::with_text("p", &text[span])));
    builder.top.children
}

fn is_web_address(address: &str) -> bool {
    ["https://", "http://"]
        .iter()
        .any(|scheme| address.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme)))
}

/// Such as `a*b*c`, `__init__` or `~5~10`, which were not meant as marks.
fn only_looks_marked(tag: &Tag, before: &str, written: &str) -> bool {
    match tag {
        Tag::Emphasis => before.ends_with(|c: char| c.is_ascii_alphanumeric()),
        Tag::Strong => written.starts_with("__") && !written.contains(char::is_whitespace),
        Tag::Strikethrough => !written.starts_with("~~"),
        _ => false,
    }
}

impl Builder {
    fn push(&mut self, node: Node) {
        let siblings = &mut self.open.last_mut().unwrap_or(&mut self.top).children;
        match (siblings.last_mut(), node) {
            (Some(Node::Text(text)), Node::Text(more)) => *text += &more,
            (_, node) => siblings.push(node),
        }
    }

    fn take(&mut self, event: Event, before: &str, written: &str) {
        match event {
            Event::Start(_) if self.skipped > 0 => self.skipped += 1,
            Event::End(_) if self.skipped > 0 => self.skipped -= 1,
            _ if self.skipped > 0 => {}
            Event::Start(tag) => match self.element_for(&tag).filter(|_| !only_looks_marked(&tag, before, written)) {
                Some(_) if self.open.len() == DEEPEST => self.too_deep += 1,
                Some(element) => self.open.push(element),
                None => {
                    self.push(Node::Text(written.to_owned()));
                    self.skipped = 1;
                }
            },
            Event::End(_) if self.too_deep > 0 => self.too_deep -= 1,
            Event::End(_) => {
                if let Some(element) = self.open.pop() {
                    self.push(Node::Element(element));
                }
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.push(Node::Text(text.into_string()))
            }
            Event::Code(code) => self.push(Element::with_text("code", &code)),
            Event::SoftBreak => self.push(Node::Text("\n".into())),
            Event::HardBreak => self.push(Node::Element(Element::new("br"))),
            Event::Rule => self.push(Node::Element(Element::new("hr"))),
            Event::TaskListMarker(is_done) => self.push(Node::Text(if is_done { "☑ " } else { "☐ " }.into())),
            _ => self.push(Node::Text(written.to_owned())),
        }
    }

    /// None for what is shown as it was written: an image, or a link that the page must not follow.
    fn element_for(&mut self, tag: &Tag) -> Option<Element> {
        Some(match tag {
            Tag::Paragraph => Element::new("p"),
            // The page's own headings come above them.
            Tag::Heading { level, .. } => Element::new(["h3", "h4", "h5"].get(*level as usize - 1).unwrap_or(&"h6")),
            Tag::BlockQuote(_) => Element::new("blockquote"),
            Tag::CodeBlock(_) | Tag::HtmlBlock => Element::new("pre"),
            Tag::List(None) => Element::new("ul"),
            Tag::List(start) => Element { start: *start, ..Element::new("ol") },
            Tag::Item => Element::new("li"),
            Tag::Table(alignments) => {
                self.alignments.clone_from(alignments);
                Element::new("table")
            }
            Tag::TableHead => Element::new("thead"),
            Tag::TableRow => Element::new("tr"),
            Tag::TableCell => self.cell(),
            Tag::Emphasis => Element::new("em"),
            Tag::Strong => Element::new("strong"),
            Tag::Strikethrough => Element::new("s"),
            Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. } => {
                Element { to: dest_url.split('#').next().map(str::to_owned), ..Element::new("document") }
            }
            Tag::Link { dest_url, title, .. } if is_web_address(dest_url) && title.is_empty() => {
                Element { to: Some(dest_url.to_string()), ..Element::new("a") }
            }
            _ => return None,
        })
    }

    fn cell(&self) -> Element {
        let row = self.open.last();
        let align = match row.and_then(|row| self.alignments.get(row.children.len())) {
            Some(Alignment::Center) => Some("center"),
            Some(Alignment::Right) => Some("end"),
            _ => None,
        };
        Element { align, ..Element::new(if row.is_some_and(|row| row.tag == "thead") { "th" } else { "td" }) }
    }
}

#[cfg(test)]
mod tests {
    use keepsake_engine::internal::json;
    use serde_json::json;

    use super::parse;

    #[test]
    fn what_a_renderer_would_hide_or_run_stays_as_it_was_written() {
        for text in [
            "![a](https://example.com/a.png)",
            "[a](javascript:b)",
            "a <b>c</b> <!-- d -->",
            "__init__.py",
            "a*b*c",
            "[a]: b",
        ] {
            assert_eq!(json::value(&parse(text)), json!([{"tag": "p", "children": [text]}]));
        }
    }

    #[test]
    fn text_past_the_limit_is_not_parsed() {
        let trees = json::value(&super::parse_all(&["a".repeat(super::MOST_BYTES - 2), "*b*".into(), "c".into()]));
        assert_eq!([&trees[0][0]["tag"], &trees[1][0]["tag"], &trees[2][0]["tag"]], ["p", "pre", "p"]);
    }

    #[test]
    fn deep_nesting_keeps_its_text_and_not_its_depth() {
        let tree = json::compact(&parse(&(">".repeat(50_000) + "the end")));
        assert_eq!(tree.matches("blockquote").count(), super::DEEPEST);
        assert!(tree.contains("the end"));
    }
}
