//! The days that a question asks about, for those who word its answer.

use jiff::{Timestamp, ZonedDateTime};
use keepsake_model::Millis;
use keepsake_model::time::in_zone;

use super::dates::{Dates, year_of};

pub fn names_a_date(question: &str) -> bool {
    !Dates::read(question).is_empty()
}

/// The days that the question is about, in words, if none of `times` falls on them.
pub fn days_missed(question: &str, now: &ZonedDateTime, times: &[Millis]) -> Option<String> {
    let dates = Dates::read(question);
    let zone = now.time_zone();
    let is_asked = |time: &Millis| {
        let year = year_of(*time);
        dates.spans(now, year - 1..=year + 1).iter().any(|span| span.contains(&in_zone(*time, zone)))
    };
    if !dates.is_specific() || times.iter().any(is_asked) {
        return None;
    }
    if dates.lacks_year() {
        let words = dates.words();
        return question.get(words.first()?.start..words.last()?.end).map(str::to_owned);
    }
    let day = |time: Millis| Timestamp::from_millisecond(time).ok().map(|time| zone.to_datetime(time).date());
    let mut described = Vec::new();
    for span in dates.spans(now, now.year()..=now.year()) {
        let (first, last) = (day(span.start)?, day(span.end - 1)?);
        described.push(if first == last { first.to_string() } else { format!("{first} to {last}") });
    }
    (!described.is_empty()).then(|| described.join(" or "))
}
