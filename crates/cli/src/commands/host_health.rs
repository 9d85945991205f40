//! Whether each host is wired, and whether it really runs the hooks. A host that stops does not say so.

use std::path::Path;

use keepsake_engine::Millis;
use keepsake_engine::internal::time;
use serde::Serialize;

use crate::activity::{ConversationState, HostActivity, now};
use crate::environment::machine;
use crate::hosts::Host;
use crate::settings::Globals;
use crate::wiring::{Hooks, Layout};

/// A conversation's first hooks may run this long before its server starts.
const SERVER_LAG: Millis = 30_000;

#[derive(Serialize)]
pub struct HostHealth {
    pub host: Host,
    /// `setup` or `plugin`.
    pub wired_by: Option<&'static str>,
    pub learns: bool,
    /// Where `setup` gave it a store of its own.
    pub store: Option<String>,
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

impl HostHealth {
    /// Of the hosts that are wired, or have called.
    pub fn all(globals: &Globals) -> Vec<Self> {
        let mut all = Vec::new();
        for layout in Host::ALL.into_iter().flat_map(Layout::of) {
            let its = Globals { home: layout.server_flag("--home").or(globals.home.clone()), ..Globals::default() };
            let Ok(home) = its.home() else { continue };
            let chosen = its.config().unwrap_or_default().host(layout.host);
            let other_home = its.home.filter(|_| globals.home().is_ok_and(|own| own != home));
            let by_setup = layout.own_server().is_some() || layout.has_own_hooks();
            let mut health = Self {
                host: layout.host,
                wired_by: by_setup.then_some("setup").or(layout.has_plugin().then_some("plugin")),
                learns: chosen.learn,
                store: chosen.db.or(chosen.url).or(other_home),
                activity: HostActivity::read(&home, layout.host),
                problem: None,
            };
            if health.wired_by.is_some() || health.last_call().is_some() {
                health.problem =
                    health.miswiring(&layout).or_else(|| health.silence(&layout, &home)).or_else(|| health.failure());
                all.push(health);
            }
        }
        all
    }

    pub fn last_call(&self) -> Option<Millis> {
        self.activity.last_hook.max(self.activity.last_tool.as_ref().map(|call| call.at))
    }

    fn miswiring(&self, layout: &Layout) -> Option<Problem> {
        let again = format!("Run `keepsake setup {}`.", self.host.name());
        let Some(wired_by) = self.wired_by else {
            let is_gone = self.activity.wired_at.is_some();
            return is_gone.then(|| problem("hooks_missing", "Keepsake has gone from its settings.", again));
        };
        let server = layout.own_server().unwrap_or_default();
        let program = server["command"].as_str().or(server["command"][0].as_str()).map(Path::new);
        let has_hooks = matches!(layout.hooks, Hooks::Absent) || layout.has_own_hooks() || layout.has_plugin();
        if let Some(program) = program.filter(|program| program.is_absolute() && !program.exists()) {
            Some(problem("binary_missing", format!("It is set to run {}, which is gone.", program.display()), again))
        } else if !has_hooks {
            Some(problem("hooks_missing", "Its settings have Keepsake's tools, but none of its hooks.", again))
        } else if let Some(step) = layout.hooks_wait_for() {
            Some(problem("hooks_off", "It is not running Keepsake's hooks.", step))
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
        Some(problem("hook_failed", "Its last hook failed.", &failure.next))
    }
}
