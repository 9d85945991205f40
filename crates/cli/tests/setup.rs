use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const BINARY: &str = env!("CARGO_BIN_EXE_keepsake");

fn changed(report: &Value) -> Vec<String> {
    report["changes"].as_array().unwrap().iter().map(|change| change["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_host_is_set_up_once_and_can_be_removed() {
    for (host, files) in
        [("claude-code", 3), ("codex", 3), ("cursor", 3), ("gemini", 2), ("opencode", 2), ("vscode", 2)]
    {
        let sandbox = Sandbox::sqlite();
        let planned = changed(&sandbox.json(&["setup", host, "--dry-run"]));
        assert_eq!((planned.len(), std::fs::read_dir(sandbox.path("")).unwrap().count()), (files, 1), "{host}");
        let report = sandbox.json(&["setup", host]);
        assert_eq!(changed(&report), planned);
        assert_eq!(report["left_to_do"].as_str().unwrap().contains("/hooks"), host == "codex");
        assert!(sandbox.read(&planned[0]).contains(&json!(BINARY).to_string()[1..BINARY.len()]), "{host}");
        assert!(changed(&sandbox.json(&["setup", host])).is_empty(), "{host}");
        assert!(!sandbox.path(".keepsake/keepsake.db").exists());

        sandbox.stdout(&["setup", host, "--remove"]);
        let left: String = planned.iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect();
        assert!(!left.to_lowercase().contains("keepsake"), "{host}: {left}");
    }
}

#[test]
fn the_rest_of_each_file_is_kept_as_it_was_written() {
    let own_hooks = "{\n\t\"model\": \"x\", // mine\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\n\t\t]\n\t}\n}\n";
    for (host, file, text) in [
        ("claude-code", ".claude/settings.json", own_hooks),
        ("gemini", ".gemini/settings.json", "\u{feff}{\r\n  /* mine */\r\n  \"theme\": \"dark\"\r\n}\r\n"),
        ("codex", ".codex/config.toml", "# mine\nmodel = 'x'\n\n[mcp_servers.other] # theirs\ncommand = \"other\"\n"),
        (
            "opencode",
            ".config/opencode/opencode.jsonc",
            "{\n  // mine\n  \"mcp\": {\n    \"other\": {\"type\": \"local\"},\n  },\n}\n",
        ),
    ] {
        let sandbox = Sandbox::sqlite();
        sandbox.write(&format!("../{file}"), text);
        assert!(sandbox.stdout(&["setup", host]).contains("keepsake"));
        let after = sandbox.read(file);
        assert!(after.contains("mine") && after.contains("keepsake"), "{after}");
        assert_eq!(after.matches('\n').count() == after.matches("\r\n").count(), text.contains('\r'));
        sandbox.stdout(&["setup", host, "--remove"]);
        assert_eq!(sandbox.read(file), text);
    }
}

#[test]
fn one_broken_file_stops_it_before_any_is_written() {
    let sandbox = Sandbox::sqlite();
    sandbox.write("../.claude/settings.json", "{\"hooks\": ");
    let said = sandbox.session(&["setup", "claude-code"]);
    assert!(said.contains("settings.json: it is not valid JSON") && said.contains("[exit 1]"), "{said}");
    assert!(!sandbox.path(".claude.json").exists());
}

#[cfg(unix)]
#[test]
fn the_hook_that_it_writes_runs_in_a_shell_and_finds_the_same_store() {
    let sandbox = Sandbox::sqlite();
    let home = sandbox.path("it's my $home").display().to_string();
    sandbox.stdout(&["remember", "Kept in another home", "--home", &home]);
    sandbox.stdout(&["setup", "claude-code", "--home", &home]);
    let settings: Value = serde_json::from_str(&sandbox.read(".claude/settings.json")).unwrap();
    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    let script = format!("echo '{{\"hook_event_name\": \"SessionStart\"}}' | {command}");
    let output = sandbox.command_of("sh".into(), &["-c", &script]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("Kept in another home"), "{output:?}");
}

#[test]
fn chosen_tools_and_a_hook_of_a_similar_name_are_kept() {
    let sandbox = Sandbox::sqlite();
    let theirs = json!({"type": "command", "command": "~/bin/keepsake-backup hook claude-code"});
    sandbox.write(
        "../.claude/settings.json",
        &json!({"disableAllHooks": true, "hooks": {"Stop": [{"hooks": [theirs]}]}}).to_string(),
    );
    for host in ["claude-code", "codex", "opencode"] {
        let said = sandbox.stdout(&["setup", host, "--tools", "memory,agent"]);
        assert!(
            said.contains("--tools=memory,agent") && said.contains("Take disableAllHooks") == (host == "claude-code")
        );
        assert!(changed(&sandbox.json(&["setup", host])).is_empty(), "{host}");
    }
    sandbox.stdout(&["setup", "claude-code", "--remove"]);
    assert!(sandbox.read(".claude/settings.json").contains("keepsake-backup"));
}

#[test]
fn flags_that_could_not_take_effect_are_refused() {
    let sandbox = Sandbox::sqlite();
    for (flag, cause) in [("--tools=typo", "no tool or profile named typo"), ("--space=one", "every project")] {
        let output = sandbox.pipe(&["setup", "cursor", flag], b"");
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
    assert!(sandbox.stdout(&["setup", "cursor", "--dry-run", "--credentials", "mine.json"]).contains("mine.json"));
}
