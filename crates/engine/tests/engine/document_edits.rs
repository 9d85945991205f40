//! Changing memory documents, and their history.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, files_under, overlay};

fn create(fx: &Fixture, name: &str, body: &str, more: Value) -> Value {
    fx.docs("create", overlay(json!({"name": name, "kind": "knowledge", "when_and_why_to_read": "When: always", "body": body, "store": "project"}), more))
}

fn update(name: &str, more: Value) -> Value {
    overlay(json!({"name": name, "rationale": "It changed"}), more)
}

fn ops(fx: &Fixture, name: &str) -> Value {
    each(&fx.docs("history", json!({ "name": name }))["revisions"], "op")
}

#[test]
fn a_document_is_created_changed_and_deleted_with_a_whole_history_and_no_local_path() {
    let fx = Fixture::new();
    assert_eq!(create(&fx, "first", "b", json!({"store": null}))["scope"], "user");
    let made = create(
        &fx,
        "billing/refunds",
        "\n\n60 days  \n",
        json!({"frontmatter": {"slash": true, "short-form": "Refunds"}}),
    );
    let text = fs::read_to_string(made["path"].as_str().unwrap()).unwrap();
    let keys: Vec<&String> = made["frontmatter"].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["kind", "when-and-why-to-read", "short-form", "last-updated", "origin", "slash"]);
    assert!(text.ends_with("---\n\n60 days\n") && made["frontmatter"]["last-updated"] == "2024-03-10T12:00:00.000Z");
    assert_eq!(fx.docs("retrieve", json!({"name": "billing/refunds", "frontmatter": true}))["body"], text);
    assert_eq!(create(&fx, "first", "shadows the user's", json!({"store": null}))["scope"], "project");

    for bad in [
        json!({}),
        json!({"body": "60 days"}),
        json!({"body": "x", "rationale": " "}),
        json!({"unset": ["origin"]}),
        json!({"frontmatter": {"When_And_Why_To_Read": "x"}}),
    ] {
        assert_eq!(fx.docs_fails("update", update("billing/refunds", bad)), "invalid_request");
    }
    fx.advance(1000);
    let changed = fx.docs("update", update("billing/refunds", json!({"body": "90 days"})));
    assert_eq!([&changed["frontmatter"]["origin"], &changed["revision"]], [&made["frontmatter"]["origin"], &json!(2)]);
    fx.docs("delete", json!({"name": "billing/refunds"}));
    assert_eq!(fx.docs_fails("resolve", json!({"name": "billing/refunds"})), "memory_document_not_found");

    let edit = fx.docs("history", json!({"name": "billing/refunds", "revision": 2, "diff": true}));
    assert_eq!(
        [&edit["deleted"], &edit["revisions"][0]["before"], &edit["revisions"][0]["rationale"]],
        [&json!(true), &json!(text), &json!("It changed")]
    );
    assert!(edit["revisions"][0]["diff"].as_str().unwrap().contains("-60 days\n+90 days"));
    assert_eq!(
        fx.docs_fails("history", json!({"name": "billing/refunds", "revision": 4})),
        "memory_revision_not_found"
    );
    create(&fx, "billing/refunds", "Again", json!({}));
    assert_eq!(ops(&fx, "billing/refunds"), json!(["create", "delete", "edit", "create"]));
    let folder = fx.path("app").parent().unwrap().file_name().unwrap().to_string_lossy().into_owned();
    assert!(
        files_under(&fx.path("app/.keepsake")).iter().all(|path| !fs::read_to_string(path).unwrap().contains(&folder))
    );
}

