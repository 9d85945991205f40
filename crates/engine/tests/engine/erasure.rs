//! After `forget`, no file of the store holds the text.

use keepsake_engine::Embeddings;
use serde_json::{Value, json};

use crate::everything::stock;
use crate::fixture::{Fixture, each, files_under};
use crate::mock::Mock;

const WORD: &str = "qzjxkv";

fn stocked(mock: &Mock) -> (Fixture, Fixture) {
    let fx = Fixture::sqlite();
    let server =
        fx.another_with(|options| options.long_lived().embeddings(Some(Embeddings::at_endpoint(&mock.url, "m", None))));
    stock(&fx, WORD);
    fx.add_lines("filler.jsonl", (0..200).map(|number| json!({"text": format!("filler {number}")})));
    assert!(!server.texts(WORD).is_empty() && server.ok("graph_query", json!({})).to_string().contains(WORD));
    assert!(!fx.segments_holding(WORD).is_empty());
    (fx, server)
}

#[test]
fn forgetting_each_item_takes_its_text_from_everything_that_used_it() {
    let (fx, server) = stocked(&Mock::embeddings());
    let listed = each(&fx.ok("list", json!({"limit": 1000}))["results"], "id");
    let holds_word = |id: &&Value| fx.get(id.as_str().unwrap()).to_string().contains(WORD);
    let mut ids: Vec<Value> = listed.as_array().unwrap().iter().filter(holds_word).cloned().collect();
    ids.extend(["guide.md", "retracted", "aim", "step"].map(Value::from));
    assert!(ids.len() > 10);
    assert_eq!(fx.ok("forget", json!({ "ids": ids }))["erasure_pending"], false);
    assert_eq!(fx.files_holding(WORD), Vec::<std::path::PathBuf>::new());
    assert!(server.texts(WORD).is_empty() && !server.ok("graph_query", json!({})).to_string().contains(WORD));
    assert!(!server.act("resume", json!({"task_id": "task"})).to_string().contains(WORD));
}

#[test]
fn forgetting_a_space_takes_all_its_text() {
    let (fx, _server) = stocked(&Mock::embeddings());
    fx.ok("forget", json!({"all": true, "expected_generation": fx.ok("space", json!({}))["generation"]}));
    assert_eq!(fx.files_holding(WORD), Vec::<std::path::PathBuf>::new());
}

#[test]
fn a_reader_delays_an_erasure_and_it_is_finished_later() {
    let fx = Fixture::sqlite();
    let id = fx.note(WORD);
    let reader = rusqlite::Connection::open(fx.path("data/keepsake.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM records").unwrap();
    assert_eq!(fx.ok("forget", json!({"ids": [id]}))["erasure_pending"], true);
    assert!(fx.texts(WORD).is_empty());
    reader.execute_batch("COMMIT").unwrap();
    assert!(fx.another().engine.sweep().unwrap());
    assert_eq!(fx.files_holding(WORD), Vec::<std::path::PathBuf>::new());
}

#[test]
fn the_indexes_of_a_replaced_store_go() {
    let old = Fixture::sqlite();
    old.add_lines("chat.jsonl", [json!({ "text": WORD })]);
    assert!(!old.segments_holding(WORD).is_empty());
    let fx = old.restart();
    for file in files_under(&fx.path("data")).iter().filter(|file| file.parent() == Some(&fx.path("data"))) {
        std::fs::remove_file(file).unwrap();
    }
    fx.note("A fresh start");
    assert_eq!(fx.files_holding(WORD), Vec::<std::path::PathBuf>::new());
}
