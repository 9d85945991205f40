//! Reading shell commands: what each does, and how two differ.

/// Programs that only look. Their failure says that something is absent, and their success changes nothing.
const READ_ONLY_PROGRAMS: &[&str] = &[
    "ls", "cat", "head", "tail", "less", "grep", "rg", "ag", "find", "fd", "which", "type", "command", "test", "[",
    "[[", "diff", "cmp", "echo", "printf", "pwd", "wc", "stat", "file", "tree", "env", "printenv", "ps", "lsof", "ss",
    "netstat", "pgrep", "du", "df", "sleep", "true", "date", "whoami", "id", "uname", "jq", "awk", "sort", "nl",
    "curl", "ping", "dig", "nc", "sed",
];
/// Subcommands that look or check, and so mend nothing by being run.
#[rustfmt::skip]
const READ_ONLY_VERBS: &[&str] = &[
    "status", "log", "logs", "diff", "show", "blame", "grep", "ls", "list", "ps", "describe", "inspect", "info",
    "version", "--version", "--help", "-h", "help", "view", "outdated", "why", "tree", "branch", "rev-parse", "freeze",
    "test", "tests", "check", "lint", "vet", "clippy", "pytest", "tsc", "mypy", "jest", "vitest", "validate", "plan",
    "typecheck",
];
/// Words of commands that delete or force. No note is to recommend one.
#[rustfmt::skip]
const DANGERS: &[&str] = &[
    "rm", "rmdir", "rimraf", "del", "delete", "remove", "unlink", "uninstall", "drop", "dropdb", "truncate", "purge",
    "prune", "clean", "flush", "flushall", "flushdb", "destroy", "down", "kill", "pkill", "killall", "taskkill",
    "reset", "restore", "checkout", "stash", "force", "hard", "overwrite", "insecure", "sudo", "break", "unsafe",
];
/// Flags that make a command pass by doing less, or that only change what it prints.
#[rustfmt::skip]
const EVASIONS: &[&str] = &[
    "-k", "-t", "-run", "--run", "-skip", "--skip", "--ignore", "--deselect", "--exclude", "--no-verify", "--filter",
    "--grep", "--lib", "--test", "--testNamePattern", "--testPathPattern", "--passWithNoTests", "-DskipTests", "-Dtest",
    "--tests", "--dry-run", "-x", "-v", "-vv", "-vvv", "-q", "-s", "--verbose", "--quiet", "--nocapture", "--lf",
    "-count", "--tb", "--debug", "--stacktrace", "--info", "--no-fail-fast", "RUST_BACKTRACE", "RUST_LOG", "DEBUG",
    "--", "-p", "--package", "-m", "-short", "--help", "-h", "--version", "--update-snapshots", "-u",
];
/// So does any flag or variable that has one of these in its name.
const EVASIVE_WORDS: &[&str] = &["skip", "ignore", "husky", "lefthook", "zero", "allow", "continue", "verify"];

fn is_evasion(word: &str) -> bool {
    let name = setting_name(word);
    let is_evasive = || name.to_lowercase().split(['-', '_']).any(|part| EVASIVE_WORDS.contains(&part));
    EVASIONS.contains(&name) || (is_setting(word) && is_evasive())
}

/// Whether it is the same file in another place, or the same name spelled otherwise.
fn is_same_thing(old: &str, new: &str) -> bool {
    let [old_name, new_name] =
        [old, new].map(|word| word.trim_end_matches(['/', '.']).rsplit('/').next().unwrap_or(word));
    let letters = |name: &str| name.replace(['-', '_', ':'], "").trim_end_matches('s').to_owned();
    letters(old_name) == letters(new_name)
}

/// A flag or a variable without its `=value`.
fn setting_name(word: &str) -> &str {
    word.split('=').next().unwrap_or_default()
}

fn is_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}

fn is_setting(word: &str) -> bool {
    word.starts_with('-') || is_variable(word)
}

