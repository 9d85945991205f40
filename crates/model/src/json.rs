//! JSON as JavaScript prints it, so that clients can recompute sizes and hashes.

use std::io;

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

struct JavaScriptNumbers;

impl serde_json::ser::Formatter for JavaScriptNumbers {
    fn write_f64<W: io::Write + ?Sized>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        writer.write_all(ryu_js::Buffer::new().format_finite(value).as_bytes())
    }
}

/// Writes compact JSON.
pub fn write(writer: impl io::Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(writer, JavaScriptNumbers))?)
}

/// Hands compact JSON to `sink` in pieces. Our types have only string keys, so this cannot fail.
fn stream(value: &(impl Serialize + ?Sized), sink: impl FnMut(&[u8])) {
    struct Sink<F>(F);
    impl<F: FnMut(&[u8])> io::Write for Sink<F> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            (self.0)(bytes);
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let written = write(Sink(sink), value);
    debug_assert!(written.is_ok());
}

pub fn compact(value: &(impl Serialize + ?Sized)) -> String {
    let mut bytes = Vec::with_capacity(256);
    stream(value, |piece| bytes.extend_from_slice(piece));
    String::from_utf8(bytes).unwrap_or_default()
}

/// The length in bytes of the compact form.
pub fn size(value: &(impl Serialize + ?Sized)) -> usize {
    let mut total = 0;
    stream(value, |piece| total += piece.len());
    total
}

pub fn value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// SHA-256 of the compact form, with keys in the order given.
pub fn hash(value: &(impl Serialize + ?Sized)) -> [u8; 32] {
    let mut hasher = Sha256::new();
    stream(value, |piece| hasher.update(piece));
    hasher.finalize().into()
}

/// The first `bytes` of [`hash`], in hexadecimal.
pub fn fingerprint(value: &(impl Serialize + ?Sized), bytes: usize) -> String {
    hex::encode(&hash(value)[..bytes.min(32)])
}

/// SHA-256 of the compact form, with keys sorted by UTF-16 code unit.
pub fn canonical_hash(value: &Value) -> [u8; 32] {
    hash(&Sorted(value))
}

struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            Value::Object(map) => {
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
                serializer.collect_map(entries.into_iter().map(|(key, value)| (key, Sorted(value))))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

/// Equality in which 1 is 1.0.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

/// How many arrays and objects enclose the most deeply nested value.
pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(map) => 1 + map.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Refuses nesting that could not be read back once it is wrapped in a reply or an export.
pub fn check_depth(field: &str, value: &Value) -> crate::Result<()> {
    crate::check::number(&format!("the nesting depth of {field}"), Some(depth(value)), 0..=64, 0).map(drop)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_and_text_print_as_in_javascript() {
        let value = json!([1.0, -0.0, 1e21, 1e-7, 0.5, 1e20, "é\n\u{1}"]);
        assert_eq!(compact(&value), r#"[1,0,1e+21,1e-7,0.5,100000000000000000000,"é\n\u0001"]"#);
        assert_eq!(size(&value), compact(&value).len());
    }

    #[test]
    fn canonical_hash_sorts_keys_by_utf16() {
        let given = json!({"\u{ff5e}": 1, "😀": {"b": 1, "a": 2}});
        assert_eq!(canonical_hash(&given), hash(&json!({"😀": {"a": 2, "b": 1}, "\u{ff5e}": 1})));
    }
}
