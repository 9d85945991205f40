//! JSON as an operation's typed input.
//!
//! Every deserializer that a type is read with is another copy of its code, so [`read`] is the only one here.

use keepsake_model::{Code, Error, Result, Term, check};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Where reading failed, and why.
struct Fault {
    /// None at the top, and inside a flattened struct, where serde loses it.
    path: Option<String>,
    cause: String,
}

fn read<T: DeserializeOwned>(input: &Value) -> std::result::Result<T, Fault> {
    serde_path_to_error::deserialize(input).map_err(Fault::from)
}

impl From<serde_path_to_error::Error<serde_json::Error>> for Fault {
    fn from(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        let path = error.path().to_string();
        Self { path: (path != ".").then_some(path), cause: error.inner().to_string() }
    }
}

/// Reads typed input, naming the field at fault.
pub fn parse<T: DeserializeOwned>(input: Value) -> Result<T> {
    let fault = match read(&input) {
        Ok(typed) => return Ok(typed),
        Err(fault) => fault,
    };
    if fault.cause.contains("floating point")
        && let Ok(typed) = read(&whole_numbers(input.clone()))
    {
        return Ok(typed);
    }
    Err(explain(fault, &input, |input| read::<T>(input).err()))
}

/// JSON Schema counts 5.0 as an integer, and some clients send no other kind.
fn whole_numbers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(whole_numbers).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, whole_numbers(value))).collect(),
        _ => value.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 9e15).map_or(value, |whole| (whole as i64).into()),
    }
}

fn explain(fault: Fault, input: &Value, try_again: fn(&Value) -> Option<Fault>) -> Error {
    let cause = check::preview(&fault.cause, 400);
    let Some(path) = fault.path.or_else(|| culprit(input.clone(), &fault.cause, try_again)) else {
        return Error::new(Code::InvalidInput, cause);
    };
    let code = match path.split(['.', '[']).collect::<Vec<_>>()[..] {
        ["steps", ..] => Code::InvalidPlan,
        ["patterns", ..] => Code::InvalidSymbolic,
        ["policy"] => Code::InvalidPolicy,
        ["recipe", ..] | ["recipes", ..] => Code::InvalidRecipe,
        ["claim", "object", ..] | ["object", ..] => Code::InvalidTerm,
        _ => Code::InvalidInput,
    };
    Error::new(code, cause).at(check::preview(&path, 80))
}

/// The field without which the fault goes away.
fn culprit(mut input: Value, cause: &str, try_again: fn(&Value) -> Option<Fault>) -> Option<String> {
    if let Some(object) = input["claim"].get("object")
        && read::<Term>(object).is_err_and(|fault| fault.cause == cause)
    {
        return Some("claim.object".into());
    }
    let names: Vec<String> = input.as_object()?.keys().cloned().collect();
    if names.len() > 64 || cause.contains(" field `") {
        return None;
    }
    for (at, name) in names.into_iter().enumerate() {
        let value = input.as_object_mut()?.shift_remove(&name)?;
        if try_again(&input).is_none_or(|fault| fault.cause != cause) {
            return Some(name);
        }
        input.as_object_mut()?.shift_insert(at, name, value);
    }
    None
}
