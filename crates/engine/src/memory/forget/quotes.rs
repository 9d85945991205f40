//! Telling which working state cites or quotes what is erased.
//!
//! Working state is small and an erasure may be huge, so the state is indexed and the erased texts stream past it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use keepsake_model::{Checkpoint, Deed, Statement, bare_words, json};
use keepsake_search::content_words;
use serde_json::Value;

use crate::memory::working_state::WATCH_PREFIX;

/// A longer text shares stock phrases with anything on its subject, so it takes more to quote it.
const SHORT_WORDS: usize = 40;
const LONGEST_RUN: usize = 5;
/// A shorter id that stands in running text is more likely a plain word.
const TELLING_ID_BYTES: usize = 8;

/// What a wrong guess would cost, which sets how much must match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HolderKind {
    /// A conversation's title, or its last request or reply, which the next turn replaces anyway.
    HandOver,
    /// A command or a commit, which shares plain words with any request, but no code by chance.
    Deed,
    /// A checkpoint, a job or a summary.
    Lasting,
    /// A task, whose goal shares its subject's words with the notes that it is about.
    Task,
}

impl HolderKind {
    /// How many content words in a row make a quotation.
    fn run(self, is_short: bool) -> usize {
        match (self, is_short) {
            (HolderKind::HandOver | HolderKind::Lasting | HolderKind::Deed, true) => 3,
            (HolderKind::Task, true) | (HolderKind::HandOver, false) => 4,
            (HolderKind::Lasting | HolderKind::Task | HolderKind::Deed, false) => LONGEST_RUN,
        }
    }

    /// Whether a token that looks like a code is a quotation by itself.
    fn is_told_by(self, code: &str, is_short: bool) -> bool {
        let is_commit = code.bytes().all(|byte| byte.is_ascii_hexdigit()) && !code.bytes().all(|b| b.is_ascii_digit());
        let has_digit = code.bytes().any(|byte| byte.is_ascii_digit());
        if !is_short && code.len() < 10 && has_digit {
            return false;
        }
        match self {
            HolderKind::HandOver | HolderKind::Deed => true,
            HolderKind::Lasting | HolderKind::Task => !is_commit && (code.len() >= 8 || !has_digit),
        }
    }
}

/// Something that may cite or quote an item.
pub(crate) struct Holder {
    kind: HolderKind,
    text: String,
    cited: Vec<String>,
}

impl Holder {
    pub(super) fn new(kind: HolderKind, texts: Vec<String>, cited: Vec<String>) -> Self {
        Self { kind, text: texts.join("\n"), cited }
    }

    pub fn checkpoint(checkpoint: &Checkpoint) -> Self {
        // A watch holds only ids, and is there to tell that they have gone.
        if checkpoint.name.starts_with(WATCH_PREFIX) {
            return Self::new(HolderKind::Lasting, Vec::new(), Vec::new());
        }
        let data = Value::Object(checkpoint.data.clone());
        let cited = [strings_in(&data), checkpoint.source_ids.clone(), vec![cursor_id(checkpoint.source_cursor)]];
        Self::new(HolderKind::Lasting, [strings_in(&data), labels_in(&data)].concat(), cited.concat())
    }

    /// An edit holds no words.
    pub(super) fn deed(deed: &Deed) -> Self {
        let texts = match deed {
            Deed::Command { command, error, .. } => [command].into_iter().chain(error).cloned().collect(),
            Deed::Commit { subject, .. } => vec![subject.clone()],
            _ => Vec::new(),
        };
        Self::new(HolderKind::Deed, texts, Vec::new())
    }

    pub fn summary(summary: Option<&str>) -> Self {
        Self::new(HolderKind::Lasting, summary.map(str::to_owned).into_iter().collect(), Vec::new())
    }
}

/// What a cursor cites a source by. No id has a line break.
pub(super) fn cursor_id(seq: i64) -> String {
    format!("\n{seq}")
}

/// Every string and number in a value.
pub(super) fn strings_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        // A small number is a count far more often than an id or a secret.
        Value::Number(number) => {
            let digits = number.to_string();
            if digits.len() > 3 { vec![digits] } else { Vec::new() }
        }
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

