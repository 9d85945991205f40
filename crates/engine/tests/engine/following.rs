//! A pin follows its code through renames and reformatting, says what changed, and is never moved by a guess.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, overlay};
use crate::history::learn;
use crate::talk::Talk;

pub const SETTINGS: &str = "import os\n\nHOST = \"0.0.0.0\"\nPORT = 8080\n\n\ndef retry(job):\n    for attempt in range(3):\n        if job():\n            return True\n    return False\n";
const SERVER: &str = "package app\n\n// Start listens.\nfunc Start(port int) error {\n\tif port == 0 {\n\t\treturn errNoPort\n\t}\n\treturn listen(address(port), defaultTimeout)\n}\n\nfunc Stop(force bool) error {\n\tif force {\n\t\treturn kill()\n\t}\n\treturn drain(defaultTimeout)\n}\n";

pub fn commit(fx: &Fixture, subject: &str) {
    fx.git("app", "add -A");
    fx.git("app", &format!("commit -m {subject}"));
}

pub fn committed(files: &[(&str, &str)]) -> Fixture {
    let fx = Fixture::new().repository("app");
    for (path, text) in files {
        fx.write(path, text);
    }
    commit(&fx, "first");
    fx
}

fn pin(fx: &Fixture, content: &str, files: &[&str]) -> String {
    fx.id("remember", json!({"content": content, "files": files}))
}

fn file(fx: &Fixture, id: &str) -> Value {
    fx.get(id)["file_premises"][0].take()
}

fn reaffirm(fx: &Fixture, id: &str, more: Value) -> Result<Vec<String>, &'static str> {
    let input = overlay(json!({"id": id, "expected_version": fx.get(id)["version"], "dependency_versions": {}}), more);
    fx.try_with_key("reaffirm", input, None).map_err(|error| error.code().as_str())?;
    let pins = fx.get(id).get("file_pins").cloned().unwrap_or(json!([]));
    let pins: Vec<keepsake_engine::FilePin> = serde_json::from_value(pins).unwrap();
    Ok(pins.iter().map(|pin| pin.place()).collect())
}

fn pinned(places: &[&str]) -> Result<Vec<String>, &'static str> {
    Ok(places.iter().map(|place| place.to_string()).collect())
}

#[test]
fn a_renamed_file_is_followed_before_and_after_it_is_committed() {
    let fx = committed(&[("config.py", SETTINGS)]);
    let ids = [pin(&fx, "The PORT is 8080", &["config.py:3-4"]), pin(&fx, "Our PORT is 8080", &["config.py"])];
    let is_at = |path: &str| {
        for id in &ids {
            let file = file(&fx, id);
            assert_eq!([&file["state"], &file["moved_to"]], [&json!("current"), &json!(path)]);
        }
        assert_eq!(fx.evidence("port", json!({ "file": path })).len(), 2);
        assert_eq!(fx.ok("why", json!({"path": format!("{path}:4")}))["notes"].as_array().unwrap().len(), 2);
    };
    fs::rename(fx.path("app/config.py"), fx.path("app/[id].py")).unwrap();
    is_at("[id].py");
    fx.git("app", "add -A");
    is_at("[id].py");
    commit(&fx, "rename");
    is_at("[id].py");
    fs::remove_file(fx.path("app/[id].py")).unwrap();
    fx.write("src/réglages.py", format!("# Settings\n{SETTINGS}"));
    is_at("src/réglages.py");
    commit(&fx, "move");
    is_at("src/réglages.py");
    assert_eq!(reaffirm(&fx, &ids[0], json!({})), pinned(&["src/réglages.py:4-5"]));
}

#[test]
fn a_file_is_followed_though_it_was_renamed_before_its_first_commit_or_mostly_rewritten() {
    let fx = committed(&[("config.py", SETTINGS)]);
    fx.write("server.go", SERVER);
    let (early, rewritten) =
        (pin(&fx, "Start needs a port", &["server.go"]), pin(&fx, "It retries", &["config.py:7-11"]));
    fs::rename(fx.path("app/server.go"), fx.path("app/main.go")).unwrap();
    assert_eq!(file(&fx, &early)["moved_to"], "main.go");
    fs::remove_file(fx.path("app/config.py")).unwrap();
    fx.write("net.py", "import something\n".repeat(40) + SETTINGS);
    commit(&fx, "both");
    assert_eq!([&file(&fx, &early)["moved_to"], &file(&fx, &rewritten)["moved_to"]], ["main.go", "net.py"]);
}

