//! Rules that the user lays down for all later work, as against requests for now.

use super::{LazyRegex, prose};

/// Says outright that it is to last.
static LASTING: LazyRegex = LazyRegex::new(concat!(
    r"\b(?:from now on|from here on|going forward|moving forward|henceforth|in (?:the )?future|as a (?:general )?rule",
    r"|for (?:future reference|the future|next time)|next time|ever again|(?:house|standing|hard|team|general) rule",
    r"|(?:our|the team'?s?|the project'?s?|the repo'?s?) (?:\w+ )?(?:convention|policy|rule|standard|style|practice)s? (?:here )?(?:is|are)",
    r"|remember(?: this| that|:|,)|keep in mind that|make (?:it|that|this) a habit)",
));
/// An order, or a way of working, with no end.
static HABIT: LazyRegex = LazyRegex::new(concat!(
    r"(?:^|[,;:-] |\b(?:and|but|so|please|also) )(?:always|never|(?:don'?t|do not) ever) \w+ ",
    r"|\b(?:we|you) (?:should |must |need to )?(?:always|never|only ever) \w+ ",
    r"|\b(?:must|should) (?:always|never)\b",
    r"|\bwe (?:don'?t|do not) (?:use|allow|commit|do|put|write|mock|edit|push|run|touch|ship|log|merge)\b",
    r"|\bI(?: always| really| much|'d)? prefer\b|\bI (?:always|never) want\b",
    r"|^(?:please )?stop \w+ing\b|\b(?:whenever|every time|any ?time) you\b",
));
/// Sets one way against another, and ties it to the place.
static CONTRAST: LazyRegex = LazyRegex::new(r"\b(?:not|instead of|rather than|never|don'?t|do not|only|always|must)\b");
static PROJECT_SCOPE: LazyRegex = LazyRegex::new(concat!(
    r"\b(?:(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|code base|team|monorepo)",
    r"|this (?:repo|repository|project|codebase|team) (?:uses|runs|keeps)|we use|around here)\b",
));
static REBUKE: LazyRegex = LazyRegex::new(r"^(?:no|nope|wrong|actually)\b[,.:!]? ");
static CHOICE: LazyRegex = LazyRegex::new(r"\b(?:use|uses|here|we)\b");
static TEMPORARY: LazyRegex = LazyRegex::new(concat!(
    r"\b(?:for now|this time|this once|just once|today|tonight|yet|right now|for the moment|temporarily|never ?mind",
    r"|(?:for|in|on) this (?:one|task|pr|change|commit|run|ticket|branch|session|fix|test|file)",
    r"|we (?:always|never) (?:\w+ed|got|get|see|saw|had|did|ran|made|seem|end)|(?:always|never) (?:\w+ed|\w+[a-rt-z]s|seen|been|got) ",
    r"|I(?: can| could|'ll)? (?:never|always) (?:remember|forget|know|get)|(?:don'?t|can'?t|cannot) remember)",
));
/// A line of a log or of code.
static PASTED: LazyRegex =
    LazyRegex::new(r"^(?:\s{4}|\t|[\[{$#/<]|\d+[-:/]\d|(?:warn(?:ing)?|error|info|debug|fatal|hint|help|npm)\b:?\]? )");

fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line.trim_start_matches(['-', '*', ' ']);
    std::iter::from_fn(move || {
        let is_end = |(at, _): &(usize, &str)| {
            rest[at + 1..].starts_with(' ')
                && !["e.g", "i.e", " vs", "etc"].iter().any(|short| rest[..*at].ends_with(short))
        };
        let end = rest.match_indices(['.', '!', '?']).find(is_end).map_or(rest.len(), |(at, _)| at + 1);
        let (sentence, after) = rest.split_at(end);
        rest = after;
        (!sentence.is_empty()).then(|| sentence.trim())
    })
}

/// Words in quotes or code marks are mentioned, not said.
fn without_quotes(sentence: &str) -> String {
    let parts = sentence.split(['"', '`', '“', '”']).enumerate();
    parts
        .map(|(at, part)| if at % 2 == 0 { part } else { "it" })
        .collect::<String>()
        .replace('’', "'")
        .replace(char::is_whitespace, " ")
}

/// Each is a part of `text`.
pub fn corrections(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for line in prose(text).filter(|line| !PASTED.matches(line)) {
        let mut follows_rebuke = false;
        let mut is_announced = false;
        for sentence in sentences(line) {
            let said = without_quotes(sentence);
            let is_rebuke = follows_rebuke || REBUKE.matches(&format!("{said} "));
            let is_contrast =
                CONTRAST.matches(&said) && (PROJECT_SCOPE.matches(&said) || (is_rebuke && CHOICE.matches(&said)));
            let is_rule = is_announced || LASTING.matches(&said) || HABIT.matches(&said) || is_contrast;
            let words = sentence.split_whitespace().count();
            // A short "No." or "Remember this." bears on the next sentence.
            follows_rebuke = is_rebuke && words < 3;
            is_announced = LASTING.matches(&said) && words < 5;
            if is_rule
                && !is_announced
                && (4..=80).contains(&words)
                && !said.ends_with(['?', ':'])
                && !TEMPORARY.matches(&said)
            {
                found.push(sentence);
            }
        }
    }
    found
}
