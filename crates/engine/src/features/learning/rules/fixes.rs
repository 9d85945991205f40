//! A command that failed, what changed, and the command that then passed.

use keepsake_model::check::preview;
use keepsake_model::redact::redacted;

use super::command::{Command, Likeness};
use super::{Action, Pattern};

/// Past this many changes, or calls, the events no longer show which change it was.
const MOST_CHANGES: usize = 8;
const MOST_CALLS: usize = 80;
const MOST_OPEN: usize = 16;

/// From the most telling to the least.
static CAUSES: [Pattern; 3] = [
    Pattern::new(
        r"^[[:punct:] \t]*(?:E +)?(?:[\w.]+(?:error|exception)\b|error(?:\[\w+\]| \w+)?:|fatal:|panic:)|: (?:fatal )?error\b",
    ),
    Pattern::new(
        r"not found|no such|cannot|can't|could not|denied|refused|undefined|missing|unable|invalid|expected|in use",
    ),
    Pattern::new(r"error|fail|panick"),
];
static NOT_FOUND: Pattern = Pattern::new(r"not found|not recognized|no such file|permission denied|no module named");
static PREAMBLE: Pattern =
    Pattern::new(r"^[[:punct:] \t]?(?:exit code|process exited|wall time|chunk id|output:|original token)");

/// `At` is a place in the transcript.
struct Failure<At> {
    at: At,
    line: String,
    commands: Vec<Command>,
    cause: String,
    changes: Vec<(At, Action)>,
    calls: usize,
}

pub struct Fix<At> {
    pub content: String,
    /// What to keep of each call that proves it.
    pub evidence: Vec<(At, String)>,
    pub paths: Vec<String>,
}

pub struct Fixes<At> {
    open: Vec<Failure<At>>,
}

impl<At> Default for Fixes<At> {
    fn default() -> Self {
        Self { open: Vec::new() }
    }
}

fn telling_lines(output: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    output.lines().map(str::trim).filter(|line| !line.is_empty() && !PREAMBLE.matches(line))
}

fn shown(line: Option<&str>) -> String {
    preview(&redacted(line.unwrap_or_default()), 200)
}

fn cause(output: &str) -> String {
    let lines = telling_lines(output);
    shown(CAUSES.iter().find_map(|cause| lines.clone().find(|line| cause.matches(line))).or(lines.clone().next()))
}

impl<At: Clone> Fixes<At> {
    /// Reading again from here finds every fix that is still to come.
    pub fn earliest(&self) -> Option<&At> {
        self.open.first().map(|failure| &failure.at)
    }

    /// `folder` is taken off the paths that the fix names.
    pub fn observe(&mut self, at: At, action: Action, ok: bool, output: &str, folder: &str) -> Option<Fix<At>> {
        self.open.retain_mut(|failure| {
            failure.calls += 1;
            failure.calls <= MOST_CALLS && failure.changes.len() <= MOST_CHANGES
        });
        let (line, commands) = match &action {
            Action::Run(line) if !line.contains("|| true") => (line.clone(), Command::all_in(line)),
            Action::Edit(..) if ok => (String::new(), Vec::new()),
            _ => return None,
        };
        if !ok {
            if !commands.is_empty() && !self.open.iter().any(|failure| failure.commands == commands) {
                self.open.drain(..(self.open.len() + 1).saturating_sub(MOST_OPEN));
                self.open.push(Failure { at, line, commands, cause: cause(output), changes: Vec::new(), calls: 0 });
            }
            return None;
        }

        let mut fix = None;
        for failure in std::mem::take(&mut self.open) {
            let was_not_found = NOT_FOUND.matches(&failure.cause);
            let likeness =
                commands.last().zip(failure.commands.last()).map(|(now, then)| now.likeness(then, was_not_found));
            let has_new_step = commands.iter().rev().skip(1).any(|step| !failure.commands.contains(step));
            let is_reworded = match likeness {
                Some(Likeness::Reworded) => true,
                Some(Likeness::Same) => has_new_step,
                _ => {
                    self.open.push(failure);
                    continue;
                }
            };
            if fix.is_none() && (is_reworded || !failure.changes.is_empty()) {
                let proof = (at.clone(), format!("$ {line}\n{}", shown(telling_lines(output).next_back())));
                fix = Some(failure.fixed(is_reworded.then_some(&line), proof, folder));
            }
        }
        if line.is_empty() || commands.iter().any(|command| !command.is_check()) {
            self.open.iter_mut().for_each(|failure| failure.changes.push((at.clone(), action.clone())));
        }
        fix
    }
}

impl<At> Failure<At> {
    fn fixed(self, reworded: Option<&String>, proof: (At, String), folder: &str) -> Fix<At> {
        let (mut steps, mut paths) = (Vec::new(), Vec::new());
        let mut evidence = vec![(self.at, format!("$ {}\n{}", self.line, self.cause))];
        for (at, action) in self.changes {
            let step = match action {
                Action::Edit(edited, replacement) => {
                    let within = |path: &String| {
                        let rest = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix(['/', '\\']));
                        preview(rest.filter(|_| !folder.is_empty()).unwrap_or(path), 200)
                    };
                    let names: Vec<String> = edited.iter().map(within).collect();
                    paths.extend(names.clone());
                    format!(
                        "editing {}{}",
                        names.join(", "),
                        replacement.map(|how| format!(" ({how})")).unwrap_or_default()
                    )
                }
                Action::Run(line) => format!("running `{line}`"),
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
