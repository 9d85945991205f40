//! The server through the official SDK's client.

use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::snapshot;

pub type Client = RunningService<RoleClient, ()>;

async fn connect(sandbox: &Sandbox) -> Client {
    start(sandbox.command(&["mcp"])).await
}

pub async fn start(command: std::process::Command) -> Client {
    ().serve(TokioChildProcess::new(tokio::process::Command::from(command)).unwrap()).await.unwrap()
}

/// The result's text, its structured form, and whether it is an error.
pub async fn call(client: &Client, tool: &'static str, arguments: Value) -> (String, Value, bool) {
    let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
    let CallToolResult { content, structured_content, is_error, .. } = client.call_tool(request).await.unwrap();
    (content[0].as_text().unwrap().text.clone(), structured_content.unwrap_or_default(), is_error.unwrap())
}

pub fn check_flat(schema: &Value) {
    assert!(schema["type"].is_string(), "{schema}");
    assert!(["$ref", "$schema", "anyOf", "oneOf", "allOf"].iter().all(|key| schema.get(key).is_none()), "{schema}");
    schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|all| all.values())
        .chain(schema.get("items"))
        .for_each(check_flat);
}

#[tokio::test]
async fn the_tool_list_is_small_flat_and_annotated() {
    let sandbox = Sandbox::new();
    let client = connect(&sandbox).await;
    let tools = serde_json::to_value(client.list_all_tools().await.unwrap()).unwrap();
    assert!(tools.to_string().len() < 8000);
    tools.as_array().unwrap().iter().for_each(|tool| check_flat(&tool["inputSchema"]));
    let instructions = client.peer_info().unwrap().instructions.clone().unwrap();
    assert!(instructions.len() <= 512);
    snapshot!("mcp_tools", format!("{instructions}\n\n{tools:#}"));
}

#[tokio::test]
async fn an_agent_remembers_corrects_and_retrieves() {
    let sandbox = Sandbox::new();
    let client = connect(&sandbox).await;
    let mut log = String::new();
    let mut step = async |tool, arguments: Value| {
        let (text, structured, is_error) = call(&client, tool, arguments.clone()).await;
        assert_eq!(structured["ok"], !is_error);
        log += &format!("{tool} {arguments}\n{}\n{structured}\n\n", text.trim_end());
        structured["result"].clone()
    };
    step("memory_retrieve", json!({"task": "queue"})).await;
    let old =
        step("memory_remember", json!({"content": "The job queue runs on Redis <private>hunter2</private>"})).await;
    step("memory_remember", json!({"content": "The job queue runs on Postgres", "type": "decision"})).await;
    let correction = json!({"content": "The job queue runs on Postgres", "type": "decision", "corrects": old["id"]});
    step("memory_remember", correction).await;
    sandbox.write("queue.md", "Workers poll the queue.\n");
    sandbox.stdout(&["add", "queue.md"]);
    step("memory_retrieve", json!({"task": "What does the job queue run on?", "since": "2020-01-01"})).await;
    step("memory_retrieve", json!({"task": "queue", "max_bytes": 1})).await;
    step("memory_service", json!({"operation": "get", "id": "nope"})).await;
    snapshot!("mcp_session", log);
    assert!(!sandbox.stdout(&["export", "-"]).contains("hunter2"));
}

#[tokio::test]
async fn every_next_step_is_taken_with_a_tool_that_setup_allows() {
    let sandbox = Sandbox::new();
    sandbox.write("auth.rs", "const EXPIRY: u32 = 900;\n");
    for arguments in [
        &["remember", "Tokens expire", "--key", "expiry", "--file", "auth.rs"][..],
        &["remember", "The queue runs on Redis", "--key", "queue"],
        &["remember", "Workers need the Redis client", "--key", "workers", "--depends-on", "queue"],
        &["pin", "queue"],
        &["start", "Drain the queue", "--id", "queue"],
    ] {
        sandbox.stdout(arguments);
    }
    sandbox.write("auth.rs", "const EXPIRY: u32 = 60;\n");
    let client = connect(&sandbox).await;
    let mut log = String::new();
    for (tool, arguments) in [
        ("memory_read", json!({"notes": "stale"})),
        ("memory_read", json!({"notes": "pinned"})),
        ("memory_read", json!({"id": "expiry"})),
        ("memory_remember", json!({"reaffirm": "expiry"})),
        ("memory_read", json!({"id": "expiry"})),
        ("memory_remember", json!({"content": "The queue runs on Valkey", "corrects": "queue"})),
        ("memory_retrieve", json!({"task": "Redis client"})),
        ("memory_read", json!({"notes": "stale"})),
        ("memory_remember", json!({"reaffirm": "workers"})),
        ("memory_read", json!({"notes": "stale"})),
        ("memory_read", json!({"id": "task:queue"})),
        ("memory_remember", json!({"content": "Anything", "corrects": "nope"})),
        ("memory_remember", json!({"content": "Anything", "corrects": "queue", "global": true})),
        ("memory_remember", json!({"content": " "})),
    ] {
        log += &format!("{tool} {arguments}\n{}\n\n", call(&client, tool, arguments.clone()).await.0.trim_end());
    }
    snapshot!("mcp_next_steps", log);
}

