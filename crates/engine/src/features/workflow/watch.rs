//! The change feed, and watches that keep a reader's place in it. Delivery is at least once.

use std::time::{Duration, Instant};

use keepsake_model::rules::Lookup;
use keepsake_model::{Code, Error, Event, Item, Millis, Result, check};
use keepsake_store::{SpaceReader, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::journal::JournalRef;
use crate::core::access::authenticate_again;
use crate::core::context::Context;
use crate::core::lookup::{existing_item, full_id};
use crate::core::operation::{Perform, Receipt};
use crate::memory::checkpoints::{SaveCheckpoint, existing_checkpoint};
use crate::memory::records::check_version;
use crate::memory::working_state::WATCH_PREFIX;
use crate::support::parse::parse;

const WATCHED_IDS: usize = 32;

/// Lists this space's events after a cursor, oldest first. They hold ids, never text.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Changes {
    /// Default 0, the beginning.
    pub cursor: u64,
    /// Up to 32. Only events about these, and those about grants and forgetting.
    #[schemars(length(max = WATCHED_IDS))]
    pub ids: Vec<String>,
    /// From 1 to 100. Default 50.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// Ignored: this action keeps no state.
    pub journal_space_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangeFeed {
    pub space_id: String,
    pub events: Vec<Event>,
    /// Where to go on from.
    pub cursor: i64,
    /// The space's newest event.
    pub high_watermark: i64,
    pub has_more: bool,
}

fn feed(corpus: &SpaceReader, cursor: i64, ids: &[String], limit: Option<usize>) -> Result<ChangeFeed> {
    let limit = check::number("limit", limit, 1..=100, 50)?;
    let high_watermark = corpus.space().generation;
    check::ids("ids", ids, WATCHED_IDS)?;
    if cursor > high_watermark {
        return Err(Error::new(Code::CursorAhead, format!("the cursor is past the newest event, {high_watermark}")));
    }
    let mut events = corpus.events(cursor, ids, limit + 1)?;
    let has_more = events.len() > limit;
    events.truncate(limit);
    let cursor = match events.last() {
        Some(last) if has_more => last.seq,
        _ => high_watermark,
    };
    Ok(ChangeFeed { space_id: corpus.space().id.clone(), events, cursor, high_watermark, has_more })
}

impl Perform for Changes {
    type Output = ChangeFeed;

    fn perform(self, context: &Context) -> Result<ChangeFeed> {
        context.read(|corpus| feed(corpus, self.cursor.try_into().unwrap_or(i64::MAX), &self.ids, self.limit))
    }
}

/// A watch's checkpoint.
#[derive(Serialize, Deserialize)]
struct WatchState {
    corpus: String,
    ids: Vec<String>,
    cursor: i64,
    observed_at: Millis,
    active: bool,
}

fn checkpoint_name(name: &str) -> Result<String> {
    check::text("name", name, 100)?;
    Ok(format!("{WATCH_PREFIX}{name}"))
}

impl WatchState {
    /// An active watch of this corpus, and its version.
    fn load(corpus: &SpaceReader, journal: &SpaceReader, name: &str) -> Result<(Self, i64)> {
        let checkpoint = existing_checkpoint(journal, &checkpoint_name(name)?)?;
        match parse::<Self>(checkpoint.data.into()) {
            Ok(watch) if watch.active && watch.corpus == corpus.space().id => Ok((watch, checkpoint.version)),
            _ => Err(Error::new(Code::WatchInactive, format!("watch {name} is not active on this space"))),
        }
    }

    fn load_at(corpus: &SpaceReader, journal: &SpaceReader, name: &str, expected_version: i64) -> Result<Self> {
        let (watch, version) = Self::load(corpus, journal, name)?;
        check_version(&format!("watch {name}"), version, expected_version)
            .map_err(|error| error.with_next("Poll again, and acknowledge that reply."))?;
        Ok(watch)
    }

    fn save(&self, journal: &mut SpaceWriter, name: &str, version: i64) -> Result<Receipt> {
        SaveCheckpoint::of(checkpoint_name(name)?, version, self).save(journal)
    }
}

/// Starts following this space's changes from now.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    #[schemars(length(min = 1))]
    pub name: String,
    /// Up to 32 records or sources of this space, which must exist. With none, every event is reported, but no
    /// validity boundary.
    #[serde(default)]
    #[schemars(length(max = WATCHED_IDS))]
    pub ids: Vec<String>,
    pub journal_space_id: Option<String>,
}

/// Events name ids, so a key or a path would never match one. Nor would the id of nothing.
fn watched_id(corpus: &SpaceReader, name: String) -> Result<String> {
    match existing_item(corpus, &full_id(corpus, &name)?) {
        Ok(Item::Record(record)) => Ok(record.id),
        Ok(Item::Source(source)) => Ok(source.id),
        Err(error) if error.code() != Code::MemoryNotFound => Err(error),
        // An edge, a plan, a proposal or a job.
        Err(_) if corpus.has_event_about(&name)? && !corpus.was_forgotten(&name)? => Ok(name),
        Err(error) => Err(error.with_next("Save it first, name the space that holds it, or watch with no ids.")),
    }
}