#[test]
fn a_deleted_file_is_not_taken_for_a_copy_that_was_always_there() {
    let fx = committed(&[("dev/config.py", SETTINGS), ("prod/config.py", SETTINGS)]);
    let id = pin(&fx, "In development it retries", &["dev/config.py:7-11"]);
    fs::remove_file(fx.path("app/dev/config.py")).unwrap();
    assert_eq!(file(&fx, &id)["state"], "missing");
    commit(&fx, "drop");
    let file = file(&fx, &id);
    assert_eq!(
        [&file["state"], &file["commits"][0]["subject"], &file["same_at"]],
        ["missing", "drop", "prod/config.py:7-11"]
    );
    assert_eq!(reaffirm(&fx, &id, json!({})), Err("pin_lost"));
}

#[test]
fn spacing_counts_only_where_it_has_meaning() {
    let yaml = "db:\n  pool:\n    size: 5\n  host: a\n";
    let make = "all:\n\tcc main.c\n";
    let in_class: String = SETTINGS.lines().skip(6).map(|line| format!("    {line}\n")).collect();
    for (place, before, after, state) in [
        ("a.go:4-9", SERVER, SERVER.replace('\t', "  ").replace('\n', " \r\n"), "current"),
        ("a.go:4-9", SERVER, SERVER.replace("\n\t", "\n"), "current"),
        ("a.go", SERVER, SERVER.replace('\t', "    "), "current"),
        ("a.py:7-11", SETTINGS, SETTINGS.replace("    ", "\t").replace('\n', "  \n"), "current"),
        ("a.py:7-11", SETTINGS, format!("class Jobs:\n{in_class}"), "current"),
        ("a.py:7-11", SETTINGS, SETTINGS.replace("    return False", "        return False"), "changed"),
        ("a.py:11", SETTINGS, SETTINGS.replace("    return False", "        return False"), "changed"),
        ("a.py", SETTINGS, SETTINGS.replace("    return False", "        return False"), "changed"),
        ("a.yml:2-4", yaml, yaml.replace("  ", "    "), "current"),
        ("a.yml:2-4", yaml, yaml.replace("  host", "    host"), "changed"),
        ("Makefile:1-2", make, make.replace('\t', "    "), "changed"),
        ("a.sh:1-2", "cc \\\n  main.c\n", "cc \\ \n  main.c\n".into(), "changed"),
    ] {
        let fx = Fixture::new();
        let path = place.split(':').next().unwrap();
        fx.write(path, before);
        let id = pin(&fx, "Start, retry() and the rest", &[place]);
        fx.write(path, &after);
        assert_eq!(file(&fx, &id)["state"], state, "{place}\n{after}");
    }
}

