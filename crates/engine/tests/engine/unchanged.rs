//! Saying the same again changes nothing that rests on it.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each};

fn freshness(fx: &Fixture, id: &str) -> Value {
    fx.get(id)["freshness"].take()
}

fn reaffirm(fx: &Fixture, id: &str) {
    fx.ok("reaffirm", json!({"id": id, "expected_version": fx.get(id)["version"], "dependency_versions": {}}));
}

#[test]
fn a_title_a_reaffirmation_and_the_same_text_stale_nothing() {
    let fx = Fixture::new();
    let port = fx.id("remember", json!({"content": "port is 8443", "key": "p"}));
    let resting = fx.id("remember", json!({"content": "the firewall opens it", "depends_on": [port]}));
    fx.ok("mem_update", json!({"id": fx.found("8443", json!({}))[0], "title": "Port"}));
    reaffirm(&fx, &port);
    fx.revise(&port, "port is 8443");
    fx.ok("remember", json!({"content": "port is 8443", "key": "p"}));
    assert_eq!(freshness(&fx, &resting), "current");
    fx.ok("retract", json!({ "id": port }));
    fx.ok("restore", json!({ "id": port }));
    assert_eq!(freshness(&fx, &resting), "current");
}

#[test]
fn a_note_follows_its_file_back_and_on_to_the_text_that_it_was_reaffirmed_on() {
    let fx = Fixture::new();
    let change = |text: &str| {
        fx.write("f.md", text);
        fx.add("f.md");
    };
    change("limit 10");
    let note = fx.id("remember", json!({"content": "There is a limit", "source_ids": [fx.get("f.md")["id"]]}));
    for (text, expected) in [("limit 20", "stale"), ("limit 10", "current"), ("limit 30", "stale")] {
        change(text);
        assert_eq!(freshness(&fx, &note), expected, "{text}");
    }
    reaffirm(&fx, &note);
    assert_eq!(fx.get(&note)["source_ids"], json!([fx.get("f.md")["id"]]));
    change("no limit");
    assert_eq!(freshness(&fx, &note), "stale");
}

#[test]
fn the_same_text_is_the_same_note_and_becomes_the_latest() {
    let fx = Fixture::new();
    let save = |text: &str| {
        fx.advance(1000);
        fx.ok("remember", json!({"content": text, "reuse": true, "find_similar": true}))
    };
    let [first, correction, again] = ["My name is Ana", "My name is Bea", "My name is Ana"].map(save);
    assert_eq!(each(&correction["similar"], "id"), json!([first["id"]]));
    assert_eq!(again["id"], first["id"]);
    assert_eq!(each(&fx.ok("brief", json!({}))["recent"], "id"), json!([first["id"], correction["id"]]));

    assert_eq!(fx.texts("my name"), ["My name is Ana", "My name is Bea"]);
}

#[test]
fn a_terse_or_announced_correction_names_what_it_may_replace() {
    for (first, correction) in
        [("My name is Ana", "Actually, my name is Bea"), ("Editor: vim", "Editor: emacs"), ("Use tabs", "Use spaces")]
    {
        let fx = Fixture::new();
        let id = fx.note(first);
        let saved = fx.ok("remember", json!({"content": correction, "find_similar": true}));
        assert_eq!(saved["similar"][0]["id"], id, "{correction}");
    }
}

#[test]
fn a_stale_note_that_is_saved_again_takes_its_dependents_with_it() {
    for again in [json!({"content": "Use the pool", "reuse": true}), json!({"content": "Use the pool", "key": "pool"})]
    {
        let fx = Fixture::new();
        let premise = fx.note("Connections are scarce");
        let note = fx.id("remember", json!({"content": "Use the pool", "key": "pool", "depends_on": [premise]}));
        let dependent = fx.id("remember", json!({"content": "Size it at 8", "depends_on": [note]}));
        fx.ok("retract", json!({ "id": premise }));
        assert_eq!(fx.get(&dependent)["freshness"], "stale");
        fx.ok("remember", again);
        assert_eq!(fx.get(&dependent)["freshness"], "current");
    }
}
