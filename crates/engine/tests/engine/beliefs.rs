//! The graph of a space, and how it meets the other vocabularies.

use serde_json::{Value, json};

use crate::fixture::{Fixture, claim, each, overlay};

fn item(id: &str, text: &str, more: Value) -> Value {
    let item = json!({"id": id, "scope": "s", "kind": "observation", "content": {"text": text}, "author": "a", "source_kind": "observed", "authority": 0.8});
    overlay(item, more)
}

fn create(fx: &Fixture, id: &str, text: &str, more: Value) {
    apply(fx, json!({"type": "memory.create", "item": item(id, text, more)}));
}

fn apply(fx: &Fixture, command: Value) -> Value {
    fx.ok("graph_apply", json!({"commands": [command]}))
}

fn read(fx: &Fixture, id: &str) -> Value {
    fx.ok("graph_query", json!({"filter": {"ids": [id]}}))["results"][0].clone()
}

fn edges(fx: &Fixture) -> Value {
    fx.ok("graph_edges", json!({}))["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|edge| json!([edge["from"], edge["kind"], edge["to"]]))
        .collect()
}

fn ranked(found: &Value) -> Value {
    each(&each(&found["results"], "item"), "id")
}

#[test]
fn a_note_is_an_item_and_an_item_is_found_by_every_search() {
    let fx = Fixture::new();
    let note = fx.id("remember", json!({"content": "Staging is down", "importance": 7}));
    let expected = json!({"id": note, "scope": "project", "kind": "fact", "content": {"text": "Staging is down"}, "author": "local",
        "source_kind": "user_explicit", "authority": 0.5, "importance": 0.7, "created_at": crate::fixture::START});
    assert_eq!(read(&fx, &note), expected);
    create(&fx, "m", "", json!({"content": {"service": "billing", "ports": [8443]}, "parents": [note]}));
    assert_eq!(fx.texts("billing 8443"), [r#"{"service":"billing","ports":[8443]}"#]);
    assert_eq!(fx.found("billing", json!({})).as_array().unwrap().len(), 1);

    fx.revise(&note, "Staging is up");
    assert_eq!((fx.texts("billing").len(), &read(&fx, "m")["content"]["service"]), (0, &json!("billing")));
    fx.ok("reaffirm", json!({"id": "m", "expected_version": 1, "dependency_versions": {&note: 2}}));
    assert_eq!((fx.texts("billing").len(), &read(&fx, "m")["content"]["service"]), (1, &json!("billing")));

    fx.ok("retract", json!({ "id": note }));
    assert_eq!(fx.ok("graph_stale", json!({}))["results"][0]["missing_parents"], json!([note]));
    fx.ok("restore", json!({ "id": note }));
    assert_eq!(each(&fx.ok("graph_query", json!({}))["results"], "id"), json!([note, "m"]));
}

#[test]
fn scores_and_labels_spare_dependents_and_history_keeps_author_and_reason() {
    let fx = Fixture::new();
    create(&fx, "p", "Premise", json!({}));
    create(&fx, "c", "Conclusion", json!({"parents": ["p"]}));
    let update = |partial: Value| {
        let before = fx.ok("space", json!({}))["generation"].as_i64().unwrap();
        let applied = apply(
            &fx,
            json!({"type": "memory.update", "item_id": "p", "partial": partial, "author": "auditor", "reason": "checked"}),
        );
        (
            fx.get("p")["version"].as_i64().unwrap(),
            applied["seq"].as_i64().unwrap() - before,
            fx.get("c")["freshness"] == "stale",
        )
    };
    assert_eq!(update(json!({"authority": 0.2})), (1, 1, false));
    assert_eq!(update(json!({"kind": "policy"})), (2, 1, false));
    assert_eq!(update(json!({"content": {"text": "New"}})), (3, 2, true));
    let first = fx.ok("history", json!({"id": "p"}))["remarks"][2].clone();
    assert_eq!(
        [&first["author"], &first["reason"], &first["scores"]],
        [&json!("auditor"), &json!("checked"), &json!({"authority": [0.8, 0.2]})]
    );
}

#[test]
fn a_bad_command_changes_nothing_unless_bad_ones_are_to_be_skipped() {
    let fx = Fixture::new();
    let creating = |id: &str, more| json!({"type": "memory.create", "item": item(id, "words", more)});
    let commands = json!([
        creating("a", json!({})), creating("a", json!({})), creating("b", json!({"authority": 2})), {"type": "memory.delete"},
        {"type": "memory.update", "item_id": "a", "partial": {"kind": "k".repeat(999)}}, {"type": "task.start", "task_id": "t"}, creating("", json!({})),
    ]);
    assert_eq!(fx.fails("graph_apply", json!({ "commands": commands })), "already_exists");
    assert_eq!(fx.ok("graph_stats", json!({}))["items"]["total"], 0);

    let send = || fx.try_with_key("graph_apply", json!({"commands": commands, "skip_bad": true}), Some("k")).unwrap();
    let applied = send();
    assert_eq!(
        each(&applied["skipped"], "error"),
        json!(["DuplicateMemoryError", "RangeError", "InvalidCommand", "invalid_input", "TaskNotFoundError"])
    );
    assert_eq!(send()["events"], applied["events"]);
    assert_eq!(
        keepsake_engine::graph::time_of_id(applied["events"][1]["id"].as_str().unwrap()),
        Ok(crate::fixture::START)
    );
    assert_eq!(
        (fx.ok("graph_stats", json!({}))["items"]["total"].clone(), fx.get("a")["version"].clone()),
        (json!(2), json!(1))
    );
}

#[test]
fn retrieval_names_an_open_contradiction_and_leaves_out_its_loser() {
    let fx = Fixture::new();
    create(&fx, "old", "The queue runs on Redis", json!({}));
    create(&fx, "new", "Jobs moved to Postgres", json!({}));
    let contradict = || fx.ok("graph_contradict", json!({"a": "old", "b": "new"}));
    contradict();
    for selection in ["relevance", "sources_first"] {
        assert_eq!(fx.evidence("redis", json!({ "selection": selection }))[0]["contradicted_by"], json!(["new"]));
    }
    assert_eq!(fx.ok("brief", json!({}))["recent"][0]["contradicted_by"], json!(["old"]));
    assert_eq!(fx.ok("graph_retrieve", json!({"question": "redis"}))["results"][0]["contradicted_by"], json!(["new"]));

    fx.ok("graph_resolve", json!({"winner": "new", "loser": "old", "reason": "measured"}));
    assert_eq!(
        (edges(&fx), read(&fx, "old")["authority"].as_f64()),
        (json!([["new", "SUPERSEDES", "old"]]), Some(0.8 * 0.1))
    );
    assert_eq!(fx.texts("redis postgres"), ["Jobs moved to Postgres"]);
    assert_eq!(fx.ok("search", json!({"query": "redis"}))["results"], json!([]));
    assert!(fx.says("mem_search", json!({"query": "redis"})).contains("superseded_by"));

    // A later verdict the other way does not hide both, and a retracted winner hides nothing.
    contradict();
    fx.ok("graph_resolve", json!({"winner": "old", "loser": "new"}));
    assert_eq!(fx.texts("redis postgres"), ["The queue runs on Redis"]);
    fx.ok("retract", json!({"id": "old"}));
    assert_eq!(fx.texts("redis postgres"), ["Jobs moved to Postgres"]);
}

#[test]
fn resolve_leaves_an_edge_for_a_winner_only_and_hides_by_validity_alone() {
    let fx = Fixture::new();
    let [old, new] = [80, 443].map(|port| fx.id("remember", claim("app", "port", json!(port))));
    let resolve =
        |policy: &str| fx.ok("resolve", json!({"id": old, "competing": [new], "policy": policy, "rationale": "r"}));
    resolve("keep_both");
    resolve("await_confirmation");
    assert_eq!(edges(&fx), json!([]));
    fx.advance(1000);
    resolve("last_writer_wins");
    assert_eq!((edges(&fx), read(&fx, &old)["authority"].as_f64()), (json!([[new, "SUPERSEDES", old]]), Some(0.5)));
    assert_eq!(fx.texts("port"), ["app port 443"]);
    assert_eq!(fx.evidence("port", json!({"valid_at": crate::fixture::START})).len(), 2);
}

#[test]
fn a_judgment_is_an_edge_once_it_is_made_and_new_words_under_a_key_stand_again() {
    let fx = Fixture::new();
    let old =
        fx.ok("mem_save", json!({"title": "Session storage", "content": "Redis", "topic_key": "k"}))["sync_id"].clone();
    let new = fx.ok("mem_save", json!({"title": "Session storage now", "content": "Postgres"}));
    assert_eq!(edges(&fx), json!([]));
    for (relation, kind, shown) in [("conflicts_with", "CONTRADICTS", 2), ("supersedes", "SUPERSEDES", 1)] {
        fx.ok("mem_judge", json!({"judgment_id": new["judgment_id"], "relation": relation}));
        assert_eq!((edges(&fx), fx.texts("storage").len()), (json!([[new["sync_id"], kind, old]]), shown));
    }
    assert_eq!(read(&fx, old.as_str().unwrap())["authority"], 0.5);
    fx.save("Session storage", "Valkey", json!({"topic_key": "k"}));
    assert_eq!(fx.texts("valkey"), ["Valkey"]);
}

#[test]
fn a_question_joins_the_scores_and_costs_are_declared() {
    let fx = Fixture::new();
    create(&fx, "exact", "Webhook retries back off", json!({"authority": 0.3, "importance": 1}));
    create(&fx, "trusted", "Each webhook is signed, and then it is sent on", json!({"authority": 1}));
    create(&fx, "other", "Mail", json!({"authority": 0.9, "importance": 0.5}));
    let retrieve = |input: Value| ranked(&fx.ok("graph_retrieve", input));
    assert_eq!(retrieve(json!({"question": "webhook retries"})), json!(["exact", "trusted"]));
    assert_eq!(
        retrieve(json!({"question": "webhook retries", "weights": {"authority": 1, "relevance": 0.1}})),
        json!(["trusted", "exact"])
    );
    // They have no created_at, so they age from when they were saved.
    let weights = json!({"authority": 1, "decay": {"rate": 0.5, "interval": "day", "type": "step"}});
    fx.advance(86_400_000);
    assert_eq!(fx.ok("graph_score", json!({ "weights": weights }))["results"][0]["score"], 0.5);
    assert_eq!(retrieve(json!({"weights": weights, "cost": "bytes", "budget": 55})), json!(["other", "exact"]));
    assert_eq!(retrieve(json!({"weights": weights, "budget": 0, "costs": {"exact": 0}})), json!(["exact"]));
    assert_eq!(ranked(&fx.ok("graph_queue", json!({}))), json!(["exact", "other"]));
    assert_eq!(fx.fails("graph_update_many", json!({"filter": {"knd": "x"}, "transform": "retract"})), "invalid_input");
}

#[test]
fn forgetting_takes_descendants_edges_and_reasons_and_no_import_brings_them_back() {
    let fx = Fixture::new();
    create(&fx, "a", "Trondheim", json!({}));
    create(&fx, "child", "Near Trondheim", json!({"parents": ["a"]}));
    create(&fx, "b", "Bergen", json!({}));
    fx.ok("graph_contradict", json!({"a": "b", "b": "a"}));
    fx.ok("graph_resolve", json!({"winner": "a", "loser": "child"}));
    fx.ok("graph_resolve", json!({"winner": "b", "loser": "a", "reason": "not Trondheim"}));
    let slice = fx.ok("graph_export", json!({}));
    std::fs::write(fx.path("before.jsonl"), fx.exported()).unwrap();
    fx.write("graph.json", fx.call().graph().unwrap().to_json(true));

    fx.ok("forget", json!({"record_ids": ["a"]}));
    assert!(fx.files_holding("Trondheim").is_empty());
    assert_eq!(fx.ok("graph_import", json!({ "slice": slice }))["forgotten"].as_array().unwrap().len(), 3);
    for path in ["before.jsonl", "app/graph.json"] {
        fx.ok("import", json!({"path": fx.path(path)}));
    }
    assert_eq!((each(&fx.ok("graph_query", json!({}))["results"], "id"), edges(&fx)), (json!(["b"]), json!([])));
    assert!(!fx.exported().contains("Trondheim"));
}

#[test]
fn a_memex_file_is_imported_once_with_a_reason_for_each_bad_row() {
    let fx = Fixture::new();
    let edge = json!({"edge_id": "e", "from": "a", "to": "gone", "kind": "ABOUT", "author": "x", "source_kind": "observed", "authority": 1, "active": false});
    let good = item("a", "Carts expire", json!({"created_at": 5, "parents": ["gone"]}));
    let items = json!([["a", good], ["b", {"id": "b"}], ["c", item("c", "x", json!({"importance": 7}))]]);
    let path = fx.write("graph.json", json!({"items": items, "edges": [["e", edge]]}).to_string());
    let report = fx.ok("import", json!({ "path": path }));
    assert_eq!(
        [&report["records"], &report["relations"], &each(&report["left_out"], "row")],
        [&json!(1), &json!(1), &json!(["b", "c"])]
    );
    assert_eq!((read(&fx, "a"), fx.texts("carts")), (good, vec!["Carts expire".into()]));
    assert_eq!(fx.ok("import", json!({ "path": path }))["already_present"], 2);
    assert_eq!(fx.fails("export_bundle", json!({})), "invalid_input");
}

#[test]
fn a_deep_chain_is_explained_and_retracted_in_a_store() {
    const DEPTH: usize = 2000;
    let fx = Fixture::new();
    let link = |at: usize| json!({"type": "memory.create", "item": item(&at.to_string(), "link", json!({"parents": [((at + DEPTH - 1) % DEPTH).to_string()]}))});
    fx.ok("graph_apply", json!({"commands": (0..DEPTH).map(link).collect::<Value>()}));
    assert_eq!(fx.ok("graph_explain", json!({"id": "0"}))["total"], DEPTH + 1);
    assert_eq!(fx.ok("graph_cascade_retract", json!({"id": "0"}))["events"].as_array().unwrap().len(), DEPTH);
    assert_eq!(fx.ok("graph_stats", json!({}))["items"]["total"], 0);
}

#[test]
fn a_loser_is_labelled_everywhere_until_it_wins_or_is_reaffirmed() {
    let fx = Fixture::new();
    create(&fx, "a", "Port 80", json!({"parents": ["gone"]}));
    create(&fx, "b", "Port 443", json!({}));
    fx.act("start", json!({"task_id": "t", "goal": "80"}));
    fx.act("run", json!({"task_id": "t", "expected_version": 1}));
    let beat = |winner: &str, loser: &str| {
        fx.ok("graph_contradict", json!({"a": winner, "b": loser}));
        fx.ok("graph_resolve", json!({"winner": winner, "loser": loser}));
    };
    beat("a", "b");
    beat("b", "a");
    assert_eq!(ranked(&fx.ok("graph_retrieve", json!({}))), json!(["b"]));
    assert_eq!(fx.act("resume", json!({"task_id": "t"}))["premises"][0]["state"], "stale");
    assert_eq!([&fx.get("a")["superseded_by"], &fx.ok("list", json!({}))["results"][0]["state"]], ["b", "superseded"]);
    assert!(fx.says("mem_context", json!({})).contains("superseded by #"));
    fx.ok("reaffirm", json!({"id": "a", "expected_version": 1, "dependency_versions": {}}));
    assert_eq!(fx.texts("80"), ["Port 80"]);
}

#[test]
fn an_object_stays_one_when_another_vocabulary_edits_it() {
    let fx = Fixture::new();
    create(&fx, "m", "", json!({"content": {"logins": 42}}));
    fx.ok("mem_update", json!({"id": fx.found("42", json!({}))[0], "find": "42", "replace": "43"}));
    assert_eq!(read(&fx, "m")["content"], json!({"logins": 43}));
}

#[test]
fn a_merge_refuses_to_lose_an_intent_and_one_can_be_forgotten() {
    let (fx, intent) = (
        Fixture::new(),
        |label: &str| json!({"type": "intent.create", "intent": {"id": "i", "label": label, "priority": 1, "owner": "o"}}),
    );
    let other = fx.at("other");
    apply(&fx, intent("Ship"));
    apply(&other, intent("Trondheim"));
    [&fx, &other].iter().for_each(|space| create(space, "same", "In both", json!({})));
    assert_eq!(fx.fails("merge_space", json!({"from": "other"})), "already_exists");
    assert_eq!(other.ok("graph_intents", json!({}))["total"], 1);
    other.ok("forget", json!({"ids": ["i"]}));
    assert!(other.ok("graph_intents", json!({}))["total"] == 0 && fx.files_holding("Trondheim").is_empty());
    assert_eq!(fx.ok("merge_space", json!({"from": "other"}))["conflicts"], json!([]));
}