#[test]
fn a_change_is_shown_with_the_commits_that_made_it_and_the_store_keeps_none_of_it() {
    let fx = committed(&[("config.py", SETTINGS)]);
    let id = pin(&fx, "It listens on the usual port", &["config.py:3-4"]);
    fx.act("start", json!({"task_id": "t", "goal": "Move the port"}));
    fx.act("run", json!({"task_id": "t", "expected_version": 1}));
    let mut text = SETTINGS.to_owned();
    for (old, new, subject) in
        [("8080", "9090", "port"), ("import os", "import os\nimport re", "imports"), ("0.0.0.0", "::", "host")]
    {
        text = text.replace(old, new);
        fx.write("config.py", &text);
        commit(&fx, subject);
    }
    let changed = file(&fx, &id);
    assert_eq!(changed["diff"], "@@ -3,2 +4,2 @@\n-HOST = \"0.0.0.0\"\n-PORT = 8080\n+HOST = \"::\"\n+PORT = 9090\n");
    assert_eq!((each(&changed["commits"], "subject"), changed.get("uncommitted")), (json!(["host", "port"]), None));
    assert_eq!(fx.act("resume", json!({"task_id": "t"}))["premises"][0]["file_premises"][0], changed);

    // Twice, since git's answer is kept, and then after an edit that it does not cover.
    let in_budget = || fx.evidence("port", json!({}))[0]["file_premises"][0].take();
    let line = json!({"path": "config.py", "state": "changed", "lines": {"from": 3, "to": 4}, "summary": "`PORT = 8080` is now `PORT = 9090`; +2 -2 lines"});
    assert_eq!([in_budget(), in_budget()], [line.clone(), line]);
    fx.write("config.py", text.replace("9090", "7070"));
    fs::write(fx.path("app/.git/keepsake-cache.json"), "{").unwrap();
    assert!(in_budget()["summary"].as_str().unwrap().contains("7070"));
    assert_eq!(file(&fx, &id)["uncommitted"], true);

    let cached = || {
        fx.ok(
            "retrieve_cached",
            json!({"retrieval": {"task": "port", "valid_at": fx.engine.now()}, "cache": "read_write"}),
        )
    };
    assert!(!cached().to_string().contains("fingerprint"));
    assert_eq!(cached()["cache"]["reason"], "validated");
    fx.act("run", json!({"task_id": "t", "expected_version": 3}));
    assert!(fx.files_holding("PORT = ").is_empty() && !fx.exported().contains("PORT = "));
}

#[test]
fn what_git_lacks_is_shown_as_it_is_now_and_found_by_its_edges() {
    let fx = Fixture::new();
    fx.write("config.py", SETTINGS);
    let (port, host) = (pin(&fx, "The port", &["config.py:4"]), pin(&fx, "The host", &["config.py:3"]));
    fx.write("config.py", SETTINGS.replace("import os", "import os\nimport re").replace("8080", "9090"));
    let changed = file(&fx, &port);
    assert_eq!((changed.get("diff"), &changed["text"]), (None, &json!("PORT = 9090\n")));
    assert_eq!(reaffirm(&fx, &port, json!({})), pinned(&["config.py:5"]));

    fx.write("config.py", SETTINGS.replace("HOST = \"0.0.0.0\"", "DEBUG = True"));
    let changed = file(&fx, &host);
    assert_eq!((changed.get("lines_now"), &changed["text"]), (None, &json!("DEBUG = True\n")));
    assert_eq!(reaffirm(&fx, &host, json!({})), Err("pin_lost"));
}

#[test]
fn a_file_that_changed_again_before_it_was_committed_still_gives_a_diff() {
    let fx = committed(&[("README.md", "An app")]);
    fx.write("config.py", SETTINGS);
    let id = pin(&fx, "The port", &["config.py:3-4"]);
    for (text, subject) in [(format!("import re\n{SETTINGS}"), "add"), (SETTINGS.replace("8080", "9090"), "port")] {
        fx.write("config.py", text);
        commit(&fx, subject);
    }
    let changed = file(&fx, &id);
    assert!(changed["diff"].as_str().unwrap().ends_with("-PORT = 8080\n+PORT = 9090\n"));
    assert_eq!(each(&changed["commits"], "subject"), json!(["port"]));
}

#[test]
fn a_secret_is_not_shown_from_the_history_or_from_the_file() {
    let token = |filler: &str| format!("ghp_{}", filler.repeat(9));
    let code = |filler: &str| format!("{SETTINGS}client = connect(\"{}\")\n", token(filler));
    let fx = committed(&[("config.py", &code("a1B2"))]);
    let id = pin(&fx, "The client connects", &["config.py:12"]);
    fx.write("config.py", code("c3D4"));
    let shown = json!([fx.get(&id), fx.evidence("client", json!({})), fx.ok("brief", json!({}))]).to_string();
    let kept = fs::read_to_string(fx.path("app/.git/keepsake-cache.json")).unwrap();
    assert!(shown.contains("connect(") && !shown.contains("ghp_") && !kept.contains("ghp_"), "{shown}");
}

