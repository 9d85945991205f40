//! What a reply says of a changed file, or of an argument that it did not use.

use serde_json::{Value, json};

use crate::mcp::{call, start};
use crate::remote::laptop;
use crate::sandbox::Sandbox;
use crate::server::Server;

fn api(sandbox: &Sandbox, operation: &str, input: Value) -> Value {
    sandbox.json(&["api", &json!({"operation": operation, "input": input}).to_string()])
}

fn states(retrieval: &Value) -> Vec<&str> {
    let evidence = retrieval["evidence"].as_array().unwrap();
    evidence.iter().map(|item| item["file_premises"][0]["state"].as_str().unwrap_or("unflagged")).collect()
}

#[test]
fn a_changed_file_is_flagged_under_every_selection_and_within_the_budget() {
    let server = Server::start(&[]);
    for sandbox in [Sandbox::new(), laptop(&server.url, &server.client("dev", &[]).token)] {
        sandbox.write("quota.md", &"The quota is ten. ".repeat(30));
        sandbox.stdout(&["add", "quota.md"]);
        sandbox.stdout(&["remember", "Mind the quota", "--file", "quota.md"]);
        let act = |action: &str, mut fields: Value| {
            (fields["action"], fields["task_id"]) = (action.into(), "t".into());
            api(&sandbox, "workflow", fields)
        };
        let plain = api(&sandbox, "retrieve", json!({"task": "quota"}));
        assert_eq!(states(&plain), ["unflagged"; 2]);
        let tight = plain["bytes"].as_u64().unwrap();
        act("start", json!({"goal": "quota"}));
        let ran = act("run", json!({"expected_version": 1, "retrieval": {"max_bytes": tight}}));
        assert_eq!(states(&ran["retrieval"]), ["unflagged"; 2]);

        sandbox.write("quota.md", "It is twenty.");
        let mut found = vec![act("export_episode", json!({}))["result"].take()];
        found.push(
            act("run", json!({"expected_version": ran["version"], "retrieval": {"max_bytes": tight}}))["retrieval"]
                .take(),
        );
        for selection in ["sources_first", "records_first", "balanced", "relevance"] {
            assert_eq!(
                states(&api(&sandbox, "retrieve", json!({"task": "quota", "selection": selection}))),
                ["changed"; 2]
            );
            found.push(api(&sandbox, "retrieve", json!({"task": "quota", "selection": selection, "max_bytes": tight})));
        }
        for retrieval in found {
            let (states, bytes) = (states(&retrieval), retrieval["evidence"].to_string().len() as u64);
            assert!(!states.is_empty() && states.iter().all(|state| *state == "changed"), "{retrieval}");
            assert!(bytes <= tight && retrieval["bytes"] == bytes, "{retrieval}");
        }
    }
}

#[tokio::test]
async fn every_mem_tool_names_an_argument_that_it_does_not_know() {
    let sandbox = Sandbox::new();
    let client = start(sandbox.command(&["mcp", "--tools=all"])).await;
    let (saved, ..) = call(&client, "mem_save", json!({"title": "Tides", "observation": "They turn at noon"})).await;
    assert!(!saved.contains("Unknown"), "{saved}");
    for (tool, mut arguments) in [
        ("mem_save", json!({"title": "Ferries", "content": "They leave hourly"})),
        ("mem_suggest_topic_key", json!({"title": "Tides"})),
        ("mem_pin", json!({"id": 1})),
        ("mem_doctor", json!({})),
        ("mem_delete", json!({"id": 1})),
    ] {
        arguments["colour"] = "red".into();
        let (text, _, is_error) = call(&client, tool, arguments).await;
        assert!(!is_error && text.contains("ignored: colour."), "{tool}: {text}");
    }
    for tool in client.list_all_tools().await.unwrap() {
        let (text, ..) = call(&client, tool.name.to_string().leak(), json!({"colour": "red"})).await;
        assert!(text.contains("ignored: colour."), "{}: {text}", tool.name);
    }
}
