//! Arguments as models really send them: values inside strings, and blanks for the fields that they do not need.

use serde_json::Value;

use super::Arguments;

/// What a model writes in a field that it does not need, where text of its own could not be meant.
const PLACEHOLDERS: [&str; 3] = ["null", "none", "undefined"];

/// Gives each argument the type that `properties` has for it, where it can be read so.
pub fn coerce_all(arguments: &mut Arguments, properties: &Value) {
    for (name, value) in arguments {
        coerce(value, &properties[name]);
    }
}

/// For an id such as 12, in any field of text but these.
pub fn numbers_to_text(arguments: &mut Arguments, properties: &Value, except: &[&str]) {
    for (name, value) in arguments {
        if value.is_number() && properties[name]["type"] == "string" && !except.contains(&name.as_str()) {
            *value = value.to_string().into();
        }
    }
}

/// A required field stays, so that its error can say that it is empty.
pub fn drop_blanks(arguments: &mut Arguments, properties: &Value, required: &[&str]) {
    arguments.retain(|name, value| required.contains(&name.as_str()) || !is_blank(value, &properties[name]));
}

fn is_blank(value: &Value, schema: &Value) -> bool {
    match value {
        Value::String(text) => {
            let text = text.trim().to_lowercase();
            text.is_empty() || (schema["type"] != "string" && PLACEHOLDERS.contains(&text.as_str()))
        }
        Value::Array(items) => items.iter().all(|item| is_blank(item, &schema["items"])),
        Value::Object(fields) => fields.is_empty(),
        other => other.is_null(),
    }
}

fn coerce(value: &mut Value, schema: &Value) {
    let kind = schema["type"].as_str().unwrap_or_default();
    if let Some(meant) = value.as_str().and_then(|text| read_as(kind, text.trim())) {
        *value = meant;
    }
    match (kind, &mut *value) {
        ("integer", Value::Number(number)) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0) {
                *value = (whole as i64).into();
            }
        }
        ("array", Value::Array(items)) => items.iter_mut().for_each(|item| coerce(item, &schema["items"])),
        _ => {}
    }
}

fn read_as(kind: &str, text: &str) -> Option<Value> {
    let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
    match kind {
        // An id of Engram's is shown as #12.
        "integer" | "number" => parsed(text.trim_start_matches('#')).filter(Value::is_number),
        "boolean" => parsed(&text.to_lowercase()).filter(Value::is_boolean),
        "object" => parsed(text).filter(Value::is_object),
        "array" if is_blank(&text.into(), &Value::Null) => None,
        "array" => parsed(text).filter(Value::is_array).or_else(|| Some(plain_list(text))),
        _ => None,
    }
}

/// `a.txt`, `a.txt, b.txt`, or a list as Python prints it.
fn plain_list(text: &str) -> Value {
    let inner = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let items = inner.split([',', '\n']).map(|item| item.trim().trim_matches(['\'', '"']));
    items.filter(|item| !item.is_empty()).collect()
}
