//! A store with one of every kind of thing in it.

use std::io::Write;

use serde_json::json;

use crate::fixture::{Fixture, START, claim};
use crate::talk::Talk;

/// Each text in the project's space holds `word`.
pub fn stock(fx: &Fixture, word: &str) {
    let text = |about: &str| format!("{about} port {word}");
    fx.write("guide.md", format!("# Guide\n\n{}\n", text("Old")));
    fx.add("guide.md");
    fx.write("guide.md", format!("# Guide\n\n{}, café 缓存\n", text("New")));
    fx.add("guide.md");
    fx.add_lines("chat.jsonl", [json!({"text": text("Said"), "session": "s", "author": "user", "time": "2024-01-02"})]);
    let source = fx.id("capture", json!({"content": {"log": text("Captured")}}));

    let note = json!({"content": text("First"), "key": "port", "title": text("Title"), "source_ids": [source], "files": ["guide.md"], "metadata": {"n": 1.5}});
    let note = fx.try_with_key("remember", note, Some("receipt")).unwrap()["id"].as_str().unwrap().to_owned();
    fx.id("remember", json!({"content": text("Stale"), "key": "stale", "depends_on": [note]}));
    fx.revise(&note, &text("Second"));
    fx.ok("pin", json!({ "id": note }));
    fx.ok("retract", json!({"id": fx.id("remember", json!({"content": text("Retracted"), "key": "retracted"})), "reason": text("Wrong")}));
    fx.ok("forget", json!({"ids": [fx.note("Forgotten")]}));
    fx.ok("remember", json!({"content": "Prefers short answers", "global": true}));
    let rivals = [1, 2].map(|port| {
        fx.advance(100);
        fx.id("remember", claim("app", "port", port.into()))
    });
    fx.ok(
        "resolve",
        json!({"id": rivals[1], "competing": [rivals[0]], "policy": "last_writer_wins", "rationale": "checked"}),
    );
    fx.ok("save_checkpoint", json!({"id": "state", "expected_version": 0, "data": {"step": 3}}));

    let item = |id: &str| json!({"id": id, "scope": "s", "kind": "hypothesis", "content": {"text": text(id)}, "author": "agent", "source_kind": "observed", "authority": 0.5});
    let commands = json!([
        {"type": "memory.create", "item": item("left")},
        {"type": "memory.create", "item": item("right")},
        {"type": "memory.update", "item_id": "left", "partial": {"authority": 0.25}, "author": "agent", "reason": text("Doubt")},
        {"type": "intent.create", "intent": {"id": "aim", "label": text("Find"), "priority": 0.5, "owner": "agent"}},
        {"type": "task.create", "task": {"id": "step", "intent_id": "aim", "action": text("Scan"), "priority": 0.5}},
    ]);
    fx.ok("graph_apply", json!({ "commands": commands }));
    fx.ok("graph_contradict", json!({"a": "left", "b": "right"}));

    fx.ok("mem_session_start", json!({"id": "host"}));
    fx.save("Observed", &text("Saved"), json!({"topic_key": "bug/port"}));
    fx.ok("mem_save_prompt", json!({"content": text("Which")}));
    let mut talk = Talk::new("talk", "/gone/app");
    talk.user(&text("Change the"))
        .edit("src/main.rs", "let listener = bind(address, port);")
        .agent(&text("Changed the"));
    talk.run(&format!("grep {word}"), &format!("error: no {word}"), false).commit("1a2b3c4", &text("Move the"));
    talk.record(json!({"type": "custom-title", "customTitle": text("Moving the")}));
    fx.ok("learn_transcript", json!({"records": talk.records, "session_id": "talk"}));
    let plan = json!({"candidates": {"a": text("Proposed")}, "decisions": {"a": {"operation": "add"}}, "citations": [{"source_id": source}], "reason": text("Because")});
    fx.ok("learn_propose", plan);
    fx.docs("create", json!({"name": "ports", "kind": "knowledge", "when_and_why_to_read": "Before opening one", "body": "Ask first."}));

    fx.act("start", json!({"goal": "Find the port", "task_id": "task"}));
    fx.act("run", json!({"task_id": "task", "expected_version": 1}));
    fx.act("feedback", json!({"task_id": "task", "rubric": "found", "result": "pass", "explanation": "It was there."}));
    fx.act("save_recipe", json!({"recipe": keepsake_engine::Recipe { name: "usual".into(), description: "As it comes".into(), ..Default::default() }}));
    fx.act("watch", json!({"name": "all"}));

    let helper = fx.principal("helper");
    fx.grant(&helper, json!("reader"));
    fx.ok(
        "assist_create",
        json!({"worker_id": helper.ok("me", json!({}))["principal_id"], "role": "librarian", "task": text("Look")}),
    );

    let row = json!({"sync_id": "obs-1", "type": "bugfix", "title": "Carts", "content": "Carts expire", "project": "shop", "created_at": "2023-01-01 00:00:00"});
    let mut chunk = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    chunk.write_all(json!({"observations": [row]}).to_string().as_bytes()).unwrap();
    fx.write("old/.engram/chunks/aa.jsonl.gz", chunk.finish().unwrap());
    fx.write("old/.engram/manifest.json", json!({"version": 1, "chunks": [{"id": "aa"}]}).to_string());
    fx.ok("import", json!({"path": fx.path("app/old/.engram")}));

    let retrieval = json!({"task": "port", "valid_at": START + 1000, "selection": "relevance"});
    fx.ok("retrieve_cached", json!({"retrieval": retrieval, "cache": "read_write"}));
}
