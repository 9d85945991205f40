//! Conversations: listed, read, searched by file, exported and forgotten.

use keepsake_engine::internal::SpaceCounts;
use serde_json::{Value, json};

use crate::fixture::{Fixture, each};
use crate::talk::{DAY, FRIDAY, Talk};

const RETRIES: &str = "0193a1b2-7cde-4f00-8abc-0123456789ab";

pub fn learn(fx: &Fixture, talk: &Talk) -> Value {
    fx.ok("learn", json!({"paths": [fx.write(&format!("../history/{}.jsonl", talk.id), talk.text())]}))
}

/// Each entry of a conversation, as a short line.
pub fn read(fx: &Fixture, request: Value) -> Vec<String> {
    let line = |entry: &Value| {
        let (turn, action) = (&entry["turn"], &entry["action"]);
        let line = match action["kind"].as_str() {
            Some("edit") => format!("edit {}", action["path"]),
            Some("command") => format!("run {} {} {}", action["command"], action["ok"], action["error"]),
            Some(_) => format!("commit {} {}", action["hash"], action["subject"]),
            None if entry["narration"].is_object() => format!("narration {}", entry["narration"]["text"]),
            None if turn.is_object() => format!("{}: {}", turn["author"], turn["text"]),
            None => format!("folded {} {}", entry["folded"]["turns"], entry["folded"]["actions"]),
        };
        line.replace('"', "").trim_end_matches(" null").to_owned()
    };
    fx.ok("get", request)["entries"].as_array().unwrap().iter().map(line).collect()
}

fn retries(fx: &Fixture) -> Talk {
    let mut talk = Talk::new(RETRIES, fx.path("app"));
    talk.user("Uploads fail on slow links, so add retries").agent("Let me look at the uploader.");
    talk.edit("src/upload.rs", "let backoff = Duration::from_secs(attempt);").agent("Now let me run the tests.");
    talk.run("cargo test", "Compiling\nerror[E0425]: cannot find value `walrus`", false);
    talk.run("cat > notes.txt <<EOF\nthe narwhal stays in its file\nEOF", "", true).commit("1a2b3c4", "Retry uploads");
    talk.agent("Uploads now back off exponentially, three times.").user("Is three enough for satellites?");
    talk.agent("Three covers a forty second outage.");
    talk
}

fn listed(fx: &Fixture, filters: Value) -> Value {
    each(&fx.ok("sessions", filters)["sessions"], "id")
}

#[test]
fn a_conversation_has_its_title_times_ending_and_deeds() {
    let fx = Fixture::sqlite();
    learn(&fx, &retries(&fx));
    let session = fx.ok("sessions", json!({}))["sessions"][0].take();
    let expected = json!({"id": RETRIES, "title": "Uploads fail on slow links, so add retries", "host": "claude-code",
        "branch": "work", "ending": "completed", "started_at": FRIDAY + 1000, "seen_at": FRIDAY + 14_000, "turns": 6,
        "files": ["src/upload.rs"], "commands": 3, "failed_commands": 1, "commits": [{"hash": "1a2b3c4", "subject": "Retry uploads"}]});
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(session[field], *value, "{field}");
    }
    assert_eq!(
        read(&fx, json!({"id": "0193a1"})),
        [
            "user: Uploads fail on slow links, so add retries",
            "folded 2 0",
            "edit src/upload.rs",
            "run cargo test false error[E0425]: cannot find value `walrus`",
            "run cat > notes.txt <<EOF true",
            "run git commit -a true",
            "commit 1a2b3c4 Retry uploads",
            "assistant: Uploads now back off exponentially, three times.",
            "user: Is three enough for satellites?",
            "assistant: Three covers a forty second outage.",
        ]
    );
    assert!(fx.files_holding("from_secs").is_empty() && fx.files_holding("narwhal").is_empty());
}

