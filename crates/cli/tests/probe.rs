use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::Server;
use crate::snapshot;

fn reasons(sandbox: &Sandbox) -> Value {
    let report = sandbox.json(&["probe"]);
    let reasons: Vec<&Value> =
        report["checks"].as_array().unwrap().iter().filter_map(|check| check.get("reason")).collect();
    assert_eq!(report["verdict"], if reasons.is_empty() { "ok" } else { "degraded" });
    json!(reasons)
}

#[test]
fn a_fresh_machine_is_ok_and_nothing_is_written() {
    let sandbox = Sandbox::sqlite();
    let log = [&["probe"][..], &["probe", "--json"], &["doctor"], &["sync", "--status"]]
        .map(|arguments| sandbox.session(arguments));
    snapshot!("probe", log.concat().replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    assert!(!sandbox.path(".keepsake").exists());
    assert!(sandbox.pipe(&["probe", "--no-such-flag"], b"").status.success());
}

#[test]
fn a_locked_or_damaged_store_is_degraded() {
    let sandbox = Sandbox::sqlite();
    sandbox.stdout(&["remember", "A note"]);
    let path = sandbox.path(".keepsake/keepsake.db");
    let holder = rusqlite::Connection::open(&path).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(reasons(&sandbox), json!(["doctor-blocked"]));
    drop(holder);
    assert_eq!(reasons(&sandbox), json!([]));

    let mut bytes = std::fs::read(&path).unwrap();
    let length = bytes.len();
    bytes[length / 2..].fill(0x55);
    std::fs::write(&path, &bytes).unwrap();
    assert!(reasons(&sandbox).as_array().unwrap().contains(&json!("doctor-error")));
    assert!(std::fs::read(&path).unwrap() == bytes);
}

#[test]
fn a_configured_server_must_be_healthy() {
    let server = Server::start(&[]);
    let configure = |port: &str| server.sandbox.write("../.keepsake/config.toml", &format!("[serve]\nport = {port}\n"));
    configure(server.url.rsplit(':').next().unwrap());
    assert_eq!(reasons(&server.sandbox), json!([]));

    let mock = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    configure(&mock.local_addr().unwrap().port().to_string());
    for (reply, reason) in [
        ("HTTP/1.0 503 Down\r\n\r\n", "http-status"),
        ("HTTP/1.0 200 OK\r\n\r\nhello", "http-unparseable"),
        ("HTTP/1.0 200 OK\r\n\r\n{\"status\": \"ill\"}", "http-unhealthy"),
        ("", "http-unreachable"),
    ] {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut stream = mock.accept().unwrap().0;
                assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
                stream.write_all(reply.as_bytes()).unwrap();
            });
            assert_eq!(reasons(&server.sandbox), json!([reason]));
        });
    }
}

#[test]
fn chunks_are_pending_until_sync_imports_them() {
    let sandbox = Sandbox::new();
    let row = |scope: &str| json!({"sync_id": scope, "title": "Carts", "content": format!("Carts of {scope}"), "project": "app", "scope": scope});
    sandbox.write(".engram/manifest.json", r#"{"version": 1, "chunks": [{"id": "ab"}]}"#);
    sandbox.write(".engram/chunks/ab.jsonl.gz", "");
    let file = std::fs::File::create(sandbox.path("app/.engram/chunks/ab.jsonl.gz")).unwrap();
    write!(
        flate2::write::GzEncoder::new(file, Default::default()),
        "{}",
        json!({"observations": [row("project"), row("global")]})
    )
    .unwrap();
    assert_eq!(reasons(&sandbox), json!(["sync-pending"]));
    assert_eq!(sandbox.json(&["sync", "--import"])["records"], 1);
    assert_eq!(reasons(&sandbox), json!([]));
    assert!(sandbox.stdout(&["retrieve", "carts"]).contains("Carts of project"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_store_that_could_not_be_created_is_not_approved() {
    assert_eq!(Sandbox::sqlite().json(&["probe", "--db", "/proc/none/keepsake.db"])["verdict"], "degraded");
}
