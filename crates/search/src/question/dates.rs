//! The dates that a question names, and whether it asks for one.

use std::ops::{Range, RangeInclusive};

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use jiff::{ToSpan, ZonedDateTime};
use keepsake_model::Millis;
use keepsake_model::time::{Relative, days, relative_dates};

use crate::text::MONTHS;

/// Bounds the work for a question that is a list of dates.
const MAX_DATES: usize = 4;

/// A year, a month or a day. With no year, it stands for that month or day in any year.
#[derive(Clone, Copy, Debug, PartialEq)]
struct NamedDate {
    year: Option<i16>,
    month: Option<i8>,
    day: Option<i8>,
}

impl NamedDate {
    fn span(self, any_year: i16, zone: &TimeZone) -> Option<Range<Millis>> {
        let first = Date::new(self.year.unwrap_or(any_year), self.month.unwrap_or(1), self.day.unwrap_or(1)).ok()?;
        let length = match (self.month, self.day) {
            (_, Some(_)) => 1.day(),
            (Some(_), None) => 1.month(),
            (None, None) => 1.year(),
        };
        days(first..first.checked_add(length).ok()?, zone)
    }
}

#[derive(Clone, Debug)]
enum When {
    Named(NamedDate),
    Relative(Relative),
}

impl When {
    fn span(&self, now: &ZonedDateTime, any_year: i16) -> Option<Range<Millis>> {
        match self {
            When::Named(date) => date.span(any_year, now.time_zone()),
            When::Relative(date) => date.loose_span(now),
        }
    }

    /// From its latest start until now.
    fn span_since(&self, now: &ZonedDateTime) -> Option<Range<Millis>> {
        let end = now.timestamp().as_millisecond() + 1;
        // The 29th of February may be eight years back.
        let mut spans = (0..=8).filter_map(|back| self.span(now, now.year() - back));
        spans.find(|span| span.start < end).map(|span| span.start..end)
    }

    fn is_specific(&self) -> bool {
        match self {
            When::Named(date) => date.month.is_some() && date.span(2000, &TimeZone::UTC).is_some(),
            When::Relative(date) => date.is_specific(),
        }
    }
}

/// What the word before a date makes of it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    During,
    Since,
    /// As in "before Monday", which is not about Monday.
    Limit,
}

impl Role {
    fn after(text: &str) -> Self {
        let mut words = text.split_whitespace().rev().map(str::to_lowercase);
        match words.find(|word| !matches!(word.as_str(), "the" | "early" | "mid" | "mid-" | "late")).as_deref() {
            Some("since") => Role::Since,
            Some("before" | "after" | "until" | "till" | "by") => Role::Limit,
            _ => Role::During,
        }
    }
}

pub(crate) fn year_of(time: Millis) -> i16 {
    jiff::Timestamp::from_millisecond(time).map_or(1970, |time| Offset::UTC.to_datetime(time).year())
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Dates {
    mentions: Vec<(When, Role)>,
    /// The bytes that spell each of `mentions`.
    words: Vec<Range<usize>>,
    /// "Between" two dates covers the days from one to the other.
    is_interval: bool,
    pub asks_when: bool,
}

impl Dates {
    pub fn read(question: &str) -> Self {
        let places = word_places(question);
        let typed: Vec<&str> = places.iter().map(|place| &question[place.clone()]).collect();
        let lower: Vec<String> = typed.iter().map(|word| word.to_lowercase()).collect();
        let words: Vec<&str> = lower.iter().map(String::as_str).collect();

        let named = named_dates(&typed, &words).into_iter();
        let named = named.map(|(date, at)| (date, places[*at.start()].start..places[*at.end()].end));
        let chosen = choose(named.collect(), relative_dates(question).take(MAX_DATES).collect());
        let (mentions, spelled): (Vec<_>, Vec<_>) =
            chosen.into_iter().map(|(when, bytes)| ((when, Role::after(&question[..bytes.start])), bytes)).unzip();

        let asks_when = words.first() == Some(&"when")
            || words.windows(2).any(|pair| {
                matches!(pair, ["how", "long"] | ["what" | "which", "year" | "month" | "week" | "day" | "date"])
            });
        let is_interval = mentions.len() == 2 && words.iter().any(|word| matches!(*word, "between" | "from"));
        Self { mentions, words: spelled, is_interval, asks_when }
    }

    pub fn is_empty(&self) -> bool {
        self.mentions.is_empty()
    }

    pub fn lacks_year(&self) -> bool {
        self.mentions.iter().any(|(when, _)| matches!(when, When::Named(NamedDate { year: None, .. })))
    }

    /// The bytes of the question that spell its dates, in order.
    pub fn words(&self) -> &[Range<usize>] {
        &self.words
    }

    /// Whether the question is clearly about certain days, weeks or months.
    pub fn is_specific(&self) -> bool {
        !self.is_empty()
            && self.mentions.iter().all(|(when, role)| when.is_specific() && (self.is_interval || *role != Role::Limit))
    }

    /// The times meant, in the zone of `now`, taking a missing year as each of `years`.
    pub fn spans(&self, now: &ZonedDateTime, years: RangeInclusive<i16>) -> Vec<Range<Millis>> {
        let years = if self.lacks_year() { years } else { now.year()..=now.year() };
        let mut spans = Vec::new();
        for year in years {
            let dates = self.mentions.iter().filter_map(|(when, role)| match role {
                Role::Since => when.span_since(now),
                Role::During | Role::Limit => when.span(now, year),
            });
            if self.is_interval {
                spans.extend(dates.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)));
            } else {
                spans.extend(dates);
            }
        }
        spans.sort_by_key(|span| (span.start, span.end));
        spans.dedup();
        spans
    }
}

