//! Running each host with no tools and no hooks, but with the user's login and choice of model.

use keepsake_engine::Result;
use serde_json::{Value, json};

use super::ModelCommand;
use crate::hosts::Host;

/// In the place of the host's own long prompt about coding.
const SYSTEM_PROMPT: &str = "Answer the request.";
/// What users write to run a host headless. Each host is given its own.
const HEADLESS_WORDS: [&str; 5] = ["-p", "--print", "exec", "run", "-"];

#[rustfmt::skip]
const CODEX_FEATURES: &[&str] = &[
    "hooks", "plugins", "apps", "shell_tool", "view_image", "image_generation", "goals", "sleep_tool", "shell_snapshot",
    "memories", "multi_agent", "multi_agent_v2", "code_mode", "code_mode_only", "js_repl", "browser_use", "computer_use",
    "request_permissions_tool",
];
const CODEX_SETTINGS: &[&str] = &[
    "web_search=disabled",
    "notify=[]",
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
];
const GEMINI_POLICY: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

pub fn ask(model: &ModelCommand, host: Host, prompt: &str) -> Result<String> {
    let mut own = model.arguments.as_slice();
    if own.first().is_some_and(|word| HEADLESS_WORDS.contains(&word.as_str()))
        && (host != Host::Codex || own[0] != "-p")
    {
        own = &own[1..];
    }
    let own: Vec<&str> = own.iter().map(String::as_str).filter(|word| *word != "-").collect();
    match host {
        Host::ClaudeCode => claude_code(model, &own, prompt),
        Host::Codex => codex(model, &own, prompt),
        Host::Gemini => gemini(model, &own, prompt),
        Host::Opencode => opencode(model, &own, prompt),
        Host::Cursor | Host::Vscode => Err(model.failure("is a host whose tools Keepsake cannot turn off")),
    }
}

fn claude_code(model: &ModelCommand, own: &[&str], prompt: &str) -> Result<String> {
    let mut command = model.command(own);
    command.args(["-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]);
    command.args(["--no-session-persistence", "--system-prompt", SYSTEM_PROMPT]);
    command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    model.run(command, prompt)
}

/// Codex has no one switch. Some tools come with its features, some with its MCP servers, and some with the model's entry.
fn codex(model: &ModelCommand, own: &[&str], prompt: &str) -> Result<String> {
    let features: Vec<String> = CODEX_FEATURES.iter().map(|name| format!("-cfeatures.{name}=false")).collect();
    let listed = |arguments: &[&str]| -> Result<Value> {
        let mut command = model.command(arguments);
        command.args(&features);
        serde_json::from_str(&model.run(command, "")?)
            .map_err(|_| model.failure(&format!("gave no JSON for `{}`", arguments.join(" "))))
    };
    let mut catalog = listed(&["debug", "models"])?;
    let entries = catalog.get_mut("models").and_then(Value::as_array_mut).into_iter().flatten();
    for entry in entries.filter_map(Value::as_object_mut) {
        entry.retain(|name, _| !matches!(name.as_str(), "tool_mode" | "multi_agent_version" | "apply_patch_tool_type"));
        entry.insert("experimental_supported_tools".into(), json!([]));
        entry.insert("supports_search_tool".into(), false.into());
        entry.insert("shell_type".into(), "disabled".into());
    }
    model.write("models.json", &catalog.to_string())?;

    let mut command = model.command(&["exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"]);
    command.args(own).args(&features).args(CODEX_SETTINGS.iter().map(|setting| format!("-c{setting}")));
    command.arg(format!("-cmodel_catalog_json={}", model.folder.join("models.json").display()));
    let servers = listed(&["mcp", "list", "--json"])?;
    for name in servers.as_array().into_iter().flatten().filter_map(|server| server["name"].as_str()) {
        command.arg(format!("-cmcp_servers.{name}.enabled=false"));
    }
    command.arg("-");
    model.run(command, prompt)
}

fn gemini(model: &ModelCommand, own: &[&str], prompt: &str) -> Result<String> {
    let settings = json!({
        "tools": {"core": []},
        "hooksConfig": {"enabled": false},
        "skills": {"enabled": false},
        "experimental": {"enableAgents": false, "autoMemory": false},
        "context": {"includeDirectoryTree": false},
    });
    model.write(".gemini/settings.json", &settings.to_string())?;
    model.write(".gemini/system.md", SYSTEM_PROMPT)?;
    model.write("deny.toml", GEMINI_POLICY)?;
    let command = |last: &[&str]| {
        let mut command = model.command(own);
        command.args(["-e", "none", "--allowed-mcp-server-names", "keepsake-none", "--admin-policy", "deny.toml"]);
        // It reads the settings of a folder only if it trusts it.
        command.args(last).env("GEMINI_CLI_TRUST_WORKSPACE", "true").env("GEMINI_SYSTEM_MD", "1");
        command
    };
    let reply = model.run(command(&["-o", "text"]), prompt);
    // It cannot be told to keep no transcript. One that stays is known by its prompt, and is not learned.
    let _ = model.run(command(&["--delete-session", "1"]), "");
    reply
}

fn opencode(model: &ModelCommand, own: &[&str], prompt: &str) -> Result<String> {
    let agent = json!({"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}});
    let settings = json!({"share": "disabled", "snapshot": false, "agent": {"keepsake-distil": agent}});
    let mut command = model.command(&["run", "--pure", "--agent", "keepsake-distil", "--title", "keepsake"]);
    command.args(own).env("OPENCODE_CONFIG_CONTENT", settings.to_string()).env("OPENCODE_DB", ":memory:");
    command.env("OPENCODE_DISABLE_PROJECT_CONFIG", "1").env("OPENCODE_DISABLE_CLAUDE_CODE", "1");
    model.run(command, prompt)
}
