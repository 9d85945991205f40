//! Telling a speaker's own words from what a host, or Keepsake, put among them.

use keepsake_model::with_plain_line_ends;

/// Elements whose content is the host's.
#[rustfmt::skip]
const HOST_TAGS: &[&str] = &[
    "system-reminder", "command-name", "command-message", "command-args", "command-contents", "local-command-stdout",
    "local-command-stderr", "local-command-caveat", "bash-input", "bash-stdout", "bash-stderr",
    "user-prompt-submit-hook", "session-start-hook", "task-notification", "ide_opened_file", "ide_selection",
    "ide_diagnostics", "environment_context", "user_instructions", "INSTRUCTIONS", "permissions", "turn_aborted",
    "user_shell_command", "user_action", "skill", "subagent_notification",
];
/// How the messages begin that a host writes in the user's name.
const HOST_PREFIXES: [&str; 6] = [
    "# AGENTS.md instructions",
    "[Request interrupted by user",
    "Caveat: The messages below",
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "Base directory for this skill:",
];
/// How the hooks' text begins.
const KEEPSAKE_PREFIXES: [&str; 3] =
    ["Keepsake has memories that match", "Keepsake's memory of ", "Keepsake's memory is not"];

pub struct StrippedText {
    /// The speaker's own words.
    pub own: String,
    /// The passages that Keepsake supplied.
    pub recalled: Vec<String>,
}

/// Cuts Keepsake's text out of `text`, from its first line to the end of the last line that is in its form.
fn take_recalled(text: &mut String) -> Option<String> {
    let start = KEEPSAKE_PREFIXES.iter().filter_map(|prefix| text.find(prefix)).min()?;
    let mut end = start;
    let mut at = start;
    for line in text[start..].split_inclusive('\n') {
        at += line.len();
        let is_ours =
            ["> ", ">\n", "Read more: ", "memory_retrieve searches"].iter().any(|mark| line.starts_with(mark));
        if is_ours || end == start {
            end = at;
        }
    }
    // With no quoted line, where it ends cannot be told, so all the rest goes.
    let is_quoted = text[start..end].contains("\n>");
    if !is_quoted {
        end = text.len();
    }
    Some(text.drain(start..end).collect())
}

pub fn strip_boilerplate(text: &str, is_assistant: bool) -> StrippedText {
    let text = with_plain_line_ends(text);
    let mut own = String::new();
    let mut recalled = Vec::new();
    let mut rest = text.as_str();
    while let Some(open) = rest.find('<') {
        let name = rest[open + 1..].split(['>', ' ', '\n', '<']).next().unwrap_or_default();
        // A tag in the middle of a sentence is being talked about, unless it is closed.
        let is_at_start = rest[..open].trim_end_matches(' ').chars().next_back().is_none_or(|last| last == '\n');
        let element_end = if HOST_TAGS.contains(&name) {
            match rest[open..].find(&format!("</{name}")) {
                Some(close) => rest[open + close..].find('>').map(|end| open + close + end + 1),
                None if is_at_start && !is_assistant => Some(rest.len()),
                None => break,
            }
        } else {
            None
        };
        if let Some(end) = element_end {
            own += &rest[..open];
            if let Some(passage) = take_recalled(&mut rest[open..end].to_owned()) {
                recalled.push(passage);
            }
            rest = &rest[end..];
        } else {
            own += &rest[..=open];
            rest = &rest[open + 1..];
        }
    }
    own += rest;
    if let Some(passage) = take_recalled(&mut own) {
        recalled.push(passage);
    }
    let is_hosts = HOST_PREFIXES.iter().any(|prefix| own.trim_start().starts_with(prefix));
    StrippedText { own: if is_hosts { String::new() } else { own.trim().to_owned() }, recalled }
}
