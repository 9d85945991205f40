//! `probe`: five bounded checks, run at once, each through the interface that a workflow would use.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use keepsake_engine::internal::{Diagnosis, Health, preview, system_tls};
use serde::Serialize;
use serde_json::{Value, json};

use crate::child::{self, Finished, Stopped};
use crate::compat;
use crate::mcp::DISABLED;
use crate::output::{self, CommandResult};
use crate::settings::{Globals, StoreLocation};
use crate::subprocess::{mcp_input, own_command};

const SHORT: Duration = Duration::from_secs(4);
const LONG: Duration = Duration::from_secs(10);
const CEILING: Duration = Duration::from_secs(30);

/// What a check found, in words.
type ProbeResult = Result<String, ProbeFailure>;

struct ProbeFailure {
    /// A stable code, for scripts.
    reason: &'static str,
    detail: String,
}

fn failure(reason: &'static str, detail: impl Into<String>) -> ProbeFailure {
    ProbeFailure { reason, detail: detail.into() }
}

type ProbeFn = fn(&Globals) -> ProbeResult;

const CHECKS: [(&str, ProbeFn); 5] = [
    ("http-health", http_health),
    ("mcp-runner", mcp_runner),
    ("binary-version", binary_version),
    ("sync-staleness", sync_staleness),
    ("session-ambiguity", doctor),
];

#[derive(Serialize)]
struct ProbeReport {
    id: &'static str,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    detail: String,
}

impl ProbeReport {
    fn new(id: &'static str, result: ProbeResult) -> Self {
        match result {
            Ok(detail) => Self { id, status: "ok", reason: None, detail: preview(&detail, 400) },
            Err(ProbeFailure { reason, detail }) => {
                Self { id, status: "failed", reason: Some(reason), detail: preview(&detail, 400) }
            }
        }
    }

    fn line(&self) -> String {
        match self.reason {
            Some(reason) => format!("{} · failed:{reason} · {}\n", self.id, self.detail),
            None => format!("{} · ok · {}\n", self.id, self.detail),
        }
    }
}

pub fn run(globals: &Globals) -> CommandResult {
    let deadline = Instant::now() + CEILING;
    let checks = run_checks(globals, deadline);
    let degraded: Vec<&str> = checks.iter().filter(|check| check.reason.is_some()).map(|check| check.id).collect();
    let verdict = if degraded.is_empty() { "ok" } else { "degraded" };
    let report = if globals.json {
        let report = json!({
            "schema": "memory-probe@1",
            "verdict": verdict,
            "checks": checks,
            "degraded": degraded,
            "ceilingHit": Instant::now() >= deadline,
        });
        format!("{report}\n")
    } else {
        let mut text = format!("MEMORY PROBE — {verdict}\n");
        text.extend(checks.iter().map(ProbeReport::line));
        if !degraded.is_empty() {
            text += &format!("Degraded: {}\n", degraded.join(", "));
        }
        text
    };
    let _ = output::print(&output::printable(&report));
    Ok(())
}

fn run_checks(globals: &Globals, deadline: Instant) -> Vec<ProbeReport> {
    let mut running = Vec::new();
    for (id, check) in CHECKS {
        let (sender, receiver) = mpsc::channel();
        let globals = globals.clone();
        std::thread::spawn(move || sender.send(check(&globals)));
        running.push((id, receiver));
    }
    let mut checks = Vec::new();
    for (id, receiver) in running {
        let result = match receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(result) => result,
            Err(RecvTimeoutError::Timeout) => Err(failure("timeout", "the check did not finish")),
            Err(RecvTimeoutError::Disconnected) => Err(failure("probe-error", "the check did not finish")),
        };
        checks.push(ProbeReport::new(id, result));
    }
    checks
}

