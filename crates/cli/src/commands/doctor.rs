use clap::Args;
use keepsake_engine::internal::{Check, Diagnosis, Health, parse, time};
use keepsake_engine::{Code, Error, Request};
use serde_json::json;

use crate::app::App;
use crate::brief::task::word;
use crate::compat;
use crate::hook::Record;
use crate::hosts::Host;
use crate::output::{Outcome, joined};

#[derive(Args)]
pub struct Doctor {
    /// Run only the check with this id
    #[arg(long, value_name = "ID")]
    check: Option<String>,
    /// Check this project's sessions [default: the working directory's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl Doctor {
    /// Findings are the answer, so they do not make it fail.
    pub fn run(self, app: &App) -> Outcome {
        let home = app.globals.home().unwrap_or_default();
        let hooks = Host::ALL.into_iter().filter_map(|host| hook_check(host, Record::read(&home, host)));
        let hooks: Vec<Check> =
            hooks.filter(|check| self.check.as_ref().is_none_or(|wanted| *wanted == check.check_id)).collect();
        let core = match self.check.is_some() && !hooks.is_empty() {
            true => Diagnosis::new(String::new(), Vec::new()),
            false => {
                let input = json!({"project": self.project, "check": self.check}).as_object().cloned();
                parse(
                    app.call()
                        .request(Request { operation: compat::DOCTOR_OPERATION.into(), input, ..Request::default() })?
                        .result,
                )?
            }
        };
        let has_no_hooks = hooks.is_empty() && self.check.is_none();
        app.show(&Diagnosis::new(core.project, [core.checks, hooks].concat()), |diagnosis| {
            let line = |check: &Check| {
                let next = if check.result == Health::Ok {
                    String::new()
                } else {
                    format!("         {}\n", check.safe_next_step)
                };
                format!("{:<8} {}: {}\n{next}", word(&check.result), check.check_id, check.message)
            };
            let hint = has_no_hooks.then(|| {
                format!(
                    "No host has run a hook yet. `{}` adds them, and says what is left to do.\n",
                    app.command("setup HOST")
                )
            });
            let is_off = app.globals.config().is_ok_and(|config| config.disables(".".as_ref()));
            let hint = is_off.then(|| format!("{}\n", crate::mcp::DISABLED)).or(hint);
            diagnosis.checks.iter().map(line).chain(hint).collect()
        })
    }
}

/// None for a host whose hooks have never run.
fn hook_check(host: Host, record: Record) -> Option<Check> {
    const WHY: &str = "A hook never stops its host, so its failures are easy to miss.";
    let id = format!("hook_{}", host.name().replace('-', "_"));
    let success = record.last_success.map(|at| format!("Last success: {} UTC.", time::show(at)));
    let failure = record
        .last_failure
        .as_ref()
        .map(|failure| format!("Last failure: {} UTC, {}.", time::show(failure.at), failure.message));
    let message = Some(joined([success, failure], " ")).filter(|message| !message.is_empty())?;
    let check = match record.last_failure.as_ref().filter(|failure| Some(failure.at) >= record.last_success) {
        Some(failure) => Check {
            reason_code: "hook_failed".into(),
            ..Check::failed(&id, WHY, Health::Warning, &Error::new(Code::Internal, message).with_next(&failure.next))
        },
        None => Check::passed(&id, WHY, message),
    };
    Some(Check { evidence: json!(record), ..check })
}
