use serde_json::{Value, json};

use crate::fixture::{Fixture, each, texts};

fn counts(added: &Value) -> [u64; 4] {
    ["files_added", "files_changed", "files_unchanged", "files_removed"]
        .map(|field| added[field].as_u64().unwrap_or(99))
}

#[test]
fn a_folder_is_walked_as_git_would_and_skips_are_counted() {
    let fx = Fixture::new();
    fx.write(".gitignore", "build/\n");
    fx.write("build/out.txt", "lychee ignored");
    fx.write(".env", "lychee hidden");
    fx.write("logo.png", b"lychee\0binary");
    fx.write("old.txt", b"lychee caf\xe9");
    fx.write("empty.md", "\n");
    fx.write("src/main.rs", "// lychee kept");
    let added = fx.add("");
    assert_eq!(counts(&added), [1, 0, 0, 0]);
    let skipped = &added["skipped"];
    assert_eq!(
        [&skipped["hidden"], &skipped["binary"], &skipped["empty"], &skipped["unreadable"][0]["path"]],
        [&json!(2), &json!(1), &json!(1), &json!("old.txt")]
    );
    assert_eq!(each(&fx.evidence("lychee", json!({})).into(), "ref"), json!(["src/main.rs"]));
    assert_eq!(fx.texts("main.rs"), ["// lychee kept"]);
    assert_eq!(fx.fails("add", json!({"paths": [fx.path("app/old.txt")]})), "invalid_file");
    assert_eq!(fx.fails("add", json!({"paths": [fx.path("app/.env"), fx.path("app/typo")]})), "file_not_found");

    fx.add(".env");
    fx.write(".gitignore", "build/\nsrc/\n");
    assert_eq!(counts(&fx.add("")), [0, 0, 1, 1], "a named file stays, and a newly ignored one goes");
    assert_eq!(fx.texts("lychee"), ["lychee hidden"]);
}

#[test]
fn a_changed_or_deleted_file_leaves_search_and_makes_its_dependents_stale() {
    let fx = Fixture::new();
    fx.write("docs/port.md", "The port is 80\n");
    let gone = fx.write("docs/gone.md", "The port was a secret\n");
    fx.write("docs-old/keep.md", "harbour");
    fx.add("docs-old");
    fx.add("docs");
    let generation = fx.ok("space", json!({}))["generation"].clone();
    assert_eq!(counts(&fx.add("docs")), [0, 0, 2, 0]);
    assert_eq!(fx.ok("space", json!({}))["generation"], generation);

    let old = fx.get("docs/port.md")["id"].clone();
    let note = fx.id("remember", json!({"content": "Open port 80", "source_ids": [old]}));
    fx.write("docs/port.md", "The port is 81\n");
    std::fs::remove_file(gone).unwrap();
    let added = fx.add("docs");
    assert_eq!((counts(&added), &added["records_stale"]), ([0, 1, 0, 1], &json!(1)));
    assert_eq!(fx.texts("port"), ["The port is 81"]);
    assert_eq!(fx.texts("harbour"), ["harbour"]);
    let kept = fx.get(old.as_str().unwrap());
    assert_eq!((&kept["text"], &kept["state"]), (&json!("The port is 80\n"), &json!("superseded")));
    assert_eq!(fx.get(&note)["stale_reason"], json!({"kind": "source_superseded", "source_id": old}));
    assert_eq!(
        fx.ok("history", json!({"id": old}))["versions"][0]["diff"],
        "@@ -1 +1 @@\n-The port is 80\n+The port is 81\n"
    );

    fx.ok("revise", json!({"id": note, "expected_version": 1, "content": "Open port 81", "source_ids": [fx.get("docs/port.md")["id"]]}));
    assert_eq!(fx.get(&note)["freshness"], "current");
}

