//! A command that failed, and the commands that mended it.

use keepsake_model::{Action, Deed};

use super::command::{Rewording, ShellCommand};
use super::failures::{blames, signature};

/// Past this many commands, the events no longer show which one it was. Those that only look are counted apart.
const MOST_TRIES: usize = 3;
const MOST_ACTIONS: usize = 8;

pub enum Remedy {
    /// After these, the same command passed.
    SetUp(Vec<ShellCommand>),
    Reworded {
        passed: ShellCommand,
        rewording: Rewording,
    },
}

pub struct Mending<'a> {
    pub failure: &'a Action,
    /// The one of its line that was mended.
    pub command: ShellCommand,
    pub error: &'a str,
    pub remedy: Remedy,
    /// The lines as they were run: the one that failed, those that set up, and the one that passed.
    pub lines: Vec<&'a str>,
}

impl Mending<'_> {
    /// Equal where the same remedy mended the same failure.
    pub fn identity(&self) -> String {
        let remedy = match &self.remedy {
            Remedy::SetUp(commands) => commands.iter().map(ShellCommand::gist).collect::<Vec<_>>().join(" && "),
            Remedy::Reworded { rewording, .. } => {
                format!("{} > {}", rewording.removed.join(" "), rewording.added.join(" "))
            }
        };
        format!("{}\n{remedy}", signature(self.error))
    }

    /// What an instruction would say, if it had led to this failure.
    pub fn suspects(&self) -> Vec<String> {
        let mut suspects = vec![self.command.to_string()];
        let stem = self.command.stem();
        match &self.remedy {
            Remedy::SetUp(_) => suspects.push(stem),
            Remedy::Reworded { passed, .. } if passed.stem() != stem => suspects.push(stem),
            Remedy::Reworded { .. } => {}
        }
        // A program's name alone is in many sentences.
        suspects.retain(|words| words.contains([' ', '/']) || *words == self.command.to_string());
        let words = self.lines[0].split_whitespace().filter(|word| word.contains('/') && blames(self.error, word));
        suspects.extend(words.map(|path| path.trim_start_matches("./").trim_end_matches(['.', '/']).to_owned()));
        suspects
    }
}

/// `actions` are those of one conversation, in order.
pub fn mendings(actions: &[Action]) -> Vec<Mending<'_>> {
    (0..actions.len()).filter_map(|at| mending_of(&actions[at], &actions[at + 1..])).collect()
}

fn mending_of<'a>(failure: &'a Action, later: &'a [Action]) -> Option<Mending<'a>> {
    let Deed::Command { command: line, ok: Some(false), error: Some(error) } = &failure.deed else { return None };
    let failed = ShellCommand::all_in(line)?;
    let mut lines = vec![line.as_str()];
    let mut set_up = Vec::new();
    let mut tries = 0;
    for action in later.iter().take(MOST_ACTIONS) {
        // After an edit it is the code that was mended, and no other conversation will need that again.
        let Deed::Command { command: line, ok, .. } = &action.deed else { return None };
        let Some(commands) = ShellCommand::all_in(line) else {
            ShellCommand::loosely_in(line)
                .iter()
                .all(|command| command.only_looks() && !command.edits())
                .then_some(())?;
            continue;
        };
        tries += usize::from(!commands.iter().all(|command| command.only_looks() || command.changes_folder()));
        let is_new = |command: &&ShellCommand| !failed.contains(command);
        if tries > MOST_TRIES || commands.iter().filter(is_new).any(|step| step.edits() || step.is_dangerous()) {
            return None;
        }
        let is_rerun = failed.iter().all(|command| commands.contains(command));
        if *ok != Some(true) {
            // What was tried before this has not mended it.
            if is_rerun && *ok == Some(false) {
                return None;
            }
            continue;
        }
        let (command, remedy) = if is_rerun {
            let before = commands.iter().take_while(|command| Some(*command) != failed.last());
            set_up.extend(before.filter(is_new).filter(|command| command.sets_up()).cloned());
            let command = failed.iter().rfind(|command| !command.only_looks() && !command.changes_folder())?;
            (command, Remedy::SetUp(set_up))
        } else if let Some(found) = reworded(&failed, &commands, error).filter(|_| set_up.is_empty()) {
            found
        } else {
            // Agents that keep no shell open start every line with `cd`.
            let is_only_move = commands.iter().all(ShellCommand::changes_folder);
            let steps = commands.iter().filter(is_new).filter(|step| is_only_move || !step.changes_folder());
            let before = set_up.len();
            set_up.extend(steps.filter(|step| step.sets_up()).cloned());
            lines.extend((set_up.len() > before).then_some(line.as_str()));
            continue;
        };
        let is_plain_rerun = matches!(&remedy, Remedy::SetUp(steps) if steps.is_empty());
        lines.push(line);
        return (!is_plain_rerun && !signature(error).is_empty()).then(|| Mending {
            failure,
            command: command.clone(),
            error,
            remedy,
            lines,
        });
    }
    None
}

/// The one command that two lines differ in, if the second asks for the same in other words.
fn reworded<'a>(
    failed: &'a [ShellCommand],
    passed: &[ShellCommand],
    error: &str,
) -> Option<(&'a ShellCommand, Remedy)> {
    let mut pairs = failed.iter().zip(passed).filter(|(before, after)| before != after);
    let (before, after) = pairs.next().filter(|_| failed.len() == passed.len())?;
    let rewording = after.rewording_of(before, |word| blames(error, word))?;
    pairs.next().is_none().then(|| (before, Remedy::Reworded { passed: after.clone(), rewording }))
}
