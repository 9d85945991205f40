//! The `mem_` operations on notes.

use serde_json::json;

use crate::fixture::{Fixture, each};

const MINUTE: i64 = 60_000;

#[test]
fn a_topic_key_upserts_and_the_note_is_an_ordinary_record() {
    let fx = Fixture::new();
    let first =
        fx.ok("mem_save", json!({"title": "Queue", "content": "It runs on Redis", "topic_key": " Infra/Job  Queue "}));
    fx.advance(MINUTE);
    let other = fx.save("Mail", "It goes through the relay", json!({}));
    fx.advance(MINUTE);
    assert_eq!(
        fx.save("Queue", "It runs on Postgres", json!({"topic_key": "infra/job-queue", "type": "decision"})),
        first["id"]
    );
    assert_eq!(
        [fx.detail(&first["id"], "Revisions"), fx.detail(&first["id"], "Created")],
        ["2", "2024-03-10 12:00:00"]
    );
    assert!(fx.ok("history", json!({"id": first["sync_id"]})).to_string().contains("Redis"));
    assert_eq!(fx.texts("queue"), ["It runs on Postgres"]);

    let context = fx.says("mem_context", json!({}));
    let place = |text: String| context.find(&text).unwrap();
    assert!(place(format!("(#{}, topic_key infra/job-queue)", first["id"])) < place(format!("(#{other})")));
    let short = fx.says("mem_context", json!({"max_bytes": 100}));
    assert!(short.len() <= 100 && short.ends_with("[truncated]"));

    fx.note("Invoices are numbered by year");
    let number = fx.found("invoices", json!({}))[0].clone();
    assert!(fx.says("mem_get_observation", json!({ "id": number })).contains("numbered by year"));
}

#[test]
fn a_repeat_is_counted_for_fifteen_minutes_and_keeps_a_new_key() {
    let fx = Fixture::new();
    let id = fx.save("Port", "Staging uses 8443", json!({}));
    assert_eq!(fx.save("Port", "staging  uses 8443", json!({"topic_key": "staging/port"})), id);
    assert_eq!([fx.detail(&id, "Duplicates"), fx.detail(&id, "Topic")], ["2", "staging/port"]);
    fx.advance(16 * MINUTE);
    assert_ne!(fx.save("Port", "Staging uses 8443", json!({})), id);
}

#[test]
fn a_plain_question_is_answered_and_all_stays_strict() {
    let fx = Fixture::new();
    let retry = fx.save("Webhook retries", "Failed webhooks are retried five times", json!({"type": "decision"}));
    let keyed = fx.save("Signing", "Payloads carry an HMAC", json!({"topic_key": "webhook/retries"}));
    let question = "how often do we retry a failed webhook delivery?";
    assert_eq!(fx.found(question, json!({}))[0], retry);
    assert_eq!(fx.found(question, json!({"match_mode": "all"})), json!([]));
    assert_eq!(fx.found("failed webhooks", json!({"match_mode": "all"})), json!([retry]));
    assert_eq!(fx.found("webhook/retries", json!({}))[0], keyed);
    assert_eq!(fx.found("webhook", json!({"type": "decision"})), json!([retry]));
    assert_eq!(
        fx.says("mem_search", json!({"query": "\"zebra\" NEAR("})),
        "No memories found for: \"\"zebra\" NEAR(\""
    );
    let compact = fx.ok("mem_search", json!({"query": "hmac", "response_format": "compact"}));
    assert_eq!(compact["results"][0]["preview"], "Payloads carry an HMAC");
    assert_eq!(fx.fails("mem_search", json!({"query": "x", "match_mode": "most"})), "invalid_input");
}

#[test]
fn private_text_and_credentials_are_stored_from_no_field() {
    let fx = Fixture::new();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    for (round, hidden) in
        ["<PRIVATE>a <private>b</private>\nhunter2</private> end", "<private>never closed hunter2", &token]
            .into_iter()
            .enumerate()
    {
        let (text, session) = (|words: &str| format!("{words} {round} {hidden}"), format!("s{round}"));
        fx.ok("mem_session_start", json!({ "id": session }));
        let saved = fx.ok(
            "mem_save",
            json!({"title": text("Title"), "content": text("Body"), "type": text("kind"), "topic_key": text("key")}),
        );
        assert!(saved["warning"].as_str().unwrap().contains("redacted"));
        let other = fx.save(&format!("Other {round}"), "Words", json!({}));
        fx.ok("mem_update", json!({"id": other, "title": text("New"), "find": "Words", "replace": text("Changed")}));
        let verdict = json!({"memory_id_a": saved["id"], "memory_id_b": other, "relation": "related", "confidence": 1, "reasoning": text("Why")});
        let edge = fx.ok("mem_compare", verdict)["sync_id"].clone();
        fx.ok(
            "mem_judge",
            json!({"judgment_id": edge, "relation": "scoped", "reason": text("Why"), "evidence": text("Seen")}),
        );
        fx.ok("mem_save_prompt", json!({"content": text("Prompt")}));
        fx.ok("mem_session_summary", json!({"content": text("Summary")}));
        fx.ok(
            "mem_capture_passive",
            json!({"content": text("## Learnings\n1. The cache is cold on Mondays"), "source": text("tool")}),
        );
        fx.ok("mem_session_end", json!({"id": session, "summary": text("Done")}));
    }
    let stored = fx.exported().to_lowercase();
    assert!(stored.contains("done 2 [redacted]") && !stored.contains("hunter2") && !stored.contains("a1b2a1b2"));
    assert_eq!(fx.files_holding("hunter2"), [] as [std::path::PathBuf; 0]);
}

