//! Times in flags and in the retrieve tool.

use jiff::tz::{TimeZone, offset};
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::mcp;
use crate::sandbox::Sandbox;

/// A sandbox with a turn on either side of both of yesterday's midnights, and the `TZ` in which that is so.
fn around_yesterday() -> (Sandbox, String) {
    // It is about noon there, so the day cannot end during a test.
    let now = Timestamp::now();
    let hours = Some(12 - TimeZone::UTC.to_datetime(now).hour()).filter(|hours| *hours != 0).unwrap_or(1);
    let today = now.to_zoned_datetime(TimeZone::fixed(offset(hours))).start_of_day().unwrap().timestamp();
    let turns = [("before", -1441), ("first", -1440), ("final", -1), ("after", 0)].map(|(name, minutes)| {
        json!({"id": name, "text": format!("deploy {name}"), "time": (today + minutes.minutes()).to_string()})
            .to_string()
    });
    let sandbox = Sandbox::new();
    sandbox.write("turns.jsonl", &turns.join("\n"));
    sandbox.stdout(&["add", "turns.jsonl"]);
    (sandbox, format!("LOC{}", -hours))
}

fn references(found: &Value) -> Vec<&str> {
    let mut names: Vec<_> = found.as_array().unwrap().iter().map(|item| item["ref"].as_str().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn flags_count_days_in_the_local_zone() {
    let (sandbox, zone) = around_yesterday();
    for (command, field) in [(&["list"][..], "results"), (&["retrieve", "deploy"], "evidence")] {
        let run = |until: &str| {
            let flags = ["--json", "--since", "yesterday", "--until", until];
            let output = sandbox.command(command).args(flags).env("TZ", &zone).output().unwrap();
            (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
        };
        let (is_ok, refusal) = run("yesterday");
        assert!(!is_ok, "{refusal}");
        let advised = &refusal.split_once("give until as ").unwrap().1[.."2024-05-31".len()];
        for until in ["today", advised] {
            let found: Value = serde_json::from_str(&run(until).1).unwrap();
            assert_eq!(references(&found[field]), ["final", "first"], "{command:?} {until}");
        }
    }
}

#[test]
fn a_question_counts_days_in_the_local_zone_and_is_told_of_an_empty_one() {
    let (sandbox, zone) = around_yesterday();
    let ask = |arguments: &[&str]| {
        String::from_utf8(sandbox.command(&["retrieve"]).args(arguments).env("TZ", &zone).output().unwrap().stdout)
            .unwrap()
    };
    let found: Value = serde_json::from_str(&ask(&["deploy yesterday", "--json", "--max-results", "2"])).unwrap();
    assert_eq!(references(&found["evidence"]), ["final", "first"]);
    assert!(!ask(&["deploy yesterday"]).contains("Found nothing from"));
    assert!(ask(&["deploy on 2020-02-03"]).contains("Found nothing from 2020-02-03."));
}

#[test]
fn a_note_that_holds_for_30d_holds_now() {
    let sandbox = Sandbox::new();
    sandbox.stdout(&["remember", "The freeze is on", "--valid-until", "30d"]);
    assert!(sandbox.stdout(&["retrieve", "freeze"]).contains("The freeze is on"));
    assert!(!sandbox.stdout(&["retrieve", "freeze", "--valid-at", "in 2 months"]).contains("The freeze is on"));
}

#[tokio::test]
async fn the_tool_reads_the_same_forms() {
    let (sandbox, zone) = around_yesterday();
    let mut command = sandbox.command(&["mcp"]);
    command.env("TZ", zone);
    let client = mcp::start(command).await;
    let ask = |until: &str| json!({"task": "deploy", "since": "yesterday", "until": until, "valid_at": "now"});
    let (text, ..) = mcp::call(&client, "memory_retrieve", ask("today")).await;
    let found = ["before", "first", "final", "after"].map(|name| text.contains(&format!("deploy {name}")));
    assert_eq!(found, [false, true, true, false], "{text}");
    let (text, _, is_error) = mcp::call(&client, "memory_retrieve", ask("yesterday")).await;
    assert!(is_error && text.contains("give until as"), "{text}");
}
