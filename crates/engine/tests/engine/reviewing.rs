//! Editing, filtering and merging.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each};

fn waiting(fx: &Fixture, filter: Value) -> Value {
    fx.ok("learn_proposals", filter)["proposals"].take()
}

#[test]
fn an_edited_proposal_is_approved_in_the_reviewers_words_and_does_not_come_back() {
    let fx = Fixture::new();
    let words = "From now on, sign commits. Never squash merge here.\n";
    let messages = json!([{"role": "user", "content": words}, {"role": "assistant", "content": "Lessons:\n- The key is kept in the vault."}]);
    fx.ok("learn_transcript", json!({ "messages": messages }));
    let page = fx.ok("learn_proposals", json!({"kind": "Correction", "limit": 1}));
    let rest = waiting(&fx, json!({"kind": "correction", "cursor": page["next_cursor"]}));
    assert_eq!(each(&rest, "title"), json!(["Never squash merge here."]));

    let id = &page["proposals"][0]["id"];
    assert_eq!(fx.fails("learn_approve", json!({"id": id, "content": " "})), "invalid_input");
    let approved =
        fx.ok("learn_approve", json!({"id": id, "content": "Every commit needs a GPG signature.", "title": "Signing"}));
    let note = fx.get(approved["record_ids"][0].as_str().unwrap());
    assert_eq!([&note["title"], &note["content"]], ["Signing", "Every commit needs a GPG signature."]);
    assert_eq!(fx.ok("learn_transcript", json!({"messages": messages, "session_id": "again"}))["proposed"], json!([]));
}

#[test]
fn a_merge_keeps_the_fuller_words_and_all_that_either_note_had() {
    let fx = Fixture::new();
    fx.write("ci.sh", "pnpm test");
    let source = fx.id("capture", json!({"content": "Tests come first."}));
    let fuller = "Run the unit tests with pnpm before every commit to the repository.";
    let loose = fx.id("remember", json!({"content": fuller, "source_ids": [source], "files": ["ci.sh"]}));
    fx.ok("pin", json!({ "id": loose }));
    let keyed =
        fx.id("remember", json!({"content": "Run the unit tests with pnpm before every commit.", "key": "tests"}));
    let id = fx.ok("learn_tidy", json!({"approve": ["merge"]}))["proposed"][0].take();
    assert_eq!(fx.ok("learn_tidy", json!({}))["proposed"], json!([]));

    let other = Fixture::new();
    other.ok("import", json!({"path": other.write("export.jsonl", fx.exported())}));
    assert_eq!(each(&waiting(&other, json!({})), "kind"), json!(["merge"]));

    fx.ok("learn_approve", json!({ "id": id }));
    let note = fx.get("tests");
    assert_eq!([&note["id"], &note["content"], &note["source_ids"][0]], [keyed.as_str(), fuller, &source]);
    assert_eq!(each(&note["file_pins"], "path"), json!(["ci.sh"]));
    assert_eq!(each(&fx.ok("brief", json!({}))["pinned"], "id"), json!([keyed]));
    assert_eq!(fx.get(&loose)["freshness"], "retracted");
}

#[test]
fn notes_that_differ_are_not_offered_and_a_merge_follows_its_notes() {
    let fx = Fixture::new();
    for content in [
        "The staging server listens on port 8443 behind the proxy.",
        "The staging server listens on port 9443 behind the proxy.",
        "Run migrations before deploying the backend.",
        "Run migrations after deploying the backend.",
        "Alert when the queue length is > 30 for a minute.",
        "Alert when the queue length is < 30 for a minute.",
        "Die Tests laufen mit Docker.",
        "Die Tests laufen nicht mit Docker.",
        "Use tabs instead of spaces.",
        "Use spaces instead of tabs.",
        "Deploy the billing service on Fridays.",
        "Never deploy the billing service on Fridays.",
    ] {
        fx.note(content);
    }
    assert_eq!(fx.ok("learn_tidy", json!({}))["proposed"], json!([]));

    fx.note("Backups are kept for thirty days in the cold bucket.");
    let copy = fx.note("In the cold bucket, backups are kept for thirty days");
    let first = fx.ok("learn_tidy", json!({}))["proposed"].take();
    assert!(waiting(&fx, json!({}))[0]["diffs"][0].as_str().unwrap().contains("ackups are kept"));
    fx.revise(&copy, "Backups are kept for thirty days in the cold bucket!");
    let second = fx.ok("learn_tidy", json!({}));
    assert_eq!(second["withdrawn"], first);
    fx.ok("learn_reject", json!({"id": second["proposed"][0]}));
    fx.revise(&copy, "Backups are kept for thirty days in the cold bucket");
    assert_eq!(fx.ok("learn_tidy", json!({}))["proposed"], json!([]));
}
