//! Other tools' files as people keep them, and as they change between two imports.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, overlay};

fn import(fx: &Fixture, path: &str) -> Value {
    fx.ok("import", json!({"path": fx.path("app").join(path)}))
}

/// The records added, the versions added, and what was retracted.
fn changes(report: &Value) -> [u64; 3] {
    ["records", "versions", "retracted"].map(|field| report[field].as_u64().unwrap())
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn ferry(facts: &[&str]) -> String {
    lines(&[json!({"type": "entity", "name": "Ferry", "entityType": "route", "observations": facts})])
}

fn best(fx: &Fixture, question: &str) -> Value {
    fx.evidence(question, json!({})).remove(0)
}

#[test]
fn a_value_in_front_matter_is_kept_as_it_was_typed() {
    let fx = Fixture::new();
    let cases = [
        ("See PR #12 and #13", "See PR #12 and #13"),
        ("#1 rule: never at 12:30", "#1 rule: never at 12:30"),
        ("1.10", "1.10"),
        ("no", "no"),
        ("[draft] do {this}, *not* that", "[draft] do {this}, *not* that"),
        (r#""Fast" means "unsafe""#, r#""Fast" means "unsafe""#),
        (r#""Say \"when\" # twice""#, r#"Say "when" # twice"#),
        ("'It''s late'", "It's late"),
        (r#""C:\Users\me""#, r"C:\Users\me"),
        ("wrapped over\n  two lines: #2", "wrapped over two lines: #2"),
        ("wrapped with no\nindent at all", "wrapped with no indent at all"),
        (">-\n  folded\n  text\n\n  again", "folded text\nagain"),
        ("|\n  kept\n    # as is\n  ---", "kept\n  # as is\n---"),
        ("\n- one\n- two", "- one\n- two"),
    ];
    for (number, (typed, _)) in cases.iter().enumerate() {
        let file = format!("\u{feff}---\nName: 0{number}\ndescription: {typed}\ntype: User\n--- \nBody\n");
        fx.write(&format!("memory/{number}.md"), file.replace('\n', ["\r\n", "\r"][number % 2]));
    }
    import(&fx, "memory");
    for (number, (_, kept)) in cases.iter().enumerate() {
        let note = fx.get(&format!("claude/{number}"));
        let expected = json!([format!("0{number}"), format!("{kept}\n\nBody"), "user"]);
        assert_eq!(json!([note["title"], note["content"], note["type"]]), expected);
    }
}

#[test]
fn keys_with_no_field_are_found_and_text_between_rules_is_no_front_matter() {
    let fx = Fixture::new();
    let nested = "tags:\n  - heron\n  - egret\nmetadata:\n  node_type: memory\n  type: project # for now\n  owner: ops\n  modified: soon";
    fx.write("memory/nested.md", format!("---\n{nested}\n---\nBody"));
    fx.write("memory/flow.md", "---\nmetadata: {type: user, tags: [ibis, \"a, b\"]}\n---\nBody");
    fx.write("memory/ruled.md", "---\nJust prose\n---\nMore");
    import(&fx, "memory");
    let [nested, flow] = [best(&fx, "egret"), best(&fx, "ibis")];
    assert_eq!(nested["content"], "Body\n\ntags:\n- heron\n- egret\nowner: ops\nmodified: soon\n# for now");
    assert_eq!(
        [&nested["type"], &flow["type"], &flow["content"]],
        ["project", "user", "Body\n\ntags: [ibis, \"a, b\"]"]
    );
    assert_eq!(fx.get("claude/ruled")["content"], "---\nJust prose\n---\nMore");
}

#[test]
fn a_changed_file_updates_its_note_whatever_its_date_says() {
    let fx = Fixture::new();
    for (date, body, expected) in
        [("2023-05-06", "Old", [1, 1, 0]), ("2021-01-01", "New", [0, 1, 0]), ("2021-01-01", "New", [0; 3])]
    {
        fx.write("memory/a.md", format!("---\nmodified: {date}\n---\n{body}"));
        assert_eq!(changes(&import(&fx, "memory")), expected);
        assert_eq!(fx.get("claude/a")["content"], body);
    }
}

#[test]
fn the_forks_dialects_give_the_same_notes_and_dates() {
    const THEN: i64 = 1_700_000_000_000;
    let date = "2023-11-14T22:13:20Z";
    let entity = json!({"name": "Ferry", "entityType": "route", "observations": ["Leaves hourly"], "createdAt": date});
    let relation = json!({"from": "Ferry", "to": "Harbour", "relationType": "docks_at"});
    let dialects = [
        lines(&[entity.clone(), relation.clone(), entity.clone()]),
        format!("{:#}", json!({"entities": [entity], "relations": [relation]})),
        json!([entity, relation]).to_string(),
        lines(&[json!({"type": "entity", "data": entity}), json!({"type": "relation", "data": relation})]),
        lines(&[
            json!({"_type": "Entity", "type": "route", "name": "Ferry", "_savedAt": "2024-01-01", "observations": [{"content": "Leaves hourly", "timestamp": THEN}]}),
            json!({"_type": "relation", "source": "Ferry", "target": "Harbour", "type": "docks_at"}),
        ]),
        lines(&[
            json!({"name": "Ferry", "entity_type": "route", "observations": "Leaves hourly", "created_at": 0, "updated_at": THEN / 1000}),
            json!({"from_entity": "Ferry", "to_entity": "Harbour", "relation_type": "docks_at"}),
        ]),
    ];
    for file in dialects {
        let fx = Fixture::new();
        fx.write("memory.jsonl", &file);
        let (report, fact) = (import(&fx, "memory.jsonl"), best(&fx, "hourly"));
        assert_eq!((changes(&report), &report["left_out"]), ([2, 2, 0], &json!([])), "{file}");
        assert_eq!(json!([fact["content"], fact["type"], fact["created_at"]]), json!(["Leaves hourly", "route", THEN]));
        assert_eq!(fx.texts("harbour"), ["Ferry docks at Harbour"]);
    }

    let fx = Fixture::new();
    fx.write("memory.jsonl", entity.to_string());
    assert_eq!(import(&fx, "memory.jsonl")["format"], "mcp-memory");
    fx.write("memory.jsonl", overlay(entity, json!({"tags": ["seasonal", "north"]})).to_string());
    assert_eq!(changes(&import(&fx, "memory.jsonl")), [0, 1, 0]);
    assert_eq!(fx.texts("seasonal"), ["Leaves hourly\n\ntags: seasonal, north"]);
}

#[test]
fn what_has_gone_is_retracted_and_comes_back_with_its_origin() {
    let fx = Fixture::new();
    let holding = |file: String| {
        fx.write("memory.jsonl", file);
        changes(&import(&fx, "memory.jsonl"))
    };
    holding(ferry(&["Leaves hourly"]));
    let built = fx.id("remember", json!({"content": "No need to book", "depends_on": [best(&fx, "hourly")["id"]]}));
    assert_eq!(holding(ferry(&["Leaves daily"]) + "{\"type\": \"ent"), [1, 1, 0], "the torn row may hold it");
    let named = lines(&[json!({"type": "_program", "source": "a fork"})]) + &ferry(&["Leaves daily"]);
    fx.write("memory.jsonl", &named);
    assert_eq!(fx.ok("import", json!({"path": fx.path("app/memory.jsonl"), "dry_run": true}))["retracted"], 1);
    assert_eq!(holding(named), [0, 0, 1]);
    assert_eq!(
        (fx.texts("leaves"), fx.get(&built)["freshness"].clone()),
        (vec!["Leaves daily".into()], json!("stale"))
    );
    assert_eq!(holding(ferry(&["Leaves hourly"])), [1, 0, 1]);
    assert_eq!(
        (fx.texts("leaves"), fx.get(&built)["freshness"].clone()),
        (vec!["Leaves hourly".into()], json!("current"))
    );
}

#[test]
fn what_was_decided_here_or_is_held_elsewhere_stays() {
    let fx = Fixture::new();
    fx.write("memory.jsonl", ferry(&["edited", "shared", "restored", "refused"]));
    fx.write("other.jsonl", ferry(&["shared"]));
    import(&fx, "memory.jsonl");
    import(&fx, "other.jsonl");
    let [edited, restored, refused] = ["edited", "restored", "refused"].map(|word| best(&fx, word)["id"].clone());
    fx.revise(edited.as_str().unwrap(), "edited here");
    fx.ok("retract", json!({ "id": refused }));
    fx.write("memory.jsonl", ferry(&["refused"]));
    assert_eq!(changes(&import(&fx, "memory.jsonl")), [0, 0, 1]);
    fx.ok("restore", json!({ "id": restored }));
    assert_eq!(changes(&import(&fx, "memory.jsonl")), [0; 3]);
    assert_eq!(["edited", "shared", "restored", "refused"].map(|word| fx.texts(word).len()), [1, 1, 1, 0]);
    fx.write("other.jsonl", ferry(&["refused"]));
    assert_eq!(changes(&import(&fx, "other.jsonl")), [0, 0, 1]);
}

#[test]
fn a_renamed_file_leaves_one_note_and_an_emptied_folder_none() {
    let fx = Fixture::new();
    let path = fx.write("memory/old.md", "Tides turn at noon");
    import(&fx, "memory");
    fs::rename(&path, path.with_file_name("new.md")).unwrap();
    assert_eq!((changes(&import(&fx, "memory")), fx.texts("tides").len()), ([1, 1, 1], 1));
    fs::remove_file(path.with_file_name("new.md")).unwrap();
    assert_eq!((changes(&import(&fx, "memory")), fx.texts("tides").len()), ([0, 0, 1], 0));
}

#[test]
fn notes_from_before_origins_were_kept_are_recognised() {
    let fx = Fixture::sqlite();
    let gone = fx.write("memory/gone.md", "Tides turn at noon");
    fx.write("elsewhere/memory/kept.md", "Tides are high in spring");
    fx.write("memory.jsonl", ferry(&["Leaves hourly", "Takes bicycles"]));
    fx.write("other.jsonl", ferry(&["Leaves from the north pier"]));
    for path in ["memory", "elsewhere", "memory.jsonl", "other.jsonl"] {
        import(&fx, path);
        fx.advance(1);
    }
    rusqlite::Connection::open(fx.path("data/keepsake.db"))
        .unwrap()
        .execute("DELETE FROM imported_records", [])
        .unwrap();
    fs::remove_file(gone).unwrap();
    fx.write("memory.jsonl", ferry(&["Takes bicycles"]));
    assert_eq!(["memory", "memory.jsonl"].map(|path| changes(&import(&fx, path))), [[0, 0, 1]; 2]);
    assert_eq!([fx.texts("tides"), fx.texts("leaves")], [["Tides are high in spring"], ["Leaves from the north pier"]]);
}

fn export(fx: &Fixture, ids: &[&str], relations: Value) -> Value {
    let row =
        |id: &&str| json!({"sync_id": id, "title": id, "content": id, "project": "app", "created_at": "2023-01-02"});
    fx.write(
        "export.json",
        json!({"observations": ids.iter().map(row).collect::<Vec<_>>(), "relations": relations}).to_string(),
    );
    import(fx, "export.json")
}

#[test]
fn an_unrelated_export_at_the_same_path_retracts_nothing() {
    let fx = Fixture::new();
    let retracted = [&["ash", "elm"][..], &["oak", "yew"], &["oak", "yew"], &["oak"]]
        .map(|ids| changes(&export(&fx, ids, json!([])))[2]);
    assert_eq!(retracted, [0, 0, 0, 1]);
    assert_eq!(["ash", "elm", "oak", "yew"].map(|id| fx.texts(id).len()), [1, 1, 1, 0]);
}

#[test]
fn a_relation_that_was_removed_on_either_side_stays_away() {
    let fx = Fixture::new();
    let verdict = |id: &str, loser: &str| json!({"sync_id": id, "source_id": "ash", "target_id": loser, "relation": "supersedes"});
    let trees = ["ash", "elm", "oak"];
    export(&fx, &trees, json!([verdict("here", "elm"), verdict("there", "oak")]));
    fx.ok("graph_apply", json!({"commands": [{"type": "edge.retract", "edge_id": "here"}]}));
    let report = export(&fx, &trees, json!([verdict("here", "elm")]));
    assert_eq!([&report["relations"], &report["retracted"], &report["forgotten"]], [0, 1, 1]);
    assert_eq!(fx.ok("graph_edges", json!({}))["results"], json!([]));
}

#[test]
fn a_project_that_has_lost_its_last_row_loses_its_note() {
    let fx = Fixture::new();
    let database = rusqlite::Connection::open(fx.path("app/engram.db")).unwrap();
    let rows = "CREATE TABLE observations (sync_id, title, content, project, pinned, updated_at);
        INSERT INTO observations VALUES ('a', 'A', 'Ash', 'app', 1, '2023-01-01'), ('b', 'B', 'Beech', 'wood', 0, NULL);";
    database.execute_batch(rows).unwrap();
    import(&fx, "engram.db");
    fx.ok("pin", json!({"id": "a", "undo": true}));
    let later = "DELETE FROM observations WHERE sync_id = 'b'; UPDATE observations SET content = 'Alder', updated_at = '2023-02-01';";
    database.execute_batch(later).unwrap();
    assert_eq!(changes(&import(&fx, "engram.db")), [0, 1, 1]);
    assert_eq!((fx.get("a").get("pinned"), fx.found("beech", json!({"project": "wood"}))), (None, json!([])));
}

#[test]
fn an_item_that_has_left_a_graph_file_is_retracted_until_it_returns() {
    let fx = Fixture::new();
    for ids in [&["a", "b"][..], &["a"], &["a", "b"]] {
        let item = |id: &&str| json!([id, {"id": id, "scope": "s", "kind": "k", "content": {"text": id}, "author": "a", "source_kind": "observed", "authority": 1}]);
        fx.write("graph.json", json!({"items": ids.iter().map(item).collect::<Vec<_>>(), "edges": []}).to_string());
        import(&fx, "graph.json");
        assert_eq!(each(&fx.ok("graph_query", json!({}))["results"], "id"), json!(ids));
    }
}

#[test]
fn a_folder_whose_name_fits_two_projects_names_both() {
    let fx = Fixture::new();
    let chosen = fx.repository("web_shop");
    fx.repository("web.shop");
    chosen.note("It has a space");
    let root = dunce::canonicalize(fx.path("web_shop")).unwrap();
    let slug = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let file = fx.write(&format!("{slug}/memory/a.md"), "Tides turn at noon");
    let error = fx.try_with_key("import", json!({"path": file.parent()}), None).unwrap_err();
    assert!(["web_shop", "web.shop"].iter().all(|name| error.message().contains(name)), "{error}");

    let named = keepsake_engine::Target::Existing(chosen.space_id());
    fx.call()
        .to(named)
        .run(keepsake_engine::Import { path: file.parent().unwrap().into(), ..Default::default() })
        .unwrap();
    assert_eq!(chosen.texts("tides").len(), 1);
}