#[test]
fn reaffirm_follows_the_same_code_or_refuses() {
    let stop_first = format!(
        "package app\n\n{}\n{}",
        &SERVER[SERVER.find("func Stop").unwrap()..],
        "func Start(port int, tls bool) error {\n\tcheck(port)\n\treturn listen(address(port), defaultTimeout)\n}\n"
    );
    let without_start = SERVER
        .replace("Start(port int)", "Reload(path string)")
        .replace("port == 0", "path == \"\"")
        .replace("listen(address(port), defaultTimeout)", "read(path)");
    for (place, after, expected) in [
        (
            "a.go:4-9",
            SERVER.replace("package app\n", "package app\n\nimport \"net\"\n").replace("== 0", "<= 0"),
            pinned(&["a.go:6-11"]),
        ),
        ("a.go:3-9", SERVER.replace("\treturn listen", "\tlog(port)\n\treturn listen"), pinned(&["a.go:3-10"])),
        ("a.go:4-9", SERVER.replace("func Start", "func Serve"), pinned(&["a.go:4-9"])),
        ("a.go:4-9", stop_first, pinned(&["a.go:10-13"])),
        ("a.go:4-9", without_start, Err("pin_lost")),
        ("a.go:4-9", format!("package app\n\n{}", &SERVER[SERVER.find("func Stop").unwrap()..]), Err("pin_lost")),
        ("a.go:6", SERVER.replace("return errNoPort", "panic(\"none\")"), Err("pin_lost")),
    ] {
        let fx = committed(&[("a.go", SERVER)]);
        let id = pin(&fx, "How it starts", &[place]);
        fx.write("a.go", &after);
        assert_eq!(reaffirm(&fx, &id, json!({})), expected, "{place}\n{after}");
        assert_eq!(file(&fx, &id)["state"], if expected.is_ok() { "current" } else { "changed" });
    }
}

#[test]
fn of_two_copies_the_one_that_was_pinned_is_judged() {
    let text = "[dev]\nname = \"a\"\ndebug = true\n\n[prod]\nname = \"b\"\ndebug = true\n";
    let fx = committed(&[("app.toml", text)]);
    let (dev, prod) = (pin(&fx, "Dev debugs", &["app.toml:3"]), pin(&fx, "Prod debugs", &["app.toml:7"]));
    fx.write("app.toml", format!("# Stages\n{}", text.replacen("true", "false", 1)));
    assert_eq!([&file(&fx, &dev)["state"], &file(&fx, &prod)["state"]], ["changed", "current"]);
    assert_eq!(reaffirm(&fx, &dev, json!({})), pinned(&["app.toml:4"]));
    assert_eq!(reaffirm(&fx, &prod, json!({})), pinned(&["app.toml:8"]));
}

#[test]
fn a_line_is_not_taken_for_the_same_words_in_other_code() {
    let guard = "def can_delete(user):\n    return False\n";
    for (path, before, after) in [
        ("a.yml", "prod:\n  debug: false\n", "prod:\n  debug: true\ntest:\n  debug: false\n".to_owned()),
        ("a.toml", "[prod]\ndebug = false\n", "[prod]\ndebug = true\n[test]\ndebug = false\n".into()),
        ("a.py", guard, guard.replace("False", "True") + &guard.replace("delete", "ban")),
    ] {
        let fx = committed(&[(path, before)]);
        let id = pin(&fx, "It is off", &[&format!("{path}:2")]);
        fx.write(path, after);
        assert_eq!(file(&fx, &id)["state"], "changed", "{path}");
        assert_eq!(reaffirm(&fx, &id, json!({})), pinned(&[&format!("{path}:2")]));
    }

    let fx = committed(&[("api.yml", "replicas: 3\nimage: api\nport: 80\n")]);
    let ids = ["api.yml:1", "api.yml"].map(|place| pin(&fx, &format!("`replicas` is few in {place}"), &[place]));
    fs::remove_file(fx.path("app/api.yml")).unwrap();
    fx.write("worker.yml", "name: worker\nqueue: jobs\nreplicas: 3\ncpu: 2\n");
    assert_eq!(ids.map(|id| file(&fx, &id)["state"].take()), ["missing"; 2]);
}

