//! Where a file defines each name, and how far the definition reaches. It goes by the look of lines, not by a grammar.

use std::ops::Range;

use super::hash;
use super::spacing::{Spacing, indentation};
use super::text::FileText;

#[rustfmt::skip]
const DECLARING: &[&str] = &[
    "class", "def", "define", "defmodule", "defp", "enum", "fn", "fun", "func", "function", "interface", "macro_rules",
    "message", "mod", "model", "module", "namespace", "object", "protocol", "record", "struct", "trait", "type",
];
const BINDING: &[&str] = &["const", "let", "mut", "static", "val", "var"];
#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "abstract", "async", "const", "crate", "data", "declare", "default", "export", "extern", "final", "inline", "internal",
    "local", "open", "override", "partial", "private", "protected", "pub", "public", "sealed", "static", "super", "suspend",
    "typedef", "unsafe",
];
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "assert", "await", "case", "catch", "defer", "elif", "else", "except", "finally", "for", "foreach", "from", "go", "if",
    "import", "match", "new", "raise", "return", "select", "switch", "throw", "try", "use", "using", "when", "while", "with",
    "yield",
];
/// These stand at the margin of the block that they belong to.
const CLAUSES: &[&str] = &["ensure", "rescue", "where"];
/// A definition names itself early in its line.
const HEAD_BYTES: usize = 200;
const MOST_WORDS: usize = 6;

pub(super) struct Definition {
    pub line: usize,
    /// The bytes of its name, within its line.
    name: Range<usize>,
    /// It is a function, a type or the like, and not a value or a key.
    pub is_declared: bool,
}

impl Definition {
    pub fn name<'a>(&self, text: &'a FileText) -> &'a str {
        &text.line(self.line)[self.name.clone()]
    }
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}

pub(super) fn is_comment(text: &FileText, at: usize) -> bool {
    let line = text.line(at).trim_start();
    let is_code = matches!(text.spacing, Spacing::Free | Spacing::Blocks);
    is_code && (["//", "/*", "* ", "-- ", "# "].iter().any(|mark| line.starts_with(mark)))
}

/// Such a line changes whenever its neighbours in the list do.
pub(super) fn is_import(text: &FileText, at: usize) -> bool {
    let is_code = matches!(text.spacing, Spacing::Free | Spacing::Blocks);
    is_code && ["import ", "from ", "} from ", "use "].iter().any(|start| text.line(at).starts_with(start))
}

pub(super) fn definitions_of<'a>(text: &'a FileText, name: &'a str) -> impl Iterator<Item = Definition> {
    let mut lines: Vec<usize> =
        memchr::memmem::find_iter(text.as_str().as_bytes(), name).map(|at| text.line_at(at)).collect();
    lines.dedup();
    lines.into_iter().filter_map(|at| definition_at(text, at)).filter(move |found| found.name(text) == name)
}

pub(super) fn definition_at(text: &FileText, at: usize) -> Option<Definition> {
    let whole = text.line(at);
    let line = whole[..whole.floor_char_boundary(HEAD_BYTES)].trim();
    if is_comment(text, at) || line.starts_with("# ") {
        return None;
    }
    let next = if at + 1 < text.line_count() { text.line(at + 1).trim() } else { "" };
    let opens_body = whole.trim_end().ends_with('{') || next == "{" || next.starts_with("throws ");
    let (name, is_declared) = match declared(line) {
        Some(name) if text.spacing != Spacing::Nested => (name, true),
        _ => assigned_or_headed(line, opens_body)?,
    };
    let start = name.as_ptr().addr() - whole.as_ptr().addr();
    Some(Definition { line: at, name: start..start + name.len(), is_declared })
}

/// For each line, a hash of the names of the definitions and the section that it stands in. It is 0 in none.
pub(super) fn scopes(text: &FileText) -> Vec<u64> {
    let mut section = 0;
    // Each with its column.
    let mut open: Vec<(usize, u64)> = Vec::new();
    let mut scopes = Vec::with_capacity(text.line_count());
    // The last line that said something, which opens a scope if this one stands deeper.
    let mut previous: Option<(usize, usize)> = None;
    for (at, line) in text.lines().enumerate() {
        let column = indentation(line);
        if !text.is_blank(at) && !line.trim_start().starts_with(['#', ')', '{']) && !is_comment(text, at) {
            open.retain(|(opened_at, _)| *opened_at < column);
            if let Some((above, opened_at)) = previous.filter(|(_, opened_at)| *opened_at < column)
                && let Some(definition) = definition_at(text, above)
            {
                let outer = open.last().map_or(section, |(_, scope)| *scope);
                open.push((opened_at, hash::combined([outer, hash::of_text(definition.name(text))])));
            }
            if line.starts_with('[') && line.trim_end().ends_with(']') {
                section = hash::of_text(line.trim_end());
            }
            previous = Some((at, column));
        }
        scopes.push(open.last().map_or(section, |(_, scope)| *scope));
    }
    scopes
}

/// The name after a keyword such as `def`.
fn declared(line: &str) -> Option<&str> {
    let keyword = words(line).find(|word| !MODIFIERS.contains(word)).filter(|word| DECLARING.contains(word))?;
    let before = &line[..keyword.as_ptr().addr() - line.as_ptr().addr()];
    let mut rest = line[before.len() + keyword.len()..].strip_prefix([' ', '*', '!'])?.trim_start_matches([' ', '*']);
    if keyword == "func" && rest.starts_with('(') {
        rest = rest.split_once(')')?.1.trim_start();
    }
    words(rest.trim_start_matches("self."))
        .next()
        .filter(|_| rest.starts_with(is_word_character) && !before.contains('"'))
}

