//! The events that the graph's writes return, as a log.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each};

fn create(id: &str, text: &str) -> Value {
    let item = json!({"id": id, "scope": "s", "kind": "k", "content": {"text": text}, "author": "a", "source_kind": "observed", "authority": 0.5});
    json!({"type": "memory.create", "item": item})
}

fn everything(fx: &Fixture) -> Value {
    fx.ok("graph_export", json!({}))
}

#[test]
fn events_rebuild_the_graph_with_or_without_their_times() {
    let fx = Fixture::new();
    let edge = |from: &str, to: &str| json!({"type": "edge.create", "edge": {"from": from, "to": to, "kind": "CONTRADICTS", "author": "a", "source_kind": "observed", "authority": 1}});
    let commands = json!([
        create("a", "First"), create("b", "Second"), create("c", "Third"), edge("a", "b"), edge("c", "a"),
        {"type": "memory.update", "item_id": "a", "partial": {"content": {"text": "Changed"}}},
        {"type": "memory.retract", "item_id": "c"},
        {"type": "intent.create", "intent": {"id": "i", "label": "Ship", "priority": 1, "owner": "a"}},
        {"type": "task.create", "task": {"id": "t", "intent_id": "i", "action": "test", "priority": 1}},
        {"type": "task.start", "task_id": "t"}, {"type": "intent.pause", "intent_id": "i"},
    ]);
    let mut log = Vec::new();
    for (operation, input) in
        [("graph_apply", json!({ "commands": commands })), ("graph_resolve", json!({"winner": "a", "loser": "b"}))]
    {
        log.extend(fx.ok(operation, input)["events"].as_array().unwrap().clone());
        fx.advance(1000);
    }
    let attempts: Vec<_> = log.iter().filter_map(|event| event["task"]["attempt"].as_u64()).collect();
    assert_eq!(attempts, [0, 1]);

    let mut untimed = log.clone();
    untimed.iter_mut().for_each(|event| drop(event.as_object_mut().unwrap().shift_remove("ts")));
    for log in [log, untimed] {
        let copy = Fixture::new();
        assert_eq!(copy.ok("graph_replay", json!({ "envelopes": log }))["skipped"], json!([]));
        assert_eq!(everything(&copy), everything(&fx));
    }
}

#[test]
fn a_repeated_key_gives_the_events_again_but_nothing_that_was_forgotten() {
    let fx = Fixture::sqlite();
    let input = json!({"commands": [create("a", "Kept"), create("b", "xylophones")]});
    let send = || fx.try_with_key("graph_apply", input.clone(), Some("k")).unwrap();
    let first = send();
    fx.advance(1000);
    assert_eq!(send(), first);
    fx.ok("forget", json!({"record_ids": ["b"]}));
    assert_eq!(each(&send()["events"], "item"), json!([first["events"][0]["item"], null]));
    assert!(fx.files_holding("xylophones").is_empty());
}
