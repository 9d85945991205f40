//! Telling a speaker's own words from what a host, or Keepsake, put among them.

use keepsake_model::with_plain_line_ends;

/// Elements whose content is the host's.
const TAGS: &str = "system-reminder command-name command-message command-args command-contents local-command-stdout \
    local-command-stderr local-command-caveat bash-input bash-stdout bash-stderr user-prompt-submit-hook \
    session-start-hook task-notification ide_opened_file ide_selection ide_diagnostics environment_context \
    user_instructions INSTRUCTIONS permissions turn_aborted user_shell_command user_action skill subagent_notification";
/// How the messages begin that a host writes in the user's name.
const HOSTS_OWN: [&str; 6] = [
    "# AGENTS.md instructions",
    "[Request interrupted by user",
    "Caveat: The messages below",
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "Base directory for this skill:",
];
/// How the hooks' text begins.
const KEEPSAKES_OWN: [&str; 3] =
    ["Keepsake has memories that match", "Keepsake's memory of ", "Keepsake's memory is not"];

pub struct Sifted {
    pub own: String,
    pub recalled: Vec<String>,
}

/// Cuts Keepsake's text out of `text`, from its first line to the end of the last line that is in its form.
fn take_recalled(text: &mut String) -> Option<String> {
    let start = KEEPSAKES_OWN.iter().filter_map(|opening| text.find(opening)).min()?;
    let (mut end, mut at) = (start, start);
    for line in text[start..].split_inclusive('\n') {
        at += line.len();
        let is_ours =
            ["> ", ">\n", "Read more: ", "memory_retrieve searches"].iter().any(|mark| line.starts_with(mark));
        end = if is_ours || end == start { at } else { end };
    }
    // With no quoted line, where it ends cannot be told, so all the rest goes.
    let is_quoted = text[start..end].contains("\n>");
    Some(text.drain(start..if is_quoted { end } else { text.len() }).collect())
}

pub fn sift(text: &str, is_assistant: bool) -> Sifted {
    let text = with_plain_line_ends(text);
    let (mut own, mut recalled, mut rest) = (String::new(), Vec::new(), text.as_str());
    while let Some(open) = rest.find('<') {
        let name = rest[open + 1..].split(['>', ' ', '\n', '<']).next().unwrap_or_default();
        // A tag in the middle of a sentence is being talked about, unless it is closed.
        let is_at_start = rest[..open].trim_end_matches(' ').chars().next_back().is_none_or(|last| last == '\n');
        let is_hosts = name.len() < 32 && TAGS.split(' ').any(|tag| tag == name);
        let close = is_hosts.then(|| rest[open..].find(&format!("</{name}")));
        let end = match close {
            Some(Some(close)) => rest[open + close..].find('>').map(|end| open + close + end + 1),
            Some(None) if is_at_start && !is_assistant => Some(rest.len()),
            Some(None) => break,
            None => None,
        };
        own += &rest[..if end.is_some() { open } else { open + 1 }];
        recalled.extend(end.and_then(|end| take_recalled(&mut rest[open..end].to_owned())));
        rest = &rest[end.unwrap_or(open + 1)..];
    }
    own += rest;
    recalled.extend(take_recalled(&mut own));
    let is_hosts = HOSTS_OWN.iter().any(|opening| own.trim_start().starts_with(opening));
    Sifted { own: if is_hosts { String::new() } else { own.trim().to_owned() }, recalled }
}
