//! Files in working trees that are sparse, nested, or under rules that ignore them.

use std::fs;

use keepsake_engine::{Add, LinkSpace, Target};
use serde_json::{Value, json};

use crate::fixture::{Fixture, each};

fn committed(fx: &Fixture, folder: &str, files: &[(&str, &str)]) -> Fixture {
    fx.repository(folder);
    for (path, text) in files {
        fx.write(&format!("../{folder}/{path}"), text);
    }
    fx.git(folder, "add --force .");
    fx.git(folder, "commit -m files");
    fx.at(folder)
}

fn premises(fx: &Fixture, question: &str) -> Value {
    fx.evidence(question, json!({}))[0]["file_premises"].clone()
}

fn pin(fx: &Fixture, content: &str, file: &str) -> String {
    fx.id("remember", json!({"content": content, "files": [file]}))
}

#[test]
fn files_outside_a_sparse_checkout_are_not_missing() {
    let fx = committed(&Fixture::new(), "app", &[("web/page.md", "walrus"), ("db/größe.md", "narwhal")]);
    fx.add("");
    let id = pin(&fx, "Sizes are metric", "db/größe.md");
    fx.git("app", "sparse-checkout set --sparse-index web");
    assert_eq!([premises(&fx, "metric"), premises(&fx, "narwhal")], [Value::Null, Value::Null]);
    assert_eq!(fx.add("")["files_removed"], 0);
    fx.ok("reaffirm", json!({"id": id, "expected_version": 1, "dependency_versions": {}}));
    assert_eq!(each(&fx.get(&id)["file_pins"], "path"), json!(["db/größe.md"]));

    fs::remove_file(fx.path("app/web/page.md")).unwrap();
    assert_eq!(each(&premises(&fx, "walrus"), "state"), json!(["missing"]));
    fx.git("app", "rm --sparse db/größe.md");
    assert_eq!(each(&premises(&fx, "metric"), "state"), json!(["missing"]));
    assert_eq!(fx.add("")["files_removed"], 2);
}

#[test]
fn a_tracked_file_is_not_ignored() {
    let rules = [(".gitignore", "*.gen\nout/\n"), (".ignore", "big.gen\n")];
    let files = [("a.gen", "walrus a"), ("out/b.md", "walrus b"), ("big.gen", "walrus"), ("out/.hidden", "walrus")];
    let fx = committed(&Fixture::new(), "app", &[&rules[..], &files].concat());
    fx.write("loose.gen", "walrus");
    fx.write("out/loose.md", "walrus");
    assert_eq!(fx.add("")["files_added"], 2);
    assert_eq!(fx.add("")["files_unchanged"], 2);
    pin(&fx, "It is generated", "out/b.md");
    assert_eq!(each(&premises(&fx, "generated"), "state"), json!(["current"]));
    assert_eq!(fx.fails("remember", json!({"content": "x", "files": ["loose.gen"]})), "invalid_file");
}

#[test]
fn a_repository_that_ignores_everything_owns_only_what_it_keeps() {
    let fx = Fixture::new();
    committed(&fx, "app", &[(".gitignore", "\u{feff}*\r\n!/new/\r\n!/new/*\r\n"), ("vim/rc", "set number")])
        .note("Use vim");
    fx.write("new/file", "not yet tracked");
    for (path, text) in [(".gitignore", "*.log"), ("docs/plan.md", "walrus"), ("docs/run.log", "walrus")] {
        fx.write(&format!("jobs/one/{path}"), text);
    }
    let [one, two] = ["app/jobs/one", "app/jobs/two"].map(|folder| fx.at(folder));
    assert_eq!(one.add("jobs/one/docs")["files_added"], 1);
    pin(&one, "The plan is late", "docs/plan.md");
    assert_eq!([one.texts("walrus late vim").len(), two.texts("walrus late vim").len()], [2, 0]);
    for folder in ["app/vim", "app/new"] {
        assert_eq!(fx.at(folder).texts("walrus late vim"), ["Use vim"], "{folder}");
    }
    fx.write("jobs/three/.engram/config.json", r#"{"project_name": "third"}"#);
    assert_eq!(fx.at("app/jobs/three/src").ok("mem_current_project", json!({}))["project"], "third");
}

#[test]
fn a_submodule_is_part_of_its_superproject_until_it_is_linked() {
    let fx = Fixture::new();
    committed(&fx, "gears", &[("gear.md", "walrus")]).note("Gears alone");
    let outer = fx.repository("app");
    fx.git("app", "-c protocol.file.allow=always submodule add ../gears parts/gears");
    fx.git("app", "commit -m gears");
    let inner = fx.at("app/parts/gears");
    pin(&inner, "Gears are brass", "gear.md");
    inner.add("parts/gears");
    assert_eq!(premises(&outer, "brass"), json!([{"path": "parts/gears/gear.md", "state": "current"}]));
    assert_eq!(outer.add("")["files_unchanged"], 1);

    fx.git("app", "worktree add ../unfetched");
    assert_eq!(premises(&fx.at("unfetched"), "brass"), Value::Null);

    inner.call().to(Target::Existing("gears".into())).run(LinkSpace {}).unwrap();
    pin(&inner, "Teeth are square", "gear.md");
    assert_eq!(premises(&fx.at("gears"), "teeth"), json!([{"path": "gear.md", "state": "current"}]));
    assert_eq!([inner.texts("brass").len(), outer.texts("brass").len()], [0, 1]);
    fs::rename(fx.path("app"), fx.path("moved")).unwrap();
    if fs::metadata(fx.path("moved")).unwrap().created().is_ok() {
        assert_eq!(fx.at("moved/parts/gears").texts("teeth").len(), 1);
    }
}

#[test]
fn a_fresh_clone_that_names_its_own_space_adds_nothing_twice() {
    let fx = committed(&Fixture::new(), "app", &[("a.md", "walrus")]);
    fx.add("");
    fx.git("", "clone app copy");
    let add = Add { paths: vec![fx.path("copy")], ..Add::default() };
    assert_eq!(fx.at("copy").call().to(Target::Name("app".into())).run(add).unwrap().files_unchanged, 1);
}
