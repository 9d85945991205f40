//! Several servers on one database.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::Server;

/// Another server on the same database. On PostgreSQL it starts with an empty disk.
pub fn beside(db: &str) -> Server {
    Server::start_in(Sandbox::sqlite(), &["--db", db])
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "{what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn what_one_server_does_the_next_read_through_another_sees() {
    let first = Server::start(&[]);
    let second = beside(&first.sandbox.db());
    let (owner, guest) = (first.client("owner", &[]), first.client("guest", &[]));
    let (there, mut guest_there) = (owner.at(&second), guest.at(&second));
    guest_there.space.clone_from(&owner.space);
    let fill =
        |from: usize| (from..from + 600).map(|number| json!({"content": format!("line {number}")})).collect::<Vec<_>>();
    let secret = owner.post("S/records", json!({"content": "qzjxkvw"}))["id"].take();
    [0, 600].into_iter().for_each(|from| drop(owner.post("S/sources/batch", json!({"items": fill(from)}))));
    owner.post("S/grants", json!({"principal_id": guest.principal, "role": "reader"}));
    assert_eq!(guest_there.post("S/retrieve", json!({"task": "qzjxkvw"}))["status"], "evidence");
    owner.post("S/grants", json!({"principal_id": guest.principal, "role": null}));
    assert_eq!(guest_there.get("S").status, 404);

    there.post("S/workflow", json!({"action": "watch", "name": "w"}));
    let holders = |text: &str| [&first, &second].map(|server| server.sandbox.files_holding(text)).concat();
    let polled = std::thread::scope(|scope| {
        let poll = scope.spawn(|| there.post("S/workflow", json!({"action": "poll", "name": "w", "wait_ms": 30_000})));
        std::thread::sleep(Duration::from_millis(300));
        owner.post("S/forget", json!({"record_ids": [secret]}));
        poll.join().unwrap()
    });
    assert!(polled.to_string().contains("memory.forgotten"), "{polled}");
    // Terms are compressed, so an index shows that it is clean by its watermark, and by having no deleted units.
    let watermark = format!(r#"\"seq\":{},"#, owner.get("S").body["generation"]);
    eventually("every index is cleaned, with no request to prompt it", || {
        let indexes = if first.sandbox.db().contains("://") { 2 } else { 1 };
        holders(&watermark).len() == indexes && holders("num_deleted_docs").is_empty() && holders("qzjxkvw").is_empty()
    });
    assert_eq!(there.post("S/retrieve", json!({"task": "qzjxkvw"}))["status"], "empty");

    assert_eq!(there.get("/ready").body["status"], "ready");
    let metrics = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build())
        .get(format!("{}/metrics", second.url))
        .call();
    let metrics = metrics.unwrap().into_body().read_to_string().unwrap();
    assert!(
        metrics.contains("keepsake_requests_total{operation=\"retrieve\",status=\"200\"} 2\n")
            && !metrics.contains(&owner.space)
    );
}

/// Writes through two servers while `disrupt` runs, retrying each with its key, and checks that each was made once.
pub fn write_through(db: &str, disrupt: impl Fn(&mut Server)) {
    let (mut first, second) = (beside(db), beside(db));
    let token = first.sandbox.json(&[
        "init",
        "--db",
        db,
        "--name",
        &rand::random::<u64>().to_string(),
        "--credentials",
        "t.json",
    ]);
    let bearer = format!(
        "Bearer {}",
        serde_json::from_str::<Value>(&first.sandbox.read("app/t.json")).unwrap()["token"].as_str().unwrap()
    );
    let urls = [&first, &second]
        .map(|server| format!("{}/v1/memory/spaces/{}", server.url, token["spaceId"].as_str().unwrap()));
    let http = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build());
    let (next, is_done, acknowledged) = (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(BTreeSet::new()));
    let write = |key: usize| {
        for url in urls.iter().cycle().skip(key % 2).take(3000) {
            let request =
                http.post(format!("{url}/records")).header("Authorization", &bearer).header("Idempotency-Key", key);
            let reply = request.send(json!({"content": format!("note {key}")}).to_string());
            match reply.and_then(|mut reply| Ok((reply.status().as_u16(), reply.body_mut().read_to_string()?))) {
                Ok((201, body)) => return serde_json::from_str::<Value>(&body).unwrap()["id"].to_string(),
                Ok((status, body)) => assert_eq!(status, 503, "{body}"),
                Err(_) => {}
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("write {key} was never taken");
    };
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    let id = write(next.fetch_add(1, Relaxed));
                    acknowledged.lock().unwrap().insert(id);
                }
            });
        }
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            eventually("writes begin", || next.load(Relaxed) > 40);
            disrupt(&mut first);
            let so_far = next.load(Relaxed);
            eventually("writes go on", || next.load(Relaxed) > so_far + 40);
        }));
        is_done.store(true, Relaxed);
        outcome.unwrap();
    });
    let listed = http.get(format!("{}/items?limit=1000", urls[1])).header("Authorization", &bearer).call().unwrap();
    let listed: Value = serde_json::from_str(&listed.into_body().read_to_string().unwrap()).unwrap();
    let stored: BTreeSet<String> =
        listed["results"].as_array().unwrap().iter().map(|entry| entry["id"].to_string()).collect();
    assert_eq!((stored.len(), stored), (next.into_inner(), acknowledged.into_inner().unwrap()));
}

#[test]
fn a_killed_server_loses_no_acknowledged_write() {
    let home = Sandbox::new();
    write_through(&home.db(), |server| server.process.kill().unwrap());
}
