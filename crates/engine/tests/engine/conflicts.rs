use serde_json::{Value, json};

use crate::fixture::{Fixture, START, claim, each, overlay};

/// Two ports for one service. The older has more sources.
fn rivals() -> (Fixture, String, String) {
    let fx = Fixture::new();
    let sources = ["one", "two", "two"].map(|text| fx.id("capture", json!({ "content": text })));
    let older = fx.id("remember", overlay(claim("app", "port", 1.into()), json!({ "source_ids": sources })));
    let newer = fx.id("remember", claim("app", "port", 2.into()));
    fx.advance(100);
    (fx, older, newer)
}

fn resolve(fx: &Fixture, id: &str, rival: &str, policy: &str) -> Value {
    fx.ok("resolve", json!({"id": id, "competing": [rival], "policy": policy, "rationale": "checked"}))
}

fn under_review(fx: &Fixture, kind: &str) -> Value {
    each(&each(&fx.ok("review", json!({ "kind": kind }))["items"], "record"), "id")
}

fn holding(fx: &Fixture) -> Value {
    each(&fx.ok("query", json!({"subject": "app", "valid_at": START + 100}))["results"], "id")
}

#[test]
fn a_winner_ends_its_rivals_and_nothing_is_deleted() {
    for policy in ["last_writer_wins", "evidence_weighted"] {
        let (fx, older, newer) = rivals();
        assert_eq!(under_review(&fx, "competing"), json!([older, newer]));
        let resolved = resolve(&fx, &older, &newer, policy);
        let (winner, loser) = if policy == "last_writer_wins" { (&newer, &older) } else { (&older, &newer) };
        assert_eq!(resolved["winner"], *winner);
        assert_eq!(
            resolved["superseded"],
            json!([{"id": loser, "version": 2, "valid_time": {"from": null, "until": START + 100}}])
        );
        assert_eq!(resolved["evidence_counts"][&older].as_u64(), (policy == "evidence_weighted").then_some(2));
        assert_eq!(fx.get(winner)["metadata"]["resolution"]["id"], resolved["id"]);
        assert_eq!((holding(&fx), under_review(&fx, "all")), (json!([winner]), json!([])));
    }
}

#[test]
fn keeping_both_settles_them_until_a_third_comes() {
    let (fx, older, newer) = rivals();
    resolve(&fx, &older, &newer, "keep_both");
    assert_eq!(fx.get(&older)["metadata"]["qualified_by"]["records"], json!([newer]));
    assert_eq!((holding(&fx), under_review(&fx, "all")), (json!([older, newer]), json!([])));
    let third = fx.id("remember", claim("app", "port", 3.into()));
    assert_eq!(under_review(&fx, "competing"), json!([older, newer, third]));
}

#[test]
fn reaffirming_confirms_a_pending_resolution() {
    let (fx, older, newer) = rivals();
    assert_eq!(resolve(&fx, &older, &newer, "await_confirmation")["status"], "pending");
    assert_eq!((under_review(&fx, "pending"), &fx.get(&older)["version"]), (json!([older, newer]), &json!(1)));
    fx.ok("reaffirm", json!({"id": older, "expected_version": 1, "dependency_versions": {}}));
    assert_eq!((holding(&fx), under_review(&fx, "all")), (json!([older]), json!([])));
}

#[test]
fn only_rivals_can_be_resolved() {
    let (fx, older, newer) = rivals();
    let other = fx.id("remember", claim("app", "owner", 1.into()));
    let request =
        |rival: &str, policy: &str| json!({"id": older, "competing": [rival], "policy": policy, "rationale": "r"});
    assert_eq!(fx.fails("resolve", request(&other, "keep_both")), "not_competing");
    assert_eq!(fx.fails("resolve", request(&older, "keep_both")), "invalid_input");
    assert_eq!(fx.fails("resolve", request(&newer, "coin_toss")), "invalid_policy");
}

#[test]
fn review_shows_which_premise_moved_and_pages() {
    let fx = Fixture::new();
    let base = fx.note("base");
    let stale = [1, 2].map(|_| fx.id("remember", json!({"content": "on top", "depends_on": [base]})));
    fx.revise(&base, "moved");
    let first = fx.ok("review", json!({"limit": 1}));
    assert_eq!(
        first["items"][0]["premises"],
        json!([{"id": base, "pinned_version": 1, "current_version": 2, "state": "changed"}])
    );
    let next = json!({"limit": 1, "cursor": first["next_cursor"]});
    assert_eq!(fx.ok("review", next.clone())["items"][0]["record"]["id"], stale[1]);
    assert_eq!(fx.fails("review", overlay(next.clone(), json!({"kind": "stale"}))), "invalid_cursor");
    fx.note("anything");
    assert_eq!(fx.fails("review", next), "query_changed");
}

#[test]
fn an_export_carries_resolutions() {
    let ((fx, older, newer), copy) = (rivals(), Fixture::new());
    resolve(&fx, &newer, &older, "keep_both");
    copy.ok("import", json!({"path": copy.write("export.jsonl", fx.exported())}));
    let review = |fx: &Fixture| fx.ok("review", json!({}))["items"].as_array().unwrap().len();
    assert_eq!((review(&copy), review(&rivals().0)), (0, 2));
}

#[test]
fn keys_stand_for_ids_among_rivals_and_reviewed_premises() {
    let fx = Fixture::new();
    let say =
        |key: &str, port: u8| fx.id("remember", overlay(claim("app", "port", port.into()), json!({ "key": key })));
    let (old, new) = (say("old", 1), say("new", 2));
    fx.ok("remember", json!({"content": "c", "depends_on": ["new"], "dependency_versions": {"new": 1}}));
    let twice = json!({"id": "old", "competing": [old], "policy": "keep_both", "rationale": "r"});
    assert_eq!(fx.fails("resolve", twice), "invalid_input");
    assert_eq!(resolve(&fx, "new", "old", "keep_both")["record_id"], new);
}
