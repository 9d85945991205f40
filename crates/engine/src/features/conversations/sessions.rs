//! Listing conversations.

use keepsake_model::{Code, Error, Millis, Result, Session, check};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::path_in_project;
use crate::memory::conversations::Conversation;

/// Lists your conversations in the space, and those that others have learned into it, the last used first.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sessions {
    /// Only those in use at this time or later.
    pub since: Option<Millis>,
    /// Only those in use before this time.
    pub until: Option<Millis>,
    /// Only those that edited this file, or one in this folder.
    pub file: Option<String>,
    /// Only those of this host, such as `codex`.
    pub host: Option<String>,
    /// From 1 to 1000. Default 20.
    #[schemars(range(min = 1, max = 1000))]
    pub limit: Option<usize>,
    /// Up to 100,000.
    #[schemars(range(max = 100_000))]
    pub offset: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionList {
    pub sessions: Vec<Conversation>,
    pub next_offset: Option<usize>,
}

/// So that `Claude Code` and `claude` both find `claude-code`.
fn plain_name(host: &str) -> String {
    host.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Sessions {
    fn is_of_host(&self, session: &Session) -> bool {
        let Some(wanted) = self.host.as_deref().map(plain_name) else { return true };
        let mut names = [&session.host, &session.learned_from].into_iter().flatten().map(|name| plain_name(name));
        names.any(|name| name.starts_with(&wanted) || wanted.starts_with(&name))
    }

    fn was_in_use(&self, reader: &SpaceReader, session: &Session) -> Result<bool> {
        let Some(until) = self.until else { return Ok(true) };
        let since = self.since.unwrap_or(Millis::MIN);
        if session.started_at >= since || session.seen_at < until {
            return Ok(session.started_at < until);
        }
        // One that was taken up again after weeks was not in use on each day between.
        Ok(reader.last_turn_before(&session.id, until)?.is_none_or(|(_, time)| time >= since))
    }
}

impl Perform for Sessions {
    type Output = SessionList;

    fn perform(self, context: &Context) -> Result<SessionList> {
        let offset = check::number("offset", self.offset, 0..=100_000, 0)?;
        let end = offset + check::number("limit", self.limit, 1..=1000, 20)?;
        check::optional_text("host", &self.host, check::NAME_BYTES)?;
        if self.since.zip(self.until).is_some_and(|(since, until)| since >= until) {
            return Err(Error::new(Code::InvalidInterval, "since is not before until"));
        }
        let path = self.file.as_deref().map(|file| path_in_project(context, file)).transpose()?;
        context.read(|reader| {
            let editors = path.as_deref().map(|path| reader.sessions_that_edited(path)).transpose()?;

            let mut found = Vec::new();
            for id in reader.visible_session_ids(&context.principal, self.since.unwrap_or(Millis::MIN))? {
                if found.len() > end {
                    break;
                }
                if editors.as_ref().is_none_or(|ids| ids.contains(&id))
                    && let Some(session) = reader.visible_session(&context.principal, &id)?
                    && self.is_of_host(&session)
                    && self.was_in_use(reader, &session)?
                {
                    found.push(session);
                }
            }
            let next_offset = (found.len() > end).then_some(end);
            let mut sessions = Vec::new();
            for session in found.into_iter().take(end).skip(offset) {
                let actions = reader.actions_of(&session.id)?;
                sessions.push(Conversation::of(reader, session, &actions)?);
            }
            Ok(SessionList { sessions, next_offset })
        })
    }
}
