//! The `mem_` tools, through the official SDK's client.

use serde_json::{Value, json};

use crate::mcp::{Client, call, check_flat, start};
use crate::sandbox::Sandbox;
use crate::snapshot;

async fn connect(sandbox: &Sandbox) -> Client {
    start(sandbox.command(&["mcp", "--tools=agent"])).await
}

async fn envelope(client: &Client, tool: &'static str, arguments: Value) -> Value {
    serde_json::from_str(&call(client, tool, arguments).await.0).unwrap()
}

#[tokio::test]
async fn profiles_and_names_choose_flat_tools() {
    let sandbox = Sandbox::new();
    for (list, count) in [("agent", 19), ("admin", 4), ("all", 23), ("admin,mem_save,memory", 10)] {
        let tools = start(sandbox.command(&["mcp", "--tools", list])).await.list_all_tools().await.unwrap();
        assert_eq!(tools.len(), count, "{list}");
        tools.iter().for_each(|tool| check_flat(&json!(tool.input_schema)));
    }
    assert!(sandbox.session(&["mcp", "--tools", "agnet"]).contains("no tool or profile named agnet"));
}

#[tokio::test]
async fn a_unit_is_saved_at_its_boundaries_and_recalled_by_a_fresh_agent() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["probe"])["verdict"], "ok");
    let mut log = String::new();
    let mut step = async |client: &Client, tool, arguments: Value| {
        let (text, _, is_error) = call(client, tool, arguments.clone()).await;
        let mut reply: Value = serde_json::from_str(&text).unwrap();
        let fields = reply.as_object_mut().unwrap();
        fields.retain(|field, _| !["project_path", "cwd"].contains(&field.as_str()));
        let result = fields.shift_remove("result").unwrap_or_default();
        log += &format!(
            "{tool} {arguments}\n{}{reply}\n{}\n\n",
            if is_error { "ERROR " } else { "" },
            result.as_str().unwrap_or_default()
        );
        reply
    };
    let first = connect(&sandbox).await;
    step(&first, "mem_current_project", json!({})).await;
    step(&first, "mem_session_start", json!({"id": "unit-12"})).await;
    step(&first, "mem_save_prompt", json!({"content": "Add a rate limit", "session_id": "unit-12"})).await;
    for evidence in ["P1 cargo test → 101 → failed", "P2 cargo test → 0 → passed"] {
        let content = format!(
            "memory-payload@1\ngoal: Limit logins\nac:\n1. Five a minute\nevidence: {evidence}\nlearned: Clocks drift"
        );
        let save = json!({"title": "Unit 12", "content": content, "topic_key": "unit/12-rate-limit/doc", "project": "app", "session_id": "unit-12"});
        step(&first, "mem_save", save).await;
    }
    step(
        &first,
        "mem_session_summary",
        json!({"content": "The limiter is in", "project": "app", "session_id": "unit-12"}),
    )
    .await;
    step(&first, "mem_session_end", json!({"id": "unit-12"})).await;
    first.cancel().await.unwrap();

    std::fs::create_dir(sandbox.path("other")).unwrap();
    let second = start(sandbox.command(&["mcp", "--tools=agent", "--dir", "../other"])).await;
    step(&second, "mem_context", json!({"project": "app"})).await;
    step(&second, "mem_search", json!({"query": "How are logins limited?", "project": "other"})).await;
    let found =
        step(&second, "mem_search", json!({"query": "How are logins limited?", "all_projects": true, "limit": 1.0}))
            .await;
    step(&second, "mem_get_observation", json!({"id": format!("#{}", found["results"][0]["id"]), "unknown": 1})).await;
    step(&second, "mem_save", json!({"title": "Late", "content": "Late", "session_id": "unit-13"})).await;
    snapshot!("engram_unit", log);
}

#[tokio::test]
async fn two_hosts_save_at_once_in_one_directory_each_to_its_own_session() {
    let sandbox = Sandbox::new();
    let mut hosted = sandbox.command(&["mcp", "--tools=agent"]);
    hosted.env("CLAUDE_CODE_SESSION_ID", "from-host");
    let (one, two) = (start(hosted).await, connect(&sandbox).await);
    envelope(&two, "mem_session_start", json!({"id": "started"})).await;
    let saves = async |client: &Client, session: &str| {
        for number in 0..20 {
            let saved =
                envelope(client, "mem_save", json!({"title": format!("{session} {number}"), "content": "Words"})).await;
            let read = envelope(client, "mem_get_observation", json!({"id": saved["id"]})).await;
            assert!(read["result"].as_str().unwrap().contains(&format!("\nSession: {session}\n")), "{read}");
        }
    };
    tokio::join!(saves(&one, "from-host"), saves(&two, "started"));
    assert_eq!(envelope(&one, "mem_list_projects", json!({})).await["projects"][0]["observation_count"], 40);
    assert_eq!(sandbox.json(&["probe"])["verdict"], "ok");
}

#[tokio::test]
async fn a_connection_with_two_sessions_is_refused_and_the_probe_sees_it() {
    let sandbox = Sandbox::new();
    let client = connect(&sandbox).await;
    for id in ["one", "two"] {
        envelope(&client, "mem_session_start", json!({ "id": id })).await;
    }
    let (text, _, is_error) = call(&client, "mem_save", json!({"title": "Lost", "content": "Lost"})).await;
    assert!(is_error && text.contains("multiple active runtime sessions: one, two"), "{text}");
    assert_eq!(sandbox.json(&["probe"])["checks"][4]["reason"], "doctor-warning");
    envelope(&client, "mem_session_end", json!({"id": "one"})).await;
    assert_eq!(sandbox.json(&["probe"])["verdict"], "ok");
}

#[cfg(unix)]
#[tokio::test]
async fn a_link_named_engram_answers_a_workflows_own_probe() {
    use std::io::BufRead;

    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_keepsake"), sandbox.path("engram")).unwrap();
    let engram = |arguments: &[&str]| sandbox.command_of(sandbox.path("engram"), arguments);
    let answer = |arguments: &[&str]| {
        let output = engram(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(answer(&["--version"]).contains(env!("CARGO_PKG_VERSION")));
    assert!(answer(&["sync", "--status"]).contains("Pending import: 0"));
    for check in ["ambiguous_active_runtime_sessions", "sync_target_closed_space"] {
        let report: Value = serde_json::from_str(&answer(&["doctor", "--json", "--check", check])).unwrap();
        assert_eq!([&report["checks"][0]["check_id"], &report["checks"][0]["result"]], [check, "ok"]);
    }
    let client = start(engram(&["mcp"])).await;
    assert_eq!(json!(client.peer_info().unwrap().server_info)["name"], "engram");
    assert_eq!(client.list_all_tools().await.unwrap().len(), 23);

    let mut server = engram(&["serve", "0"])
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let line = std::io::BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let http = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let health = http
        .get(line.replace("Listening on ", "") + "/health")
        .call()
        .map(|mut reply| reply.body_mut().read_to_string());
    drop((server.kill(), server.wait()));
    let health: Value = serde_json::from_str(&health.unwrap().unwrap()).unwrap();
    assert_eq!(
        [&health["status"], &health["service"], &health["instance_id"]],
        ["ok", "engram", answer(&["instance-id"]).trim()]
    );
}
