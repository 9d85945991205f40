//! Running an operation by its name, with JSON input.

use keepsake_model::{Code, Error, Result, check};
use serde_json::Value;

use super::table::{engram_operations, operations, private_operations, workflow_actions};
use crate::core::call::Call;
use crate::core::operation::{Descriptor, Operation, Reply, Request, Vocabulary};
use crate::core::place::Target;
use crate::support::parse::parse;
use crate::support::spelling::nearest;

/// The row of this name in the first of the tables that has one.
pub(super) fn find_row(tables: &[&'static [Descriptor]], name: &str, unknown: Code) -> Result<&'static Descriptor> {
    let rows = || tables.iter().copied().flatten();
    rows().find(|row| row.name == name).ok_or_else(|| {
        let name = check::preview(name, 64);
        let hint = nearest(&name, rows().map(|row| row.name));
        let kind = if unknown == Code::InvalidAction { "workflow action" } else { "operation" };
        Error::new(unknown, format!("there is no {kind} named {name}{hint}"))
    })
}

fn find_operation(name: &str) -> Result<&'static Descriptor> {
    find_row(&[operations(), engram_operations()], name, Code::OperationNotFound)
}

pub(super) fn find_any(name: &str) -> Result<&'static Descriptor> {
    let tables = [operations(), workflow_actions(), engram_operations(), private_operations()];
    find_row(&tables, name, Code::OperationNotFound)
        .map_err(|error| error.with_next("Use the same release of Keepsake here as on the server."))
}

/// False for a request that only reads, or names no operation.
pub fn may_write(request: &Request) -> bool {
    let action = request.input.as_ref().and_then(|input| input.get("action")?.as_str());
    let name = action.filter(|_| request.operation == "workflow").unwrap_or(&request.operation);
    find_any(name).is_ok_and(Descriptor::may_write)
}

/// What every row of the table runs.
pub(super) fn run_with_json<O: Operation>(call: &Call, input: Value) -> Result<Reply> {
    let row = O::descriptor();
    call.permit(row.scope, row.reach)?;
    let operation = parse::<O>(input).map_err(|error| row.vocabulary.reword(error))?;
    call.dispatch_as_json(operation)
}

impl Call<'_> {
    pub fn request(&self, request: Request) -> Result<Reply> {
        run_request(self.clone(), find_operation(&request.operation)?, request)
    }

    /// The same for a workflow action too, or an operation that is private to Keepsake.
    #[doc(hidden)]
    pub fn request_any(&self, request: Request) -> Result<Reply> {
        run_request(self.clone(), find_any(&request.operation)?, request)
    }
}

pub(super) fn run_request(mut call: Call, row: &Descriptor, request: Request) -> Result<Reply> {
    call.key = request.key.or(call.key);
    if let Some(space) = request.space_id {
        call.target = Target::Existing(space);
    }
    let mut input = request.input.unwrap_or_default();
    if let Some(id) = request.id {
        input.insert("id".into(), id.into());
    }
    let is_engram = row.vocabulary == Vocabulary::Engram;
    if row.may_write() && (call.redacts || is_engram) {
        call.redacted.fields(&mut input);
    }
    let mut reply = (row.run)(&call, input.into())?;
    // Engram's tools say in their own words what was removed.
    if call.redacted.spans > 0
        && !is_engram
        && let Some(result) = reply.result.as_object_mut()
    {
        result.insert("redacted".into(), call.redacted.spans.into());
    }
    Ok(reply)
}
