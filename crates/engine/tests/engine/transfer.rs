use serde_json::{Value, json};

use crate::fixture::{Fixture, claim, overlay};

fn export(fx: &Fixture) -> Value {
    fx.ok("export", json!({"path": fx.path("space.jsonl")}));
    json!({"path": fx.path("space.jsonl")})
}

#[test]
fn a_space_arrives_whole_and_a_second_import_adds_nothing() {
    let from = Fixture::new();
    from.write("guide.md", "old guide");
    from.add("guide.md");
    let cites = from.id("remember", json!({"content": "cites the guide", "source_ids": [from.get("guide.md")["id"]]}));
    from.write("guide.md", "new guide");
    from.add("guide.md");
    from.ok("capture", json!({"content": {"z": 1.5, "a": [null]}, "session_id": "s", "metadata": {"k": 1}}));
    let base = from.id("remember", overlay(claim("app:a", "port", json!(0)), json!({"key": "port"})));
    for version in 1..=70 {
        from.ok(
            "revise",
            json!({"id": base, "expected_version": version, "content": format!("port {version}"), "reason": "why"}),
        );
    }
    let dependent = from.id("remember", json!({"content": "dependent", "depends_on": [base]}));
    let retracted = from.note("retracted");
    from.ok("retract", json!({"id": retracted}));
    let file = export(&from);

    let to = Fixture::new();
    let imported = to.ok("import", file.clone());
    assert_eq!([&imported["sources"], &imported["records"], &imported["versions"]], [3, 4, 74]);
    let body = |fx: &Fixture| {
        let text = std::fs::read_to_string(export(fx)["path"].as_str().unwrap()).unwrap();
        text.lines().skip(1).map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(body(&to), body(&from));
    assert_eq!(
        [&cites, &dependent, &retracted].map(|id| to.get(id)["freshness"].clone()),
        ["stale", "current", "retracted"]
    );
    assert_eq!(to.texts("guide"), ["new guide"]);

    let generation = to.ok("space", json!({}))["generation"].clone();
    assert_eq!(to.ok("import", file)["already_present"], 77);
    assert_eq!(to.ok("space", json!({}))["generation"], generation);
    to.write("guide.md", "new guide");
    assert_eq!(to.add("guide.md")["files_unchanged"], 1);
}

#[test]
fn a_later_export_advances_records_but_overrides_nothing() {
    let (from, to) = (Fixture::new(), Fixture::new());
    let [advanced, diverged, erased] = ["advanced", "diverged", "erased"].map(|text| from.note(text));
    to.ok("import", export(&from));
    let local = to.id("remember", json!({"content": "local", "depends_on": [advanced]}));
    to.ok("forget", json!({"ids": [erased]}));
    let leaning = from.id("remember", json!({"content": "rests on the erased", "depends_on": [erased]}));
    for (fx, id, content) in [(&from, &advanced, "v2"), (&from, &diverged, "theirs"), (&to, &diverged, "ours")] {
        fx.ok("revise", json!({"id": id, "expected_version": 1, "content": content}));
    }

    assert_eq!(to.ok("import", export(&from))["conflicts"], json!([diverged]));
    assert_eq!([&advanced, &diverged].map(|id| to.get(id)["content"].clone()), ["v2", "ours"]);
    assert_eq!(to.get(&local)["freshness"], "stale");
    assert_eq!([erased, leaning].map(|id| to.fails("get", json!({"id": id}))), ["memory_not_found"; 2]);
}

#[test]
fn a_broken_export_imports_nothing_and_export_spares_other_files() {
    let (from, to) = (Fixture::new(), Fixture::new());
    from.note("one");
    from.note("two");
    let whole = std::fs::read_to_string(export(&from)["path"].as_str().unwrap()).unwrap();
    let lines: Vec<&str> = whole.lines().collect();
    let broken = [
        lines[..3].join("\n"),
        [lines[0], lines[2], lines[3]].join("\n"),
        whole[..whole.len() / 2].to_owned(),
        String::new(),
        "{\"text\":\"a\"}".into(),
    ];
    for text in broken {
        assert_eq!(to.fails("import", json!({"path": to.write("broken", &text)})), "invalid_file", "{text}");
    }
    assert_eq!(to.ok("spaces", json!({}))["spaces"], json!([]));
    assert_eq!(from.fails("export", json!({"path": from.write("notes.md", "mine")})), "already_exists");
}
