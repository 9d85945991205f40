//! A name, an operator and a value, as in configuration files, headers and source code.

use super::Span;
use super::names::{NameKind, SecretName};
use super::shapes::{is_expression, is_identifier, is_mixed, is_placeholder, is_random, pieces};
use super::text::{
    RawValue, is_among, last_word, line_after, line_before, line_end, next_line, run_end, skip, skip_blanks, window,
};
use super::values::{ValueContext, is_candidate, is_key, is_secret_bare, is_secret_literal, passphrase_length};

/// The longer come first. `:-`, `||` and `??` give a default.
const OPERATORS: [&str; 17] =
    ["===", "!==", "==", "!=", ":=", "=>", "?=", "||", "??", "<-", ":-", "=", ":", "：", "＝", "%3D", "or "];

const SCHEMES: &str = "bearer basic token digest apikey api-key key bot negotiate ntlm ssws oauth splunk";

pub fn value(text: &str, name: &SecretName) -> Option<Span> {
    let name_end = skip(text, after_markup(text, name.span.end), |c| "\"'`\\*])”".contains(c));
    let at = skip_blanks(text, name_end);
    let rest = &text[at..];
    if rest.starts_with("::") || rest.starts_with("://") {
        return None;
    }
    let Some(mut operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) else {
        return argument(text, name, name_end).or_else(|| typed(text, name, at));
    };
    if operator == ":-" && !text[..name.span.start].ends_with('{') {
        operator = ":";
    }
    let mut start = after_markup(text, at + operator.len());
    let is_tight = at == name_end && skip_blanks(text, start) == start;
    start = after_markup(text, skip_blanks(text, start));
    start = literal_start(text, start);
    // `PASSWORD= command` sets it to nothing.
    if operator == "="
        && at == name_end
        && !is_tight
        && name.is_upper_case()
        && !is_mixed(RawValue::at(text, start).text)
    {
        return None;
    }
    if name.ends_with_any("cookie") && operator == ":" {
        return cookies(text, start);
    }
    if let Some(span) = after_scheme(text, start).or_else(|| block(text, name, start)) {
        return Some(span);
    }
    let value = RawValue::at(text, start);
    // ODBC quotes with braces.
    if text[..name.span.start].ends_with(';')
        && let Some((inside, _)) = line_after(text, start).strip_prefix('{').and_then(|rest| rest.split_once('}'))
        && is_mixed(inside)
    {
        return Some(start..start + inside.len() + 2);
    }
    if value.is_quoted() {
        return quoted(text, name, &value, start);
    }
    if !matches!(operator, "=" | ":" | "：" | "＝" | ":-" | ":=" | "?=" | "%3D" | "=>") {
        return None;
    }
    typed(text, name, start)
        .or_else(|| wrapped(text, name, start))
        .or_else(|| bare(text, name, &value, &Surroundings::read(text, name, &value, operator, is_tight)))
}

/// A formatter may move a long literal to the next line, and YAML may tag it.
fn literal_start(text: &str, at: usize) -> usize {
    let below = skip(text, at, char::is_whitespace);
    let value_below = RawValue::at(text, below);
    let is_continued = text[value_below.end(text)..].chars().next().is_none_or(|c| ",;)\r\n".contains(c));
    if matches!(value_below.closing_quote, "\"" | "'") && is_continued {
        below
    } else if text[at..].starts_with("!!str ") {
        at + "!!str ".len()
    } else {
        at
    }
}

/// Steps over the emphasis in `**Password:** …` and `<b>Password</b>: <code>…`.
fn after_markup(text: &str, at: usize) -> usize {
    match ["** ", "* ", "__ ", "</b>", "</strong>", "<code>"].iter().find(|mark| text[at..].starts_with(*mark)) {
        Some(mark) => at + mark.trim_end().len(),
        None => at,
    }
}

fn quoted(text: &str, name: &SecretName, value: &RawValue, quote: usize) -> Option<Span> {
    // In `input("Password: ")` the quote closes the string that the name is in.
    let is_inside = line_before(text, quote).matches(value.closing_quote).count() % 2 == 1;
    if is_inside
        && value.text.starts_with([' ', ')', ',', ';', ']', '}', '+', '.', '/', ':', '\n'])
        && !is_key(value.text)
    {
        return None;
    }
    if let Some(span) = after_scheme(text, value.start) {
        return Some(span);
    }
    let is_secret = if value.closing_quote == "`" {
        is_secret_bare(name, value.text, ValueContext::LineEnd)
    } else {
        let after_scheme = value.text.split_once(' ').filter(|(scheme, _)| is_among(scheme, SCHEMES));
        after_scheme.is_none() && is_secret_literal(name, value.text)
    };
    if is_secret { Some(value.span(text)) } else { None }
}

/// What stands around a value without quotes.
struct Surroundings<'a> {
    /// The line before the name, and after the value.
    before: &'a str,
    after: &'a str,
    operator: &'a str,
    /// There is no blank on either side of the operator.
    is_tight: bool,
    opens_line: bool,
    is_declared: bool,
    is_setting: bool,
}