#[test]
fn long_content_is_cut_on_a_character_and_the_reply_says_so() {
    let fx = Fixture::new();
    let saved = fx.ok("mem_save", json!({"title": "Long", "observation": "€".repeat(20_000)}));
    assert_eq!(saved["truncation"], json!({"original_bytes": 60_000, "limit_bytes": 50_000, "truncated": true}));
    assert!(saved["result"].as_str().unwrap().contains("truncated to 50000"));
    assert!(fx.says("mem_get_observation", json!({"id": saved["id"]})).contains("€... [truncated]"));
    assert_eq!(fx.fails("mem_save", json!({"title": " ", "content": "x"})), "invalid_input");
    assert_eq!(fx.fails("mem_save", json!({"title": "x", "content": ""})), "invalid_input");
}

#[test]
fn passive_capture_takes_the_last_section_with_items_once() {
    let fx = Fixture::new();
    let content = "## Learnings\n- An earlier section is passed over\n\n### KEY LEARNINGS:\r\n1. **Retries** need a `jitter` of their own\r\n\
                   2) too short\r\n- Bullets give way to numbered items\r\n## Aprendizajes\n\n## Next\n1. This is under another heading";
    assert!(
        fx.says("mem_capture_passive", json!({ "content": content })).ends_with("extracted=1 saved=1 duplicates=0")
    );
    fx.advance(1000 * MINUTE);
    assert!(
        fx.says("mem_capture_passive", json!({ "content": content })).ends_with("extracted=1 saved=0 duplicates=1")
    );
    assert_eq!(fx.texts("retries"), ["Retries need a jitter of their own"]);
    assert_eq!(fx.detail(&fx.found("retries", json!({}))[0], "Tool"), "mcp-passive");
}

#[test]
fn a_save_opens_judgments_and_search_shows_the_verdicts() {
    let fx = Fixture::new();
    let old = fx.save("Session storage uses Redis", "Chosen for speed", json!({}));
    assert_eq!(fx.ok("mem_save", json!({"title": "Mail relay", "content": "Port 25"}))["judgment_required"], false);
    let new = fx.ok("mem_save", json!({"title": "Session storage uses Postgres", "content": "One less server"}));
    assert_eq!(each(&new["candidates"], "id"), json!([old]));
    let search = || fx.says("mem_search", json!({"query": "session storage"}));
    assert!(search().contains(&format!("conflict: contested by #{} (pending)", new["sync_id"].as_str().unwrap())));

    let judged = fx.ok("mem_judge", json!({"judgment_id": new["judgment_id"], "relation": "supersedes"}));
    assert_eq!(judged["relation"]["judgment_status"], "judged");
    assert!(
        search().contains(&format!("superseded_by: #{}", new["id"]))
            && search().contains(&format!("supersedes: #{old}"))
    );
    assert!(!fx.ok("brief", json!({})).to_string().contains("Redis"));

    let verdict = json!({"memory_id_a": old, "memory_id_b": new["id"], "relation": "conflicts_with", "confidence": 0.5, "reasoning": "Both"});
    assert_eq!(fx.ok("mem_compare", verdict)["sync_id"], new["judgment_id"]);
    assert!(search().contains("conflicts: #") && !search().contains("superseded_by"));
    assert_eq!(fx.fails("mem_judge", json!({"judgment_id": "rel-0", "relation": "related"})), "judgment_not_found");
}