#[test]
fn a_function_that_no_bracket_ends_has_changed_when_lines_are_added_to_its_end() {
    let fx = committed(&[("config.py", SETTINGS)]);
    let id = pin(&fx, "It retries", &["config.py:7-11"]);
    fx.write("config.py", format!("{SETTINGS}\n\nlog()\n"));
    assert_eq!(file(&fx, &id)["state"], "current");
    fx.write("config.py", format!("{SETTINGS}    log()\n"));
    assert_eq!(file(&fx, &id)["summary"], "`log()` is new");
    assert_eq!(reaffirm(&fx, &id, json!({})), pinned(&["config.py:7-12"]));
}

#[test]
fn where_no_commit_has_the_pinned_code_the_last_that_changed_it_is_named() {
    let fx = committed(&[("config.py", SETTINGS)]);
    fx.write("config.py", SETTINGS.replace("8080", "9090"));
    let id = pin(&fx, "The port", &["config.py:4"]);
    fx.write("config.py", SETTINGS.replace("8080", "7070"));
    commit(&fx, "port");
    assert_eq!(file(&fx, &id)["last_commit"]["subject"], "port");
}

#[test]
fn an_edit_of_part_of_a_line_or_of_a_short_one_is_judged() {
    for (new, later) in [("random_between(1, base_delay)", "random_between(2, base_delay)"), ("tries = 5", "tries = 9")]
    {
        let fx = Fixture::new();
        let line = |words: &str| format!("wait(first, {words}, last)\n");
        let mut talk = Talk::new("talk", fx.path("app"));
        learn(&fx, talk.user("Please add some jitter to the retries").edit("retry.py", new));
        let state = || fx.evidence("jitter", json!({}))[0].get("file_premises").map(|files| files[0]["state"].clone());
        fx.write("retry.py", line(new));
        assert_eq!(state(), None);
        fx.write("retry.py", line(later));
        assert_eq!(state(), Some(json!("changed")));
    }
}

#[test]
fn a_pin_goes_only_when_that_is_asked() {
    let fx = committed(&[("config.py", SETTINGS), ("a.go", SERVER)]);
    let note = json!({"id": "n", "key": "k", "content": "It starts", "files": ["config.py:3-4", "config.py:7-11", "a.go:4-9"]});
    fx.ok("remember", note);
    assert_eq!(
        reaffirm(&fx, "n", json!({"files": ["config.py:4"]})),
        pinned(&["config.py:7-11", "a.go:4-9", "config.py:4"])
    );
    assert_eq!(reaffirm(&fx, "n", json!({"files": ["config.py:4-7"]})).unwrap().len(), 4);
    reaffirm(&fx, "n", json!({"unpin": ["config.py:4-7"]})).unwrap();
    fs::remove_file(fx.path("app/a.go")).unwrap();
    assert_eq!(reaffirm(&fx, "n", json!({})), Err("pin_lost"));
    assert_eq!(reaffirm(&fx, "n", json!({"unpin": ["b.go"]})), Err("invalid_input"));

    fx.ok("remember", json!({"key": "k", "content": "It starts, in other words"}));
    fx.ok("remember", json!({"corrects": "n", "content": "It starts, in a third way"}));
    assert_eq!(each(&fx.get("n")["file_premises"], "state"), json!(["current", "missing", "current"]));

    fx.write("b.go", "package app\nfunc Boot() {}\n");
    assert_eq!(reaffirm(&fx, "n", json!({"files": ["b.go:2"]})), pinned(&["config.py:7-11", "config.py:4", "b.go:2"]));
    assert_eq!(reaffirm(&fx, "n", json!({"unpin": ["config.py:4", "b.go"]})), pinned(&["config.py:7-11"]));
}

