//! Sessions: who was working, and where.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::check::{self, NAME_BYTES};
use crate::time::DAY;
use crate::{Content, Millis, Result};

/// A session that nobody ends stops counting as open after this long without use.
const IDLE_TIMEOUT: Millis = DAY / 2;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Session {
    pub id: String,
    /// The root of its worktree.
    pub directory: Option<String>,
    /// The program that ran the agent.
    pub host: Option<String>,
    /// The connection that started it by name.
    pub started_by: Option<String>,
    /// It may not write to another project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_confined: bool,
    pub started_at: Millis,
    pub seen_at: Millis,
    pub ended_at: Option<Millis>,
    pub summary: Option<String>,
    /// Redacted, and shortened if long.
    pub last_request: Option<String>,
    pub last_reply: Option<String>,
    /// The last request came after the last reply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_reply: bool,
}

impl Session {
    pub fn new(id: &str, now: Millis) -> Self {
        Self { id: id.to_owned(), started_at: now, seen_at: now, ..Self::default() }
    }

    pub fn is_open(&self, now: Millis) -> bool {
        self.ended_at.is_none() && now.saturating_sub(self.seen_at) < IDLE_TIMEOUT
    }

    pub fn without_exchange(self) -> Self {
        Self { last_request: None, last_reply: None, awaits_reply: false, ..self }
    }

    pub fn check(&self) -> Result<()> {
        check::text("the session's id", &self.id, NAME_BYTES)?;
        check::optional_text("directory", &self.directory, 2048)?;
        check::optional_text("host", &self.host, NAME_BYTES)?;
        check::optional_text("summary", &self.summary, Content::MAX_BYTES)
    }
}
