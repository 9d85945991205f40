//! What the server on standard input does while a write waits for the store.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::hooks::with_a_note;

fn message(mut fields: Value) -> String {
    fields["jsonrpc"] = "2.0".into();
    format!("{fields}\n")
}

pub fn opening() -> String {
    let client = json!({"name": "codex-mcp-client", "version": "1"});
    let hello = json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client});
    message(json!({"id": 0, "method": "initialize", "params": hello}))
        + &message(json!({"method": "notifications/initialized"}))
}

pub fn call(id: u64, name: &str, arguments: Value) -> String {
    message(json!({"id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}}))
}

#[test]
fn pings_and_reads_are_answered_and_a_cancelled_call_does_nothing() {
    let sandbox = with_a_note();
    let holder = rusqlite::Connection::open(sandbox.path(".keepsake/keepsake.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut server = sandbox.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let messages = [
        opening(),
        call(1, "memory_remember", json!({"content": "The first waits"})),
        call(2, "memory_remember", json!({"content": "The second is cancelled"})),
        call(3, "memory_remember", json!({"content": "The third waits too"})),
        message(json!({"method": "notifications/cancelled", "params": {"requestId": 2}})),
        call(4, "memory_retrieve", json!({"task": "webhook retries"})),
        call(5, "memory_service", json!({"operation": "list"})),
        message(json!({"id": 6, "method": "ping"})),
    ];
    server.stdin.take().unwrap().write_all(messages.concat().as_bytes()).unwrap();
    let lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut replies = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut early: Vec<Value> = replies.by_ref().take(4).collect();
    early.sort_by_key(|reply| reply["id"].as_u64());
    assert_eq!(Vec::from_iter(early.iter().map(|reply| &reply["id"])), [0, 4, 5, 6]);
    assert!(early[1].to_string().contains("jitter"));

    drop(holder);
    assert_eq!(Vec::from_iter(replies.map(|mut reply| reply["id"].take())), [1, 3]);
    assert!(server.wait().unwrap().success());
    let notes = sandbox.stdout(&["list"]);
    assert!(notes.contains("first") && notes.contains("third") && !notes.contains("second"), "{notes}");
}