impl<'a> Surroundings<'a> {
    fn read(text: &'a str, name: &SecretName, value: &RawValue, operator: &'a str, is_tight: bool) -> Self {
        let before = line_before(text, name.span.start);
        let after = line_after(text, value.end(text));
        let opens_line = before.trim_matches([' ', '\t', '-', '*', '"', '>']).is_empty();
        let is_declared = is_among(last_word(before), "let const var val mut final pub auto string")
            || ["self.", "this."].iter().any(|owner| name.text.starts_with(owner));
        let is_listed = after == "," || after.starts_with(", ") || after.starts_with(')');
        let is_setting = is_tight && operator != ":" && (name.is_upper_case() || !is_listed);
        Self { before, after, operator, is_tight, opens_line, is_declared, is_setting }
    }

    fn context(&self, name: &SecretName, value: &RawValue) -> ValueContext {
        let Self { after, opens_line, is_declared, is_setting, .. } = *self;
        let ends_line = after.trim().is_empty() || after.starts_with(['"', '`', '\\']) || after.trim().starts_with('#');
        if is_declared {
            ValueContext::Declaration
        } else if is_setting && (name.is_upper_case() || !is_variable_for(name, value.text)) {
            ValueContext::Setting
        } else if ends_line && (opens_line || name.kind == NameKind::Password) {
            ValueContext::LineEnd
        } else {
            ValueContext::Inline
        }
    }
}

fn bare(text: &str, name: &SecretName, value: &RawValue, around: &Surroundings) -> Option<Span> {
    let Surroundings { before, after, is_tight, opens_line, is_setting, .. } = *around;
    let context = around.context(name, value);
    if is_setting
        && let Some(inside) = enclosed(name, before, line_after(text, value.start))
        && is_secret_bare(name, inside, context)
    {
        return Some(value.start..value.start + inside.len());
    }
    if let Some(span) = passphrase(text, name, value, around) {
        return Some(span);
    }
    // A line of an environment file is all value, whatever punctuation it has.
    let is_whole_line = (opens_line || before.trim() == "export") && !before.contains('"') && !after.contains(' ');
    if context == ValueContext::Setting && name.is_upper_case() && is_whole_line {
        let is_cut_short = value.text.len() < 3 && is_secret_bare(name, line_after(text, value.start), context);
        if is_cut_short || is_secret_bare(name, value.text, context) {
            return Some(value.start..run_end(text, value.start, |c| !c.is_whitespace()));
        }
    }
    // So is one of a configuration file, though it has a comma or a semicolon inside.
    let line = line_after(text, value.start).trim_end();
    let is_split = is_whole_line && after.len() > 1 && after.starts_with([';', ',']) && !line.ends_with([';', ',']);
    if is_split && !is_tight && name.kind == NameKind::Password && is_mixed(line) && is_candidate(line) {
        return Some(value.start..value.start + line.len());
    }
    if is_secret_bare(name, value.text, context) { Some(value.span(text)) } else { None }
}

/// A password of several words, without quotes.
fn passphrase(text: &str, name: &SecretName, value: &RawValue, around: &Surroundings) -> Option<Span> {
    let Surroundings { before, operator, is_tight, opens_line, is_declared, is_setting, .. } = *around;
    let may_be_phrase =
        name.kind == NameKind::Password && !is_declared && (name.text.len() > 4 || opens_line && is_tight);
    if !may_be_phrase {
        return None;
    }
    let line = line_after(text, value.start);
    // No command follows a setting whose name is in lower case, so its words are the value, whichever they are.
    let is_setting_line = before.is_empty()
        && is_setting
        && !name.is_upper_case()
        && line.contains(' ')
        && line.chars().all(|c| c.is_alphanumeric() || c == ' ');
    // In a configuration file two words are a value. In a note they may be a remark.
    let is_configuration = opens_line && operator == ":" && !name.text.starts_with('P');
    if let Some(length) =
        passphrase_length(line, if is_configuration { 2 } else { 3 }).or_else(|| is_setting_line.then_some(line.len()))
        && (opens_line || before.trim() == "export" || length == line.len())
        && !(is_tight && is_mixed(value.text))
        && !is_placeholder(&line[..length])
    {
        return Some(value.start..value.start + length);
    }
    None
}

/// The value of a setting that ends at a mark like the one before its name, and so may have spaces.
fn enclosed<'a>(name: &SecretName, before: &str, line: &'a str) -> Option<&'a str> {
    let mark = before.chars().last().filter(|c| ";\"'".contains(*c))?;
    let (inside, _) = line.split_once(mark)?;
    let is_value = match mark {
        // In a connection string, only a semicolon ends a value.
        ';' => {
            name.kind == NameKind::Password
                && before.contains('=')
                && inside.contains(' ')
                && !inside.contains(['=', '"', '`'])
        }
        // `-e "NAME=two words"` quotes the name with its value.
        _ => name.is_upper_case() && !inside.contains(['=', ';']),
    };
    is_value.then_some(inside)
}

