//! Notes that travel with git as documents, and documents that are pinned to code.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, files_under};
use crate::following::{SETTINGS, commit, committed};

fn project() -> Fixture {
    let fx = committed(&[("config.py", SETTINGS)]);
    let note = json!({"id": "port", "title": "Service port", "type": "decision", "content": "It listens on 8080", "files": ["config.py:3-4"]});
    fx.ok("remember", note);
    fx
}

fn share(fx: &Fixture, id: &str) -> Value {
    fx.ok("share", json!({ "ids": [id] }))["documents"][0].take()
}

fn found(fx: &Fixture, question: &str) -> Value {
    each(&json!(fx.evidence(question, json!({}))), "id")
}

fn lint(fx: &Fixture) -> Value {
    each(&fx.docs("lint", json!({}))["findings"], "rule")
}

fn pinned_document(fx: &Fixture, pins: &str) {
    fx.write(
        ".keepsake/memory/ports.md",
        format!("---\nkind: knowledge\nwhen-and-why-to-read: When binding\n{pins}\n---\nThe PORT is fixed.\n"),
    );
}

#[test]
fn a_shared_note_is_given_once_and_a_teammate_has_it_with_no_store() {
    let fx = project();
    let id = share(&fx.at("app/sub"), "port")["id"].take();
    let document = fx.docs("retrieve", json!({ "name": id }));
    assert_eq!(
        [&document["short_form"], &document["frontmatter"]["type"], &document["body"]],
        ["Service port", "decision", "It listens on 8080"]
    );
    assert_eq!((found(&fx, "which port does it listen on"), &fx.get("port")["shared_as"]["id"]), (json!([id]), &id));
    assert_eq!(fx.evidence("port", json!({"type": "decision"}))[0]["shared_as"]["id"], id);
    assert_eq!(fx.evidence("port", json!({}))[0]["title"], "Service port");
    assert_eq!(share(&fx, "port")["outcome"], "unchanged");
    let brief = fx.ok("brief", json!({}));
    assert_eq!((&brief["recent"], each(&brief["documents"], "note")), (&json!([]), json!(["It listens on 8080"])));
    fx.ok("pin", json!({"id": "port"}));
    let brief = fx.ok("brief", json!({}));
    assert_eq!((each(&brief["pinned"], "id"), &brief["documents"]), (json!([id]), &json!([])));

    commit(&fx, "share");
    let teammate = Fixture::new();
    teammate.git(".", &format!("clone --depth 1 file://{} app", keepsake_engine::internal::slashed(&fx.path("app"))));
    let teammate = teammate.at("app");
    assert_eq!((found(&teammate, "service port"), lint(&teammate)), (json!([id]), json!([])));
    teammate.write("config.py", SETTINGS.replace("8080", "9090"));
    assert_eq!(teammate.evidence("service port", json!({}))[0]["file_premises"][0]["state"], "changed");
    assert_eq!(teammate.ok("brief", json!({}))["documents"][0]["file_premises"][0]["state"], "changed");
    assert_eq!(lint(&teammate), json!(["changed-file"]));

    fx.git("app", "checkout HEAD~1");
    assert_eq!(found(&fx, "service port"), json!(["port"]));
}

#[test]
fn whichever_has_changed_since_is_given_and_neither_overwrites_the_other() {
    let fx = project();
    let id = share(&fx, "port")["id"].take();
    fx.revise("port", "It listens on 8080, behind the proxy");
    assert_eq!(found(&fx, "listens"), json!(["port"]));
    assert_eq!(share(&fx, "port")["outcome"], "updated");
    assert_eq!(fx.texts("listens"), ["It listens on 8080, behind the proxy"]);

    fx.docs("move", json!({"name": id, "to": "network/port"}));
    fx.docs("update", json!({"name": "network/port", "body": "A socket is used instead", "rationale": "Review"}));
    assert_eq!(fx.texts("proxy"), ["A socket is used instead"]);
    assert_eq!(share(&fx, "port")["outcome"], "unchanged");
    fx.revise("port", "It listens on a socket");
    assert_eq!(fx.texts("socket").len(), 2);
    assert_eq!(fx.fails("share", json!({"ids": ["port"]})), "version_conflict");
}