/// The keys that are text of their own, rather than the names of fields.
fn labels_in(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(labels_in).collect(),
        Value::Object(fields) => {
            let own = fields.keys().filter(|key| key.contains(' ') || codes_in(key).next().is_some()).cloned();
            own.chain(fields.values().flat_map(labels_in)).collect()
        }
        _ => Vec::new(),
    }
}

/// A text, or the strings of the JSON that it is: the names of fields are shared by everything of one shape.
pub(super) fn words_of(text: &str) -> String {
    match serde_json::from_str::<Value>(text) {
        Ok(value @ (Value::Object(_) | Value::Array(_))) => strings_in(&value).join("\n"),
        _ => text.to_owned(),
    }
}

/// What a statement says. A title or a claim is too short to be looked for alone.
pub(crate) fn texts_of(said: &Statement) -> Vec<String> {
    if said.is_bookkeeping() {
        return Vec::new();
    }
    let content = words_of(&said.content.text());
    let mut more = Vec::from_iter(said.title.clone());
    more.extend(strings_in(&json::value(&said.metadata)));
    if let Some(claim) = &said.claim {
        more.extend(literal_of(&claim.object));
    }
    if more.is_empty() {
        return vec![content];
    }
    let whole = format!("{content}\n{}", more.join("\n"));
    vec![content, whole]
}

fn literal_of(term: &keepsake_model::Term) -> Vec<String> {
    strings_in(&json::value(term)["value"])
}

/// The tokens that look like a code, a number or a coined name rather than a word, in lower case.
fn codes_in(text: &str) -> impl Iterator<Item = String> {
    let tokens = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|token| token.len() >= 6);
    tokens.map(str::to_ascii_lowercase).filter(|token| {
        let is_rare = |byte: &&u8| b"jkqvwxz".contains(byte);
        let is_unsayable =
            |run: &[u8]| !run.iter().any(|byte| b"aeiouy".contains(byte)) && run.iter().filter(is_rare).count() > 1;
        token.bytes().any(|byte| byte.is_ascii_digit()) || token.as_bytes().windows(4).any(is_unsayable)
    })
}

/// The runs of capitalised words inside sentences, and the numbers that are too long for counts and are no years.
fn particulars_in(text: &str) -> Vec<Vec<String>> {
    let is_name =
        |word: &str| word.len() > 2 && word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let is_number =
        |word: &&&str| word.len() > 3 && word.parse::<u64>().is_ok_and(|number| !(1900..2100).contains(&number));
    let mut particulars = Vec::new();
    for sentence in text.split(['.', '!', '?', ':', '\n']) {
        let words: Vec<&str> = sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let names = words.get(1..).unwrap_or_default().split(|word| !is_name(word));
        particulars.extend(names.map(|name| content_words(&name.join(" "))));
        particulars.extend(words.iter().filter(is_number).map(|number| content_words(number)));
    }
    particulars.retain(|words| !words.is_empty());
    particulars
}

fn spaced(text: &str) -> String {
    format!(" {} ", bare_words(text).join(" "))
}

