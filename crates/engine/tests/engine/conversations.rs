//! What a search gives from a space that is full of conversation.

use serde_json::{Value, json};

use crate::fixture::{Fixture, texts};

const QUESTION: &str = "Why are shadow branches deleted after condensation?";
const NOTE: &str =
    "Shadow branches are deleted after condensation, since their checkpoints then live on the metadata branch.";

fn turn(session: impl ToString, author: &str, text: &str) -> Value {
    json!({"session": session.to_string(), "author": author, "text": text})
}

/// More turns than the ranker reads, each with the words of `QUESTION`, and some with their neighbours' help.
fn with_chat() -> Fixture {
    let fx = Fixture::new();
    let turns = (0..150).flat_map(|n| {
        [
            turn(n, "user", &format!("Why are shadow branches deleted after condensation in run{n} of suite{n}?")),
            turn(n, "assistant", &format!("Condensation deleted the shadow branches twice in case{n}, log{n} shows.")),
            turn(n, "user", &format!("The linter dislikes import{n} in module{n}.")),
        ]
    });
    fx.add_lines("chat.jsonl", turns);
    fx
}

#[test]
fn a_note_that_answers_comes_before_any_amount_of_chat() {
    let fx = with_chat();
    let number = fx.save("Shadow branch lifetime", NOTE, json!({}));
    fx.note("Release branches are cut on Mondays, and the linter runs before each is tagged.");
    assert_eq!(fx.texts(QUESTION)[0], NOTE);
    assert_eq!(fx.found(QUESTION, json!({}))[0], number);
    assert_eq!(texts(&fx.evidence(QUESTION, json!({"only_clear": true})))[0], NOTE);
}

#[test]
fn so_do_a_document_and_a_global_note() {
    let fx = with_chat();
    let document = fx.document("memory/shadow-branches.md", NOTE);
    assert!(fx.texts(QUESTION)[0].contains(NOTE));
    std::fs::remove_file(document).unwrap();
    fx.ok("remember", json!({"content": NOTE, "audience": "global"}));
    assert_eq!(fx.texts(QUESTION)[0], NOTE);
}

#[test]
fn a_note_that_only_shares_a_word_is_not_promoted() {
    let fx = with_chat();
    let unrelated = "Release branches are cut on Mondays, and the linter runs before each is tagged.";
    fx.note(unrelated);
    assert!(!fx.texts(QUESTION).contains(&unrelated.to_owned()));
}

#[test]
fn a_note_that_may_answer_keeps_a_place_in_the_reply() {
    let fx = with_chat();
    let note = "A session's checkpoints wait on shadow branches, one for each worktree, until the user commits.";
    fx.note(note);
    let found = fx.texts(QUESTION);
    assert_eq!(found.iter().position(|text| text == note), Some(3), "{found:#?}");
}

#[test]
fn no_hit_only_acknowledges_or_narrates() {
    let fx = Fixture::new();
    let (asked, answered) =
        ("Is the invoice export slow?", "The invoice export scans the whole table, for want of an index.");
    fx.add_lines(
        "chat.jsonl",
        [
            turn("a", "user", asked),
            turn("a", "assistant", "Let me check the invoice export:"),
            turn("a", "assistant", "Good. Now I'll run the invoice export tests."),
            turn("a", "assistant", answered),
            turn("a", "user", "Yes, thanks!"),
            turn("a", "assistant", "No response requested."),
        ],
    );
    let mut found = fx.texts("invoice export");
    found.sort();
    assert_eq!(found, [asked, answered]);
}

#[test]
fn near_copies_are_given_once_and_the_latest_stands_for_them() {
    let fx = Fixture::new();
    let report = |when: &str| {
        format!(
            "The nightly export failed {when} because the archive bucket refused the upload, and the retry queue was drained by hand before anyone was paged."
        )
    };
    let other = "The nightly export is scheduled by cron.";
    let said = [report("again"), report("again"), other.to_owned(), report("today")];
    fx.add_lines("chat.jsonl", said.iter().enumerate().map(|(n, text)| turn(n, "assistant", text)));
    let mut found = fx.texts("nightly export");
    found.sort();
    assert_eq!(found, [&said[3], other]);
}

#[test]
fn notes_that_differ_in_one_value_are_both_given() {
    let fx = Fixture::new();
    for region in ["Frankfurt", "Dublin"] {
        fx.note(&format!(
            "The nightly export of all invoices and credit notes is uploaded to the archive bucket in {region}."
        ));
    }
    assert_eq!(fx.texts("nightly export").len(), 2);
}

#[test]
fn a_refuted_diagnosis_comes_with_where_the_conversation_ended_up() {
    let fx = Fixture::new();
    let (first, last) =
        ("The checkout timeout is caused by a stale DNS cache.", "The real cause was an exhausted connection pool.");
    fx.add_lines(
        "chat.jsonl",
        [
            turn("a", "user", "Orders hang at the last step."),
            turn("a", "assistant", first),
            turn("a", "user", "No, flushing changed nothing."),
            turn("a", "assistant", "Let me look again."),
            turn("a", "assistant", last),
            turn("a", "user", "Please translate the landing page."),
            turn("a", "assistant", "The landing page has a French translation."),
        ],
    );
    let best = &fx.evidence("what caused the checkout timeout?", json!({"max_results": 1}))[0];
    assert_eq!((&best["text"], &best["outcome"]["text"]), (&json!(first), &json!(last)));
    assert_eq!(fx.get(best["outcome"]["id"].as_str().unwrap())["text"], last);
    assert_eq!(fx.evidence("French translation", json!({"max_results": 1}))[0].get("outcome"), None);

    fx.ok("forget", json!({"ids": [best["outcome"]["id"]]}));
    assert!(!json!(fx.evidence("what caused the checkout timeout?", json!({}))).to_string().contains("pool"));
}

#[test]
fn yesterday_is_the_asker_s_and_a_day_with_nothing_is_said() {
    let fx = Fixture::new();
    // It is noon on the 10th in UTC, and one in the morning on the 11th at +13:00.
    let deploys =
        [("alpha", "2024-03-09T05:00:00Z"), ("beta", "2024-03-10T05:00:00Z"), ("gamma", "2024-02-01T05:00:00Z")];
    fx.add_lines("log.jsonl", deploys.map(|(name, time)| json!({"text": format!("deployed {name}"), "time": time})));
    let question = "what was deployed yesterday?";
    assert_eq!(fx.texts(question)[0], "deployed alpha");
    assert_eq!(texts(&fx.evidence(question, json!({"time_zone": "+13:00"})))[0], "deployed beta");
    assert_eq!(fx.fails("retrieve", json!({"task": question, "time_zone": "Mars/Olympus"})), "invalid_input");

    let missed = |task: &str| {
        fx.ok("retrieve", json!({"task": task, "selection": "relevance"}))["diagnostics"]["nothing_from"].clone()
    };
    assert_eq!(missed(question), Value::Null);
    assert_eq!(missed("what was deployed"), Value::Null);
    assert_eq!(missed("what was deployed three days ago?"), "2024-03-07");
    assert_eq!(missed("what was deployed on 4 March?"), "4 March");
}
