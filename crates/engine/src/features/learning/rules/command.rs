//! Comparing shell commands.

/// Programs that only look. Their failure says that something is absent, and their success changes nothing.
const READ_ONLY_PROGRAMS: &[&str] = &[
    "ls", "cat", "head", "tail", "less", "grep", "rg", "ag", "find", "fd", "which", "type", "command", "test", "[",
    "[[", "diff", "cmp", "echo", "printf", "pwd", "wc", "stat", "file", "tree", "env", "printenv", "ps", "lsof", "ss",
    "netstat", "pgrep", "du", "df", "sleep", "true", "date", "whoami", "id", "uname", "jq", "awk", "sort", "nl", "cd",
    "curl", "ping", "dig", "nc", "sed",
];
#[rustfmt::skip]
const READ_ONLY_VERBS: &[&str] = &[
    "status", "log", "logs", "diff", "show", "blame", "grep", "ls", "list", "ps", "get", "describe", "inspect", "info",
    "version", "--version", "-v", "--help", "-h", "help", "view", "outdated", "why", "tree", "env", "branch",
    "rev-parse", "freeze",
];
/// Checks, which fix nothing by being run.
#[rustfmt::skip]
const CHECKING_VERBS: &[&str] = &[
    "test", "tests", "check", "lint", "vet", "clippy", "pytest", "tsc", "mypy", "jest", "vitest", "validate", "plan",
    "typecheck",
];
/// Flags that make a command pass by doing less, or that only change what it prints.
#[rustfmt::skip]
const EVASIONS: &[&str] = &[
    "-k", "-t", "-run", "--run", "--skip", "--ignore", "--deselect", "--exclude", "--no-verify", "--filter", "--grep",
    "--lib", "--test", "--testNamePattern", "--passWithNoTests", "-DskipTests", "--dry-run", "-x", "-v", "-vv", "-vvv",
    "-q", "-s", "--verbose", "--quiet", "--nocapture", "--lf", "-count", "--tb", "--debug", "--stacktrace", "--info",
    "--no-fail-fast", "RUST_BACKTRACE", "RUST_LOG", "DEBUG", "--",
];

/// A flag or a variable without its `=value`.
fn setting_name(word: &str) -> &str {
    word.split('=').next().unwrap_or_default()
}

fn is_setting(word: &str) -> bool {
    word.starts_with('-') || word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| !c.is_lowercase()))
}

/// One command of a line, without its pipes and redirections.
#[derive(Clone, PartialEq, Eq)]
pub struct ShellCommand(Vec<String>);

pub enum Similarity {
    Same,
    /// It asks for the same, with other flags, variables or program.
    Reworded,
    Unrelated,
}

impl ShellCommand {
    /// The line's commands that do more than look.
    pub fn all_in(line: &str) -> Vec<Self> {
        line.split("&&").flat_map(|part| part.split(';')).filter_map(Self::parse).collect()
    }

    /// None if it only looks.
    fn parse(part: &str) -> Option<Self> {
        let writes = part.contains(" > ") || part.contains(" >> ") || part.contains("sed -i");
        let words = part.split('|').next().unwrap_or_default().split_whitespace();
        let command = Self(words.take_while(|word| !word.contains('>')).map(str::to_owned).collect());
        (!command.is_read_only() || (writes && !part.contains("/dev/null"))).then_some(command)
    }

    fn positional_words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|word| !is_setting(word) && *word != "sudo")
    }

    fn is_read_only(&self) -> bool {
        let mut words = self.0.iter().skip_while(|word| is_setting(word) || *word == "sudo");
        words.next().is_none_or(|program| READ_ONLY_PROGRAMS.contains(&program.as_str()))
            || words
                .take(2)
                .any(|verb| READ_ONLY_VERBS.contains(&verb.as_str()) && !self.is_check() && self.0[0] != "go")
    }

    pub fn is_check(&self) -> bool {
        self.positional_words().take(3).any(|word| CHECKING_VERBS.contains(&word))
    }

    /// Whether the word at `at` follows a flag, and so may be its value.
    fn follows_flag(&self, at: usize) -> bool {
        self.0[..at].last().is_some_and(|word| word.starts_with('-'))
    }

    /// How this command, which passed, stands to one that failed.
    pub fn similarity(&self, failed: &Self, was_not_found: bool) -> Similarity {
        let words = &self.0;
        if *words == failed.0 {
            return Similarity::Same;
        }
        let has_new_program = failed.0.len() > 1 && words.ends_with(&failed.0[1..]);
        if was_not_found && has_new_program {
            return Similarity::Reworded;
        }

        let added: Vec<_> = words.iter().enumerate().filter(|(_, word)| !failed.0.contains(word)).collect();
        let removed = || failed.0.iter().enumerate().filter(|(_, word)| !words.contains(word));
        let adds_only_options =
            added.iter().all(|&(at, word)| is_setting(word) || word == "sudo" || self.follows_flag(at));
        let removes_only_options = removed().all(|(at, word)| is_setting(word) || failed.follows_flag(at));
        if !adds_only_options || !removes_only_options {
            return Similarity::Unrelated;
        }

        let is_evasion = |word: &str| EVASIONS.contains(&setting_name(word));
        if added.iter().any(|(_, word)| is_setting(word) && is_evasion(word)) {
            return if added.iter().all(|(_, word)| is_setting(word)) {
                Similarity::Same
            } else {
                Similarity::Unrelated
            };
        }
        if added.is_empty() && removed().all(|(_, word)| is_evasion(word)) {
            return Similarity::Same;
        }
        Similarity::Reworded
    }
}
