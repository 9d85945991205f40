//! Cursor's agent transcripts: `projects/FOLDER/agent-transcripts/CHAT/CHAT.jsonl`. They hold calls, but no results.

use std::path::{Path, PathBuf};

use keepsake_model::{Millis, Result, SessionEnding};
use serde_json::Value;

use super::super::boilerplate::within_tag;
use super::super::record::{items, string, take, unwrapped};
use super::super::{OnRecord, ParsedRecord, RecordPosition, Transcript, TranscriptEntry, Voice, has_extension};
use super::{Machine, Reader, file_name, files_under};

const TRANSCRIPTS: &str = "agent-transcripts";
/// What buttons and subagents send as the user's query.
const HOST_QUERIES: [&str; 7] = [
    "Execute the selected diff-tab ",
    "Start multitasking",
    "The above subagent result is already visible to the user",
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions in response to the subagent",
    "You are the forked subagent;",
    "Your previous response was interrupted.",
];
/// It follows the plan's title.
const PLAN_BUTTON: &str = "Implement the plan as specified, it is attached for your reference.";

pub struct Cursor;

impl Reader for Cursor {
    fn format(&self) -> &'static str {
        "cursor"
    }

    fn history(&self, machine: &Machine) -> Vec<PathBuf> {
        let roots = [machine.home.join(".cursor"), machine.folder("XDG_CONFIG_HOME", ".config").join("cursor")];
        let roots = roots.into_iter().chain((machine.variable)("CURSOR_CONFIG_DIR"));
        let is_transcript =
            |path: &Path| has_extension(path, &["jsonl"]) && path.iter().any(|name| name == TRANSCRIPTS);
        roots.flat_map(|root| files_under(&root.join("projects"), Some(5), is_transcript)).collect()
    }

    fn recognises(&self, record: &Value) -> bool {
        record["role"].is_string() && record["message"].get("content").is_some()
    }

    fn read(&self, transcript: &Transcript, _: &RecordPosition, on_record: OnRecord) -> Result<()> {
        let subagents = transcript.path.parent().filter(|folder| folder.ends_with("subagents"));
        let parent = subagents.and_then(Path::parent).map(|chat| file_name(chat).to_owned());
        let slug =
            transcript.folder_named(TRANSCRIPTS).and_then(Path::parent).map(|project| slug_of(file_name(project)));
        let mut folder = slug.as_deref().and_then(existing_folder);
        transcript.each_json(&RecordPosition::default(), &mut |position, record| {
            let mut parsed = parse(record);
            parsed.voice = if parent.is_some() { Voice::Helper } else { Voice::Own };
            parsed.about.session.clone_from(&parent);
            parsed.about.folder_key.clone_from(&slug);
            parsed.about.folder = folder.take().map(|folder| folder.display().to_string());
            on_record(position, parsed)
        })
    }

    fn folder_key(&self, folder: &Path) -> Option<String> {
        folder.to_str().map(slug_of)
    }
}

fn slug_of(path: &str) -> String {
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// A slug does not tell a separator from a hyphen, so the disk is asked.
fn existing_folder(slug: &str) -> Option<PathBuf> {
    fn within(folder: &Path, slug: &str) -> Option<PathBuf> {
        std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).find_map(|path| {
            let name = Some(slug_of(file_name(&path))).filter(|name| !name.is_empty())?;
            match slug.strip_prefix(&name)? {
                "" => path.is_dir().then_some(path),
                rest => within(&path, rest.strip_prefix('-')?),
            }
        })
    }
    match slug.split_once('-') {
        Some((drive, rest)) if cfg!(windows) => within(format!("{drive}:\\").as_ref(), rest),
        _ => within("/".as_ref(), slug),
    }
}

fn parse(mut record: Value) -> ParsedRecord {
    let mut parsed = ParsedRecord::at(&record);
    match (string(&record["type"]), string(&record["status"])) {
        ("turn_ended", "aborted") => parsed.push(TranscriptEntry::Ended(SessionEnding::Interrupted)),
        ("turn_ended", "error") => parsed.push(TranscriptEntry::Ended(SessionEnding::Failed)),
        _ => {}
    }
    let role = string(&record["role"]).trim().to_lowercase();
    for mut block in items(take(&mut take(&mut record, "message"), "content")) {
        let words = block.as_str().unwrap_or(string(&block["text"]));
        if block["type"] == "tool_use" {
            let arguments = unwrapped(take(&mut block, "input"));
            parsed.push(TranscriptEntry::Attempt { name: string(&block["name"]).to_owned(), arguments });
        } else if role == "user" {
            parsed.time = parsed.time.or_else(|| time_in(words));
            let unwrapped = Some(words).filter(|words| !words.trim_start().starts_with('<'));
            parsed.say("user", own_words(within_tag(words, "user_query").or(unwrapped).unwrap_or_default()));
        } else {
            // It stands for hidden thinking.
            parsed.say(&role, words.trim_end().trim_end_matches("[REDACTED]"));
        }
    }
    parsed
}

/// Empty if the query is the host's.
pub(super) fn own_words(query: &str) -> &str {
    let is_hosts = query.contains(PLAN_BUTTON) || HOST_QUERIES.iter().any(|start| query.starts_with(start));
    if is_hosts { "" } else { query }
}

/// Of `<timestamp>Tuesday, May 12, 2026, 2:32 PM (UTC+5:30)</timestamp>`.
fn time_in(words: &str) -> Option<Millis> {
    let (_, stamp) = words.split_once("</timestamp>")?.0.split_once("<timestamp>")?;
    let (local, zone) = stamp.split_once(", ")?.1.split_once(" (UTC")?;
    let local = keepsake_model::time::parse(&local.replace(',', "").replace('\u{202f}', " ")).ok()?;
    let zone = zone.trim_end_matches(')');
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let sign = if hours.starts_with('-') { -1 } else { 1 };
    let offset = Millis::from(hours.parse::<i8>().unwrap_or(0)) * 60 + sign * Millis::from(minutes.parse::<i8>().ok()?);
    Some(local - offset * 60_000)
}
