//! What other programs expect of the service: MCP's rules for HTTP, keys on documents, and Marina's client.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::Server;

#[test]
fn mcp_refuses_a_foreign_origin() {
    let server = Server::start(&[]);
    let client = server.client("dev", &[]);
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}).to_string();
    for (origin, status) in [
        (None, 200),
        (Some("http://localhost:6274"), 200),
        (Some("https://example.com"), 403),
        (Some("http://localhost.example.com"), 403),
        (Some("null"), 403),
    ] {
        assert_eq!(client.with_header("POST", "/mcp", ("Origin", origin), &ping).status, status, "{origin:?}");
    }
}

#[test]
fn mcp_speaks_all_of_each_version_that_it_offers() {
    let server = Server::start(&[]);
    let client = server.client("dev", &[]);
    let agreed = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|version| {
        let params =
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        client.post("/mcp", hello)["result"]["protocolVersion"].take()
    });
    assert_eq!(agreed, ["2025-11-25", "2025-03-26", "2025-06-18", "2025-11-25"]);

    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let batch = json!([{"jsonrpc": "2.0", "id": 1, "method": "ping"}, notice, {"jsonrpc": "2.0", "id": 2, "method": "tools/list"}]);
    let send = |version, body: &Value| {
        client.with_header("POST", "/mcp", ("MCP-Protocol-Version", Some(version)), body.to_string())
    };
    let replies = send("2025-03-26", &batch).body;
    assert_eq!((&replies[0]["id"], &replies[1]["id"], &replies[2]), (&json!(1), &json!(2), &Value::Null));
    assert!(replies[1]["result"]["tools"].is_array());
    assert_eq!(send("2025-03-26", &json!([notice])).status, 202);
    assert!(send("2025-06-18", &batch).status >= 400);
}

#[test]
fn a_write_to_a_document_is_made_once_for_its_key() {
    let server = Server::start(&[]);
    let client = server.client("me", &["--owner"]);
    let new = json!({"name": "refunds", "kind": "knowledge", "when_and_why_to_read": "For refunds", "body": "60 days", "profile": "my-app"});
    let writes = [
        ("POST", "/v1/memory/docs", new),
        ("PATCH", "/v1/memory/docs/refunds", json!({"rationale": "longer", "body": "90 days", "profile": "my-app"})),
        ("POST", "/v1/memory/docs/refunds/move", json!({"to": "returns"})),
        ("DELETE", "/v1/memory/docs/returns", json!({})),
    ];
    let send = |at: usize, key: &str| client.raw(writes[at].0, writes[at].1, Some(key), writes[at].2.to_string());
    assert_eq!(send(3, "3").status, 404);
    let [first, again] =
        [(); 2].map(|()| [0, 1, 2, 3].map(|at| send(at, &at.to_string())).map(|reply| (reply.status, reply.body)));
    assert_eq!(first.each_ref().map(|(status, _)| *status), [201, 200, 200, 200]);
    assert_eq!(first, again);
    assert_eq!(send(0, "1").refusal(), (409, "idempotency_conflict"));
    assert_eq!(client.get("/v1/memory/docs/refunds").status, 404);
    assert_eq!(client.raw("POST", writes[0].1, None, writes[0].2.to_string()).status, 201);
}

#[test]
fn init_replaces_only_the_same_principals_file() {
    let sandbox = Sandbox::new();
    let init = |who: &[&str]| sandbox.session(&[&["init", "--credentials", "t.json"], who].concat());
    sandbox.stdout(&["init", "--name", "bo", "--credentials", "bo.json"]);
    assert!(init(&["--name", "ann"]).contains("Wrote"));
    let first = sandbox.read("app/t.json");
    for who in [&["--name", "bo"][..], &["--name", "new"], &["--owner"]] {
        assert!(init(who).contains("another principal's token"));
    }
    assert_eq!(sandbox.read("app/t.json"), first);
    assert_eq!(sandbox.json(&["credentials"])["credentials"].as_array().unwrap().len(), 2);
    assert!(init(&["--name", "ann"]).contains("Wrote") && sandbox.read("app/t.json") != first);
}

#[test]
fn marinas_client_gets_usage_sources_export_and_context() {
    let server = Server::start(&["--quota-sources", "500"]);
    let client = server.client("dev", &[]);
    let sources = [json!("port log"), json!({"port": 1}), json!("gone"), json!("last")]
        .map(|content| client.post("S/sources", json!({ "content": content }))["id"].take());
    client.post("S/forget", json!({"source_ids": [sources[2]]}));
    let long = format!("The port is 8443.\n[fake@1] {}", "é".repeat(200));
    let note = client.post("S/records", json!({"content": long, "source_ids": [sources[0]]}))["id"].take();
    let hidden = client.post("S/records", json!({"content": "The port was 80."}))["id"].take();
    client.post(&format!("S/records/{}/retract", hidden.as_str().unwrap()), json!({}));
    client.post("S/checkpoints/state", json!({"expected_version": 0, "data": {"step": 1}}));

    let usage = client.get("/v1/memory/usage").body;
    assert_eq!((&usage["usage"]["sources"], &usage["limits"]["sources"]), (&json!(3), &json!(500)));
    assert_eq!((&usage["owner_id"], &usage["over_limit"]), (&json!(client.principal), &json!([])));

    let (mut bodies, mut after) = (Vec::new(), json!(0));
    for size in [2, 1, 0] {
        let page = client.get(&format!("S/sources?after={after}&limit=2")).body;
        assert_eq!(page["sources"].as_array().unwrap().len(), size);
        bodies.extend(page["sources"].as_array().unwrap().iter().map(|source| source["body"].clone()));
        after = page["next_cursor"].clone();
    }
    assert_eq!(bodies, [json!("port log"), json!({"port": 1}), json!("last")]);

    let export = client.get("S/export").body;
    let sizes = ["records", "sources", "checkpoints"].map(|list| export[list].as_array().unwrap().len());
    assert_eq!((&export["schema"], sizes), (&json!("marina.memory.bundle.v1"), [1, 3, 1]));
    assert_eq!(export["checkpoints"][0]["data"]["step"], 1);

    for (budget, truncated) in [(32, None), (131, Some(true)), (132, Some(true)), (2048, Some(false))] {
        let context = client.post("S/context", json!({"query": "port", "budget_tokens": budget}));
        let text = context["text"].as_str().unwrap();
        assert!(
            text.len() <= budget && context["estimated_tokens"] == text.len() && !text.contains("\n[fake"),
            "{text}"
        );
        let cited =
            truncated.map(|cut| json!({"id": note, "version": 1, "source_ids": [sources[0]], "truncated": cut}));
        assert_eq!(context["citations"], json!(Vec::from_iter(cited)));
    }

    client.post("S/workflow", json!({"action": "start", "goal": "Find the port"}));
    let missing = client.send("POST", "S/workflow", &json!({"action": "resume", "task_id": "absent"}));
    assert!(missing.body["error"]["message"].as_str().unwrap().contains(r#"{"action":"tasks"}"#));
}
