//! Comparing shell commands.

/// Programs that only look. Their failure says that something is absent, and their success changes nothing.
const LOOKING: &str = "ls cat head tail less grep rg ag find fd which type command test [ [[ diff cmp echo printf pwd \
    wc stat file tree env printenv ps lsof ss netstat pgrep du df sleep true date whoami id uname jq awk sort nl cd \
    curl ping dig nc sed";
const LOOKING_VERBS: &str = "status log logs diff show blame grep ls list ps get describe inspect info version \
    --version -v --help -h help view outdated why tree env branch rev-parse freeze";
/// Checks, which fix nothing by being run.
const CHECKING_VERBS: &str = "test tests check lint vet clippy pytest tsc mypy jest vitest validate plan typecheck";
/// Flags that make a command pass by doing less, or that only change what it prints.
const EVASIONS: &str = "-k -t -run --run --skip --ignore --deselect --exclude --no-verify --filter --grep --lib --test \
    --testNamePattern --passWithNoTests -DskipTests --dry-run -x -v -vv -vvv -q -s --verbose --quiet --nocapture \
    --lf -count --tb --debug --stacktrace --info --no-fail-fast RUST_BACKTRACE RUST_LOG DEBUG --";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn is_setting(word: &str) -> bool {
    word.starts_with('-') || word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| !c.is_lowercase()))
}

/// One command of a line, without its pipes and redirections.
#[derive(Clone, PartialEq, Eq)]
pub struct Command(Vec<String>);

pub enum Likeness {
    Same,
    /// It asks for the same, with other flags, variables or program.
    Reworded,
    Unrelated,
}

impl Command {
    /// The line's commands that do more than look.
    pub fn all_in(line: &str) -> Vec<Self> {
        let of = |part: &str| {
            let writes = part.contains(" > ") || part.contains(" >> ") || part.contains("sed -i");
            let words = part.split('|').next().unwrap_or_default().split_whitespace();
            let command = Self(words.take_while(|word| !word.contains('>')).map(str::to_owned).collect());
            (!command.only_looks() || (writes && !part.contains("/dev/null"))).then_some(command)
        };
        line.split("&&").flat_map(|part| part.split(';')).filter_map(of).collect()
    }

    fn subject(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|word| !is_setting(word) && *word != "sudo")
    }

    fn only_looks(&self) -> bool {
        let mut words = self.0.iter().skip_while(|word| is_setting(word) || *word == "sudo");
        words.next().is_none_or(|program| is_among(LOOKING, program))
            || words.take(2).any(|verb| is_among(LOOKING_VERBS, verb) && !self.is_check() && self.0[0] != "go")
    }

    pub fn is_check(&self) -> bool {
        self.subject().take(3).any(|word| is_among(CHECKING_VERBS, word))
    }

    /// How this command, which passed, stands to one that failed.
    pub fn likeness(&self, failed: &Self, was_not_found: bool) -> Likeness {
        let is_new = |word: &String| !failed.0.contains(word);
        let name = |word: &'_ str| word.split('=').next().unwrap_or_default().to_owned();
        let added: Vec<usize> = (0..self.0.len()).filter(|at| is_new(&self.0[*at])).collect();
        let is_option = |at: &usize| {
            is_setting(&self.0[*at])
                || self.0[*at] == "sudo"
                || self.0[..*at].last().is_some_and(|flag| flag.starts_with('-'))
        };
        let is_kept = |(at, word): (usize, &String)| {
            self.0.contains(word) || is_setting(word) || failed.0[..at].last().is_some_and(|flag| flag.starts_with('-'))
        };
        let has_new_program = failed.0.len() > 1 && self.0.ends_with(&failed.0[1..]);
        if self.0 == failed.0 {
            Likeness::Same
        } else if was_not_found && has_new_program {
            Likeness::Reworded
        } else if !failed.0.iter().enumerate().all(is_kept) || !added.iter().all(is_option) {
            Likeness::Unrelated
        } else if added.iter().any(|at| is_setting(&self.0[*at]) && is_among(EVASIONS, &name(&self.0[*at]))) {
            if added.iter().all(|at| is_setting(&self.0[*at])) { Likeness::Same } else { Likeness::Unrelated }
        } else if added.is_empty()
            && failed.0.iter().all(|word| self.0.contains(word) || is_among(EVASIONS, &name(word)))
        {
            Likeness::Same
        } else {
            Likeness::Reworded
        }
    }
}
