//! Checks on the store, and on where a write from here would go.

use std::collections::BTreeMap;

use keepsake_model::{Code, Error, Millis, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::given;
use super::resolve::{ResolvedProject, projects};
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::Target;
use crate::memory::spaces::GetSpace;

/// A connection whose sessions have not been used for this long has probably gone.
const LEASE: Millis = 30 * 60_000;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    Warning,
    Blocked,
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub check_id: String,
    pub result: Health,
    pub severity: String,
    pub reason_code: String,
    pub message: String,
    pub why: String,
    pub evidence: Value,
    pub safe_next_step: String,
    pub requires_confirmation: bool,
}

impl Check {
    pub fn passed(id: &str, why: &str, message: impl Into<String>) -> Self {
        Self {
            check_id: id.into(),
            result: Health::Ok,
            severity: "info".into(),
            reason_code: format!("{id}_ok"),
            message: message.into(),
            why: why.into(),
            evidence: json!({}),
            safe_next_step: "Nothing to do.".into(),
            requires_confirmation: false,
        }
    }

    pub fn failed(id: &str, why: &str, result: Health, error: &Error) -> Self {
        Self {
            result,
            severity: if result == Health::Warning { "warning" } else { "error" }.into(),
            reason_code: error.code().as_str().into(),
            evidence: error.details().map(|(field, value)| (field, value.clone())).collect(),
            safe_next_step: error.next().into(),
            ..Self::passed(id, why, error.message())
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub status: Health,
    pub project: String,
    pub summary: Value,
    pub checks: Vec<Check>,
}

impl Diagnosis {
    pub fn new(project: String, checks: Vec<Check>) -> Self {
        let count = |health| checks.iter().filter(|check| check.result == health).count();
        let summary = json!({
            "total": checks.len(),
            "ok": count(Health::Ok),
            "warnings": count(Health::Warning),
            "blocked": count(Health::Blocked),
            "errors": count(Health::Error),
        });
        Self { status: checks.iter().map(|check| check.result).max().unwrap_or(Health::Ok), project, summary, checks }
    }
}

type CheckFn = fn(&Context, Option<&ResolvedProject>) -> Result<String>;

const CHECKS: [(&str, &str, CheckFn); 3] = [
    ("store", "A locked or damaged store cannot save.", check_store),
    (
        "ambiguous_active_runtime_sessions",
        "A connection with several open sessions must name one in each write.",
        check_sessions,
    ),
    ("sync_target_closed_space", "Writes and imports from here need a space that is open to you.", check_target),
];

/// Checks the store, the open sessions, and the space that writes from here go to. It changes nothing.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemDoctor {
    /// By default, the working directory's.
    project: Option<String>,
    /// Run only the check with this id.
    check: Option<String>,
}

impl Perform for MemDoctor {
    type Output = Diagnosis;

    fn perform(self, context: &Context) -> Result<Diagnosis> {
        if context.engine.relay.is_some() {
            return Ok(Diagnosis::new(String::new(), vec![check_server(context)]));
        }
        let resolved = match ResolvedProject::to_read(context, &self.project) {
            Err(error) if matches!(error.code(), Code::UnknownProject | Code::InvalidProject) => return Err(error),
            resolved => resolved.ok(),
        };
        let wanted = CHECKS.iter().filter(|(id, ..)| given(&self.check).is_none_or(|wanted| wanted == *id));
        let checks = wanted.map(|(id, why, examine)| match examine(context, resolved.as_ref()) {
            Ok(message) => Check::passed(id, why, message),
            Err(error) if error.code() == Code::AmbiguousSession => Check::failed(id, why, Health::Warning, &error),
            Err(error) if error.code() == Code::StorageBusy => Check::failed(id, why, Health::Blocked, &error),
            Err(error) => Check::failed(id, why, Health::Error, &error),
        });
        let checks: Vec<Check> = checks.collect();
        if checks.is_empty() {
            return Err(Error::invalid(format!(
                "there is no such check; use one of {}",
                CHECKS.map(|(id, ..)| id).join(", ")
            )));
        }
        Ok(Diagnosis::new(resolved.map(|resolved| resolved.name).unwrap_or_default(), checks))
    }
}

/// A server's store is its operator's to examine.
fn check_server(context: &Context) -> Check {
    const WHY: &str = "Nothing is saved or recalled unless the server answers and takes the token.";
    match context.run(GetSpace::default()) {
        Ok(found) => {
            Check::passed("server", WHY, format!("The server answers, and has the space {}.", found.space.name))
        }
        Err(error) if matches!(error.status(), 400 | 404) => {
            Check::passed("server", WHY, format!("The server answers, but {error}."))
        }
        Err(error) => Check::failed("server", WHY, Health::Error, &error),
    }
}

fn check_store(context: &Context, _: Option<&ResolvedProject>) -> Result<String> {
    context.engine.store.examine().map(Into::into)
}

fn check_sessions(context: &Context, resolved: Option<&ResolvedProject>) -> Result<String> {
    let transaction = context.engine.store.read()?;
    let now = context.engine.now();
    let mut by_connection = BTreeMap::<String, Vec<_>>::new();
    for space in projects(context, &transaction)? {
        let is_here = resolved.is_none_or(|resolved| resolved.name == space.space.name);
        for session in transaction.reader(space).sessions(&context.principal, 200)? {
            if session.is_open(now)
                && let Some(connection) = session.started_by
            {
                let is_live_here = is_here && now - session.seen_at < LEASE;
                by_connection.entry(connection).or_default().push((session.id, is_live_here));
            }
        }
    }
    let crowded =
        by_connection.into_values().filter(|open| open.len() > 1 && open.iter().any(|(_, is_live_here)| *is_live_here));
    let groups: Vec<Vec<String>> = crowded.map(|open| open.into_iter().map(|(id, _)| id).collect()).collect();
    let ids = groups.concat();
    if ids.is_empty() {
        return Ok("No connection has more than one session open.".into());
    }
    let listed = groups.iter().map(|ids| ids.join(", ")).collect::<Vec<_>>().join("; ");
    let error =
        Error::new(Code::AmbiguousSession, format!("sessions that one connection started are open together: {listed}"));
    Err(error
        .with_next("Send session_id with each write, or end the finished ones with mem_session_end.")
        .with("session_ids", ids))
}

fn check_target(context: &Context, resolved: Option<&ResolvedProject>) -> Result<String> {
    let transaction = context.engine.store.read()?;
    match resolved.map_or(&context.target, |resolved| &resolved.target) {
        Target::Unknown(error) if error.code() == Code::AmbiguousProject => {
            Ok("This folder holds several projects, so writes name theirs.".into())
        }
        _ if resolved.is_some_and(|resolved| !resolved.exists()) => {
            Ok("The first write creates this project's space.".into())
        }
        target => {
            Ok(format!("Writes go to the space {}.", context.find_space(&transaction, target, Need::Write)?.space.name))
        }
    }
}
