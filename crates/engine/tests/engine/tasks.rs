use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::fixture::{Fixture, START, claim, each, overlay, texts};

fn start(fx: &Fixture) -> Value {
    fx.act("start", json!({"goal": "Deploy zephyr", "task_id": "t"}))
}

fn run(version: i64) -> Value {
    json!({"task_id": "t", "expected_version": version})
}

fn finish(version: i64, status: &str) -> Value {
    overlay(run(version), json!({"status": status, "next_action": "Check the health path"}))
}

fn resume(fx: &Fixture) -> Value {
    fx.act("resume", json!({"task_id": "t"}))
}

#[test]
fn a_task_moves_through_its_statuses_and_leaves_the_corpus_alone() {
    let fx = Fixture::new();
    fx.ok("capture", json!({"content": "To deploy zephyr, open port 7419"}));
    assert_eq!(fx.act("tasks", json!({}))["tasks"], json!([]));
    assert_eq!(fx.act_fails("resume", json!({"task_id": "t"})), "journal_not_found");
    let (before, task) = (fx.ok("space", json!({})), start(&fx));
    assert_eq!((&task["status"], &task["version"]), (&json!("open"), &json!(1)));
    assert_eq!(fx.act_fails("start", json!({"goal": "again", "task_id": "t"})), "task_exists");
    assert_eq!(fx.act_fails("export_episode", json!({"task_id": "t"})), "episode_incomplete");
    assert_eq!(fx.act_fails("resume", json!({"task_id": "other"})), "task_not_found");
    assert_eq!(fx.act_fails("resume", json!({"task_id": "t", "retreive": true})), "invalid_input");
    assert_eq!(fx.act_fails("begin", json!({})), "invalid_action");

    let ran = fx.ok("workflow", task["next_calls"][1]["input"].clone());
    assert_eq!((&ran["status"], &ran["version"]), (&json!("ready"), &json!(3)));
    assert_eq!(texts(ran["retrieval"]["evidence"].as_array().unwrap()), ["To deploy zephyr, open port 7419"]);
    assert_eq!(fx.act_fails("run", run(1)), "version_conflict");
    assert_eq!(fx.act_fails("finish", finish(1, "completed")), "version_conflict");
    for (version, status, calls) in [(3, "interrupted", 3), (4, "failed", 3), (5, "completed", 2)] {
        let handle = fx.act("finish", finish(version, status));
        assert_eq!((&handle["status"], &handle["next_actions"][0]), (&json!(status), &json!("Check the health path")));
        assert_eq!(handle["next_calls"].as_array().unwrap().len(), calls);
    }
    assert!(resume(&fx)["episode"].get("observation").is_none());
    assert_eq!(fx.ok("space", json!({})), before);
}

#[test]
fn resume_reports_the_state_of_each_premise() {
    let fx = Fixture::new();
    let base = fx.note("unrelated basis");
    let note =
        |state: &str, more: Value| fx.id("remember", overlay(json!({"content": format!("zephyr {state}")}), more));
    let expected = [
        (note("one", json!({})), "current"),
        (note("two", json!({})), "changed"),
        (note("three", json!({"depends_on": [base]})), "stale"),
        (note("four", json!({"valid_time": {"from": null, "until": START + 10}})), "out_of_time"),
        (note("five", json!({})), "unavailable"),
        (fx.id("capture", json!({"content": "deploy zephyr"})), "unavailable"),
    ];
    start(&fx);
    fx.act("run", run(1));
    fx.revise(&expected[1].0, "zephyr corrected");
    fx.revise(&base, "another basis");
    fx.ok("forget", json!({"ids": [expected[4].0, expected[5].0]}));
    fx.advance(10);
    fx.ok("save_checkpoint", json!({"id": "resident", "expected_version": 0, "data": {"step": 2}}));

    let fx = fx.restart();
    let resumed = fx.act("resume", json!({"task_id": "t", "retrieve": true}));
    let premise =
        |id: &str| resumed["premises"].as_array().unwrap().iter().find(|one| one["reference"]["id"] == id).unwrap();
    for (id, state) in &expected {
        assert_eq!(premise(id)["state"], *state);
    }
    let changed = premise(&expected[1].0);
    assert_eq!(
        (&changed["current_version"], &changed["read_current"]),
        (&json!(2), &json!({"operation": "get", "id": expected[1].0}))
    );
    assert_eq!(resumed["resident_checkpoint"]["data"], json!({"step": 2}));
    assert_eq!(resumed["retrieval"]["selection"], "balanced");
    assert!(!resumed.to_string().contains("zephyr five"));
    assert!(fx.act_fails("export_episode", json!({"task_id": "t"})).ends_with("_not_found"));
}

