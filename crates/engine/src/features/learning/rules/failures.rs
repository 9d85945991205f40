//! What a failed command's output says.

use keepsake_model::check::preview;
use keepsake_model::redact::redacted;

use super::LazyRegex;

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
static PREAMBLE: LazyRegex =
    LazyRegex::new(r"^[[:punct:] \t]?(?:exit code|process exited|wall time|chunk id|output:|original token)");
static UNKNOWN: LazyRegex = LazyRegex::new(concat!(
    r"not found|no such|not exist|cannot find|can't (?:open|find)|unknown|unrecogni[sz]ed|unexpected arg|illegal option",
    r"|invalid (?:option|choice|command|flag|arg)|missing script|no rule to make|not a \w+ command|not recognized",
));

/// The line of a failure's output that best says why.
pub(super) fn cause(output: &str) -> String {
    let lines = output.lines().map(str::trim).filter(|line| !line.is_empty() && !PREAMBLE.matches(line));
    let line = CAUSES.iter().find_map(|cause| lines.clone().find(|line| cause.matches(line))).or(lines.clone().next());
    preview(&redacted(line.unwrap_or_default()), 200)
}

/// An error's words, without the paths, numbers and hashes that differ from one time to the next.
pub(super) fn signature(error: &str) -> String {
    let words = error.split_whitespace().filter(|word| !word.contains(['/', '\\']));
    let parts = words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
    let is_number = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_digit())
            || (part.len() >= 7 && part.chars().all(|c| c.is_ascii_hexdigit()))
    };
    parts.filter(|part| !part.is_empty() && !is_number(part)).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether the error says that this word of the command is unknown or absent.
pub(super) fn blames(error: &str, word: &str) -> bool {
    let word = word.trim_matches(['"', '\'']).trim_start_matches("./").trim_end_matches(['.', '/']);
    // BSD's tools name an option without its dash.
    let is_named = error.contains(word) || (word.len() == 2 && error.ends_with(&word.replace('-', " ")));
    !word.is_empty() && is_named && UNKNOWN.matches(error)
}