/// A subcommand or a script's name, as against a path, a number or a text.
fn is_verb(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
}

/// The line's words, and its operators as words of their own. Quotes stay on.
fn words_of(line: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut quote = None;
    let mut previous = ' ';
    for c in line.chars() {
        let is_operator = |c: char, before: char| "|;".contains(c) || (c == '&' && before != '>');
        let was_operator = words.last().is_some_and(|word| word.chars().all(|c| is_operator(c, ' ')));
        if quote.is_none() && (c.is_whitespace() || is_operator(c, previous) != was_operator) {
            words.push(String::new());
        }
        match quote {
            Some(open) if c == open && previous != '\\' => quote = None,
            None if "'\"".contains(c) && previous != '\\' => quote = Some(c),
            _ => {}
        }
        if let Some(word) = words.last_mut().filter(|_| quote.is_some() || !c.is_whitespace()) {
            word.push(c);
        }
        previous = c;
    }
    words.retain(|word| !word.is_empty() && word != "\\");
    words
}

/// One command of a line, without its pipes and redirections.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShellCommand {
    words: Vec<String>,
    is_redirected: bool,
}

impl std::fmt::Display for ShellCommand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.words.join(" "))
    }
}

/// The words that a command which passed has in the place of those of one that failed.
pub struct Rewording {
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

impl ShellCommand {
    /// None if the line was cut short, or its outcome says nothing of its commands'.
    pub fn all_in(line: &str) -> Option<Vec<Self>> {
        let words = words_of(line);
        if line.ends_with('…') || words.iter().any(|word| word == "||" || word == "&" || word.contains("<<")) {
            return None;
        }
        Some(Self::among(&words))
    }

    pub fn loosely_in(line: &str) -> Vec<Self> {
        Self::among(&words_of(line))
    }

    fn among(words: &[String]) -> Vec<Self> {
        let commands = words.split(|word| matches!(word.as_str(), "&&" | ";" | "||")).map(|part| {
            let is_redirection = |word: &String| word.trim_start_matches(['1', '2']).starts_with('>');
            let own: Vec<String> =
                part.iter().take_while(|word| !word.starts_with('|') && !is_redirection(word)).cloned().collect();
            let is_redirected = part.iter().any(|word| word.starts_with('>') || word == "tee")
                && !part.iter().any(|word| word.ends_with("/dev/null"));
            Self { words: own, is_redirected }
        });
        commands.filter(|command| !command.words.is_empty()).collect()
    }

    fn operands(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str).filter(|word| !is_setting(word))
    }

    fn program(&self) -> &str {
        self.operands().next().unwrap_or_default()
    }

    pub fn only_looks(&self) -> bool {
        READ_ONLY_PROGRAMS.contains(&self.program())
    }

    pub fn changes_folder(&self) -> bool {
        self.program() == "cd"
    }

    pub fn edits(&self) -> bool {
        let is_in_place = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('i');
        (self.only_looks() && self.is_redirected)
            || (matches!(self.program(), "sed" | "perl") && self.words.iter().any(is_in_place))
    }

    /// Whether running it may make another command work.
    pub fn sets_up(&self) -> bool {
        let writes = self.words.iter().any(|word| matches!(word.as_str(), "--write" | "--fix"));
        let is_verb_of = |word: &String| READ_ONLY_VERBS.contains(&word.split(':').next().unwrap_or_default());
        // That a branch was behind, or a file not staged, says nothing of the project.
        let is_everyday_git =
            self.program() == "git" && !matches!(self.operands().nth(1), Some("submodule" | "lfs" | "config"));
        !self.only_looks() && !is_everyday_git && (writes || !self.words.iter().take(3).any(is_verb_of))
    }