/// Runs with the key `k` on an engine that dies at its `moment`th look at the clock. False if it got to the end.
fn crashes_at(fx: &Fixture, moment: usize) -> bool {
    let looks = Arc::new(AtomicUsize::new(0));
    let doomed = fx.another_with(|options| {
        options.clock(move || match looks.fetch_add(1, Ordering::Relaxed) == moment {
            true => std::panic::resume_unwind(Box::new("crash")),
            false => START,
        })
    });
    catch_unwind(AssertUnwindSafe(|| doomed.try_action("run", run(1), Some("k")).unwrap())).is_err()
}

#[test]
fn a_run_that_crashes_at_any_moment_is_finished_by_its_key() {
    let mut left_running = 0;
    for moment in 0.. {
        let fx = Fixture::new();
        fx.note("zephyr listens on 7419");
        start(&fx);
        let crashed = crashes_at(&fx, moment);
        if resume(&fx)["status"] == "running" {
            left_running += 1;
            assert_eq!(fx.act_fails("run", run(2)), "task_running");
        }
        let ran = fx.try_action("run", run(1), Some("k")).unwrap();
        assert_eq!((&ran["status"], &ran["version"]), (&json!("ready"), &json!(3)), "moment {moment}");
        assert_eq!(each(&ran["retrieval"]["evidence"], "content"), json!(["zephyr listens on 7419"]));
        if !crashed {
            break;
        }
    }
    assert!(left_running > 0, "the intent is committed before the retrieval");
}

#[test]
fn a_replayed_run_returns_what_it_found_until_a_later_run_replaces_it() {
    let fx = Fixture::new();
    fx.note("zephyr first");
    let started = fx.try_action("start", json!({"goal": "zephyr"}), Some("k")).unwrap();
    assert_eq!(fx.try_action("start", json!({"goal": "zephyr"}), Some("k")).unwrap(), started);
    let run = |version: i64, key| {
        fx.try_action("run", json!({"task_id": started["task_id"], "expected_version": version}), Some(key))
    };
    let first = run(1, "k").unwrap();
    fx.note("zephyr second");
    assert_eq!(run(1, "k").unwrap(), first);
    assert_eq!(run(3, "k").unwrap_err().code().as_str(), "idempotency_conflict");
    assert_eq!(run(3, "later").unwrap()["retrieval"]["evidence"].as_array().unwrap().len(), 2);
    assert_eq!(run(1, "k").unwrap_err().code().as_str(), "task_changed");
}

#[test]
fn bad_options_do_not_fail_the_task() {
    let fx = Fixture::new();
    start(&fx);
    let bad_step = json!({"steps": [{"operation": "search", "input": {"query": "a", "limit": 999}}]});
    for retrieval in [json!({"max_bytes": 1}), json!({"nonsense": 1}), json!({"use_model": true}), bad_step] {
        fx.act_fails("run", overlay(run(1), json!({ "retrieval": retrieval })));
        assert_eq!(resume(&fx)["version"], 1, "{retrieval}");
    }
}

#[test]
fn a_retrieval_that_fails_is_recorded_and_the_task_can_run_again() {
    let fx = Fixture::new();
    (0..50).for_each(|number| drop(fx.ok("remember", claim(&format!("app{number}"), "port", number.into()))));
    start(&fx);
    let any = |name: &str| json!({"subject": {"variable": name, "type": "entity"}, "predicate": "port", "object": {"variable": format!("{name}_port"), "type": "number"}});
    let every_pair =
        json!({"retrieval": {"steps": [{"operation": "join", "input": {"patterns": [any("a"), any("b")]}}]}});
    let attempt = || fx.try_action("run", overlay(run(1), every_pair.clone()), Some("k")).unwrap_err().code().as_str();
    assert_eq!([attempt(), attempt()], ["symbolic_budget_exceeded", "episode_incomplete"]);
    let failed = resume(&fx);
    assert_eq!(
        (&failed["status"], &failed["episode"]["error"]["code"]),
        (&json!("failed"), &json!("symbolic_budget_exceeded"))
    );
    assert_eq!(fx.act("run", run(3))["status"], "ready");
}

