//! Values that are tied to their names by layout: elements, pairs, tables, flags and directives.

use super::Span;
use super::assignments::after_scheme;
use super::names::{self, NameKind, SecretName};
use super::shapes::{is_mixed, is_number, is_placeholder};
use super::text::{
    RawValue, is_among, last_word, line_after, line_before, line_end, next_line, run_end, skip, skip_blanks, window,
};
use super::values::{ValueContext, is_candidate, is_secret_bare, is_secret_literal, is_sentence};

pub fn value(text: &str, name: &SecretName) -> Option<Span> {
    element(text, name).or_else(|| pair(text, name)).or_else(|| next_cell(text, name)).or_else(|| next_word(text, name))
}

/// `<password>…</password>`, `<entry key="password">…</entry>` and a property list's `<key>…</key><string>…`.
fn element(text: &str, name: &SecretName) -> Option<Span> {
    let before = line_before(text, name.span.start);
    let (_, in_tag) = before.rsplit_once('<')?;
    let rest = window(text, name.span.end);
    let is_tag_name = in_tag.is_empty() || in_tag.ends_with(':') && !in_tag.starts_with('/') && !in_tag.contains(' ');
    let mut at = name.span.end + rest.find('>')? + 1;
    let inner = skip(text, at, char::is_whitespace);
    if !rest.starts_with("</") && text[inner..].starts_with("<value>") {
        at = inner + "<value>".len();
    } else if rest.starts_with("</") {
        at = skip(text, at, char::is_whitespace);
        at += ["<string>", "<value>", "<td>"].iter().find(|tag| text[at..].starts_with(*tag))?.len();
    } else if !(is_tag_name || rest.starts_with("\">") || in_tag.ends_with("name=\"") && rest.starts_with("\" ")) {
        return None;
    }
    let start = skip(text, at, char::is_whitespace);
    if text[start..].starts_with("<![CDATA[") {
        let value = RawValue::at(text, start);
        return is_secret_literal(name, value.text).then(|| value.span(text));
    }
    let line = line_after(text, start);
    let content = line.split("</").next()?.trim_end();
    // Without a closing tag, `<password>` is a placeholder.
    let is_closed = text[skip(text, start + content.len(), char::is_whitespace)..].starts_with("</");
    if content.starts_with('<') || !is_secret_literal(name, content) {
        None
    } else if is_closed {
        Some(start..start + content.len())
    } else if start == at && is_mixed(content) && content.starts_with(char::is_alphanumeric) {
        Some(RawValue::at(text, start).span(text))
    } else {
        None
    }
}

/// A name and a value as two fields, as Kubernetes, .NET and many APIs have them.
fn pair(text: &str, name: &SecretName) -> Option<Span> {
    let label_end = skip(text, name.span.end, |c| "\"'\\".contains(c));
    let mut field = skip(text, label_end, |c| c.is_whitespace() || ",\"'\\-".contains(c));
    // Terraform has a variable's default in a block.
    if line_before(text, name.span.start) == "variable \"" {
        field += window(text, field).split('}').next()?.find("default ")?;
    }
    let mut field_end = skip(text, field, |c| c.is_ascii_alphabetic());
    if text[field..].starts_with("android:value") {
        field_end += ":value".len();
    } else if !is_among(&text[field..field_end], "value parametervalue default defaultvalue body") {
        // The value may come first, in the same element or object.
        let before = line_before(text, name.span.start);
        let fields = before.rsplit(['<', '{']).next()?;
        let label = fields.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '/').to_ascii_lowercase();
        if !["name=\"", "\"name\": \"", "\"name\":\""].iter().any(|end| label.ends_with(end)) {
            return None;
        }
        field_end = match fields.find("value") {
            Some(at) => name.span.start - fields.len() + at + "value".len(),
            // Or other fields may stand between the two.
            None => label_end + window(text, label_end).split('}').next()?.to_ascii_lowercase().find("\"value\"")? + 6,
        };
    }
    let operator = skip(text, field_end, |c| "\"'\\ ".contains(c));
    let start = match text[operator..].chars().next()? {
        ':' | '=' => skip_blanks(text, operator + 1),
        _ if text[..field].ends_with("--") => skip_blanks(text, field_end),
        _ => return None,
    };
    let value = RawValue::at(text, start);
    let is_secret = if value.is_quoted() {
        is_secret_literal(name, value.text)
    } else {
        is_secret_bare(name, value.text, ValueContext::Setting)
    };
    if is_secret { Some(value.span(text)) } else { None }
}

