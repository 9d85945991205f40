//! `status`, what each conversation was given, and what `doctor` makes of a host.

use serde_json::json;

use crate::hooks::{Conversation, claude, with_a_note};
use crate::mcp_order::{call, opening};
use crate::sandbox::Sandbox;
use crate::snapshot;

fn ask_as_codex(sandbox: &Sandbox, task: &str) {
    sandbox.pipe(&["mcp"], (opening() + &call(1, "memory_retrieve", json!({ "task": task }))).as_bytes());
}

#[test]
fn it_is_one_screen_and_a_conversations_page_shows_what_it_was_given() {
    let sandbox = Sandbox::new();
    let mut shown = sandbox.session(&["status"]);
    sandbox.write("auth.rs", "const EXPIRY: u32 = 900;\n");
    sandbox.stdout(&["remember", "Never deploy on Fridays", "--key", "deploys"]);
    sandbox.stdout(&["pin", "deploys"]);
    claude(&sandbox, "first").start("startup");
    let second = Conversation { sandbox: &sandbox, host: "codex", id: "second" };
    second.start("startup");
    for arguments in [
        &["remember", "Failed webhooks are retried five times", "--key", "webhooks"][..],
        &["remember", "Staging listens on port 8443", "--key", "staging"],
        &["remember", "Tokens last fifteen minutes", "--key", "tokens", "--file", "auth.rs"],
        &["start", "Shorten the tokens' life"],
    ] {
        sandbox.stdout(arguments);
    }
    sandbox.write("auth.rs", "const EXPIRY: u32 = 60;\n");
    second.prompt("Why are webhooks retried?");
    ask_as_codex(&sandbox, "staging port");

    shown += &sandbox.session(&["status"]).replace("1 minute ago", "just now");
    let page = sandbox.stdout(&["get", "second"]);
    shown.extend(page.split_inclusive('\n').filter(|line| line.starts_with("Given")));
    snapshot!("status", shown);
    assert!(!sandbox.files_holding("Fridays").iter().any(|path| path.starts_with(sandbox.path(".keepsake/given"))));
}

#[test]
fn only_the_latest_conversations_are_kept() {
    let sandbox = with_a_note();
    let folder = sandbox.path(".keepsake/given");
    (0..1100).for_each(|number| sandbox.write(&format!("../.keepsake/given/{number}.jsonl"), ""));
    claude(&sandbox, "new").start("startup");
    assert!((900..=1000).contains(&std::fs::read_dir(folder).unwrap().count()));
    assert_eq!(sandbox.json(&["status"])["lately"]["given"][0]["conversations"], 1);
}

#[test]
fn doctor_says_why_a_host_runs_no_hooks() {
    let sandbox = Sandbox::sqlite();
    let reason = |check: &str| sandbox.json(&["doctor", "--check", check])["checks"][0]["reason_code"].take();
    sandbox.stdout(&["setup", "claude-code"]);
    assert_eq!(reason("hook_claude_code"), "hook_claude_code_ok");

    let calls = opening() + &call(1, "memory_retrieve", json!({"task": "anything"}));
    sandbox.pipe(&["mcp", "--host", "claude-code"], calls.as_bytes());
    assert_eq!(reason("hook_claude_code"), "hooks_stopped");
    claude(&sandbox, "c").start("startup");
    assert_eq!(reason("hook_claude_code"), "hook_claude_code_ok");

    sandbox.write("../.claude/settings.json", "{}");
    assert_eq!(reason("hook_claude_code"), "hooks_missing");
    let moved = json!({"mcpServers": {"keepsake": {"command": sandbox.path("gone")}}});
    sandbox.write("../.claude.json", &moved.to_string());
    assert_eq!(reason("hook_claude_code"), "binary_missing");
    sandbox.stdout(&["setup", "claude-code", "--remove"]);
    assert!(!sandbox.stdout(&["doctor"]).contains("hook_claude_code"));
}
