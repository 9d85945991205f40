//! Checkpoints, and the bundles that carry them with the rest of a space.

use keepsake_engine::internal::json::canonical_hash;
use serde_json::{Value, json};

use crate::fixture::{Fixture, claim, overlay};

#[test]
fn a_checkpoint_is_swapped_by_version_and_goes_with_its_source() {
    let fx = Fixture::new();
    let source = fx.ok("capture", json!({"content": "turn"}));
    let save = |version: i64, more: Value| {
        overlay(json!({"id": "a/b", "expected_version": version, "data": {"at": version}}), more)
    };
    let before = fx.ok("space", json!({}))["retrieval_generation"].clone();
    fx.ok("save_checkpoint", save(0, json!({"source_cursor": source["seq"]})));
    assert_eq!(fx.fails("save_checkpoint", save(0, json!({}))), "version_conflict");
    for (fault, code) in
        [(json!({"source_cursor": 99}), "invalid_cursor"), (json!({"source_ids": ["gone"]}), "source_not_found")]
    {
        let error = fx.try_with_key("save_checkpoint", save(1, fault), None).unwrap_err();
        assert_eq!((error.code().as_str(), error.status()), (code, 409));
    }
    fx.ok("save_checkpoint", save(1, json!({"source_cursor": source["seq"]})));
    assert_eq!(fx.ok("checkpoint", json!({"id": "a/b"}))["data"], json!({"at": 1}));
    assert_eq!(fx.ok("space", json!({}))["retrieval_generation"], before);
    fx.ok("forget", json!({"source_ids": [source["id"]]}));
    assert_eq!(fx.fails("checkpoint", json!({"id": "a/b"})), "checkpoint_not_found");
}

/// Returns the ids of a source, a revised record, and one that is stale.
fn stock(fx: &Fixture) -> [String; 3] {
    fx.note("so that sequence numbers differ in the copy");
    let source =
        fx.ok("capture", json!({"content": {"z": "zephyr\0", "a": 1.5}, "session_id": "s", "author": "agent"}));
    let base = fx.id("remember", overlay(claim("zephyr", "port", 1.into()), json!({"source_ids": [source["id"]]})));
    let stale = fx.id("remember", json!({"content": "on top", "depends_on": [base]}));
    fx.revise(&base, "zephyr moved");
    fx.ok(
        "save_checkpoint",
        json!({"id": "resident", "expected_version": 0, "data": {"a": 1}, "source_cursor": source["seq"]}),
    );
    [source["id"].as_str().unwrap().to_owned(), base, stale]
}

#[test]
fn a_bundle_is_copied_within_one_store() {
    let fx = Fixture::new();
    let (origin, copy) = (fx.principal("origin"), fx.principal("copy"));
    let ids = stock(&origin);
    let bundle = origin.ok("export_bundle", json!({}));
    let receipt = copy.ok("import_bundle", bundle.clone());
    assert_eq!((&receipt["sources"], &receipt["records"]), (&json!(1), &json!(3)));

    let read = |fx: &Fixture, input: Value| overlay(fx.ok("get", input), json!({"space_id": null}));
    for input in ids.iter().map(|id| json!({ "id": id })).chain([json!({"id": ids[1], "version": 1})]) {
        assert_eq!(read(&copy, input.clone()), read(&origin, input));
    }
    assert_eq!(copy.texts("moved"), ["zephyr moved"]);
    let found = copy.ok("source_search", json!({"query": "zephyr"}));
    assert_eq!(copy.ok("checkpoint", json!({"id": "resident"}))["source_cursor"], found["results"][0]["seq"]);
    assert_eq!(copy.fails("import_bundle", bundle), "import_not_empty");
    copy.ok("forget", json!({"source_ids": [ids[0]]}));
    assert_eq!(
        (copy.fails("get", json!({"id": ids[2]})), &origin.get(&ids[2])["freshness"]),
        ("memory_not_found", &json!("stale"))
    );
}

#[test]
fn a_bundle_that_was_altered_imports_nothing() {
    let fx = Fixture::new();
    let (origin, copy) = (fx.principal("origin"), fx.principal("copy"));
    stock(&origin);
    let bundle = origin.ok("export_bundle", json!({}));
    let damages = [
        ("/sources", json!([])),
        ("/sources/0/body", json!("other")),
        ("/records/1/versions", json!([])),
        ("/records/1/version", json!(9)),
        ("/checkpoints/0/data", json!("not json")),
        ("/checkpoints/0/source_cursor", json!(77)),
        ("/records", json!(7)),
    ];
    for ((place, value), resealed) in damages.iter().flat_map(|damage| [(damage, false), (damage, true)]) {
        let mut altered = bundle.clone();
        *altered["payload"].pointer_mut(place).unwrap() = value.clone();
        if resealed {
            altered["sha256"] = hex::encode(canonical_hash(&altered["payload"])).into();
        }
        assert_eq!(copy.fails("import_bundle", altered), "invalid_bundle", "{place}");
    }
    assert_eq!(copy.ok("space", json!({}))["generation"], 1);
    copy.grant(&origin, "writer".into());
    assert_eq!(origin.within(&copy.space_id()).fails("import_bundle", bundle), "owner_required");
    origin.ok("capture", json!({"content": "x".repeat(1_600_000)}));
    assert_eq!(origin.fails("export_bundle", json!({})), "bundle_capacity");
}

#[test]
fn a_bundle_keeps_verdicts_and_edges() {
    let (fx, copy) = (Fixture::new(), Fixture::new());
    let [new, old, rival] = ["port new", "port old", "port rival"].map(|text| fx.note(text));
    fx.ok("graph_contradict", json!({"a": new, "b": old}));
    fx.ok("graph_resolve", json!({"winner": new, "loser": old}));
    fx.ok("graph_contradict", json!({"a": new, "b": rival}));
    copy.ok("import_bundle", fx.ok("export_bundle", json!({})));
    assert_eq!(json!([copy.get(&old)["superseded_by"], copy.get(&new)["contradicted_by"]]), json!([new, [rival]]));
}
