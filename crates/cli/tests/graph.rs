use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::Server;
use crate::snapshot;

fn create(id: &str, text: &str, parents: &[&str]) -> Value {
    let item = json!({"id": id, "scope": "ops", "kind": "observation", "content": {"text": text}, "author": "monitor",
        "source_kind": "observed", "authority": 0.6, "importance": 0.5, "parents": parents});
    json!({"type": "memory.create", "item": item})
}

#[test]
fn a_graph_is_built_explained_settled_and_moved() {
    let sandbox = Sandbox::new();
    let commands = [
        create("log", "Checkout times out \"often\" <b>", &[]),
        create("slow", "The database is slow", &["log", "lost"]),
        create("scale", "Add a replica", &["slow", "log"]),
        create("fast", "The database is fast", &[]),
    ];
    sandbox
        .write("good.jsonl", &format!("\u{feff}{}\r\n", commands.map(|command| command.to_string()).join("\r\n\r\n")));
    sandbox.write("mixed.jsonl", &format!("{}\n\n{}\n", create("extra", "More", &[]), create("log", "Again", &[])));
    let log = [
        &["graph", "apply", "good.jsonl"][..],
        &["graph", "apply", "mixed.jsonl"],
        &["graph", "stats"],
        &["graph", "apply", "mixed.jsonl", "--skip-bad"],
        &["graph", "query", r#"{"has_parent": "log"}"#, "--limit", "1"],
        &["graph", "contradict", "slow", "fast"],
        &["graph", "contradictions"],
        &["graph", "explain", "scale"],
        &["graph", "explain", "scale", "--mermaid"],
        &["retrieve", "slow"],
        &["graph", "resolve", "fast", "slow", "--reason", "profiled"],
        &["history", "slow"],
        &["graph", "retrieve", "database"],
        &["graph", "queue", "--limit", "1"],
        &["graph", "explain", "absent"],
    ];
    let mut log = log.map(|arguments| sandbox.session(arguments)).concat();

    let slice = sandbox.stdout(&["graph", "export", "scale", "--parents"]);
    sandbox.write("slice.json", &slice);
    sandbox.write("changed.json", &slice.replace("a replica", "a cache"));
    log += &sandbox.session(&["graph", "import", "slice.json", "--space", "other"]);
    log += &sandbox.session(&["graph", "import", "changed.json"]);
    log += &sandbox.session(&["graph", "import", "changed.json", "--update"]);
    snapshot!("graph", log);
}

#[test]
fn a_log_of_envelopes_is_replayed_in_order_of_time() {
    let sandbox = Sandbox::new();
    let envelope = |ts: &str, payload: Value| json!({"id": "v", "namespace": "memory", "type": payload["type"], "ts": ts, "payload": payload});
    let update = json!({"type": "memory.update", "item_id": "a", "partial": {"authority": 1}, "author": "x"});
    let log = format!(
        "{}\n{{torn\n{}\n",
        envelope("2024-01-02T00:00:00Z", update),
        envelope("2024-01-01T00:00:00Z", create("a", "First", &[]))
    );
    let output = sandbox.pipe(&["graph", "apply", "-"], log.as_bytes());
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("Applied 2 commands, with 2 events.\nSkipped line 2"),
        "{output:?}"
    );
    assert_eq!(sandbox.json(&["graph", "query"])["results"][0]["authority"], 1);
}

#[test]
fn a_log_of_the_events_that_apply_printed_is_replayed() {
    let (sandbox, copy) = (Sandbox::new(), Sandbox::new());
    sandbox.write("commands", &create("a", "First", &[]).to_string());
    copy.write("log", &sandbox.json(&["graph", "apply", "commands"])["events"][0].to_string());
    copy.stdout(&["graph", "apply", "log"]);
    assert_eq!(copy.json(&["graph", "query"]), sandbox.json(&["graph", "query"]));
}

#[test]
fn a_server_sees_what_another_process_writes() {
    let server = Server::start(&[]);
    let owner = server.client("owner", &["--owner"]);
    owner.post("S/graph/apply", json!({"commands": [create("a", "First", &[])]}));
    assert_eq!(owner.post("S/graph/query", json!({}))["total"], 1);
    server
        .sandbox
        .pipe(&["graph", "apply", "-", "--space", &owner.space], create("b", "Second", &["a"]).to_string().as_bytes());
    let children =
        owner.service(&json!({"operation": "graph_neighbours", "id": "a", "input": {"kinship": "children"}}));
    assert_eq!(children.body["result"]["results"][0]["id"], "b");
    assert_eq!(
        owner.send("POST", "S/graph/apply", &json!({"commands": [{"type": "task.start", "task_id": "t"}]})).refusal(),
        (404, "graph_record_not_found")
    );
}
