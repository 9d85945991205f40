//! The Cursor editor's `state.vscdb`, in which a chat is a *composer* and its messages are *bubbles*.
//!
//! The file also holds the user's tokens, so only named keys are read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use keepsake_model::{Result, SessionEnding};
use keepsake_store::{ForeignDatabase, Rows};
use serde_json::{Value, json};

use super::super::record::{items, list, string, take, text, time_of, unwrapped};
use super::super::{DatabaseEntry, OnRecord, ParsedRecord, RecordPosition, Transcript, TranscriptEntry, Voice};
use super::cursor::own_words;
use super::{Machine, Reader, file_name, files_under, numbered, side_json};

const CHATS: &str = "cursorDiskKV";
const COMPOSER: &str = "composerData:";
const DATABASE: &str = "state.vscdb";

pub struct CursorEditor;

impl Reader for CursorEditor {
    fn format(&self) -> &'static str {
        "cursor-editor"
    }

    fn host(&self) -> Option<&'static str> {
        Some("cursor")
    }

    fn history(&self, machine: &Machine) -> Vec<PathBuf> {
        let settings = [
            machine.folder("XDG_CONFIG_HOME", ".config"),
            machine.home.join("Library/Application Support"),
            machine.folder("APPDATA", "AppData/Roaming"),
        ];
        let databases = settings.iter().map(|folder| folder.join("Cursor/User/globalStorage").join(DATABASE));
        databases.filter(|path| path.is_file()).collect()
    }

    fn conversations_in(
        &self,
        database: &ForeignDatabase,
        path: &Path,
        only: Option<&str>,
    ) -> Result<Option<Vec<DatabaseEntry>>> {
        if !database.has_table(CHATS)? {
            return Ok(None);
        }
        let folders = folders_by_chat(database, path);
        let mut entries = Vec::new();
        database.each_row(CHATS, &["key", "value"], Rows::StartingWith("key", COMPOSER), |mut row| {
            let composer = unwrapped(take(&mut row, "value"));
            let id = string(&row["key"]).trim_start_matches(COMPOSER).to_owned();
            let bubbles = list(&composer["fullConversationHeadersOnly"]).len() + list(&composer["conversation"]).len();
            let is_wanted =
                only.is_none_or(|wanted| id == wanted || composer["subagentInfo"]["parentComposerId"] == wanted);
            if is_wanted && bubbles > 0 && composer["isBestOfNSubcomposer"] != true {
                let time = composer["lastUpdatedAt"].as_i64().or(composer["createdAt"].as_i64()).unwrap_or_default();
                entries.push(DatabaseEntry {
                    folder: folder_of(&composer).or_else(|| folders.get(&id).cloned()),
                    // The time is that of the last request, and bubbles follow it.
                    updated_at: time.saturating_add(bubbles as i64),
                    id,
                });
            }
        })?;
        Ok(Some(entries))
    }

    fn read(&self, transcript: &Transcript, _: &RecordPosition, on_record: OnRecord) -> Result<()> {
        let Some(DatabaseEntry { id, folder, .. }) = transcript.database_entry() else { return Ok(()) };
        let database = ForeignDatabase::open(&transcript.path)?;
        let mut composer = value_of(&database, CHATS, &format!("{COMPOSER}{id}"))?;
        let parent = text(&composer["subagentInfo"], &["parentComposerId"]);
        let voice = if parent.is_some() || id.starts_with("task-") { Voice::Helper } else { Voice::Own };
        let mut opening = ParsedRecord { time: time_of(&composer["createdAt"]), voice, ..ParsedRecord::default() };
        opening.about.session = parent.or(Some(id.clone()));
        opening.about.title = text(&composer, &["name"]);
        opening.about.folder.clone_from(folder);
        let mut flow = on_record(numbered(0), opening)?;

        let headers = items(take(&mut composer, "fullConversationHeadersOnly"));
        let is_inline = headers.is_empty();
        let listed = if is_inline { items(take(&mut composer, "conversation")) } else { headers };
        for (number, listed) in (1..).zip(listed) {
            if flow.is_break() {
                break;
            }
            let key = format!("bubbleId:{id}:{}", string(&listed["bubbleId"]));
            let bubble = if is_inline { listed } else { value_of(&database, CHATS, &key)? };
            flow = on_record(numbered(number), ParsedRecord { voice, ..parse(bubble) })?;
        }
        Ok(())
    }
}

fn value_of(database: &ForeignDatabase, table: &'static str, key: &str) -> Result<Value> {
    let mut row = database.rows(table, &["value"], Rows::With("key", key))?.pop().unwrap_or_default();
    Ok(unwrapped(take(&mut row, "value")))
}

