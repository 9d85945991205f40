//! Reading relative dates in English, inside running text or standing alone.

use std::ops::Range;

use jiff::civil::Weekday;

use super::relative::{Length, Period, Recurring, Relative, Unit, Which};
use super::vocabulary::{below_twenty, digits, month, month_or_short, part_of_day, season, tens, unit, weekday};
use super::words::{Word, words};

const WEEKEND: Recurring = Recurring::Days { first: Weekday::Saturday, count: 2 };

/// Each relative date in `text`, with the bytes that spell it.
pub fn relative_dates(text: &str) -> impl Iterator<Item = (Relative, Range<usize>)> {
    let words = words(text);
    let mut next = 0;
    std::iter::from_fn(move || {
        (next..words.len()).find_map(|at| {
            let mut reader = Reader { words: &words, at, is_alone: false };
            let date = reader.date()?;
            next = reader.at;
            Some((date, words[at].span.start..words[next - 1].span.end))
        })
    })
}

/// The date that is the whole of `text`. If it looks `ahead`, "friday" and "3d" are still to come.
pub(super) fn whole_date(text: &str, ahead: bool) -> Option<Relative> {
    // Git's `2.weeks.ago`. The dot of "1.5 days" leaves two numbers, which is no date.
    let mut words = words(&text.replace(['.', '_'], " "));
    words.retain(|word| !word.text.is_empty());
    let mut reader = Reader { words: &words, at: 0, is_alone: true };
    let is_to_come = reader.word(0) == "in" && !matches!(reader.word(1), "the" | "last" | "past");
    while reader.take(&["on", "in", "over", "during", "since", "about"]) {}
    let mut date = reader.attempt(Reader::date).or_else(|| {
        let length = reader.length()?;
        let is_ahead = reader.take_all(&["from", "now"]) || is_to_come || ahead;
        Some(Period::Ago(Length { count: if is_ahead { -length.count } else { length.count }, ..length }).into())
    })?;
    if ahead && let Period::Recurring(_, which @ Which::Latest) = &mut date.period {
        *which = Which::Next;
    }
    (reader.at == words.len()).then_some(date)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    words: &'a [Word],
    at: usize,
    /// The text is known to be a date, so "sat" and "may" are nothing else.
    is_alone: bool,
}