#[test]
fn pages_cover_a_conversation_once_and_a_citation_opens_among_its_neighbours() {
    let fx = Fixture::new();
    learn(&fx, &retries(&fx));
    let is_said = |line: &String| !line.starts_with("folded");
    let (mut paged, mut start, mut pages) = (Vec::new(), json!(0), 0);
    while start.is_number() {
        let request = json!({"id": RETRIES, "start": start, "max_bytes": 300});
        start = fx.ok("get", request.clone())["next_start"].take();
        paged.extend(read(&fx, request).into_iter().filter(is_said));
        pages += 1;
    }
    assert!(pages > 2);
    assert_eq!(paged, read(&fx, json!({ "id": RETRIES })).into_iter().filter(is_said).collect::<Vec<_>>());

    let hit = &fx.evidence("exponentially", json!({}))[0];
    assert_eq!(hit["conversation"], "Uploads fail on slow links, so add retries");
    for citation in
        [hit["id"].clone(), hit["ref"].clone(), format!("[{}] assistant, 2024", hit["id"].as_str().unwrap()).into()]
    {
        let around = read(&fx, json!({"id": citation, "around": 1}));
        assert_eq!((around.len(), &around[1][..], &around[3][..8]), (4, "folded 2 5", "user: Is"));
    }
    fx.write("guide.md", "one\ntwo\nthree\n");
    fx.add("guide.md");
    fx.document("memory/ports.md", "Ask first.");
    assert_eq!(fx.get("guide.md:2-2")["text"], "two\n");
    assert_eq!(fx.get("ports:1-9")["id"], "doc:ports");
    assert_eq!(fx.fails("get", json!({"id": "guide.txt:2"})), "memory_not_found");
}

#[test]
fn a_span_of_steps_is_given_with_its_narration_in_place() {
    let fx = Fixture::new();
    learn(&fx, &retries(&fx));
    let span = json!({"id": RETRIES, "start": 1, "end": 4, "narration": true});
    assert_eq!(
        read(&fx, span.clone()),
        ["narration Let me look at the uploader.", "edit src/upload.rs", "narration Now let me run the tests."]
    );
    assert_eq!(fx.ok("get", span)["next_start"], 4);
    assert_eq!(fx.fails("get", json!({"id": RETRIES, "start": 4, "end": 4})), "invalid_input");
    let source = fx.id("capture", json!({"content": "café au lait"}));
    assert_eq!(fx.ok("get", json!({"id": source, "start": 1, "end": 4}))["text"], "af");
}

#[test]
fn conversations_are_found_by_their_words_each_with_its_best_turn() {
    let fx = Fixture::new();
    learn(&fx, &retries(&fx));
    fx.ok("capture", json!({"session": "loose", "content": "An outage of the mail server", "time": FRIDAY - DAY}));
    fx.ok("capture", json!({"content": "A second outage, in no conversation"}));
    let found = fx.ok("sessions", json!({"query": "second outages"}))["sessions"].take();
    assert_eq!(
        (each(&found, "id"), &found[0]["hit"]["text"]),
        (json!([RETRIES]), &json!("Three covers a forty second outage."))
    );
    assert_eq!(listed(&fx, json!({"query": "outage", "until": FRIDAY})), json!(["loose"]));
    assert_eq!(listed(&fx, json!({"query": "outage", "since": FRIDAY})), json!([RETRIES]));
    fx.ok("track_session", json!({"id": "hooked", "request": "Find the airship", "reply": "The Zeppelin is moored."}));
    assert_eq!(listed(&fx, json!({"query": "zeppelin"})), json!(["hooked"]));
}

