//! Learning from the command line and from hooks.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::snapshot;

fn rollout(id: &str, folder: &std::path::Path) -> String {
    let item = |payload| json!({"timestamp": "2024-03-01T10:00:00Z", "type": "response_item", "payload": payload});
    let say = |text: &str| {
        item(json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}))
    };
    let run = |command: &str, code: i32, output: &str| {
        let arguments = json!({"command": ["bash", "-lc", command]}).to_string();
        let output = format!("Exit code: {code}\nOutput:\n{output}");
        [
            item(json!({"type": "function_call", "name": "shell", "call_id": "c", "arguments": arguments})),
            item(json!({"type": "function_call_output", "call_id": "c", "output": output})),
        ]
    };
    let opening = [
        json!({"type": "session_meta", "payload": {"id": id, "cwd": folder}}),
        say("<environment_context>a shell</environment_context>"),
        say("Always use pnpm here."),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Always use pnpm here."}}),
    ];
    let calls = [
        run("pnpm build", 1, "Error: Cannot find module 'vite'"),
        run("pnpm install", 0, ""),
        run("pnpm build", 0, "built"),
    ];
    opening.iter().chain(calls.iter().flatten()).map(|record| format!("{record}\n")).collect()
}

#[test]
fn a_history_is_learned_reviewed_and_forgotten() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", "# Building\nRun `pnpm build`.\n");
    sandbox.write("../history/here.jsonl", &rollout("talk", &sandbox.path("app")));
    sandbox.write("../history/later.jsonl", &rollout("later", &sandbox.path("app")).replace("2024-03", "2024-04"));
    sandbox.write("../history/deep/gone.jsonl", &rollout("gone", &sandbox.path("Deleted")));
    sandbox.write("../history/settings.json", "{}");
    let mut shown =
        sandbox.session(&["learn", "../history"]) + &sandbox.session(&["proposals"]) + &sandbox.session(&["brief"]);
    let waiting = sandbox.json(&["proposals"]);
    let [rule, fix] = [0, 1].map(|at| waiting["proposals"][at]["id"].as_str().unwrap());
    shown += &(sandbox.session(&["approve", rule]) + &sandbox.session(&["reject", fix]));
    let note = sandbox.json(&["approve", rule])["record_ids"][0].take();
    for arguments in [
        &["forget", note.as_str().unwrap()][..],
        &["forget", "../history/here.jsonl"],
        &["learn", "../history"],
        &["learn", "../history/settings.json"],
    ] {
        shown += &sandbox.session(arguments);
    }
    let root = keepsake_engine::internal::slashed(&keepsake_engine::internal::resolve(&sandbox.path("")).unwrap());
    snapshot!("learn", shown.replace(root.trim_end_matches('/'), "HOME"));
}

#[test]
fn hooks_learn_once_setup_asks_them_to_and_a_policy_approves_by_kind() {
    let sandbox = Sandbox::sqlite();
    sandbox.write("../talk.jsonl", &rollout("talk", &sandbox.path("app")));
    sandbox.write("../earlier.jsonl", &rollout("earlier", &sandbox.path("app")).replace("Always use", "Use"));
    sandbox.stdout(&["learn", "../earlier.jsonl"]);
    // A hook that asked this model would fail.
    let settings = "[learn]\napprove = [\"fix\"]\n[learn.distil]\ncommand = [\"no-such-model\"]\n";
    sandbox.write("../.keepsake/config.toml", settings);
    sandbox.stdout(&["setup", "codex", "--learn"]);
    sandbox.stdout(&["setup", "codex", "--no-learn"]);
    let stop = json!({"hook_event_name": "Stop", "session_id": "talk", "transcript_path": sandbox.path("talk.jsonl")})
        .to_string();
    sandbox.pipe(&["hook", "codex"], stop.as_bytes());
    assert_eq!(sandbox.json(&["proposals"])["waiting"], 0);
    sandbox.stdout(&["setup", "codex", "--learn"]);
    sandbox.stdout(&["setup", "codex"]);
    // A busy machine may end a hook before it has read all. The next goes on.
    let has_learned = |_| {
        sandbox.pipe(&["hook", "codex"], stop.as_bytes());
        sandbox.json(&["list", "--type", "fix"])["results"] != json!([])
    };
    assert!((0..20).any(has_learned));
    assert_eq!(sandbox.json(&["proposals"])["waiting"], 1);
    assert!(!sandbox.path(".keepsake/distil").exists());
}

#[test]
fn a_broken_line_is_named_and_a_no_break_space_hides_no_rule() {
    let sandbox = Sandbox::new();
    let turn = |text: &str| format!("{{\"role\": \"user\", \"content\": \"{text}\"}}\n");
    sandbox.write(
        "chat.jsonl",
        &(turn("Hello there.") + "{broken,}\n" + &turn("From\u{a0}now\u{a0}on, use pnpm in this repo.")),
    );
    let shown = sandbox.session(&["learn", "chat.jsonl"]);
    assert!(shown.contains("line 2 is not JSON") && shown.contains("Made 1 proposal"), "{shown}");
}
