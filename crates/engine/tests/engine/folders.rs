//! What a real folder holds besides prose and code.

use serde_json::json;

use crate::fixture::Fixture;

const PDF: &str = "%PDF-1.4\n1 0 obj << /Title (quince) >> endobj\n%%EOF\n";

fn minified() -> String {
    "function quince(a,b){return a.map(c=>c+b)};".repeat(40)
}

fn image() -> String {
    "iVBORw0KGgoAAAANSUhEUgAAAXcAAAD8CAYAAABw+/mX".repeat(200)
}

fn found(fx: &Fixture, question: &str) -> Vec<String> {
    let evidence = fx.evidence(question, json!({"max_results": 50, "max_bytes": 65536}));
    let mut paths: Vec<String> = evidence.iter().map(|item| item["ref"].as_str().unwrap().into()).collect();
    paths.sort();
    paths.dedup();
    paths
}

#[test]
fn generated_files_and_pdfs_are_skipped_unless_named() {
    let fx = Fixture::new();
    for name in ["Cargo.lock", "web/package-lock.json", "pnpm-lock.yaml", "go.sum", "tiny.min.js"] {
        fx.write(name, "quince");
    }
    fx.write("app-3f2a.js", format!("/*! Licence */\n{}", minified()));
    fx.write("out.js", "quince();\n//# sourceMappingURL=out.js.map\n");
    fx.write("out.js.map", r#"{"version":3,"sources":["quince.ts"],"mappings":"AAAA"}"#);
    fx.write("paper.pdf", PDF);
    fx.write("essay.md", "A quince, once cooked, is sweet; raw, it is not. ".repeat(100));
    fx.write("help.js", format!("const help = \"{}\";", "Peel the quince, then boil it. ".repeat(50)));
    fx.write("icons.css", format!(".quince {{ background: url(data:image/png;base64,{}); }}", image()));
    fx.write("lock.rs", "// quince");
    let skipped = &fx.add("")["skipped"];
    assert_eq!([&skipped["generated"], &skipped["pdf"]], [8, 1]);
    assert_eq!(found(&fx, "quince"), ["essay.md", "help.js", "icons.css", "lock.rs"]);

    fx.add("Cargo.lock");
    assert_eq!(fx.add("")["files_removed"], 0);
    assert_eq!(found(&fx, "quince")[0], "Cargo.lock");
    let error = fx.try_with_key("add", json!({"paths": [fx.path("app/paper.pdf")]}), None).unwrap_err();
    assert!(error.message().contains("PDF") && error.next().contains("pdftotext"), "{error}");
}

#[test]
fn a_stored_file_that_is_now_skipped_is_superseded() {
    let fx = Fixture::new();
    let files = [("app.js", minified()), ("paper.pdf", PDF.into())];
    for (name, _) in &files {
        fx.write(name, "quince");
    }
    fx.add("");
    for (name, content) in &files {
        fx.write(name, content);
    }
    assert_eq!(fx.add("")["sources_superseded"], 2);
    assert!(found(&fx, "quince").is_empty());
}

#[test]
fn a_notebook_is_kept_whole_and_searched_around_its_images() {
    let fx = Fixture::new();
    let cells = json!([
        {"source": ["plot(medlar)"], "outputs": [{"data": {"image/png": image()}}]},
        {"source": ["The sloe ripens late"]},
    ]);
    let notebook = format!("{:#}", json!({"cells": cells}));
    fx.write("fruit.ipynb", &notebook);
    fx.write("only-data.txt", image());
    fx.add("");
    assert_eq!(fx.get("fruit.ipynb")["text"], notebook);
    for word in ["medlar", "sloe"] {
        let hit = &fx.evidence(word, json!({}))[0];
        let text = hit["text"].as_str().unwrap();
        let within = text.lines().position(|line| line.contains(word)).unwrap();
        let line = hit["lines"]["from"].as_u64().unwrap() as usize + within;
        assert!(notebook.lines().nth(line - 1).unwrap().contains(word), "{hit}");
    }
    assert!(fx.texts("fruit.ipynb").iter().all(|text| !text.contains("AAAA")));
}

#[test]
fn json_lines_of_another_shape_are_text_in_a_folder() {
    let fx = Fixture::new();
    fx.write("log.ndjson", "{\"level\":\"info\",\"msg\":\"quince\"}\n");
    fx.write("rows.jsonl", "[\"quince\",\"medlar\"]\n");
    fx.write("set.jsonl", "{\"text\":\"quince\",\"id\":{\"n\":1}}\n");
    fx.write("timed.jsonl", "{\"text\":\"quince\",\"time\":12.5}\n");
    fx.write("turns.jsonl", "\n{\"text\":\"quince\",\"id\":\"ours\"}\n");
    let added = fx.add("");
    assert_eq!((&added["failed"], &added["files_read_as_text"]), (&json!([]), &json!(4)));
    assert_eq!(found(&fx, "quince"), ["log.ndjson", "ours", "rows.jsonl", "set.jsonl", "timed.jsonl"]);

    let error = fx.try_with_key("add", json!({"paths": [fx.path("app/log.ndjson")]}), None).unwrap_err();
    assert!(error.message().contains("line 1") && error.next().contains("--format text"), "{error}");
}