#[test]
fn a_whole_file_is_flagged_for_what_its_note_names() {
    let prose: String = (0..40).map(|line| format!("Paragraph {line} of the handbook.\n")).collect();
    let prose = format!("{prose}Deploys happen on Fridays.\n");
    let json = "{\n  \"name\": \"shop\",\n  \"retries\": 3,\n  \"region\": \"eu-west-1\",\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 4\n}\n";
    for (path, before, note, old, new, state) in [
        ("a.py", SETTINGS, "It listens on 8080", "8080", "9090", "changed"),
        ("a.py", SETTINGS, "It listens on 8080", "range(3)", "range(5)", "current"),
        ("a.py", SETTINGS, "`PORT` is fixed, in a.py", "import os", "import os\nPORT = 1", "changed"),
        ("a.py", SETTINGS, "retry gives up soon", "range(3)", "range(5)", "changed"),
        ("a.py", SETTINGS, "retry gives up soon", "8080", "9090\nA = 1\nB = 2\nC = 3\nD = 4", "current"),
        ("a.py", SETTINGS, "retry gives up soon", "def retry", "def again", "changed"),
        ("a.go", SERVER, "Start needs a port", "errNoPort", "nil", "changed"),
        ("a.go", SERVER, "Start needs a port", "kill()", "Start(0)", "current"),
        ("a.go", SERVER, "Everything waits for defaultTimeout", "drain(defaultTimeout)", "drain(0)", "changed"),
        (
            "A.java",
            "class A {\n  List<U> findAll()\n      throws E {\n    return sorted();\n  }\n}\n",
            "findAll is ordered",
            "sorted",
            "any",
            "changed",
        ),
        (
            "a.rb",
            "def sync\n  go\nrescue Timeout\n  retry\nend\n",
            "`sync` never gives up",
            "retry",
            "raise",
            "changed",
        ),
        (
            "a.sql",
            "CREATE VIEW active_users AS\nSELECT id\nWHERE seen > 30;\n",
            "active_users are recent",
            "30",
            "90",
            "changed",
        ),
        (
            "a.c",
            "typedef struct {\n  int id;\n} user_t;\n",
            "user_t has only an id",
            "id;",
            "id;\n  int age;",
            "changed",
        ),
        ("a.yml", "env:\n- name: LOG_LEVEL\n  value: debug\n", "LOG_LEVEL is verbose", "debug", "error", "changed"),
        ("a.ts", "app.get('/health', () => {\n  ok();\n});\n", "`/health` is cheap", "ok()", "db.ping()", "changed"),
        (
            "a.rb",
            &format!("{prose}has_many :posts, dependent: :destroy\n"),
            "Deleting destroys their posts",
            "destroy",
            "nullify",
            "changed",
        ),
        ("a.json", json, "Retries are few", "\": 3", "\": 9", "changed"),
        ("a.json", json, "We run in eu-west-1", "eu-west-1", "us-east-1", "changed"),
        ("a.json", json, "We run in eu-west-1", "shop", "store", "current"),
        ("a.md", &prose, "Deploys happen on Fridays", "Fridays", "Mondays", "changed"),
        ("a.md", &prose, "Read this first", "Paragraph 7 ", "Section 7 ", "current"),
        ("a.md", &prose, "Read this first", "Paragraph", "Section", "changed"),
        ("a.md", &prose, "Read this first", "Deploys", &prose.replace("Paragraph", "Rule"), "changed"),
    ] {
        // No git is needed.
        let fx = Fixture::new();
        fx.write(path, before);
        let id = pin(&fx, note, &[path]);
        fx.write(path, before.replace(old, new));
        assert_eq!(file(&fx, &id)["state"], state, "{note}: {old} to {new}");
    }
}

#[test]
fn a_note_that_is_reworded_is_judged_by_its_new_words_and_shows_only_what_they_name() {
    let fx = committed(&[("config.py", SETTINGS)]);
    let id = pin(&fx, "It listens on 8080", &["config.py"]);
    fx.write("config.py", SETTINGS.replace("range(3)", "range(5)").replace("import os", "import re"));
    fx.revise(&id, "retry() makes three attempts");
    let diff = file(&fx, &id)["diff"].take().to_string();
    assert!(diff.contains("range(5)") && !diff.contains("import"), "{diff}");
    fx.revise(&id, "HOST is every address");
    assert_eq!(file(&fx, &id)["state"], "current");
}