#[test]
fn a_long_file_gives_several_windows_cited_by_lines() {
    let fx = Fixture::new();
    let line = |number| {
        if [100, 700].contains(&number) { format!("walnut {number}\n") } else { format!("plain line {number}\n") }
    };
    let text: String = (1..=900).map(line).collect();
    fx.write("long.txt", &text);
    fx.add("long.txt");
    let windows = fx.evidence("walnut", json!({}));
    assert_eq!(windows.len(), 2);
    for window in &windows {
        let [from, to] = ["from", "to"].map(|end| window["lines"][end].as_u64().unwrap() as usize);
        assert_eq!(window["text"], text.lines().collect::<Vec<_>>()[from - 1..to].join("\n"));
        assert_eq!(
            fx.ok("get", json!({"id": window["id"], "lines": window["lines"]}))["text"].as_str().unwrap().trim_end(),
            window["text"]
        );
    }
    assert!(
        texts(&fx.evidence("walnut", json!({"source_bytes": 64})))
            .iter()
            .all(|text| text.contains("walnut") && text.len() <= 64)
    );
    assert_eq!(fx.evidence("walnut", json!({"selection": "sources_first"})).len(), 2);
}

#[test]
fn json_lines_read_the_same_however_they_were_saved() {
    let clean = "{\"id\":1,\"text\":\"café one\",\"time\":\"2023-05-08T10:00:00Z\",\"mood\":\"ok\"}\n{\"id\":1,\"text\":\"café two\"}\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spreadsheet = clean.replace("\"text\"", "\"Text \"").replace("2023-05-08T10:00:00Z", "8 May 2023 10:00");
    let windows = format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n\r\n"));
    for saved in [
        clean.trim_end().as_bytes(),
        &utf16,
        spreadsheet.as_bytes(),
        windows.as_bytes(),
        clean.replace('\n', "\r").as_bytes(),
    ] {
        let fx = Fixture::new();
        fx.write("Chat.JSONL", saved);
        assert_eq!(fx.add("Chat.JSONL")["sources_added"], 2);
        let found = fx.evidence("cafe one", json!({}));
        assert_eq!(each(&found.clone().into(), "ref"), json!(["1", "1"]));
        let first = fx.get(found[0]["id"].as_str().unwrap());
        assert_eq!((&first["time"], &first["metadata"]), (&json!(1_683_540_000_000i64), &json!({"mood": "ok"})));
    }
}

#[test]
fn a_bad_line_is_named_and_nothing_of_its_file_is_stored() {
    let fx = Fixture::new();
    for bad in [
        "{\"text\": \"cut",
        "[1]",
        "{\"text\": 5}",
        "{\"text\":\"a\",\"time\":\"01/02/2024\"}",
        "{\"text\":\"a\",\"id\":{}}",
    ] {
        let path = fx.write("bad.jsonl", format!("{{\"text\":\"fig\"}}\n\n{bad}\n"));
        let error = fx.try_with_key("add", json!({"paths": [path]}), None).unwrap_err();
        assert!(error.message().starts_with("bad.jsonl: line 3: "), "{error}");
    }
    fx.write("good.md", "fig tree");
    let added = fx.add("");
    assert_eq!((each(&added["failed"], "path"), &added["sources_added"]), (json!(["bad.jsonl"]), &json!(1)));
    assert_eq!(fx.texts("fig"), ["fig tree"]);
}

#[test]
fn an_edited_transcript_keeps_its_unchanged_lines_and_their_order() {
    let fx = Fixture::new();
    let lines = |texts: &[&str]| texts.iter().map(|text| json!({"text": text, "session": "s"})).collect::<Vec<_>>();
    fx.add_lines("chat.jsonl", lines(&["apple", "banana", "cherry", "damson", "elder"]));
    let elder = fx.evidence("elder", json!({}))[0]["id"].clone();
    assert_eq!(
        fx.add_lines("chat.jsonl", lines(&["apple", "banana", "cherry", "damson", "elder", "apple"]))["sources_added"],
        1
    );

    let added = fx.add_lines("chat.jsonl", lines(&["apple", "blueberry", "cherry", "damson", "elder", "apple"]));
    assert_eq!((&added["sources_added"], &added["sources_superseded"]), (&json!(1), &json!(1)));
    assert_eq!(fx.evidence("elder", json!({}))[0]["id"], elder);
    assert!(fx.texts("banana").is_empty());
    let mut near = fx.texts("blueberry");
    near.sort();
    assert_eq!(near, ["apple", "blueberry", "cherry", "damson"]);
}