fn word_places(text: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    let mut start = 0;
    for (at, separator) in text.match_indices(|c: char| !c.is_alphanumeric()).chain([(text.len(), "")]) {
        if start < at {
            places.push(start..at);
        }
        start = at + separator.len();
    }
    places
}

/// A question is about either its named dates or its relative ones.
fn choose(named: Vec<(NamedDate, Range<usize>)>, relative: Vec<(Relative, Range<usize>)>) -> Vec<(When, Range<usize>)> {
    // "As of today, 3 May" is about the named date. "Last May" and "yesterday's 2024 report" are not.
    let gives_way = |(date, bytes): &(NamedDate, Range<usize>)| match date {
        NamedDate { month: None, .. } => relative.iter().any(|(date, _)| date.is_specific()),
        NamedDate { year: None, day: None, .. } => relative.iter().any(|(_, phrase)| phrase.contains(&bytes.start)),
        _ => false,
    };
    if named.iter().all(gives_way) {
        relative.into_iter().map(|(date, bytes)| (When::Relative(date), bytes)).collect()
    } else {
        named.into_iter().map(|(date, bytes)| (When::Named(date), bytes)).collect()
    }
}

/// Each with the places of its first and last words. Years stand alone only where no month is named.
fn named_dates(typed: &[&str], words: &[&str]) -> Vec<(NamedDate, RangeInclusive<usize>)> {
    let mut named: Vec<_> = (0..words.len()).filter_map(|at| date_at(typed, words, at)).take(MAX_DATES).collect();
    let mut years = (1..words.len())
        .filter(|at| !matches!(words[at - 1], "port" | "error" | "code" | "issue" | "line" | "version"))
        .filter_map(|at| Some((NamedDate { year: Some(year(words[at])?), month: None, day: None }, at..=at)));
    if named.is_empty() {
        named.extend(years.take(MAX_DATES));
    } else if let Some((stated, _)) = years.next_back() {
        for (date, _) in &mut named {
            date.year = date.year.or(stated.year);
        }
    }
    named
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| word.len() == 4 && (1900..2100).contains(year))
}