/// `| Password | … |`
fn next_cell(text: &str, name: &SecretName) -> Option<Span> {
    let (rest_of_name, rest) = line_after(text, name.span.end).split_once('|')?;
    if rest_of_name.len() > 24 || !line_before(text, name.span.start).trim_start().starts_with('|') {
        return None;
    }
    let start = name.span.end + rest_of_name.len() + 1;
    let span = cell(text, start, rest.split(" |").next()?.trim_end_matches('|'));
    let value = &text[span.clone()];
    // Tables of documentation have a type or a description there.
    let is_word = value.len() >= 8 && !value.contains(' ') && !is_above_rule(text, start);
    let is_literal = name.kind == NameKind::Password && (is_word || text[..span.start].ends_with('`'));
    let is_value = is_mixed(value) || is_number(value) || is_literal;
    if !is_value || !is_secret_bare(name, value, ValueContext::LineEnd) {
        return None;
    }
    // The window may have cut it.
    let is_cut = span.end == name.span.end + window(text, name.span.end).len();
    Some(if is_cut { span.start..run_end(text, span.end, |c| !" `|\n".contains(c)) } else { span })
}

/// Whether this line is the heading of a table.
fn is_above_rule(text: &str, at: usize) -> bool {
    let below = next_line(text, at).map_or("", |line| line_after(text, line));
    below.contains('-') && below.chars().all(|c| "|-:+ ".contains(c))
}

/// What a cell holds, without its padding and markup.
fn cell(text: &str, start: usize, content: &str) -> Span {
    let mut inner = content.trim();
    for mark in ["**", "`", "\""] {
        if let Some(rest) = inner.strip_prefix(mark) {
            inner = rest.trim_end_matches(mark);
        }
    }
    let start = start + text[start..start + content.len()].find(inner).unwrap_or(0);
    start..start + inner.len()
}

/// The cells under a heading that names a secret, in Markdown, CSV or TSV.
pub fn column(text: &str, name: &SecretName) -> Vec<Span> {
    let mut found = Vec::new();
    let before = line_before(text, name.span.start);
    let after = line_after(text, name.span.end);
    let is_heading = |separator: &char| {
        let next = after.trim_start_matches([' ', '*', '`', '"']);
        next.starts_with(*separator) || next.is_empty() && before.contains(*separator)
    };
    let Some(separator) = ['|', ',', '\t', ';'].into_iter().find(is_heading) else { return found };
    // Code has lists too, but with spaces after the commas.
    let is_code = |part: &str| part.contains(", ") || part.contains(['(', '=', '\'', '\\']) || part.starts_with("  ");
    let is_table = match separator {
        '|' => is_above_rule(text, name.span.end),
        _ => !is_code(before) && !is_code(after) && !after.ends_with(separator),
    };
    if !is_table {
        return found;
    }
    let index = before.matches(separator).count();
    let width = index + after.matches(separator).count();
    let mut row = name.span.end;
    while let Some(next) = next_line(text, row) {
        row = next;
        let cells: Vec<&str> = line_after(text, row).split(separator).collect();
        if cells.len() != width + 1 || width == 0 {
            break;
        }
        let start = row + cells[..index].iter().map(|cell| cell.len() + 1).sum::<usize>();
        let span = cell(text, start, cells[index]);
        let value = &text[span.clone()];
        let is_plain = value.len() >= 6 && !value.contains(' ') || text[..span.start].ends_with('`');
        if is_plain && is_secret_bare(name, value, ValueContext::LineEnd) {
            found.push(span);
        } else if SecretName::of_key(value).is_some() {
            // The rows below will be read under that heading.
            break;
        }
    }
    found
}

