use keepsake_engine::internal::json::size;
use serde_json::json;

use crate::fixture::{Fixture, START, claim, each, overlay, texts};

fn launch_notes() -> Fixture {
    let fx = Fixture::new();
    for number in 0..3 {
        fx.ok("capture", json!({"content": format!("Zephyr launch log {number}")}));
        fx.note(&format!("Zephyr launch note {number}"));
    }
    fx
}

#[test]
fn each_selection_orders_the_kinds_its_own_way() {
    let fx = launch_notes();
    let kinds = |selection| {
        each(
            &fx.ok("retrieve", json!({"task": "Zephyr launch", "selection": selection, "max_results": 4}))["evidence"],
            "kind",
        )
    };
    assert_eq!(kinds(json!(null)), json!(["source", "source", "source", "record"]));
    assert_eq!(kinds(json!("records_first")), json!(["record", "record", "record", "source"]));
    assert_eq!(kinds(json!("balanced")), json!(["record", "source", "record", "source"]));
}

#[test]
fn only_relevance_adds_fields_to_evidence() {
    let fx = Fixture::new();
    fx.add_lines("log.jsonl", [json!({"id": 7, "text": "Zephyr launched", "author": "ops"})]);
    let plain = fx.ok("retrieve", json!({"task": "zephyr"}));
    let fields: Vec<_> = plain["evidence"][0].as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(
        fields.join(" "),
        "kind id session_id content_hash text_hash representation start end total_bytes next_start text space_id"
    );
    assert_eq!(plain["bytes"], size(&plain["evidence"]));
    let explained = &fx.evidence("Did ops launch Zephyr?", json!({}))[0];
    assert_eq!(
        (&explained["ref"], &explained["why"]),
        (&json!("7"), &json!({"terms": ["launch", "Zephyr"], "signals": ["author"]}))
    );
}

#[test]
fn a_sparse_source_search_is_broadened_once() {
    let fx = launch_notes();
    let result = fx.ok("retrieve", json!({"task": "What is the Zephyr rollback procedure?", "max_results": 2}));
    assert_eq!(
        result["plan"]["steps"][0]["input"],
        json!({"query": "Zephyr rollback procedure", "match": "all", "limit": 10})
    );
    assert_eq!(
        each(&result["trace"], "reason").as_array().unwrap()[..4],
        ["planned", "planned", "empty_source_search", "read_original"]
    );
    assert_eq!((&result["diagnostics"]["broadened"], &result["evidence"][0]["kind"]), (&json!(true), &json!("source")));
    let narrow = fx.ok("retrieve", json!({"task": "Zephyr rollback", "broaden": false}));
    assert_eq!(each(&narrow["evidence"], "kind"), json!(["record", "record", "record"]));
}

#[test]
fn a_window_starts_a_quarter_before_the_match() {
    let fx = Fixture::new();
    let id = fx.id("capture", json!({"content": format!("{}needle{}", "é ".repeat(1000), " é".repeat(1000))}));
    let requirements = json!([{"kind": "source", "id": id}, {"kind": "source", "id": id, "start": 3000, "end": 3006}]);
    let result = fx.ok("retrieve", json!({"task": "needle", "source_bytes": 400, "requirements": requirements}));
    assert_eq!((&result["evidence"][0]["start"], &result["evidence"][0]["end"]), (&json!(2900), &json!(3300)));
    assert_eq!(each(&result["coverage"], "covered"), json!([false, true]));
    assert_eq!((&result["diagnostics"]["partial_sources"], &result["truncated"]), (&json!(1), &json!(true)));
}

#[test]
fn statuses_tell_a_miss_from_a_full_budget() {
    let fx = Fixture::new();
    assert_eq!(fx.ok("retrieve", json!({"task": "mango"}))["status"], "empty");
    assert!(!fx.path("data").exists(), "a read creates nothing");
    fx.note(&"mango ".repeat(100));
    assert_eq!(fx.ok("retrieve", json!({"task": "mango", "max_bytes": 500}))["status"], "budget_exhausted");
    let miss = fx.ok("retrieve", json!({"task": "Where is the papaya?"}));
    assert_eq!(miss["diagnostics"]["searched"], json!({"space": "app", "units": 1, "words": ["papaya"]}));
}

#[test]
fn records_count_only_while_they_hold_and_conflicts_are_named() {
    let fx = Fixture::new();
    let [old, a, b] =
        [(80, json!({"until": START})), (81, json!({"from": START})), (82, json!(null))].map(|(port, valid)| {
            fx.id("remember", overlay(claim("app:z", "port", json!(port)), json!({"valid_time": valid})))
        });
    for selection in ["balanced", "relevance"] {
        let requirements = json!([{"kind": "claim", "subject": "app:z", "predicate": "port"}]);
        let now = fx.ok(
            "retrieve",
            json!({"task": "port", "selection": selection, "max_results": 1, "requirements": requirements}),
        );
        assert_eq!(now["known_conflicts"], json!([{"subject": "app:z", "predicate": "port", "records": [b, a]}]));
        assert_eq!(
            (&now["diagnostics"]["filtered_records"], &now["coverage"][0]["covered"]),
            (&json!(1), &json!(true))
        );
    }
    let earlier = fx.evidence("port 80", json!({"valid_at": START - 1}));
    assert_eq!((&earlier[0]["id"], &earlier[0]["contradicted_by"]), (&json!(old), &json!([b])));
}

