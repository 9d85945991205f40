//! JSON as an operation's typed input.

use keepsake_model::{Code, Error, Result, Term, check};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Reads typed input, naming the field at fault.
pub fn parse<T: DeserializeOwned>(input: Value) -> Result<T> {
    let read = serde_path_to_error::deserialize(&input).or_else(|error| {
        let is_about_a_float = error.inner().to_string().contains("floating point");
        is_about_a_float.then(|| T::deserialize(whole_numbers(input.clone())).ok()).flatten().ok_or(error)
    });
    read.map_err(|error| {
        let (path, cause) = (error.path().to_string(), error.inner().to_string());
        let path = Some(path).filter(|path| path != ".").or_else(|| culprit::<T>(&input, &cause)).unwrap_or(".".into());
        let cause = check::preview(&cause, 400);
        let code = match path.split(['.', '[']).collect::<Vec<_>>()[..] {
            ["steps", ..] => Code::InvalidPlan,
            ["patterns", ..] => Code::InvalidSymbolic,
            ["policy"] => Code::InvalidPolicy,
            ["recipe", ..] | ["recipes", ..] => Code::InvalidRecipe,
            ["claim", "object", ..] | ["object", ..] => Code::InvalidTerm,
            _ => Code::InvalidInput,
        };
        if path == "." { Error::new(code, cause) } else { Error::new(code, cause).at(check::preview(&path, 80)) }
    })
}

/// JSON Schema counts 5.0 as an integer, and some clients send no other kind.
fn whole_numbers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(whole_numbers).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, whole_numbers(value))).collect(),
        _ => value.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 9e15).map_or(value, |whole| (whole as i64).into()),
    }
}

/// serde loses the path inside a flattened struct, so this finds the field without which the fault goes away.
fn culprit<T: DeserializeOwned>(input: &Value, cause: &str) -> Option<String> {
    if input["claim"]
        .get("object")
        .is_some_and(|object| Term::deserialize(object).is_err_and(|error| error.to_string() == cause))
    {
        return Some("claim.object".into());
    }
    let fields = input.as_object().filter(|fields| fields.len() <= 64 && !cause.contains(" field `"))?;
    let is_culprit = |name: &&String| {
        let others = fields.iter().filter(|(other, _)| other != name).map(|(name, value)| (name.as_str(), value));
        T::deserialize(serde::de::value::MapDeserializer::new(others))
            .err()
            .is_none_or(|error| error.to_string() != cause)
    };
    fields.keys().find(is_culprit).cloned()
}
