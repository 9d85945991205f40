//! The start of an id, in place of all of it.

use keepsake_engine::{Pin, Target};
use serde_json::json;

use crate::fixture::Fixture;

fn fixture() -> Fixture {
    Fixture::new().another_with(|options| {
        let next = std::sync::atomic::AtomicU64::new(0);
        options.ids(move |_| format!("38ab{:03}zzzzzzzzz", next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)))
    })
}

#[test]
fn notes_and_sources_answer_to_the_start_of_their_ids() {
    let fx = fixture();
    let source = fx.id("capture", json!({"content": "The walrus said 8443."}));
    let base = fx.id("remember", json!({"content": "The port is 8443.", "source_ids": [&source[..7]]}));
    let top = fx.id("remember", json!({"content": "Open the firewall.", "depends_on": [&base[..7]]}));
    assert_eq!(fx.get(&base[..7])["source_ids"], json!([source]));
    assert_eq!(fx.get(&top[..8])["depends_on"], json!([base]));
    assert_eq!(fx.get(&source[..7])["id"], source);
    assert_eq!(fx.ok("source_range", json!({"id": &source[..7]}))["id"], source);
    assert_eq!(fx.id("history", json!({"id": &base[..7]})), base);
    assert_eq!(fx.id("retract", json!({"id": &top[..7]})), top);

    let forgotten = fx.ok("forget", json!({"ids": [&source[..7]]}));
    assert_eq!(forgotten["source_ids"], json!([source]));
    assert_eq!(fx.fails("get", json!({"id": &source[..7]})), "memory_not_found");
}

#[test]
fn a_start_that_several_ids_share_names_them_and_changes_nothing() {
    let fx = fixture();
    let own = fx.id("remember", json!({"content": "Of this project."}));
    let global = fx.id("remember", json!({"content": "Of every project.", "global": true}));
    assert_eq!(fx.get(&global[..7])["id"], global);
    for (operation, input) in [("get", json!({"id": "38ab"})), ("forget", json!({"ids": ["38ab"]}))] {
        let error = fx.try_with_key(operation, input, None).unwrap_err();
        assert_eq!(error.code().as_str(), "ambiguous_id");
        assert!(error.message().contains(&own) && error.message().contains(&global), "{error}");
    }
    fx.id("capture", json!({"content": "A source."}));
    fx.ok("forget", json!({"ids": [global]}));
    assert_eq!(fx.fails("retract", json!({"id": "38ab"})), "ambiguous_id");
    assert_eq!(fx.get(&own)["freshness"], "current");
}

#[test]
fn a_whole_name_wins_and_an_id_that_a_caller_worded_is_never_shortened() {
    let fx = fixture();
    let long = fx.id("remember", json!({"content": "Long."}));
    let keyed = fx.id("remember", json!({"content": "Keyed.", "key": &long[..8]}));
    assert_eq!(fx.get(&long[..8])["id"], keyed);

    fx.id("remember", json!({"id": "order-10", "content": "Ten."}));
    assert_eq!(fx.fails("forget", json!({"ids": ["order-1"]})), "memory_not_found");
}

#[test]
fn forget_takes_a_folder_for_a_folder_and_compares_every_id_with_the_global_notes() {
    let fx = fixture();
    let first = fx.id("remember", json!({"id": "first", "content": "Named whole."}));
    let own = fx.id("remember", json!({"id": "20241111-0000-4000-8000-000000000000", "content": "Of this project."}));
    let global = json!({"id": "20242222-0000-4000-8000-000000000000", "content": "Of every project.", "global": true});
    let global = fx.id("remember", global);
    assert_eq!(fx.fails("forget", json!({"ids": [&first, "2024"]})), "ambiguous_id");
    assert_eq!(fx.fails("forget", json!({"ids": [&first, "20242"]})), "memory_not_found");

    fx.write("2024/report.md", "A year's work.");
    fx.add("2024");
    let forgotten = fx.ok("forget", json!({"ids": ["2024"]}));
    assert_eq!((&forgotten["record_ids"], forgotten["source_ids"].as_array().unwrap().len()), (&json!([]), 1));
    assert_eq!(fx.ok("forget", json!({"ids": ["20242"]}))["record_ids"], json!([global]));
    assert_eq!(fx.get(&own)["freshness"], "current");
}

#[test]
fn tasks_and_spaces_answer_to_the_start_of_their_ids() {
    let fx = fixture();
    let note = fx.id("remember", json!({"content": "The port is 8443."}));
    let task = fx.act("start", json!({"goal": "Find the port"}))["task_id"].as_str().unwrap().to_owned();
    assert_eq!(fx.act("resume", json!({"task_id": &task[..10]}))["task_id"], task);
    assert_eq!(fx.ok("forget", json!({"ids": [&task[..10]]}))["task_ids"], json!([task]));

    let elsewhere = fx.engine.call(Target::Name(fx.space_id()[..7].to_owned()));
    elsewhere.run(Pin { id: note, undo: false }).unwrap();
}
