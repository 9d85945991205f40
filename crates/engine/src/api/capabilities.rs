//! The operation that describes the others.

use keepsake_model::compat::schema;
use keepsake_model::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::dispatch::find_row;
use super::table::{engram_operations, operations, workflow_actions};
use crate::core::context::Context;
use crate::core::operation::Perform;

/// Lists the operations, or gives one's input schema.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Capabilities {
    /// The operation or workflow action to describe in full.
    pub operation: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Described {
    pub schema: String,
    pub version: String,
    /// Each operation's name and summary.
    pub operations: Map<String, Value>,
    pub input_schema: Option<Value>,
}

impl Perform for Capabilities {
    type Output = Described;

    fn perform(self, _: &Context) -> Result<Described> {
        let mut one = None;
        if let Some(name) = &self.operation {
            let tables = [workflow_actions(), operations(), engram_operations()];
            one = Some(find_row(&tables, name, Code::OperationNotFound)?);
        }
        let rows = one.map_or(operations(), std::slice::from_ref);
        let mut inline =
            schemars::generate::SchemaSettings::default().with(|s| s.inline_subschemas = true).into_generator();
        Ok(Described {
            schema: schema::SERVICE.into(),
            version: env!("CARGO_PKG_VERSION").into(),
            operations: rows.iter().map(|row| (row.name.to_owned(), row.summary().into())).collect(),
            input_schema: one.map(|row| (row.input_schema)(&mut inline).to_value()),
        })
    }
}
