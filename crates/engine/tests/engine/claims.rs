use serde_json::json;

use crate::fixture::{Fixture, claim, each, overlay};

#[test]
fn query_matches_exactly_and_its_cursor_is_guarded() {
    let fx = Fixture::new();
    let ids = [json!(1), json!("1"), json!(true)].map(|value| fx.id("remember", claim("app:a", "size", value)));
    let one = fx.ok("query", json!({"object": {"kind": "literal", "value": 1.0}}));
    assert_eq!(each(&one["results"], "id"), json!([ids[0]]));
    assert_eq!(fx.ok("query", json!({"subject": "APP:A"}))["results"], json!([]));

    let cursor = fx.ok("query", json!({"subject": "app:a", "limit": 2}))["next_cursor"].clone();
    assert_eq!(each(&fx.ok("query", json!({"subject": "app:a", "cursor": cursor}))["results"], "id"), json!([ids[2]]));
    assert_eq!(fx.fails("query", json!({"subject": "app:b", "cursor": cursor})), "invalid_cursor");
    fx.note("anything");
    assert_eq!(fx.fails("query", json!({"subject": "app:a", "cursor": cursor})), "query_changed");
}

#[test]
fn graph_walks_each_claim_once() {
    let fx = Fixture::new();
    let edges = [("n:a", json!("n:b")), ("n:b", json!("n:c")), ("n:c", json!("n:a")), ("n:b", json!(7))];
    let [ab, bc, ca, b7] = edges.map(|(subject, object)| fx.id("remember", claim(subject, "to", object)));
    let walk = |options| fx.ok("graph", overlay(json!({"subject": "n:a"}), options));
    assert_eq!(each(&walk(json!({}))["edges"], "path"), json!([[ab], [ab, bc], [ab, b7]]));
    assert_eq!(each(&walk(json!({"direction": "in", "max_depth": 1}))["edges"], "path"), json!([[ca]]));
    assert_eq!(walk(json!({"direction": "both", "max_depth": 5, "limit": 4}))["truncated"], false);
    assert_eq!(walk(json!({"limit": 2}))["truncated"], true);
    assert_eq!(walk(json!({"predicates": ["other"]}))["edges"], json!([]));
}

#[test]
fn join_binds_variables_over_overlapping_times() {
    let fx = Fixture::new();
    let during = |from: i64, until: i64| json!({"valid_time": {"from": from, "until": until}});
    let runs = fx.id("remember", overlay(claim("app:a", "runs_on", json!("host:x")), during(0, 20)));
    let port = fx.id("remember", overlay(claim("host:x", "port", json!(80)), during(10, 30)));
    fx.ok("remember", overlay(claim("host:x", "port", json!(81)), during(20, 40)));
    let host = json!({"variable": "host", "type": "entity"});
    let patterns = json!([
        {"subject": "app:a", "predicate": "runs_on", "object": host},
        {"subject": host, "predicate": "port", "object": {"variable": "port", "type": "number"}},
    ]);
    assert_eq!(
        fx.ok("join", json!({"patterns": patterns, "select": ["port"]}))["results"],
        json!([{
            "bindings": {"port": {"kind": "literal", "value": 80}},
            "witnesses": [{"id": runs, "version": 1}, {"id": port, "version": 1}],
            "valid_time": {"from": 10, "until": 20},
        }])
    );
    assert_eq!(fx.fails("join", json!({"patterns": patterns, "select": ["nope"]})), "invalid_symbolic");
    let steps = json!([{"operation": "join", "input": {"patterns": patterns}}]);
    assert_eq!(
        each(&fx.ok("retrieve", json!({"task": "x", "valid_at": 15, "steps": steps}))["evidence"], "id"),
        json!([runs, port])
    );
}
