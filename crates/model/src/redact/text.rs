//! Reading around a place in a text, and finding where a value ends.

use super::Span;

/// How many bytes a form looks at before it decides.
pub const WINDOW: usize = 256;

const BLANKS: [char; 4] = [' ', '\t', '\u{a0}', '\u{3000}'];

const QUOTES: [(&str, &str); 12] = [
    ("\"\"\"", "\"\"\""),
    ("'''", "'''"),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("‘", "’"),
    ("„", "“"),
    ("«", "»"),
    ("「", "」"),
    ("&quot;", "&quot;"),
    ("<![CDATA[", "]]>"),
];

pub fn window(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + WINDOW)]
}

/// The rest of the line, within the window.
pub fn line_after(text: &str, at: usize) -> &str {
    let rest = window(text, at);
    rest[..rest.find('\n').unwrap_or(rest.len())].trim_end_matches('\r')
}

/// The line so far, within the window.
pub fn line_before(text: &str, at: usize) -> &str {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(WINDOW))..at];
    &before[before.rfind('\n').map_or(0, |newline| newline + 1)..]
}

/// Where the next line starts, if that is within the window.
pub fn next_line(text: &str, at: usize) -> Option<usize> {
    Some(at + window(text, at).find('\n')? + 1)
}

pub fn line_end(text: &str, at: usize) -> usize {
    run_end(text, at, |c| c != '\n' && c != '\r')
}

/// Where a run of characters ends, however long it is.
pub fn run_end(text: &str, at: usize, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text[at..].trim_start_matches(belongs).len()
}

/// Where a run of characters ends, within the window.
pub fn skip(text: &str, at: usize, belongs: impl Fn(char) -> bool) -> usize {
    run_end(&text[..at + window(text, at).len()], at, belongs)
}

pub fn skip_blanks(text: &str, at: usize) -> usize {
    skip(text, at, |c| BLANKS.contains(&c))
}

pub fn last_word(before: &str) -> &str {
    before.split_whitespace().next_back().unwrap_or_default()
}

/// Whether a list of words with spaces between them has this one, in any case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a word may start here. Escaped text has `\n` and `%3D` where other text has a break.
pub fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// The scripts from Hebrew on, which often have no space between a word and a value in Latin letters.
pub fn is_other_script(c: char) -> bool {
    c >= '\u{590}' && c != '€' && c != '•' && c != '…'
}

/// A value as it is written after a name or a flag.
pub struct RawValue<'a> {
    /// Without its quotes, and cut at the window.
    pub text: &'a str,
    pub start: usize,
    /// Empty if the value is bare.
    pub closing_quote: &'a str,
}

impl<'a> RawValue<'a> {
    pub fn at(text: &'a str, at: usize) -> Self {
        let (start, closing_quote) = opening_quote(text, at).unwrap_or((at, ""));
        let rest = window(text, start);
        Self { text: &rest[..length(rest, closing_quote)], start, closing_quote }
    }

    pub fn is_quoted(&self) -> bool {
        !self.closing_quote.is_empty()
    }

    /// Just after the value and its closing quote.
    pub fn end(&self, text: &str) -> usize {
        let end = self.start + self.text.len();
        if text[end..].starts_with(self.closing_quote) { end + self.closing_quote.len() } else { end }
    }

    /// The whole value, however long. Ask only for one that will be removed.
    pub fn span(&self, text: &str) -> Span {
        self.start..self.start + length(&text[self.start..], self.closing_quote)
    }
}

/// Where the quoted text starts, and what will close it.
fn opening_quote(text: &str, at: usize) -> Option<(usize, &str)> {
    let rest = window(text, at);
    if rest.bytes().take(2).all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b' ') {
        return None;
    }
    // JSON inside a string has backslashes before its quotes.
    let unescaped = rest.trim_start_matches('\\');
    if unescaped.len() < rest.len() && unescaped.starts_with(['"', '\'']) {
        let quote = &rest[..=rest.len() - unescaped.len()];
        return Some((at + quote.len(), quote));
    }
    let mut literal = rest;
    for prefix in ["b", "r", "u", "f", "L", "N", "@", "$"] {
        if let Some(after) = rest.strip_prefix(prefix).filter(|after| after.starts_with(['"', '\''])) {
            literal = after;
        }
    }
    let (open, close) = QUOTES.iter().find(|(open, _)| literal.starts_with(open))?;
    Some((at + rest.len() - literal.len() + open.len(), close))
}

