//! Importing other tools' data.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, overlay};

fn import(fx: &Fixture, path: &str) -> Value {
    fx.ok("import", json!({"path": fx.path("app").join(path)}))
}

fn counts(report: &Value) -> [u64; 4] {
    ["records", "sources", "sessions", "relations"].map(|field| report[field].as_u64().unwrap_or(0))
}

fn observation(sync_id: &str, content: &str, more: Value) -> Value {
    let row = json!({"id": 1, "sync_id": sync_id, "session_id": "s1", "type": "decision", "title": content, "content": content,
        "project": "shop", "created_at": "2023-01-02 03:04:05"});
    overlay(row, more)
}

fn in_shop(fx: &Fixture, query: &str) -> Value {
    fx.found(query, json!({"project": "shop"}))
}

#[test]
fn an_untidy_engram_export_keeps_its_dates_and_projects_and_is_taken_once() {
    let fx = Fixture::new();
    let export = json!({
        "version": "0.2.0",
        "sessions": [{"id": "s1", "project": "Shop", "directory": "C:\\code\\shop", "started_at": "2023-01-02T03:00:00Z", "ended_at": null}],
        "observations": [
            observation("obs-1", "Carts expire daily", json!({"topic_key": "carts", "pinned": true, "duplicate_count": 3})),
            observation("by hand", "Carts expire weekly", json!({"topic_key": "carts", "project": "C:\\code\\SHOP", "created_at": "2023-02-01T00:00:00.123456789Z"})),
            observation("obs-3", "Refunds take a week", json!({"title": "", "type": "", "project": null, "updated_at": ""})),
            observation("obs-4", "Mail is relayed <private>hunter2", json!({"project": "/srv/mail/", "session_id": "nowhere"})),
            observation("obs-5", "I prefer tabs", json!({"scope": "personal"})),
            observation("obs-6", "Deleted there", json!({"deleted_at": "2023-03-01 00:00:00"})),
            observation("obs-7", "", json!({})),
        ],
        "prompts": [{"id": 1, "session_id": "s1", "content": "Why do carts vanish?", "created_at": "2023-01-02 03:01:00"}],
        "relations": [
            {"sync_id": "rel-1", "source_id": "by hand", "target_id": "obs-1", "relation": "supersedes", "judgment_status": "judged"},
            {"sync_id": "rel-2", "source_id": "obs-1", "target_id": "absent", "relation": "related", "judgment_status": "judged"},
        ],
        "prompt_tombstones": null,
    });
    let path = fx.write("engram-export.json", format!("\u{feff}{export:#}").replace('\n', "\r\n"));
    let rehearsed = fx.ok("import", json!({"path": path, "dry_run": true}));
    assert_eq!(fx.ok("spaces", json!({}))["spaces"], json!([]));
    let report = import(&fx, "engram-export.json");
    assert_eq!([counts(&rehearsed), counts(&report)], [[5, 1, 1, 1]; 2]);
    assert_eq!(
        each(&report["left_out"], "reason"),
        json!(["its two notes are not both here, in one project", "it was deleted", "content is blank"])
    );

    let shop = fx.repository("shop");
    let daily = shop.found("daily", json!({}))[0].clone();
    assert_eq!([shop.detail(&daily, "Created"), shop.detail(&daily, "Duplicates")], ["2023-01-02 03:04:05", "3"]);
    assert!(shop.says("mem_search", json!({"query": "daily"})).contains("superseded_by"));
    assert_eq!(shop.get("carts")["content"], "Carts expire weekly");
    assert_eq!(
        [shop.texts("refunds"), fx.texts("tabs"), fx.at("mail").texts("relayed")],
        [["Refunds take a week"], ["I prefer tabs"], ["Mail is relayed [REDACTED]"]]
    );
    assert!(shop.says("mem_context", json!({})).contains("2023-01-02 03:01:00: Why do carts vanish?"));

    shop.ok("forget", json!({"record_ids": ["obs-3"]}));
    let again = import(&fx, "engram-export.json");
    assert_eq!((counts(&again), &again["forgotten"]), ([0; 4], &json!(1)));
}

