//! A verdict hides its loser only while something can answer in its place.

use serde_json::{Value, json};

use crate::fixture::{Fixture, claim, each, overlay};

fn supersede(fx: &Fixture, winner: &str, loser: &str) {
    fx.ok("graph_contradict", json!({"a": winner, "b": loser}));
    fx.ok("graph_resolve", json!({"winner": winner, "loser": loser}));
}

fn answers(fx: &Fixture) -> Value {
    each(&fx.ok("query", json!({"subject": "app:z"}))["results"], "id")
}

#[test]
fn a_superseded_claim_leaves_query_graph_and_join() {
    let fx = Fixture::new();
    let [old, new] = ["host:old", "host:new"].map(|host| fx.id("remember", claim("app:z", "runs_on", host.into())));
    supersede(&fx, &new, &old);
    assert_eq!(answers(&fx), json!([new]));
    let pattern = json!({"subject": "app:z", "predicate": "runs_on", "object": {"variable": "host", "type": "entity"}});
    for found in [fx.ok("graph", json!({"subject": "app:z"})), fx.ok("join", json!({"patterns": [pattern]}))] {
        assert!(found.to_string().contains("host:new") && !found.to_string().contains("host:old"), "{found}");
    }
}

#[test]
fn a_cycle_of_verdicts_loses_its_oldest() {
    let fx = Fixture::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| fx.note(&format!("Staging opinion {name}")));
    [(&a, &b), (&b, &c), (&c, &a)].iter().for_each(|(winner, loser)| supersede(&fx, winner, loser));
    assert_eq!(fx.texts("staging"), ["Staging opinion b"]);
}

#[test]
fn a_loser_answers_again_while_its_winner_cannot() {
    for by_policy in [false, true] {
        let fx = Fixture::new();
        let (premise, old) = (fx.note("premise"), fx.id("remember", claim("app:z", "port", 1.into())));
        fx.advance(10);
        let new = fx.id("remember", overlay(claim("app:z", "port", 2.into()), json!({"depends_on": [premise]})));
        fx.advance(10);
        if by_policy {
            fx.ok("resolve", json!({"id": new, "competing": [old], "policy": "last_writer_wins", "rationale": "r"}));
        } else {
            supersede(&fx, &new, &old);
        }
        for (operation, id, answer) in
            [("retract", &new, &old), ("restore", &new, &new), ("retract", &premise, &old), ("restore", &premise, &new)]
        {
            fx.ok(operation, json!({ "id": id }));
            fx.advance(10);
            assert_eq!(fx.texts("port"), [fx.get(answer)["content"].as_str().unwrap()], "{operation} {by_policy}");
        }
    }
}

#[test]
fn what_rests_on_a_loser_is_flagged() {
    let fx = Fixture::new();
    let [old, new] = ["Port 8080", "Port 8443"].map(|text| fx.note(text));
    let resting = fx.id("remember", json!({"content": "The firewall opens 8080", "depends_on": [old]}));
    supersede(&fx, &new, &old);
    assert_eq!(fx.get(&resting)["freshness"], "stale");
}

#[test]
fn a_note_that_beats_its_premise_is_current_although_another_beat_that_first() {
    let fx = Fixture::new();
    let (loser, first) = (fx.note("The port is 80"), fx.note("Nothing listens on 80"));
    let second = fx.id("remember", json!({"content": "The port is 8080", "depends_on": [loser]}));
    for (winner, freshness) in [(&first, "stale"), (&second, "current")] {
        fx.ok("graph_contradict", json!({"a": winner, "b": loser}));
        fx.ok("graph_resolve", json!({"winner": winner, "loser": loser}));
        assert_eq!(fx.get(&second)["freshness"], freshness);
    }
}
