use std::time::Duration;

use serde_json::{Value, json};

use crate::fixture::{Fixture, START, each, overlay};

fn poll(fx: &Fixture) -> Value {
    fx.act("poll", json!({"name": "w"}))
}

fn ack(polled: &Value) -> Value {
    overlay(json!({"name": "w"}), polled["acknowledgement"].clone())
}

fn operations(polled: &Value) -> Value {
    each(&polled["changes"]["events"], "operation")
}

#[test]
fn events_come_again_until_acknowledged_even_after_a_restart() {
    let fx = Fixture::new();
    let (base, doomed) = (fx.note("secret base"), fx.note("doomed"));
    let dependent = fx.id("remember", json!({"content": "secret dependent", "depends_on": [base]}));
    fx.act("watch", json!({"name": "w", "ids": [dependent]}));
    assert_eq!(fx.act_fails("watch", json!({"name": "w"})), "watch_exists");
    fx.revise(&base, "secret correction");
    fx.ok("forget", json!({"ids": [doomed]}));

    let first = poll(&fx);
    assert_eq!(operations(&first), json!(["memory.stale", "forget.completed"]));
    assert!(!first.to_string().contains("secret"));
    let fx = fx.restart();
    assert_eq!(poll(&fx), first);

    let page = fx.act("poll", json!({"name": "w", "limit": 1}));
    assert_eq!(page["changes"]["has_more"], true);
    assert_eq!(fx.act_fails("ack", overlay(ack(&page), json!({"cursor": 999}))), "invalid_input");
    assert_eq!(fx.act("ack", ack(&page))["version"], 2);
    assert_eq!(fx.act_fails("ack", ack(&first)), "version_conflict");
    assert_eq!(operations(&poll(&fx)), json!(["forget.completed"]));

    let unwatch = || fx.try_action("unwatch", json!({"name": "w", "expected_version": 2}), Some("k")).unwrap();
    assert_eq!(unwatch(), unwatch());
    assert_eq!(fx.act_fails("poll", json!({"name": "w"})), "watch_inactive");
    assert_eq!(fx.act_fails("poll", json!({"name": "other"})), "checkpoint_not_found");
    fx.act("watch", json!({"name": "w"}));
    assert_eq!(operations(&poll(&fx)), json!([]));
}

#[test]
fn a_validity_boundary_stays_due_until_its_time_is_acknowledged() {
    let fx = Fixture::new();
    let id = fx.id("remember", json!({"content": "window", "valid_time": {"from": START + 10, "until": START + 20}}));
    fx.act("watch", json!({"name": "w", "ids": [id]}));
    let state = |polled: &Value| (polled["temporal_due"].clone(), polled["next_validity_boundary"].clone());
    assert_eq!(state(&poll(&fx)), (json!(false), json!(START + 10)));
    fx.advance(10);
    fx.act("ack", overlay(ack(&poll(&fx)), json!({"observed_at": null})));
    let due = poll(&fx);
    assert_eq!(state(&due), (json!(true), json!(START + 20)));
    fx.advance(10);
    fx.act("ack", ack(&due));
    let due = poll(&fx);
    assert_eq!(state(&due), (json!(true), Value::Null), "the boundary between poll and ack is not skipped");
    fx.act("ack", ack(&due));
    assert_eq!(poll(&fx)["temporal_due"], false);
}

#[test]
fn a_waiting_poll_ends_with_another_process_s_write_or_a_revoked_token() {
    let fx = Fixture::new();
    let agent = fx.principal("agent");
    agent.act("watch", json!({"name": "w"}));
    assert_eq!(operations(&agent.act("poll", json!({"name": "w", "wait_ms": 30}))), json!([]));
    let wait_for = |event: &dyn Fn()| {
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| agent.try_action("poll", json!({"name": "w", "wait_ms": 30_000}), None));
            std::thread::sleep(Duration::from_millis(50));
            event();
            waiting.join().unwrap()
        })
    };
    let woken = wait_for(&|| drop(agent.another().note("news"))).unwrap();
    assert_eq!(operations(&woken), json!(["memory.created"]));
    agent.act("ack", ack(&woken));
    let credential = agent.ok("me", json!({}))["credential_id"].clone();
    let ended = wait_for(&|| drop(fx.engine.revoke_credential(credential.as_str().unwrap())));
    assert_eq!(ended.unwrap_err().code().as_str(), "invalid_credential");
}

#[test]
fn changes_pages_through_the_log() {
    let fx = Fixture::new();
    let ids = ["a", "b", "c"].map(|text| fx.note(text));
    let page = fx.act("changes", json!({"cursor": 1, "limit": 2}));
    assert_eq!(each(&page["events"], "reference_id"), json!(ids[..2]));
    assert_eq!((&page["cursor"], &page["high_watermark"], &page["has_more"]), (&json!(3), &json!(4), &json!(true)));
    let filtered = fx.act("changes", json!({"ids": [ids[0]]}));
    assert_eq!((each(&filtered["events"], "seq"), &filtered["cursor"]), (json!([2]), &json!(4)));
    assert_eq!(fx.act_fails("changes", json!({"cursor": 5})), "cursor_ahead");
}

#[test]
fn a_watch_that_could_never_fire_is_refused() {
    let fx = Fixture::new();
    let (note, erased) = (fx.id("remember", json!({"content": "kept", "key": "k"})), fx.note("erased"));
    fx.ok("forget", json!({"record_ids": [erased]}));
    for name in ["unknown", &erased] {
        assert_eq!(fx.act_fails("watch", json!({"name": "w", "ids": [note, name]})), "memory_not_found");
    }
    let intent = json!({"type": "intent.create", "intent": {"id": "i", "label": "l", "priority": 1, "owner": "o"}});
    fx.ok("graph_apply", json!({ "commands": [intent] }));
    fx.write("a.md", "before");
    fx.add("a.md");
    fx.act("watch", json!({"name": "w", "ids": ["k", "i", "a.md"]}));
    fx.write("a.md", "after");
    fx.add("a.md");
    assert_eq!(poll(&fx)["changes"]["events"].as_array().unwrap().len(), 1);
}