fn day(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

/// The date whose month name, or whose year in `2024-05-31`, is the word at `at`.
fn date_at(typed: &[&str], words: &[&str], at: usize) -> Option<(NamedDate, RangeInclusive<usize>)> {
    let near = |offset: isize| at.checked_add_signed(offset).and_then(|at| words.get(at)).copied().unwrap_or_default();
    let word = near(0);
    if let Some(year) = year(word) {
        let month = near(1).parse().ok().filter(|month| near(1).len() == 2 && (1..=12).contains(month))?;
        let day = day(near(2));
        return Some((
            NamedDate { year: Some(year), month: Some(month), day },
            at..=at + 1 + usize::from(day.is_some()),
        ));
    }
    let month =
        MONTHS.iter().position(|name| *name == word || (matches!(word.len(), 3 | 4) && name.starts_with(word)))?;
    let lead = if near(-1) == "of" { 2 } else { 1 };
    let (day, first, last) = match (day(near(1)), day(near(-lead))) {
        (Some(day), _) => (Some(day), at, at + 1),
        (None, Some(day)) => (Some(day), at - lead.unsigned_abs(), at),
        (None, None) => (None, at, at),
    };
    let year = words.get(last + 1).and_then(|word| year(word));
    // "May", "march" and "Jan" are other things too, and "June" and "April" are people.
    let introduced = matches!(near(-1), "in" | "during" | "since" | "last" | "early" | "mid" | "late" | "until");
    let spelled_out = MONTHS[month] == word && (typed[at].starts_with(char::is_uppercase) || word.len() > 5);
    let is_month = day.is_some()
        || year.is_some()
        || (MONTHS[month] == word && introduced)
        || (spelled_out && matches!(near(-1), "of" | "between" | "from" | "before" | "after" | "on"));
    is_month
        .then_some((NamedDate { year, month: Some(month as i8 + 1), day }, first..=last + usize::from(year.is_some())))
}

#[cfg(test)]
mod tests {
    use keepsake_model::time::show;

    use super::*;

    fn spans(question: &str) -> String {
        spans_in(TimeZone::UTC, question)
    }

    fn spans_in(zone: TimeZone, question: &str) -> String {
        let now = jiff::civil::date(2024, 3, 10).at(15, 0, 0, 0).to_zoned_datetime(zone).unwrap();
        let spans = Dates::read(question).spans(&now, 2020..=2020);
        spans.iter().map(|span| format!("{}/{}", show(span.start), show(span.end))).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn dates_are_read_as_people_write_them() {
        for question in ["on October 13, 2023?", "the 13th of Oct 2023", "13 october, 2023", "on 2023-10-13"] {
            assert_eq!(spans(question), "2023-10-13/2023-10-14", "{question}");
        }
        assert_eq!(spans("What broke in May?"), "2020-05-01/2020-06-01");
        assert_eq!(spans("between June 2 and June 5 2021"), "2021-06-02/2021-06-06");
        assert_eq!(spans("trips in 2022"), "2022-01-01/2023-01-01");
        assert_eq!(spans("what did we decide yesterday"), "2024-03-09/2024-03-10");
    }

    #[test]
    fn relative_dates_are_loose_and_give_way_to_named_ones() {
        for (question, expected) in [
            ("what broke two weeks ago", "2024-02-22/2024-02-29"),
            ("what changed since Friday", "2024-03-08/2024-03-10 15:00"),
            ("what changed since the 5th of May", "2023-05-05/2024-03-10 15:00"),
            ("between Tuesday and yesterday", "2024-03-05/2024-03-10"),
            ("the last week of May", "2020-05-01/2020-06-01"),
            ("as of today, 3 May", "2020-05-03/2020-05-04"),
            ("the outage last May", "2023-05-01/2023-06-01"),
            ("yesterday's 2022 report", "2024-03-09/2024-03-10"),
        ] {
            assert_eq!(spans(question), expected, "{question}");
        }
    }

    #[test]
    fn days_are_those_of_the_zone() {
        for question in ["yesterday", "on 9 March 2024"] {
            let tokyo = TimeZone::fixed(jiff::tz::offset(9));
            assert_eq!(spans_in(tokyo, question), "2024-03-08 15:00/2024-03-09 15:00", "{question}");
        }
    }

    #[test]
    fn the_words_of_a_date_are_known_and_so_is_whether_it_is_specific() {
        for (question, words, is_specific) in [
            ("Größe of yesterday's deploy", "yesterday's", true),
            ("bugs in the last 3 days?", "the last 3 days", true),
            ("on the 13th of Oct, 2023 at noon", "13th of Oct, 2023", true),
            ("log 2023-10-13", "2023-10-13", true),
            ("trips in 2022", "2022", false),
            ("trips last year", "last year", false),
            ("what held before Monday", "Monday", false),
            ("what is due tomorrow", "tomorrow", false),
            ("what is due", "", false),
        ] {
            let dates = Dates::read(question);
            let found: String = dates.words().iter().map(|bytes| &question[bytes.clone()]).collect();
            assert_eq!((found.as_str(), dates.is_specific()), (words, is_specific), "{question}");
        }
    }

    #[test]
    fn lookalikes_are_not_dates() {
        for question in ["May I deploy?", "what did April say", "is port 2049 open", "on February 30", "in Jan's repo"]
        {
            assert_eq!(spans(question), "", "{question}");
        }
    }
}
