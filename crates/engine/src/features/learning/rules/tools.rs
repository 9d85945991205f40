//! What a tool call does, and whether it worked.

use keepsake_model::check::preview;
use keepsake_model::learning::{FamilyMap, default_families};
use keepsake_model::redact::redacted;
use serde_json::Value;

use super::Pattern;

const SHELLS: &str = "bash shell sh powershell shell_command exec_command local_shell_call containerexec exec execute \
    terminal run run_command run_shell run_shell_command run_terminal_cmd execute_command execute_bash";
const EDITORS: &str = "edit multiedit write notebookedit apply_patch patch edit_file write_file create_file replace \
    str_replace str_replace_editor str_replace_based_edit_tool replace_in_file write_to_file search_replace";
const FINDERS: &str = "grep glob ls websearch web_search list_dir list_files find codebase_search";
const READERS: &str = "read read_file view view_image cat webfetch web_fetch fetch fetch_url notebookread";

static EXIT_CODE: Pattern = Pattern::new(
    r"(?m)^[[:punct:] \t]?(?:process |command )?(?:exit(?:ed)?(?: with)?(?: code| status)?|return ?code)[:= ]+-?\d+",
);
/// A pipe hides the exit code, so the output is believed too.
static FAILING: Pattern = Pattern::new(concat!(
    r"(?m)^(?:error\b|fatal:|fail(?:ed)?\b|traceback |npm err|panic:|make(?:\[\d+\])?: \*\*\*|\w+error:)",
    r"|test result: failed|\b[1-9]\d* (?:failed|failing|failures?)\b|command not found|build failed",
));
static UNRUN: Pattern = Pattern::new(
    r"user doesn'?t want to proceed|interrupted by user|rejected by user|aborted by user|running (?:in background|with session)",
);
static RECALL: Pattern = Pattern::new(
    r"memory_(?:retrieve|service|workflow)$|mem_(?:search|context|get_observation|timeline)$|\bkeepsake (?:retrieve|brief|get|list)\b",
);

/// The default families, and those of the tools that coding agents have.
pub fn coding_families() -> FamilyMap {
    let more = [("execute", SHELLS), ("change", EDITORS), ("discover", FINDERS), ("inspect", READERS)];
    let more = more.into_iter().flat_map(|(family, tools)| tools.split(' ').map(|tool| (tool.into(), family.into())));
    default_families().into_iter().chain(more).collect()
}

#[derive(Clone)]
pub enum Action {
    Run(String),
    /// The paths, and the replacement if it is short enough to quote.
    Edit(Vec<String>, Option<String>),
    /// It reads Keepsake's memory.
    Recall,
    Other,
}

fn patched(patch: &str) -> Option<Action> {
    let headers = ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "+++ b/"];
    let paths = patch.lines().filter_map(|line| headers.iter().find_map(|header| line.strip_prefix(header)));
    let paths: Vec<String> = paths.map(|path| path.trim().to_owned()).take(32).collect();
    let lines = |mark: char| patch.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n");
    (!paths.is_empty()).then(|| Action::Edit(paths, replacement(&lines('-'), &lines('+'))))
}

fn replacement(old: &str, new: &str) -> Option<String> {
    let is_short = |text: &str| !text.trim().is_empty() && text.len() <= 100 && !text.trim().contains('\n');
    (is_short(old) && is_short(new)).then(|| redacted(&format!("`{}` became `{}`", old.trim(), new.trim())))
}

impl Action {
    pub fn of(name: &str, arguments: &Value) -> Self {
        let lower = name.to_lowercase();
        let is_among = |names: &str| names.split(' ').any(|known| known == lower);
        let text = |names: &[&str]| names.iter().find_map(|name| arguments[name].as_str()).unwrap_or_default();
        if is_among(EDITORS) && arguments["command"] != "view" {
            let path = text(&["file_path", "path", "notebook_path", "file", "filename", "target_file"]);
            let change = replacement(text(&["old_string", "old_str", "old"]), text(&["new_string", "new_str", "new"]));
            return match path {
                "" => patched(arguments.as_str().unwrap_or(text(&["input", "patch"]))).unwrap_or(Self::Other),
                path => Self::Edit(vec![path.to_owned()], change),
            };
        }
        let command = match arguments.get("command").or(arguments.get("cmd")).filter(|_| is_among(SHELLS)) {
            Some(Value::String(command)) => command.clone(),
            Some(Value::Array(words)) => match &words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
                [_, "-c" | "-lc" | "-Command", script] => (*script).to_owned(),
                words => words.join(" "),
            },
            _ => String::new(),
        };
        match command.trim() {
            command if RECALL.matches(name) || RECALL.matches(command) => Self::Recall,
            "" => Self::Other,
            patch if patch.contains("*** Begin Patch") => patched(patch).unwrap_or(Self::Other),
            command => Self::Run(preview(&redacted(command), 400)),
        }
    }
}

/// None if the call never ran to its end. `said` is the host's verdict, if it gave one.
pub fn succeeded(action: &Action, output: &str, said: Option<bool>) -> Option<bool> {
    let ends = [
        &output[..output.floor_char_boundary(2000)],
        &output[output.floor_char_boundary(output.len().saturating_sub(2000))..],
    ];
    if UNRUN.matches(ends[0]) {
        return None;
    }
    let code = ends.iter().find_map(|end| EXIT_CODE.find(end));
    let by_code = code.map(|code| code.as_str().rsplit([' ', ':', '=']).next() == Some("0"));
    let looks_fine = || !ends.iter().any(|end| FAILING.matches(end));
    match (action, said.filter(|ok| !ok).or(by_code).or(said)) {
        (Action::Run(command), Some(true)) if command.contains(['|', ';']) => Some(looks_fine()),
        (Action::Run(_) | Action::Edit(..), None) => Some(looks_fine()),
        (_, verdict) => verdict,
    }
}
