//! What the brief holds, when it comes, and what it survives.

use serde_json::json;

use crate::hooks::{Conversation, claude, with_a_note};
use crate::mcp::start;
use crate::sandbox::Sandbox;

fn pin(sandbox: &Sandbox, key: &str, text: &str) {
    sandbox.stdout(&["remember", text, "--key", key]);
    sandbox.stdout(&["pin", key]);
}

#[test]
fn neither_a_notice_nor_a_thanks_nor_a_greeting_replaces_the_hand_over() {
    let sandbox = Sandbox::new();
    let work = claude(&sandbox, "work");
    work.exchange("Rework the invoice export", "Started a helper.");
    work.exchange("<task-notification>\n<summary>Helper done</summary>\n</task-notification>", "One test still fails.");
    work.exchange("Thanks, that's all for today!", "You are welcome!");
    work.prompt("<private>Between us</private>");
    claude(&sandbox, "idle").exchange("hi", "Hello! What shall we do?");
    let brief = claude(&sandbox, "next").start("startup");
    let words = "> Rework the invoice export\nThe agent answered:\n> Started a helper.\n> One test still fails.\n\n";
    assert!(brief.contains(words) && !brief.contains("idle"), "{brief}");
}

#[test]
fn a_request_that_meets_a_long_write_reaches_the_next_brief_and_can_be_forgotten() {
    let sandbox = with_a_note();
    let work = claude(&sandbox, "work");
    work.prompt("The old request");
    let holder = rusqlite::Connection::open(sandbox.path(".keepsake/keepsake.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(work.prompt("Rotate the quokka key, <private>hunter2</private>"), "");
    work.deliver("Stop", json!({"last_assistant_message": "Half of it is rotated"}));
    assert!(sandbox.files_holding("hunter2").is_empty());
    for brief in [claude(&sandbox, "next").start("startup"), sandbox.stdout(&["brief"])] {
        assert!(brief.contains("asked:\n> Rotate the quokka") && brief.contains("> Half of it"), "{brief}");
    }

    drop(holder);
    claude(&sandbox, "third").start("startup");
    assert_eq!(sandbox.json(&["get", "work"])["conversation"]["last_reply"], "Half of it is rotated");

    let holder = rusqlite::Connection::open(sandbox.path(".keepsake/keepsake.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    work.prompt("And the other quokka key");
    drop(holder);
    sandbox.stdout(&["forget", "work"]);
    assert!(sandbox.files_holding("quokka").is_empty());
}

#[test]
fn it_lists_the_last_conversations_and_after_a_compaction_tells_of_its_own() {
    let sandbox = Sandbox::new();
    for number in 1..=7 {
        claude(&sandbox, &format!("c{number}")).exchange(&format!("Move table number {number}\nin detail"), "Moved");
    }
    let brief = claude(&sandbox, "c6").start("compact");
    assert!(brief.contains("this conversation stands") && brief.contains("asked:\n> Move table number 6"), "{brief}");
    let listed: Vec<&str> = brief.lines().filter_map(|line| line.strip_prefix("> [")?.get(..2)).collect();
    assert!(listed == ["c7", "c5", "c4", "c3", "c2"] && !brief.contains("last conversation"), "{brief}");
}

#[test]
fn pinned_notes_come_before_recent_ones_and_those_left_out_are_counted() {
    let sandbox = Sandbox::new();
    let long = format!("Follow these steps. {}The end.", "Then check again. ".repeat(70));
    pin(&sandbox, "long", &long);
    pin(&sandbox, "longer", &long.repeat(2));
    assert!(!sandbox.stdout(&["brief"]).contains("excerpt"));
    sandbox.stdout(&["retract", "longer"]);
    (1..=20).for_each(|number| pin(&sandbox, &format!("r{number}"), &format!("Rule number {number}.")));
    (0..12).for_each(|number| drop(sandbox.stdout(&["remember", &format!("{number} {}", "other ".repeat(60))])));
    let brief = sandbox.stdout(&["brief"]);
    assert!(brief.matches("> Rule number").count() == 20 && brief.contains(&long) && !brief.contains("more pinned"));

    (21..=40).for_each(|number| pin(&sandbox, &format!("r{number}"), &format!("Rule number {number}. {long}")));
    let brief = sandbox.stdout(&["brief"]);
    let left_out = 41 - brief.matches("] fact v1, r").count() - brief.matches("] fact v1, long").count();
    assert!(brief.len() <= 6000 && brief.contains(&format!("\n{left_out} more pinned notes did not fit")), "{brief}");
}

#[test]
fn it_comes_once_on_resume_and_again_where_the_host_has_dropped_it() {
    let sandbox = with_a_note();
    let known = claude(&sandbox, "known");
    assert!(known.start("startup").contains("jitter"));
    known.deliver("SessionEnd", json!({}));
    assert_eq!(known.start("resume") + &claude(&sandbox, "fork").start("fork"), "");
    assert!(claude(&sandbox, "older than its hooks").start("resume").contains("jitter"));
    assert!(claude(&sandbox, "cleared").start("clear").contains("jitter"));

    let gemini = Conversation { sandbox: &sandbox, host: "gemini", id: "g" };
    let is_briefed = || gemini.context("BeforeAgent", json!({"prompt": "Tidy up"})).contains("Recent notes");
    assert!(gemini.start("startup").contains("jitter") && !is_briefed());
    for (source, comes_again) in [("resume", true), ("resume", false), ("clear", true), ("clear", true)] {
        assert_eq!((gemini.start(source), is_briefed(), is_briefed()), (String::new(), comes_again, false), "{source}");
    }
}

#[test]
fn a_subagent_gets_the_pinned_notes_alone() {
    let sandbox = with_a_note();
    let parent = claude(&sandbox, "parent");
    let spawn = |id: &str| parent.context("SubagentStart", json!({ "agent_id": id }));
    parent.prompt("Move the billing tables");
    assert_eq!(spawn("first"), "");
    pin(&sandbox, "deploys", "Never deploy on Fridays");
    let told = spawn("second");
    assert!(told.contains("Fridays") && !told.contains("jitter") && !told.contains("billing"), "{told}");
    assert_eq!((spawn("second"), spawn("third")), (String::new(), told));
}

/// Many small texts, or a few that are too large to read at each prompt.
fn without_its_index(texts: usize, words: usize) -> Sandbox {
    let sandbox = with_a_note();
    let line = |number| json!({"text": format!("line{number} ").repeat(words)}).to_string() + "\n";
    sandbox.write("lines.jsonl", &(0..texts).map(line).collect::<String>());
    sandbox.stdout(&["add", "lines.jsonl"]);
    std::fs::remove_dir_all(sandbox.path(".keepsake/keepsake.db-index")).unwrap();
    sandbox
}

#[test]
fn hooks_alone_bring_recall_back() {
    for (texts, words) in [(3000, 1), (600, 600)] {
        let sandbox = without_its_index(texts, words);
        let recalls =
            |number: usize| claude(&sandbox, &number.to_string()).prompt("webhook retries").contains("jitter");
        assert!((0..200).any(recalls), "{texts}");
        assert_eq!(sandbox.json(&["retrieve", "line599"])["evidence"].as_array().unwrap().len().min(1), 1);
    }
}

#[tokio::test]
async fn a_server_builds_the_index_as_it_starts() {
    let sandbox = without_its_index(3000, 1);
    let _client = start(sandbox.command(&["mcp"])).await;
    let is_built = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        sandbox.files_holding("\\\"seq\\\":3").iter().any(|path| path.ends_with("meta.json"))
    };
    assert!((0..1200).any(is_built));
}

#[test]
fn a_file_too_large_for_a_hook_is_said_to_be_unchecked() {
    let sandbox = Sandbox::new();
    sandbox.write("dump.sql", &"INSERT INTO ledger VALUES (1);\n".repeat(200_000));
    sandbox.write("auth.rs", "const EXPIRY: u32 = 900;\n");
    sandbox.stdout(&["remember", "Tokens last fifteen minutes", "--file", "auth.rs"]);
    sandbox.stdout(&["remember", "The dump seeds the ledger", "--file", "dump.sql"]);
    sandbox.write("auth.rs", "const EXPIRY: u32 = 60;\n");
    let brief = claude(&sandbox, "c").start("startup");
    assert!(brief.contains(", dump.sql was not checked\n") && brief.contains("CHECK: auth.rs has changed"), "{brief}");
    assert!(!sandbox.stdout(&["brief"]).contains("dump.sql"));
}