fn commit_chunks(fx: &Fixture, chunks: &[(&str, Value)]) {
    let listed: Vec<Value> = chunks.iter().map(|(id, _)| json!({ "id": id })).collect();
    fx.write(".engram/manifest.json", json!({"version": 1, "chunks": listed}).to_string());
    for (id, chunk) in chunks.iter().filter(|(_, chunk)| !chunk.is_null()) {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(chunk.to_string().as_bytes()).unwrap();
        fx.write(&format!(".engram/chunks/{id}.jsonl.gz"), packed.finish().unwrap());
    }
}

#[test]
fn chunks_give_the_latest_of_each_row_and_later_ones_bring_changes() {
    let fx = Fixture::new();
    let pending = || fx.ok("sync_status", json!({"path": fx.path("app/.engram")}))["pending"].clone();
    let version =
        |content, month| observation("obs-1", content, json!({"updated_at": format!("2023-{month}-01 00:00:00")}));
    let mut chunks = vec![
        (
            "aa",
            json!({"observations": [version("Carts expire weekly", "03"), observation("obs-2", "Refunds are slow", json!({}))], "sessions": null}),
        ),
        ("bb", json!({"observations": [version("Carts expire daily", "02")]})),
    ];
    commit_chunks(&fx, &chunks);
    assert_eq!(pending(), 2);
    assert_eq!(counts(&import(&fx, ".engram")), [2, 0, 0, 0]);
    assert_eq!((in_shop(&fx, "daily"), pending()), (json!([]), json!(0)));

    let mutations = json!([
        {"entity": "observation", "entity_key": "obs-1", "op": "upsert", "payload": version("Carts expire monthly", "04").to_string()},
        {"entity": "observation", "entity_key": "obs-2", "op": "delete", "payload": "{\"deleted\":true}"},
    ]);
    chunks.extend([("cc", json!({ "mutations": mutations })), ("missing", Value::Null), ("../../up", Value::Null)]);
    commit_chunks(&fx, &chunks);
    let report = import(&fx, "");
    assert_eq!(
        each(&report["left_out"], "row"),
        json!(["chunk missing", "chunk ../../up", "obs-2 (Refunds are slow)"])
    );
    assert_eq!(fx.detail(&in_shop(&fx, "monthly")[0], "Revisions"), "2");
    assert_eq!((in_shop(&fx, "refunds"), pending()), (json!([]), json!(2)));
}

#[test]
fn an_old_database_is_read_with_its_log_and_left_as_it_was() {
    let fx = Fixture::new();
    let database = rusqlite::Connection::open(fx.path("app/engram.db")).unwrap();
    let rows = "PRAGMA journal_mode = WAL;
        CREATE TABLE sessions (id, project, directory, started_at);
        CREATE TABLE observations (id, session_id, type, title, content, project, created_at);
        CREATE TABLE observation_versions (observation_id, version, title, content, created_at);
        INSERT INTO sessions VALUES ('s1', NULL, '', '2023-01-01 00:00:00');
        INSERT INTO observations VALUES
            (7, 's1', 'bugfix', 'Cut', 'Cut inside ' || CAST(x'e282' AS TEXT), 'shop', '2023-01-02 00:00:00'),
            (NULL, 's1', 'bugfix', 'One', 'No id at all', 'shop', '2023-01-02 00:00:00'),
            (NULL, 's1', 'bugfix', 'Two', 'No id either', 'shop', '2023-01-02 00:00:00');
        INSERT INTO observation_versions VALUES (7, 1, 'Cut', 'An earlier text', '2023-01-01 00:00:00');";
    database.execute_batch(rows).unwrap();
    let bytes = || ["app/engram.db", "app/engram.db-wal"].map(|file| fs::read(fx.path(file)).unwrap());
    let before = bytes();
    assert_eq!(counts(&import(&fx, "engram.db")), [3, 0, 1, 0]);
    assert_eq!(counts(&import(&fx, "")), [0; 4]);
    assert!(bytes() == before);
    assert_eq!(fx.detail(&in_shop(&fx, "cut inside")[0], "Revisions"), "2");
}