#[tokio::test]
async fn a_correction_leaves_one_note_with_the_pin_and_the_key() {
    let sandbox = Sandbox::new();
    let client = connect(&sandbox).await;
    let remember = async |arguments| call(&client, "memory_remember", arguments).await.1["result"]["id"].take();
    for (case, [old_key, new_key]) in [["old", ""], ["", "new"], ["same", "same"]].into_iter().enumerate() {
        let global = case == 2;
        let old =
            remember(json!({"content": format!("Case {case} is on Redis"), "key": old_key, "global": global})).await;
        sandbox.stdout(&["pin", old.as_str().unwrap()]);
        let mut new = json!({"content": format!("Case {case} is on Valkey"), "key": new_key, "global": global});
        remember(new.clone()).await;
        new["corrects"] = old;
        let id = remember(new).await;
        assert_eq!(sandbox.json(&["get", old_key.max(new_key)])["id"], id);
    }
    let brief = sandbox.stdout(&["brief"]);
    assert!(brief.matches("Valkey").count() == 3 && !brief.contains("Redis") && !brief.contains("Recent"), "{brief}");
}

#[tokio::test]
async fn arguments_are_taken_as_models_send_them() {
    let sandbox = Sandbox::new();
    ["a.txt", "b.txt"].into_iter().for_each(|name| sandbox.write(name, "x\n"));
    let client = connect(&sandbox).await;
    let succeeds = async |tool, arguments: Value| {
        let (text, mut structured, is_error) = call(&client, tool, arguments.clone()).await;
        assert!(!is_error, "{arguments}: {text}");
        structured["result"].take()
    };
    for (files, pins) in
        [("[\"a.txt\"]", 1), ("a.txt", 1), ("['a.txt', 'b.txt']", 2), ("a.txt, b.txt", 2), ("[]", 0), ("null", 0)]
    {
        let blanks = json!({"content": format!("seed {files}"), "files": files, "global": "False", "key": "", "title": " ",
            "type": "", "corrects": "", "reaffirm": "", "space_id": "", "source_ids": [""], "depends_on": ""});
        let saved = succeeds("memory_remember", blanks).await;
        let note = sandbox.json(&["get", saved["id"].as_str().unwrap()]);
        assert_eq!(note["file_pins"].as_array().map_or(0, Vec::len), pins, "{files}");
    }
    let blanks = json!({"task": "seed", "max_results": "2", "max_bytes": 4000.0, "broaden": "true", "since": "", "file": "",
        "selection": "", "expansion": {}, "requirements": "[]", "source_bytes": "", "session_id": ""});
    assert_eq!(succeeds("memory_retrieve", blanks).await["evidence"].as_array().unwrap().len(), 2);
    succeeds("memory_read", json!({"id": "", "why": "", "limit": "3", "until": ""})).await;
    succeeds("memory_workflow", json!({"action": "start", "goal": "Drain", "task_id": "7", "status": "", "input": ""}))
        .await;
    succeeds("memory_workflow", json!({"action": "run", "task_id": 7, "expected_version": "1", "key": ""})).await;
    let list =
        json!({"operation": "list", "id": "", "input": "{\"limit\": \"1\", \"all\": \"true\", \"since\": \"\"}"});
    assert_eq!(succeeds("memory_service", list).await["results"].as_array().unwrap().len(), 1);
    assert!(call(&client, "memory_retrieve", json!({"task": "seed", "max_results": "many"})).await.2);
}