#[test]
fn an_update_keeps_every_line_that_it_does_not_touch() {
    let fx = Fixture::new();
    let typed = |middle: &str, end: &str| {
        let text = format!(
            "\u{feff}---\n# Owned by billing\ntags:\n- a  # first\n- 'b'\n{middle}\n# Why\nkind:   knowledge\nwhen-and-why-to-read: |\n  Always\n  # no comment\n\
             extensions:\n    # theirs\n    lint: {{level: 1}}\n    mine:\n        keep: 1  # stays\n{end}---\nBody  \n\n"
        );
        text.replace('\n', "\r\n")
    };
    let path = fx
        .write(".keepsake/memory/a.md", typed("draft: true\nshort-form: 'Old # one'  # brief\n", "        gone: 2\n"));
    let changes = json!({"frontmatter": {"short-form": "New"}, "unset": ["draft"], "extensions": {"mine": {"gone": null, "added": 3}}});
    assert_eq!(
        fx.docs("update", update("a", changes))["extensions"],
        json!({"lint": {"level": 1}, "mine": {"keep": 1, "added": 3}})
    );
    let expected = typed("short-form: New  # brief\n", "        added: 3\nlast-updated: 2024-03-10T12:00:00.000Z\n");
    assert_eq!(fs::read_to_string(&path).unwrap().replace('"', ""), expected);

    for value in [
        json!("no"),
        json!("1.0"),
        json!("a: b # c\n---\nkind: x"),
        json!(" "),
        json!([{"on": "boot"}, null, 1.5]),
        json!({}),
    ] {
        assert_eq!(
            fx.docs("update", update("a", json!({"frontmatter": {"odd: key": value}})))["frontmatter"]["odd: key"],
            value
        );
    }
    fx.write(".keepsake/memory/flow.md", "---\n{kind: knowledge, when-and-why-to-read: w}\n---\n");
    assert_eq!(fx.docs("update", update("flow", json!({"body": "b"})))["when_and_why_to_read"], "w");
}

#[test]
fn the_last_write_wins_unless_a_revision_or_a_hash_is_expected() {
    let fx = Fixture::new();
    create(&fx, "a", "start", json!({}));
    let race = |more: Value| {
        std::thread::scope(|scope| {
            let write = |number: usize| {
                let (own, input) =
                    (fx.another(), update("a", overlay(json!({"body": format!("{number} {more}")}), more.clone())));
                scope.spawn(move || own.try_docs("update", input).is_ok())
            };
            (0..6)
                .map(write)
                .collect::<Vec<_>>()
                .into_iter()
                .map(|thread| usize::from(thread.join().unwrap()))
                .sum::<usize>()
        })
    };
    assert_eq!([race(json!({})), race(json!({"expected_revision": 7}))], [6, 1]);
    let version =
        |revision: usize| fx.docs("history", json!({"name": "a", "revision": revision}))["revisions"][0].clone();
    assert!((2..=8).all(|revision| version(revision)["before"] == version(revision - 1)["after"]));

    let read = fx.docs("retrieve", json!({"name": "a"}));
    fx.document("memory/a.md", "By hand");
    for stale in [json!({"expected_revision": 8}), json!({"expected_hash": read["content_hash"]})] {
        assert_eq!(fx.docs_fails("update", update("a", overlay(stale, json!({"body": "x"})))), "version_conflict");
    }
    let hash = fx.docs("retrieve", json!({"name": "a"}))["content_hash"].clone();
    fx.docs("update", update("a", json!({"body": "x", "expected_revision": 8, "expected_hash": hash})));
    assert!(version(9)["before"].as_str().unwrap().contains("By hand"));
}

#[test]
fn a_move_takes_the_log_along_and_rewrites_the_links_that_led_there() {
    let fx = Fixture::new();
    create(&fx, "old/name", "Itself: [[old/name]]", json!({}));
    create(&fx, "new", "A tombstone", json!({}));
    assert_eq!(fx.docs_fails("move", json!({"name": "old/name", "to": "new"})), "memory_document_exists");
    fx.docs("delete", json!({"name": "new"}));
    fx.document("~/memory/user.md", "[[old/name|here]], [[old/name2]] and `[[old/name]]`");
    fx.document("plugins/p/memory/theirs.md", "[[old/name]]");

    assert_eq!(fx.docs("move", json!({"name": "old/name", "to": "new"}))["links_rewritten"], 2);
    let bodies = ["new", "user", "p/theirs"].map(|name| fx.docs("retrieve", json!({ "name": name }))["body"].clone());
    assert_eq!(bodies, ["Itself: [[new]]", "[[new|here]], [[old/name2]] and `[[old/name]]`", "[[old/name]]"]);
    assert_eq!(
        [ops(&fx, "new"), ops(&fx, "user")],
        [json!(["edit", "move", "create", "delete", "create"]), json!(["edit"])]
    );
    assert!(!fx.path("app/.keepsake/memory/old").exists());
    assert_eq!(fx.docs_fails("history", json!({"name": "old/name"})), "memory_document_not_found");
}

