//! Whether each host is wired, and whether it really runs the hooks. A host that stops does not say so.

use std::path::Path;

use keepsake_engine::Millis;
use keepsake_engine::internal::{redacted, time};
use serde::Serialize;

use crate::activity::{ConversationState, HostActivity, now};
use crate::config::HostSettings;
use crate::environment::{expand, machine};
use crate::hosts::Host;
use crate::output::{joined, shell_word};
use crate::settings::{Globals, default_home};
use crate::wiring::{Hooks, Layout};

/// A conversation's first hooks may run this long before its server starts.
const SERVER_LAG: Millis = 30_000;

#[derive(Serialize)]
pub struct HostHealth {
    pub host: Host,
    /// `setup` or `plugin`.
    pub wired_by: Option<&'static str>,
    pub learns: bool,
    /// The flags that name its store, if that is not the one in use here.
    pub store_flags: Option<String>,
    #[serde(flatten)]
    pub activity: HostActivity,
    pub problem: Option<Problem>,
}

#[derive(Serialize)]
pub struct Problem {
    pub code: &'static str,
    pub message: String,
    pub next: String,
}

fn problem(code: &'static str, message: impl Into<String>, next: impl Into<String>) -> Problem {
    Problem { code, message: message.into(), next: next.into() }
}

fn store_flags(its: &Globals, chosen: &HostSettings, here: &Globals) -> Option<String> {
    let HostSettings { db, url, credentials, .. } = chosen;
    let home = its.home.clone().filter(|_| its.home().ok() != here.home().ok());
    let store = Globals { db: db.clone(), url: url.clone(), ..its.clone() };
    let has_own = db.is_some() || url.is_some() || home.is_some();
    if !has_own || store.instance_id().ok() == here.instance_id().ok() {
        return None;
    }
    let flags = [("home", &home), ("db", db), ("url", url), ("credentials", credentials)];
    let flag =
        |(name, value): (&str, &Option<String>)| Some(format!("--{name} {}", shell_word(&redacted(value.as_ref()?))));
    Some(joined(flags.map(flag), " "))
}

/// A store or a space that the server's entry names, and of which the hooks know nothing.
fn only_for_tools(layout: &Layout, chosen: &HostSettings) -> Option<&'static str> {
    let has_store = chosen.db.is_some() || chosen.url.is_some();
    let has_usual_home = layout.server_setting("home").and_then(|home| expand(&home).ok()) == default_home();
    let settings = [("home", has_usual_home), ("db", has_store), ("url", has_store), ("space", false)];
    let unshared =
        settings.into_iter().filter(|(name, is_chosen)| !is_chosen && !layout.hooks_have(&format!("--{name}")));
    unshared.map(|(name, _)| name).find(|name| layout.has_own_hooks() && layout.server_setting(name).is_some())
}

impl HostHealth {
    /// Of the hosts that are wired, or have called.
    pub fn all(globals: &Globals) -> Vec<Self> {
        let mut all = Vec::new();
        for layout in Host::ALL.into_iter().flat_map(Layout::of) {
            let its = Globals { home: layout.server_setting("home").or(globals.home.clone()), ..Globals::default() };
            let Ok(home) = its.home() else { continue };
            let chosen = its.config().unwrap_or_default().host(layout.host);
            let by_setup = layout.own_server().is_some() || layout.has_own_hooks();
            let mut health = Self {
                host: layout.host,
                wired_by: by_setup.then_some("setup").or(layout.has_plugin().then_some("plugin")),
                learns: chosen.learn,
                store_flags: store_flags(&its, &chosen, globals),
                activity: HostActivity::read(&home, layout.host),
                problem: None,
            };
            if health.wired_by.is_some() || health.last_call().is_some() {
                health.problem = health
                    .miswiring(&layout, &chosen)
                    .or_else(|| health.silence(&layout, &home))
                    .or_else(|| health.failure());
                all.push(health);
            }
        }
        all
    }

    pub fn last_call(&self) -> Option<Millis> {
        self.activity.last_hook.max(self.activity.last_tool.as_ref().map(|call| call.at))
    }

    fn miswiring(&self, layout: &Layout, chosen: &HostSettings) -> Option<Problem> {
        let again = format!("Run `keepsake setup {}`.", self.host.name());
        let Some(wired_by) = self.wired_by else {
            let is_gone = self.activity.wired_at.is_some();
            return is_gone.then(|| problem("hooks_missing", "Keepsake has gone from its settings.", again));
        };
        let server = layout.own_server().unwrap_or(&serde_json::Value::Null);
        let program = server["command"].as_str().or(server["command"][0].as_str()).map(Path::new);
        let has_hooks = matches!(layout.hooks, Hooks::Absent) || layout.has_own_hooks() || layout.has_plugin();
        if let Some(program) = program.filter(|program| program.is_absolute() && !program.exists()) {
            Some(problem("binary_missing", format!("It is set to run {}, which is gone.", program.display()), again))
        } else if !has_hooks {
            Some(problem("hooks_missing", "Its settings have Keepsake's tools, but none of its hooks.", again))
        } else if let Some(step) = layout.hooks_wait_for() {
            Some(problem("hooks_off", "It is not running Keepsake's hooks.", step))
        } else if let Some(setting) = only_for_tools(layout, chosen) {
            let next = format!("Take it out of Keepsake's entry in {}.", layout.server_file.display());
            let message = format!("Its tools have a {setting} setting that its hooks do not.");
            Some(problem("stores_differ", message, if setting == "space" { next } else { again }))
        } else if wired_by == "setup" && layout.has_plugin() && layout.skill.exists() {
            Some(problem("wired_twice", "It has Keepsake's skill from both setup and the plugin.", again))
        } else {
            None
        }
    }

    /// The host has been at work since its hooks last ran, or were written.
    fn silence(&self, layout: &Layout, home: &Path) -> Option<Problem> {
        let HostActivity { last_hook, last_tool, wired_at, .. } = &self.activity;
        if self.wired_by.is_none() || matches!(layout.hooks, Hooks::Absent) {
            return None;
        }
        let since = (*last_hook).max(*wired_at);
        let is_after_hooks =
            |started: Millis| last_hook.is_none_or(|hook| started > hook + SERVER_LAG) && Some(started) > *wired_at;
        let by_tools = last_tool.as_ref().filter(|call| is_after_hooks(call.server_started_at)).map(|call| call.at);
        let by_transcript = || {
            // Cursor's history is one large database, too slow to look through here.
            let since = since.filter(|_| self.host != Host::Cursor)?;
            let (id, started_at) = machine()?.last_conversation(self.host.name(), since)?;
            (started_at > since && !ConversationState::is_known(home, &id)).then_some(started_at)
        };
        let at = time::show(by_tools.or_else(by_transcript)?);
        let next = match self.host {
            Host::Codex => {
                "In Codex, run /hooks and trust Keepsake's hooks. A change to one withdraws its trust.".into()
            }
            host => format!(
                "Restart it, and check that it trusts the folder. If that fails, run `keepsake setup {}`.",
                host.name()
            ),
        };
        Some(problem("hooks_stopped", format!("It had a conversation at {at} UTC, and ran no hook."), next))
    }

    fn failure(&self) -> Option<Problem> {
        let HostActivity { last_success, last_failure, .. } = &self.activity;
        // One that is dated later than now came before the clock was set back.
        let is_latest = |at: Millis| last_success.is_none_or(|success| at >= success && at <= now());
        let failure = last_failure.as_ref().filter(|failure| is_latest(failure.at))?;
        Some(problem("hook_failed", format!("Its last hook failed: {}.", failure.message), &failure.next))
    }
}
