//! The English words of which dates are made, in lower case.

use std::ops::Range;

use jiff::civil::Weekday;

use super::relative::Unit;

const MONTHS: &str = "january february march april may june july august september october november december";
const ONES: &str = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen \
    seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";

fn place(word: &str, list: &str) -> Option<i8> {
    list.split(' ').zip(1..).find_map(|(known, place)| (known == word).then_some(place))
}

pub(super) fn month(word: &str) -> Option<i8> {
    place(word, MONTHS)
}

pub(super) fn month_or_short(word: &str) -> Option<i8> {
    let is_short = |name: &str| (word.len() == 3 || word == "sept") && name.starts_with(word);
    MONTHS.split(' ').zip(1..).find_map(|(name, month)| (name == word || is_short(name)).then_some(month))
}

/// Its first month, in the northern hemisphere.
pub(super) fn season(word: &str) -> Option<i8> {
    match word {
        "spring" => Some(3),
        "summer" => Some(6),
        "autumn" | "fall" => Some(9),
        "winter" => Some(12),
        _ => None,
    }
}

pub(super) fn weekday(word: &str) -> Option<Weekday> {
    match word {
        "monday" | "mon" => Some(Weekday::Monday),
        "tuesday" | "tue" | "tues" => Some(Weekday::Tuesday),
        "wednesday" | "wed" | "weds" => Some(Weekday::Wednesday),
        "thursday" | "thu" | "thur" | "thurs" => Some(Weekday::Thursday),
        "friday" | "fri" => Some(Weekday::Friday),
        "saturday" | "sat" => Some(Weekday::Saturday),
        "sunday" | "sun" => Some(Weekday::Sunday),
        _ => None,
    }
}

/// In hours from midnight.
pub(super) fn part_of_day(word: &str) -> Option<Range<i8>> {
    match word {
        "morning" => Some(0..12),
        "afternoon" => Some(12..18),
        "evening" => Some(18..24),
        "night" => Some(18..30),
        _ => None,
    }
}

/// The unit, and how many of it the word stands for.
pub(super) fn unit(word: &str) -> Option<(Unit, i32)> {
    match word.strip_suffix('s').unwrap_or(word) {
        "minute" | "min" => Some((Unit::Minute, 1)),
        "hour" | "hr" | "h" => Some((Unit::Hour, 1)),
        "day" | "d" => Some((Unit::Day, 1)),
        "week" | "wk" | "w" => Some((Unit::Week, 1)),
        "fortnight" => Some((Unit::Week, 2)),
        "month" | "mo" => Some((Unit::Month, 1)),
        "quarter" => Some((Unit::Quarter, 1)),
        "year" | "yr" | "y" => Some((Unit::Year, 1)),
        // Not "ms".
        _ => (word == "m").then_some((Unit::Minute, 1)),
    }
}

pub(super) fn below_twenty(word: &str) -> Option<i32> {
    place(word, ONES).map(i32::from)
}

pub(super) fn tens(word: &str) -> Option<i32> {
    place(word, TENS).map(|place| (i32::from(place) + 1) * 10)
}

/// Five digits are enough, and keep every time within the calendar's reach.
pub(super) fn digits(word: &str) -> Option<i32> {
    word.parse().ok().filter(|_| word.len() <= 5 && word.bytes().all(|byte| byte.is_ascii_digit()))
}
