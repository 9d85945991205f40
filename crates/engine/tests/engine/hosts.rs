//! Each host's records: all that the user said is kept, and nothing that others said in their name.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each};
use crate::history::{learn, read};
use crate::talk::{FRIDAY, Talk, lines};

const CODE: &str = "let total = price * quantity;";

fn learn_file(fx: &Fixture, name: &str, content: impl AsRef<[u8]>) -> Value {
    fx.ok("learn", json!({"paths": [fx.write(&format!("../history/{name}"), content)]}))
}

fn conversation(fx: &Fixture, id: &str) -> Vec<String> {
    read(fx, json!({ "id": id }))
}

/// Its title, host and ending.
fn about(fx: &Fixture, id: &str) -> Value {
    let session = fx.get(id)["conversation"].take();
    json!([session["title"], session["host"], session["ending"]])
}

/// The conversations that `why` credits with [`CODE`] in `cart.rs`.
fn writers(fx: &Fixture) -> Value {
    fx.write("cart.rs", CODE);
    each(&fx.ok("why", json!({"path": "cart.rs:1"}))["origins"], "session_id")
}

#[test]
fn claude_code() {
    let fx = Fixture::new();
    let queue = |operation: &str, content: Value| json!({"type": "queue-operation", "operation": operation, "content": content});
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";
    let mut talk = Talk::new("talk", fx.path("app"));
    talk.records.push(json!({"type": "summary", "summary": "Another conversation", "leafUuid": "elsewhere"}));
    talk.records.push(json!({"type": "summary", "summary": "Cart totals", "leafUuid": "talk-2"}));
    talk.user("Implement the following plan:\n\n# Sum the cart\n\nIf you need specific details from before exiting plan mode, read x");
    talk.user("<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>the rounding</command-args>");
    talk.user("<command-name>/clear</command-name><command-args></command-args>").agent("No response requested.");
    talk.user("<task-notification>done</task-notification>\nRead the output file to retrieve the result: /tmp/x");
    talk.user("Operation stopped by hook: lint");
    talk.record(queue("enqueue", "Use cents".into())).record(queue("remove", Value::Null));
    talk.record(json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "Use cents"}}));
    talk.record(queue("enqueue", "Withdrawn".into())).record(queue("popAll", Value::Null));
    talk.record(queue("enqueue", "Then taxes".into())).record(queue("dequeue", Value::Null)).user("Then taxes");
    talk.tool("Bash", json!({"command": "npm i -g x"}), &format!("{refusal}nothing global"), false);
    talk.tool("Read", json!({}), &format!("{refusal}only quoted"), true);
    talk.record(
        json!({"type": "user", "message": {"content": []}, "toolUseResult": {"answers": {"Which currency?": "Euros"}}}),
    );
    talk.record(queue("enqueue", "Never delivered".into()));
    let mut helper = Talk::new("talk", fx.path("app"));
    helper.at(FRIDAY + 1500).user("You are a subagent").edit("cart.rs", CODE).run("ls", "", true);
    for record in &mut helper.records {
        record["isSidechain"] = true.into();
    }
    fx.write("../history/talk/subagents/agent-1.jsonl", helper.text());
    learn(&fx, &talk);
    let said = conversation(&fx, "talk");
    let expected =
        ["assistant: # Sum the cart", "user: /fix the rounding", "edit cart.rs", "user: Use cents", "user: Then taxes"];
    let more = ["user: nothing global", "assistant: Which currency?", "user: Euros", "user: Never delivered"];
    assert_eq!(said, [&expected[..], &more].concat());
    assert_eq!(
        (about(&fx, "talk"), writers(&fx)),
        (json!(["Cart totals", "claude-code", "unfinished"]), json!(["talk"]))
    );

    // A hook reads it a line at a time.
    let (growing, mut so_far) = (Fixture::new(), Talk::new("talk", fx.path("app")));
    growing.advance(FRIDAY - crate::fixture::START);
    for record in &talk.records[2..] {
        so_far.records.push(record.clone());
        learn(&growing, &so_far);
    }
    assert_eq!(conversation(&growing, "talk").iter().filter(|line| line.starts_with("user")).count(), 5);
}

