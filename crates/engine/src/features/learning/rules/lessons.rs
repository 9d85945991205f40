//! The items of a list that the assistant heads as what it has learned.

use super::{LazyRegex, prose};

static HEADING: LazyRegex = LazyRegex::new(concat!(
    r"^[#*_ ]*(?:(?:key|main|some|my|a few|important) )?",
    r"(?:learnings?|lessons?(?: learn(?:ed|t))?|take-?aways?|(?:what|things) (?:i|we) (?:have )?learn(?:ed|t)",
    r"|(?:things|notes?) (?:to remember|for next time)|worth remembering|aprendizajes(?: clave)?)",
    r"(?: (?:from|for) [\w ]{1,40})?[*_: ]*$",
));
static MARKER: LazyRegex = LazyRegex::new(r"^\s{0,3}(?:[-*+]|\d{1,3}[.)])\s+");

/// Each item's first line, as it is in `text`, and its whole wording.
pub fn lessons(text: &str) -> Vec<(&str, String)> {
    let mut items: Vec<(&str, String)> = Vec::new();
    let mut is_listing = false;
    let mut is_in_item = false;
    for line in prose(text) {
        if line.trim().is_empty() {
            continue;
        }
        match (MARKER.find(line), items.last_mut()) {
            (None, _) if HEADING.matches(line.trim()) => {
                is_listing = true;
                is_in_item = false;
            }
            (Some(marker), _) if is_listing => {
                let item = line[marker.end()..].trim();
                items.push((item, item.to_owned()));
                is_in_item = true;
            }
            (None, Some((_, whole))) if is_in_item && line.starts_with([' ', '\t']) => whole.extend([" ", line.trim()]),
            _ => {
                is_listing = false;
                is_in_item = false;
            }
        }
    }
    items.retain(|(_, whole)| (4..=200).contains(&whole.split_whitespace().count()));
    items.into_iter().map(|(line, whole)| (line, whole.replace("**", ""))).collect()
}
