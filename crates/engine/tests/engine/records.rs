use serde_json::json;

use crate::fixture::{Fixture, claim, each, overlay};

#[test]
fn a_record_reads_back_with_defaults_and_keeps_every_version() {
    let fx = Fixture::new();
    let id = fx.id(
        "remember",
        overlay(claim("app:api", "port", json!(80)), json!({"type": "skill", "metadata": {"b": 1, "a": 2}})),
    );
    let first = fx.get(&id);
    assert_eq!(
        (&first["tier"], &first["importance"], &first["subject"]),
        (&json!("skill"), &json!(5), &json!("app:api"))
    );
    assert_eq!(first["metadata"].to_string(), r#"{"b":1,"a":2}"#);

    fx.ok("revise", json!({"id": id, "expected_version": 1, "content": "port is 81", "importance": 7}));
    assert_eq!(fx.get(&id)["claim"], first["claim"]);
    fx.ok("revise", json!({"id": id, "expected_version": 2, "content": "port is 81", "claim": null}));
    assert_eq!((&fx.get(&id)["claim"], &fx.get(&id)["importance"]), (&json!(null), &json!(7)));

    assert_eq!(fx.ok("get", json!({"id": id, "version": 1})), overlay(first, json!({"freshness": "historical"})));
    assert_eq!(fx.fails("get", json!({"id": id, "version": 9})), "version_not_found");
    assert_eq!(fx.fails("revise", json!({"id": id, "expected_version": 2, "content": "late"})), "version_conflict");
    let history = fx.ok("history", json!({"id": id, "limit": 2}));
    assert_eq!((each(&history["versions"], "version"), &history["next_before"]), (json!([3, 2]), &json!(2)));
    assert!(history["versions"][1]["diff"].as_str().unwrap().contains("-app:api port 80\n+port is 81\n"));
}

#[test]
fn bad_records_are_refused_and_create_nothing() {
    let fx = Fixture::new();
    for (fields, code) in [
        (json!({"content": " \n"}), "invalid_input"),
        (json!({"content": "x".repeat(65_537)}), "invalid_input"),
        (json!({"importance": 11}), "invalid_input"),
        (json!({"valid_time": {"from": 5, "until": 5}}), "invalid_interval"),
        (overlay(claim("a", "b", json!(1)), json!({"subject": "z"})), "subject_conflict"),
        (claim("a", "b", json!([1])), "invalid_term"),
        (json!({"source_ids": ["nope"]}), "source_not_found"),
        (json!({"depends_on": ["nope"]}), "dependency_not_found"),
        (json!({"dependency_versions": {"nope": 1}}), "invalid_dependencies"),
    ] {
        assert_eq!(fx.fails("remember", overlay(json!({"content": "text"}), fields.clone())), code, "{fields}");
    }
    assert_eq!(fx.ok("spaces", json!({}))["spaces"], json!([]));
}

#[test]
fn revising_a_premise_makes_all_dependents_stale_until_reviewed() {
    let fx = Fixture::new();
    let port = fx.note("The port is 80");
    let url = fx.id("remember", json!({"content": "The URL has port 80", "depends_on": [port]}));
    let probe = fx.id("remember", json!({"content": "Probe the port by URL", "depends_on": [url]}));
    let cycle = json!({"id": port, "expected_version": 1, "content": "x", "depends_on": [probe]});
    assert_eq!(fx.fails("revise", cycle), "dependency_cycle");

    let generation = fx.ok("space", json!({}))["generation"].as_i64().unwrap();
    fx.ok("revise", json!({"id": port, "expected_version": 1, "content": "The port is 81"}));
    assert_eq!(fx.ok("space", json!({}))["generation"], generation + 3, "each dependent gets an event");
    assert_eq!(
        fx.get(&probe)["stale_reason"],
        json!({"kind": "premise_revised", "record_id": port, "observed_version": 2})
    );
    assert_eq!(fx.get(&probe)["version"], 1);
    assert_eq!(fx.texts("port"), ["The port is 81"]);
    assert_eq!(
        fx.ok("search", json!({"query": "port", "include_stale": true}))["results"].as_array().unwrap().len(),
        3
    );

    assert_eq!(fx.fails("remember", json!({"content": "x", "depends_on": [url]})), "stale_dependency");
    let revise = json!({"id": url, "expected_version": 1, "content": "The URL has port 81"});
    assert_eq!(
        fx.fails("revise", overlay(revise.clone(), json!({"depends_on": [port]}))),
        "dependency_review_required"
    );
    assert_eq!(
        fx.fails("revise", overlay(revise.clone(), json!({"dependency_versions": {&port: 1}}))),
        "dependency_changed"
    );
    fx.ok("revise", revise);
    assert_eq!(fx.get(&url)["freshness"], "stale");
    fx.ok("reaffirm", json!({"id": url, "expected_version": 2, "dependency_versions": {&port: 2}}));
    assert_eq!((&fx.get(&url)["freshness"], &fx.get(&probe)["freshness"]), (&json!("current"), &json!("stale")));
    fx.ok("revise", json!({"id": probe, "expected_version": 1, "content": "Probe it", "depends_on": []}));
    assert_eq!(fx.get(&probe)["freshness"], "current");
}

#[test]
fn undoing_a_retraction_refreshes_only_what_it_alone_made_stale() {
    let fx = Fixture::new();
    let (base, other) = (fx.note("kiwi base"), fx.note("other"));
    let child = fx.id("remember", json!({"content": "kiwi child", "depends_on": [base]}));
    let grandchild = fx.id("remember", json!({"content": "kiwi grandchild", "depends_on": [base, child]}));
    let doubly = fx.id("remember", json!({"content": "kiwi doubly", "depends_on": [base, other]}));

    fx.ok("retract", json!({"id": base, "reason": "wrong"}));
    assert!(fx.texts("kiwi").is_empty());
    assert_eq!(fx.get(&base)["retracted"]["reason"], "wrong");
    assert_eq!(fx.fails("revise", json!({"id": base, "expected_version": 1, "content": "x"})), "memory_retracted");
    fx.ok("revise", json!({"id": other, "expected_version": 1, "content": "changed"}));

    fx.ok("restore", json!({"id": base}));
    let freshness = [&base, &child, &grandchild, &doubly].map(|id| fx.get(id)["freshness"].clone());
    assert_eq!(freshness, ["current", "current", "current", "stale"]);
    assert_eq!(fx.texts("kiwi").len(), 3);
}

#[test]
fn a_key_updates_in_place_and_drops_the_old_validity() {
    let fx = Fixture::new();
    let id =
        fx.id("remember", json!({"content": "Port 80", "key": "port", "title": "Port", "valid_time": {"until": 5}}));
    let again = fx.ok("remember", json!({"content": "Port 81", "key": "port"}));
    assert_eq!((&again["id"], &again["version"], &fx.get("port")["title"]), (&json!(id), &json!(2), &json!("Port")));
    assert_eq!(fx.texts("port"), ["Port 81"]);
    assert_eq!(fx.ok("remember", json!({"content": "Port 81", "key": "port"}))["unchanged"], true);

    fx.ok("retract", json!({"id": "port"}));
    assert_eq!(fx.ok("remember", json!({"content": "Port 82", "key": "port"}))["version"], 3);
    assert_eq!(fx.get(&id).get("title"), None, "nothing carries over a retraction");
    let other = fx.note("other");
    assert_eq!(
        fx.fails("revise", json!({"id": other, "expected_version": 1, "content": "x", "key": "port"})),
        "already_exists"
    );
}

#[test]
fn a_correction_names_the_note_that_it_corrects() {
    let fx = Fixture::new();
    let old = fx.note("The staging database listens on port 5432");
    fx.note("Staging deploys happen every Friday after the review");
    let new =
        fx.ok("remember", json!({"content": "The staging database now listens on port 6543", "find_similar": true}));
    assert_eq!(each(&new["similar"], "id"), json!([old]));
}

#[test]
fn a_key_replays_its_receipt_and_a_refused_write_leaves_it_unused() {
    let fx = Fixture::new();
    assert!(fx.try_with_key("remember", json!({"content": ""}), Some("k")).is_err());
    let first = fx.try_with_key("capture", json!({"content": {"a": 1, "b": "quince"}}), Some("k")).unwrap();
    let fx = fx.restart();
    assert_eq!(fx.try_with_key("capture", json!({"content": {"b": "quince", "a": 1}}), Some("k")).unwrap(), first);
    assert_eq!(fx.texts("quince"), [r#"{"a":1,"b":"quince"}"#]);
    let conflict = fx.try_with_key("capture", json!({"content": "other"}), Some("k")).unwrap_err();
    assert_eq!(conflict.code().as_str(), "idempotency_conflict");
}

#[test]
fn ranges_are_checked_and_hashed() {
    let fx = Fixture::new();
    let id = fx.id("capture", json!({"content": "aé".repeat(8000)}));
    let first = fx.ok("source_range", json!({"id": id}));
    assert_eq!(
        (&first["end"], &first["next_start"], &first["total_bytes"]),
        (&json!(16384), &json!(16384), &json!(24000))
    );
    assert_eq!(fx.ok("source_range", json!({"id": id, "start": 16384}))["next_start"], json!(null));
    assert_eq!(fx.fails("source_range", json!({"id": id, "start": 2})), "invalid_range");
    assert_eq!(fx.fails("source_range", json!({"id": id, "start": 24001})), "invalid_input");
    assert_eq!(fx.fails("source_range", json!({"id": id, "text_hash": "0"})), "source_changed");
    assert_eq!(fx.fails("capture", json!({})), "invalid_input");

    let abc = fx.ok("source_range", json!({"id": fx.id("capture", json!({"content": "abc"}))}));
    assert_eq!(abc["text_hash"], "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_eq!(abc["content_hash"], "6cc43f858fbb763301637b5af970e2a46b46f461f27e5a0f41e009c59b827b25");
}

#[test]
fn list_pages_newest_first_and_filters() {
    let fx = Fixture::new();
    let ids = [fx.note("one"), fx.id("capture", json!({"content": "two", "author": "Émile"})), fx.note("three")];
    let page = fx.ok("list", json!({"limit": 2}));
    assert_eq!(each(&page["results"], "id"), json!([ids[2], ids[1]]));
    assert_eq!(each(&fx.ok("list", json!({"cursor": page["next_cursor"]}))["results"], "id"), json!([ids[0]]));
    assert_eq!(each(&fx.ok("list", json!({"author": "Émile"}))["results"], "preview"), json!(["two"]));
    fx.ok("retract", json!({"id": ids[0]}));
    assert_eq!(each(&fx.ok("list", json!({"kind": "record"}))["results"], "state"), json!(["current"]));
    assert_eq!(
        each(&fx.ok("list", json!({"kind": "record", "all": true}))["results"], "state"),
        json!(["retracted", "current"])
    );
}

#[test]
fn a_wrong_type_names_its_field() {
    let fx = Fixture::new();
    let error = fx.try_with_key("remember", json!({"content": "x", "importance": "5"}), None).unwrap_err();
    assert!(error.message().starts_with("importance: "), "{error}");
    let claim = json!({"subject": "s", "predicate": "p", "object": {"kind": "literal"}});
    assert_eq!(fx.fails("remember", json!({"content": "x", "claim": claim})), "invalid_term");
}

#[test]
fn a_key_stands_for_an_id_in_premises_and_in_the_graph() {
    let fx = Fixture::new();
    let [a, b] = ["a", "b"].map(|key| fx.id("remember", json!({"content": key, "key": key})));
    let above = fx.id("remember", json!({"content": "above", "depends_on": ["a"], "session": "s"}));
    assert_eq!((&fx.get(&above)["depends_on"], &fx.get(&above)["session_id"]), (&json!([a]), &json!("s")));
    fx.ok("graph_contradict", json!({"a": "a", "b": "b"}));
    assert!(fx.ok("graph_contradictions", json!({"limit": 5.0})).to_string().contains(&b));
    fx.ok("graph_resolve", json!({"winner": "a", "loser": "b"}));
    assert_eq!(fx.ok("graph_contradictions", json!({}))["total"], 0);
}

#[test]
fn a_misspelt_option_neither_erases_nor_retracts() {
    let fx = Fixture::new();
    let id = fx.note("kept");
    assert_eq!(fx.fails("forget", json!({"ids": [id], "dryRun": true})), "invalid_input");
    assert_eq!(fx.fails("retract", json!({"id": id, "undo": true})), "invalid_input");
    assert_eq!(fx.texts("kept"), ["kept"]);
}

#[test]
fn a_list_gives_the_pinned_the_oldest_first_or_the_items_named() {
    let fx = Fixture::new();
    let [first, second] = ["One", "Two"].map(|text| fx.note(text));
    let source = fx.id("capture", json!({"content": "Three"}));
    fx.ok("pin", json!({ "id": first }));
    let ids = |filter| each(&fx.ok("list", filter)["results"], "id");
    assert_eq!(ids(json!({"pinned": true})), json!([first]));
    let cursor = fx.ok("list", json!({"oldest_first": true, "limit": 1}))["next_cursor"].take();
    assert_eq!(ids(json!({"oldest_first": true, "cursor": cursor})), json!([source, first]));

    fx.ok("retract", json!({ "id": second }));
    let named = fx.ok("list", json!({"ids": [source, "nothing", second]}))["results"].take();
    assert_eq!([each(&named, "id"), each(&named, "state")], [json!([source, second]), json!(["current", "retracted"])]);
}

#[test]
fn history_keeps_undone_retractions_but_not_those_of_a_forgotten_holder_of_the_id() {
    let fx = Fixture::new();
    let id = json!({"id": "port"});
    for _ in 0..2 {
        fx.ok("remember", json!({"id": "port", "content": "Port 1"}));
        fx.ok("retract", id.clone());
        fx.ok("restore", id.clone());
        let events = each(&fx.ok("history", id.clone())["retractions"], "operation");
        assert_eq!(events, json!(["memory.restored", "memory.retracted"]));
        fx.ok("forget", json!({"ids": ["port"]}));
    }
}
