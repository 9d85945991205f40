//! Words and turns that say nothing about their subject.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{Analyzer, TokenKind, content_terms};

const ACKNOWLEDGEMENTS: &str = "ok okay yes yeah yep yup nope sure thanks thank thx please sorry great good fine nice cool
    right perfect excellent awesome correct exactly absolutely agreed understood got noted done go ahead continue proceed
    let lets sounds looks makes sense lot much lgtm hi hello hey bye ah oh hmm alright welcome
    ja nein danke bitte oui merci gracias vale sim obrigado obrigada grazie bedankt evet hayir tamam tesekkurler";
/// Words that fill any request to a coding agent. A small space cannot show that they are common.
const EVERYDAY: &str = "wrong well keep next last first try want need like see show tell explain help know think
    take give put use work run start stop wait finish thing stuff way time something anything everything one two
    three still already really actually maybe instead back new old also even many bit little better seem happen
    add remove delete change update fix check write read create rename move refactor clean set find call return handle
    code file line function method class variable name value type test error bug issue problem comment commit push
    project app repo folder today tomorrow every always never leave rest undo revert mind mean say ask answer question
    idea plan option step part point case example simple clear short long small big whole minute moment hour later soon
    four five ten few several ready fail break reason decide follow simply tidy
    dont doesnt didnt isnt arent wasnt cant wont shouldnt wouldnt couldnt havent hasnt";
/// What an agent says of its progress, between steps.
const PROGRESS: &str =
    "pass lint linter build compile green succeed successfully cleanly unit integration full suite fmt
    format understand understanding picture context comprehensive complete codebase catch expected confirm task";

/// A longer turn says something.
pub(crate) const FILLER_BYTES: usize = 400;
const OPENERS: [&str; 11] = ["now", "first", "next", "then", "so", "ok", "okay", "but", "and", "actually", "finally"];
const INTENTIONS: [&str; 7] = ["let me", "let's", "i'll", "i will", "i need to", "i'm going to", "i should"];
/// What anyone may say that they are about to do, and mean no more than "wait".
const LOOKING: [&str; 9] = ["check", "look", "see", "read", "verify", "take", "think", "search", "investigate"];
const DOING: [&str; 21] = [
    "run",
    "start",
    "begin",
    "update",
    "add",
    "fix",
    "create",
    "write",
    "remove",
    "implement",
    "find",
    "try",
    "make",
    "test",
    "examine",
    "explore",
    "inspect",
    "review",
    "help",
    "commit",
    "replace",
];

static ACKNOWLEDGEMENT_TERMS: LazyLock<FxHashSet<String>> = LazyLock::new(|| content_terms(ACKNOWLEDGEMENTS));
static EVERYDAY_TERMS: LazyLock<FxHashSet<String>> = LazyLock::new(|| content_terms(EVERYDAY));
static PROGRESS_TERMS: LazyLock<FxHashSet<String>> = LazyLock::new(|| content_terms(PROGRESS));

fn is_acknowledgement(term: &str) -> bool {
    term.len() < 2 || ACKNOWLEDGEMENT_TERMS.contains(term)
}

pub(crate) fn is_everyday(term: &str) -> bool {
    is_acknowledgement(term) || EVERYDAY_TERMS.contains(term)
}

/// Whether a turn only acknowledges ("yes, go on") or narrates ("Tests pass. Let me check the linter:").
///
/// `words` is how many content words it has.
pub(crate) fn is_filler(analyzer: &mut Analyzer, text: &str, words: usize, is_by_agent: bool) -> bool {
    const ACKNOWLEDGEMENT_WORDS: usize = 6;
    let may_narrate = text.len() <= FILLER_BYTES && (is_by_agent || words <= 2 * ACKNOWLEDGEMENT_WORDS);
    if !may_narrate {
        return false;
    }
    let (narration, rest): (Vec<&str>, Vec<&str>) = sentences(text).partition(|part| narrates(part, is_by_agent));
    if narration.is_empty() && words > ACKNOWLEDGEMENT_WORDS {
        return false;
    }
    if is_by_agent && text.trim() == "No response requested." {
        return true;
    }
    let is_empty_word = |term: &str| {
        is_acknowledgement(term) || (!narration.is_empty() && (is_everyday(term) || PROGRESS_TERMS.contains(term)))
    };
    let mut telling = 0;
    for sentence in rest {
        analyzer.analyze(sentence, |token| {
            telling += usize::from(token.kind == TokenKind::Word && token.is_content() && !is_empty_word(token.term));
        });
    }
    telling <= usize::from(is_by_agent && !narration.is_empty())
}

/// Whether a turn opens by rejecting what was just said or done: "No, ...", "That's not it", "It still fails".
pub(crate) fn objects(text: &str) -> bool {
    const OPENING_BYTES: usize = 80;
    let opening = text[..text.floor_char_boundary(OPENING_BYTES)].to_lowercase().replace(['\'', '’'], "");
    let words: Vec<&str> = opening.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    matches!(words.first(), Some(&("no" | "nope" | "but" | "wait" | "actually" | "hmm")))
        || words.iter().any(|word| matches!(*word, "still" | "wrong" | "incorrect" | "revert"))
        || words.windows(2).any(|pair| {
            matches!(
                pair,
                ["thats" | "its", "not"]
                    | ["not" | "isnt" | "wasnt", "it" | "that" | "the" | "right" | "true"]
                    | ["didnt" | "doesnt" | "not", "work" | "help" | "fix"]
                    | ["same", "error" | "problem" | "failure" | "result" | "thing"]
            )
        })
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let clauses = text.split(['\n', '—', '…']).flat_map(|line| line.split(" - "));
    clauses.flat_map(|clause| clause.split(". ")).flat_map(|part| part.split("! ")).flat_map(|part| part.split(": "))
}

fn narrates(sentence: &str, is_by_agent: bool) -> bool {
    let sentence = sentence.to_lowercase().replace('’', "'");
    // A step with its reason is a decision.
    if sentence.contains(" because ") {
        return false;
    }
    let mut rest = sentence.trim();
    let mut is_next_step = false;
    while let Some((opener, after)) = rest.split_once([' ', ','])
        && OPENERS.contains(&opener)
    {
        is_next_step |= matches!(opener, "now" | "next");
        rest = after.trim_start();
    }
    let intention = INTENTIONS.iter().find_map(|intention| rest.strip_prefix(intention)?.strip_prefix(' '));
    let mut words = intention.unwrap_or(rest).split(|c: char| !c.is_alphabetic());
    let verb =
        words.find(|word| !OPENERS.contains(word) && !matches!(*word, "also" | "just" | "quickly")).unwrap_or("");
    if !is_by_agent {
        return rest.starts_with("let me ") && LOOKING.contains(&verb);
    }
    let is_step = LOOKING.contains(&verb) || DOING.contains(&verb);
    rest.starts_with("let me ") || (is_step && (intention.is_some() || is_next_step))
}
