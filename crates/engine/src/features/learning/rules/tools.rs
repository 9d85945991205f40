//! What a tool call does, and whether it worked.

use keepsake_model::learning::{FamilyMap, default_families};
use serde_json::Value;

use super::LazyRegex;

#[rustfmt::skip]
const SHELLS: &[&str] = &[
    "bash", "shell", "sh", "powershell", "shell_command", "exec_command", "local_shell_call", "containerexec", "exec",
    "execute", "terminal", "run", "run_command", "run_shell", "run_shell_command", "run_terminal_cmd",
    "run_terminal_command", "execute_command", "execute_bash",
];
#[rustfmt::skip]
const EDITORS: &[&str] = &[
    "edit", "multiedit", "write", "notebookedit", "apply_patch", "patch", "edit_file", "write_file", "create_file",
    "replace", "str_replace", "str_replace_editor", "str_replace_based_edit_tool", "replace_in_file", "write_to_file",
    "search_replace", "strreplace", "multistrreplace", "applypatch", "create",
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
static REFUSED: LazyRegex =
    LazyRegex::new(r"user doesn'?t want to proceed|rejected by user|user rejected this tool call");
static UNFINISHED: LazyRegex = LazyRegex::new(concat!(
    r"(?:interrupted|aborted|cancelled) by user|user aborted the command",
    r"|running (?:in background|with session)|moved to background|is still running after|sibling tool call errored",
));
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
    /// After a pipe or a semicolon, the exit code is that of the last command.
    Run {
        hides_exit_code: bool,
    },
    Edit,
    /// It reads Keepsake's memory.
    DocumentSearch,
    Other,
}

/// The file whose changes follow this line of a patch.
pub(super) fn patched_file(line: &str) -> Option<&str> {
    let headers = ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ", "+++ b/"];
    headers.iter().find_map(|header| line.strip_prefix(header)).map(str::trim)
}

/// The first of these arguments that is text, or else nothing.
pub(super) fn argument<'a>(arguments: &'a Value, names: &[&str]) -> &'a str {
    names.iter().find_map(|name| arguments[name].as_str()).unwrap_or_default()
}

/// The file or folder that a tool is given, if any.
pub fn path_in(arguments: &Value) -> &str {
    argument(
        arguments,
        &["file_path", "filePath", "path", "notebook_path", "file", "filename", "target_file", "absolute_path"],
    )
}

/// The text that an edit replaces, and what it puts there.
pub(super) fn old_and_new(edit: &Value) -> (&str, &str) {
    let old = argument(edit, &["old_string", "oldString", "old_str", "old"]);
    (old, argument(edit, &["new_string", "newString", "new_str", "new"]))
}

pub(super) fn patch_in(arguments: &Value) -> &str {
    arguments.as_str().unwrap_or(argument(arguments, &["input", "patch", "patchText", "diff"]))
}

pub(super) fn is_editor(name: &str, arguments: &Value) -> bool {
    EDITORS.contains(&name.to_lowercase().as_str()) && arguments["command"] != "view"
}

/// What a shell tool was asked to run. Empty for other tools, and if its arguments do not say.
pub(super) fn command_line(name: &str, arguments: &Value) -> String {
    if !SHELLS.contains(&name.to_lowercase().as_str()) {
        return String::new();
    }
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
        if is_editor(name, arguments) {
            return Self::Edit;
        }
        match command_line(name, arguments).trim() {
            command if RECALL.matches(name) || RECALL.matches(command) => Self::DocumentSearch,
            "" => Self::Other,
            patch if patch.contains("*** Begin Patch") => Self::Edit,
            command => Self::Run { hides_exit_code: command.contains(['|', ';']) },
        }
    }
}

/// Whether the user did not let the call run.
pub(super) fn was_refused(output: &str) -> bool {
    REFUSED.matches(&output[..output.floor_char_boundary(2000)])
}

/// None if the call never ran to its end. `reported` is the host's verdict, if it gave one.
pub fn succeeded(action: &ToolAction, output: &str, reported: Option<bool>) -> Option<bool> {
    let head = &output[..output.floor_char_boundary(2000)];
    let tail = &output[output.floor_char_boundary(output.len().saturating_sub(2000))..];
    if was_refused(head) || UNFINISHED.matches(head) {
        return None;
    }
    let code = EXIT_CODE.find(head).or_else(|| EXIT_CODE.find(tail));
    let by_code = code.map(|code| code.as_str().rsplit([' ', ':', '=']).next() == Some("0"));
    let looks_fine = || !FAILING.matches(head) && !FAILING.matches(tail);
    let verdict = if reported == Some(false) { reported } else { by_code.or(reported) };
    match (action, verdict) {
        (ToolAction::Run { hides_exit_code: true }, Some(true)) => Some(looks_fine()),
        (ToolAction::Run { .. } | ToolAction::Edit, None) => Some(looks_fine()),
        _ => verdict,
    }
}
