//! What a tool call does, and whether it worked.

use keepsake_model::check::preview;
use keepsake_model::learning::{FamilyMap, default_families};
use keepsake_model::redact::redacted;
use serde_json::Value;

use super::LazyRegex;

#[rustfmt::skip]
const SHELLS: &[&str] = &[
    "bash", "shell", "sh", "powershell", "shell_command", "exec_command", "local_shell_call", "containerexec", "exec",
    "execute", "terminal", "run", "run_command", "run_shell", "run_shell_command", "run_terminal_cmd",
    "execute_command", "execute_bash",
];
#[rustfmt::skip]
const EDITORS: &[&str] = &[
    "edit", "multiedit", "write", "notebookedit", "apply_patch", "patch", "edit_file", "write_file", "create_file",
    "replace", "str_replace", "str_replace_editor", "str_replace_based_edit_tool", "replace_in_file", "write_to_file",
    "search_replace",
];
const FINDERS: &[&str] =
    &["grep", "glob", "ls", "websearch", "web_search", "list_dir", "list_files", "find", "codebase_search"];
const READERS: &[&str] =
    &["read", "read_file", "view", "view_image", "cat", "webfetch", "web_fetch", "fetch", "fetch_url", "notebookread"];

static EXIT_CODE: LazyRegex = LazyRegex::new(
    r"(?m)^[[:punct:] \t]?(?:process |command )?(?:exit(?:ed)?(?: with)?(?: code| status)?|return ?code)[:= ]+-?\d+",
);
/// A pipe hides the exit code, so the output is believed too.
static FAILING: LazyRegex = LazyRegex::new(concat!(
    r"(?m)^(?:error\b|fatal:|fail(?:ed)?\b|traceback |npm err|panic:|make(?:\[\d+\])?: \*\*\*|\w+error:)",
    r"|test result: failed|\b[1-9]\d* (?:failed|failing|failures?)\b|command not found|build failed",
));
static UNFINISHED: LazyRegex = LazyRegex::new(
    r"user doesn'?t want to proceed|interrupted by user|rejected by user|aborted by user|running (?:in background|with session)",
);
static RECALL: LazyRegex = LazyRegex::new(
    r"memory_(?:retrieve|service|workflow)$|mem_(?:search|context|get_observation|timeline)$|\bkeepsake (?:retrieve|brief|get|list)\b",
);

/// The default families, and those of the tools that coding agents have.
pub fn coding_families() -> FamilyMap {
    let mut families = default_families();
    for (family, tools) in [("execute", SHELLS), ("change", EDITORS), ("discover", FINDERS), ("inspect", READERS)] {
        for &tool in tools {
            families.insert(tool.into(), family.into());
        }
    }
    families
}

#[derive(Clone)]
pub enum ToolAction {
    Run(String),
    /// The paths, and the replacement if it is short enough to quote.
    Edit(Vec<String>, Option<String>),
    /// It reads Keepsake's memory.
    DocumentSearch,
    Other,
}

fn edit_of_patch(patch: &str) -> Option<ToolAction> {
    let headers = ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "+++ b/"];
    let paths = patch.lines().filter_map(|line| headers.iter().find_map(|header| line.strip_prefix(header)));
    let paths: Vec<String> = paths.map(|path| path.trim().to_owned()).take(32).collect();
    let lines = |mark: char| patch.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n");
    (!paths.is_empty()).then(|| ToolAction::Edit(paths, replacement(&lines('-'), &lines('+'))))
}

fn replacement(old: &str, new: &str) -> Option<String> {
    let is_short = |text: &str| !text.trim().is_empty() && text.len() <= 100 && !text.trim().contains('\n');
    (is_short(old) && is_short(new)).then(|| redacted(&format!("`{}` became `{}`", old.trim(), new.trim())))
}

/// What a shell tool was asked to run. Empty if its arguments do not say.
fn command_line(arguments: &Value) -> String {
    match arguments.get("command").or(arguments.get("cmd")) {
        Some(Value::String(command)) => command.clone(),
        Some(Value::Array(words)) => match &words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [_, "-c" | "-lc" | "-Command", script] => (*script).to_owned(),
            words => words.join(" "),
        },
        _ => String::new(),
    }
}

impl ToolAction {
    pub fn of(name: &str, arguments: &Value) -> Self {
        let lower = name.to_lowercase();
        let text = |names: &[&str]| names.iter().find_map(|name| arguments[name].as_str()).unwrap_or_default();
        if EDITORS.contains(&lower.as_str()) && arguments["command"] != "view" {
            let path = text(&["file_path", "path", "notebook_path", "file", "filename", "target_file"]);
            let change = replacement(text(&["old_string", "old_str", "old"]), text(&["new_string", "new_str", "new"]));
            return match path {
                "" => edit_of_patch(arguments.as_str().unwrap_or(text(&["input", "patch"]))).unwrap_or(Self::Other),
                path => Self::Edit(vec![path.to_owned()], change),
            };
        }
        let command = if SHELLS.contains(&lower.as_str()) { command_line(arguments) } else { String::new() };
        match command.trim() {
            command if RECALL.matches(name) || RECALL.matches(command) => Self::DocumentSearch,
            "" => Self::Other,
            patch if patch.contains("*** Begin Patch") => edit_of_patch(patch).unwrap_or(Self::Other),
            command => Self::Run(preview(&redacted(command), 400)),
        }
    }
}

/// None if the call never ran to its end. `reported` is the host's verdict, if it gave one.
pub fn succeeded(action: &ToolAction, output: &str, reported: Option<bool>) -> Option<bool> {
    let head = &output[..output.floor_char_boundary(2000)];
    let tail = &output[output.floor_char_boundary(output.len().saturating_sub(2000))..];
    if UNFINISHED.matches(head) {
        return None;
    }
    let code = EXIT_CODE.find(head).or_else(|| EXIT_CODE.find(tail));
    let by_code = code.map(|code| code.as_str().rsplit([' ', ':', '=']).next() == Some("0"));
    let looks_fine = || !FAILING.matches(head) && !FAILING.matches(tail);
    let verdict = if reported == Some(false) { reported } else { by_code.or(reported) };
    match (action, verdict) {
        (ToolAction::Run(command), Some(true)) if command.contains(['|', ';']) => Some(looks_fine()),
        (ToolAction::Run(_) | ToolAction::Edit(..), None) => Some(looks_fine()),
        _ => verdict,
    }
}
