use clap::Args;
use keepsake_engine::internal::{Check, Diagnosis, Health, parse, time};
use keepsake_engine::{Code, Error, Request, Result};
use serde_json::json;

use crate::app::App;
use crate::compat;
use crate::output::{CommandResult, joined, json_name};
use crate::status::HostHealth;

#[derive(Args)]
pub struct DoctorArgs {
    /// Run only the check with this id
    #[arg(long, value_name = "ID")]
    check: Option<String>,
    /// Check this project's sessions [default: the working directory's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl DoctorArgs {
    /// Findings are the answer, so they do not make it fail.
    pub fn run(self, app: &App) -> CommandResult {
        let mut hooks: Vec<Check> = HostHealth::all(&app.globals).iter().map(hook_check).collect();
        if let Some(wanted) = &self.check {
            hooks.retain(|check| check.check_id == *wanted);
        }
        let asks_for_a_hook = self.check.is_some() && !hooks.is_empty();
        let store = if asks_for_a_hook { Diagnosis::new(String::new(), Vec::new()) } else { self.check_store(app)? };
        let has_no_hooks = hooks.is_empty() && self.check.is_none();
        let diagnosis = Diagnosis::new(store.project, [store.checks, hooks].concat());
        app.show(&diagnosis, |diagnosis| describe(app, diagnosis, has_no_hooks))
    }

    fn check_store(&self, app: &App) -> Result<Diagnosis> {
        let input = json!({"project": self.project, "check": self.check}).as_object().cloned();
        let request = Request { operation: compat::DOCTOR_OPERATION.into(), input, ..Request::default() };
        parse(app.call().request(request)?.result)
    }
}

fn describe(app: &App, diagnosis: &Diagnosis, has_no_hooks: bool) -> String {
    let mut text = String::new();
    for check in &diagnosis.checks {
        text += &format!("{:<8} {}: {}\n", json_name(&check.result), check.check_id, check.message);
        if check.result != Health::Ok {
            text += &format!("         {}\n", check.safe_next_step);
        }
    }
    if app.globals.config().is_ok_and(|config| config.disables(".".as_ref())) {
        text += &format!("{}\n", crate::mcp::DISABLED);
    } else if has_no_hooks {
        text += &format!("No host is wired yet. `{}` finds them, and says what is left to do.\n", app.command("setup"));
    }
    text
}

fn hook_check(health: &HostHealth) -> Check {
    const WHY: &str = "A hook never stops its host, so its failures and its silence are easy to miss.";
    let HostHealth { host, activity, problem, store_flags, .. } = health;
    let id = format!("hook_{}", host.name().replace('-', "_"));
    let facts = [
        problem.as_ref().filter(|problem| problem.code != "hook_failed").map(|problem| problem.message.clone()),
        store_flags.as_ref().map(|flags| format!("It uses another store: keepsake doctor {flags}.")),
        activity.last_hook.is_none().then(|| "No hook has run yet.".into()),
        activity.last_success.map(|at| format!("Last success: {} UTC.", time::show(at))),
        (activity.last_failure.as_ref())
            .map(|failure| format!("Last failure: {} UTC, {}.", time::show(failure.at), failure.message)),
    ];
    let message = joined(facts, " ");
    let check = match problem {
        Some(problem) => Check {
            reason_code: problem.code.into(),
            ..Check::failed(&id, WHY, Health::Warning, &Error::new(Code::Internal, message).with_next(&problem.next))
        },
        None => Check::passed(&id, WHY, message),
    };
    Check { evidence: json!(activity), ..check }
}
