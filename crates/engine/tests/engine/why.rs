//! From lines of code to the conversations that wrote them.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each};
use crate::following::commit;
use crate::history::learn;
use crate::talk::{DAY, Talk};

const RETRY: &str = "fn retry(upload: Upload, attempts: u32) {\n    let pause = Duration::from_secs(1);\n    go();\n    sleep(pause * attempts.pow(2));\n}\n";
const LIMIT: &str = "const LARGEST_UPLOAD: usize = 8 << 20;\n";
const BY_HAND: &str = "const WRITTEN_BY_HAND: bool = true;\n";

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn why(fx: &Fixture, path: &str) -> Value {
    fx.ok("why", json!({ "path": path }))
}

fn writers(fx: &Fixture, path: &str) -> Value {
    each(&why(fx, path)["origins"], "session_id")
}

#[test]
fn lines_lead_to_the_talk_that_wrote_them_through_renames_and_before_a_commit() {
    let fx = Fixture::new().repository("app");
    let talk = |id: &str, days_ago: i64| {
        let mut talk = Talk::new(id, fx.path("app"));
        talk.at(now() - days_ago * DAY - 600_000).user(&format!("Please make the {id} change to the uploader"));
        talk
    };
    let mut retries = talk("retries", 2);
    retries.agent("Shall I retry with a growing pause?").user("yes").agent("Let me edit it.").edit("upload.rs", RETRY);
    learn(
        &fx,
        retries
            .agent("The pause grows with the square of the attempts.")
            .user("Good, now the docs")
            .agent("Written up."),
    );
    // One wrote the same long ago, one only a line of it, and one wrote it after the commit.
    learn(&fx, talk("abandoned", 30).edit("upload.rs", &format!("{RETRY}{BY_HAND}")));
    learn(&fx, talk("passing", 1).edit("upload.rs", "let pause = Duration::from_secs(1);"));
    learn(&fx, talk("later", -1).edit("upload.rs", RETRY));
    fx.write("upload.rs", RETRY.replace("    ", "\t"));
    commit(&fx, "Retry");
    fx.write("upload.rs", format!("{BY_HAND}{RETRY}"));
    commit(&fx, "Flag");
    fx.git("app", "mv upload.rs sender.rs");
    commit(&fx, "Rename");
    learn(&fx, talk("limits", 0).edit("sender.rs", LIMIT).edit("new.rs", LIMIT));
    fx.write("sender.rs", format!("{BY_HAND}{RETRY}{LIMIT}").replace('\n', "\r\n"));
    fx.write("new.rs", LIMIT);

    fx.git("app", "config blame.ignoreRevsFile absent");
    let origins = why(&fx, "sender.rs:2-6")["origins"].take();
    assert_eq!(
        (each(&origins, "session_id"), &origins[0]["lines"]),
        (json!(["retries"]), &json!([{"from": 2, "to": 6}]))
    );
    let said = ["before", "request", "conclusion"].map(|part| origins[0][part]["text"].as_str().unwrap());
    assert_eq!(
        said,
        ["Shall I retry with a growing pause?", "yes", "The pause grows with the square of the attempts."]
    );
    assert_eq!(origins[0]["commit"]["subject"], "Retry");
    for place in ["sender.rs:7", "new.rs:1"] {
        let origins = why(&fx, place)["origins"].take();
        assert_eq!((each(&origins, "session_id"), each(&origins, "commit")), (json!(["limits"]), json!([null])));
    }
    let unknown = why(&fx, "sender.rs:1");
    assert_eq!((&unknown["origins"], each(&unknown["unknown_commits"], "subject")), (&json!([]), json!(["Flag"])));
    assert_eq!(writers(&fx, "sender.rs"), json!(["retries", "limits", "later", "passing", "abandoned"]));
    assert_eq!(writers(&fx.at("app/docs"), "../sender.rs:7"), json!(["limits"]));
    assert_eq!(writers(&fx, "upload.rs").as_array().unwrap().len(), 4);

    std::fs::rename(fx.path("app/sender.rs"), fx.path("app/moved.rs")).unwrap();
    assert_eq!(writers(&fx, "moved.rs:7"), json!(["limits"]));
    std::fs::rename(fx.path("app/moved.rs"), fx.path("app/sender.rs")).unwrap();

    for (path, code) in
        [("sender.rs:99", "invalid_input"), ("sender.rs:3-2", "invalid_input"), ("nothing.rs", "file_not_found")]
    {
        assert_eq!(fx.fails("why", json!({ "path": path })), code, "{path}");
    }
}

#[test]
fn notes_are_those_pinned_where_the_lines_are_now() {
    let fx = Fixture::new();
    fx.write("upload.rs", format!("{RETRY}{LIMIT}"));
    for (content, place) in
        [("On the limit", "upload.rs:6"), ("On the retry", "upload.rs:1-5"), ("On the file", "upload.rs")]
    {
        fx.advance(1);
        fx.ok("remember", json!({"content": content, "files": [place]}));
    }
    fx.write("upload.rs", format!("{LIMIT}{RETRY}fn one() {{}}\nfn two() {{}}\nfn three() {{}}\n"));
    let notes = why(&fx, "upload.rs:1")["notes"].take();
    assert_eq!(crate::fixture::texts(notes.as_array().unwrap()), ["On the limit", "On the file"]);
    assert_eq!(notes[1]["file_premises"][0]["state"], "changed");
    assert_eq!(why(&fx, "upload.rs")["notes"].as_array().unwrap().len(), 3);
}