fn http_health(globals: &Globals) -> ProbeResult {
    let own = globals.config().map_err(|error| failure("probe-error", error.to_string()))?.serve.configured_url();
    let team = if let Ok(StoreLocation::Server(url)) = globals.store() {
        Some(url.trim_end_matches('/').to_owned())
    } else {
        None
    };
    let Some(url) = team.or(own) else {
        return Ok("no server is configured, and none is needed".into());
    };
    let settings = ureq::Agent::config_builder()
        .timeout_global(Some(SHORT))
        .max_redirects(0)
        .http_status_as_error(false)
        .tls_config(system_tls())
        .proxy(None);
    let unreachable = |error: ureq::Error| {
        let reason = if matches!(error, ureq::Error::Timeout(_)) { "timeout" } else { "http-unreachable" };
        failure(reason, format!("{url}: {error}"))
    };
    let mut response = ureq::Agent::from(settings.build()).get(format!("{url}/health")).call().map_err(unreachable)?;
    if !response.status().is_success() {
        return Err(failure("http-status", format!("{url} answered {}", response.status())));
    }
    match serde_json::from_str::<Value>(&response.body_mut().read_to_string().map_err(unreachable)?) {
        Ok(health) if health["status"] == "ok" => Ok(format!("{url} is up")),
        Ok(_) => Err(failure("http-unhealthy", format!("{url} does not say that it is ok"))),
        Err(_) => Err(failure("http-unparseable", format!("{url} did not answer with JSON"))),
    }
}

/// This binary's output. `missing` is the reason if it cannot be started, and `failed` if it exits with an error.
fn run_self(
    globals: &Globals,
    arguments: &[&str],
    input: &str,
    limit: Duration,
    [missing, failed]: [&'static str; 2],
) -> ProbeResult {
    match child::run(own_command(globals, arguments), input, limit) {
        Ok(Finished { succeeded: true, stdout, .. }) => Ok(stdout),
        Ok(Finished { stderr, .. }) => Err(failure(failed, stderr)),
        Err(Stopped::NotStarted(error)) => Err(failure(missing, error.to_string())),
        Err(Stopped::TimedOut) => {
            Err(failure("timeout", format!("`{}` took over {} seconds", arguments.join(" "), limit.as_secs())))
        }
    }
}

fn mcp_runner(globals: &Globals) -> ProbeResult {
    let output =
        run_self(globals, &["mcp", "--tools=agent"], &mcp_input(&[]), SHORT, ["runner-missing", "runner-error"])?;
    let first: Value = output.lines().next().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default();
    if first["result"]["instructions"] == DISABLED {
        return Err(failure("runner-error", DISABLED));
    }
    match first["result"]["serverInfo"]["name"].as_str() {
        Some(name) => Ok(format!("{name} answered, and exited")),
        None => Err(failure("runner-silent", "the server did not answer initialize")),
    }
}

fn binary_version(globals: &Globals) -> ProbeResult {
    let output = run_self(globals, &["--version"], "", SHORT, ["binary-missing", "binary-unreadable"])?;
    let is_version = |word: &&str| {
        word.split('.').take(3).filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count() == 3
    };
    match output.split_whitespace().find(is_version) {
        Some(version) => Ok(version.to_owned()),
        None => Err(failure("binary-unreadable", output)),
    }
}

fn sync_staleness(globals: &Globals) -> ProbeResult {
    if let Ok(StoreLocation::Server(_)) = globals.store() {
        return Ok("chunks are not imported through a server".into());
    }
    let output = run_self(globals, &["sync", "--status", "--json"], "", LONG, ["binary-missing", "sync-unreadable"])?;
    match serde_json::from_str::<Value>(&output).unwrap_or_default()["pending"].as_u64() {
        Some(0) => Ok("Pending import: 0".into()),
        Some(pending) => {
            Err(failure("sync-pending", format!("Pending import: {pending}; run `keepsake sync --import`")))
        }
        None => Err(failure("sync-unreadable", output)),
    }
}

/// The store's own faults are reported here too. A hook that failed does not make memory untrustworthy.
fn doctor(globals: &Globals) -> ProbeResult {
    let request = format!(r#"{{"operation": "{}"}}"#, compat::DOCTOR_OPERATION);
    let output = run_self(globals, &["api", &request], "", LONG, ["binary-missing", "doctor-unreadable"])?;
    let Diagnosis { status, checks, .. } =
        serde_json::from_str(&output).map_err(|error| failure("doctor-unreadable", error.to_string()))?;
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
    Err(failure(reason, findings.collect::<Vec<_>>().join("; ")))
}