#[test]
fn a_pin_that_is_added_later_is_judged_and_a_teammates_pins_and_type_stay() {
    let fx = project();
    fx.write("other.py", "DEBUG = True\n");
    let id = fx.id("remember", json!({"key": "host", "content": "It binds everywhere"}));
    let document = share(&fx, &id)["id"].take();
    fx.ok("remember", json!({"key": "host", "content": "It binds everywhere", "files": ["config.py:3"]}));
    assert_eq!(found(&fx, "binds"), json!([id]));
    assert_eq!((share(&fx, &id)["outcome"].take(), found(&fx, "binds")), (json!("updated"), json!([document])));

    fx.docs("reaffirm", json!({"name": document, "files": ["other.py:1"]}));
    fx.docs("update", json!({"name": document, "frontmatter": {"type": "policy"}, "rationale": "Review"}));
    fx.write("config.py", SETTINGS.replace("0.0.0.0", "::"));
    fx.ok("remember", json!({"key": "host", "content": "It binds everywhere, by IPv6"}));
    share(&fx, &id);
    let matter = fx.docs("retrieve", json!({ "name": document }))["frontmatter"].take();
    assert_eq!(
        (each(&matter["file-pins"], "path"), &matter["type"]),
        (json!(["other.py", "config.py"]), &json!("policy"))
    );
    assert_eq!(lint(&fx), json!([]));

    let twin =
        fx.id("remember", json!({"content": "It binds everywhere, by IPv6", "files": [fx.write("third.py", "A = 1")]}));
    assert_eq!(share(&fx, &twin)["outcome"], "created");
}

#[test]
fn a_task_and_the_brief_say_when_a_note_and_its_document_have_parted() {
    let fx = project();
    let premise = fx.note("The base is five");
    let limit = fx.id("remember", json!({"content": "The limit is ten", "depends_on": [premise]}));
    let [port, limit] = [share(&fx, "port"), share(&fx, &limit)].map(|mut shared| shared["id"].take());
    fx.revise(&premise, "The base is six");
    assert_eq!(fx.ok("brief", json!({}))["out_of_date"][0]["shared_as"]["id"], limit);

    fx.docs("update", json!({"name": port, "body": "It listens on a socket", "rationale": "Review"}));
    fx.act("start", json!({"task_id": "t", "goal": "Find what it listens on"}));
    let ran = fx.act("run", json!({"task_id": "t", "expected_version": 1}));
    assert_eq!(ran["retrieval"]["evidence"][0]["shared_as"]["is_document_changed"], true);
    assert_eq!(fx.act("resume", json!({"task_id": "t"}))["premises"][0]["shared_as"]["id"], port);
}

#[test]
fn a_pin_with_no_hash_keeps_its_meaning_through_edits_and_moves_and_is_not_guessed_in_a_shallow_clone() {
    let fx = committed(&[("config.py", SETTINGS)]);
    pinned_document(&fx, "filePins: [{path: config.py, line: 4}]");
    commit(&fx, "document");
    fx.write("config.py", format!("import re\n{}", SETTINGS.replace("8080", "9090")));
    pinned_document(&fx, "filePins: [{path: config.py, line: 4}, config.py:1]");
    commit(&fx, "both");
    assert_eq!(lint(&fx), json!(["changed-file"]));

    let shallow = Fixture::new();
    shallow.git(".", &format!("clone --depth 1 file://{} app", keepsake_engine::internal::slashed(&fx.path("app"))));
    let shallow = shallow.at("app");
    assert_eq!(lint(&shallow), json!(["unchecked-pin", "unchecked-pin"]));
    assert_eq!(shallow.docs_fails("reaffirm", json!({"name": "ports"})), "pin_lost");

    fx.docs("move", json!({"name": "ports", "to": "network"}));
    assert_eq!(fx.docs("reaffirm", json!({"name": "network"}))["file_premises"][0]["text"], "PORT = 9090\n");
    for pins in ["config.py:400-500", ".keepsake"] {
        pinned_document(&fx, &format!("file-pins: {pins}"));
        assert_eq!(lint(&fx), json!(["invalid-pin"]), "{pins}");
    }
}