impl Perform for Watch {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        check::ids("ids", &self.ids, WATCHED_IDS)?;
        let name = checkpoint_name(&self.name)?;
        JournalRef::new(context, &self.journal_space_id).or_create().write("watch", |corpus, journal| {
            let before = journal.checkpoint(&name)?;
            if before.as_ref().is_some_and(|checkpoint| checkpoint.data.get("active") == Some(&true.into())) {
                return Err(Error::new(Code::WatchExists, format!("watch {} is already active", self.name)));
            }
            let ids = self.ids.into_iter().map(|name| watched_id(corpus, name)).collect::<Result<_>>()?;
            let space = corpus.space();
            let watch = WatchState {
                corpus: space.id.clone(),
                ids,
                cursor: space.generation,
                observed_at: journal.stamp().at,
                active: true,
            };
            watch.save(journal, &self.name, before.map_or(0, |checkpoint| checkpoint.version))
        })
    }
}

/// Returns what a watch has not had acknowledged. It writes nothing, so the same events come again until `ack`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Poll {
    pub name: String,
    /// From 1 to 100. Default 50.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// If there is nothing to report, wait up to this long for something. At most 30000.
    #[schemars(range(max = 30_000))]
    pub wait_ms: Option<usize>,
    pub journal_space_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Polled {
    pub name: String,
    pub version: i64,
    pub changes: ChangeFeed,
    /// Send all of this to `ack` once the changes are handled.
    pub acknowledgement: Acknowledgement,
    /// A watched record started or stopped holding since the acknowledged time.
    pub temporal_due: bool,
    pub next_validity_boundary: Option<Millis>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Acknowledgement {
    pub cursor: i64,
    pub expected_version: i64,
    pub observed_at: Millis,
}

impl Poll {
    fn poll_once(&self, corpus: &SpaceReader, journal: &SpaceReader, now: Millis) -> Result<Polled> {
        let (watch, version) = WatchState::load(corpus, journal, &self.name)?;
        // Another server's clock may be a little ahead of this one's.
        let now = now.max(watch.observed_at);
        let changes = feed(corpus, watch.cursor, &watch.ids, self.limit)?;
        let mut boundaries = Vec::new();
        for id in &watch.ids {
            if let Some(record) = corpus.record(id)?
                && record.retraction.is_none()
            {
                let validity = record.statement().validity();
                boundaries.extend([validity.from, validity.until].into_iter().flatten());
            }
        }
        Ok(Polled {
            name: self.name.clone(),
            version,
            acknowledgement: Acknowledgement { cursor: changes.cursor, expected_version: version, observed_at: now },
            changes,
            temporal_due: boundaries.iter().any(|time| watch.observed_at < *time && *time <= now),
            next_validity_boundary: boundaries.into_iter().filter(|time| *time > now).min(),
        })
    }
}

impl Perform for Poll {
    type Output = Polled;

    fn perform(self, context: &Context) -> Result<Polled> {
        let wait = Duration::from_millis(check::number("wait_ms", self.wait_ms, 0..=30_000, 0)? as u64);
        let deadline = Instant::now() + wait;
        let waiters = &context.engine.waiters;
        let journal = JournalRef::new(context, &self.journal_space_id);
        let look = || {
            let now = context.engine.now();
            journal.read(|corpus, journal| self.poll_once(corpus, journal, now))
        };
        if wait.is_zero() {
            return look();
        }
        loop {
            let seen = waiters.commits();
            let polled = waiters.in_turn(&context.principal, || {
                context.cancellation.check()?;
                authenticate_again(context)?;
                look()
            })?;
            if !polled.changes.events.is_empty() || polled.temporal_due || !waiters.wait(seen, deadline) {
                return Ok(polled);
            }
        }
    }
}

/// Moves a watch past what you have handled.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ack {
    pub name: String,
    pub expected_version: i64,
    pub cursor: i64,
    /// Without it, a validity boundary that was crossed is reported again.
    pub observed_at: Option<Millis>,
    pub journal_space_id: Option<String>,
}

impl Perform for Ack {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        JournalRef::new(context, &self.journal_space_id).write("ack", |corpus, journal| {
            let watch = WatchState::load_at(corpus, journal, &self.name, self.expected_version)?;
            let cursor = self.cursor;
            let observed_at = self.observed_at.unwrap_or(watch.observed_at);
            if !(watch.cursor..=corpus.space().generation).contains(&cursor)
                || !(watch.observed_at..=journal.stamp().at.max(watch.observed_at)).contains(&observed_at)
            {
                return Err(Error::invalid("cursor and observed_at cannot go back, or into the future")
                    .with_next("Poll again, and send that reply's acknowledgement."));
            }
            WatchState { cursor, observed_at, ..watch }.save(journal, &self.name, self.expected_version)
        })
    }
}

/// Stops a watch. Its name can be used again.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unwatch {
    pub name: String,
    pub expected_version: i64,
    pub journal_space_id: Option<String>,
}

impl Perform for Unwatch {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        JournalRef::new(context, &self.journal_space_id).write("unwatch", |corpus, journal| {
            let watch = WatchState::load_at(corpus, journal, &self.name, self.expected_version)?;
            WatchState { active: false, ..watch }.save(journal, &self.name, self.expected_version)
        })
    }
}
