//! Whether a unit *clearly* bears on a text. Ranking always has a best hit; this can say that there is none.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::MatchedTerm;
use crate::Question;
use crate::text::analyze;

/// Words that fill any request to a coding agent. A small space cannot show that they are common.
const EVERYDAY: &str = "ok okay yes yeah yep sure thanks thank please sorry great good fine nice cool right wrong well
    go continue proceed keep ahead next last first try let lets want need like look see show tell explain help know think
    make get take give put use work run start stop wait finish thing stuff way time something anything everything one two
    three still already really actually maybe instead back new old also even much many bit little better sound seem happen
    add remove delete change update fix check write read create rename move refactor clean set find call return handle
    code file line function method class variable name value type test error bug issue problem comment commit push
    project app repo folder today tomorrow every always never leave rest undo revert mind mean say ask answer question
    idea plan option step part point case example simple clear short long small big whole minute moment hour later soon
    four five ten few several done ready correct exactly perfect hi hello hey bye fail break reason decide follow simply tidy";
const EVERYDAY_WEIGHT: f32 = 0.2;
/// A smaller space is judged as if it had this many units, so that two notes on one subject do not make it common.
const MIN_UNITS: usize = 200;
/// These four are in nats, and were chosen on the tuning sets in `bench/prompts`.
const SURPRISING: f32 = 3.0;
const COST_OF_CHOICE: f32 = 0.75;
const SUBJECT_MAY_REPEAT: f32 = 1.5;
/// Code holds many of the words that people use about code, and an agent can read it anyway.
const MORE_FOR_A_PASSAGE: f32 = 3.0;

static EVERYDAY_TERMS: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let mut terms = FxHashSet::default();
    analyze(EVERYDAY, |token| {
        terms.insert(token.term.to_owned());
    });
    terms
});

struct QuestionWord<'a> {
    matched: Option<&'a MatchedTerm<'a>>,
    is_everyday: bool,
    /// How much holding it says, in nats.
    information: f32,
}

pub(super) struct Clarity<'a> {
    words: Vec<QuestionWord<'a>>,
    units: f32,
}

impl<'a> Clarity<'a> {
    pub fn new(question: &Question, matched: &'a [MatchedTerm<'a>], units: usize) -> Self {
        let units = units.max(MIN_UNITS) as f32;
        let words = question.terms.iter().filter(|term| term.weight >= 1.0 && question.has_content).map(|term| {
            let matched = matched.iter().find(|one| one.query.term == term.term);
            let is_everyday = EVERYDAY_TERMS.contains(&term.term) || term.term.len() < 2;
            let rarity = (units / matched.map_or(1, |matched| matched.postings.len()) as f32).ln();
            QuestionWord {
                matched,
                is_everyday,
                information: if is_everyday { EVERYDAY_WEIGHT * rarity } else { rarity },
            }
        });
        Self { words: words.collect(), units }
    }

    pub fn passes(&self, unit: u32, is_passage: bool) -> bool {
        let count = |word: &QuestionWord| {
            let postings = &word.matched?.postings;
            Some(postings[postings.binary_search_by_key(&unit, |posting| posting.unit).ok()?].count)
        };
        let held: Vec<(&QuestionWord, u32)> = self.words.iter().filter_map(|word| Some((word, count(word)?))).collect();
        let telling = held.iter().filter(|(word, _)| !word.is_everyday).count();
        // A word of the title counts twice, as does one that the text repeats.
        let stressed = held.iter().filter(|(word, count)| !word.is_everyday && *count > 1).count();
        let asked = self.words.iter().filter(|word| !word.is_everyday).count();
        let information: f32 = held.iter().map(|(word, _)| word.information).sum();
        // Above zero, fewer than one unit of the space would hold these words by chance.
        let rarity = information - self.units.ln();
        // A long text has many sets of words, so some unit holds one of them by luck.
        let choices: f32 = (0..telling).map(|at| ((asked - at) as f32 / (at + 1) as f32).ln()).sum();
        let surprise = rarity - COST_OF_CHOICE * choices;
        if telling == 0 || is_passage {
            return telling > 0 && surprise > SURPRISING + MORE_FOR_A_PASSAGE;
        }

        let share = information / self.words.iter().map(|word| word.information).sum::<f32>();
        let names_subject = match self.words.len() {
            ..=2 if stressed > 0 => true,
            ..=3 => telling == asked && share > 0.6,
            _ => false,
        };
        surprise + stressed as f32 > SURPRISING || (names_subject && rarity > -SUBJECT_MAY_REPEAT)
    }
}
