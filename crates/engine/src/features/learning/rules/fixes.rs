//! A command that failed, what changed, and the command that then passed.

use keepsake_model::check::preview;
use keepsake_model::redact::redacted;

use super::command::{ShellCommand, Similarity};
use super::{LazyRegex, ToolAction};

/// Past this many changes, or calls, the events no longer show which change it was.
const MOST_CHANGES: usize = 8;
const MOST_CALLS: usize = 80;
const MOST_OPEN: usize = 16;

/// From the most telling to the least.
static CAUSES: [LazyRegex; 3] = [
    LazyRegex::new(
        r"^[[:punct:] \t]*(?:E +)?(?:[\w.]+(?:error|exception)\b|error(?:\[\w+\]| \w+)?:|fatal:|panic:)|: (?:fatal )?error\b",
    ),
    LazyRegex::new(
        r"not found|no such|cannot|can't|could not|denied|refused|undefined|missing|unable|invalid|expected|in use",
    ),
    LazyRegex::new(r"error|fail|panick"),
];
static NOT_FOUND: LazyRegex =
    LazyRegex::new(r"not found|not recognized|no such file|permission denied|no module named");
static PREAMBLE: LazyRegex =
    LazyRegex::new(r"^[[:punct:] \t]?(?:exit code|process exited|wall time|chunk id|output:|original token)");

/// `At` is a place in the transcript.
struct FailedCommand<At> {
    at: At,
    line: String,
    commands: Vec<ShellCommand>,
    cause: String,
    changes: Vec<(At, ToolAction)>,
    calls: usize,
}

pub struct Fix<At> {
    pub content: String,
    /// What to keep of each call that proves it.
    pub evidence: Vec<(At, String)>,
    pub paths: Vec<String>,
}

/// Follows the commands that have failed, until each passes or is too long ago.
pub struct FixDetector<At> {
    open: Vec<FailedCommand<At>>,
}

impl<At> Default for FixDetector<At> {
    fn default() -> Self {
        Self { open: Vec::new() }
    }
}

fn content_lines(output: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    output.lines().map(str::trim).filter(|line| !line.is_empty() && !PREAMBLE.matches(line))
}

fn excerpt(line: Option<&str>) -> String {
    preview(&redacted(line.unwrap_or_default()), 200)
}

/// The line of a failure's output that best says why.
pub(super) fn cause(output: &str) -> String {
    let lines = content_lines(output);
    excerpt(CAUSES.iter().find_map(|cause| lines.clone().find(|line| cause.matches(line))).or(lines.clone().next()))
}

/// The path itself if it is not within `folder`.
fn relative_to<'a>(folder: &str, path: &'a str) -> &'a str {
    if folder.is_empty() {
        return path;
    }
    path.strip_prefix(folder).and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(path)
}

impl<At: Clone> FixDetector<At> {
    /// Reading again from here finds every fix that is still to come.
    pub fn earliest(&self) -> Option<&At> {
        self.open.first().map(|failure| &failure.at)
    }

    /// `folder` is taken off the paths that the fix names.
    pub fn observe(&mut self, at: At, action: ToolAction, ok: bool, output: &str, folder: &str) -> Option<Fix<At>> {
        self.open.retain_mut(|failure| {
            failure.calls += 1;
            failure.calls <= MOST_CALLS && failure.changes.len() <= MOST_CHANGES
        });
        let (line, commands) = match &action {
            ToolAction::Run(line) if !line.contains("|| true") => (line.clone(), ShellCommand::all_in(line)),
            ToolAction::Edit(..) if ok => (String::new(), Vec::new()),
            _ => return None,
        };
        if !ok {
            if !commands.is_empty() && !self.open.iter().any(|failure| failure.commands == commands) {
                if self.open.len() == MOST_OPEN {
                    self.open.remove(0);
                }
                self.open.push(FailedCommand {
                    at,
                    line,
                    commands,
                    cause: cause(output),
                    changes: Vec::new(),
                    calls: 0,
                });
            }
            return None;
        }

        let mut fix = None;
        for failure in std::mem::take(&mut self.open) {
            let is_reworded = match failure.similarity(&commands) {
                Similarity::Reworded => true,
                Similarity::Same => failure.lacks_a_step_of(&commands),
                Similarity::Unrelated => {
                    self.open.push(failure);
                    continue;
                }
            };
            if fix.is_none() && (is_reworded || !failure.changes.is_empty()) {
                let proof = (at.clone(), format!("$ {line}\n{}", excerpt(content_lines(output).next_back())));
                fix = Some(failure.into_fix(is_reworded.then_some(&line), proof, folder));
            }
        }
        if line.is_empty() || commands.iter().any(|command| !command.is_check()) {
            for failure in &mut self.open {
                failure.changes.push((at.clone(), action.clone()));
            }
        }
        fix
    }
}

impl<At> FailedCommand<At> {
    /// How a line that passed stands to this one, by the last command of each.
    fn similarity(&self, passed: &[ShellCommand]) -> Similarity {
        match (passed.last(), self.commands.last()) {
            (Some(passed), Some(failed)) => passed.similarity(failed, NOT_FOUND.matches(&self.cause)),
            _ => Similarity::Unrelated,
        }
    }

    /// Whether a line that passed runs something, before its last command, that this one did not.
    fn lacks_a_step_of(&self, passed: &[ShellCommand]) -> bool {
        passed.iter().rev().skip(1).any(|step| !self.commands.contains(step))
    }

    fn into_fix(self, reworded: Option<&String>, proof: (At, String), folder: &str) -> Fix<At> {
        let mut steps = Vec::new();
        let mut paths = Vec::new();
        let mut evidence = vec![(self.at, format!("$ {}\n{}", self.line, self.cause))];
        for (at, action) in self.changes {
            let step = match action {
                ToolAction::Edit(edited, replacement) => {
                    let names: Vec<String> =
                        edited.iter().map(|path| preview(relative_to(folder, path), 200)).collect();
                    let how = replacement.map(|how| format!(" ({how})")).unwrap_or_default();
                    let step = format!("editing {}{how}", names.join(", "));
                    paths.extend(names);
                    step
                }
                ToolAction::Run(line) => format!("running `{line}`"),
                _ => continue,
            };
            if !steps.contains(&step) {
                evidence.push((at, format!("Changed by {step}")));
                steps.push(step);
            }
        }
        evidence.push(proof);
        let cause = if self.cause.is_empty() { ".".into() } else { format!(" with: {}", self.cause) };
        let how = reworded.map(|line| format!(" as `{line}`")).unwrap_or_default();
        let after = if steps.is_empty() { String::new() } else { format!(" after {}", steps.join(", then ")) };
        Fix { content: format!("`{}` failed{cause}\nIt passed{how}{after}.", self.line), evidence, paths }
    }
}
