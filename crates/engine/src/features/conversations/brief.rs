//! The briefing with which a new conversation starts.

use std::cmp::Reverse;

use keepsake_model::{Content, Evidence, Millis, Result, Session, StoredRecord, Why};
use keepsake_store::{RecordList, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::track::{TrackSession, followed_by};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{CallerFiles, Detail, FileJudge, Worktree, global_notes};
use crate::documents::{DocumentLine, DocumentReach, DocumentSearch};
use crate::features::workflow::{Handle, unfinished_tasks};
use crate::memory::conversations::title_of;
use crate::memory::retrieval::document_evidence;
use crate::support::redaction::redact_reply;

const TASKS: usize = 5;
const DOCUMENTS: usize = 40;
const NOTES: usize = 12;
const GLOBAL_NOTES: usize = 8;
const CONVERSATIONS: usize = 5;
/// More than fit in any brief, however short they are.
const PINNED: usize = 150;
/// Or as many as come to this size, since each is read and redacted whole.
const PINNED_BYTES: usize = 1 << 20;
/// Each costs a file read, and a hook has little time.
const FILE_NOTES_JUDGED: usize = 100;

/// What a new conversation should know: unfinished tasks, pinned and recent notes, and what has gone stale.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Brief {
    /// Leave this session out when finding where the last conversation stopped.
    pub except_session: Option<String>,
    /// Say where this session stands, in place of the last conversation. For one that has been compacted.
    pub own_session: Option<String>,
    /// Only the pinned notes, as for a subagent.
    pub only_pinned: bool,
    /// What has been said in this worktree, and waits to be stored.
    #[doc(hidden)]
    #[serde(skip)]
    pub unsaved: Vec<TrackSession>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Briefing {
    /// The space's name.
    pub space: String,
    pub space_id: String,
    /// The latest in the caller's worktree.
    pub last_conversation: Option<Session>,
    /// The project's last five, with their titles and without their words.
    pub conversations: Vec<Session>,
    pub tasks: Vec<Handle>,
    pub pinned: Vec<Evidence>,
    pub more_pinned: usize,
    /// Notes that are stale, or whose files have changed. A note is in one list only.
    pub out_of_date: Vec<Evidence>,
    pub global: Vec<Evidence>,
    pub recent: Vec<Evidence>,
    /// Preferences first.
    pub documents: Vec<DocumentLine>,
    pub more_documents: usize,
    /// How many proposals wait for review.
    pub proposals: usize,
}

impl Perform for Brief {
    type Output = Briefing;

    fn perform(self, context: &Context) -> Result<Briefing> {
        let (mut briefing, reach) = context.at_store(BriefStored { request: self.clone() })?;
        if let Some(documents) = DocumentSearch::open(context, reach)? {
            let given = briefing.give_shared_notes_once(&documents);
            if !self.only_pinned {
                (briefing.documents, briefing.more_documents) = documents.lines(DOCUMENTS, &given);
            }
        }
        if let Some(tree) = Worktree::of(context) {
            for notes in [&mut briefing.pinned, &mut briefing.out_of_date, &mut briefing.recent] {
                tree.summarise(notes);
            }
        }
        let mut conversations = Vec::from_iter(briefing.last_conversation.take());
        let now = context.engine.now();
        for step in self.unsaved.iter().filter(|step| step.has_words()) {
            let known = conversations.extract_if(.., |session| session.id == step.id).next();
            let mut session = known.unwrap_or_else(|| Session::new(&step.id, now));
            step.apply(&mut session, now);
            conversations.insert(0, session);
        }
        briefing.last_conversation = self.hand_over(conversations);
        redact_reply(&mut briefing)?;
        Ok(briefing)
    }
}

impl Briefing {
    /// A shared note gives way to its document. Returns the ids of the documents that need no line of their own.
    fn give_shared_notes_once(&mut self, documents: &DocumentSearch) -> Vec<String> {
        let shared = documents.shared_notes();
        let mut given = Vec::new();
        for item in self.pinned.iter().chain(&self.out_of_date).chain(&self.recent) {
            let Evidence::Record(note) = item else { continue };
            let older = shared.document_of(&note.record).filter(|it| it.is_note_changed && !it.is_document_changed);
            given.extend(older.map(|document| document.id));
        }
        for list in [&mut self.out_of_date, &mut self.recent] {
            // A document has no premises, so only its note can say that they have changed.
            list.retain(|item| match item {
                Evidence::Record(note) => note.record.stale_reason.is_some() || !shared.replaces(&note.record),
                Evidence::Source(_) => true,
            });
            for item in list {
                if let Evidence::Record(note) = item {
                    note.shared_as = shared.document_of(&note.record);
                }
            }
        }
        for item in &mut self.pinned {
            if let Evidence::Record(note) = &*item
                && shared.replaces(&note.record)
                && let Some(hit) = documents.hit_for(&shared, &note.record, Why::default())
            {
                *item = document_evidence(hit, &self.space_id, Content::MAX_BYTES);
                item.set_file_premises(documents.judge(item.id(), Detail::Summary));
                given.push(item.id().to_owned());
            }
        }
        given
    }
}

impl Brief {
    /// Chooses among a worktree's conversations, given newest first.
    fn hand_over(&self, conversations: Vec<Session>) -> Option<Session> {
        let is_wanted = |session: &Session| {
            !self.only_pinned
                && (session.last_request.is_some() || session.last_reply.is_some())
                && self.except_session.as_ref() != Some(&session.id)
                && self.own_session.as_ref().is_none_or(|own| *own == session.id)
        };
        let mut older = conversations.into_iter();
        let mut session = older.find(is_wanted)?;
        // One that began with "go on" took up the request that its own brief told of.
        if session.last_request.is_none()
            && let Some(earlier) = older.find(|earlier| earlier.last_request.is_some())
        {
            session.last_request = earlier.last_request;
            let answered = earlier.last_reply.filter(|_| !earlier.awaits_reply);
            session.last_reply = followed_by(answered, &session.last_reply.unwrap_or_default());
        }
        Some(session)
    }

    fn recent_conversations(&self, context: &Context, reader: &SpaceReader) -> Result<Vec<Session>> {
        let mut ids = reader.visible_session_ids(&context.principal, Millis::MIN)?;
        ids.retain(|id| ![&self.except_session, &self.own_session].iter().any(|own| own.as_ref() == Some(id)));
        let mut sessions = Vec::new();
        // More than are needed, since a tool's own session has no title.
        for id in ids.iter().take(4 * CONVERSATIONS) {
            sessions.extend(reader.visible_session(&context.principal, id)?);
        }
        sessions.sort_by_key(|session| Reverse(session.order()));
        let mut titled = Vec::new();
        for session in sessions {
            if titled.len() < CONVERSATIONS
                && let Some(title) = title_of(reader, &session)?
            {
                titled.push(Session { title: Some(title), ..session.as_shared() });
            }
        }
        Ok(titled)
    }

    /// A briefing with only its space and its lists of notes filled in.
    fn notes(&self, context: &Context, reader: &SpaceReader) -> Result<Briefing> {
        let mut picker = NotePicker {
            reader,
            judge: FileJudge::new(context, reader),
            now: context.engine.now(),
            picked_ids: Vec::new(),
        };
        let mut pinned = reader.listed_records(RecordList::Pinned, PINNED)?;
        let mut bytes = 0;
        pinned.retain(|record| {
            bytes += record.statement().content.text().len();
            bytes <= PINNED_BYTES
        });
        let mut briefing = Briefing {
            space: reader.space().name.clone(),
            space_id: reader.space().id.clone(),
            more_pinned: reader.count_pinned()?.saturating_sub(pinned.len()),
            pinned: picker.pick(pinned, NoteFilter::Any, PINNED)?,
            ..Briefing::default()
        };
        if !self.only_pinned {
            let mut suspects = reader.listed_records(RecordList::Stale, NOTES / 2)?;
            suspects.extend(reader.listed_records(RecordList::WithFiles, FILE_NOTES_JUDGED)?);
            briefing.out_of_date = picker.pick(suspects, NoteFilter::OutOfDate, NOTES)?;
            let recent = reader.listed_records(RecordList::Recent, 4 * NOTES)?;
            briefing.recent = picker.pick(recent, NoteFilter::NotStale, NOTES)?;
        }
        Ok(briefing)
    }
}

/// As `brief`, but for documents.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct BriefStored {
    request: Brief,
}

