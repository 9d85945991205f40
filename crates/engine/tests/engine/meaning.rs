//! Search by meaning, with a model behind a mock endpoint.

use keepsake_engine::Embeddings;
use serde_json::{Value, json};

use crate::fixture::{Fixture, each, files_under, texts};
use crate::mock::Mock;

const QUESTION: &str = "why do logins fail";
const ANSWER: &str = "Auth tokens are rejected.";

fn with_model(store: &Fixture, mock: &Mock, name: &str) -> Fixture {
    store.another_with(|options| options.embeddings(Some(Embeddings::at_endpoint(&mock.url, name, None))))
}

fn ask(store: &Fixture, question: &str) -> Value {
    store.ok("retrieve", json!({"task": question, "selection": "relevance"}))
}

fn vector_files(store: &Fixture) -> Vec<std::path::PathBuf> {
    let mut files = files_under(&store.path("data"));
    files.retain(|file| file.parent().unwrap().extension().is_some_and(|kind| kind == "vectors"));
    files
}

fn embedded_texts(mock: &Mock) -> usize {
    mock.seen().concat().matches("filler").count()
}

#[test]
fn every_search_finds_a_note_that_shares_no_word_with_the_question() {
    let (plain, mock) = (Fixture::new(), Mock::embeddings());
    let store = with_model(&plain, &mock, "m");
    let number = store.save("Outage", ANSWER, json!({}));
    store.note("Lunch is at noon.");
    assert_eq!(ask(&plain, QUESTION)["status"], "empty");

    let found = ask(&store, QUESTION);
    assert_eq!(each(&found["evidence"], "why"), json!([{"terms": [], "signals": ["meaning"]}]));
    assert_eq!((found.get("degraded"), store.found(QUESTION, json!({}))), (None, json!([number])));
    assert_eq!(store.ok("graph_retrieve", json!({"question": QUESTION}))["total"], 1);
    assert_eq!(store.found(QUESTION, json!({"match_mode": "all"})), json!([]));
    assert_eq!(ask(&store, "the colour of walruses")["status"], "empty");
}

#[test]
fn a_document_is_found_by_meaning_and_embedded_once() {
    let (plain, mock) = (Fixture::new(), Mock::embeddings());
    let path = plain.document("memory/outage.md", &format!("{ANSWER} filler"));
    plain.document("memory/meals.md", "Lunch is at noon.");
    assert_eq!(ask(&plain, QUESTION)["status"], "empty");
    for _ in 0..2 {
        let found = with_model(&plain, &mock, "m").texts(QUESTION);
        assert!(found.len() == 1 && found[0].contains(ANSWER), "{found:?}");
    }
    assert_eq!(embedded_texts(&mock), 1);
    std::fs::remove_file(path).unwrap();
    assert_eq!(ask(&with_model(&plain, &mock, "m"), QUESTION)["status"], "empty");
}

#[test]
fn an_exact_identifier_beats_meaning_and_filters_still_hold() {
    let mock = Mock::embeddings();
    let store = with_model(&Fixture::new(), &mock, "m");
    let near = store.note(ANSWER);
    store.note("E_LOGINS_42 is raised by the billing job at lunch.");
    assert!(
        store.texts("E_LOGINS_42")[0].contains("billing")
            && store.texts("what is E_LOGINS_42 on logins")[0].contains("billing")
    );
    assert_eq!(store.evidence("signin", json!({"author": "nobody"})).len(), 0);
    store.ok("retract", json!({"id": near, "reason": "fixed"}));
    assert!(!store.texts("signin").contains(&ANSWER.to_owned()));
}

#[test]
fn a_backlog_is_found_by_its_words_and_embedded_once() {
    let (plain, mock) = (Fixture::new(), Mock::embeddings());
    let store = with_model(&plain, &mock, "m");
    store.add_lines("a.jsonl", (0..200).map(|number| json!({"text": format!("filler {number}")})));
    store.note(ANSWER);
    assert!(mock.seen().is_empty(), "a write must not wait for the model");
    let early = ask(&store, "tokens");
    assert_eq!(texts(early["evidence"].as_array().unwrap()), [ANSWER]);
    assert!(early["degraded"][0].as_str().unwrap().contains("137 of 201"), "{early}");

    let later = with_model(&plain, &mock, "m");
    assert_eq!(later.engine.update_embeddings(&|_| {}).unwrap().embedded, 201);
    assert_eq!((store.texts(QUESTION), embedded_texts(&mock)), (vec![ANSWER.to_owned()], 200));

    let other = with_model(&plain, &mock, "another");
    assert_eq!(other.engine.embedding_status().unwrap().embedded, 0);
    other.engine.update_embeddings(&|_| {}).unwrap();
    assert_eq!((vector_files(&store).len(), embedded_texts(&mock)), (1, 400));
    plain.engine.update_embeddings(&|_| {}).unwrap();
    assert!(vector_files(&store).is_empty());
}

