//! Units, the things that are ranked, and how an item becomes them.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use keepsake_model::{Content, Item, Millis, SourceState, StoredRecord, StoredSource, Validity, json};
use serde_json::Value;

use crate::text::{Analyzer, Passage, TokenKind, WordClass, fold, passages, spanish_term};

/// A turn or note up to this size is ranked whole. Files are always cut into passages.
const WHOLE_BYTES: usize = 6 * 1024;

pub(crate) mod flag {
    pub const RECORD: u16 = 1;
    pub const STALE: u16 = 1 << 1;
    /// A turn of a session, which borrows words from its neighbours.
    pub const TURN: u16 = 1 << 2;
    pub const ASKS: u16 = 1 << 3;
    pub const MENTIONS_TIME: u16 = 1 << 4;
    /// Its time says when it was written, not merely when it was added.
    pub const DATED: u16 = 1 << 5;
    /// It has a validity interval.
    pub const BOUNDED: u16 = 1 << 6;
    /// Set only in memory, once its item has changed or gone.
    pub const DEAD: u16 = 1 << 7;
}

/// What ranking needs to know of every unit. It is all known when the unit arrives, so none is indexed twice.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Unit {
    /// Stands for the session or long text that it belongs to; 0 if it stands alone.
    pub thread: u64,
    pub length: u16,
    pub flags: u16,
    pub validity: Validity,
}

/// Where and when a unit is, which ranking needs only for a few.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Location {
    pub position: i64,
    /// Its bytes in the item's text; both 0 if it is the whole.
    pub start: u32,
    pub end: u32,
    pub time: Millis,
}

impl Location {
    /// None if the unit is its item's whole text.
    pub fn passage(self) -> Option<Range<usize>> {
        (self.end > 0).then_some(self.start as usize..self.end as usize)
    }
}

/// Attributes that are indexed as terms, so that filtering by them is reading one list.
#[derive(Clone, Copy)]
pub(crate) enum Facet {
    Session,
    Author,
    /// One word of the author's name.
    AuthorWord,
    Type,
    Tier,
    Subject,
    /// A key, title, path or caller's id.
    Name,
}

impl Facet {
    pub fn term(self, value: &str) -> String {
        let mut term = String::new();
        self.write(value, &mut term);
        term
    }

    fn write(self, value: &str, out: &mut String) {
        let value = match self {
            Facet::Session | Facet::Subject | Facet::Tier | Facet::AuthorWord => Cow::Borrowed(value),
            Facet::Author | Facet::Type => Cow::Owned(fold(value.trim())),
            Facet::Name => {
                let bare = fold(value.trim_matches(|c: char| !c.is_alphanumeric() && !matches!(c, '+' | '#')));
                Cow::Owned(bare.replace('\\', "/").split_whitespace().collect::<Vec<_>>().join(" "))
            }
        };
        out.extend(['@', char::from(b'0' + self as u8)]);
        if value.len() <= 48 && !value.contains(|c: char| c.is_whitespace() || c == '%') {
            out.push_str(&value);
        } else {
            let _ = write!(out, "%{:x}", stable_hash(&value));
        }
    }
}

fn stable_hash(value: &impl serde::Serialize) -> u64 {
    json::hash(value).first_chunk().map_or(1, |bytes| u64::from_le_bytes(*bytes).max(1))
}

/// The text that search reads. For a source, offsets into it are offsets into the source.
pub fn searchable_text(item: &Item) -> Cow<'_, str> {
    fn values(value: &Value, out: &mut String) {
        match value {
            Value::String(text) => out.extend([text, "\n"]),
            Value::Array(items) => {
                for item in items {
                    values(item, out);
                }
            }
            Value::Object(map) => {
                for item in map.values() {
                    values(item, out);
                }
            }
            scalar => out.extend([&scalar.to_string(), "\n"]),
        }
    }
    match item {
        // An escaped line break would otherwise glue an "n" to the next word.
        Item::Source(source) if source.body.is_json => {
            let text = source.body.text.replace("\\\\", "//");
            Cow::Owned(text.replace("\\n", "  ").replace("\\t", "  ").replace("\\r", "  "))
        }
        Item::Source(source) => Cow::Borrowed(&source.body.text),
        Item::Record(record) => match &record.statement().content {
            Content::Text(text) => Cow::Borrowed(text),
            Content::Object(map) => {
                let mut text = String::new();
                for value in map.values() {
                    values(value, &mut text);
                }
                Cow::Owned(text)
            }
        },
    }
}

/// A unit's terms, each followed by a space.
#[derive(Clone, Default)]
struct Terms {
    text: String,
    length: usize,
    flags: u16,
    /// Function words are kept for questions that have no others, so once each is enough.
    stops_seen: [u64; 8],
}

impl Terms {
    fn read(&mut self, analyzer: &mut Analyzer, text: &str) {
        let mut spanish = 0;
        let mut english = 0;
        let mut before = WordClass::Plain;
        analyzer.analyze(text, |token| {
            match token.class.is_stop_in_spanish() {
                Some(true) => spanish += 1,
                Some(false) => english += 1,
                None => {}
            }
            if token.class == WordClass::Time || (before, token.class) == (WordClass::Pointer, WordClass::Period) {
                self.flags |= flag::MENTIONS_TIME;
            }
            before = token.class;
            if let WordClass::Stop { number, .. } = token.class {
                let slot = &mut self.stops_seen[usize::from(number / 64) % 8];
                let bit = 1 << (number % 64);
                if *slot & bit != 0 {
                    return;
                }
                *slot |= bit;
            }
            self.length += usize::from(token.is_content());
            self.text.push_str(token.term);
            self.text.push(' ');
        });
        if spanish > english || (english == 0 && !text.is_ascii() && text.contains(['ñ', 'á', 'é', 'í', 'ó', 'ú']))
        {
            analyzer.analyze(text, |token| {
                if token.is_content()
                    && let Some(term) = spanish_term(&text[token.span.clone()])
                {
                    self.text.extend([&term, " "]);
                }
            });
        }
    }

