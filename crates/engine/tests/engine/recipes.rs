use keepsake_engine::Recipe;
use serde_json::{Value, json};

use crate::fixture::{Fixture, each, overlay};

fn recipe(retrieval: Value) -> Value {
    let named = json!({"name": "zephyr", "description": "How to ask about zephyr", "retrieval": retrieval});
    overlay(serde_json::to_value(Recipe::default()).unwrap(), named)
}

fn stocked() -> Fixture {
    let fx = Fixture::new();
    for number in 0..4 {
        fx.ok("capture", json!({"content": format!("zephyr log {number} {}", "é ".repeat(200))}));
        fx.note(&format!("zephyr note {number}"));
    }
    fx.act("start", json!({"goal": "zephyr", "task_id": "t"}));
    fx
}

#[test]
fn a_recipe_is_used_only_at_its_current_version_and_is_never_evidence() {
    let fx = stocked();
    let id = fx.act("save_recipe", json!({"recipe": recipe(json!({"selection": "records_first", "max_results": 2}))}))
        ["id"]
        .clone();
    assert_eq!(each(&fx.act("recipes", json!({}))["results"], "id"), json!([id]));
    assert!(!fx.texts("how to ask about zephyr").concat().contains("policy"));

    let used = fx.act("use_recipe", json!({"id": id, "version": 1, "task": "zephyr"}));
    assert_eq!(each(&used["evidence"], "kind"), json!(["record", "record"]));
    assert_eq!(used["selected_recipe"], json!({"space_id": fx.space_id(), "id": id, "version": 1}));
    let run = |version: i64, retrieval: Value| json!({"task_id": "t", "expected_version": version, "recipe": {"id": id, "version": 1}, "retrieval": retrieval});
    assert_eq!(fx.act_fails("run", run(1, json!({"use_model": true}))), "invalid_recipe");
    assert_eq!(
        each(&fx.act("run", run(1, json!({"max_results": 1})))["retrieval"]["evidence"], "kind"),
        json!(["record"])
    );

    fx.revise(id.as_str().unwrap(), &recipe(json!({})).to_string());
    assert_eq!(fx.act_fails("use_recipe", json!({"id": id, "version": 1, "task": "zephyr"})), "recipe_changed");
    assert_eq!(fx.act_fails("run", run(3, json!({}))), "recipe_changed");
    assert_eq!(fx.act("use_recipe", json!({"id": id, "version": 2, "task": "zephyr"}))["selection"], "sources_first");
}

#[test]
fn a_faulty_recipe_is_not_saved() {
    let fx = stocked();
    let faults = [
        json!({"schema": "other"}),
        json!({"code": "run me"}),
        json!({"name": " "}),
        json!({"retrieval": {"task": "fixed"}}),
        json!({"retrieval": {"max_bytes": 1}}),
    ];
    for fault in faults {
        assert_eq!(fx.act_fails("save_recipe", json!({"recipe": overlay(recipe(json!({})), fault)})), "invalid_recipe");
    }
    let pinned =
        overlay(recipe(json!({})), json!({"evidence": [{"space_id": fx.space_id(), "id": "gone", "version": 1}]}));
    assert_eq!(fx.act_fails("save_recipe", json!({ "recipe": pinned })), "memory_not_found");
}

#[test]
fn offline_comparison_agrees_with_a_live_trial_or_says_that_it_cannot() {
    let fx = stocked();
    fx.act("run", json!({"task_id": "t", "expected_version": 1, "retrieval": {"selection": "balanced"}}));
    let observation = fx.act("export_episode", json!({"task_id": "t"}));
    let compare = |retrieval: &Value| {
        fx.ok("compare_recipes", json!({"observation": observation, "recipes": [recipe(retrieval.clone())]}))["candidates"][0].clone()
    };
    for retrieval in [
        json!({"selection": "records_first"}),
        json!({"selection": "balanced", "max_bytes": 1500}),
        json!({"max_bytes": 700}),
    ] {
        let (offline, live) = (compare(&retrieval), fx.ok("retrieve", overlay(json!({"task": "zephyr"}), retrieval)));
        assert_eq!(offline["status"], "observed_only");
        assert_eq!((&offline["evidence"], &offline["bytes"]), (&live["evidence"], &live["bytes"]));
    }
    for retrieval in [
        json!({"max_bytes": 9000}),
        json!({"source_bytes": 64}),
        json!({"broaden": false}),
        json!({"valid_at": 1}),
        json!({"expansion": {"policy": "p", "queries": ["wind"]}}),
    ] {
        let refused = compare(&retrieval);
        assert!(
            refused["status"] == "unsupported" && refused["reason"].as_str().unwrap().contains("live trial"),
            "{refused}"
        );
    }
}