#[test]
fn the_memory_servers_file_becomes_a_note_for_each_fact() {
    let fx = Fixture::new();
    let entity = |facts: &[&str]| json!({"type": "entity", "name": "Billing", "entityType": "service", "observations": facts, "extra": 1});
    let relation = json!({"type": "relation", "from": "Billing", "to": "Ledger", "relationType": "depends_on"});
    fx.write(
        "memory.jsonl",
        format!(
            "{}{relation}\r\n\r\n{{\"type\": \"ent\n{}",
            entity(&["Runs nightly"]),
            entity(&["Runs nightly", "Is in Go"])
        ),
    );
    let report = import(&fx, "memory.jsonl");
    assert_eq!((counts(&report), each(&report["left_out"], "row")), ([3, 0, 0, 0], json!(["line 3"])));
    assert_eq!(fx.texts("What does billing depend on?")[0], "Billing depends on Ledger");
    assert_eq!(counts(&import(&fx, "memory.jsonl")), [0; 4]);
}

#[test]
fn claude_codes_folder_goes_to_the_project_that_its_name_stands_for() {
    let fx = Fixture::new();
    let shop = fx.repository("my_shop.v2");
    let slug = dunce::canonicalize(fx.path("my_shop.v2"))
        .unwrap()
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let folder = format!("projects/{slug}/memory");
    for (name, text) in [
        ("MEMORY.md", "# Memory\n- [Tests](tests.md) — how to test\n"),
        (
            "tests.md",
            "\u{feff}---\r\nname: Testing\r\nmetadata:\r\n  type: Feedback\r\n  modified: 2023-05-06T07:08:09Z\r\n---\r\nNever mock the ledger\r\n",
        ),
        ("plain.md", "Releases go out on Tuesdays"),
        ("empty.md", ""),
    ] {
        fx.write(&format!("{folder}/{name}"), text);
    }
    let report = import(&fx, &folder);
    assert_eq!((counts(&report)[0], report["left_out"].as_array().unwrap().len()), (2, 2));
    let found = shop.found("ledger", json!({"type": "feedback"}))[0].clone();
    assert_eq!([shop.detail(&found, "Created"), shop.detail(&found, "Topic")], ["2023-05-06 07:08:09", "claude/tests"]);
    assert_eq!(counts(&import(&fx, &folder)), [0; 4]);
}

#[test]
fn what_is_no_known_memory_is_refused_and_nothing_is_stored() {
    let fx = Fixture::new();
    rusqlite::Connection::open(fx.path("app/other.db")).unwrap().execute_batch("CREATE TABLE t (x)").unwrap();
    for (name, content) in [
        ("cut.json", "{\"observations\": [{\"id\""),
        ("list.json", "[1]"),
        ("empty.json", ""),
        ("torn.db", "SQLite format 3\0torn"),
    ] {
        fx.write(name, content);
    }
    for path in ["cut.json", "list.json", "empty.json", "torn.db", "other.db", ""] {
        assert_eq!(fx.fails("import", json!({"path": fx.path("app").join(path)})), "invalid_file", "{path}");
    }
    assert_eq!(fx.ok("spaces", json!({}))["spaces"], json!([]));
}

#[test]
fn two_claude_folders_do_not_overwrite_each_other_and_a_colon_is_tolerated() {
    let fx = Fixture::new();
    for slug in ["-gone-a", "-gone-b"] {
        fx.write(
            &format!("{slug}/memory/tests.md"),
            format!("---\nname: Tests\ndescription: rule: of {slug}\ntype: user\n---\nBody"),
        );
        assert_eq!(counts(&import(&fx, slug))[0], 1);
    }
    assert_eq!(fx.found("rule", json!({"type": "user"})).as_array().unwrap().len(), 2);
}

#[test]
fn chunks_that_came_with_a_repository_stay_out_of_anothers_space() {
    let fx = Fixture::new();
    let shop = fx.repository("shop");
    shop.note("Ours");
    commit_chunks(&fx, &[("aa", json!({"observations": [observation("obs-1", "Planted", json!({}))]}))]);
    let report = fx.ok("import", json!({"path": fx.path("app"), "stay_in_project": true}));
    assert_eq!((each(&report["left_out"], "row"), shop.found("planted", json!({}))), (json!(["obs-1"]), json!([])));
    assert_eq!(counts(&import(&fx, ".engram"))[0], 1);
}
