//! The operations' schemas, flattened to what every host accepts: no `$ref`, no unions, one type a property.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

/// The named properties of `T`'s schema, in that order.
pub fn properties<T: JsonSchema>(names: &[&str]) -> Map<String, Value> {
    let all = flat(T::json_schema);
    names.iter().map(|name| ((*name).to_owned(), all["properties"][name].clone())).collect()
}

pub fn flat(schema: fn(&mut SchemaGenerator) -> Schema) -> Value {
    let mut generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    flatten(schema(&mut generator).as_value())
}

fn flatten(schema: &Value) -> Value {
    let variants = ["anyOf", "oneOf"].iter().find_map(|union| schema[union].as_array());
    let mut flat = match variants {
        Some(variants) => {
            variants.iter().filter(|variant| variant["type"] != "null").map(flatten).reduce(merge).unwrap_or_default()
        }
        None => plain(schema),
    };
    if let Some(flat) = flat.as_object_mut() {
        flat.shift_remove("description");
        if let Some(text) = schema["description"].as_str() {
            flat.insert("description".into(), text.replace('\n', " ").into());
        }
    }
    flat
}

fn plain(schema: &Value) -> Value {
    let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let kind = types.iter().filter_map(Value::as_str).find(|name| *name != "null").unwrap_or("string");
    let mut flat = json!({ "type": kind });
    let choices = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    let choices: Vec<&Value> = choices.filter(|choice| !choice.is_null()).collect();
    if !choices.is_empty() {
        flat["enum"] = json!(choices);
    }
    if let Some(items) = schema.get("items") {
        flat["items"] = flatten(items);
    }
    if let Some(properties) = schema["properties"].as_object() {
        flat["properties"] = properties.iter().map(|(name, property)| (name.clone(), flatten(property))).collect();
    }
    if let Some(required) = schema.get("required") {
        flat["required"] = required.clone();
    }
    flat
}

/// One schema that admits what either does.
fn merge(mut into: Value, other: Value) -> Value {
    if let Some(Value::Array(choices)) = into.get_mut("enum")
        && let Some(more) = other["enum"].as_array()
    {
        choices.extend(more.iter().cloned());
    }
    if let Some(required) = into.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| other["required"].as_array().is_some_and(|also| also.contains(name)));
    }
    for (name, property) in other["properties"].as_object().into_iter().flatten() {
        let slot = &mut into["properties"][name];
        *slot = if slot.is_null() { property.clone() } else { merge(slot.take(), property.clone()) };
    }
    into
}
