//! Distilling with a command or through an agent's tool, and reviewing what comes of it.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::{mcp, snapshot};

fn with_rules() -> Sandbox {
    let sandbox = Sandbox::new();
    let secret = format!("Always deploy with the token ghp_{}.", "a1B2".repeat(9));
    let words =
        format!("Always sign the commits. Never squash merge here. Prefer tabs in Go. We never mock time. {secret}");
    let lesson = "Lessons:\n- The key is kept in the vault.";
    let messages = json!([{"role": "user", "content": words}, {"role": "assistant", "content": lesson}]);
    sandbox.write("chat.json", &messages.to_string());
    sandbox.stdout(&["learn", "chat.json"]);
    sandbox
}

fn notes(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.json(&["list", "--type", "correction"])["results"].take();
    listed.as_array().unwrap().iter().rev().map(|note| note["preview"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn review_approves_edits_rejects_and_skips() {
    let sandbox = with_rules();
    sandbox.stdout(&["remember", "Backups are kept for thirty days."]);
    sandbox.stdout(&["remember", "Our backups are kept for thirty days"]);
    let output = sandbox.pipe(&["review"], b"A\r\nwhat\ne\nRebase, and never squash.\nr\n\na\nno\ns\ns\na\n");
    assert!(output.status.success());
    snapshot!("review", String::from_utf8_lossy(&output.stdout).into_owned());
    assert_eq!(notes(&sandbox), ["Always sign the commits.", "Rebase, and never squash."]);
    // The end of the input decides nothing.
    let output = sandbox.pipe(&["review", "--kind", "learning"], b"");
    assert!(String::from_utf8_lossy(&output.stdout).ends_with("Approved 0, rejected 0, and left 1 waiting.\n"));
}

#[test]
fn all_of_a_filter_is_decided_at_once_and_one_failure_stops_no_other() {
    let sandbox = with_rules();
    let first = sandbox.json(&["proposals", "--kind", "correction"])["proposals"][0]["id"].take();
    assert!(!sandbox.pipe(&["reject", "nothing", first.as_str().unwrap()], b"").status.success());
    assert!(sandbox.session(&["approve", "--all", "--kind", "correction"]).contains("Left 1 proposal in quarantine"));
    assert_eq!(notes(&sandbox), ["Never squash merge here.", "Prefer tabs in Go.", "We never mock time."]);
    sandbox.stdout(&["reject", "--all", "--state", "quarantined"]);
    assert_eq!(sandbox.json(&["proposals"])["proposals"][0]["kind"], "learning");
    assert_eq!(sandbox.pipe(&["approve", "--kind", "learning"], b"").status.code(), Some(2));
}

#[test]
fn status_names_a_missing_path_before_anything_is_stored() {
    let sandbox = Sandbox::new();
    sandbox.write("src/main.rs", "");
    sandbox.write("CLAUDE.md", "# Layout\nCommands are in `src/commands/`.\n");
    assert!(sandbox.stdout(&["status"]).contains("CLAUDE.md:2 names src/commands/, which does not exist."));
}

#[cfg(unix)]
#[test]
fn a_command_distils_once_it_is_named_and_an_editor_rewords_what_it_suggests() {
    let sandbox = Sandbox::new();
    // More than a pipe holds, for a command that reads only some of it.
    let messages = json!([{"role": "user", "content": "I moved to Lisbon."}, {"role": "assistant", "content": "Nice. ".repeat(15_000)}]);
    sandbox.write("chat.json", &messages.to_string());
    let fact = |quote: &str| json!({"kind": "fact", "title": "Home", "content": "The user lives in Lisbon.", "quotes": [quote]});
    sandbox.write(
        "../.keepsake/reply.json",
        &json!({"suggestions": [fact("I moved to Lisbon"), fact("I moved to Porto")]}).to_string(),
    );
    let set = |script: &str| {
        let command = json!(["sh", "-c", script, env!("CARGO_BIN_EXE_keepsake")]);
        sandbox
            .write("../.keepsake/config.toml", &format!("[learn.distil]\ncommand = {command}\npart_bytes = 100000\n"));
    };
    let mut shown = sandbox.session(&["learn", "chat.json", "--dry-run"]);
    set("exit 1");
    sandbox.stdout(&["disable"]);
    sandbox.stdout(&["learn", "chat.json"]);
    sandbox.stdout(&["enable"]);
    set("echo 'Please log in first' >&2; exit 1");
    shown += &sandbox.session(&["learn", "chat.json"]);
    // Under it, a hook does nothing.
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "inner", "prompt": "Distil the walrus"});
    set(&format!("head -c 9 >/dev/null; echo '{prompt}' | \"$0\" hook claude-code >/dev/null; cat ../reply.json"));
    for flags in [&["--no-model"][..], &["--dry-run"], &[], &["--dry-run"]] {
        shown += &sandbox.session(&[&["learn", "chat.json"], flags].concat());
    }
    assert!(sandbox.files_holding("Distil the walrus").iter().all(|path| path.ends_with("config.toml")));
    let root = keepsake_engine::internal::slashed(&keepsake_engine::internal::resolve(&sandbox.path("")).unwrap());
    snapshot!("distil", (shown + &sandbox.session(&["proposals"])).replace(root.trim_end_matches('/'), "HOME"));

    sandbox.write("../answers", "e\n");
    let mut review = sandbox.command(&["review"]);
    review.env("EDITOR", "sed -i.bak -e s/Lisbon/Lisboa/").stdin(std::fs::File::open(sandbox.path("answers")).unwrap());
    assert!(review.output().unwrap().status.success());
    let note = &sandbox.json(&["list", "--type", "fact"])["results"][0];
    assert_eq!([&note["title"], &note["preview"]], ["Home", "The user lives in Lisboa."]);
}

#[test]
fn a_fault_in_the_setting_stops_only_learn() {
    let sandbox = with_rules();
    for setting in ["url = \"http://127.0.0.1:9\"", "command = []", "command = \"llm -s 'Be brief'\""] {
        sandbox.write("../.keepsake/config.toml", &format!("[learn.distil]\n{setting}\n"));
        assert!(sandbox.session(&["learn", "chat.json"]).contains("config.toml: [learn.distil]"));
        sandbox.stdout(&["proposals"]);
    }
}

#[tokio::test]
async fn an_agent_proposes_from_its_own_conversation_with_no_setting() {
    let sandbox = Sandbox::new();
    for (id, folder, words) in
        [("own", "app", "I want every answer in British English."), ("other", "blog", "I want haiku for everything.")]
    {
        std::fs::create_dir_all(sandbox.path(folder)).unwrap();
        let record = json!({"type": "user", "uuid": id, "sessionId": id, "cwd": sandbox.path(folder), "message": {"role": "user", "content": words}});
        sandbox.write(&format!("../.claude/projects/p/{id}.jsonl"), &format!("{record}\n"));
    }
    let client = mcp::start(sandbox.command(&["mcp"])).await;
    let mut shown = String::new();
    for quote in ["every answer in British English", "every answer in British English", "I want haiku for everything"] {
        let arguments =
            json!({"content": "The user wants British spelling.", "type": "preference", "quote": quote, "key": ""});
        shown += &(mcp::call(&client, "memory_remember", arguments).await.0 + "\n");
    }
    snapshot!("suggest", shown + &sandbox.session(&["proposals"]));
    assert_eq!(sandbox.json(&["list", "--type", "preference"])["results"], json!([]));
}
