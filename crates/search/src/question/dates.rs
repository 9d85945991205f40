//! The dates that a question names, and whether it asks for one.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::Offset;
use keepsake_model::Millis;
use keepsake_model::time::DAY;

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
    fn span(self, any_year: i16) -> Option<Range<Millis>> {
        let first = Date::new(self.year.unwrap_or(any_year), self.month.unwrap_or(1), self.day.unwrap_or(1)).ok()?;
        let length = match (self.month, self.day) {
            (_, Some(_)) => 1.day(),
            (Some(_), None) => 1.month(),
            (None, None) => 1.year(),
        };
        Some(midnight(first)?..midnight(first.checked_add(length).ok()?)?)
    }
}

fn midnight(date: Date) -> Option<Millis> {
    Offset::UTC.to_timestamp(date.into()).ok().map(|time| time.as_millisecond())
}

pub(crate) fn year_of(time: Millis) -> i16 {
    jiff::Timestamp::from_millisecond(time).map_or(1970, |time| Offset::UTC.to_datetime(time).year())
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Dates {
    named: Vec<NamedDate>,
    /// "Between" two dates covers the days from one to the other.
    is_interval: bool,
    /// As days before today, from the earliest to the latest.
    recent: Option<(i64, i64)>,
    pub asks_when: bool,
}

impl Dates {
    pub fn read(question: &str) -> Self {
        let typed: Vec<&str> = question.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let lower: Vec<String> = typed.iter().map(|word| word.to_lowercase()).collect();
        let words: Vec<&str> = lower.iter().map(String::as_str).collect();
        let pairs = || words.iter().copied().zip(words.iter().copied().skip(1));

        let mut named: Vec<NamedDate> =
            (0..words.len()).filter_map(|at| date_at(&typed, &words, at)).take(MAX_DATES).collect();
        let mut years = (0..words.len()).filter_map(|at| {
            let is_when = at > 0 && !matches!(words[at - 1], "port" | "error" | "code" | "issue" | "line" | "version");
            if is_when { year(words[at]) } else { None }
        });
        if named.is_empty() {
            named.extend(years.take(MAX_DATES).map(|year| NamedDate { year: Some(year), month: None, day: None }));
        } else if let Some(stated) = years.next_back() {
            for date in &mut named {
                date.year = date.year.or(Some(stated));
            }
        }

        let recent = pairs().chain(words.last().map(|last| (*last, ""))).find_map(|pair| match pair {
            ("today", _) => Some((0, 0)),
            ("yesterday", _) => Some((1, 1)),
            ("this", "week") => Some((6, 0)),
            ("last" | "past", "week") => Some((13, 1)),
            ("this", "month") => Some((30, 0)),
            _ => None,
        });
        let asks_when = words.first() == Some(&"when")
            || pairs().any(|pair| {
                matches!(pair, ("how", "long") | ("what" | "which", "year" | "month" | "week" | "day" | "date"))
            });
        let is_interval = named.len() == 2 && words.iter().any(|word| matches!(*word, "between" | "from"));
        // "Last week of May" and "as of today, 3 May" are about the named date.
        let recent = if named.is_empty() { recent } else { None };
        Self { recent, named, is_interval, asks_when }
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.recent.is_none()
    }

    pub fn lacks_year(&self) -> bool {
        self.named.iter().any(|date| date.year.is_none())
    }

    /// The times meant, taking a missing year as each of `years`.
    pub fn spans(&self, now: Millis, years: std::ops::RangeInclusive<i16>) -> Vec<Range<Millis>> {
        let today = now - now.rem_euclid(DAY);
        let mut spans: Vec<_> =
            self.recent.iter().map(|(from, to)| today - from * DAY..today - (to - 1) * DAY).collect();
        for year in years {
            let dates = self.named.iter().filter_map(|date| date.span(year));
            if !self.is_interval {
                spans.extend(dates);
            } else if let Some(interval) = dates.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) {
                spans.push(interval);
            }
        }
        spans
    }
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| word.len() == 4 && (1900..2100).contains(year))
}

fn day(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

/// The date whose month name, or whose year in `2024-05-31`, is the word at `at`.
fn date_at(typed: &[&str], words: &[&str], at: usize) -> Option<NamedDate> {
    let near = |offset: isize| at.checked_add_signed(offset).and_then(|at| words.get(at)).copied().unwrap_or_default();
    let word = near(0);
    if let Some(year) = year(word) {
        let month = near(1).parse().ok().filter(|month| near(1).len() == 2 && (1..=12).contains(month))?;
        return Some(NamedDate { year: Some(year), month: Some(month), day: day(near(2)) });
    }
    let month =
        MONTHS.iter().position(|name| *name == word || (matches!(word.len(), 3 | 4) && name.starts_with(word)))?;
    let day_before = if near(-1) == "of" { day(near(-2)) } else { day(near(-1)) };
    let (day, year) = match (day(near(1)), day_before) {
        (Some(day), _) => (Some(day), year(near(2))),
        (None, day) => (day, year(near(1))),
    };
    // "May", "march" and "Jan" are other things too, and "June" and "April" are people.
    let introduced = matches!(near(-1), "in" | "during" | "since" | "last" | "early" | "mid" | "late" | "until");
    let spelled_out = MONTHS[month] == word && (typed[at].starts_with(char::is_uppercase) || word.len() > 5);
    let is_month = day.is_some()
        || year.is_some()
        || (MONTHS[month] == word && introduced)
        || (spelled_out && matches!(near(-1), "of" | "between" | "from" | "before" | "after" | "on"));
    is_month.then_some(NamedDate { year, month: Some(month as i8 + 1), day })
}

#[cfg(test)]
mod tests {
    use keepsake_model::time::{parse, show};

    use super::*;

    fn spans(question: &str) -> String {
        let spans = Dates::read(question).spans(parse("2024-03-10 15:00").unwrap(), 2020..=2020);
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
    fn lookalikes_are_not_dates() {
        for question in ["May I deploy?", "what did April say", "is port 2049 open", "on February 30", "in Jan's repo"]
        {
            assert_eq!(spans(question), "", "{question}");
        }
    }
}
