//! Conversations as people and agents read them: in a list, and page by page.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use keepsake_engine::internal::{preview, time};
use keepsake_engine::{
    Conversation, ConversationEntry, ConversationPage, Deed, Given, GivenBy, Millis, SessionEnding, TurnExcerpt,
};

use super::{CAUTION, Reader, quoted};
use crate::output::{count, joined, shell_word};

const FILES_NAMED: usize = 4;
const COMMITS_NAMED: usize = 3;
const GIVEN_NAMED: usize = 8;
const COMMAND_CHARACTERS: usize = 160;

/// In local time, since that is how people remember their days.
fn span(conversation: &Conversation) -> String {
    let [start, end] =
        [conversation.started_at, conversation.seen_at].map(|time: Millis| time::zoned(time, TimeZone::system()));
    let end_format = if start.date() == end.date() { "%H:%M %Z" } else { "%a %Y-%m-%d %H:%M %Z" };
    format!("{} to {}", start.strftime("%a %Y-%m-%d %H:%M"), end.strftime(end_format))
}

/// The first few, and how many more there are.
fn some_of(names: impl Iterator<Item = String>, shown: usize, total: usize, separator: &str) -> String {
    let names = names.take(shown).collect::<Vec<_>>().join(separator);
    if total > shown { format!("{names}{separator}and {} more", total - shown) } else { names }
}

/// Its title, when and where it took place, and what was done.
pub fn summary(conversation: &Conversation) -> String {
    let Conversation { turns, files, file_count, commands, failed_commands, commits, .. } = conversation;
    let failures = if *failed_commands > 0 { format!(" ({failed_commands} failed)") } else { String::new() };
    let labels = [
        conversation.host.as_deref().map(|host| preview(host, 40)),
        Some(span(conversation)),
        conversation.branch.as_deref().map(|branch| format!("on {}", preview(branch, 80))),
        (*turns > 0).then(|| count(*turns, "turn")),
        (*commands > 0).then(|| count(*commands, "command") + &failures),
        conversation
            .ending
            .filter(|ending| *ending != SessionEnding::Completed)
            .map(|ending| crate::output::json_name(&ending)),
    ];
    let title = conversation.title.as_deref().map_or("(no title)".into(), |title| preview(title, 120));
    let mut text = format!("[{}] {title}\n  {}\n", preview(&conversation.id, 256), joined(labels, ", "));
    if !files.is_empty() {
        let names = files.iter().map(|path| preview(path, 120));
        text += &format!("  Edited {}\n", some_of(names, FILES_NAMED, *file_count, ", "));
    }
    if !commits.is_empty() {
        let names =
            commits.iter().map(|commit| format!("{} {}", preview(&commit.hash, 40), preview(&commit.subject, 60)));
        text += &format!("  Committed {}\n", some_of(names, COMMITS_NAMED, commits.len(), "; "));
    }
    text
}

/// A line that cites it, then its words.
pub fn turn(turn: &TurnExcerpt) -> String {
    let labels = [
        turn.author.as_deref().map(|author| preview(author, 80)),
        turn.time.map(time::show),
        (turn.text.len() < turn.total_bytes).then(|| "excerpt".into()),
    ];
    format!("[{}] {}\n{}", preview(&turn.id, 1100), joined(labels, ", "), quoted(&turn.text))
}

fn deed(deed: &Deed) -> String {
    match deed {
        Deed::Edit { path, .. } => format!("  Edited {}\n", preview(path, 300)),
        Deed::Command { command, ok, error } => {
            let error = error.as_deref().map(|line| format!("    {}\n", preview(line, 200)));
            let verb = if *ok == Some(false) { "Failed" } else { "Ran" };
            format!("  {verb}: {}\n{}", preview(command, COMMAND_CHARACTERS), error.unwrap_or_default())
        }
        Deed::Commit { hash, subject } => format!("  Committed {} {}\n", preview(hash, 40), preview(subject, 200)),
        _ => String::new(),
    }
}

/// The ids that memory gave it, by the way that they came.
fn given(log: &[Given], reader: &Reader) -> String {
    let most = if matches!(reader, Reader::Agent) { GIVEN_NAMED } else { usize::MAX };
    let ways = [(GivenBy::Brief, "in its brief"), (GivenBy::Recall, "at a prompt"), (GivenBy::Tool, "when it asked")];
    let mut text = String::new();
    for (way, label) in ways {
        let mut seen = HashSet::new();
        let all = log.iter().filter(|given| given.by == way).flat_map(|given| &given.ids);
        let ids: Vec<&String> = all.filter(|id| seen.insert(*id)).collect();
        if !ids.is_empty() {
            let names = ids.iter().map(|id| preview(id, 128));
            text += &format!("Given {label}: {}\n", some_of(names, most, ids.len(), " "));
        }
    }
    if text.is_empty() { text } else { format!("\n{text}") }
}

pub fn page(page: &ConversationPage, reader: &Reader) -> String {
    let conversation = &page.conversation;
    let mut text = summary(conversation);
    // A hook or a `mem_` tool keeps these, and no turns.
    let notes = [
        ("Summary", &conversation.summary),
        ("Last request", &conversation.last_request),
        ("Last reply", &conversation.last_reply),
    ];
    for (label, words) in notes.into_iter().take(if page.total == 0 { 3 } else { usize::from(page.start == 0) }) {
        text.extend(words.as_deref().map(|words| format!("\n{label} ({CAUTION}):\n{}", quoted(words))));
    }
    text += &given(&page.given, reader);
    if page.total > 0 {
        text += &format!("What was said and done ({CAUTION}):\n");
    }
    for entry in &page.entries {
        text += &match entry {
            ConversationEntry::Turn(said) | ConversationEntry::Narration(said) => format!("\n{}", turn(said)),
            ConversationEntry::Action(done) => deed(done),
            ConversationEntry::Folded { turns, actions } => {
                let narration = (*turns > 0).then(|| format!("{} of narration", count(*turns, "turn")));
                format!("  ({})\n", joined([narration, (*actions > 0).then(|| count(*actions, "action"))], ", "))
            }
            _ => String::new(),
        };
    }
    if let Some(start) = page.next_start {
        text += &match reader {
            Reader::Person(flags) => {
                format!("\nMore: keepsake get {} --start {start}{flags}\n", shell_word(&conversation.id))
            }
            Reader::Agent => {
                format!("\nMore: memory_read with id {} and start {start}.\n", preview(&conversation.id, 256))
            }
        };
    }
    text
}
