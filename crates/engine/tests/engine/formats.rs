//! What a release stored must open, whole, in every later one.
//!
//! Each folder in `formats` holds a store, its export, and what reading it gave when it was made. Never change one.
//! After adding a migration, make the next with `NEW_FORMAT=4 cargo test --workspace formats`.

use std::fs;
use std::path::{Path, PathBuf};

use keepsake_engine::{Engine, NewCredential, Options, Request, Target};
use serde_json::{Value, json};

use crate::everything::stock;
use crate::fixture::{Fixture, each};

fn formats() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats")
}

fn read(engine: &Engine, (operation, input): (&str, &Value)) -> Value {
    let request = Request { operation: operation.into(), input: input.as_object().cloned(), ..Request::default() };
    engine.call(Target::Name("app".into())).request(request).unwrap().result
}

fn make(folder: &Path) {
    let fx = Fixture::sqlite();
    stock(&fx, "walrus");
    let token =
        fx.engine.issue_credential(&NewCredential { name: "reader".into(), ..Default::default() }).unwrap().token;
    let mut reads = [
        "spaces",
        "sessions",
        "learn_proposals",
        "assist_jobs",
        "review",
        "graph_query",
        "graph_edges",
        "graph_intents",
        "graph_tasks",
    ]
    .map(|operation| (operation, json!({})))
    .to_vec();
    reads.extend(["tasks", "recipes", "changes"].map(|action| ("workflow", json!({ "action": action }))));
    reads.extend([
        ("workflow", json!({"action": "export_episode", "task_id": "task"})),
        ("checkpoint", json!({"id": "state"})),
        ("get", json!({"id": "talk"})),
        ("graph_history", json!({"id": "left"})),
        ("history", json!({"id": "port"})),
        ("history", json!({"id": "retracted"})),
        ("list", json!({"limit": 100})),
    ]);
    let ids = each(&fx.ok("list", json!({"limit": 100}))["results"], "id");
    reads.extend(ids.as_array().unwrap().iter().map(|id| ("get", json!({ "id": id }))));
    let record = |(operation, input): &(&str, Value)| json!([operation, input, read(&fx.engine, (operation, input))]);
    let reads: String = reads.iter().map(|one| format!("{}\n", record(one))).collect();

    let copied = fx.engine.back_up(&fx.path("store.db"), &|_| {}).unwrap();
    let empty: Vec<_> = copied.tables.iter().filter(|table| table.rows == 0).collect();
    assert!(empty.is_empty(), "stock these too: {empty:?}");
    fs::create_dir_all(folder).unwrap();
    let packed =
        flate2::write::GzEncoder::new(fs::File::create(folder.join("store.db.gz")).unwrap(), Default::default());
    std::io::copy(&mut fs::File::open(fx.path("store.db")).unwrap(), &mut { packed }).unwrap();
    fs::write(folder.join("reads.jsonl"), reads).unwrap();
    fs::write(folder.join("token.txt"), token).unwrap();
    fx.ok("export", json!({"path": folder.join("export.jsonl"), "all": true}));
    for (from, to) in [("memory/ports.md", "ports.md"), ("memory/.history/ports.jsonl", "ports.jsonl")] {
        fs::copy(fx.path(".keepsake").join(from), folder.join(to)).unwrap();
    }
}

/// Later releases may add fields.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(name, then)| now.get(name).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn every_released_format_opens_whole() {
    if let Some(name) = std::env::var_os("NEW_FORMAT") {
        assert!(!formats().join(&name).exists(), "a format's files are never made again");
        make(&formats().join(name));
    }
    let folders: Vec<PathBuf> = fs::read_dir(formats()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let fx = Fixture::new();
        fx.advance(200);
        let mut packed = flate2::read::GzDecoder::new(fs::File::open(folder.join("store.db.gz")).unwrap());
        std::io::copy(&mut packed, &mut fs::File::create(fx.path("old.db")).unwrap()).unwrap();
        let now = fx.engine.now();
        let old = Engine::open(Options::sqlite(fx.path("old.db")).clock(move || now));
        old.copy_to(fx.options(), &|_| {}).unwrap();

        for engine in [&old, &fx.engine] {
            for line in fs::read_to_string(folder.join("reads.jsonl")).unwrap().lines() {
                let (operation, input, then): (String, Value, Value) = serde_json::from_str(line).unwrap();
                let now = read(engine, (&operation, &input));
                assert!(holds(&now, &then), "{operation} {input}\nthen: {then}\nnow:  {now}");
            }
            engine.authenticate(&fs::read_to_string(folder.join("token.txt")).unwrap()).unwrap();
            read(engine, ("remember", &json!({"content": "A newer walrus", "key": "port"})));
            let found =
                read(engine, ("retrieve", &json!({"task": "newer walrus 缓存", "selection": "relevance"}))).to_string();
            assert!(found.contains("café") && found.contains("A newer walrus"));
        }

        let fresh = Fixture::new();
        fresh.ok("import", json!({"path": folder.join("export.jsonl")}));
        assert_eq!(read(&fresh.engine, ("get", &json!({"id": "port"})))["content"], "Second port walrus");
        for (from, to) in [("ports.md", "ports.md"), ("ports.jsonl", ".history/ports.jsonl")] {
            fresh.write(&format!("../.keepsake/memory/{to}"), fs::read(folder.join(from)).unwrap());
        }
        assert!(fresh.docs("history", json!({"name": "ports"})).to_string().contains("create"));
    }
}