#[tokio::test]
async fn a_fresh_agent_resumes_a_task_and_reads_what_changed() {
    let sandbox = Sandbox::new();
    sandbox.stdout(&["remember", "The queue runs on Redis", "--key", "queue"]);
    let mut log = String::new();
    for arguments in [
        json!({"action": "start", "goal": "Drain the queue", "name": null, "input": {"task_id": "drain", "goal": "overridden"}}),
        json!({"action": "run", "task_id": "drain", "expected_version": 1, "key": "k"}),
        json!({"action": "resume", "task_id": "drain", "input": "{\"retrieve\": true}"}),
        json!({"action": "finish", "task_id": "drain", "expected_version": 1, "status": "failed", "next_action": "n"}),
    ] {
        log +=
            &format!("{arguments}\n{}\n", call(&connect(&sandbox).await, "memory_workflow", arguments.clone()).await.0);
        if arguments["action"] == "run" {
            sandbox.stdout(&["revise", "queue", "The queue runs on Postgres"]);
        }
    }
    snapshot!("mcp_workflow", log);
}

#[tokio::test]
async fn both_forms_of_a_retrieval_fit_the_budget_and_cite_ids_that_get_accepts() {
    let sandbox = Sandbox::new();
    (0..8).for_each(|number| sandbox.write(&format!("{number}.md"), &"\"quoted\" ñandú\ttext\n".repeat(200)));
    sandbox.stdout(&["add", "."]);
    let client = connect(&sandbox).await;
    for (task, max_bytes) in
        [256, 333, 1000, 8192].into_iter().flat_map(|budget| [("nandu", budget), ("absent", budget)])
    {
        let (text, structured, _) =
            call(&client, "memory_retrieve", json!({"task": task, "max_bytes": max_bytes})).await;
        assert!(text.len() <= max_bytes && structured.to_string().len() <= max_bytes, "{max_bytes}: {structured}");
        let evidence = structured["result"]["evidence"].as_array().unwrap();
        assert_eq!(evidence.is_empty(), task == "absent", "{max_bytes}: {structured}");
        for id in evidence.iter().map(|item| item["id"].as_str().unwrap()) {
            assert!(text.contains(&format!("[{id}]")));
            assert!(!call(&client, "memory_service", json!({"operation": "get", "id": id})).await.2);
        }
    }
}

#[test]
fn closing_the_input_ends_the_server_once_every_call_is_answered() {
    let sandbox = Sandbox::new();
    assert!(sandbox.pipe(&["mcp"], b"").status.success());
    let hello =
        json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let mut input = format!("{}\n", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}));
    input += "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\nnot json\n";
    for id in 1..=200 {
        let (name, arguments) = match id {
            100 => ("no_such_tool", json!({})),
            200 => ("memory_retrieve", json!({"task": "n199"})),
            _ => ("memory_remember", json!({"content": format!("n{id}")})),
        };
        input += &format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
        );
    }
    let output = sandbox.pipe(&["mcp"], input.as_bytes());
    assert!(output.status.success());
    let replies: Vec<Value> =
        String::from_utf8(output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        replies.iter().filter_map(|reply| reply["id"].as_u64()).collect::<Vec<_>>(),
        (0..=200).collect::<Vec<_>>()
    );
    assert_eq!(replies[0]["result"]["serverInfo"]["name"], "keepsake");
    assert_eq!(replies.last().unwrap()["result"]["structuredContent"]["result"]["evidence"][0]["content"], "n199");
}

#[tokio::test]
async fn a_servers_named_space_starts_empty_and_next_calls_find_their_own() {
    let sandbox = Sandbox::new();
    let named = start(sandbox.command(&["mcp", "--space", "new"])).await;
    assert_eq!(call(&named, "memory_workflow", json!({"action": "tasks"})).await.1["result"]["tasks"], json!([]));
    let started = call(&named, "memory_workflow", json!({"action": "start", "goal": "Drain"})).await.1;
    let resumed = call(&connect(&sandbox).await, "memory_service", started["result"]["next_calls"][0].clone()).await.1;
    assert_eq!(resumed["result"]["goal"], "Drain", "{resumed}");
}