fn length(rest: &str, closing_quote: &str) -> usize {
    if closing_quote.is_empty() { bare_length(rest) } else { quoted_length(rest, closing_quote) }
}

/// A quote that is never closed takes the rest of its line, and any lines after it that look like a wrapped key.
fn quoted_length(rest: &str, quote: &str) -> usize {
    let mut characters = rest.char_indices();
    while let Some((at, c)) = characters.next() {
        if let Some(after) = rest[at..].strip_prefix(quote) {
            // SQL and YAML write a quote twice to escape it.
            if quote != "'" || !after.starts_with('\'') {
                return at;
            }
            characters.next();
        } else if c == '\\' && !rest[at + 1..].starts_with('\n') {
            characters.next();
        } else if c == '\n' && !matches!(quote, "\"\"\"" | "'''" | "]]>") {
            let next = line_after(rest, at + 1).trim();
            let (next, is_closed) = next.split_once(quote).map_or((next, false), |(inside, _)| (inside, true));
            let is_wrapped = !next.is_empty() && next.trim_end_matches('=').chars().all(is_base64);
            if !is_wrapped || (next.len() < 16 && !is_closed) {
                return rest[..at].trim_end().len();
            }
        }
    }
    rest.len()
}

pub fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '-' | '_')
}

/// A bare value runs to the next space. Punctuation ends it only where that clearly belongs to the text around it.
fn bare_length(rest: &str) -> usize {
    let is_latin = !rest.starts_with(is_other_script);
    let mut end = rest.len();
    for (at, c) in rest.char_indices() {
        let after = &rest[at + c.len_utf8()..];
        let ends = match c {
            '"' | '\'' | '`' => !after.starts_with(|c: char| c.is_alphanumeric() || "!@#$%^&*".contains(c)),
            '\\' => after.starts_with(['"', '\'']) || after.starts_with(['n', 'r']) && starts_escaped_line(&after[1..]),
            ';' | '&' | ',' => starts_setting(after) || after.starts_with(['"', '\'']),
            '<' => after.starts_with('/') || after.starts_with("br"),
            '，' | '。' | '、' | '；' | '）' | '！' | '？' => true,
            _ => c.is_whitespace() || (is_latin && is_other_script(c)),
        };
        if ends {
            end = at;
            break;
        }
    }
    let mut value = rest[..end].trim_end_matches([',', ';']);
    if value.ends_with("):") {
        value = value.trim_end_matches(':');
    }
    if !value.ends_with("..") {
        value = value.trim_end_matches('.');
    }
    for (open, close) in [('(', ')'), ('[', ']'), ('{', '}'), ('(', ')')] {
        if !value.contains(open) {
            value = value.trim_end_matches(close);
        }
    }
    value.len()
}

/// Whether `name=` follows, as in a query or a connection string.
fn starts_setting(rest: &str) -> bool {
    let length = rest.bytes().take(32).take_while(|byte| byte.is_ascii_alphabetic() || b"_- ".contains(byte)).count();
    // `&k=9` may be part of a password, but `&q=` is too common to pass over.
    (length >= 2 || rest.starts_with('q')) && rest[length..].starts_with('=')
}

/// Whether a `\n` before this is a line break in an escaped string, rather than two characters of a password.
fn starts_escaped_line(rest: &str) -> bool {
    let name = rest.bytes().take(64).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'_').count();
    rest.is_empty() || rest.starts_with([' ', '\\', '"', '#']) || name >= 2 && rest[name..].starts_with(['=', ':', ' '])
}