#[test]
fn words_that_only_look_like_a_hosts_are_kept_as_often_as_they_are_said() {
    let fx = Fixture::new();
    let mut talk = Talk::new("talk", fx.path("app"));
    let typed = [
        "Rename this:\n<skill> to <ability>",
        "Allow <permissions>all</permissions>",
        "Why is Keepsake's memory of app empty?",
    ];
    for words in typed {
        talk.user(words);
    }
    talk.say("user", json!([{"type": "text"}]));
    let queued = [
        json!({"type": "queue-operation", "operation": "enqueue", "content": "Stop"}),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Stop"}}),
        json!({"type": "queue-operation", "operation": "remove"}),
    ];
    for at in [0, 1, 2, 0, 2, 1] {
        talk.record(queued[at].clone());
    }
    learn(&fx, talk.run("cat > n <<EOF\nnote\nEOF\ngit commit", "[fix/é 1a2b3c4] Note", true));
    let said = typed.iter().chain(&["Stop"; 2]).map(|words| format!("user: {}", words.replace('\n', "\\n")));
    let done = ["run cat > n <<EOF true", "commit 1a2b3c4 Note"].map(String::from);
    assert_eq!(conversation(&fx, "talk"), said.chain(done).collect::<Vec<_>>());
}

#[test]
fn calls_long_after_a_queued_message_still_count() {
    let fx = Fixture::new();
    let mut talk = Talk::new("talk", fx.path("app"));
    talk.user("Sum the cart")
        .record(json!({"type": "queue-operation", "operation": "enqueue", "content": "Use cents"}));
    talk.record(json!({"type": "queue-operation", "operation": "remove"}));
    for _ in 0..600 {
        talk.record(json!({"type": "progress"}));
    }
    learn(&fx, talk.edit("cart.rs", CODE));
    assert_eq!(writers(&fx), json!(["talk"]));
}

#[test]
fn a_claude_code_fork_leaves_its_parent_its_turns() {
    let (fx, mut parent) = (Fixture::new(), Talk::new("parent", "/gone"));
    let mut fork = Talk::new("fork", "/gone");
    fork.records.clone_from(&parent.user("Sum the cart").records);
    fork.records[0]["sessionId"] = "fork".into();
    fork.records[0]["forkedFrom"] = json!({"sessionId": "parent"});
    fx.write("../history/fork.jsonl", fork.user("Try cents").text());
    fx.write("../history/parent.jsonl", parent.text());
    fx.ok("learn", json!({"paths": [fx.path("history")]}));
    assert_eq!([conversation(&fx, "parent"), conversation(&fx, "fork")], [["user: Sum the cart"], ["user: Try cents"]]);
}

#[test]
fn broken_unicode_costs_a_character_and_a_missing_line_end_nothing() {
    let message = |text: &[u8]| [br#"{"role": "user", "session": "s", "content": ""#, text, b"\"}"].concat();
    let records =
        [message(br"half \ud83d a pair, \\ud83d \ud83d\ude00"), message(b"a cut \xe2\x82 sign"), message(b"joined on")];
    let as_lines = [&records[0][..], b"\n", &records[1], &records[2], b"\n"].concat();
    for (name, content) in [("s.jsonl", as_lines), ("s.json", [b"[", &records.join(&b',')[..], b"]"].concat())] {
        let fx = Fixture::new();
        learn_file(&fx, name, content);
        let expected = ["user: half \u{fffd} a pair, \\\\ud83d 😀", "user: a cut \u{fffd} sign", "user: joined on"];
        assert_eq!(conversation(&fx, "s"), expected);
    }
}

fn rollout(meta: Value, second: i64, rest: &[Value]) -> String {
    let mut records = [&[json!({"type": "session_meta", "payload": meta})], rest].concat();
    for record in &mut records {
        record["timestamp"] = (FRIDAY + second * 1000).into();
    }
    lines(&records)
}

fn codex_message(role: &str, text: &str) -> Value {
    json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}})
}

