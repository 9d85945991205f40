//! Dates that depend on when they are said, and the times that they cover.

use std::ops::Range;

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan, ZonedDateTime};

use super::{Millis, days, local};

const MINUTE: Millis = 60_000;
const HOUR: Millis = 60 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unit {
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Unit {
    /// None for units whose length the calendar decides.
    fn millis(self) -> Option<Millis> {
        match self {
            Unit::Minute => Some(MINUTE),
            Unit::Hour => Some(HOUR),
            _ => None,
        }
    }

    fn after(self, date: Date, count: i64) -> Option<Date> {
        let span = match self {
            Unit::Minute | Unit::Hour => return None,
            Unit::Day => Span::new().try_days(count),
            Unit::Week => Span::new().try_weeks(count),
            Unit::Month => Span::new().try_months(count),
            Unit::Quarter => Span::new().try_months(count * 3),
            Unit::Year => Span::new().try_years(count),
        };
        date.checked_add(span.ok()?).ok()
    }

    /// The first day of the week, month, quarter or year that holds `date`. Weeks start on Monday.
    fn first_day(self, date: Date) -> Option<Date> {
        match self {
            Unit::Minute | Unit::Hour | Unit::Day => Some(date),
            Unit::Week => Unit::Day.after(date, -i64::from(date.weekday().to_monday_zero_offset())),
            Unit::Month => Some(date.first_of_month()),
            Unit::Quarter => Date::new(date.year(), (date.month() - 1) / 3 * 3 + 1, 1).ok(),
            Unit::Year => Some(date.first_of_year()),
        }
    }

    /// How far from the very day "two weeks ago" and the like may be.
    fn slack_in_days(self) -> i64 {
        match self {
            Unit::Minute | Unit::Hour | Unit::Day => 0,
            Unit::Week => 3,
            Unit::Month => 15,
            Unit::Quarter => 45,
            Unit::Year => 182,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Length {
    pub count: i32,
    pub unit: Unit,
    /// As in "a few days".
    pub is_vague: bool,
}

/// Days that come round every week or every year.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Recurring {
    Days { first: Weekday, count: i8 },
    Months { first: i8, count: i8 },
}

/// Which time round is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Which {
    /// The latest that has begun.
    Latest,
    /// The latest that is over.
    Last,
    Next,
    /// The one in the week or year that is this many after the present one.
    Within(i8),
}

impl Recurring {
    fn dates(self, which: Which, today: Date) -> Option<Range<Date>> {
        let (cycle, unit, offset, count) = match self {
            Recurring::Days { first, count } => (Unit::Week, Unit::Day, first.to_monday_zero_offset(), count),
            Recurring::Months { first, count } => (Unit::Year, Unit::Month, first - 1, count),
        };
        let within = |cycles: i8| {
            let first = unit.after(cycle.after(cycle.first_day(today)?, cycles.into())?, offset.into())?;
            Some(first..unit.after(first, count.into())?)
        };
        let mut near = (-2..=1).filter_map(within);
        match which {
            Which::Latest => near.rfind(|dates| dates.start <= today),
            Which::Last => near.rfind(|dates| dates.end <= today),
            Which::Next => near.find(|dates| dates.start > today),
            Which::Within(cycles) => within(cycles),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Period {
    /// The day, week, month, quarter or year that is this many after the present one.
    Calendar(Unit, i8),
    Recurring(Recurring, Which),
    /// A negative length lies ahead.
    Ago(Length),
    /// The length of time that ends now.
    Past(Length),
}

/// A date such as "yesterday evening", "last week" or "3 days ago".
#[derive(Clone, Debug, PartialEq)]
pub struct Relative {
    pub(super) period: Period,
    /// Part of a day, in hours from its midnight. A night ends after 24.
    pub(super) hours: Option<Range<i8>>,
}

impl From<Period> for Relative {
    fn from(period: Period) -> Self {
        Self { period, hours: None }
    }
}

impl Relative {
    /// The times that it covers, taken at its word. None if they are beyond the calendar.
    pub fn span(&self, now: &ZonedDateTime) -> Option<Range<Millis>> {
        let (today, moment) = (now.date(), now.timestamp().as_millisecond());
        let dates = match self.period {
            Period::Calendar(unit, offset) => {
                let first = unit.after(unit.first_day(today)?, offset.into())?;
                first..unit.after(first, 1)?
            }
            Period::Recurring(recurring, which) => recurring.dates(which, today)?,
            Period::Ago(Length { count, unit, .. }) => {
                if let Some(step) = unit.millis() {
                    let start = moment - i64::from(count) * step;
                    return Some(start..start + step);
                }
                let day = unit.after(today, -i64::from(count))?;
                day..day.tomorrow().ok()?
            }
            Period::Past(Length { count, unit, .. }) => {
                if let Some(step) = unit.millis() {
                    return Some(moment - i64::from(count) * step..moment + 1);
                }
                unit.after(today, -i64::from(count))?..today.tomorrow().ok()?
            }
        };
        let Some(hours) = &self.hours else { return days(dates, now.time_zone()) };
        let at = |hour: i8| local(dates.start.at(0, 0, 0, 0).checked_add(hour.hours()).ok()?, now.time_zone());
        Some(at(hours.start)?..at(hours.end)?)
    }

    /// The times that a person may mean by it: "two weeks ago" is seldom exactly 14 days.
    pub fn loose_span(&self, now: &ZonedDateTime) -> Option<Range<Millis>> {
        match self.period {
            Period::Ago(length) if self.hours.is_none() => around(length, now),
            Period::Past(length) if length.is_vague => {
                Self::from(Period::Past(Length { count: length.count + 1, ..length })).span(now)
            }
            _ => self.span(now),
        }
    }

    /// Whether it is in the past or present, and counted in months or less.
    pub fn is_specific(&self) -> bool {
        match self.period {
            Period::Calendar(unit, offset) => unit <= Unit::Month && offset <= 0,
            Period::Recurring(_, Which::Next | Which::Within(1..)) => false,
            Period::Recurring(Recurring::Days { .. }, _) => true,
            Period::Recurring(Recurring::Months { count, .. }, _) => count == 1,
            Period::Ago(length) | Period::Past(length) => length.unit <= Unit::Month,
        }
    }
}

fn around(Length { count, unit, is_vague }: Length, now: &ZonedDateTime) -> Option<Range<Millis>> {
    let count = i64::from(count);
    let (most, least) = if is_vague { (count + 2, count - 1) } else { (count, count) };
    if let Some(step) = unit.millis() {
        let moment = now.timestamp().as_millisecond();
        let slack = (count * step / 2).clamp(5 * MINUTE, HOUR);
        return Some(moment - most * step - slack..(moment - least * step + slack).min(moment + 1));
    }
    let first = Unit::Day.after(unit.after(now.date(), -most)?, -unit.slack_in_days())?;
    let end = Unit::Day.after(unit.after(now.date(), -least)?, unit.slack_in_days() + 1)?;
    days(first..end, now.time_zone())
}
