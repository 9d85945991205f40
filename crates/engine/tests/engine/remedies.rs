//! Fixes, which take the same failure and the same remedy in several conversations.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each};
use crate::talk::Talk;

/// A command, its output, and whether it passed. The command `EDIT` edits a file.
type Step<'a> = (&'a str, &'a str, bool);

const NO_VITE: Step = ("pnpm build", "Error: Cannot find module 'vite'", false);
const INSTALLING: [Step; 3] = [NO_VITE, ("pnpm install", "", true), ("pnpm build", "built", true)];

fn converse(fx: &Fixture, id: &str, steps: &[Step]) {
    let mut talk = Talk::new(id, fx.path("app"));
    talk.user("Ship it");
    for &(command, output, ok) in steps {
        if command == "EDIT" {
            talk.edit("main.rs", "let port = 80;")
        } else {
            talk.run(command, output, ok)
        };
    }
    fx.write(&format!("../history/{id}.jsonl"), talk.text());
}

fn learn(fx: &Fixture) -> Vec<Value> {
    fx.ok("learn", json!({"paths": [fx.path("history")]}));
    fx.ok("learn_proposals", json!({}))["proposals"].as_array().unwrap().clone()
}

fn titles_after_twice(steps: &[Step]) -> Value {
    let fx = Fixture::new();
    converse(&fx, "one", steps);
    converse(&fx, "two", steps);
    each(&json!(learn(&fx)), "title")
}

#[test]
fn it_is_one_proposal_that_counts_its_conversations_and_keeps_its_verdict() {
    let fx = Fixture::new();
    converse(&fx, "one", &[INSTALLING, INSTALLING].concat());
    assert_eq!(learn(&fx).len(), 0);
    converse(
        &fx,
        "two",
        &[("pnpm build 2>&1 | tail", NO_VITE.1, true), ("ls", "", true), ("pnpm install && pnpm build", "", true)],
    );
    let [first] = &learn(&fx)[..] else { panic!() };
    assert_eq!(
        first["changes"][0]["content"],
        "`pnpm build` failed in 2 conversations with: Error: Cannot find module 'vite'\nIt passed after `pnpm install`."
    );
    for citation in first["citations"].as_array().unwrap() {
        let source = fx.get(citation["source_id"].as_str().unwrap()).to_string();
        assert!(source.contains("Cannot find module") && source.contains("pnpm install"), "{source}");
    }

    converse(&fx, "three", &INSTALLING);
    let [again] = &learn(&fx)[..] else { panic!() };
    assert_eq!(again["id"], first["id"]);
    assert!(again["changes"][0]["content"].as_str().unwrap().contains("in 3 conversations"));

    fx.ok("forget", json!({"ids": ["three"]}));
    let [less] = &learn(&fx)[..] else { panic!() };
    assert!(less["reason"].as_str().unwrap().contains("in 2 conversations"));
    fx.ok("learn_reject", json!({"id": less["id"]}));
    converse(&fx, "four", &INSTALLING);
    assert_eq!(learn(&fx).len(), 0);
}

#[test]
fn a_command_that_passes_in_other_words_is_a_remedy() {
    let cases: [(Step, &str, &str); 7] = [
        (
            ("gh pr diff 8 --stat", "unknown flag: --stat", false),
            "gh pr diff 8 --name-only",
            "`gh pr diff` takes `--name-only`, not `--stat`",
        ),
        (
            ("go test ./e2e", "FAIL app/e2e [setup failed]", false),
            "go test -tags e2e ./e2e",
            "`go test` needs `-tags e2e`",
        ),
        (("npm test", "Error: use pnpm", false), "pnpm test", "Run `pnpm test`, not `npm test`"),
        (("pytest", "zsh: command not found: pytest", false), "uv run pytest", "Run `uv run pytest`, not `pytest`"),
        (
            ("pytest tests", "zsh: command not found: pytest", false),
            "python -m pytest tests",
            "Run `python -m pytest tests`, not `pytest tests`",
        ),
        (
            ("npm run tests", "npm error Missing script: \"tests\"", false),
            "npm run test",
            "Run `npm run test`, not `npm run tests`",
        ),
        (("npm test", "npm error code ENOENT", false), "cd web && npm test", "When `npm test` fails, run `cd web`"),
    ];
    for (failure, passed, title) in cases {
        assert_eq!(titles_after_twice(&[failure, (passed, "ok", true)]), json!([title]));
    }
}