fn codex_item(item: Value) -> Value {
    json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
}

#[test]
fn codex() {
    let fx = Fixture::new();
    let response = |payload: Value| json!({"type": "response_item", "payload": payload});
    let questions = json!({"questions": [{"id": "q", "question": "Which currency?"}]}).to_string();
    let opening = [
        codex_message("user", "<recommended_plugins>all of them</recommended_plugins>"),
        codex_message("user", "# Context from my IDE setup:\ncart.rs\n## My request for Codex:\nSum the cart"),
        codex_item(json!({"type": "UserMessage", "content": [{"type": "text", "text": "Sum the cart"}]})),
    ];
    let work = [
        response(
            json!({"type": "function_call", "name": "request_user_input", "call_id": "c", "arguments": questions}),
        ),
        response(
            json!({"type": "function_call_output", "call_id": "c", "output": r#"{"answers": {"q": {"answers": ["Euros"]}}}"#}),
        ),
        codex_item(
            json!({"type": "CommandExecution", "id": "e", "command": ["bash", "-lc", "make"], "exit_code": 2, "aggregated_output": "error: no rule"}),
        ),
        json!({"type": "event_msg", "payload": {"type": "turn_aborted"}}),
    ];
    let parent = rollout(
        json!({"id": "main", "cwd": fx.path("app"), "history_mode": "paginated"}),
        0,
        &[&opening[..], &work].concat(),
    );
    let copied = [&[json!({"type": "session_meta", "payload": {"id": "main"}})], &opening[..]].concat();
    let change = json!({"type": "update", "unified_diff": format!("@@ -1 +1 @@\n-old\n+{CODE}")});
    let edit =
        codex_item(json!({"type": "FileChange", "id": "f", "status": "completed", "changes": {"cart.rs": change}}));
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "main"}}});
    let helper = rollout(
        json!({"id": "helper", "cwd": fx.path("app"), "source": source}),
        9,
        &[codex_message("user", "You edit"), edit],
    );
    let fork = rollout(
        json!({"id": "fork", "forked_from_id": "main"}),
        60,
        &[&copied[..], &[codex_message("user", "Try cents")]].concat(),
    );
    for (name, content) in [("1-fork", fork), ("2-helper", helper), ("3-main", parent.clone())] {
        fx.write(&format!("../codex/sessions/rollout-{name}.jsonl"), content);
    }
    fx.write("../codex/session_index.jsonl", lines(&[json!({"id": "main", "thread_name": "Cart totals"})]));
    let folder = json!({"paths": [fx.path("codex/sessions")]});
    fx.ok("learn", folder.clone());
    let expected = [
        "user: Sum the cart",
        "assistant: Which currency?",
        "user: Euros",
        "run make false error: no rule",
        "edit cart.rs",
    ];
    assert_eq!(conversation(&fx, "main"), expected);
    assert_eq!(conversation(&fx, "fork"), ["user: Try cents"]);
    assert_eq!((about(&fx, "main"), writers(&fx)), (json!(["Cart totals", "codex", "interrupted"]), json!(["main"])));

    std::fs::remove_file(fx.path("codex/sessions/rollout-3-main.jsonl")).unwrap();
    let longer = parent + &lines(&[codex_message("user", "And taxes")]);
    let packed =
        fx.write("../codex/sessions/rollout-3-main.jsonl.zst", zstd::encode_all(longer.as_bytes(), 3).unwrap());
    assert_eq!(each(&fx.ok("learn", folder)["transcripts"], "sources"), json!([0, 0, 1]));
    fx.ok("forget", json!({"ids": [packed]}));
    assert_eq!(each(&fx.ok("sessions", json!({}))["sessions"], "id"), json!(["fork"]));
}

