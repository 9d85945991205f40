//! Telling a speaker's own words from what a host, or Keepsake, put among them.

use keepsake_model::with_plain_line_ends;

/// Elements whose content is the host's.
#[rustfmt::skip]
const HOST_TAGS: &[&str] = &[
    "system-reminder", "command-name", "command-message", "command-args", "command-contents", "local-command-stdout",
    "local-command-stderr", "local-command-caveat", "bash-input", "bash-stdout", "bash-stderr",
    "user-prompt-submit-hook", "session-start-hook", "task-notification", "ide_opened_file", "ide_selection",
    "ide_diagnostics", "environment_context", "user_instructions", "INSTRUCTIONS", "permissions", "turn_aborted",
    "user_shell_command", "user_action", "skill", "subagent_notification", "agent-notification", "bash-notification",
    "teammate-message", "recommended_plugins", "codex_internal_context", "goal_context", "hook_prompt",
    "agent_message_board_notification", "hook_context", "session_context", "system_reminder", "system_notification",
    "skill-context", "current_datetime",
];
const INTERRUPTION: &str = "[Request interrupted by user";
/// How the messages begin that a host writes in the user's name.
const HOST_PREFIXES: &[&str] = &[
    "# AGENTS.md instructions",
    INTERRUPTION,
    "No response requested.",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "Full transcript available at",
    "Read the output file to retrieve the result",
    "[Image: source: ",
    "[Image: original ",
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
    /// The host says that the user stopped the agent.
    pub is_interruption: bool,
}

/// What stands between the first `<tag>` and the last `</tag>`.
pub fn within_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>"))?.0.trim())
}

/// A slash command as it was typed, if it had arguments.
fn slash_command(text: &str) -> Option<String> {
    let arguments = within_tag(text, "command-args").filter(|arguments| !arguments.is_empty())?;
    let name = within_tag(text, "command-name").unwrap_or_default().trim_start_matches('/');
    Some(if name.is_empty() { arguments.to_owned() } else { format!("/{name} {arguments}") })
}

/// The agent's plan, if Claude Code is handing it to a new conversation.
pub fn plan_in(text: &str) -> Option<&str> {
    let plan = text.strip_prefix("Implement the following plan:")?;
    Some(plan.rsplit_once("If you need specific details from before exiting plan mode")?.0.trim())
        .filter(|plan| !plan.is_empty())
}

/// The reason that the user gave for refusing a tool, in what Claude Code makes the tool's output.
pub fn reason_for_refusal(output: &str) -> Option<&str> {
    let rest = output.trim_start().strip_prefix("The user doesn't want to proceed")?;
    let mut introductions = ["the user said:", "following reason for the rejection:"].into_iter();
    let (_, reason) = introductions.find_map(|introduction| rest.split_once(introduction))?;
    let reason = reason.split("\n\nNote: The user's next message").next()?.trim();
    (!reason.starts_with("The user wants to clarify these questions")).then_some(reason)
}

/// Cuts Keepsake's text out of `text`, from its first line to the end of the last line that is in its form.
fn take_recalled(text: &mut String) -> Option<String> {
    // A host may put a label before it. Within a sentence, it is being talked about.
    let opens_line =
        |at: &usize| text[..*at].trim_end_matches(' ').chars().next_back().is_none_or(|last| "\n>:\"".contains(last));
    let starts = KEEPSAKE_PREFIXES.iter().flat_map(|prefix| text.match_indices(prefix)).map(|(at, _)| at);
    let start = starts.filter(opens_line).min()?;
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
        // Users' own markup has plain names such as `skill` too, but comes after their words.
        let may_be_hosts = name.contains(['-', '_']) || (own.trim().is_empty() && rest[..open].trim().is_empty());
        let element_end = if may_be_hosts && HOST_TAGS.contains(&name) {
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
    let is_interruption = own.trim_start().starts_with(INTERRUPTION);
    let own = match own.trim() {
        _ if is_hosts => String::new(),
        "" if !is_assistant => slash_command(&text).unwrap_or_default(),
        own => own.to_owned(),
    };
    StrippedText { own, recalled, is_interruption }
}
