//! Using a team's server in place of a store.
//!
//! An engine that is opened on a server relays each operation to it, with the project that the caller is in. What needs
//! the caller's files is done here: reading them, pinning notes to them, and judging those pins (`files`).

mod files;
mod relay;

use std::time::Duration;

use keepsake_model::{Code, Error, Result, json};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use files::{RetrieveRanked, SourcePaths};
pub use relay::Relayed;
use relay::RelayedTarget;

use crate::call::Context;
use crate::engram::{Check, Diagnosis, Health};
use crate::operation::{Operation, Reach};
use crate::parse::parse;
use crate::web::WebRequest;
use crate::{Descriptor, GetSpace, Request, Scope, Target, engram_operations};

/// Longer than a poll's wait, or an import.
const PATIENCE: Duration = Duration::from_secs(300);
const RETRY_AFTER: [Duration; 4] =
    [Duration::from_millis(100), Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
/// The most text that one call carries, in either direction.
pub(crate) const CONTENT_BYTES: usize = 48 << 20;

pub(crate) struct Remote {
    pub url: Result<String>,
    pub token: String,
}

/// Documents are files on this machine, and these others are made of operations that are relayed one by one.
pub(crate) fn stays_here<O: Operation>() -> bool {
    O::NAME.starts_with("docs_")
        || matches!(O::NAME, "capabilities" | "workflow")
        || (O::REACH == Reach::Local && O::NAME != "mem_doctor")
}

impl Remote {
    pub fn perform<T: DeserializeOwned>(&self, context: &Context, operation: &str, input: Value) -> Result<T> {
        let result = match operation {
            "mem_doctor" => json::value(&diagnose(context)),
            _ if operation.starts_with("mem_") => self.run_engram(context, operation, input)?,
            _ => self.with_files(context, operation, input)?,
        };
        parse(result)
            .map_err(|error| Error::new(Code::ServerFailed, format!("the server's reply cannot be read: {error}")))
    }

    /// Every attempt has the same key, so a write is made once however often it is sent.
    pub(crate) fn send(&self, context: &Context, operation: &str, input: Value) -> Result<Value> {
        let is_repeatable = !keeps_no_receipt(operation, &input);
        let project =
            if let Target::Project(project) = &context.target { Some(project) } else { context.here.as_ref() };
        if let Target::Project(project) = &context.target {
            project.check_trusted()?;
        }
        let relayed = Relayed {
            request: Request {
                operation: operation.into(),
                input: input.as_object().cloned(),
                key: context.key.clone().or_else(|| Some(hex::encode(rand::random::<[u8; 16]>()))),
                ..Request::default()
            },
            target: RelayedTarget::of(&context.target),
            project: project.filter(|project| project.check_trusted().is_ok()).map(|project| project.card()),
            trusts_name: context.trusts_name,
        };
        let request = WebRequest {
            method: "POST",
            url: &format!("{}/call", self.url.clone()?),
            token: Some(&self.token),
            key: None,
            body: Some(&json::value(&relayed)),
            timeout: PATIENCE,
            most_bytes: 4 * CONTENT_BYTES as u64,
        };
        let mut waits = RETRY_AFTER.iter().filter(|_| !context.engine.indexes.is_hurried());
        loop {
            let error = match request.send() {
                Ok((200, mut reply)) if reply.get("result").is_some() => {
                    context.space_id.replace(reply["space_id"].as_str().map(str::to_owned));
                    return Ok(reply["result"].take());
                }
                Ok((status, reply)) => refusal(status, &reply["error"]),
                Err(cause) => Error::new(Code::ServerFailed, format!("the server {cause}")),
            };
            match (error.code(), &context.target, waits.next()) {
                (Code::SpaceRequired, Target::Unknown(why), _) => return Err(why.clone()),
                (Code::ServerFailed, ..) if !is_repeatable => return Err(error),
                (Code::ServerFailed | Code::StorageBusy | Code::RateLimited, _, Some(wait)) => {
                    std::thread::sleep(*wait)
                }
                _ => return Err(error),
            }
        }
    }
}

/// Writes that ignore their key, and so must not be sent again when only the reply may have been lost.
fn keeps_no_receipt(operation: &str, input: &Value) -> bool {
    let is_relayed_write = |row: &Descriptor| input["operation"] == row.name && row.scope == Some(Scope::Write);
    operation == "merge_space" || (operation == "relay_engram" && engram_operations().iter().any(is_relayed_write))
}

fn refusal(status: u16, error: &Value) -> Error {
    let text = |field: &str| error[field].as_str().unwrap_or_default();
    match Code::ALL.iter().find(|code| code.as_str() == text("code")) {
        Some(code) => {
            let details = error.as_object().into_iter().flatten();
            let details = details.filter(|(field, _)| !["code", "message", "next", "status"].contains(&field.as_str()));
            let refusal = Error::new(*code, text("message")).with_next(text("next"));
            details.fold(refusal, |refusal, (field, value)| refusal.with(field.clone(), value.clone()))
        }
        None => Error::new(Code::ServerFailed, format!("the server answered {status}. {}", text("message")).trim()),
    }
}

fn diagnose(context: &Context) -> Diagnosis {
    const WHY: &str = "Nothing is saved or recalled unless the server answers and takes the token.";
    let check = match context.run(GetSpace::default()) {
        Ok(found) => {
            Check::passed("server", WHY, format!("The server answers. Writes go to the space {}.", found.space.name))
        }
        Err(error) if matches!(error.status(), 400 | 404) => {
            Check::passed("server", WHY, format!("The server answers, but {error}."))
        }
        Err(error) => Check::failed("server", WHY, Health::Error, &error),
    };
    Diagnosis::new(String::new(), vec![check])
}