#[test]
fn conversations_are_found_by_day_file_and_host_whoever_made_them() {
    let fx = Fixture::new();
    learn(&fx, &retries(&fx));
    let mut long = Talk::new("long", fx.path("app"));
    long.at(FRIDAY - 3 * DAY).user("Rename the satellite module").edit("src/space/orbit.rs", "");
    learn(&fx, long.at(FRIDAY + 3 * DAY).user("And its satellite tests").user("[Request interrupted by user]"));
    fx.ok("track_session", json!({"id": "hooked", "host": "codex", "request": "Why is the build slow today?"}));
    fx.advance(1);
    fx.ok("mem_session_start", json!({"id": "named"}));

    let all = fx.ok("sessions", json!({}))["sessions"].take();
    assert_eq!(each(&all, "id"), json!(["named", "hooked", "long", RETRIES]));
    assert_eq!(each(&all, "ending"), json!([null, "unfinished", "interrupted", "completed"]));
    assert_eq!(all[1]["title"], "Why is the build slow today?");
    let day = |start: i64| json!({"since": start, "until": start + DAY});
    assert_eq!(listed(&fx, day(FRIDAY)), json!([RETRIES]));
    assert_eq!(listed(&fx, day(FRIDAY - 3 * DAY)), json!(["long"]));
    assert_eq!(listed(&fx, json!({"host": "Codex"})), json!(["hooked"]));
    assert_eq!(listed(&fx, json!({"file": "./src/upload.rs"})), json!([RETRIES]));
    assert_eq!(listed(&fx, json!({"file": fx.path("app/src/space")})), json!(["long"]));
    assert_eq!(listed(&fx, json!({"file": "src/up"})), json!([]));

    fx.write("src/upload.rs", "fn upload() {}");
    fx.ok("remember", json!({"content": "Satellite links need retries", "files": ["src/upload.rs"]}));
    fx.note("Satellite photos are large");
    let found = crate::fixture::texts(&fx.evidence("satellite", json!({"file": "src/upload.rs"})));
    assert!(
        found.iter().any(|text| text.contains("need retries"))
            && found.iter().any(|text| text.contains("three enough"))
    );
    assert!(!found.iter().any(|text| text.contains("photos") || text.contains("Rename")), "{found:?}");
}

#[test]
fn what_was_done_is_redacted_exported_and_forgotten_with_its_conversation() {
    let (fx, secret) = (Fixture::sqlite(), format!("ghp_{}", "a1B2".repeat(9)));
    let mut talk = retries(&fx);
    talk.run(&format!("deploy --key {secret}"), &format!("error: {secret} has expired"), false);
    talk.record(json!({"type": "custom-title", "customTitle": format!("Quokka uploads {secret}")}));
    learn(&fx, &talk);
    assert!(fx.files_holding(&secret).is_empty());
    let whole = fx.get(RETRIES);
    assert!(whole["conversation"]["title"].as_str().unwrap().starts_with("Quokka uploads"));

    let (copy, old) = (Fixture::new(), fx.write("../old.jsonl", fx.exported()));
    for _ in 0..2 {
        copy.ok("import", json!({ "path": old }));
        assert_eq!(copy.get(RETRIES), whole);
    }

    assert_eq!(fx.ok("forget", json!({"ids": ["0193a1b2"]}))["conversation_ids"], json!([RETRIES]));
    learn(&fx, &talk);
    fx.ok("import", json!({ "path": old }));
    assert_eq!(listed(&fx, json!({})), json!([]));
    std::fs::remove_file(old).unwrap();
    for word in ["Quokka", "walrus", "src/upload.rs", "1a2b3c4"] {
        let holders = fx.files_holding(word);
        assert!(holders.iter().all(|path| path.extension().is_some_and(|kind| kind == "jsonl")), "{word}: {holders:?}");
    }
    copy.ok("import", json!({"path": fx.write("../new.jsonl", fx.exported())}));
    assert_eq!(listed(&copy, json!({})), json!([]));
}

#[test]
fn forgetting_a_turn_takes_its_actions_and_the_title_for_good() {
    let fx = Fixture::new();
    let mut talk = retries(&fx);
    learn(&fx, talk.record(json!({"type": "ai-title", "aiTitle": "Quokka uploads"})));
    let tests = fx.ok("list", json!({"limit": 100}))["results"].take();
    let tests = tests.as_array().unwrap().iter().find(|turn| turn["preview"] == "Now let me run the tests.").unwrap();
    fx.ok("forget", json!({"ids": [tests["id"]]}));
    talk.records.insert(0, json!({"type": "file-history-snapshot"}));
    learn(&fx, talk.user("Thanks, now document it"));
    let session = fx.get(RETRIES)["conversation"].take();
    assert_eq!((&session["commands"], &session["turns"]), (&json!(0), &json!(6)));
    assert_eq!(session["title"], "Uploads fail on slow links, so add retries");
}

#[test]
fn a_command_that_quotes_a_forgotten_turn_goes_with_it() {
    let fx = Fixture::new();
    let mut talk = Talk::new("talk", fx.path("app"));
    talk.user("The door opens with walrus9").agent("That unlocks the staging door.");
    learn(&fx, talk.run("unlock walrus9", "", true).run("open the door", "", true));
    fx.ok("forget", json!({"ids": [fx.get("talk.jsonl:1")["id"]]}));
    learn(&fx, &talk);
    assert_eq!(
        read(&fx, json!({"id": "talk"})),
        ["assistant: That unlocks the staging door.", "run open the door true"]
    );
}