#[derive(Hash)]
enum Clue<'a> {
    Id(&'a str),
    Run(&'a [String]),
    Code(&'a str),
}

pub(crate) struct Quotes {
    /// Each with its words between single spaces.
    holders: Vec<(HolderKind, String)>,
    hasher: RandomState,
    holders_by_clue: HashMap<u64, Vec<usize>>,
    found: Vec<bool>,
}

impl Quotes {
    pub fn new(holders: impl IntoIterator<Item = Holder>) -> Self {
        let hasher = RandomState::new();
        let mut holders_by_clue = HashMap::<_, Vec<_>>::new();
        let mut kept = Vec::new();
        for (number, Holder { kind, text, cited }) in holders.into_iter().enumerate() {
            let words = content_words(&text);
            let codes = codes_in(&text).collect::<Vec<_>>();
            let tokens = text.split(|c: char| !c.is_alphanumeric() && !"-_~".contains(c));
            let ids = cited.iter().map(String::as_str).chain(tokens.filter(|token| token.len() >= TELLING_ID_BYTES));
            let clues = (ids.map(Clue::Id))
                .chain((1..=LONGEST_RUN).flat_map(|length| words.windows(length)).map(Clue::Run))
                .chain(codes.iter().map(|code| Clue::Code(code)));
            for clue in clues.map(|clue| hasher.hash_one(clue)).collect::<HashSet<u64>>() {
                holders_by_clue.entry(clue).or_default().push(number);
            }
            kept.push((kind, spaced(&text)));
        }
        Self { found: vec![false; kept.len()], holders: kept, hasher, holders_by_clue }
    }

    /// For each holder, in the order given, whether it cites or quotes something that was looked for.
    pub fn found(&self) -> Vec<bool> {
        self.found.clone()
    }

    pub(super) fn has_more_to_find(&self) -> bool {
        self.found.contains(&false)
    }

    pub fn look_for(&mut self, id: &str, texts: &[String]) {
        self.look_for_id(id);
        for text in texts {
            self.look_for_text(text, |_| true);
        }
    }

    pub(super) fn look_for_id(&mut self, id: &str) {
        self.mark(Clue::Id(id), |_, _| true);
    }

    /// `is_exposed` says which holders this text could have reached.
    pub(super) fn look_for_text(&mut self, text: &str, is_exposed: impl Fn(HolderKind) -> bool) {
        let words = content_words(text);
        let is_short = words.len() <= SHORT_WORDS;
        for length in 3..=LONGEST_RUN {
            for run in words.windows(length) {
                self.mark(Clue::Run(run), |kind, _| is_exposed(kind) && kind.run(is_short) == length);
            }
        }
        for code in codes_in(text) {
            self.mark(Clue::Code(&code), |kind, _| is_exposed(kind) && kind.is_told_by(&code, is_short));
        }
        if text.trim().bytes().all(|byte| byte.is_ascii_lowercase()) && text.trim().len() < TELLING_ID_BYTES {
            // A short, plain word turns up anywhere. It is quoted only by a field that is all of it.
            self.mark(Clue::Id(text.trim()), |kind, _| is_exposed(kind) && !words.is_empty());
        } else if words.len() < LONGEST_RUN {
            let whole = spaced(text);
            // Scripts that have no spaces put none around a quotation.
            let whole = if whole.is_ascii() { &whole } else { whole.trim() };
            // A goal is the question that found its evidence, so it may well share all of two plain words.
            let is_telling = words.len() > 2 || !particulars_in(text).is_empty();
            let is_exposed = |kind| is_exposed(kind) && (is_telling || kind != HolderKind::Task);
            self.mark(Clue::Run(&words), |kind, said| is_exposed(kind) && said.contains(whole));
        }
        if is_short {
            self.look_for_retelling(text, &words);
        }
    }

    /// A request or a reply puts a note in its own words.
    fn look_for_retelling(&mut self, text: &str, words: &[String]) {
        for particular in particulars_in(text) {
            // One capitalised word is as often a tool's name, which any conversation may have.
            let length = if particular[0].starts_with(|c: char| c.is_ascii_digit()) { 1 } else { 2 };
            for run in particular.windows(length) {
                self.mark(Clue::Run(run), |kind, _| kind == HolderKind::HandOver);
            }
        }
        let distinct: HashSet<&[String]> = words.windows(1).collect();
        let mut shared = HashMap::<usize, usize>::new();
        for word in &distinct {
            let holders = self.holders_by_clue.get(&self.hasher.hash_one(Clue::Run(word)));
            for number in holders.into_iter().flatten() {
                *shared.entry(*number).or_default() += 1;
            }
        }
        for (number, count) in shared {
            self.found[number] |= self.holders[number].0 == HolderKind::HandOver && count * 5 >= distinct.len() * 3;
        }
    }

    fn mark(&mut self, clue: Clue, counts: impl Fn(HolderKind, &str) -> bool) {
        for number in self.holders_by_clue.get(&self.hasher.hash_one(clue)).into_iter().flatten() {
            let (kind, said) = &self.holders[*number];
            self.found[*number] = self.found[*number] || counts(*kind, said);
        }
    }
}
