//! The operation that runs the workflow's actions by name.

use keepsake_model::Code;
use keepsake_model::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::dispatch::find_row;
use super::table::workflow_actions;
use crate::core::context::Context;
use crate::core::operation::Perform;

/// Runs a workflow action: tasks that can be resumed, recipes, and watches. The action `help` explains them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Workflow {
    pub action: String,
    /// The action's own fields.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

impl Perform for Workflow {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        let action = find_row(&[workflow_actions()], &self.action, Code::InvalidAction)?;
        let reply = (action.run)(context, self.fields.into())?;
        context.space_id.replace(reply.space_id);
        Ok(reply.result)
    }
}