#[test]
fn a_forgotten_conversation_comes_back_from_no_transcript_but_may_go_on() {
    let fx = Fixture::new();
    let mut talk = retries(&fx);
    fx.ok("track_session", json!({"id": RETRIES, "request": "Uploads fail"}));
    fx.ok("forget", json!({"ids": [RETRIES]}));
    let story = format!(
        "<!-- Generated by SpecStory -->\n<!-- Claude Code Session {RETRIES} (x) -->\n_**User (2024-03-01 10:00Z)**_\nUploads fail"
    );
    fx.ok("learn", json!({"paths": [fx.write("story.md", story)]}));
    learn(&fx, &talk);
    assert_eq!(listed(&fx, json!({})), json!([]));
    learn(&fx, talk.at(crate::fixture::START).user("Now the downloads"));
    assert_eq!(read(&fx, json!({ "id": RETRIES })), ["user: Now the downloads"]);
}

#[test]
fn a_citation_that_two_transcripts_share_is_not_guessed_at() {
    let fx = Fixture::new();
    for id in ["a", "b"] {
        fx.ok(
            "learn",
            json!({"paths": [fx.write(&format!("{id}/talk.jsonl"), Talk::new(id, "/gone").user("Hello").text())]}),
        );
    }
    assert_eq!(fx.fails("get", json!({"id": "talk.jsonl:1"})), "ambiguous_id");
}

#[test]
fn a_teammate_sees_what_was_learned_but_not_where_a_conversation_stopped() {
    let fx = Fixture::new();
    learn(&fx, &retries(&fx));
    for id in [RETRIES, "private"] {
        fx.ok("track_session", json!({"id": id, "request": "my own words"}));
    }
    let teammate = fx.principal("teammate");
    fx.grant(&teammate, json!("reader"));
    let teammate = teammate.within(&fx.space_id());
    let seen = teammate.ok("sessions", json!({}));
    assert_eq!(each(&seen["sessions"], "id"), json!([RETRIES]));
    assert!(!format!("{seen}{}", teammate.get(RETRIES)).contains("my own words"));
    assert_eq!(teammate.fails("get", json!({"id": "private"})), "memory_not_found");
}

#[test]
fn learning_again_fills_in_what_the_first_release_stored() {
    let (fx, upgraded) = (Fixture::new(), Fixture::new());
    let mut talk = retries(&fx);
    let path = learn(&fx, &talk)["transcripts"][0]["transcript"].take();
    // It also redacted by other rules, which gave a turn another id.
    let id = fx.evidence("satellites", json!({}))[0]["id"].as_str().unwrap().to_owned();
    let old = crate::talk::as_the_first_release_stored(&fx.exported()).replace(&id, "prompt-0000000000000000");
    upgraded.ok("import", json!({"path": fx.write("../old.jsonl", old)}));
    assert_eq!(listed(&upgraded, json!({})), json!([]));

    let learned = upgraded.ok("learn", json!({"paths": [path]}))["transcripts"][0].take();
    assert_eq!((&learned["sources"], &learned["actions"]), (&json!(0), &json!(5)));
    assert_eq!(read(&upgraded, json!({ "id": RETRIES })), read(&fx, json!({ "id": RETRIES })));

    // What it passed over does not come back with a conversation that was forgotten.
    fx.ok("forget", json!({"ids": [path]}));
    talk.records
        .insert(3, json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Mind the quota"}}));
    assert_eq!(learn(&fx, &talk)["transcripts"][0]["sources"], 0);
}

#[test]
fn activity_counts_notes_and_conversations_by_the_quarter_hour() {
    let fx = Fixture::new();
    learn(&fx, &retries(&fx));
    fx.note("One");
    fx.advance(60_000);
    fx.note("Two");
    fx.advance(DAY);
    fx.note("Three");
    let counted = fx.call().run(SpaceCounts { activity: true }).unwrap();
    let periods: Vec<_> = counted.activity.iter().map(|it| (it.at % 900_000, it.conversations, it.notes)).collect();
    assert_eq!(periods, [(0, 1, 0), (0, 0, 2), (0, 0, 1)]);
}
