use serde_json::json;

use crate::fixture::Fixture;

#[test]
fn forgetting_takes_along_whatever_ever_rested_on_it() {
    let fx = Fixture::new();
    let source = fx.id("capture", json!({"content": "origin"}));
    let cited = fx.id("remember", json!({"content": "cited once", "source_ids": [source]}));
    fx.ok("revise", json!({"id": cited, "expected_version": 1, "content": "cites nothing now", "source_ids": []}));
    let (dependent, bystander) =
        (fx.id("remember", json!({"content": "on top", "depends_on": [cited]})), fx.note("bystander"));

    assert_eq!(fx.fails("forget", json!({"source_ids": [source], "record_ids": ["nope"]})), "memory_not_found");
    assert_eq!(fx.fails("forget", json!({})), "invalid_input");
    for dry_run in [true, false] {
        let list = fx.ok("forget", json!({"ids": [source], "dry_run": dry_run}));
        assert_eq!((&list["source_ids"], &list["record_ids"]), (&json!([source]), &json!([cited, dependent])));
    }
    assert_eq!(fx.fails("history", json!({"id": cited})), "memory_not_found");
    assert_eq!(fx.get(&bystander)["content"], "bystander");
}

#[test]
fn no_byte_of_forgotten_text_stays_on_disk() {
    let fx = Fixture::sqlite();
    let reader = fx.another();
    let note = json!({"content": "qzjxkv first", "key": "k", "reason": "qzjxkv", "author": "qzjxkv"});
    fx.try_with_key("remember", note, Some("receipt")).unwrap();
    fx.write("qzjxkv.md", "qzjxkv one ".repeat(2000));
    fx.add("qzjxkv.md");
    fx.add_lines("filler.jsonl", (0..300).map(|number| json!({"text": format!("filler {number}")})));
    fx.ok("remember", json!({"content": "second", "key": "k"}));
    fx.write("qzjxkv.md", "two");
    fx.add("qzjxkv.md");
    assert!(!reader.texts("qzjxkv").is_empty());
    assert!(!fx.files_holding("qzjxkv").is_empty());

    assert_eq!(fx.ok("forget", json!({"ids": ["k", "qzjxkv.md"]}))["erasure_pending"], false);
    assert_eq!(fx.files_holding("qzjxkv"), Vec::<std::path::PathBuf>::new());
    assert!(reader.texts("qzjxkv").is_empty());
    // The term dictionary is compressed, so a byte search would miss a term left in it.
    let index = fx.path("data/keepsake.db-index").join(fx.id("space", json!({})));
    let segments = std::fs::read_to_string(index.join("meta.json")).unwrap();
    assert!(segments.contains("max_doc") && !segments.contains("num_deleted_docs"), "{segments}");
}

#[test]
fn a_forgotten_line_does_not_return_with_its_file() {
    let fx = Fixture::new();
    let lines = |texts: &[&str]| texts.iter().map(|text| json!({"text": text})).collect::<Vec<_>>();
    fx.add_lines("chat.jsonl", lines(&["private guava", "public"]));
    fx.ok("forget", json!({"ids": [fx.evidence("guava", json!({}))[0]["id"]]}));
    fx.add_lines("chat.jsonl", lines(&["private guava", "public", "new guava"]));
    assert_eq!(fx.texts("guava"), ["new guava"]);
}

#[test]
fn a_whole_space_is_forgotten_only_at_the_generation_seen() {
    let fx = Fixture::new();
    fx.write("a.md", "qzjxkv");
    let space = fx.add("a.md")["space_id"].as_str().unwrap().to_owned();
    assert_eq!(fx.fails("forget", json!({"all": true, "expected_generation": 1})), "version_conflict");
    fx.ok("forget", json!({"all": true, "expected_generation": 2}));
    assert!(fx.files_holding("qzjxkv").is_empty() && !fx.path("data/keepsake.db-index").join(&space).exists());
    let read = fx.call().to(keepsake_engine::Target::Existing(space)).run(keepsake_engine::List::default());
    assert_eq!(read.unwrap_err().code().as_str(), "space_forgotten");
    assert_eq!(fx.add("a.md")["files_added"], 1);
}

#[test]
fn a_line_that_went_with_its_note_does_not_return_with_its_file() {
    let fx = Fixture::new();
    let line = json!({"text": "the walrus sleeps in the boathouse"});
    fx.add_lines("chat.jsonl", [line.clone()]);
    let note = fx.note("the walrus sleeps in the boathouse");
    fx.ok("forget", json!({"ids": [note], "with_sources": true}));
    fx.add_lines("chat.jsonl", [line, json!({"text": "another turn"})]);
    assert_eq!((fx.texts("walrus").len(), fx.texts("another").len()), (0, 1));
}