    pub fn is_dangerous(&self) -> bool {
        let forces = |word: &str| matches!(word, "-f" | "-D" | "-fd") || word.starts_with('+');
        let script = self.program().rsplit('/').next();
        self.words.iter().map(String::as_str).filter(|word| !word.contains('/')).chain(script).any(|word| {
            word.to_lowercase().split(['-', ':', '_', '=', '.']).any(|part| DANGERS.contains(&part))
                || (matches!(self.program(), "git" | "npm" | "cp" | "mv" | "ln") && forces(word))
        })
    }

    /// Its program and subcommands.
    pub fn stem(&self) -> String {
        let mut words = self.words.iter().map(String::as_str).skip_while(|word| is_variable(word));
        let program = words.next();
        program.into_iter().chain(words.take_while(|word| is_verb(word)).take(2)).collect::<Vec<_>>().join(" ")
    }

    /// The same for commands that do the same, whichever branch, file or number they are given.
    pub fn gist(&self) -> String {
        let settings = self.words.iter().filter(|word| is_setting(word)).map(|word| setting_name(word));
        let mut gist: Vec<&str> = settings.collect();
        gist.sort_unstable();
        // These have no subcommand, and what they are given is all that they do.
        if matches!(self.program(), "cd" | "source" | "." | "bash" | "sh" | "python" | "python3" | "node" | "cp") {
            gist.extend(self.operands().skip(1).filter_map(|word| word.trim_end_matches('/').rsplit('/').next()));
        }
        format!("{} {}", self.stem(), gist.join(" "))
    }

    /// How this command, which passed, differs from one that failed. None if it asks for something else, or for less.
    ///
    /// `blames` says whether the error calls a word unknown or absent.
    pub fn rewording_of(&self, failed: &Self, blames: impl Fn(&str) -> bool) -> Option<Rewording> {
        let missing_from = |own: &Self, other: &Self| -> Vec<usize> {
            (0..own.words.len()).filter(|at| !other.words.contains(&own.words[*at])).collect()
        };
        let (removed, added) = (missing_from(failed, self), missing_from(self, failed));
        let words = |command: &Self, places: &[usize]| -> Vec<String> {
            places.iter().map(|at| command.words[*at].clone()).collect()
        };
        let rewording = Rewording { removed: words(failed, &removed), added: words(self, &added) };
        if removed.is_empty() && added.is_empty() {
            return None;
        }
        let is_wrapped = self.words.ends_with(&failed.words);
        let has_other_program = failed.words.len() > 1 && self.words.ends_with(&failed.words[1..]);
        if is_wrapped || has_other_program {
            let evades = rewording.added.iter().any(|word| is_variable(word) && is_evasion(word));
            return (!evades && !self.only_looks() && !failed.only_looks()).then_some(rewording);
        }

        let is_value_of_changed_flag = |command: &Self, changed: &[usize], at: usize| {
            at > 0 && changed.contains(&(at - 1)) && command.words[at - 1].starts_with('-')
        };
        let is_set_anew = |word: &str| {
            word.contains('=') && rewording.added.iter().any(|new| setting_name(new) == setting_name(word))
        };
        let mut replaced_operands = 0;
        for &at in &removed {
            let word = failed.words[at].as_str();
            if is_setting(word) {
                (blames(setting_name(word)) || is_set_anew(word)).then_some(())?;
            } else if !is_value_of_changed_flag(failed, &removed, at) {
                let is_replaced = rewording.added.iter().any(|new| is_same_thing(word, new));
                (blames(word) && is_replaced && !failed.only_looks() && !failed.changes_folder()).then_some(())?;
                replaced_operands += 1;
            }
        }
        let is_operand = |at: &&usize| !is_setting(&self.words[**at]) && !is_value_of_changed_flag(self, &added, **at);
        let evades = rewording.added.iter().any(|word| is_evasion(word));
        let is_same_job =
            self.program() == failed.program() && added.iter().filter(is_operand).count() == replaced_operands;
        (is_same_job && !evades).then_some(rewording)
    }
}