#[test]
fn expansion_fuses_other_wordings() {
    let fx = Fixture::new();
    let (launch, rollout) = (fx.note("launch checklist"), fx.note("rollout runbook"));
    let expansion = json!({"policy": "p", "queries": [" LAUNCH", "rollout", "Rollout", "unknown"]});
    let found = fx.ok("search", json!({"query": "launch", "expansion": expansion}));
    assert_eq!(each(&found["results"], "id"), json!([launch, rollout]));
    assert_eq!(each(&found["results"], "score"), json!([1.0 / 61.0, 0.5 / 61.0]));
    assert_eq!(
        (&found["results"][1]["ranks"], &found["expansion"]["queries"]),
        (&json!({"expansion": [1, null]}), &json!(["rollout", "unknown"]))
    );
    for selection in ["sources_first", "relevance"] {
        assert_eq!(fx.evidence("launch", json!({"selection": selection, "expansion": expansion})).len(), 2);
    }
}

#[test]
fn source_search_follows_its_match_mode() {
    let fx = Fixture::new();
    let far_apart = format!("green {} tea", "filler words here. ".repeat(900));
    let [both, reversed, one, far] = ["a pot of green tea", "tea, but not green", "green grass", &far_apart]
        .map(|text| fx.id("capture", json!({"content": text})));
    let found = |mode| {
        let results = fx.ok("source_search", json!({"query": "green teas", "match": mode}));
        let mut ids: Vec<String> = serde_json::from_value(each(&results["results"], "id")).unwrap();
        ids.sort();
        ids
    };
    assert_eq!(found("phrase"), [&*both]);
    assert_eq!(found("all"), [&*both, &*reversed, &*far]);
    assert_eq!(found("any"), [&*both, &*reversed, &*one, &*far]);
}

#[test]
fn filters_narrow_by_session_author_type_and_time() {
    let fx = Fixture::new();
    fx.add_lines(
        "chat.jsonl",
        [
            json!({"text": "plum one", "session": "s1", "author": "user", "time": "2023-01-01"}),
            json!({"text": "plum two", "session": "s2", "author": "assistant", "time": "2023-06-01"}),
        ],
    );
    fx.ok("remember", json!({"content": "plum three", "type": "decision"}));
    for selection in ["relevance", "balanced"] {
        let found = |filter| texts(&fx.evidence("plum", overlay(json!({"selection": selection}), filter)));
        assert_eq!(found(json!({"session_id": "s1"})), ["plum one"]);
        assert_eq!(found(json!({"author": "Assistant"})), ["plum two"]);
        assert_eq!(found(json!({"type": "decision"})), ["plum three"]);
        assert_eq!(found(json!({"since": 1_680_000_000_000i64, "until": START})), ["plum two"]);
    }
}

#[test]
fn bad_options_name_their_fault() {
    let fx = launch_notes();
    let step = |operation, input| json!({"steps": [{"operation": operation, "input": input}]});
    for (options, code) in [
        (json!({"max_results": 101}), "invalid_input"),
        (json!({"max_bytes": 255}), "invalid_input"),
        (json!({"surprise": 1}), "invalid_input"),
        (json!({"use_model": true}), "planner_not_configured"),
        (json!({"steps": []}), "invalid_plan"),
        (step("forget", json!({})), "invalid_plan"),
        (step("search", json!({"query": "a", "type": "fact"})), "invalid_plan"),
        (step("query", json!({"valid_at": 1})), "invalid_plan"),
        (step("search", json!({"query": "a", "limit": 21})), "invalid_input"),
    ] {
        assert_eq!(fx.fails("retrieve", overlay(json!({"task": "zephyr"}), options.clone())), code, "{options}");
    }
}

#[test]
fn one_long_source_does_not_crowd_out_the_others() {
    let fx = Fixture::new();
    let passage = |run: usize| (0..50).map(|n| format!("zephyr port failed r{run}n{n}\n")).collect::<String>() + "\n";
    fx.ok("capture", json!({"content": (0..30).map(passage).collect::<String>()}));
    let runbook = fx.id("capture", json!({"content": "Notes on deployment. ".repeat(10) + "The zephyr port is 8443."}));
    for selection in ["sources_first", "relevance"] {
        let evidence = fx.evidence("zephyr port", json!({"selection": selection, "max_results": 10}));
        assert!(evidence.len() == 10 && evidence.iter().any(|item| item["id"] == runbook), "{selection}");
    }
}