impl Perform for BriefStored {
    type Output = (Briefing, DocumentReach);

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let request = self.request;
        let (mut briefing, reach, global) = context.read(|reader| {
            let mut briefing = request.notes(context, reader)?;
            if let Some(project) = &context.here {
                let conversations = reader.conversations(&context.principal, &project.root().display().to_string())?;
                briefing.last_conversation = request.hand_over(conversations);
            }
            if !request.only_pinned {
                briefing.conversations = request.recent_conversations(context, reader)?;
                briefing.proposals = reader.count_waiting_proposals()?;
            }
            Ok((briefing, DocumentReach::of(context, reader)?, global_notes(context, reader)?))
        })?;
        if let Some(global) = global {
            let global = Context::new(&global).read(|reader| request.notes(context, reader))?;
            briefing.pinned.extend(global.pinned);
            briefing.more_pinned += global.more_pinned;
            briefing.global = global.recent.into_iter().take(GLOBAL_NOTES).collect();
        }
        if !request.only_pinned {
            briefing.tasks = unfinished_tasks(context)?.into_iter().take(TASKS).collect();
        }
        Ok((briefing, reach))
    }
}

#[derive(Clone, Copy)]
enum NoteFilter {
    Any,
    NotStale,
    /// Stale, or resting on a file that has changed.
    OutOfDate,
}

/// Fills a briefing's lists, so that no note is in two.
struct NotePicker<'a> {
    reader: &'a SpaceReader<'a>,
    judge: FileJudge<'a>,
    now: Millis,
    picked_ids: Vec<String>,
}

impl NotePicker<'_> {
    fn pick(&mut self, records: Vec<StoredRecord>, wanted: NoteFilter, most: usize) -> Result<Vec<Evidence>> {
        let mut picked = Vec::new();
        for record in records {
            if picked.len() == most {
                break;
            }
            let statement = record.statement();
            if self.picked_ids.contains(&record.id)
                || statement.is_bookkeeping()
                || !statement.validity().holds_at(self.now)
            {
                continue;
            }
            let id = record.id.clone();
            let is_stale = record.stale.is_some();
            let mut evidence = Evidence::of_record(record.view(&self.reader.space().id));
            self.judge.flag(&mut evidence)?;
            let is_wanted = match wanted {
                NoteFilter::Any => true,
                NoteFilter::NotStale => !is_stale,
                NoteFilter::OutOfDate => is_stale || has_changed_file(&evidence),
            };
            if is_wanted && !self.reader.is_superseded(&id)? {
                if let Evidence::Record(item) = &mut evidence {
                    item.contradicted_by = self.reader.contradictors(&id, 3)?;
                }
                self.picked_ids.push(id);
                picked.push(evidence);
            }
        }
        Ok(picked)
    }
}

fn has_changed_file(evidence: &Evidence) -> bool {
    evidence.file_premises().iter().any(|file| file.state.has_changed())
}