fn folder_of(composer: &Value) -> Option<String> {
    text(&composer["workspaceIdentifier"]["uri"], &["fsPath"])
}

/// Older chats do not name their folder, but each workspace lists its chats.
fn folders_by_chat(global: &ForeignDatabase, path: &Path) -> HashMap<String, String> {
    let mut folders = HashMap::new();
    let workspaces = path.parent().map(|folder| folder.with_file_name("workspaceStorage")).unwrap_or_default();
    for path in files_under(&workspaces, Some(2), |path| file_name(path) == DATABASE) {
        let Some(folder) = path_of_url(string(&side_json(&path.with_file_name("workspace.json"))["folder"])) else {
            continue;
        };
        let chats = ForeignDatabase::open(&path).and_then(|own| value_of(&own, "ItemTable", "composer.composerData"));
        let chats = chats.unwrap_or_default();
        let ids = list(&chats["allComposers"])
            .iter()
            .map(|chat| &chat["composerId"])
            .chain(list(&chats["selectedComposerIds"]));
        folders.extend(ids.map(|id| (string(id).to_owned(), folder.clone())));
    }
    let headers = value_of(global, "ItemTable", "composer.composerHeaders").unwrap_or_default();
    folders.extend(
        list(&headers["allComposers"]).iter().filter_map(|chat| text(chat, &["composerId"]).zip(folder_of(chat))),
    );
    folders
}

fn path_of_url(url: &str) -> Option<String> {
    let path = percent_encoding::percent_decode_str(url.strip_prefix("file://")?).decode_utf8_lossy();
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    Some(if has_drive { path.trim_start_matches('/') } else { &path }.to_owned())
}

fn parse(mut bubble: Value) -> ParsedRecord {
    let time = time_of(&bubble["createdAt"]).or_else(|| time_of(&bubble["timingInfo"]["clientRpcSendTime"]));
    let mut parsed = ParsedRecord { id: text(&bubble, &["bubbleId"]), time, ..ParsedRecord::default() };
    match bubble["type"].as_i64() {
        Some(1) if bubble["isSimulatedMsg"] != true => parsed.say("user", own_words(string(&bubble["text"]))),
        Some(2) => parsed.say("assistant", string(&bubble["text"])),
        _ => {}
    }
    if bubble["toolFormerData"]["name"].is_string() {
        read_tool(take(&mut bubble, "toolFormerData"), &mut parsed);
    }
    if bubble["errorDetails"].is_object() {
        parsed.push(TranscriptEntry::Ended(SessionEnding::Failed));
    }
    parsed
}

fn read_tool(mut tool: Value, parsed: &mut ParsedRecord) {
    let [params, raw, result] = ["params", "rawArgs", "result"].map(|name| unwrapped(take(&mut tool, name)));
    for answer in list(&result["answers"]) {
        let question = list(&params["questions"]).iter().find(|question| question["id"] == answer["questionId"]);
        let question = question.unwrap_or(&Value::Null);
        let chosen = list(&question["options"])
            .iter()
            .filter(|option| list(&answer["selectedOptionIds"]).contains(&option["id"]));
        let words = chosen.map(|option| &option["label"]).chain([&answer["freeformText"]]).filter_map(Value::as_str);
        parsed.answer(string(&question["prompt"]), &words.collect::<Vec<_>>().join("\n"));
    }
    let id = string(&tool["toolCallId"]);
    let name = string(&tool["name"]).trim_end_matches("_v2");
    let mut arguments = if raw.is_object() { raw } else { json!({"command": params["command"]}) };
    if let Some(path) = params["relativeWorkspacePath"].as_str() {
        let chunks = list(&result["diff"]["chunks"]).iter().map(|chunk| string(&chunk["diffString"]).to_owned());
        let lines =
            list(&tool["additionalData"]["precomputedDiff"]["lines"]).iter().filter(|line| line["type"] == "added");
        let diff: Vec<String> = chunks.chain(lines.map(|line| format!("+{}", string(&line["content"])))).collect();
        arguments["file_path"] = path.into();
        arguments["diff"] = diff.join("\n").into();
    }
    parsed.call(id, name, arguments);
    let code = result["exitCodeV2"].as_i64().or(result["exitCode"].as_i64());
    let output = string(&result["output"]).to_owned();
    match string(&tool["status"]) {
        _ if result["rejected"] == true || tool["userDecision"] == "rejected" => {}
        "completed" => parsed.result(id, output, Some(code.is_none_or(|code| code == 0))),
        "error" => parsed.result(id, output, Some(false)),
        _ => {}
    }
}