/// As in the argument `password=db_password`.
fn is_variable_for(name: &SecretName, value: &str) -> bool {
    let last = pieces(value).last().unwrap_or_default();
    is_identifier(value) && value.contains('_') && name.ends_with_any(last)
}

/// The credential in `Bearer …` or `Basic …`.
pub fn after_scheme(text: &str, at: usize) -> Option<Span> {
    let (scheme, _) = line_after(text, at).split_once(' ')?;
    if !is_among(scheme, SCHEMES) {
        return None;
    }
    let value = RawValue::at(text, at + scheme.len() + 1);
    let is_encoded = is_mixed(value.text) || value.text.len() >= 16 || value.text.ends_with('=');
    let is_secret = is_encoded && is_candidate(value.text) && !is_expression(value.text);
    if is_secret && !value.is_quoted() { Some(value.span(text)) } else { None }
}

/// All of a `Cookie` header, if some cookie in it is random.
pub fn cookies(text: &str, at: usize) -> Option<Span> {
    let header = RawValue::at(text, at);
    let line = line_after(text, header.start).split(['"', '\'', '`']).next()?;
    let mut values = line.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1));
    if !values.any(|value| (is_random(value) || value.len() >= 12 && is_mixed(value)) && is_candidate(value)) {
        return None;
    }
    Some(header.start..run_end(text, header.start, |c| !"\"'`\\\r\n".contains(c)))
}

/// The indented lines of YAML's `password: |`.
fn block(text: &str, name: &SecretName, at: usize) -> Option<Span> {
    if !matches!(line_after(text, at).trim_end(), "|" | "|-" | "|+" | ">" | ">-" | ">+") {
        return None;
    }
    let indent = |line: usize| skip_blanks(text, line) - line;
    let min = line_before(text, name.span.start).len() + 1;
    let first = next_line(text, at)?;
    let start = first + indent(first);
    if indent(first) < min || !is_secret_literal(name, line_after(text, start)) {
        return None;
    }
    let mut end = line_end(text, start);
    while let Some(line) = next_line(text, end)
        && indent(line) >= min
    {
        end = line_end(text, line);
    }
    Some(start..end)
}

/// The literal after a type, as in `const API_KEY: &str = "…"` and `var password string = "…"`.
fn typed(text: &str, name: &SecretName, at: usize) -> Option<Span> {
    let end = skip(text, at, |c| c.is_ascii_alphanumeric() || "&[]<>?_'".contains(c));
    let end = if text[end..].starts_with(" str ") { end + 4 } else { end };
    let operator = skip_blanks(text, end);
    if operator == end || !text[operator..].starts_with("= ") {
        return None;
    }
    let value = RawValue::at(text, skip_blanks(text, operator + 1));
    if value.is_quoted() && is_secret_literal(name, value.text) { Some(value.span(text)) } else { None }
}

/// The literal in `SecretStr("…")`, `[]byte("…")` or `["…"]`.
fn wrapped(text: &str, name: &SecretName, at: usize) -> Option<Span> {
    let rest = window(text, at);
    let wrapper = &rest[..rest.find(['"', '\''])?];
    let callee = wrapper.trim_start_matches("new ").trim_end_matches('(');
    let wrappers = "[]byte [ some string string::from secretstr secret secret::new secretstring::from buffer.from";
    if !is_among(callee, wrappers) {
        return None;
    }
    let value = RawValue::at(text, at + wrapper.len());
    let is_secret = is_secret_literal(name, value.text) && (callee != "[" || is_mixed(value.text));
    if is_secret { Some(value.span(text)) } else { None }
}

/// The literal in `setPassword("…")`, or in `define("DB_PASSWORD", "…")`.
fn argument(text: &str, name: &SecretName, name_end: usize) -> Option<Span> {
    let is_quoted = name_end > name.span.end;
    let callee = line_before(text, name.span.start).trim_end_matches(['"', '\'']).strip_suffix('(');
    let verb = callee.and_then(|callee| pieces(last_word(callee)).last());
    let follows = if is_quoted { text[name_end..].starts_with(',') } else { text[name_end..].starts_with('(') };
    if !follows {
        return None;
    }
    let value = RawValue::at(text, skip_blanks(text, name_end + 1));
    if let Some(span) = after_scheme(text, value.start) {
        return Some(span);
    }
    // Otherwise the literal may be a prompt, or the next in a list of names.
    let is_setter = match verb {
        Some(verb) if is_quoted => name.is_upper_case() || is_among(verb, "set put add property header option"),
        _ => name.text.ends_with("setPassword"),
    };
    let is_secret = value.is_quoted() && (is_setter || is_mixed(value.text)) && is_secret_literal(name, value.text);
    if is_secret { Some(value.span(text)) } else { None }
}