#[test]
fn what_is_no_remedy_is_never_proposed() {
    let failing: Step = ("go test -run TestPay ./shop", "--- FAIL: TestPay", false);
    let again: Step = (failing.0, "ok", true);
    let cases: [&[Step]; 19] = [
        &[("pytest t/test_a.py", "file not found: t/test_a.py", false), ("pytest t/test_b.py", "ok", true)],
        &[("npm run typecheck", "Missing script: typecheck", false), ("npm run lint", "ok", true)],
        &[("git commit -a", "error: hook failed", false), ("HUSKY=0 git commit -a", "", true)],
        &[("ruff check .", "Found 3 errors", false), ("ruff check . --exit-zero", "", true)],
        &[failing, ("git add -A", "", true), again],
        &[("git push", "error: failed to push", false), ("git pull --rebase", "", true), ("git push", "", true)],
        &[failing, again],
        &[failing, ("go test -run TestCart ./shop", "ok", true)],
        &[failing, ("go test -run TestPay ./cart", "ok", true)],
        &[failing, ("go test -v -run TestPay ./shop", "ok", true)],
        &[
            ("pytest tests/test_a.py -x", "FAILED tests/test_a.py::test_file_not_found", false),
            ("pytest tests/test_b.py -x", "ok", true),
        ],
        &[("cargo test --all --locked", "error: test failed", false), ("cargo test --all --locked parser", "ok", true)],
        &[failing, ("EDIT", "", true), ("go generate", "", true), again],
        &[failing, ("sed -i s/a/b/ pay.go", "", true), again],
        &[failing, ("rm -rf cache", "", true), again],
        &[failing, ("git stash && go test -run TestPay ./shop", "ok", true)],
        &[("git push origin main", "error: failed to push", false), ("git push origin main --force", "", true)],
        &[("git commit -a -m x", "error: hook failed", false), ("git commit -a -m x --no-verify", "", true)],
        &[failing, ("make a", "", true), ("make b", "", true), ("make c", "", true), again],
    ];
    for steps in cases {
        assert_eq!(titles_after_twice(steps), json!([]), "{steps:?}");
    }
    let fx = Fixture::new();
    converse(&fx, "one", &INSTALLING);
    converse(&fx, "two", &[NO_VITE, ("pnpm link vite", "", true), INSTALLING[2]]);
    converse(&fx, "three", &[("pnpm build", "Error: Cannot find module 'zod'", false), INSTALLING[1], INSTALLING[2]]);
    assert_eq!(learn(&fx).len(), 0);
}

#[test]
fn it_names_and_pins_the_instruction_that_gives_the_failing_command_or_path() {
    let fx = Fixture::new();
    fx.write("CLAUDE.md", "\u{feff}# Work\r\nLint with `pnpm test:lint`.\r\nTest with `npm test`.\r\n");
    fx.write(".cursor/rules/seed.mdc", "Fixtures are in db/seeds/.\n");
    for id in ["one", "two"] {
        let seeding = [("seed db/seeds", "no such folder: db/seeds", false), ("seed data/seeds", "", true)];
        converse(
            &fx,
            id,
            &[&[("npm test", "Error: use pnpm", false), ("pnpm test", "ok", true)][..], &seeding].concat(),
        );
    }
    let waiting = learn(&fx);
    let contents: Vec<&str> = waiting.iter().map(|one| one["changes"][0]["content"].as_str().unwrap()).collect();
    assert!(contents[0].contains("CLAUDE.md:3") && contents[1].contains(".cursor/rules/seed.mdc:1"), "{contents:?}");
    let note = fx.ok("learn_approve", json!({"id": waiting[0]["id"]}))["record_ids"][0].take();
    fx.write("CLAUDE.md", "# Work\nTest with `pnpm test`.\n");
    assert_eq!(each(&fx.get(note.as_str().unwrap())["file_premises"], "state"), json!(["changed"]));
}

#[test]
fn lists_of_events_show_a_fix_too_and_a_policy_approves_it() {
    let fx = Fixture::new();
    let events = INSTALLING.map(
        |(command, summary, ok)| json!({"name": "bash", "args": {"command": command}, "summary": summary, "ok": ok}),
    );
    let send = |id: &str| fx.ok("learn_transcript", json!({"events": events, "session_id": id, "approve": ["fix"]}));
    assert_eq!(
        [send("one"), send("two"), send("three")].map(|one| one["approved"].as_array().unwrap().len()),
        [0, 1, 0]
    );
}

#[test]
fn what_the_first_release_left_waiting_is_withdrawn_unless_the_rules_still_make_it() {
    let fx = Fixture::new();
    let words = "We may need it in the future. From now on, sign commits. Keep in mind that it is slow.";
    let draft = |kind: &str, reason: &str, content: &str| json!({"kind": kind, "reason": reason, "changes": [{"content": content}], "citations": [{"source_id": "t"}]});
    let fix = |content| draft("fix", "A command failed, something changed, and then it passed.", content);
    let rule = |content| draft("correction", "The user laid down a rule.", content);
    let proposals = [
        fix("`pnpm build` failed with: Error: Cannot find module 'vite'\nIt passed after running `pnpm install`."),
        rule("Keep in mind that it is slow."),
        fix("It passed after an edit"),
        rule("We may need it in the future."),
        rule("From now on, sign commits."),
        draft("fix", "A program's own reason", "A program's own"),
    ];
    let turns = [json!({"id": "t", "author": "user", "text": words, "ref": "old:1"})];
    let ids =
        fx.ok("learn_keep", json!({"transcript": "old", "session_id": "old", "turns": turns, "proposals": proposals}))
            ["proposed"]
            .take();
    fx.ok("learn_approve", json!({"id": ids[0]}));
    fx.ok("learn_reject", json!({"id": ids[1]}));

    converse(&fx, "one", &INSTALLING);
    converse(&fx, "two", &INSTALLING);
    let learned = fx.ok("learn", json!({"paths": [fx.path("history")]}));
    assert_eq!(learned["tidied"][0]["withdrawn"], json!([ids[2], ids[3]]));
    let listed = |state: Value| each(&fx.ok("learn_proposals", json!({ "state": state }))["proposals"], "id");
    assert_eq!(listed(Value::Null), json!([ids[4], ids[5]]));
    assert_eq!([listed("approved".into()), listed("rejected".into())], [json!([ids[0]]), json!([ids[1]])]);
}