#[test]
fn a_server_embeds_in_the_background_and_a_hook_never_does() {
    let (plain, mock) = (Fixture::new(), Mock::embeddings());
    let model = || Some(Embeddings::at_endpoint(&mock.url, "m", None));
    let hook = plain.another_with(|options| options.embeddings(model()).under_deadline());
    hook.note(ANSWER);
    assert!(hook.texts(QUESTION).is_empty() && mock.seen().is_empty());

    let server = plain.another_with(|options| options.embeddings(model()).long_lived());
    (0..40).for_each(|number| drop(server.note(&format!("filler {number}"))));
    let is_done = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        server.engine.embedding_status().unwrap().embedded == 41
    };
    assert!((0..3000).any(is_done));
}

#[test]
fn a_vector_is_erased_with_its_text() {
    let (plain, mock) = (Fixture::new(), Mock::embeddings());
    let store = with_model(&plain, &mock, "m");
    let ids = ["filler one", ANSWER, "filler two"].map(|text| store.note(text));
    assert_eq!(store.texts(QUESTION), [ANSWER]);
    let size = || std::fs::metadata(&vector_files(&store)[0]).unwrap().len();
    let before = size();
    // By a process that has no model.
    plain.ok("forget", json!({"record_ids": [ids[1]]}));
    assert_eq!(size(), before / 4 * 3);
    assert_eq!((store.texts(QUESTION).len(), embedded_texts(&mock)), (0, 2));
    plain.ok("forget", json!({"all": true, "expected_generation": plain.ok("space", json!({}))["generation"]}));
    assert!(vector_files(&store).is_empty());
}

#[test]
fn damaged_vectors_are_made_again() {
    let (plain, mock) = (Fixture::new(), Mock::embeddings());
    ["filler one", "filler two", ANSWER].into_iter().for_each(|text| drop(plain.note(text)));
    with_model(&plain, &mock, "m").texts(QUESTION);
    let file = &vector_files(&plain)[0];
    let sound = std::fs::read(file).unwrap();
    for at in (0..sound.len()).step_by(13) {
        let mut flipped = sound.clone();
        flipped[at] ^= 0x55;
        for damaged in [&flipped[..], &sound[..at]] {
            std::fs::write(file, damaged).unwrap();
            assert_eq!(with_model(&plain, &mock, "m").texts(QUESTION), [ANSWER], "at byte {at}");
        }
    }
}

#[test]
fn vectors_of_another_history_are_not_used() {
    let (plain, mock) = (Fixture::sqlite(), Mock::embeddings());
    plain.note("filler one");
    plain.engine.back_up(&plain.path("backup.db"), &|_| {}).unwrap();
    plain.note(ANSWER);
    with_model(&plain, &mock, "m").texts(QUESTION);
    let (file, options) = (&vector_files(&plain)[0], keepsake_engine::Options::sqlite(plain.path("backup.db")));
    let copy = plain.path("backup.db-index").join(file.parent().unwrap().file_name().unwrap());
    std::fs::create_dir_all(&copy).unwrap();
    std::fs::copy(file, copy.join(file.file_name().unwrap())).unwrap();

    let restored = plain.another_with(|_| options.embeddings(Some(Embeddings::at_endpoint(&mock.url, "m", None))));
    restored.note("Lunch is at noon.");
    assert_eq!((restored.texts(QUESTION).len(), restored.texts("dinner")), (0, vec!["Lunch is at noon.".to_owned()]));
}

#[test]
fn a_broken_model_gives_keyword_results_and_says_so() {
    let plain = Fixture::new();
    plain.note(ANSWER);
    plain.write("model/config.json", "{}");
    plain.write("model/model.safetensors", [0xff; 64]);
    let mocks = [
        Mock::always("429 Busy", "{}"),
        Mock::always("200 OK", json!({"data": []})),
        Mock::always("200 OK", json!({"data": [{"embedding": []}]})),
        Mock::always("200 OK", json!({"data": [{"embedding": ["x"]}]})),
    ];
    let endpoints = mocks.iter().map(|mock| Embeddings::at_endpoint(&mock.url, "m", None));
    for model in endpoints.chain(["nowhere", "app/model"].map(|folder| Embeddings::in_folder(plain.path(folder)))) {
        assert_eq!(model.check().unwrap_err().code().as_str(), "model_failed");
        let store = plain.another_with(|options| options.embeddings(Some(model)));
        let found = ask(&store, "tokens");
        assert!(
            found["status"] == "evidence"
                && found["degraded"][0].as_str().unwrap().starts_with("Searched by words alone")
        );
        assert!(store.says("mem_search", json!({"query": "tokens"})).contains("Warning: Searched by words alone"));
    }
}