    fn facet(&mut self, facet: Facet, value: Option<&str>) {
        if let Some(value) = value {
            facet.write(value, &mut self.text);
            self.text.push(' ');
        }
    }

    fn origin(&mut self, analyzer: &mut Analyzer, session: Option<&str>, author: Option<&str>) {
        self.facet(Facet::Session, session);
        self.facet(Facet::Author, author);
        analyzer.analyze(author.unwrap_or_default(), |token| {
            let is_name = token.kind == TokenKind::Word && token.is_content() && token.span.len() > 1;
            self.facet(Facet::AuthorWord, is_name.then_some(token.term));
        });
    }
}

/// Emits each unit of an item with its terms, separated by spaces. Hidden items have none.
pub(crate) fn units(analyzer: &mut Analyzer, position: i64, item: &Item, mut emit: impl FnMut(Unit, Location, &str)) {
    let mut shared = Terms::default();
    let (mut unit, time, is_file) = match item {
        Item::Source(source) if source.state == SourceState::Superseded => return,
        Item::Record(record) if record.retraction.is_some() || record.statement().is_bookkeeping() => return,
        Item::Source(source) => {
            (describe_source(analyzer, source, &mut shared), source.time.unwrap_or(source.created_at), source.is_file)
        }
        Item::Record(record) => (describe_record(analyzer, record, &mut shared), record.last_saved_at(), false),
    };

    let text = searchable_text(item);
    let mut finish = |unit: Unit, mut terms: Terms, span: Range<usize>, headings: &[&str]| {
        let part = &text[span.clone()];
        terms.text.reserve(part.len() + 16);
        for heading in headings {
            terms.read(analyzer, heading);
        }
        terms.read(analyzer, part);
        let asks = if part.contains('?') || (!part.is_ascii() && part.contains('？')) { flag::ASKS } else { 0 };
        let span = if span.len() == text.len() { 0..0 } else { span };
        let location = Location { position, start: span.start as u32, end: span.end as u32, time };
        let length = u16::try_from(terms.length).unwrap_or(u16::MAX);
        // A year in a manual is no answer to "when did".
        let cues = if is_file { 0 } else { terms.flags | asks };
        emit(Unit { length, flags: unit.flags | cues, ..unit }, location, &terms.text);
    };

    if !is_file && text.len() <= WHOLE_BYTES {
        return finish(unit, shared, 0..text.len(), &[]);
    }
    let passages = passages(&text, !is_file || is_markdown(item));
    if unit.thread == 0 && passages.len() > 1 {
        unit.thread = stable_hash(&position);
    }
    for Passage { span, headings } in passages {
        finish(unit, shared.clone(), span, &headings);
    }
}

fn is_markdown(item: &Item) -> bool {
    let Item::Source(source) = item else { return false };
    let extension = source.reference.as_deref().and_then(|path| path.rsplit_once('.')).map(|(_, extension)| extension);
    extension.is_some_and(|found| ["md", "markdown", "mdx"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

fn describe_source(analyzer: &mut Analyzer, source: &StoredSource, terms: &mut Terms) -> Unit {
    terms.origin(analyzer, source.session_id.as_deref(), source.author.as_deref());
    terms.facet(Facet::Name, source.reference.as_deref());
    if source.is_file
        && let Some(path) = &source.reference
    {
        terms.facet(Facet::Name, path.rsplit_once('/').map(|(_, name)| name));
        terms.read(analyzer, path);
    }
    // Two exports may each number their sessions from 1, so a session does not reach across files.
    let thread = source.session_id.as_ref().map(|session| stable_hash(&(source.file, session)));
    let mut flags = 0;
    if thread.is_some() {
        flags |= flag::TURN;
    }
    if source.time.is_some() {
        flags |= flag::DATED;
    }
    Unit { thread: thread.unwrap_or(0), flags, ..Unit::default() }
}

fn describe_record(analyzer: &mut Analyzer, record: &StoredRecord, terms: &mut Terms) -> Unit {
    let statement = record.statement();
    terms.origin(analyzer, statement.session_id.as_deref(), statement.author.as_deref());
    terms.facet(Facet::Type, Some(statement.kind()));
    terms.facet(Facet::Tier, Some(statement.tier().as_str()));
    terms.facet(Facet::Subject, statement.subject());
    terms.facet(Facet::Name, statement.title.as_deref());
    terms.facet(Facet::Name, statement.key.as_deref());
    // The title counts twice.
    let labels =
        [statement.title.as_deref(), statement.title.as_deref(), statement.key.as_deref(), statement.subject()];
    for label in labels.into_iter().flatten() {
        terms.read(analyzer, label);
    }
    if let Some(claim) = &statement.claim {
        terms.read(analyzer, &format!("{} {}", claim.predicate, claim.object.words()));
    }
    let validity = statement.validity();
    let mut flags = flag::RECORD | flag::DATED;
    if record.stale.is_some() {
        flags |= flag::STALE;
    }
    if validity.from.is_some() || validity.until.is_some() {
        flags |= flag::BOUNDED;
    }
    Unit { flags, validity, ..Unit::default() }
}