#[test]
fn update_keeps_what_is_left_out_and_a_number_survives_a_change_of_scope() {
    let fx = Fixture::new();
    let id = fx.save("Tabs", "Indent with tabs. Always tabs.", json!({"topic_key": "style"}));
    fx.ok("mem_update", json!({"id": id, "find": "tabs", "replace": "spaces", "expected_project": "APP"}));
    assert_eq!(fx.texts("indent"), ["Indent with spaces. Always spaces."]);
    assert_eq!(
        fx.fails("mem_update", json!({"id": id, "title": "x", "expected_project": "other"})),
        "project_mismatch"
    );
    assert_eq!(fx.fails("mem_update", json!({ "id": id })), "invalid_input");

    let elsewhere = fx.at("other");
    fx.ok("mem_update", json!({"id": id, "scope": "personal"}));
    assert_eq!([elsewhere.found("indent", json!({})), fx.found("indent", json!({}))], [json!([id]), json!([id])]);
    fx.ok("mem_update", json!({"id": id, "scope": "project"}));
    assert_eq!([elsewhere.found("indent", json!({})), fx.found("indent", json!({}))], [json!([]), json!([id])]);
    assert_eq!([fx.detail(&id, "Revisions"), fx.detail(&id, "Topic")], ["4", "style"]);
}

#[test]
fn a_soft_delete_hides_and_a_hard_one_erases_and_no_number_is_reused() {
    let fx = Fixture::new();
    let id = fx.save("Vault", "The vault is in Trondheim", json!({}));
    assert_eq!(fx.ok("mem_delete", json!({ "id": id })), format!("Memory #{id} soft-deleted"));
    assert_eq!(fx.found("vault", json!({})), json!([]));
    assert_eq!(fx.fails("mem_get_observation", json!({ "id": id })), "memory_not_found");
    assert!(fx.exported().contains("Trondheim"));
    fx.ok("mem_delete", json!({"id": id, "hard_delete": true}));
    assert!(!fx.exported().contains("Trondheim") && fx.files_holding("Trondheim").is_empty());
    assert_ne!(fx.save("Next", "Another note", json!({})), id);
}

#[test]
fn pins_reviews_and_timelines_change_no_version() {
    let fx = Fixture::new();
    let [first, decision, last] = ["manual", "decision", "manual"].map(|kind| {
        fx.advance(20 * MINUTE);
        fx.save(&format!("A {kind}"), "Some words", json!({ "type": kind }))
    });
    fx.ok("mem_pin", json!({ "id": first }));
    assert!(
        fx.says("mem_context", json!({"compact": true}))
            .contains(&format!("### Pinned\n- [manual] **A manual** (#{first})"))
    );
    fx.ok("mem_unpin", json!({ "id": first }));
    assert!(!fx.says("mem_context", json!({})).contains("Pinned"));
    let timeline = fx.says("mem_timeline", json!({"observation_id": decision, "before": 0}));
    assert!(timeline.contains(&format!("(#{last})")) && !timeline.contains(&format!("(#{first})")));

    let due = || each(&fx.ok("mem_review", json!({"action": "list"}))["observations"], "id");
    assert_eq!(due(), json!([]));
    fx.advance(190 * 24 * 60 * MINUTE);
    assert_eq!(due(), json!([decision]));
    assert_eq!(fx.ok("mem_review", json!({"action": "mark_reviewed", "id": decision}))["state"], "active");
    assert_eq!(due(), json!([]));
    assert_eq!([fx.detail(&first, "Revisions"), fx.detail(&decision, "Revisions")], ["1", "1"]);
}

#[test]
fn a_suggested_key_is_a_family_and_a_slug() {
    let fx = Fixture::new();
    let suggest = |input| fx.ok("mem_suggest_topic_key", input);
    assert_eq!(
        suggest(json!({"type": "bugfix", "title": "N+1 in User List!"})),
        "Suggested topic_key: bug/n-1-in-user-list"
    );
    assert_eq!(suggest(json!({"content": "Otters hold hands"})), "Suggested topic_key: topic/otters-hold-hands");
    assert_eq!(fx.fails("mem_suggest_topic_key", json!({})), "invalid_input");
}

#[test]
fn keys_that_differ_only_in_private_text_do_not_name_one_note() {
    let fx = Fixture::new();
    let [one, two] = ["one", "two"]
        .map(|name| fx.save(name, name, json!({"topic_key": format!("client/<private>{name}</private>")})));
    assert_ne!(one, two);
    assert_eq!(fx.fails("mem_session_start", json!({"id": "<private>x"})), "invalid_input");
}

#[test]
fn a_note_with_a_verdict_keeps_its_scope() {
    let fx = Fixture::new();
    let [old, new] =
        [("Port", "It is 80"), ("Listener", "Now 443")].map(|(title, text)| fx.save(title, text, json!({})));
    let verdict =
        json!({"memory_id_a": new, "memory_id_b": old, "relation": "supersedes", "confidence": 1, "reasoning": "r"});
    fx.ok("mem_compare", verdict);
    assert_eq!(fx.fails("mem_update", json!({"id": new, "scope": "personal"})), "invalid_input");
}
