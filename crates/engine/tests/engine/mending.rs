use keepsake_engine::{LinkSpace, Target};
use serde_json::json;

use crate::fixture::{Fixture, each};

fn names(fx: &Fixture) -> Vec<String> {
    let all: Vec<String> = serde_json::from_value(each(&fx.ok("spaces", json!({}))["spaces"], "name")).unwrap();
    all.into_iter().filter(|name| !name.contains(':')).collect()
}

#[test]
fn a_renamed_space_is_still_its_projects() {
    let fx = Fixture::new();
    fx.note("Kept through a rename");
    fx.at("other").note("Elsewhere");
    assert_eq!(fx.fails("rename_space", json!({"name": "other"})), "already_exists");
    assert_eq!(fx.fails("rename_space", json!({"name": "@global"})), "invalid_input");
    fx.ok("rename_space", json!({"name": "shop"}));
    assert_eq!(fx.at("app").texts("rename"), ["Kept through a rename"]);
    assert_eq!(fx.ok("mem_current_project", json!({}))["project"], "shop");
}

#[test]
fn a_merge_moves_history_numbers_sessions_tasks_and_the_project() {
    let fx = Fixture::new();
    let stray = fx.at("stray");
    fx.note("Already here");
    stray.ok("mem_session_start", json!({"id": "s"}));
    let number = stray.save("Cache", "The cache is cold", json!({"topic_key": "cache"}));
    stray.save("Cache", "The cache is warm", json!({"topic_key": "cache"}));
    let premise = stray.note("Warming takes an hour");
    let resting = stray.id("remember", json!({"content": "Deploy early", "depends_on": [premise]}));
    stray.act("start", json!({"task_id": "warm", "goal": "Warming"}));
    stray.act("run", json!({"task_id": "warm", "expected_version": 1}));

    assert_eq!(fx.fails("merge_space", json!({"from": "app"})), "invalid_input");
    assert_eq!(fx.ok("merge_space", json!({"from": "stray"}))["records"], 3);
    assert_eq!(names(&fx), ["app"]);
    assert_eq!([fx.detail(&number, "Revisions"), fx.detail(&number, "Project")], ["2", "app"]);
    assert_eq!(fx.at("stray").texts("already"), ["Already here"]);
    assert_eq!(each(&fx.act("resume", json!({"task_id": "warm"}))["premises"], "state"), json!(["current", "current"]));
    fx.revise(&premise, "Warming takes a minute");
    assert_eq!(fx.get(&resting)["freshness"], "stale");
    stray.ok("mem_session_end", json!({"id": "s"}));
}

#[test]
fn the_merge_tool_joins_spellings_only() {
    let fx = Fixture::new();
    let id = fx.at("my_shop").save("Carts", "Carts expire", json!({}));
    fx.at("my-shop").note("Orders ship");
    assert_eq!(fx.fails("mem_merge_projects", json!({"from": "my_shop", "to": "app"})), "invalid_input");
    fx.ok("mem_merge_projects", json!({"from": "My_Shop", "to": "my-shop"}));
    assert_eq!(fx.found("carts", json!({"project": "my-shop"})), json!([id]));
    assert_eq!(names(&fx), ["my-shop"]);
}

#[test]
fn link_joins_a_repository_to_anothers_space() {
    let fx = Fixture::new();
    fx.repository("server").note("Both halves share this");
    let client = fx.repository("client");
    client.note("Saved apart");
    client.call().to(Target::Existing("server".into())).run(LinkSpace {}).unwrap();
    for folder in ["client", "server"] {
        assert_eq!(fx.at(folder).texts("halves apart"), ["Both halves share this"]);
    }
}

#[test]
fn a_merge_that_cannot_carry_everything_changes_nothing() {
    let fx = Fixture::new();
    let stray = fx.at("stray");
    for (space, text) in [(&fx, "ours"), (&stray, "theirs")] {
        space.ok("remember", json!({"id": "same", "content": text}));
    }
    stray.note("also theirs");
    let before = fx.ok("spaces", json!({}));
    assert_eq!(fx.fails("merge_space", json!({"from": "stray"})), "already_exists");
    assert_eq!((fx.ok("spaces", json!({})), stray.texts("theirs").len()), (before, 2));
}
