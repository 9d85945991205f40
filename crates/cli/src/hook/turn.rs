//! What one event does: say what is owed, then note where the conversation stands.

use std::time::Instant;

use keepsake_engine::internal::{preview, redact_reply, redacted_part};
use keepsake_engine::{self as engine, Evidence, Get, Got, Result, Retrieve, TrackSession};

use super::event::{HookEvent, HookEventKind, fingerprint};
use super::state::{ConversationState, now};
use crate::app::App;
use crate::brief::{self, Reader, RetrievalBrief, opening};

const MAX_RECALLED: usize = 3;
const RECALLED_BYTES: usize = 700;
/// More than a private key takes.
const SURROUNDING_BYTES: usize = 8192;
/// The same start or prompt again within this time is a second delivery.
const DUPLICATE_WINDOW: engine::Millis = 5000;
/// Where compaction cannot be seen, the brief is repeated at most this often.
const PROMPTS_BETWEEN_BRIEFS: u32 = 20;

fn identity(evidence: &Evidence) -> String {
    match evidence {
        Evidence::Record(item) => format!("{}@{}", item.record.id, item.record.version),
        // A document keeps its id when it is edited.
        Evidence::Source(item) => {
            format!("{}@{}@{}", item.range.id, item.range.start, item.range.text_hash.get(..8).unwrap_or_default())
        }
    }
}

/// None if it cannot be made safe. A passage is judged within its surroundings, since it may begin inside a secret.
fn redacted(app: &App, mut evidence: Evidence) -> Option<Evidence> {
    if let Evidence::Source(item) = &mut evidence
        && item.range.end - item.range.start < item.range.total_bytes
    {
        let read = |start| app.call().run(Get { id: item.range.id.clone(), start: Some(start), ..Get::default() }).ok();
        // One of any four bytes in a row starts a character.
        let mut starts = (0..4).map(|back| item.range.start.saturating_sub(SURROUNDING_BYTES + back));
        let Got::Source(around) = starts.find_map(read)? else { return None };
        let part = item.range.start - around.range.start..item.range.end - around.range.start;
        item.range.text = redacted_part(&around.range.text, part);
    }
    redact_reply(&mut evidence).ok()?;
    Some(evidence)
}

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
                HookEventKind::Prompt(prompt) => self.recall(app, event, prompt)?,
                HookEventKind::ToolUsed => self.recall(app, event, &last_prompt(app, event)?)?,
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

    fn recall(&mut self, app: &App, event: &HookEvent, prompt: &str) -> Result<String> {
        let task = preview(prompt, 2000);
        if task.is_empty() {
            return Ok(String::new());
        }
        let request = Retrieve {
            only_clear: Some(true),
            max_results: Some(MAX_RECALLED),
            source_bytes: Some(RECALLED_BYTES),
            ..Retrieve::relevant(task)
        };
        let mut found = app.call().trusting_name().run(brief::request(request))?;
        let news =
            found.observed_candidates.iter().flatten().filter(|item| self.is_new(item, event)).take(MAX_RECALLED);
        let evidence: Vec<Evidence> = news.filter_map(|item| redacted(app, item.clone())).collect();
        if evidence.is_empty() {
            return Ok(String::new());
        }
        self.given.extend(evidence.iter().map(identity));
        found.evidence = evidence;
        found.observed_candidates = None;
        found.diagnostics.filtered_records = 0;
        Ok(format!(
            "Keepsake has memories that match this prompt.\n{}",
            RetrievalBrief::new(&found, &Reader::Agent).to_text()
        ))
    }

    /// Whether it would tell this conversation anything.
    fn is_new(&self, evidence: &Evidence, event: &HookEvent) -> bool {
        // An old prompt resembles a new one more than its answer does, and says nothing.
        let is_prompt = evidence.id().starts_with("prompt-");
        let was_said_here = match evidence {
            Evidence::Source(turn) => turn.range.session_id.as_ref() == Some(&event.conversation),
            Evidence::Record(_) => false,
        };
        !is_prompt && !was_said_here && !self.given.contains(&identity(evidence))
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
