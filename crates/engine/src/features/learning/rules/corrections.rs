//! Rules that the user lays down for all later work, as against requests for now.

use super::{LazyRegex, prose};

/// It marks the proposals that these rules made.
pub const CORRECTION_REASON: &str = "The user laid down a rule.";

/// More prose than this is a task's brief or a pasted guide, whose bare orders hold for that task.
const BRIEF_BYTES: usize = 2000;

/// Says outright that it is to last.
static LASTING: LazyRegex = LazyRegex::new(r"\b(?:from now on|going forward)\b");
static HABIT: LazyRegex = LazyRegex::new(r"\bremember to \w+ |\bwe (?:always|never) \w+ ");
static ORDER: LazyRegex =
    LazyRegex::new(r"(?:^|^/[\w:-]+ |[,;:] | - |\b(?:and|but|so|please|also) )(?:always|never|prefer) \w+ ");
/// It goes on with the task in hand, where "always" is about the code being written.
static IN_TASK: LazyRegex = LazyRegex::new(r"^(?:let'?s|now|and remember) ");
/// It sums up what was just said, and means little without it.
static SUMS_UP: LazyRegex = LazyRegex::new(
    r"\b(?:do (?:it|this|that|so)|(?:this|that) way|like (?:this|that))\b|^(?:just|so) (?u:.)*(?:now on|forward)[.! ]*$",
);
/// It points at something in the conversation, which a later reader cannot see.
static POINTING: LazyRegex = LazyRegex::new(r"\b(?:option \w|the above|(?:this|that|the first|the second) one)\b");
/// One case of a design.
static NUMBERED_CASE: LazyRegex = LazyRegex::new(r"^\s*\d+[.)] if ");
/// The rule itself is in the words around it.
static WRITE_IT_DOWN: LazyRegex = LazyRegex::new(
    r"\b(?:add|put|write|save) (?:this|that|it)(?: \w+)? (?:to|in|into) (?:the |your |our )?[`@]?(?:claude|agents|gemini)\.md`?",
);
static TEMPORARY: LazyRegex = LazyRegex::new(concat!(
    r"\b(?:for now|this time|this once|just once|today|tonight|yet|right now|for the moment|temporarily|never ?mind",
    r"|(?:for|in|on) this (?:one|task|pr|change|commit|run|ticket|branch|session|fix|test|file)\b",
    r"|we (?:always|never) (?:get|see|seem|end)\b|\b(?:is|are|was|were) (?u:.)* but never ",
    r"|(?:if|why|like|because|since|when|where|whether|is that|seems(?: that)?) we (?:always|never) ",
    r"|always (?:the|a|an|this|that) |going forward with|when you(?:'re| are) (?:done|finished)",
    r"|(?:always|never) (?:\w+[acdf-z]ed|\w+[a-rtv-z]s|seen|been|got|was|were|saw|had|did|ran|made|wrote|sent|went|took) ",
    r"|(?:I|didn'?t|did you|don'?t|can'?t|cannot) remember to)",
));
/// A line of a log or of code.
static PASTED: LazyRegex = LazyRegex::new(
    r"^(?:\s{4}|\t|[\[{$#<]|//|\d+[-:/]\d|(?:warn(?:ing)?|error|info|debug|fatal|hint|help|npm)\b:?\]? )",
);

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
        .replace(['–', '—'], " - ")
}

/// With what comes before it on its line, if it needs that. None if that is nothing.
fn standing_alone<'a>(line: &'a str, sentence: &'a str) -> Option<&'a str> {
    if !SUMS_UP.matches(sentence) {
        return Some(sentence);
    }
    let with_context = line[..line.find(sentence)? + sentence.len()].trim_start_matches(['-', '*', ' ']);
    (with_context != sentence || sentence.split_whitespace().count() >= 9).then_some(with_context)
}

fn could_be_rule(words: &&str) -> bool {
    let said = without_quotes(words);
    (3..=80).contains(&words.split_whitespace().count())
        && !said.ends_with(['?', ':'])
        && !TEMPORARY.matches(&said)
        && !POINTING.matches(&said)
}

/// What a request to write something down refers to: the words after its colon, or else those before it.
fn written_down<'a>(line: &'a str, previous: Option<&'a str>, next: Option<&'a str>) -> Option<&'a str> {
    let request = WRITE_IT_DOWN.find(line)?;
    if let Some(rule) = line[request.end()..].trim().strip_prefix([':', '-']) {
        return if rule.is_empty() { next } else { Some(rule.trim()) };
    }
    let before = &line[..request.start()];
    let end = [". ", "! ", ", ", "; ", " - "].iter().filter_map(|mark| before.rfind(mark)).max();
    let own = end.map(|end| before[..=end].trim_matches([',', ';', ' '])).filter(could_be_rule);
    own.or(previous)
}

/// Each is a part of `text`.
pub fn corrections(text: &str) -> Vec<&str> {
    let lines: Vec<&str> = prose(text).filter(|line| !PASTED.matches(line) && !line.trim().is_empty()).collect();
    let line_at = |at: usize| lines.get(at).map(|line| line.trim_start_matches(['-', '*', ' ']).trim_end());
    let is_brief = lines.iter().map(|line| line.len()).sum::<usize>() > BRIEF_BYTES;
    let mut found = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let mut rules = Vec::new();
        for sentence in sentences(line).filter(|sentence| !WRITE_IT_DOWN.matches(sentence)) {
            let said = without_quotes(sentence);
            let is_order = ORDER.matches(&said) && !is_brief;
            let is_habit =
                (is_order || HABIT.matches(&said)) && !IN_TASK.matches(&said) && !NUMBERED_CASE.matches(line);
            if LASTING.matches(&said) && said.ends_with(':') {
                rules.extend(line_at(at + 1));
            } else if is_habit || (LASTING.matches(&said) && sentence.split_whitespace().count() >= 4) {
                rules.extend(standing_alone(line, sentence));
            }
        }
        if rules.is_empty() {
            rules.extend(written_down(line, at.checked_sub(1).and_then(line_at), line_at(at + 1)));
        }
        found.extend(rules.into_iter().filter(could_be_rule));
    }
    found.dedup();
    found
}
