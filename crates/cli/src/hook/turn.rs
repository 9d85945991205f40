//! What an event means for its conversation: what is now owed to it, and what is to be noted of it.

use keepsake_engine::internal::Utterance;
use keepsake_engine::{Brief, Code, GivenBy, Millis, Result, TrackSession};

use super::Told;
use super::event::{HookEvent, HookEventKind};
use super::recall::{identity, recall};
use crate::activity::{ConversationState, fingerprint, given_now, now, unsaved};
use crate::app::App;
use crate::brief::opening;
use crate::hosts::Host;

/// The same start or prompt again within this time is a second delivery.
const DUPLICATE_WINDOW: u64 = 5000;
/// Where compaction cannot be seen, the brief is repeated at most this often.
const PROMPTS_BETWEEN_BRIEFS: u32 = 20;

impl ConversationState {
    /// Works out what is owed.
    pub fn observe(&mut self, event: &HookEvent) {
        self.id.clone_from(&event.conversation);
        if event.transcript.is_absolute() {
            self.transcript = Some(event.transcript.clone());
        }
        self.open_in = (event.kind != HookEventKind::End).then(|| (event.host, event.folder.clone()));
        match &event.kind {
            HookEventKind::Start | HookEventKind::Cleared => self.owe_brief(false),
            HookEventKind::Forked => self.has_brief = true,
            HookEventKind::Resumed if !self.has_brief => self.owe_brief(self.has_spoken),
            HookEventKind::MaybeCompacting if self.prompts_since_brief < PROMPTS_BETWEEN_BRIEFS => {}
            HookEventKind::Compacted | HookEventKind::Compacting | HookEventKind::MaybeCompacting => {
                self.owe_brief(true);
            }
            HookEventKind::Prompt(utterance) => {
                self.is_in_small_talk = *utterance == Utterance::Courtesy;
                self.owes_recall = matches!(utterance, Utterance::Request(_));
                if utterance.words().is_some() {
                    self.has_spoken = true;
                    self.prompts_since_brief = self.prompts_since_brief.saturating_add(1);
                }
            }
            _ => {}
        }
        // The start that follows is no second delivery, however soon it comes.
        if event.kind == HookEventKind::End || (self.owes_brief && !event.accepts_context()) {
            self.last_heard = Default::default();
        }
    }

    fn owe_brief(&mut self, goes_on: bool) {
        self.owes_brief = true;
        self.goes_on = goes_on;
    }

    pub fn has_something_for(&self, event: &HookEvent) -> bool {
        matches!(event.kind, HookEventKind::Subagent(_))
            || (event.accepts_context() && (self.owes_brief || self.owes_recall))
    }

    /// None if the event does not change where the conversation stands.
    pub fn step(&self, event: &HookEvent) -> Option<TrackSession> {
        let step = TrackSession { id: self.id.clone(), host: Some(event.host.name().into()), ..Default::default() };
        match &event.kind {
            HookEventKind::Prompt(utterance) => Some(TrackSession { request: Some(utterance.words()?.into()), ..step }),
            HookEventKind::Reply(reply) if !reply.is_empty() && !self.is_in_small_talk => {
                Some(TrackSession { reply: Some(reply.clone()), ..step })
            }
            HookEventKind::End => Some(TrackSession { ended: true, ..step }),
            _ => None,
        }
    }

    fn is_duplicate(&mut self, what: &impl serde::Serialize) -> bool {
        let (earlier, at): (String, Millis) = std::mem::replace(&mut self.last_heard, (fingerprint(what), now()));
        earlier == self.last_heard.0 && self.last_heard.1.abs_diff(at) < DUPLICATE_WINDOW
    }

    /// Adds what is owed to `told`. What came before a failure is still to be said.
    pub(super) fn tell(&mut self, app: &App, event: &HookEvent, told: &mut Vec<Told>) -> Result<()> {
        if !self.has_something_for(event) {
            return Ok(());
        }
        if let HookEventKind::Subagent(id) = &event.kind {
            if !self.is_duplicate(&("subagent", id)) {
                told.extend(brief(app, Brief { only_pinned: true, ..Brief::default() })?.map(|(brief, _)| brief));
            }
            return Ok(());
        }
        if self.owes_brief {
            told.extend(self.own_brief(app, event)?);
            self.owes_brief = false;
            self.prompts_since_brief = u32::from(matches!(event.kind, HookEventKind::Prompt(_)));
        }
        if std::mem::take(&mut self.owes_recall) {
            let prompt = match &event.kind {
                HookEventKind::Prompt(Utterance::Request(prompt)) if !self.is_duplicate(prompt) => Some(prompt.clone()),
                HookEventKind::ToolUsed => self.last_request(app)?,
                _ => None,
            };
            if let Some(prompt) = prompt {
                told.extend(recall(app, &prompt, self)?);
            }
        }
        Ok(())
    }

    fn own_brief(&mut self, app: &App, event: &HookEvent) -> Result<Option<Told>> {
        let id = Some(self.id.clone());
        let (own_session, except_session) = if self.goes_on { (id, None) } else { (None, id) };
        let found = brief(app, Brief { own_session, except_session, unsaved: unsaved::here(app), ..Brief::default() })?;
        if self.is_duplicate(&(&event.kind, found.as_ref().map(|(brief, _)| &brief.text))) {
            return Ok(None);
        }
        // Gemini CLI leaves what it was told at the start out of the history that it resumes.
        self.has_brief = found.is_some() && (event.host, &event.kind) != (Host::Gemini, &HookEventKind::Start);
        let (brief, shown) = found.unzip();
        self.given = shown.into_iter().flatten().collect();
        Ok(brief)
    }

    fn last_request(&self, app: &App) -> Result<Option<String>> {
        match app.call().trusting_name().run(TrackSession { id: self.id.clone(), ..Default::default() }) {
            // A token that may only read has kept none.
            Err(error) if error.code() == Code::ScopeRequired => Ok(None),
            session => Ok(session?.and_then(|session| session.last_request)),
        }
    }
}

/// With the identities of the notes that it shows. None if there is nothing to say.
fn brief(app: &App, request: Brief) -> Result<Option<(Told, Vec<String>)>> {
    let is_own = request.own_session.is_some();
    let briefing = app.call().trusting_name().run(request)?;
    let opening::Opening { text, notes, shared_notes } = opening::render(&briefing, is_own);
    if text.is_empty() {
        return Ok(None);
    }
    let ids = notes.iter().map(|note| note.id()).chain(shared_notes.iter().copied());
    let given = given_now(GivenBy::Brief, &briefing.space_id, ids.map(str::to_owned).collect());
    Ok(Some((
        Told { text, given },
        notes.into_iter().map(identity).chain(shared_notes.into_iter().map(str::to_owned)).collect(),
    )))
}
