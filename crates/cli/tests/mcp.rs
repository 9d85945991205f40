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
    step("memory_service", json!({"operation": "retract", "id": old["id"]})).await;
    sandbox.write("queue.md", "Workers poll the queue.\n");
    sandbox.stdout(&["add", "queue.md"]);
    step("memory_retrieve", json!({"task": "What does the job queue run on?", "since": "2020-01-01"})).await;
    step("memory_retrieve", json!({"task": "queue", "max_bytes": 1})).await;
    step("memory_service", json!({"operation": "get", "id": "nope"})).await;
    snapshot!("mcp_session", log);
    assert!(!sandbox.stdout(&["export", "-"]).contains("hunter2"));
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
