//! The service's transport: routes, keys, limits, MCP, and stopping.

use rmcp::ServiceExt;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};

use crate::mcp::call;
use crate::sandbox::Sandbox;
use crate::server::{Reply, Server};

#[test]
fn the_example_hands_a_task_over() {
    let server = Server::start(&[]);
    let summary = crate::handoff::hand_off(&server.url, &server.client("demo", &[]).token).unwrap();
    assert_eq!(summary["status"], "completed");
}

#[test]
fn paths_queries_and_keys_are_read_as_clients_send_them() {
    let server = Server::start(&[]);
    let client = server.client("agent", &[]);
    assert_eq!(client.get("/v1/memory/health").body, json!({"status": "ok", "service": "marina-memory", "version": 1}));
    assert_eq!(client.raw("OPTIONS", "S/records", None, ()).status, 204);
    for path in ["/v1/memory", "/v1/memory/", "/v1/memory/me/?", "S/"] {
        assert_eq!(client.get(path).status, 200, "{path}");
    }
    for path in ["/", "/v1/memoryme", "S/retrieve", "S/nothing", "S/records/%FF"] {
        assert_eq!(client.get(path).refusal(), (404, "route_not_found"), "{path}");
    }

    client.post("S/checkpoints/task%3Aa%2Fb%20%C3%A9", json!({"expected_version": 0, "data": {}}));
    assert_eq!(client.get("S/checkpoints/task:a%2fb%20%c3%a9").body["name"], "task:a/b é");
    let source = client.post("S/sources", json!({"content": "añb", "session_id": "7"}));
    let range = |query: &str| client.get(&format!("S/sources/{}?{query}", source["id"].as_str().unwrap()));
    assert_eq!(range("start=1&end=3&unknown=1").body["text"], "ñ");
    assert_eq!(range("start=2").refusal(), (416, "invalid_range"));
    assert_eq!(range("start=x").refusal(), (400, "invalid_input"));
    assert_eq!(range("text_hash=1234").refusal(), (409, "source_changed"));
    assert_eq!(client.get("S/items?session_id=7&all=true").body["results"][0]["id"], source["id"]);

    assert_eq!(client.raw("POST", "S/records", None, r#"{"content": "a"}"#).refusal(), (400, "idempotency_required"));
    assert_eq!(
        client.raw("POST", "S/workflow", None, r#"{"action": "start", "goal": "a"}"#).refusal(),
        (400, "idempotency_required")
    );
    assert_eq!(client.raw("POST", "S/workflow", None, "\u{feff}{\"action\": \"tasks\"}\r\n").status, 200);
    assert_eq!(
        client.send("POST", "S/records", &json!({"content": "a", "type": "rumour"})).refusal(),
        (400, "invalid_input")
    );
    assert!(server.log().contains("/spaces/{space}/checkpoints/{id}") && !server.log().contains("task:a"));
}

#[test]
fn bad_bodies_are_refused_and_the_server_goes_on() {
    let server = Server::start(&[]);
    let client = server.client("agent", &[]);
    let nested = |depth: usize| format!("{{\"content\": {}{}}}", "[".repeat(depth), "]".repeat(depth)).into_bytes();
    let oversized = json!({"content": "x".repeat(8 << 20)}).to_string().into_bytes();
    let cases: [(&[u8], _); 9] = [
        (b"{\"content\": ", (400, "invalid_json")),
        (b"[]", (400, "invalid_json")),
        (b"{\"content\": \"\xff\"}", (400, "invalid_json")),
        (b"{\"content\": \"\\ud800\"}", (400, "invalid_json")),
        (b"{\"content\": 1e999}", (400, "invalid_json")),
        (b"", (400, "invalid_input")),
        (&nested(100), (400, "invalid_input")),
        (&nested(500_000), (400, "invalid_json")),
        (&oversized, (413, "body_too_large")),
    ];
    for (body, refusal) in cases {
        assert_eq!(client.raw("POST", "S/sources", Some("k"), body).refusal(), refusal);
        assert!((400..500).contains(&client.raw("POST", "/mcp", None, body).status));
    }
    let chunked = ureq::SendBody::from_owned_reader(std::io::Cursor::new(oversized));
    assert_eq!(client.raw("POST", "S/sources", Some("k"), chunked).refusal(), (413, "body_too_large"));
    assert_eq!(
        client.raw("POST", "S/sources", Some("k"), r#"{"content": null}"#).status,
        201,
        "the key is still unused"
    );
}

fn race(send: impl Fn(usize) -> Reply + Sync) -> Vec<Reply> {
    let (start, send) = (&std::sync::Barrier::new(16), &send);
    std::thread::scope(|scope| {
        let racers: [_; 16] = std::array::from_fn(|number| scope.spawn(move || (start.wait(), send(number)).1));
        racers.map(|racer| racer.join().unwrap()).into()
    })
}

#[test]
fn one_key_writes_once_and_one_writer_wins_a_version() {
    let server = Server::start(&[]);
    let client = server.client("agent", &[]);
    for (path, body) in [
        ("/v1/memory/spaces", json!({"name": "once"})),
        ("S/records", json!({"content": "once", "id": "r"})),
        ("S/workflow", json!({"action": "start", "goal": "once", "task_id": "t"})),
        ("S/workflow", json!({"action": "run", "task_id": "t", "expected_version": 1})),
    ] {
        let replies = race(|_| client.raw("POST", path, Some("k"), body.to_string()));
        assert!(replies.iter().all(|reply| reply.status < 300 && reply.body == replies[0].body), "{replies:?}");
    }
    let spaces = client.get("/v1/memory/spaces?counts=true").body;
    assert_eq!(
        spaces["spaces"].as_array().unwrap().iter().map(|space| &space["records"]).collect::<Vec<_>>(),
        [1, 0, 1]
    );

    let finish =
        json!({"action": "finish", "task_id": "t", "expected_version": 3, "status": "failed", "next_action": "n"});
    for (method, path, body) in
        [("PATCH", "S/records/r", json!({"content": "mine", "expected_version": 1})), ("POST", "S/workflow", finish)]
    {
        let replies = race(|_| client.send(method, path, &body));
        assert_eq!(replies.iter().filter(|reply| reply.status == 200).count(), 1);
        assert_eq!(replies.iter().filter(|reply| reply.refusal() == (409, "version_conflict")).count(), 15);
    }
}

#[test]
fn the_owner_s_token_sees_what_local_commands_do() {
    let server = Server::start(&[]);
    server.sandbox.stdout(&["remember", "saved locally"]);
    let (owner, guest) = (server.client("mine", &["--owner"]), server.client("guest", &[]));
    owner.post("/v1/memory/spaces/app/records", json!({"content": "saved remotely"}));
    assert_eq!(server.sandbox.json(&["retrieve", "saved"])["evidence"].as_array().unwrap().len(), 2);

    let space = server.sandbox.json(&["grant", "guest", "reader"])["id"].clone();
    let read = || guest.get(&format!("/v1/memory/spaces/{}", space.as_str().unwrap())).status;
    assert_eq!(read(), 200);
    server.sandbox.stdout(&["grant", &guest.principal, "none"]);
    assert_eq!(read(), 404);
}

#[test]
fn limits_come_from_flags_and_then_from_the_configuration_file() {
    let sandbox = Sandbox::new();
    sandbox.write("../.keepsake/config.toml", "[serve]\nquota_source = 1\n");
    assert!(sandbox.session(&["serve"]).contains("unknown field `quota_source`"));
    sandbox.write(
        "../.keepsake/config.toml",
        "\u{feff}[serve]\r\nquota_sources = 1\r\nrate_limit = 1\r\nrate_burst = 1\r\n",
    );
    let server = Server::start_in(sandbox, &["--rate-burst", "3"]);
    let (busy, other) = (server.client("busy", &[]), server.client("other", &[]));
    let replies: Vec<Reply> = (0..40).map(|_| busy.send("POST", "S/sources", &json!({"content": "a"}))).collect();
    assert_eq!(replies[..3].iter().map(|reply| reply.status).collect::<Vec<_>>(), [201, 507, 507]);
    let limited = replies.iter().find(|reply| reply.refusal() == (429, "rate_limited")).unwrap();
    assert_eq!(limited.headers["retry-after"], "1");
    assert_eq!(other.get("S").status, 200);
}

#[test]
fn the_openapi_document_has_every_route_and_no_dangling_reference() {
    fn check_references(part: &Value, document: &Value) {
        if let Some(target) = part["$ref"].as_str() {
            assert!(document.pointer(&target[1..]).is_some(), "{target}");
        }
        let inner = part
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values())
            .chain(part.as_array().into_iter().flatten());
        inner.for_each(|inner| check_references(inner, document));
    }
    let server = Server::start(&[]);
    let document = server.client("agent", &[]).get("/v1/memory/openapi.json").body;
    check_references(&document, &document);
    for operation in keepsake_engine::operations() {
        if let keepsake_engine::Reach::Route { method, path, .. } = operation.reach {
            let path = format!("/v1/memory{}", path.trim_end_matches('/'));
            assert_eq!(document["paths"][path][method.to_lowercase()]["operationId"], operation.name);
        }
    }
}

#[tokio::test]
async fn a_resident_works_in_its_private_space_over_mcp() {
    let server = Server::start(&[]);
    let resident = server.client("resident", &[]);
    let connect = |token: &str| {
        let config = StreamableHttpClientTransportConfig::with_uri(format!("{}/mcp", server.url)).auth_header(token);
        ().serve(StreamableHttpClientTransport::from_config(config))
    };
    assert!(connect("ks_wrong").await.is_err());
    let client = connect(&resident.token).await.unwrap();
    assert_eq!(client.list_all_tools().await.unwrap().len(), 5);

    let (_, saved, _) =
        call(&client, "memory_remember", json!({"content": "The harbour gate code is on the wiki"})).await;
    assert_eq!(saved["space_id"], resident.space);
    assert!(call(&client, "memory_retrieve", json!({"task": "gate code"})).await.0.contains("> The harbour gate"));
    let checkpoint = json!({"operation": "save_checkpoint", "id": "resident", "input": {"expected_version": 0, "data": {"turn": 4}}});
    call(&client, "marina_memory_service", checkpoint).await;
    let (_, task, _) = call(&client, "memory_workflow", json!({"action": "start", "goal": "Open the gate"})).await;
    let (_, resumed, _) = call(&client, "marina_memory_service", task["result"]["next_calls"][0].clone()).await;
    assert_eq!(resumed["result"]["resident_checkpoint"]["data"], json!({"turn": 4}));
}

#[cfg(unix)]
#[test]
fn sigterm_answers_a_waiting_poll_and_exits_cleanly() {
    let mut server = Server::start(&[]);
    let client = server.client("agent", &[]);
    client.post("S/workflow", json!({"action": "watch", "name": "w"}));
    let body = json!({"action": "poll", "name": "w", "wait_ms": 30_000}).to_string();
    let head = format!(
        "POST /v1/memory/spaces/agent/workflow HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {}\r\n\
         Expect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        client.token,
        body.len()
    );
    // The interim reply shows that the request is in flight before the signal is sent.
    let mut socket = std::net::TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    std::io::Write::write_all(&mut socket, head.as_bytes()).unwrap();
    socket.peek(&mut [0]).unwrap();
    std::io::Write::write_all(&mut socket, body.as_bytes()).unwrap();

    std::process::Command::new("sh").args(["-c", "kill -TERM $0", &server.process.id().to_string()]).status().unwrap();
    let reply = std::io::read_to_string(socket).unwrap();
    assert!(reply.contains("HTTP/1.1 200") && reply.contains("\"events\":[]"), "{reply}");
    assert!(server.process.wait().unwrap().success());
    assert!(!server.log().contains("disconnected"));
}