#[test]
fn pins_of_the_first_release_are_followed_and_explained_from_the_history() {
    let fx = committed(&[("config.py", SETTINGS)]);
    // As that release made them, with a hash and nothing else.
    let lines = json!({"path": "config.py", "lines": {"from": 3, "to": 4}, "hash": "7a7b3514ab4462bf"});
    let whole = json!({"path": "config.py", "hash": "196d4321341b981175911a7a53ce0672"});
    for (id, content, pin) in
        [("lines", "The PORT", &lines), ("port", "A PORT", &whole), ("retry", "retry() is brief", &whole)]
    {
        fx.ok("remember", json!({"id": id, "content": content, "file_pins": [pin]}));
    }
    let states = || ["lines", "port", "retry"].map(|id| file(&fx, id)["state"].take());
    assert_eq!(states(), ["current"; 3]);
    fx.git("app", "mv config.py settings.py");
    fx.write("settings.py", format!("import re\n{}", SETTINGS.replace("8080", "8080 ")));
    commit(&fx, "move");
    assert_eq!(states(), ["current"; 3]);
    fx.write("settings.py", format!("import re\n{}", SETTINGS.replace("8080", "9090")));
    commit(&fx, "port");
    assert_eq!(states(), ["changed", "changed", "current"]);
    assert_eq!(each(&file(&fx, "lines")["commits"], "subject"), json!(["port"]));
    assert_eq!(reaffirm(&fx, "lines", json!({})), pinned(&["settings.py:4-5"]));
}

#[test]
fn a_turn_says_when_what_its_exchange_wrote_has_changed() {
    let fx = Fixture::new().repository("app");
    let [first, second, third] =
        ["const FIRST_LIMIT: u32 = 100;", "const SECOND_LIMIT: u32 = 200;", "const THIRD_LIMIT: u32 = 300;"];
    let path = dunce::canonicalize(fx.path("app")).unwrap().join("limits.rs");
    let call = |id: &str, name: &str, arguments: Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        [
            json!({"role": "assistant", "content": "Let me edit it.", "tool_calls": [{"id": id, "type": "function", "function": function}]}),
            json!({"role": "tool", "tool_call_id": id, "content": "Done"}),
        ]
    };
    let mut records = vec![json!({"role": "user", "content": "Please add the limits for uploads"})];
    records.extend(call("a", "write", json!({"file_path": path, "content": format!("{first}\n{third}\n")})));
    records.extend(call("b", "edit", json!({"file_path": path, "old_string": third, "new_string": second})));
    records
        .push(json!({"role": "assistant", "content": "Uploads are now capped by two constants, one for each tier."}));
    records.push(json!({"role": "user", "content": "What is the capital of Peru, by the way?"}));
    fx.ok("learn", json!({"paths": [fx.write("../talk.json", json!(records).to_string())]}));

    let flags = |question: &str| fx.evidence(question, json!({}))[0].get("file_premises").cloned();
    fx.write("limits.rs", format!("// Limits\n  {first}\n{second}\n"));
    commit(&fx, "limits");
    fx.git("app", "mv limits.rs caps.rs");
    assert_eq!(flags("capped constants tier"), None);
    fx.write("caps.rs", format!("// Limits\n  {first}\n{}\n", second.replace("200", "250")));
    let flagged = flags("capped constants tier").unwrap();
    assert_eq!(flagged[0]["summary"], "it has lost 1 of the 2 lines that this exchange wrote");
    let turn = fx.evidence("capped constants tier", json!({}))[0]["id"].take();
    assert_eq!(fx.get(turn.as_str().unwrap())["file_premises"], flagged);
    assert_eq!(flags("capital Peru"), None);
    fs::remove_file(fx.path("app/caps.rs")).unwrap();
    assert_eq!(flags("capped constants tier").unwrap()[0]["state"], "missing");
}