#[test]
fn a_codex_fork_alone_is_told_from_its_parent_by_the_times_in_its_ids() {
    let fx = Fixture::new();
    let id = |time: &str| format!("019f0000-{time}-7000-8000-000000000000");
    let turn = |time: &str| json!({"type": "turn_context", "payload": {"turn_id": id(time)}});
    let records = [turn("1000"), codex_message("user", "The parent's"), turn("3000"), codex_message("user", "Its own")];
    learn_file(&fx, "fork.jsonl", rollout(json!({"id": id("2000"), "forked_from_id": id("0000")}), 0, &records));
    assert_eq!(conversation(&fx, &id("2000")), ["user: Its own"]);
}

#[test]
fn gemini() {
    let call = |name: &str, args: Value, output: &str| json!({"id": name, "name": name, "args": args, "status": "success", "result": [{"functionResponse": {"id": name, "response": {"output": output}}}]});
    let calls = [
        call("replace", json!({"file_path": "cart.rs", "old_string": "", "new_string": CODE}), "ok"),
        call("run_shell_command", json!({"command": "make | tail"}), "Output: built\nError: (none)\nExit Code: 0"),
        call("ask_user", json!({"questions": [{"question": "Which currency?"}]}), r#"{"answers": {"0": "Euros"}}"#),
    ];
    let message = |id: &str, kind: &str, content: &str| json!({"id": id, "type": kind, "timestamp": FRIDAY, "content": [{"text": content}]});
    let mut reply = message("g1", "gemini", "The cart lacks a total.");
    reply["toolCalls"] = json!(calls);
    let messages = [
        message("u0", "user", "<session_context>the tree</session_context>"),
        message(
            "u1",
            "user",
            "<hook_context>a brief</hook_context>\n\nSum @cart.rs\n--- Content from referenced files ---\nfn main",
        ),
        message("g1", "gemini", "The cart"),
        reply,
        message("u2", "user", "<state_snapshot>so far</state_snapshot>"),
        message("g2", "gemini", "The cart lacks a total."),
        message(
            "u3",
            "user",
            "User steering update:\n<user_input>\nUse cents\n</user_input>\nInternal instruction: go on",
        ),
        message("i", "info", "Request cancelled."),
    ];
    let header = json!({"sessionId": "chat", "projectHash": "0"});
    let edits = [
        json!({"$rewindTo": "u1"}),
        json!({"$set": {"summary": "Cart totals", "messages": [message("u9", "user", "Again")]}}),
    ];
    let document = json!({"sessionId": "chat", "projectHash": "0", "messages": messages, "summary": "Cart totals"});
    for content in [lines(&[&[header], &messages[..], &edits].concat()), format!("{document:#}"), document.to_string()]
    {
        let fx = Fixture::new();
        learn_file(&fx, "chat.jsonl", content);
        let expected =
            ["user: Sum @cart.rs", "assistant: The cart lacks a total.", "edit cart.rs", "run make | tail true"];
        assert_eq!(
            conversation(&fx, "chat"),
            [&expected[..], &["assistant: Which currency?", "user: Euros", "user: Use cents"]].concat()
        );
        assert_eq!(
            (about(&fx, "chat"), writers(&fx)),
            (json!(["Cart totals", "gemini", "interrupted"]), json!(["chat"]))
        );
    }
}

#[test]
fn copilot() {
    let fx = Fixture::new();
    let event = |kind: &str, data: Value| json!({"type": kind, "timestamp": FRIDAY, "data": data});
    let tool = |name: &str, arguments: Value, result: Value| {
        let done = crate::fixture::overlay(json!({"toolCallId": name, "success": true}), result);
        [
            event("tool.execution_start", json!({"toolCallId": name, "toolName": name, "arguments": arguments})),
            event("tool.execution_complete", done),
        ]
    };
    let records = [
        &[
            event("session.start", json!({"sessionId": "s", "context": {"cwd": fx.path("app"), "branch": "work"}})),
            json!({"type": "user.message", "timestamp": FRIDAY - 9000, "data": {"content": "The parent's"}}),
            event("user.message", json!({"content": "Sum the cart", "transformedContent": "It is noon. Sum the cart"})),
            event("user.message", json!({"content": "A skill's text", "source": "skill-sums"})),
            json!({"type": "user.message", "agentId": "helper", "data": {"content": "You edit"}}),
        ][..],
        &tool("create", json!({"path": fx.path("app/cart.rs"), "file_text": CODE}), json!({})),
        &tool(
            "bash",
            json!({"command": "make"}),
            json!({"result": {"content": "error: no rule\n<shellId: 7 completed with exit code 2>"}}),
        ),
        &tool(
            "ask_user",
            json!({"question": "Which currency?"}),
            json!({"result": {"content": "User responded: Euros"}}),
        ),
        &tool(
            "bash",
            json!({"command": "rm x"}),
            json!({"success": false, "error": {"message": "The user rejected this tool call. User feedback: Keep it"}}),
        ),
        &[event("session.error", json!({}))],
    ];
    fx.write("../history/s/workspace.yaml", "name: |-\n  Cart totals\n");
    learn_file(&fx, "s/events.jsonl", lines(&records.concat()));
    let expected = [
        "user: Sum the cart",
        "edit cart.rs",
        "run make false error: no rule",
        "assistant: Which currency?",
        "user: Euros",
        "user: Keep it",
    ];
    assert_eq!(conversation(&fx, "s"), expected);
    assert_eq!(fx.get("s/events.jsonl:3")["text"], "Sum the cart");
    assert_eq!((about(&fx, "s"), writers(&fx)), (json!(["Cart totals", "copilot", "failed"]), json!(["s"])));
}

#[test]
fn opencode_in_each_of_its_layouts() {
    let text = |words: &str| json!({"type": "text", "text": words});
    let tool = |name: &str, state: Value| json!({"type": "tool", "tool": name, "callID": name, "state": state});
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: Keep it";
    let messages = [
        ("user", -9, vec![text("The parent's")]),
        (
            "user",
            1,
            vec![text("Sum the cart"), json!({"type": "text", "text": "Called the Read tool", "synthetic": true})],
        ),
        (
            "assistant",
            2,
            vec![
                tool(
                    "edit",
                    json!({"status": "completed", "input": {"filePath": "cart.rs", "oldString": "", "newString": CODE}}),
                ),
                tool(
                    "bash",
                    json!({"status": "completed", "input": {"command": "make"}, "output": "no rule", "metadata": {"exit": 2}}),
                ),
                tool("write", json!({"status": "error", "input": {"filePath": "x"}, "error": refusal})),
            ],
        ),
    ];
    for layout in ["1.x", "2.x", "storage", "export"] {
        let fx = Fixture::new();
        let folder = fx.path("app").display().to_string();
        let info = json!({"id": "ses_1", "directory": folder, "title": "Cart totals", "time": {"created": FRIDAY}});
        let path = fx.write("../opencode/opencode.db", "");
        let database = rusqlite::Connection::open(&path).unwrap();
        let (sessions, rows) = if layout == "2.x" { ("session_v2", "session_message") } else { ("session", "message") };
        let schema = format!(
            "CREATE TABLE {sessions} (id, parent_id, directory, title, time_created, time_updated);
            CREATE TABLE {rows} (id, session_id, time_created, time_updated, data {});
            CREATE TABLE part (id, message_id, data);",
            if layout == "2.x" { ", type, seq" } else { "" }
        );
        database.execute_batch(&schema).unwrap();
        let insert = format!("INSERT INTO {sessions} VALUES ('ses_1', NULL, ?1, 'Cart totals', ?2, ?2)");
        database.execute(&insert, (&folder, FRIDAY)).unwrap();
        let mut exported = Vec::new();
        for (number, (role, second, parts)) in messages.iter().enumerate() {
            let (id, time) = (format!("msg_{number}"), FRIDAY + second * 1000);
            let message = json!({"id": id, "role": role, "time": {"created": time}});
            if layout == "2.x" {
                let data = json!({"time": message["time"], "content": parts}).to_string();
                database
                    .execute(
                        "INSERT INTO session_message VALUES (?1, 'ses_1', ?2, ?2, ?3, ?4, ?2)",
                        (&id, time, data, role),
                    )
                    .unwrap();
            } else {
                database
                    .execute("INSERT INTO message VALUES (?1, 'ses_1', ?2, ?2, ?3)", (&id, time, message.to_string()))
                    .unwrap();
            }
            fx.write(&format!("../opencode/storage/message/ses_1/{id}.json"), format!("{message:#}"));
            for (at, part) in parts.iter().enumerate() {
                database
                    .execute("INSERT INTO part VALUES (?1, ?2, ?3)", (format!("prt_{at}"), &id, part.to_string()))
                    .unwrap();
                fx.write(&format!("../opencode/storage/part/{id}/prt_{at}.json"), format!("{part:#}"));
            }
            exported.push(json!({"info": message, "parts": parts}));
        }
        let path = match layout {
            "storage" => fx.write("../opencode/storage/session/project/ses_1.json", format!("{info:#}")),
            "export" => fx.write("../export.json", format!("{:#}", json!({"info": info, "messages": exported}))),
            _ => path,
        };
        fx.ok("learn", json!({"paths": [path]}));
        assert_eq!(
            conversation(&fx, "ses_1"),
            ["user: Sum the cart", "edit cart.rs", "run make false no rule", "user: Keep it"],
            "{layout}"
        );
        assert_eq!(
            (about(&fx, "ses_1"), writers(&fx)),
            (json!(["Cart totals", "opencode", "unfinished"]), json!(["ses_1"]))
        );
        fx.ok("forget", json!({"ids": [path]}));
        assert_eq!(fx.ok("sessions", json!({}))["sessions"], json!([]));
    }
}

#[test]
fn cursor_from_its_transcripts_and_once_if_its_database_has_the_chat_too() {
    let say = |role: &str, content: Value| json!({"role": role, "message": {"content": content}});
    let query =
        "<timestamp>Friday, Mar 1, 2024, 3:30 PM (UTC+5:30)</timestamp>\n<user_query>\nSum the cart\n</user_query>";
    let transcript = lines(&[
        say("user", json!([{"type": "text", "text": query}])),
        say("user", json!([{"type": "text", "text": "<user_query>Start multitasking</user_query>"}])),
        say(
            "assistant",
            json!([
                {"type": "text", "text": "The cart lacks a total.\n\n[REDACTED]"},
                {"type": "tool_use", "name": "StrReplace", "input": {"path": "cart.rs", "new_string": CODE}},
                {"type": "tool_use", "name": "Shell", "input": {"command": "make"}},
            ]),
        ),
    ]);
    let fx = Fixture::new();
    learn_file(&fx, "chat.jsonl", &transcript);
    assert_eq!(
        conversation(&fx, "chat"),
        ["user: Sum the cart", "assistant: The cart lacks a total.", "edit cart.rs", "run make"]
    );
    assert_eq!((&fx.get("chat")["conversation"]["started_at"], writers(&fx)), (&json!(FRIDAY), json!(["chat"])));

    let fx = Fixture::new();
    let database = rusqlite::Connection::open(fx.write("../history/state.vscdb", "")).unwrap();
    database.execute_batch("CREATE TABLE cursorDiskKV (key, value)").unwrap();
    let tool = |name: &str, params: Value, result: Value| json!({"type": 2, "toolFormerData": {"name": name, "status": "completed", "params": params.to_string(), "result": result.to_string()}});
    let bubbles = [
        json!({"type": 1, "text": "Sum the cart"}),
        json!({"type": 1, "text": "A button's", "isSimulatedMsg": true}),
        tool(
            "edit_file_v2",
            json!({"relativeWorkspacePath": "cart.rs"}),
            json!({"diff": {"chunks": [{"diffString": format!("+ {CODE}")}]}}),
        ),
        tool("run_terminal_command_v2", json!({"command": "make"}), json!({"output": "no rule", "exitCode": 2})),
    ];
    let headers: Value = (0..bubbles.len()).map(|at| json!({"bubbleId": at.to_string()})).collect();
    let composer = json!({"name": "Cart totals", "createdAt": FRIDAY, "fullConversationHeadersOnly": headers});
    let rows = bubbles.iter().enumerate().map(|(at, bubble)| (format!("bubbleId:chat:{at}"), bubble));
    for (key, value) in rows.chain([("composerData:chat".into(), &composer)]) {
        database.execute("INSERT INTO cursorDiskKV VALUES (?1, ?2)", (key, value.to_string())).unwrap();
    }
    fx.write("../history/chat.jsonl", &transcript);
    let learned = fx.ok("learn", json!({"paths": [fx.path("history")]}));
    assert_eq!(each(&learned["skipped"], "reason"), json!(["its conversation was learned from another kind of file"]));
    assert_eq!(conversation(&fx, "chat"), ["user: Sum the cart", "edit cart.rs", "run make false no rule"]);
    assert_eq!((about(&fx, "chat"), writers(&fx)), (json!(["Cart totals", "cursor", "unfinished"]), json!(["chat"])));
}

#[test]
fn specstory() {
    let tool = |kind: &str, name: &str, body: &str| {
        format!(
            "<tool-use data-tool-type=\"{kind}\" data-tool-name=\"{name}\"><details>\n<summary>Tool use: **{name}**</summary>\n{body}\n</details></tool-use>"
        )
    };
    let story = [
        "<!-- Generated by SpecStory, Markdown v2.1.0 -->",
        "# Cart totals (2024-03-01 10:00:00Z)",
        "<!-- Claude Code Session story (2024-03-01 10:00:00Z) -->",
        "_**User (2024-03-01 10:00:01Z)**_",
        "<command-message>sum</command-message>\n<command-name>/sum</command-name>\n<command-args>the cart</command-args>",
        "_**User (2024-03-01 10:00:01Z)**_",
        "## Context\nThe command's template\n\n---",
        "_**Agent (model 2024-03-01 10:00:02Z)**_",
        "<think><details><summary>Thought Process</summary>\nHmm\n</details></think>\nThe cart lacks a total.",
        &tool("shell", "Bash", "Build it\n\n`make`\n\n```text\nExit code 2\nno rule\n\n_**User**_\n\nquoted\n```"),
        "_**Agent - sidechain (2024-03-01 10:00:03Z)**_",
        "You edit",
        &tool("write", "Edit", "```text\nThe file /a/teammates/clone/cart.rs has been updated successfully.\n```"),
    ]
    .join("\n\n");
    let fx = Fixture::new();
    fx.write("cart.rs", CODE);
    for (name, content) in
        [("one.md", story.clone()), ("renamed.md", format!("\u{feff}{}", story.replace('\n', "\r\n")))]
    {
        learn_file(&fx, name, content);
        let expected =
            ["user: /sum the cart", "assistant: The cart lacks a total.", "run make false no rule", "edit cart.rs"];
        assert_eq!(conversation(&fx, "story"), expected);
    }
    assert_eq!(fx.get("story")["conversation"]["started_at"], FRIDAY + 1000);
    assert_eq!(about(&fx, "story"), json!(["Cart totals", "claude-code", "unfinished"]));
}
