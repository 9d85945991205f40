//! `probe`: five bounded checks, run at once, each through the interface that a workflow would use.

use std::time::Duration;

use keepsake_engine::internal::{Diagnosis, Health, preview, system_tls};
use serde::Serialize;
use serde_json::{Value, json};

use crate::compat;
use crate::mcp::DISABLED;
use crate::output::{self, Outcome};
use crate::settings::{Globals, Store};
use crate::subprocess::{self, Finished, Stopped, mcp_input, own_command};

const SHORT: Duration = Duration::from_secs(4);
const LONG: Duration = Duration::from_secs(10);
const CEILING: Duration = Duration::from_secs(30);

/// A detail, or else a reason and a detail.
type Verdict = Result<String, (&'static str, String)>;

type Examine = fn(&Globals) -> Verdict;

const CHECKS: [(&str, Examine); 5] = [
    ("http-health", http_health),
    ("mcp-runner", mcp_runner),
    ("binary-version", binary_version),
    ("sync-staleness", sync_staleness),
    ("session-ambiguity", doctor),
];

#[derive(Serialize)]
struct Check {
    id: &'static str,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    detail: String,
}

pub fn run(globals: &Globals) -> Outcome {
    let deadline = std::time::Instant::now() + CEILING;
    let running = CHECKS.map(|(id, check)| {
        let ((sender, verdict), globals) = (std::sync::mpsc::channel(), globals.clone());
        std::thread::spawn(move || sender.send(check(&globals)));
        (id, verdict)
    });
    let checks = running.map(|(id, verdict)| {
        let verdict = verdict
            .recv_timeout(deadline.saturating_duration_since(std::time::Instant::now()))
            .unwrap_or_else(|error| {
                Err((
                    if error == std::sync::mpsc::RecvTimeoutError::Timeout { "timeout" } else { "probe-error" },
                    "the check did not finish".into(),
                ))
            });
        match verdict {
            Ok(detail) => Check { id, status: "ok", reason: None, detail: preview(&detail, 400) },
            Err((reason, detail)) => {
                Check { id, status: "failed", reason: Some(reason), detail: preview(&detail, 400) }
            }
        }
    });
    let degraded: Vec<&str> = checks.iter().filter(|check| check.reason.is_some()).map(|check| check.id).collect();
    let (verdict, ceiling_hit) =
        (if degraded.is_empty() { "ok" } else { "degraded" }, std::time::Instant::now() >= deadline);
    let report = if globals.json {
        format!(
            "{}\n",
            json!({"schema": "memory-probe@1", "verdict": verdict, "checks": checks, "degraded": degraded, "ceilingHit": ceiling_hit})
        )
    } else {
        let line = |check: &Check| {
            format!(
                "{} · {} · {}\n",
                check.id,
                check.reason.map_or("ok".into(), |reason| format!("failed:{reason}")),
                check.detail
            )
        };
        let last = if degraded.is_empty() { String::new() } else { format!("Degraded: {}\n", degraded.join(", ")) };
        format!("MEMORY PROBE — {verdict}\n{}{last}", checks.iter().map(line).collect::<String>())
    };
    drop(output::print(&output::harmless(&report)));
    Ok(())
}

fn http_health(globals: &Globals) -> Verdict {
    let own = globals.config().map_err(|error| ("probe-error", error.to_string()))?.serve.configured_url();
    let team =
        if let Ok(Store::Server(url)) = globals.store() { Some(url.trim_end_matches('/').to_owned()) } else { None };
    let Some(url) = team.or(own) else {
        return Ok("no server is configured, and none is needed".into());
    };
    let settings = ureq::Agent::config_builder()
        .timeout_global(Some(SHORT))
        .max_redirects(0)
        .http_status_as_error(false)
        .tls_config(system_tls())
        .proxy(None);
    let failure = |error: ureq::Error| {
        (
            if matches!(error, ureq::Error::Timeout(_)) { "timeout" } else { "http-unreachable" },
            format!("{url}: {error}"),
        )
    };
    let mut response = ureq::Agent::from(settings.build()).get(format!("{url}/health")).call().map_err(failure)?;
    if !response.status().is_success() {
        return Err(("http-status", format!("{url} answered {}", response.status())));
    }
    match serde_json::from_str::<Value>(&response.body_mut().read_to_string().map_err(failure)?) {
        Ok(health) if health["status"] == "ok" => Ok(format!("{url} is up")),
        Ok(_) => Err(("http-unhealthy", format!("{url} does not say that it is ok"))),
        Err(_) => Err(("http-unparseable", format!("{url} did not answer with JSON"))),
    }
}

fn ask(
    globals: &Globals,
    arguments: &[&str],
    input: &str,
    limit: Duration,
    [missing, failed]: [&'static str; 2],
) -> Result<String, (&'static str, String)> {
    match subprocess::run(own_command(globals, arguments), input, limit) {
        Ok(Finished { succeeded: true, stdout, .. }) => Ok(stdout),
        Ok(Finished { stderr, .. }) => Err((failed, stderr)),
        Err(Stopped::NotStarted(error)) => Err((missing, error.to_string())),
        Err(Stopped::TimedOut) => {
            Err(("timeout", format!("`{}` took over {} seconds", arguments.join(" "), limit.as_secs())))
        }
    }
}

fn mcp_runner(globals: &Globals) -> Verdict {
    let output = ask(globals, &["mcp", "--tools=agent"], &mcp_input(&[]), SHORT, ["runner-missing", "runner-error"])?;
    let first: Value = output.lines().next().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default();
    if first["result"]["instructions"] == DISABLED {
        return Err(("runner-error", DISABLED.into()));
    }
    let name = first["result"]["serverInfo"]["name"].as_str();
    name.map(|name| format!("{name} answered, and exited"))
        .ok_or(("runner-silent", "the server did not answer initialize".into()))
}

fn binary_version(globals: &Globals) -> Verdict {
    let output = ask(globals, &["--version"], "", SHORT, ["binary-missing", "binary-unreadable"])?;
    let is_version = |word: &&str| {
        word.split('.').take(3).filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count() == 3
    };
    output.split_whitespace().find(is_version).map(str::to_owned).ok_or(("binary-unreadable", output.clone()))
}

fn sync_staleness(globals: &Globals) -> Verdict {
    if let Ok(Store::Server(_)) = globals.store() {
        return Ok("chunks are not imported through a server".into());
    }
    let output = ask(globals, &["sync", "--status", "--json"], "", LONG, ["binary-missing", "sync-unreadable"])?;
    match serde_json::from_str::<Value>(&output).unwrap_or_default()["pending"].as_u64() {
        Some(0) => Ok("Pending import: 0".into()),
        Some(pending) => Err(("sync-pending", format!("Pending import: {pending}; run `keepsake sync --import`"))),
        None => Err(("sync-unreadable", output)),
    }
}

/// The store's own faults are reported here too. A hook that failed does not make memory untrustworthy.
fn doctor(globals: &Globals) -> Verdict {
    let request = format!(r#"{{"operation": "{}"}}"#, compat::DOCTOR_OPERATION);
    let output = ask(globals, &["api", &request], "", LONG, ["binary-missing", "doctor-unreadable"])?;
    let Diagnosis { status, checks, .. } =
        serde_json::from_str(&output).map_err(|error| ("doctor-unreadable", error.to_string()))?;
    let findings = checks
        .iter()
        .filter(|check| check.result != Health::Ok)
        .map(|check| format!("{}: {}", check.check_id, check.message));
    let reason = match status {
        Health::Ok => return Ok("the store is sound, and no session is ambiguous".into()),
        Health::Warning => "doctor-warning",
        Health::Blocked => "doctor-blocked",
        Health::Error => "doctor-error",
    };
    Err((reason, findings.collect::<Vec<_>>().join("; ")))
}
