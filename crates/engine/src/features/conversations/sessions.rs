//! Listing conversations.

use std::collections::HashSet;

use keepsake_model::{Code, Error, Item, Millis, Result, Session, TurnExcerpt, check};
use keepsake_search::{Filter, Kinds, Matching, excerpt};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::path_in_project;
use crate::memory::conversations::{Conversation, opening_of, session_or_stand_in};
use crate::memory::retrieval::{Finder, TextQuery};

/// A search lists the conversations of so many of the best turns.
const TURNS_SEARCHED: usize = 500;
const HIT_BYTES: usize = 320;

/// A conversation's id, and the turn by which it was found.
type Found = (String, Option<TurnExcerpt>);

/// Lists your conversations in the space, and those that others have learned into it, the last used first.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sessions {
    /// Only those with all these words in one turn, or in their title, summary or last words, the best match first.
    pub query: Option<String>,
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
        check::optional_text("query", &self.query, check::QUESTION_BYTES)?;
        check::optional_text("host", &self.host, check::NAME_BYTES)?;
        if self.since.zip(self.until).is_some_and(|(since, until)| since >= until) {
            return Err(Error::new(Code::InvalidInterval, "since is not before until"));
        }
        let path = self.file.as_deref().map(|file| path_in_project(context, file)).transpose()?;
        let since = self.since.unwrap_or(Millis::MIN);
        let page = |reader: &SpaceReader, candidates: Vec<Found>| {
            let editors = path.as_deref().map(|path| reader.sessions_that_edited(path)).transpose()?;
            let mut found = Vec::new();
            for (id, hit) in candidates {
                if found.len() > end {
                    break;
                }
                if editors.as_ref().is_none_or(|ids| ids.contains(&id)) {
                    let session = session_or_stand_in(reader, &context.principal, &id)?;
                    if session.seen_at >= since && self.is_of_host(&session) && self.was_in_use(reader, &session)? {
                        found.push((session, hit));
                    }
                }
            }
            let next_offset = (found.len() > end).then_some(end);
            let mut sessions = Vec::new();
            for (session, hit) in found.into_iter().take(end).skip(offset) {
                let deeds = reader.deeds_of(&session.id)?;
                sessions.push(Conversation { hit, ..Conversation::of(reader, session, &deeds)? });
            }
            Ok(SessionList { sessions, next_offset })
        };
        match &self.query {
            Some(query) => context.search(|reader, corpus| {
                let finder = Finder::new(reader, corpus, context.engine.now());
                page(reader, matching(&finder, &context.principal, query)?)
            }),
            None => context.read(|reader| {
                let ids = reader.visible_session_ids(&context.principal, since)?;
                page(reader, ids.into_iter().map(|id| (id, None)).collect())
            }),
        }
    }
}

/// By their best turns, and then those that match only in what their session keeps.
fn matching(finder: &Finder, principal: &str, query: &str) -> Result<Vec<Found>> {
    let filter = Filter { kinds: Kinds::Sources, ..Filter::default() };
    let search =
        TextQuery { matching: Matching::All, one_per_item: true, ..TextQuery::new(query, filter, TURNS_SEARCHED) };
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for hit in finder.find(&search)?.found {
        if let Item::Source(turn) = &*hit.item
            && let Some(id) = turn.session_id.as_ref().filter(|id| seen.insert((*id).clone()))
        {
            let text = &turn.body.text;
            let span = excerpt(text, hit.focus(text, HIT_BYTES * 3 / 4), HIT_BYTES);
            let part = TurnExcerpt { start: span.start, text: text[span].to_owned(), ..opening_of(turn, 0) };
            found.push((id.clone(), Some(part)));
        }
    }
    let words = query.to_lowercase();
    let has_words = |text: &String| words.split_whitespace().all(|word| text.to_lowercase().contains(word));
    for id in finder.reader.visible_session_ids(principal, Millis::MIN)? {
        if !seen.contains(&id)
            && let Some(Session { title, summary, last_request, last_reply, .. }) =
                finder.reader.visible_session(principal, &id)?
            && [title, summary, last_request, last_reply].iter().flatten().any(has_words)
        {
            found.push((id, None));
        }
    }
    Ok(found)
}
