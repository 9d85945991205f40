//! Whose "yesterday" a question means.

use jiff::ZonedDateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{Offset, TimeZone};
use keepsake_model::time::zoned;
use keepsake_model::{Error, Result, check};
use keepsake_search::names_a_date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Retrieve;
use crate::core::context::Context;

/// The present, in the engine's zone if the question has a date for it to matter to.
pub(crate) fn now_for(context: &Context, question: &str) -> ZonedDateTime {
    zoned(context.engine.now(), if names_a_date(question) { context.engine.time_zone() } else { TimeZone::UTC })
}

impl Retrieve {
    /// The present, in the zone whose days the request means.
    pub(super) fn now(&self, context: &Context) -> Result<ZonedDateTime> {
        let zone = match &self.time_zone {
            Some(name) => DateTimeParser::new().parse_time_zone(name).map_err(|_| {
                Error::invalid(format!("\"{}\" is not a time zone", check::preview(name, 60)))
                    .with_next("Give a name such as Europe/Lisbon, or an offset such as -05:00.")
            })?,
            None if self.since.or(self.until).is_some() => context.engine.time_zone(),
            None => return Ok(now_for(context, &self.task)),
        };
        Ok(zoned(context.engine.now(), zone))
    }
}

/// A zone as it is told to a server, which may not know it by name.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct CallerZone {
    name: Option<String>,
    offset_seconds: i32,
}

impl CallerZone {
    pub fn of(now: &ZonedDateTime) -> Self {
        // Looking up any name first lists the machine's zones.
        let name = now.time_zone().iana_name().filter(|name| *name != "UTC");
        Self { name: name.map(str::to_owned), offset_seconds: now.offset().seconds() }
    }

    pub fn resolve(&self) -> TimeZone {
        let named = self.name.as_ref().and_then(|name| TimeZone::get(name).ok());
        named.unwrap_or_else(|| TimeZone::fixed(Offset::from_seconds(self.offset_seconds).unwrap_or(Offset::UTC)))
    }
}
