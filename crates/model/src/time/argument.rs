//! Times that are typed as arguments, which are local and may be relative.

use std::ops::Range;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};

use super::phrases::whole_date;
use super::vocabulary::month_or_short;
use super::{Millis, days, local, parse_in};
use crate::{Code, Error, Result};

/// The times that `text` covers, which for a moment is an empty range.
pub fn parse_argument(text: &str, now: &ZonedDateTime) -> Result<Range<Millis>> {
    read(text, now, false)
}

/// When something is to end. Here "friday" and "30d" lie ahead.
pub fn parse_deadline(text: &str, now: &ZonedDateTime) -> Result<Millis> {
    read(text, now, true).map(|span| span.start)
}

/// Refuses one day or week as both bounds, since nothing lies between its start and its start.
pub fn check_bounds(since: &Range<Millis>, until: &Range<Millis>, zone: &TimeZone) -> Result<()> {
    if since != until || since.is_empty() {
        return Ok(());
    }
    let end = zone.to_datetime(Timestamp::from_millisecond(since.end).unwrap_or_default());
    let end = end.strftime(if end.time() == Time::midnight() { "%Y-%m-%d" } else { "%Y-%m-%dT%H:%M" });
    Err(Error::new(Code::InvalidInterval, "since and until are the same, and until is exclusive")
        .with_next(format!("To cover all of that time, give until as {end}.")))
}

fn read(text: &str, now: &ZonedDateTime, ahead: bool) -> Result<Range<Millis>> {
    let zone = now.time_zone();
    let lower = text.trim().to_lowercase();
    let relative = |text: &str| whole_date(text, ahead)?.span(now);
    if lower == "now" {
        let moment = now.timestamp().as_millisecond();
        return Ok(moment..moment);
    }
    if let Some(span) = relative(&lower).or_else(|| month(&lower, zone)) {
        return Ok(span);
    }
    if let Some((day, clock)) = split_clock(&lower)
        && let Some(day) = relative(if day.is_empty() { "today" } else { day })
        && let Some(moment) = date_at(day.start, zone).and_then(|date| local(date.to_datetime(clock), zone))
    {
        return Ok(moment..moment);
    }
    let start = parse_in(text, zone).map_err(|error| {
        error.with_next("Write it as 2024-05-31, 2024-05-31T14:30, yesterday, \"last week\" or \"3 days ago\".")
    })?;
    let day = date_at(start, zone).and_then(|date| days(date..date.tomorrow().ok()?, zone));
    Ok(day.filter(|day| day.start == start && !text.contains(':')).unwrap_or(start..start))
}

fn date_at(time: Millis, zone: &TimeZone) -> Option<Date> {
    Some(zone.to_datetime(Timestamp::from_millisecond(time).ok()?).date())
}

/// `2024-05` or "may 2024".
fn month(text: &str, zone: &TimeZone) -> Option<Range<Millis>> {
    let (year, month) = match text.split_once(['-', '/']) {
        Some((year, month)) => (year, month.parse().ok()?),
        None => text.split_once(' ').and_then(|(month, year)| Some((year, month_or_short(month)?)))?,
    };
    let first = Date::new(year.parse().ok().filter(|year| *year >= 1000)?, month, 1).ok()?;
    days(first..first.checked_add(1.month()).ok()?, zone)
}

/// Takes the time of day off the end of "yesterday 14:30" or "monday at 3 pm".
fn split_clock(text: &str) -> Option<(&str, Time)> {
    let half = [("am", 0), ("pm", 12)].into_iter().find_map(|(name, hours)| Some((text.strip_suffix(name)?, hours)));
    let text = half.map_or(text, |(rest, _)| rest.trim_end());
    let (day, clock) = text.rsplit_once(' ').unwrap_or(("", text));
    let (hour, minute) = clock.split_once(':').or(half.map(|_| (clock, "0")))?;
    let hour = match (hour.parse::<i8>().ok()?, half) {
        (hour, None) => hour,
        (hour @ 1..=12, Some((_, hours))) => hour % 12 + hours,
        _ => return None,
    };
    Some((day.strip_suffix(" at").unwrap_or(day), Time::new(hour, minute.parse().ok()?, 0, 0).ok()?))
}