impl<'a> Reader<'a> {
    fn word(&self, offset: isize) -> &'a str {
        self.at.checked_add_signed(offset).and_then(|at| self.words.get(at)).map_or("", |word| &word.text)
    }

    fn read<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        meaning(self.word(0)).inspect(|_| self.at += 1)
    }

    fn take(&mut self, any_of: &[&str]) -> bool {
        self.read(|word| any_of.contains(&word).then_some(())).is_some()
    }

    fn take_all(&mut self, phrase: &[&str]) -> bool {
        self.attempt(|reader| phrase.iter().all(|word| reader.take(&[word])).then_some(())).is_some()
    }

    /// Moves on only if `rule` matches.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        rule(&mut ahead).inspect(|_| *self = ahead)
    }

    fn date(&mut self) -> Option<Relative> {
        self.take(&["earlier"]);
        if let Some(date) = self.attempt(Self::hours_near_today) {
            return Some(date);
        }
        let rules = [Self::day, Self::before_last, Self::ago, Self::weekday, Self::month, Self::past, Self::calendar];
        let period = rules.into_iter().find_map(|rule| self.attempt(rule))?;
        let is_one_day =
            matches!(period, Period::Calendar(Unit::Day, _) | Period::Recurring(Recurring::Days { count: 1, .. }, _));
        Some(Relative { period, hours: if is_one_day { self.read(part_of_day) } else { None } })
    }

    /// "Tonight", "this morning", "last night".
    fn hours_near_today(&mut self) -> Option<Relative> {
        let (offset, hours) = if self.take(&["tonight"]) {
            (0, part_of_day("night")?)
        } else if self.take(&["this"]) {
            (0, self.read(part_of_day)?)
        } else if self.take_all(&["the", "night", "before", "last"]) {
            (-2, part_of_day("night")?)
        } else if self.word(-1) != "the" && self.take(&["last"]) && self.word(1) != "of" {
            (-1, self.read(part_of_day)?)
        } else {
            return None;
        };
        Some(Relative { period: Period::Calendar(Unit::Day, offset), hours: Some(hours) })
    }

    /// "Yesterday", "the day before yesterday", "the other day".
    fn day(&mut self) -> Option<Period> {
        let near = |word: &str| match word {
            "today" | "todays" => Some(0),
            "yesterday" | "yesterdays" => Some(-1),
            "tomorrow" | "tomorrows" => Some(1),
            _ => None,
        };
        if let Some(offset) = self.read(near) {
            return Some(Period::Calendar(Unit::Day, offset));
        }
        if self.take_all(&["the", "other", "day"]) {
            return Some(Period::Ago(Length { count: 3, unit: Unit::Day, is_vague: true }));
        }
        self.take(&["the"]);
        if self.take_all(&["day", "before", "yesterday"]) {
            return Some(Period::Calendar(Unit::Day, -2));
        }
        self.take_all(&["day", "after", "tomorrow"]).then_some(Period::Calendar(Unit::Day, 2))
    }

    /// "The week before last".
    fn before_last(&mut self) -> Option<Period> {
        self.take(&["the"]);
        let period = if self.take(&["weekend"]) {
            Period::Recurring(WEEKEND, Which::Within(-2))
        } else {
            Period::Calendar(self.calendar_unit()?, -2)
        };
        // "A week before last Friday" is counted from that day.
        (self.take_all(&["before", "last"]) && weekday(self.word(0)).is_none()).then_some(period)
    }

    /// "3 days ago", "a couple of weeks back".
    fn ago(&mut self) -> Option<Period> {
        let length = self.length()?;
        self.take(&["ago", "back"]).then_some(Period::Ago(length))
    }

    /// "Monday", "last Tue", "Tuesday last week", "last week on Tuesday", "over the weekend".
    fn weekday(&mut self) -> Option<Period> {
        if let Some(offset) = self.attempt(|reader| reader.offset_of("week")) {
            self.take(&["on"]);
            let first = self.read(|word| weekday(word).filter(|_| word.ends_with("day")))?;
            return Some(Period::Recurring(Recurring::Days { first, count: 1 }, Which::Within(offset)));
        }
        let before = self.word(-1);
        if (self.is_alone || matches!(before, "over" | "at" | "on" | "during" | "since"))
            && self.take_all(&["the", "weekend"])
        {
            return (self.word(0) != "of").then_some(Period::Recurring(WEEKEND, Which::Latest));
        }
        let which = self.which();
        let name = self.word(0);
        let days = match which {
            Some(_) if self.take(&["weekend"]) => WEEKEND,
            _ => Recurring::Days { first: self.read(weekday)?, count: 1 },
        };
        if let Some(offset) = self.attempt(|reader| reader.offset_after("week")) {
            return Some(Period::Recurring(days, Which::Within(offset)));
        }
        let is_short = name.len() <= "thurs".len();
        let is_date = match which {
            // "Where we last sat".
            Some(_) => !(matches!(name, "sat" | "wed") && matches!(before, "i" | "we" | "you" | "he" | "she" | "they")),
            None if is_short => matches!(before, "on" | "since" | "until"),
            None => !matches!(before, "every" | "each" | "any" | "a" | "black" | "cyber" | "good" | "patch"),
        };
        // "The last Friday of the month" is no one day.
        (self.is_alone || (is_date && self.word(0) != "of"))
            .then_some(Period::Recurring(days, which.unwrap_or(Which::Latest)))
    }

    /// "Last March", "this summer", "May last year".
    fn month(&mut self) -> Option<Period> {
        let before = self.word(-1);
        let which = self.which();
        let word = self.words.get(self.at)?;
        let name = if self.is_alone { month_or_short } else { month };
        let months = match self.read(name) {
            Some(first) => Recurring::Months { first, count: 1 },
            None => Recurring::Months { first: self.read(season)?, count: 3 },
        };
        if let Some(offset) = self.attempt(|reader| reader.offset_after("year")) {
            return Some(Period::Recurring(months, Which::Within(offset)));
        }
        // "This may fail", "this Spring bean", "let this fall back".
        let is_other_word = match word.text.as_str() {
            "may" => !word.is_capitalised && which != Some(Which::Last),
            "spring" => word.is_capitalised && !self.word(0).is_empty(),
            "fall" => matches!(self.word(0), "back" | "through" | "over" | "under" | "into"),
            _ => false,
        };
        (self.is_alone || (which.is_some() && before != "the" && !is_other_word))
            .then_some(Period::Recurring(months, which.unwrap_or(Which::Latest)))
    }

    /// "The last 3 days", "the past week", "in the last hour".
    fn past(&mut self) -> Option<Period> {
        let is_during = self.is_alone || matches!(self.word(-1), "in" | "over" | "during" | "for" | "within" | "from");
        let has_article = self.take(&["the", "this", "these"]);
        let is_past = self.take(&["past"]);
        if !is_past && !self.take(&["last", "previous"]) {
            return None;
        }
        // "Sessions last 30 days", "retries last an hour".
        let is_verb = matches!(self.word(0), "a" | "an" | "half")
            || (!has_article && !is_during && !is_past && is_subject(self.word(-2)));
        let length = match self.attempt(Self::length) {
            Some(length) if !is_verb => length,
            Some(_) => return None,
            None => {
                let (unit, count) = self.read(|word| unit(word).filter(|_| word.len() > 2 && !word.ends_with('s')))?;
                // "Last week" is the calendar's, and "the last minute" is an idiom.
                let is_rolling = is_past || (has_article && is_during && self.word(-2) == "last");
                let is_last_hour = unit == Unit::Hour && !has_article;
                ((is_rolling || is_last_hour) && unit != Unit::Minute).then_some(Length {
                    count,
                    unit,
                    is_vague: false,
                })?
            }
        };
        // "The last 3 days of the trial".
        (is_past || self.word(0) != "of").then_some(Period::Past(length))
    }

    /// "This week", "last quarter".
    fn calendar(&mut self) -> Option<Period> {
        let offset = self.read(offset)?;
        let unit = self.calendar_unit()?;
        (offset == 0 || self.word(0) != "of").then_some(Period::Calendar(unit, offset))
    }

    fn calendar_unit(&mut self) -> Option<Unit> {
        let is_one = |word: &str| matches!(word, "week" | "month" | "quarter" | "year");
        self.read(|word| unit(word).filter(|_| is_one(word))).map(|(unit, _)| unit)
    }

    fn which(&mut self) -> Option<Which> {
        if self.take_all(&["this", "past"]) || self.take(&["last", "past", "previous"]) {
            Some(Which::Last)
        } else if self.take_all(&["this", "coming"]) || self.take(&["next"]) {
            Some(Which::Next)
        } else {
            self.take(&["this"]).then_some(Which::Latest)
        }
    }

    /// -1 for "last week", if `cycle` is "week".
    fn offset_of(&mut self, cycle: &str) -> Option<i8> {
        self.read(offset).filter(|_| self.take(&[cycle]))
    }

    /// As [`Reader::offset_of`], after a weekday or a month.
    fn offset_after(&mut self, cycle: &str) -> Option<i8> {
        self.take(&["of"]);
        self.offset_of(cycle)
    }

    /// "3 days", "3d", "twenty-one days", "a few weeks", "half an hour".
    fn length(&mut self) -> Option<Length> {
        if self.take_all(&["half", "an", "hour"]) {
            return Some(Length { count: 30, unit: Unit::Minute, is_vague: false });
        }
        let joined = |word: &str| {
            let (number, name) = word.split_at(word.find(|c: char| !c.is_ascii_digit())?);
            Some(((digits(number)?, false), unit(name)?))
        };
        let ((count, is_vague), (unit, each)) =
            self.read(joined).or_else(|| Some((self.count()?, self.read(unit)?)))?;
        Some(Length { count: count * each, unit, is_vague })
    }

    /// A number, and whether it is vague.
    fn count(&mut self) -> Option<(i32, bool)> {
        let has_article = self.take(&["a", "an"]);
        if self.take(&["couple"]) {
            self.take(&["of"]);
            Some((2, true))
        } else if self.take(&["few", "several"]) {
            Some((3, true))
        } else if has_article {
            Some((1, false))
        } else if let Some(tens) = self.read(tens) {
            Some((tens + self.read(below_twenty).unwrap_or(0), false))
        } else {
            self.read(|word| digits(word).or_else(|| below_twenty(word))).map(|count| (count, false))
        }
    }
}

fn offset(word: &str) -> Option<i8> {
    match word {
        "this" | "current" => Some(0),
        "last" | "previous" => Some(-1),
        "next" => Some(1),
        _ => None,
    }
}

/// Whether "last" after this word is likely to be a verb.
fn is_subject(word: &str) -> bool {
    word.ends_with('s') || matches!(word, "to" | "it" | "they" | "will" | "can" | "should" | "must" | "only")
}
