//! Finding private spans and credentials in text that is captured on a user's behalf.
//!
//! `scan` looks for cues, such as a secret's name, a provider's prefix or a client's command, and hands each to the
//! module that knows the form around it. `names` and `values` hold the judgement that all forms share.

mod assignments;
mod commands;
mod files;
mod layouts;
mod matcher;
mod names;
mod private;
mod prose;
mod providers;
mod scan;
mod shapes;
#[cfg(test)]
mod tests;
mod text;
mod urls;
mod values;

use serde_json::Value;

pub use self::files::is_credentials_file;
use self::names::SecretName;

pub const REDACTED: &str = "[REDACTED]";

type Span = std::ops::Range<usize>;

/// Only a text built for the purpose needs more passes than this.
const MAX_PASSES: usize = 8;

pub fn has_credential(text: &str) -> bool {
    !scan::credentials(text).is_empty()
}

/// Replaces each `<private>` span and each recognisable credential, and counts them.
pub fn redact(text: &mut String) -> usize {
    let mut count = 0;
    // A removal changes what stands next to what, so the result is read again until it is clean.
    for _ in 0..MAX_PASSES {
        let mut spans = private::spans(text);
        spans.extend(scan::credentials(text));
        if spans.is_empty() {
            return count;
        }
        let spans = merged(spans);
        count += spans.len();
        replace(text, &spans);
    }
    REDACTED.clone_into(text);
    count
}

pub fn redacted(text: &str) -> String {
    let mut text = text.to_owned();
    redact(&mut text);
    text
}

/// A part of a text, redacted with an eye on the rest: what marks a secret may lie outside the part.
pub fn redacted_part(text: &str, part: Span) -> String {
    let Some(mut kept) = text.get(part.clone()).map(str::to_owned) else { return REDACTED.to_owned() };
    let spans = [private::spans(text), scan::credentials(text)].concat().into_iter();
    let inside = spans.map(|span| span.start.max(part.start)..span.end.min(part.end)).filter(|span| !span.is_empty());
    replace(&mut kept, &merged(inside.map(|span| span.start - part.start..span.end - part.start).collect()));
    redacted(&kept)
}

/// Replaces a text that is one word, if its title or key names a secret. Returns whether it did.
pub fn redact_titled(title: &str, text: &mut String) -> bool {
    let key = title.trim().replace([' ', '/'], "_");
    let is_value = shapes::is_mixed(text.trim()) || shapes::is_joined_words(text.trim());
    let is_secret = is_value && SecretName::of_key(&key).is_some_and(|name| values::is_secret_literal(&name, text));
    if is_secret {
        REDACTED.clone_into(text);
    }
    is_secret
}

/// Redacts every string, and replaces a string or number whose key names a secret. Counts the spans.
pub fn redact_value(value: &mut Value) -> usize {
    redact_under(None, value)
}

fn redact_under(name: Option<&SecretName>, value: &mut Value) -> usize {
    let is_secret = match (name, &*value) {
        (Some(name), Value::String(text)) => values::is_secret_literal(name, text),
        (Some(name), Value::Number(number)) => values::is_secret_literal(name, &number.to_string()),
        _ => false,
    };
    if is_secret {
        *value = REDACTED.into();
        return 1;
    }
    match value {
        Value::String(text) => redact(text),
        Value::Array(items) => {
            // In a command's arguments, a flag names the item after it.
            let mut flag = None::<String>;
            let mut count = 0;
            for item in items {
                let own = item.as_str().filter(|text| text.starts_with("--") && !text.contains('=')).map(str::to_owned);
                let named = if own.is_none() { flag.as_deref().and_then(SecretName::of_key) } else { None };
                count += redact_under(named.as_ref().or(name), item);
                flag = own;
            }
            count
        }
        Value::Object(fields) => {
            // In `{"name": "DB_PASSWORD", "value": …}` the name is a sibling of the value.
            let label = ["name", "key", "Name", "Key"].iter().find_map(|key| fields.get(*key)?.as_str());
            let label = label.unwrap_or_default().to_owned();
            let mut count = 0;
            for (key, field) in fields {
                let key = if key.eq_ignore_ascii_case("value") { &label } else { key };
                count += redact_under(SecretName::of_key(key).as_ref(), field);
            }
            count
        }
        _ => 0,
    }
}

/// In order, with those that overlap joined.
fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.start);
    let mut merged: Vec<Span> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start < last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

fn replace(text: &mut String, spans: &[Span]) {
    let mut kept = String::with_capacity(text.len());
    let mut from = 0;
    for span in spans {
        kept.extend([&text[from..span.start], REDACTED]);
        from = span.end;
    }
    *text = kept + &text[from..];
}