/// The name in `NAME = …`, `"NAME": …` or `TYPE NAME(…) {`, and whether it is the last of these.
fn assigned_or_headed(line: &str, opens_body: bool) -> Option<(&str, bool)> {
    let (head, rest) = line.split_at(line.find(['=', ':', '('])?);
    let first = words(head).next().filter(|_| !head.starts_with([')', ']', '}']))?;
    if STATEMENTS.contains(&first) && (head.trim() != first || !rest.starts_with(':') || rest.len() == 1) {
        return None;
    }
    let count = words(head).take(MOST_WORDS + 1).count();
    if count > MOST_WORDS || rest.starts_with("==") || rest.starts_with("::") || rest.starts_with("=>") {
        return None;
    }
    if rest.starts_with('(') {
        let name = words(head.split('<').next().filter(|_| head.ends_with('>')).unwrap_or(head)).last()?;
        let goes_on = count > 1 && line.ends_with(['(', ',']);
        let is_heading = (opens_body || goes_on) && !head.contains(['.', '}', '"', '{']) && name != "func";
        return is_heading.then_some((name, true));
    }
    let last = head.trim_end().trim_end_matches(['"', '\'', '?']);
    let name = last.rsplit(|character| !is_word_character(character) && character != '-').next()?;
    // Go puts a variable's type after its name.
    let bound = words(head).skip_while(|word| *word != "var").find(|word| !BINDING.contains(word));
    Some((bound.unwrap_or(name), false)).filter(|(name, _)| !name.is_empty())
}

/// The lines of the statement or definition that starts here, with any decorators above it.
pub(super) fn block(text: &FileText, first: usize) -> Range<usize> {
    let is_decorator = |at: &usize| ["@", "#["].iter().any(|mark| text.line(*at).trim_start().starts_with(mark));
    (0..first).rev().take_while(is_decorator).last().unwrap_or(first)..block_end(text, first)
}

/// What a line that mentions a name is part of: a route's handler, an item of a list, or the type that it ends.
pub(super) fn statement(text: &FileText, at: usize) -> Range<usize> {
    let line = text.line(at).trim_start();
    if STATEMENTS.contains(&words(line).next().unwrap_or_default()) {
        return at..at + 1;
    }
    let opens_it =
        |above: &usize| !text.is_blank(*above) && indentation(text.line(*above)) <= indentation(text.line(at));
    if line.starts_with('}') { (0..at).rfind(opens_it).unwrap_or(at)..at + 1 } else { at..block_end(text, at) }
}

/// Whether the run is one function or type, from any comments above it to its end.
pub(super) fn is_whole_definition(text: &FileText, run: &Range<usize>) -> bool {
    let first = run.clone().find_map(|at| definition_at(text, at));
    first.is_some_and(|first| first.is_declared && block_end(text, first.line) == run.end)
}

/// The line after the last.
pub(super) fn block_end(text: &FileText, first: usize) -> usize {
    // A statement of SQL ends at its semicolon, however it is indented.
    if text.line(first).get(..7).is_some_and(|start| start.eq_ignore_ascii_case("create "))
        && text.spacing == Spacing::Free
    {
        return (first..text.line_count()).find(|at| text.line(*at).contains(';')).unwrap_or(first) + 1;
    }
    let margin = indentation(text.line(first));
    let has_list = text.line(first).trim_end().ends_with(':');
    let mut end = first + 1;
    let mut is_in_string = opens_string(text, first);
    for at in (first + 1..text.line_count()).filter(|at| !text.is_blank(*at)) {
        let line = text.line(at).trim();
        let column = indentation(text.line(at));
        let closes = line.starts_with([')', ']', '}', '>']) || line == "end";
        let is_clause = CLAUSES.contains(&words(line).next().unwrap_or_default());
        let goes_on = line.starts_with('{') || is_clause || (has_list && line.starts_with("- "));
        // A label, a directive or a comment may stand to the left of its block.
        let is_aside = line.starts_with('#') || is_comment(text, at) || is_label(text, line);
        if is_in_string || column > margin || (column == margin && (closes || goes_on)) {
            end = at + 1;
            if !is_in_string && column == margin && closes && !line.ends_with(['{', '(', '[', ':', '>']) {
                break;
            }
        } else if !is_aside {
            break;
        }
        is_in_string ^= opens_string(text, at);
    }
    end
}

fn is_label(text: &FileText, line: &str) -> bool {
    text.spacing == Spacing::Free && line.strip_suffix(':').is_some_and(|name| name.chars().all(is_word_character))
}

/// Whether it opens or closes a string of several lines, whose own lines may stand anywhere.
fn opens_string(text: &FileText, at: usize) -> bool {
    let line = text.line(at);
    match text.spacing {
        Spacing::Free if line.contains('`') && !is_comment(text, at) => {
            let quoted: usize = ["\\`", "'`'", "\"`\""].iter().map(|form| line.matches(form).count()).sum();
            (line.matches('`').count() + quoted) % 2 == 1
        }
        Spacing::Blocks => line.matches("\"\"\"").count() % 2 == 1,
        _ => false,
    }
}