#[test]
fn nothing_private_or_local_reaches_the_repository() {
    let fx = project();
    let source = fx.id("capture", json!({"content": "A walrus said so", "session_id": "talk-walrus"}));
    let root = dunce::canonicalize(fx.path("app")).unwrap();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let content = format!(
        "See {}, ({}) and `/home/walrus/notes.txt`, C:\\Users\\walrus\\x or ~/clients/walrus. <private>A walrus</private> uses {token}. Edit /etc/hosts and ~/.ssh/config; GET /users/42.",
        root.join("config.py").display(),
        root.with_file_name("walrus").join("plan.md").display(),
    );
    let note = json!({"id": "walrus-1", "title": format!("Set-up {token}"), "content": content, "source_ids": [source], "session_id": "talk-walrus", "author": "walrus", "metadata": {"a": "walrus"}});
    fx.ok("remember", note);
    fx.revise("walrus-1", "A walrus, in words that are not yet private");
    share(&fx, "walrus-1");
    fx.revise("walrus-1", &content);
    let shared = share(&fx, "walrus-1");
    assert_eq!(
        fx.docs("retrieve", json!({"name": shared["id"]}))["body"],
        "See config.py, ([LOCAL PATH]) and `[LOCAL PATH]`, [LOCAL PATH] or [LOCAL PATH]. [REDACTED] uses [REDACTED]. Edit /etc/hosts and ~/.ssh/config; GET /users/42."
    );
    let folder = root.parent().unwrap().file_name().unwrap().to_str().unwrap();
    for file in files_under(&fx.path("app/.keepsake")) {
        let all = format!("{:?} {}", file.file_name(), fs::read_to_string(&file).unwrap());
        assert!(["walrus", "ghp", &source, folder].iter().all(|private| !all.contains(private)), "{all}");
    }
    assert_eq!(found(&fx, "hosts"), json!([shared["id"]]));
}

#[test]
fn a_note_that_should_not_travel_is_refused_and_then_nothing_is_written() {
    let fx = project();
    let premise = fx.note("A premise");
    let refused = [
        fx.id("remember", json!({"content": "I like tabs", "global": true})),
        fx.id("remember", json!({"content": "It follows", "depends_on": [premise]})),
        fx.id("remember", json!({"content": "A freeze", "valid_time": {"until": fx.engine.now() + 1000}})),
        fx.id("remember", json!({"content": "<private>All of it</private>"})),
        fx.id("capture", json!({"content": "A source"})),
        premise.clone(),
    ];
    fx.ok("retract", json!({ "id": premise }));
    for id in refused {
        assert_eq!(fx.fails("share", json!({"ids": ["port", id]})), "invalid_input", "{id}");
    }
    assert_eq!(fx.fails("share", json!({"ids": ["port", "absent"]})), "memory_not_found");
    assert!(!fx.path("app/.keepsake").exists());
}

#[test]
fn two_people_who_share_notes_of_one_title_merge_without_conflict() {
    let fx = project();
    fx.git("app", "checkout -b ours");
    let other = Fixture::new();
    other.git(".", &format!("clone {} app", fx.path("app").display()));
    let other = other.at("app");
    other.ok("remember", json!({"id": "port", "title": "Service port", "content": "Health checks use 8081"}));
    for person in [&fx, &other] {
        share(person, "port");
        commit(person, "share");
    }
    fx.git("app", &format!("pull --no-rebase --no-edit {} ours", other.path("app").display()));
    assert_eq!((fx.texts("service port").len(), lint(&fx)), (2, json!([])));
}