#[test]
fn a_spoiled_line_of_a_log_keeps_its_number_and_stops_nothing() {
    let fx = Fixture::new();
    fx.document("memory/a.md", "Body");
    fx.write(".keepsake/memory/.history/a.jsonl", "\u{feff}{\"op\":\"create\",\"at\":\"2024-01-01T00:00:00.000Z\",\"before\":\"\",\"after\":\"x\"}\r\n\r\n<<<<<<< HEAD\n{\"op\":\"ed");
    fx.docs("update", update("a", json!({"body": "New"})));
    assert_eq!(each(&fx.docs("history", json!({"name": "a"}))["revisions"], "revision"), json!([4, 1]));
}

#[test]
fn a_change_in_a_project_does_not_fall_on_the_users_documents() {
    let fx = Fixture::new();
    for (path, body) in [
        ("~/memory/policy.md", "Theirs"),
        ("~/memory/index.md", "[[policy]]"),
        ("memory/policy.md", "Ours"),
        ("memory/map.md", "[[policy]]"),
    ] {
        fx.document(path, body);
    }
    assert_eq!(fx.docs_fails("move", json!({"name": "policy", "to": "C# policy"})), "invalid_request");
    fx.docs("move", json!({"name": "policy", "to": "rules"}));
    assert_eq!(
        ["doc:index", "map"].map(|name| fx.docs("retrieve", json!({ "name": name }))["body"].clone()),
        ["[[policy]]", "[[rules]]"]
    );
    assert_eq!(fx.docs_fails("update", update("map", json!({"frontmatter": {"extensions": 3}}))), "invalid_request");

    fx.write(".keepsake/memory/policy.md", "---\nkind: a: b\n---\n");
    assert_eq!(fx.docs_fails("update", update("policy", json!({"body": "x"}))), "memory_document_not_found");
    assert_eq!(fx.docs("delete", json!({"name": "policy"}))["scope"], "project");
    assert_eq!(fx.docs("retrieve", json!({"name": "policy"}))["body"], "Theirs");
}

#[test]
fn a_new_name_must_be_one_that_windows_can_hold() {
    let fx = Fixture::new();
    create(&fx, "console/com10", "fine", json!({}));
    for name in ["what?", "a|b", "CON", "x./y", "notes/lpt1.old"] {
        assert_eq!(fx.docs_fails("move", json!({"name": "console/com10", "to": name})), "invalid_request", "{name}");
    }
}

#[test]
fn edits_by_hand_are_in_the_history_when_asked_for_and_line_ends_are_none() {
    let fx = Fixture::new();
    let path = create(&fx, "refunds", "60 days", json!({}))["path"].take();
    let by_hand = |from: &str, to: &str| {
        let path = path.as_str().unwrap();
        fs::write(path, fs::read_to_string(path).unwrap().replace(from, to)).unwrap();
    };
    let all = || each(&fx.docs("history", json!({"name": "refunds", "by_hand": true}))["revisions"], "op");
    by_hand("\n", "\r\n");
    assert_eq!(all(), json!(["create"]));
    by_hand("60", "70");
    fx.docs("update", update("refunds", json!({"body": "80 days"})));
    fx.docs("move", json!({"name": "refunds", "to": "returns"}));
    fx.docs("move", json!({"name": "returns", "to": "refunds"}));
    by_hand("80", "90");
    assert_eq!(all(), json!(["by_hand", "move", "move", "edit", "by_hand", "create"]));
    assert_eq!(ops(&fx, "refunds"), json!(["move", "move", "edit", "create"]));
}
