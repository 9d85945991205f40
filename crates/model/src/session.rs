//! Sessions, which are conversations: who was working, where, and how far they came.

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
    /// The host's name for it, or else the start of its first request.
    pub title: Option<String>,
    pub branch: Option<String>,
    pub ending: Option<SessionEnding>,
    /// The format of the transcript that `learn` read it from.
    pub learned_from: Option<String>,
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
    /// A later time than `seen_at`, which keeps its place among its worktree's conversations if the clock was set back.
    pub ordered_as: Option<Millis>,
    pub ended_at: Option<Millis>,
    pub summary: Option<String>,
    /// Redacted, and shortened if long.
    pub last_request: Option<String>,
    pub last_reply: Option<String>,
    /// The last request came after the last reply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_reply: bool,
}

/// Where a conversation stood when it was last seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionEnding {
    /// The agent answered the last request.
    Completed,
    /// The user stopped the agent.
    Interrupted,
    /// The host or the model gave an error.
    Failed,
    /// The last request has no answer yet.
    Unfinished,
}

impl Session {
    pub fn new(id: &str, now: Millis) -> Self {
        Self { id: id.to_owned(), started_at: now, seen_at: now, ..Self::default() }
    }

    /// The conversation that spoke last has the highest.
    pub fn order(&self) -> Millis {
        self.seen_at.max(self.ordered_as.unwrap_or(Millis::MIN))
    }

    pub fn is_open(&self, now: Millis) -> bool {
        self.ended_at.is_none() && now.saturating_sub(self.seen_at) < IDLE_TIMEOUT
    }

    pub fn without_exchange(self) -> Self {
        Self { last_request: None, last_reply: None, awaits_reply: false, ..self }
    }

    /// What the other readers of its space see.
    pub fn as_shared(self) -> Self {
        Self { directory: None, started_by: None, summary: None, ..self.without_exchange() }
    }

    /// Takes in another account of the same conversation. Where both say, the later one is believed.
    pub fn absorb(&mut self, other: &Session) {
        fn update<T: Clone>(own: &mut Option<T>, other: &Option<T>, is_later: bool) {
            if other.is_some() && (is_later || own.is_none()) {
                own.clone_from(other);
            }
        }
        let is_later = other.seen_at >= self.seen_at;
        update(&mut self.title, &other.title, is_later);
        update(&mut self.branch, &other.branch, is_later);
        update(&mut self.ending, &other.ending, is_later);
        update(&mut self.host, &other.host, false);
        update(&mut self.learned_from, &other.learned_from, false);
        self.started_at = self.started_at.min(other.started_at);
        self.seen_at = self.seen_at.max(other.seen_at);
    }

    pub fn check(&self) -> Result<()> {
        check::optional_text("title", &self.title, 1024)?;
        check::optional_text("branch", &self.branch, 1024)?;
        check::optional_text("learned_from", &self.learned_from, NAME_BYTES)?;
        check::text("the session's id", &self.id, NAME_BYTES)?;
        check::optional_text("directory", &self.directory, 2048)?;
        check::optional_text("host", &self.host, NAME_BYTES)?;
        check::optional_text("summary", &self.summary, Content::MAX_BYTES)
    }
}