#[test]
fn a_document_is_flagged_once_until_it_is_reaffirmed() {
    let fx = project();
    let id = share(&fx, "port")["id"].take();
    fx.write("config.py", format!("import re\n{}", SETTINGS.replace("8080", "9090")));
    let finding = fx.docs("lint", json!({}))["findings"][0].take();
    assert!(finding["severity"] == "error" && finding["error"].as_str().unwrap().starts_with("config.py has changed"));
    assert_eq!(fx.docs("list", json!({"changed_files": true}))["data"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&fx.ok("list", json!({"changed_files": true}))["results"], &fx.ok("brief", json!({}))["out_of_date"]),
        (&json!([]), &json!([]))
    );
    assert!(fx.get(id.as_str().unwrap())["file_premises"][0]["diff"].as_str().unwrap().contains("+PORT = 9090"));

    let again =
        fx.docs("reaffirm", json!({"name": id, "body": "It listens on 9090<private>, says a walrus</private>"}));
    assert!(!again.to_string().contains("walrus"));
    assert_eq!(
        [&again["frontmatter"]["file-pins"][0]["lines"], &again["file_premises"][0]["text"]],
        ["4-5", "HOST = \"0.0.0.0\"\nPORT = 9090\n"]
    );
    assert_eq!(lint(&fx), json!([]));
    assert_eq!(fx.docs("reaffirm", json!({ "name": id }))["revision"], again["revision"]);
    fs::remove_file(fx.path("app/config.py")).unwrap();
    assert_eq!(fx.docs_fails("reaffirm", json!({ "name": id })), "pin_lost");
}

#[test]
fn a_pin_that_is_written_by_hand_means_the_code_as_it_was_when_the_pin_was_committed() {
    for pins in [
        "file-pins: config.py:4",
        "File_Pins: [./config.py#L3-L4]",
        "file-pins:\n\n  - config.py # All of it",
        "file-pins:\r\n- Path: config.py\r\n  Lines: 4",
    ] {
        let fx = committed(&[("config.py", SETTINGS)]);
        pinned_document(&fx, pins);
        assert_eq!(lint(&fx), json!(["unchecked-pin"]), "{pins}");
        commit(&fx, "document");
        fx.write("config.py", format!("import re\n{SETTINGS}"));
        assert_eq!(lint(&fx), json!([]), "{pins}");

        fx.write("config.py", format!("import re\n{}", SETTINGS.replace("8080", "9090")));
        commit(&fx, "port");
        // Another edit of the document is no check of it.
        fx.docs("update", json!({"name": "ports", "body": "The PORT is fixed, you know.", "rationale": "Tone"}));
        commit(&fx, "tone");
        assert_eq!(lint(&fx), json!(["changed-file"]), "{pins}");
        assert_eq!(fx.get("doc:ports")["file_premises"][0]["commits"][0]["subject"], "port");
        fx.docs("reaffirm", json!({"name": "ports"}));
        assert_eq!(lint(&fx), json!([]), "{pins}");
        fx.write("config.py", SETTINGS.replace("8080", "7070"));
        assert_eq!(lint(&fx), json!(["changed-file"]), "{pins}");
    }
}

#[test]
fn a_pin_that_cannot_be_read_is_a_fault_and_shows_nothing_from_outside() {
    let fx = committed(&[("config.py", SETTINGS), (".gitignore", ".env\n")]);
    fx.write(".env", "WALRUS=1\n");
    for pins in ["../outside", "/etc/hosts", "config.py:4-3", "config.py: 4", "{path: config.py, lines: many}", "7"] {
        pinned_document(&fx, &format!("file-pins:\n- {pins}"));
        assert_eq!(lint(&fx), json!(["invalid-pin"]), "{pins}");
        assert_eq!(fx.docs_fails("reaffirm", json!({"name": "ports"})), "invalid_file");
    }
    pinned_document(&fx, "file-pins:\n- {path: .env, lines: 1, hash: ab, blob: HEAD}");
    assert!(!fx.get("doc:ports").to_string().contains("WALRUS"));
}