/// `--password …`, `ENV DB_PASSWORD …`, `requirepass …` and SQL's `PASSWORD '…'`.
fn next_word(text: &str, name: &SecretName) -> Option<Span> {
    let mut start = skip_blanks(text, name.span.end);
    // Routers say how a password is encoded.
    if name.kind >= NameKind::Secret && ["0 ", "7 "].iter().any(|kind| text[start..].starts_with(kind)) {
        let value = RawValue::at(text, start + 2);
        return if is_mixed(value.text) && is_candidate(value.text) { Some(value.span(text)) } else { None };
    }
    let is_flag = name.text.starts_with('-');
    // A command's arguments as a list of strings.
    if is_flag && text[start..].starts_with("\",") {
        start = skip(text, start + 2, char::is_whitespace);
    }
    if start == name.span.end {
        return None;
    }
    let value = RawValue::at(text, start);
    if name.ends_with_any("authorization") {
        return after_scheme(text, value.start);
    }
    let before = line_before(text, name.span.start);
    let previous = last_word(before);
    let ends_line = line_after(text, value.end(text)).trim_matches([' ', ';']).is_empty();
    let is_directive = is_among(previous, "env arg set -x -gx setx setenv #define")
        && (name.text.contains(['_', '.', '-']) || name.is_upper_case())
        || is_among(name.text, "requirepass masterauth rootpw bindpw auth_pass wpa-psk")
        || name.text == "password" && (before.contains("login ") && (before.contains("machine ") || ends_line))
        || name.text == "password" && before.trim().is_empty() && ends_line
        || (name.text == "AUTH" || previous == "enable") && ends_line;
    let is_secret = if value.is_quoted() {
        let is_told = name.kind == NameKind::Password && value.closing_quote != "`" && name.text.len() > 4;
        (is_flag || is_directive || is_told) && !value.text.starts_with(' ') && is_secret_literal(name, value.text)
    } else if value.text.starts_with(['-', '=', '|', '>']) || is_sentence(value.text) {
        false
    } else if is_flag && !is_among(value.text, "flag flags option options argument parameter switch instead") {
        // Help texts have a word in capitals for the value.
        let is_help = value.text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        !is_help && is_secret_bare(name, value.text, ValueContext::Setting)
    } else {
        is_directive && is_secret_bare(name, value.text, ValueContext::LineEnd)
    };
    if is_secret { Some(value.span(text)) } else { None }
}

/// Every value under `data` or `stringData` in a Kubernetes Secret, whatever its name.
pub fn manifest_data(text: &str, cue: Span) -> Vec<Span> {
    const MAX_LINES: usize = 64;
    let mut found = Vec::new();
    if !line_after(text, cue.end).trim().is_empty() {
        return found;
    }
    let depth = line_before(text, cue.start).len();
    let mut at = cue.end;
    let mut is_data = false;
    for _ in 0..MAX_LINES {
        let Some(line) = next_line(text, at) else { break };
        at = skip_blanks(text, line);
        let Some((key, rest)) = line_after(text, at).split_once(':') else { break };
        if at - line <= depth {
            is_data = matches!(key, "data" | "stringData");
        }
        if key.eq_ignore_ascii_case("kind") {
            break;
        }
        let value = RawValue::at(text, skip_blanks(text, at + key.len() + 1));
        let is_encoded = is_mixed(value.text) || value.text.ends_with('=') || names::kind(key).is_some();
        if is_data && is_encoded && is_candidate(value.text) && !is_placeholder(rest.trim()) {
            found.push(value.span(text));
            at = line_end(text, at);
        }
    }
    found
}
