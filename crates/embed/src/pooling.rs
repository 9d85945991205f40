//! How a model makes one vector of its tokens' vectors, as Sentence Transformers records that.

use std::path::Path;

use keepsake_model::{Code, Error, Result};
use serde_json::Value;

use crate::unusable_file;

/// A model may lack either.
pub const POOLING_FILES: [&str; 2] = ["modules.json", "1_Pooling/config.json"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    Mean,
    /// The first token's, which is `[CLS]`.
    First,
}

impl Pooling {
    /// Refuses a model whose vectors would come out wrong. One that does not say is mean-pooled, as in that library.
    pub fn of(folder: &Path) -> Result<Self> {
        let [modules, config] = POOLING_FILES.map(|name| read(&folder.join(name)));
        for module in modules?.as_array().into_iter().flatten() {
            match module["type"].as_str().unwrap_or_default().rsplit('.').next().unwrap_or_default() {
                "Transformer" | "Normalize" => {}
                "Pooling" if module["path"] == "1_Pooling" => {}
                other => return Err(unsupported(format!("a {other} module at {}", module["path"]))),
            }
        }
        let config = config?;
        let mut modes = Vec::new();
        for (key, value) in config.as_object().into_iter().flatten() {
            match (key.strip_prefix("pooling_mode"), value) {
                (Some(""), Value::String(mode)) => modes.push(mode.as_str()),
                (Some(""), Value::Array(several)) => modes.extend(several.iter().filter_map(Value::as_str)),
                (Some(flag), Value::Bool(true)) => modes.push(flag.trim_start_matches('_')),
                _ => {}
            }
        }
        match modes[..] {
            [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Self::Mean),
            ["cls" | "cls_token"] => Ok(Self::First),
            _ => Err(unsupported(format!("{} pooling", modes.join(" and ")))),
        }
    }
}

/// Null if there is no such file.
fn read(path: &Path) -> Result<Value> {
    match std::fs::read_to_string(path) {
        Ok(text) => {
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| unusable_file(path, error))
        }
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Value::Null),
        Err(error) => Err(unusable_file(path, error)),
    }
}

fn unsupported(what: String) -> Error {
    Error::new(Code::ModelFailed, format!("the embedding model needs {what}, which Keepsake does not have"))
        .with_next("Choose a model with mean or CLS pooling, or serve this one and name it with --endpoint.")
}
