//! Times: stored as UTC milliseconds, read from the spellings that people and programs use.

mod argument;
mod file_name;
mod phrases;
mod relative;
#[cfg(test)]
mod relative_tests;
mod vocabulary;
mod words;

pub use argument::{check_bounds, parse_argument, parse_deadline};
pub(crate) use file_name::date_in_name;
pub use phrases::relative_dates;
pub use relative::Relative;

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};

use crate::check::preview;
use crate::{Error, Result};

/// Milliseconds since 1970-01-01 UTC.
pub type Millis = i64;

pub const DAY: Millis = 86_400_000;

const DATES: [&str; 7] = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%B %d %Y", "%d %b %Y", "%b %d %Y"];
const CLOCKS: [&str; 7] =
    ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%.f %z", " %H:%M:%S%.f %:z"];

/// Reads a date or time. One with no zone is UTC; a bare number counts seconds or milliseconds.
pub fn parse(text: &str) -> Result<Millis> {
    parse_in(text, &TimeZone::UTC)
}

fn parse_in(text: &str, zone: &TimeZone) -> Result<Millis> {
    let text = text.trim();
    let parsed = text
        .parse::<Timestamp>()
        .ok()
        .or_else(|| text.parse::<DateTime>().ok().and_then(|time| zone.to_timestamp(time).ok()))
        .or_else(|| text.parse::<f64>().ok().and_then(from_epoch))
        .or_else(|| jiff::fmt::rfc2822::parse(text).ok().map(|zoned| zoned.timestamp()))
        .or_else(|| spelled_out(text, zone));
    parsed.map(|time| time.as_millisecond()).ok_or_else(|| {
        let day_or_month_first = text.split(['/', '-']).next().is_some_and(|n| n.len() <= 2 && n.parse::<u8>().is_ok());
        let cause = if day_or_month_first { "may have its day or its month first" } else { "is not a date or time" };
        Error::invalid(format!("\"{}\" {cause}", preview(text, 40)))
            .with_next("Write it as 2024-05-31 or 2024-05-31T14:30:00Z.")
    })
}

/// For a JSON field that takes milliseconds, or text that [`parse`] reads.
pub fn millis_or_text<'de, D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Option<Millis>, D::Error> {
    match <serde_json::Value as serde::Deserialize>::deserialize(input)? {
        serde_json::Value::String(text) => parse(&text).map(Some).map_err(serde::de::Error::custom),
        other => serde_json::from_value(other).map_err(serde::de::Error::custom),
    }
}

/// Counts of seconds and of milliseconds do not overlap between 1973 and the year 5138.
fn from_epoch(number: f64) -> Option<Timestamp> {
    let millis = match number {
        1e8..1e11 => number * 1000.0,
        1e11..1e14 => number,
        _ => return None,
    };
    Timestamp::from_millisecond(millis.round() as i64).ok()
}

fn spelled_out(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let stated = text.ends_with(" UTC").then_some(Offset::UTC);
    let plain = text.trim_end_matches(" UTC").replace(',', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    DATES.iter().flat_map(|date| CLOCKS.map(|clock| format!("{date}{clock}"))).find_map(|format| {
        let parts = strtime::parse(format, &plain).ok()?;
        // "1/2/24" would otherwise be read as the year 1.
        let time = parts.to_datetime().ok().filter(|time| time.year() >= 1000)?;
        parts.offset().or(stated).map_or_else(|| zone.to_timestamp(time), |offset| offset.to_timestamp(time)).ok()
    })
}

/// From the start of one day in `zone` to the start of another.
pub fn days(dates: Range<Date>, zone: &TimeZone) -> Option<Range<Millis>> {
    Some(local(dates.start.into(), zone)?..local(dates.end.into(), zone)?)
}

/// A time that the clocks skip is moved forward.
pub(crate) fn local(time: DateTime, zone: &TimeZone) -> Option<Millis> {
    zone.to_timestamp(time).ok().map(|time| time.as_millisecond())
}

/// In UTC, so that [`show`] gives the date alone.
pub fn start_of_day(time: Millis) -> Millis {
    time.div_euclid(DAY) * DAY
}

pub fn zoned(time: Millis, zone: TimeZone) -> jiff::ZonedDateTime {
    Timestamp::from_millisecond(time).unwrap_or_default().to_zoned_datetime(zone)
}

/// A stored time as it falls in `zone`. Midnight UTC stands for a date with no time, which is that day in every zone.
pub fn in_zone(time: Millis, zone: &TimeZone) -> Millis {
    if time % DAY != 0 {
        return time;
    }
    let midnight = Timestamp::from_millisecond(time).ok().map(|time| Offset::UTC.to_datetime(time));
    midnight.and_then(|midnight| local(midnight, zone)).unwrap_or(time)
}

/// The UTC date, with the hour and minute unless it is midnight.
pub fn show(time: Millis) -> String {
    let format = if time % DAY == 0 { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M" };
    Timestamp::from_millisecond(time)
        .map_or_else(|_| time.to_string(), |time| Offset::UTC.to_datetime(time).strftime(format).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_agree() {
        for text in [
            "2023-05-08T13:56:00Z",
            "2023-05-08t13:56:00z",
            "2023-05-08T15:56:00+02:00",
            "2023-05-08 15:56:00 +0200",
            "2023-05-08 13:56:00 UTC",
            " 2023-05-08 13:56 ",
            "2023/05/08 13:56:00",
            "08.05.2023 13:56",
            "8 May 2023, 1:56 pm",
            "MAY 8, 2023 13:56",
            "Mon, 8 May 2023 13:56:00 GMT",
            "1683554160",
            "1683554160000",
        ] {
            assert_eq!(parse(text), Ok(1_683_554_160_000), "{text}");
        }
        assert_eq!(parse("2023-5-8").map(show).unwrap(), "2023-05-08");
        assert_eq!(parse("20230508").map(show).unwrap(), "2023-05-08");
    }

    #[test]
    fn ambiguous_and_impossible_dates_are_refused() {
        for text in ["01/02/2024", "1/2/24", "01-02-24"] {
            assert!(parse(text).unwrap_err().message().contains("day or its month first"), "{text}");
        }
        for text in ["2023-02-30", "soon", "", "2023", "NaN", "1e300"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