#[test]
fn a_successor_needs_both_grants_and_loses_the_task_with_either() {
    let fx = Fixture::new();
    let author = fx.principal("author");
    let successor = fx.principal("successor").within(&author.space_id());
    author.note("zephyr listens on 7419");
    let journal = author.within(start(&author)["journal_space_id"].as_str().unwrap());
    let shared = |fields: Value| overlay(fields, json!({"journal_space_id": journal.space_id()}));
    let task = || shared(json!({"task_id": "t"}));

    author.grant(&successor, "reader".into());
    assert_eq!(successor.act_fails("resume", task()), "space_not_found");
    journal.grant(&successor, "reader".into());
    assert_eq!(successor.act("resume", task())["goal"], "Deploy zephyr");
    assert_eq!(successor.act_fails("run", shared(run(1))), "space_not_found");
    journal.grant(&successor, "writer".into());
    successor.act("run", shared(run(1)));
    let outcome =
        successor.act("feedback", overlay(task(), json!({"rubric": "port", "result": "pass", "explanation": "200"})));

    let id = successor.ok("me", json!({}))["principal_id"].clone();
    assert_eq!(author.act("export_episode", json!({"task_id": "t"}))["attribution"], id);
    let outcome: Value =
        serde_json::from_str(journal.get(outcome["id"].as_str().unwrap())["content"].as_str().unwrap()).unwrap();
    assert_eq!((&outcome["evaluator"], &outcome["episode_version"]), (&id, &json!(3)));
    assert_eq!(successor.act("tasks", json!({}))["tasks"], json!([]), "its own journal is another");
    assert_eq!(author.act_fails("tasks", json!({"journal_space_id": author.space_id()})), "invalid_journal");
    assert_eq!(
        author.within(&author.id("create_space", json!({"name": "b"}))).act_fails("resume", task()),
        "invalid_episode"
    );
    author.grant(&successor, Value::Null);
    assert_eq!(successor.act_fails("resume", task()), "space_not_found");
}

#[test]
fn tasks_are_listed_newest_first_in_pages() {
    let fx = Fixture::new();
    (0..45).for_each(|number| drop(fx.act("start", json!({"goal": number.to_string()}))));
    let (mut goals, mut page) = (Vec::new(), json!({"next_cursor": null}));
    for _ in 0..3 {
        page = fx.act("tasks", json!({"cursor": page["next_cursor"]}));
        goals.extend(each(&page["tasks"], "goal").as_array().unwrap().clone());
    }
    assert_eq!(page["next_cursor"], Value::Null);
    assert_eq!(goals, (0..45).rev().map(|number| number.to_string()).collect::<Vec<_>>());
}

#[test]
fn an_episode_moves_to_another_space_attributed_and_unverified() {
    let fx = Fixture::new();
    let (origin, elsewhere) = (fx.principal("origin"), fx.principal("elsewhere"));
    let source = origin.id("capture", json!({"content": "deploy zephyr on 7419"}));
    origin.note("zephyr is healthy");
    start(&origin);
    let ran = origin.act("run", run(1));
    let observation = origin.act("export_episode", json!({"task_id": "t"}));
    assert_eq!(observation["result"]["evidence"], ran["retrieval"]["evidence"]);

    let import = || {
        elsewhere.try_action("import_episode", json!({"observation": observation, "task_id": "t"}), Some("k")).unwrap()
    };
    assert_eq!((import()["status"].clone(), import()["version"].clone()), (json!("interrupted"), json!(1)));
    assert_eq!(each(&resume(&elsewhere)["premises"], "state"), json!(["current", "current"]));
    let evidence = &elsewhere.act("run", run(1))["retrieval"]["evidence"];
    assert!(evidence[0]["text"].as_str().unwrap().contains(&source));
    assert_eq!(evidence[1]["metadata"]["verification"], "not_assessed");

    let mut damaged = observation.clone();
    damaged["result"]["evidence"][1]["content"] = "".into();
    let before = elsewhere.ok("space", json!({}));
    assert_eq!(elsewhere.act_fails("import_episode", json!({ "observation": damaged })), "invalid_input");
    assert_eq!(elsewhere.ok("space", json!({})), before);
}

#[test]
fn a_journal_keeps_no_text_of_the_corpus() {
    let fx = Fixture::sqlite();
    let claims = [1, 2].map(|port| {
        fx.id("remember", overlay(claim("qzjxkv", "qzjxkv", port.into()), json!({"content": "zephyr qzjxkv"})))
    });
    let source = fx.id("capture", json!({"content": "deploy zephyr qzjxkv"}));
    start(&fx);
    let ran = fx.try_action("run", run(1), Some("k")).unwrap();
    assert_eq!(ran["retrieval"]["known_conflicts"][0]["subject"], "qzjxkv");
    assert_eq!(fx.try_action("run", run(1), Some("k")).unwrap(), ran);
    fx.ok("forget", json!({"record_ids": claims, "source_ids": [source]}));
    assert_eq!(fx.files_holding("qzjxkv"), Vec::<std::path::PathBuf>::new());
}
