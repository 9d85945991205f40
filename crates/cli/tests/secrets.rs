//! Secrets stay out of what agents write, and out of what they are told unasked.

use serde_json::{Value, json};

use crate::mcp::{call, start};
use crate::sandbox::Sandbox;

const SECRET: &str = "Tr0ub4dor3xyz";

fn hook(sandbox: &Sandbox, event: &str, session: &str, prompt: &str) -> String {
    let event = json!({"hook_event_name": event, "session_id": session, "prompt": prompt});
    String::from_utf8(sandbox.pipe(&["hook", "claude-code"], event.to_string().as_bytes()).stdout).unwrap()
}

#[tokio::test]
async fn no_tool_stores_a_secret() {
    let sandbox = Sandbox::sqlite();
    let client = start(sandbox.command(&["mcp", "--tools=memory,all"])).await;
    let said = format!("Use DB_PASSWORD={SECRET} for PKey<Private> keys");
    let service = |operation: &str, input: Value| ("memory_service", json!({"operation": operation, "input": input}));
    let item = json!({"id": "i", "scope": "s", "kind": "fact", "content": {"password": SECRET}, "author": "a", "source_kind": "observed", "authority": 1});
    let claim = json!({"subject": "db", "predicate": "password", "object": {"kind": "literal", "value": SECRET}});
    let calls = [
        ("memory_remember", json!({"content": said, "title": said, "key": "k"})),
        ("memory_remember", json!({"content": "The key is secret too", "key": said})),
        ("memory_workflow", json!({"action": "start", "task_id": "t", "goal": said})),
        (
            "memory_workflow",
            json!({"action": "finish", "task_id": "t", "expected_version": 1, "status": "failed", "next_action": said}),
        ),
        service("remember", json!({"content": "A claim", "claim": claim, "metadata": {"user_id": said}})),
        service("revise", json!({"id": "k", "expected_version": 1, "content": format!("{said}!"), "reason": said})),
        service("capture", json!({"content": {"env": [{"name": "DB_PASSWORD", "value": SECRET}]}})),
        service("save_checkpoint", json!({"id": "c", "expected_version": 0, "data": {"api_secret": SECRET}})),
        service("graph_apply", json!({"commands": [{"type": "memory.create", "item": item}]})),
        service(
            "docs_create",
            json!({"name": "db", "kind": "knowledge", "when_and_why_to_read": "always", "body": said, "store": "user"}),
        ),
        ("mem_save", json!({"title": said, "content": said, "topic_key": said})),
        ("mem_session_summary", json!({ "content": said })),
        ("mem_save_prompt", json!({ "content": said })),
    ];
    for (tool, arguments) in calls {
        let (reply, _, is_error) = call(&client, tool, arguments.clone()).await;
        assert!(!is_error && reply.contains("redacted"), "{arguments}: {reply}");
        assert_eq!(sandbox.files_holding(SECRET), Vec::<std::path::PathBuf>::new(), "{arguments}");
    }
    assert_eq!(sandbox.json(&["get", "k"])["content"], "Use DB_PASSWORD=[REDACTED] for PKey<Private> keys!");
}

#[test]
fn hooks_and_the_brief_do_not_repeat_what_was_stored_as_given() {
    let sandbox = Sandbox::new();
    let line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n";
    let key = format!("-----BEGIN {0}-----\n{1}-----END {0}-----", "PRIVATE KEY", line.repeat(26));
    let document = format!("---\nkind: knowledge\n---\n# Keys\n\n{key}\nThe walrus gateway signs releases.\n");
    sandbox.write(".keepsake/memory/deploy.md", &document);
    sandbox.stdout(&["remember", &format!("The staging database has password: {SECRET}")]);
    sandbox.stdout(&["start", &format!("Rotate DB_PASSWORD={SECRET}")]);
    let api = |operation: &str| sandbox.stdout(&["api", &json!({ "operation": operation }).to_string()]);
    let told = [
        (sandbox.stdout(&["brief"]), "staging database"),
        (api("brief"), "Rotate"),
        (api("mem_context"), "staging database"),
        (hook(&sandbox, "SessionStart", "one", ""), "staging database"),
        (hook(&sandbox, "UserPromptSubmit", "two", "what is the staging database password?"), "staging database"),
        (hook(&sandbox, "UserPromptSubmit", "three", "what does the walrus gateway sign?"), "signs releases"),
    ];
    for (text, expected) in told {
        assert!(text.contains(expected) && !text.contains(SECRET) && !text.contains(&line[..20]), "{text}");
    }
    assert!(sandbox.stdout(&["retrieve", "staging database"]).contains(SECRET));
}

#[test]
fn a_prompt_is_handed_over_without_its_secret_and_with_its_code() {
    let sandbox = Sandbox::sqlite();
    hook(&sandbox, "UserPromptSubmit", "s", &format!("mysql -uroot -p{SECRET} db; token = client.credentials"));
    assert!(sandbox.stdout(&["brief"]).contains("token = client.credentials"));
    assert!(sandbox.files_holding(SECRET).is_empty());
}

#[test]
fn a_folders_credentials_are_skipped_unless_they_are_named() {
    let sandbox = Sandbox::sqlite();
    sandbox.write("d/prod.env", &format!("DB_PASSWORD={SECRET}\n"));
    sandbox.write("d/guide.md", "Connect to postgres://USER:PASSWORD@HOST/DATABASE with ${DB_PASSWORD}.");
    let session = sandbox.session(&["add", "d"]);
    assert!(session.contains("skipped d/prod.env: it holds credentials") && !session.contains("warning"), "{session}");
    assert!(sandbox.files_holding(SECRET).is_empty());
    sandbox.stdout(&["add", "d/prod.env"]);
    assert_eq!(sandbox.json(&["add", "d"])["files_unchanged"], 2);
}

#[test]
fn the_manual_raises_no_warning() {
    let paths = ["README.md", "docs"].map(|path| format!("{}/{path}", env!("CARGO_MANIFEST_DIR")));
    let added = Sandbox::new().json(&["add", &paths[0], &paths[1]]);
    assert_eq!(json!([added["with_credentials"], added["skipped"]["credentials"]]), json!([[], []]));
}

#[test]
fn a_credential_is_noticed_wherever_it_stands_in_a_large_file_of_turns() {
    let sandbox = Sandbox::sqlite();
    for (name, at) in [("first", 0), ("middle", 15), ("last", 24), ("none", 25)] {
        let line = |number| {
            let text = if number == at { format!("DB_PASSWORD={SECRET}") } else { " ".repeat(100_000) + "plain" };
            format!("{}\n", json!({"text": text}))
        };
        let file = format!("{name}.jsonl");
        sandbox.write(&file, &(0..25).map(line).collect::<String>());
        let expected = if name == "none" { json!([]) } else { json!([file]) };
        assert_eq!(sandbox.json(&["add", &file])["with_credentials"], expected);
    }
}
