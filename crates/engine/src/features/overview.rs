//! A space at a glance, for `status` and the console.

use std::collections::BTreeMap;

use keepsake_model::time::DAY;
use keepsake_model::{Millis, Result, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::access::{Need, admit};
use crate::core::context::Context;
use crate::core::operation::Perform;

/// Every time zone's day starts with one of these.
const QUARTER_HOUR: Millis = 15 * 60_000;
const ACTIVITY_DAYS: Millis = 364;

/// Says which space is meant, what the caller may do there, and where its project has been.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SpaceAccess {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Access {
    /// None for a project that has stored nothing.
    pub id: Option<String>,
    pub name: String,
    /// Its role and its token both allow it.
    pub may_write: bool,
    /// The folders from which the caller has written to it, on any machine.
    pub folders: Vec<String>,
}

impl Perform for SpaceAccess {
    type Output = Access;

    fn perform(self, context: &Context) -> Result<Access> {
        let transaction = context.engine.store.read()?;
        let stored = context.own_space(&transaction)?;
        let has_scope = context.caller.is_none_or(|caller| caller.credential().scopes.contains(&Scope::Write));
        let marks = transaction.reader(stored.clone()).marks(&context.principal)?;
        Ok(Access {
            id: stored.exists().then(|| stored.space.id.clone()),
            name: stored.space.name.clone(),
            may_write: has_scope && admit(context, &transaction, stored, Need::Write).is_ok(),
            folders: marks.iter().filter_map(|mark| Some(mark.location()?.path.clone())).collect(),
        })
    }
}

/// Counts what a space holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SpaceCounts {
    /// Also say when, in the last year, notes were saved and conversations last used.
    pub activity: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Counted {
    pub notes: usize,
    pub pinned: usize,
    pub notes_with_files: usize,
    pub sources: usize,
    pub conversations: usize,
    /// The quarters of an hour in which anything happened, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub activity: Vec<Activity>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Activity {
    pub at: Millis,
    pub notes: usize,
    pub conversations: usize,
}

impl Perform for SpaceCounts {
    type Output = Counted;

    fn perform(self, context: &Context) -> Result<Counted> {
        context.read(|reader| {
            let counts = reader.counts()?;
            let conversations = reader.visible_session_times(&context.principal)?;
            let mut activity = BTreeMap::<Millis, Activity>::new();
            if self.activity {
                let since = context.engine.now() - ACTIVITY_DAYS * DAY;
                for (at, notes) in reader.records_by_period(since, QUARTER_HOUR)? {
                    activity.entry(at).or_default().notes = notes;
                }
                for time in conversations.iter().filter(|time| **time >= since) {
                    activity.entry(time - time % QUARTER_HOUR).or_default().conversations += 1;
                }
            }
            Ok(Counted {
                notes: counts.records,
                pinned: reader.count_pinned()?,
                notes_with_files: reader.count_records_with_files()?,
                sources: counts.sources,
                conversations: conversations.len(),
                activity: activity.into_iter().map(|(at, counts)| Activity { at, ..counts }).collect(),
            })
        })
    }
}
