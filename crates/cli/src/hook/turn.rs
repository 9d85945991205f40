//! What one event does: say what is owed, then note where the conversation stands.

use std::time::Instant;

use keepsake_engine::{self as engine, Result, TrackSession};

use super::event::{HookEvent, HookEventKind, fingerprint};
use super::recall::{identity, recall};
use super::state::{ConversationState, now};
use crate::app::App;
use crate::brief::opening;

/// The same start or prompt again within this time is a second delivery.
const DUPLICATE_WINDOW: engine::Millis = 5000;
/// Where compaction cannot be seen, the brief is repeated at most this often.
const PROMPTS_BETWEEN_BRIEFS: u32 = 20;

impl ConversationState {
    /// Works out what is owed. False if the event has nothing for the store.
    pub fn observe(&mut self, event: &HookEvent) -> bool {
        match &event.kind {
            HookEventKind::MaybeCompacting if self.prompts_since_brief < PROMPTS_BETWEEN_BRIEFS => {}
            HookEventKind::Start
            | HookEventKind::Compacted
            | HookEventKind::Compacting
            | HookEventKind::MaybeCompacting => self.owes_brief = true,
            HookEventKind::Prompt(_) => {
                self.owes_recall = true;
                self.prompts_since_brief = self.prompts_since_brief.saturating_add(1);
            }
            _ => {}
        }
        let is_tracked = matches!(&event.kind, HookEventKind::Prompt(_) | HookEventKind::End)
            || matches!(&event.kind, HookEventKind::Reply(text) if !text.is_empty());
        is_tracked || event.transcript.is_some() || (event.accepts_context() && (self.owes_brief || self.owes_recall))
    }

    fn is_duplicate(&mut self, what: &impl serde::Serialize) -> bool {
        let (earlier, at) = std::mem::replace(&mut self.last_heard, (fingerprint(what), now()));
        earlier == self.last_heard.0 && self.last_heard.1 - at < DUPLICATE_WINDOW
    }

    pub fn context_for(&mut self, app: &App, event: &HookEvent) -> Result<String> {
        let mut parts = Vec::new();
        if event.accepts_context() && self.owes_brief {
            parts.push(self.brief(app, event)?);
            self.owes_brief = false;
            self.prompts_since_brief = 0;
        }
        if event.accepts_context() && self.owes_recall {
            self.owes_recall = false;
            parts.push(match &event.kind {
                HookEventKind::Prompt(prompt) if self.is_duplicate(prompt) => String::new(),
                HookEventKind::Prompt(prompt) => recall(app, prompt, &event.conversation, self)?,
                HookEventKind::ToolUsed => recall(app, &last_prompt(app, event)?, &event.conversation, self)?,
                _ => String::new(),
            });
        }
        parts.retain(|part| !part.is_empty());
        Ok(parts.join("\n"))
    }

    fn brief(&mut self, app: &App, event: &HookEvent) -> Result<String> {
        // After compaction, the conversation that matters most may be this one.
        let except_session = (event.kind == HookEventKind::Start).then(|| event.conversation.clone());
        let briefing = app.call().trusting_name().run(engine::Brief { except_session })?;
        let (text, shown) = opening::render(&briefing);
        if self.is_duplicate(&(event.kind == HookEventKind::Start, &text)) {
            return Ok(String::new());
        }
        if event.kind != HookEventKind::Start {
            self.given.clear();
        }
        self.given.extend(shown.into_iter().map(identity));
        Ok(text)
    }
}

fn last_prompt(app: &App, event: &HookEvent) -> Result<String> {
    let request = TrackSession { id: event.conversation.clone(), ..Default::default() };
    let session = app.call().trusting_name().run(request)?;
    Ok(session.and_then(|session| session.last_request).unwrap_or_default())
}

pub fn track(app: &App, event: &HookEvent) -> Result<()> {
    let session =
        TrackSession { id: event.conversation.clone(), host: Some(event.host.name().into()), ..Default::default() };
    let session = match event.kind.clone() {
        HookEventKind::Prompt(request) => TrackSession { request: Some(request), ..session },
        HookEventKind::Reply(reply) => TrackSession { reply: Some(reply), ..session },
        HookEventKind::End => TrackSession { ended: true, ..session },
        _ => return Ok(()),
    };
    app.call().trusting_name().run(session)?;
    Ok(())
}

pub fn learn(app: &App, event: &HookEvent, deadline: Instant) -> Result<()> {
    let Some(path) = event.transcript.clone() else { return Ok(()) };
    let approve = app.globals.config()?.learn.approve;
    let learn = engine::Learn { paths: vec![path], approve, deadline: Some(deadline), ..Default::default() };
    match app.call().trusting_name().run(learn) {
        // The host has written no message yet.
        Err(error) if error.code() == engine::Code::InvalidFile => Ok(()),
        Err(error) => Err(error),
        Ok(_) => Ok(()),
    }
}
