//! All that goes with the items named: what rests on them, and the working state that cites or quotes them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use keepsake_model::graph::Kind;
use keepsake_model::rules::{self, Change, Lookup, Premise};
use keepsake_model::{Item, Relation, Result, SourceState, StoredJob, json};
use keepsake_search::content_words;
use keepsake_store::{SpaceReader, SpaceWriter, StoredFile, StoredSession};

use super::quotes::{Holder, HolderKind, Quotes, cursor_id, strings_in, texts_of, words_of};
use super::tombstones::remember_erased;
use crate::memory::conflicts::RIVAL_EDGE;
use crate::memory::conversations::{remember_erased_whole, title_tombstone};
use crate::memory::files::file_tombstone;
use crate::memory::working_state::{CURSOR_PREFIX, TASK_PREFIX, TRANSCRIPT_PREFIX, TaskContents, cursor_name};

/// What was asked for, in one space.
#[derive(Clone, Default)]
pub(crate) struct Targets {
    pub items: Vec<Premise>,
    pub plan_ids: Vec<String>,
    /// Those named whole. Their sources are among the items.
    pub files: Vec<StoredFile>,
    /// The ids of those named whole. Their turns are among the items.
    pub conversations: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Erasure {
    pub items: Vec<Premise>,
    pub plan_ids: Vec<String>,
    pub(super) checkpoint_names: Vec<String>,
    pub(super) task_ids: Vec<String>,
    pub(super) job_ids: Vec<String>,
    /// As they are to stand, without the words.
    pub(super) sessions: Vec<StoredSession>,
    files: Vec<StoredFile>,
    pub(super) conversations: Vec<String>,
    /// The ids of the conversations that lose a turn or their title.
    untitled: BTreeSet<String>,
    /// Those that follow other turns, and quote an erased one.
    action_ids: Vec<String>,
}

/// A piece of working state.
enum WorkingState {
    Checkpoint(String),
    Task(TaskContents),
    Job(Box<StoredJob>),
    /// A helper's answer, which is a record and outlives its job.
    Answer(String),
}

impl Erasure {
    pub fn of(reader: &SpaceReader, targets: Targets, principal: &str) -> Result<Self> {
        let (states, holders): (Vec<WorkingState>, Vec<Holder>) = working_state(reader)?.into_iter().unzip();
        let sessions = reader.sessions_with_words(principal)?;
        let mut quotes = Quotes::new(holders.into_iter().chain(sessions.iter().flat_map(fields_of)));
        let Targets { items, plan_ids, files, conversations } = targets;
        let mut erasure = Self { plan_ids, files, conversations, ..Self::default() };
        erasure.look_for_plans(reader, &mut quotes)?;

        let mut pending = items;
        let mut seen = HashSet::new();
        let mut taken = vec![false; states.len()];
        loop {
            for change in rules::forget(reader, std::mem::take(&mut pending))? {
                let Change::Erase(item) = change else { continue };
                if seen.insert(item.clone()) {
                    look_for_item(reader, &item, &mut quotes)?;
                    pending.extend(rivals_of(reader, &item)?);
                    erasure.items.push(item);
                }
            }
            for ((state, is_found), is_taken) in states.iter().zip(quotes.found()).zip(&mut taken) {
                if is_found && !*is_taken {
                    *is_taken = true;
                    pending.extend(erasure.take(state, &mut quotes));
                }
            }
            if pending.is_empty() {
                break;
            }
        }
        for transcript in erasure.files.iter().filter_map(|file| file.path.strip_prefix(TRANSCRIPT_PREFIX)) {
            if let Some(cursor) = reader.checkpoint(&cursor_name(transcript))?
                && !erasure.checkpoint_names.contains(&cursor.name)
            {
                erasure.checkpoint_names.push(cursor.name);
            }
        }
        erasure.follow_turns(reader)?;
        let mut found = quotes.found().split_off(states.len());
        erasure.find_titles(reader, &sessions, &mut found);
        erasure.sessions = without_found(sessions, &found);
        Ok(erasure)
    }

    /// Finds the conversations that lose a turn, and what was done in them with its words.
    fn follow_turns(&mut self, reader: &SpaceReader) -> Result<()> {
        let mut by_session = BTreeMap::<String, Vec<&Premise>>::new();
        for item in &self.items {
            if let Premise::Source(id) = item
                && let Some(session_id) = reader.session_of_source(id)?
                && !session_id.starts_with(TASK_PREFIX)
            {
                by_session.entry(session_id).or_default().push(item);
            }
        }
        for (session_id, turns) in by_session {
            if turns.len() < reader.count_turns(&session_id)? {
                let actions = reader.actions_of(&session_id)?;
                let mut quotes = Quotes::new(actions.iter().map(|action| Holder::deed(&action.deed)));
                for turn in turns {
                    look_for_item(reader, turn, &mut quotes)?;
                }
                let quoting = actions.into_iter().zip(quotes.found()).filter(|(_, is_found)| *is_found);
                self.action_ids.extend(quoting.map(|(action, _)| action.id));
            }
            self.untitled.insert(session_id);
        }
        Ok(())
    }

    /// A title may sum up any turn of its own conversation, so it goes with each.
    fn find_titles(&mut self, reader: &SpaceReader, sessions: &[StoredSession], found: &mut [bool]) {
        self.untitled.extend(self.conversations.iter().cloned());
        for (held, [.., has_title_found]) in sessions.iter().zip(found.as_chunks_mut::<SESSION_FIELDS>().0) {
            if held.is_in(reader.stored()) && held.session.title.is_some() {
                *has_title_found |= self.untitled.contains(&held.session.id);
                self.untitled.extend(has_title_found.then(|| held.session.id.clone()));
            }
        }
    }

    /// Returns the items that go with it.
    fn take(&mut self, state: &WorkingState, quotes: &mut Quotes) -> Vec<Premise> {
        match state {
            WorkingState::Checkpoint(name) => {
                self.checkpoint_names.push(name.clone());
                Vec::new()
            }
            WorkingState::Task(task) => {
                self.task_ids.push(task.id.clone());
                task.items.clone()
            }
            WorkingState::Job(stored) => {
                self.job_ids.push(stored.job.id.clone());
                // Those that it delegated cite it.
                quotes.look_for_id(&stored.job.id);
                vec![Premise::Source(stored.job.input_source_id.clone())]
            }
            WorkingState::Answer(id) => vec![Premise::Record(id.clone())],
        }
    }

    fn look_for_plans(&self, reader: &SpaceReader, quotes: &mut Quotes) -> Result<()> {
        for (id, kind) in self.plan_ids.iter().flat_map(|id| [(id, Kind::Intent), (id, Kind::Task)]) {
            if let Some(plan) = reader.plan(kind, id)? {
                quotes.look_for(id, &texts_of_plan(&json::value(&plan.record)));
            }
        }
        Ok(())
    }

    /// Those of a journal's tasks that quote what is erased from `reader`'s space.
    pub(super) fn quoting(&self, reader: &SpaceReader, tasks: &[TaskContents]) -> Result<Vec<bool>> {
        let mut quotes =
            Quotes::new(tasks.iter().map(|task| Holder::new(HolderKind::Task, task.texts.clone(), Vec::new())));
        self.look_for_plans(reader, &mut quotes)?;
        for item in &self.items {
            look_for_item(reader, item, &mut quotes)?;
        }
        Ok(quotes.found())
    }

    pub fn apply(self, writer: &mut SpaceWriter) -> Result<()> {
        for item in &self.items {
            if let Premise::Record(id) = item {
                remember_erased(writer, id)?;
            }
        }
        writer.apply(self.items.into_iter().map(Change::Erase).collect())?;
        for id in &self.plan_ids {
            writer.erase_plans(id)?;
        }
        for id in &self.task_ids {
            writer.erase_checkpoint(&format!("{TASK_PREFIX}{id}"))?;
        }
        for name in &self.checkpoint_names {
            writer.erase_checkpoint(name)?;
            // So that the transcript is not taken for a new one, and placed in another space.
            if name.starts_with(CURSOR_PREFIX) {
                writer.know_forgotten(name, 1)?;
            }
        }
        for id in &self.job_ids {
            writer.erase_job(id)?;
        }
        for session in &self.sessions {
            writer.rewrite_session(session)?;
        }
        for id in &self.action_ids {
            writer.erase_action(id)?;
        }
        for id in &self.untitled {
            let is_named = self.conversations.contains(id);
            if !is_named && !writer.is_session_known(id)? {
                continue;
            }
            writer.know_forgotten(&title_tombstone(id), 1)?;
            if !writer.has_turns(id)? && (writer.erase_session(id, is_named)? || is_named) {
                remember_erased_whole(writer, id)?;
            }
        }
        for file in &self.files {
            // A transcript's turns have ids of their own to be remembered by.
            if !file.path.starts_with(TRANSCRIPT_PREFIX) {
                writer.remember_forgotten(&file_tombstone(&file.path))?;
            }
        }
        writer.complete_erasure()
    }
}

/// What a plan says. Its one-word fields, such as a status, are shared by every plan.
pub(crate) fn texts_of_plan(plan: &serde_json::Value) -> Vec<String> {
    let fields = ["label", "description", "context", "result", "error", "meta"];
    let texts = fields.iter().map(|field| strings_in(&plan[field]).join("\n"));
    texts.filter(|text| !text.is_empty()).collect()
}

fn working_state(reader: &SpaceReader) -> Result<Vec<(WorkingState, Holder)>> {
    let mut state = Vec::new();
    for (_, checkpoint) in reader.checkpoints("", i64::MAX, usize::MAX)? {
        state.push(match TaskContents::of(reader, &checkpoint)? {
            Some(task) => {
                let cited = task.items.iter().map(|item| item.id().to_owned()).collect();
                let holder = Holder::new(HolderKind::Task, task.texts.clone(), cited);
                (WorkingState::Task(task), holder)
            }
            None => (WorkingState::Checkpoint(checkpoint.name.clone()), Holder::checkpoint(&checkpoint)),
        });
    }
    for stored in reader.jobs()? {
        let job = &stored.job;
        if let Some(id) = &job.result_record_id
            && let Some(answer) = reader.record(id)?
        {
            let texts = vec![words_of(&answer.statement().content.text())];
            state.push((WorkingState::Answer(answer.id), Holder::new(HolderKind::Lasting, texts, Vec::new())));
        }
        let request = reader.source(&job.input_source_id)?.map(|source| source.body.value()["task"].clone());
        let texts = strings_in(&json::value(&(request, &stored.completion)));
        let own = [&job.input_source_id].into_iter().chain(&job.result_record_id).chain(&job.parent_id).cloned();
        let cited = own.chain(strings_in(&json::value(&stored.reads))).chain(texts.clone()).collect();
        state.push((WorkingState::Job(Box::new(stored)), Holder::new(HolderKind::Lasting, texts, cited)));
    }
    Ok(state)
}

const SESSION_FIELDS: usize = 4;

/// The request, the reply, the summary and the title.
fn fields_of(held: &StoredSession) -> [Holder; SESSION_FIELDS] {
    let session = &held.session;
    let hand_over = |text: &Option<String>| Holder::new(HolderKind::HandOver, Vec::from_iter(text.clone()), Vec::new());
    let summary = Holder::summary(session.summary.as_deref());
    [hand_over(&session.last_request), hand_over(&session.last_reply), summary, hand_over(&session.title)]
}

/// The sessions that change, given what was found of their [`fields_of`].
fn without_found(sessions: Vec<StoredSession>, found: &[bool]) -> Vec<StoredSession> {
    let mut changed = Vec::new();
    for (mut held, found) in sessions.into_iter().zip(found.chunks(SESSION_FIELDS)) {
        if !found.contains(&true) {
            continue;
        }
        let session = &mut held.session;
        let fields = [&mut session.last_request, &mut session.last_reply, &mut session.summary, &mut session.title];
        for (field, &is_found) in fields.into_iter().zip(found) {
            if is_found {
                *field = None;
            }
        }
        changed.push(held);
    }
    changed
}

/// The principal's sessions in other spaces, without what they quote of this one.
pub(super) fn sessions_quoting_space(reader: &SpaceReader, principal: &str) -> Result<Vec<StoredSession>> {
    let mut sessions = reader.sessions_with_words(principal)?;
    sessions.retain(|held| !held.is_in(reader.stored()));
    let mut quotes = Quotes::new(sessions.iter().flat_map(fields_of));
    let mut items = Vec::new();
    if !sessions.is_empty() {
        reader.each_item(0, reader.space().generation, &mut |_, item| {
            items.push(match item {
                Item::Source(source) => Premise::Source(source.id),
                Item::Record(record) => Premise::Record(record.id),
            });
            Ok(())
        })?;
    }
    for item in &items {
        look_for_item(reader, item, &mut quotes)?;
    }
    Ok(without_found(sessions, &quotes.found()))
}

/// Lets `quotes` look for an item's id and for all that it has ever said.
fn look_for_item(reader: &SpaceReader, item: &Premise, quotes: &mut Quotes) -> Result<()> {
    if !quotes.has_more_to_find() {
        return Ok(());
    }
    quotes.look_for_id(item.id());
    let in_hand_overs = |kind: HolderKind| kind == HolderKind::HandOver;
    match item {
        Premise::Record(id) => {
            let Some(record) = reader.record(id)? else { return Ok(()) };
            for version in reader.versions(&record)? {
                quotes.look_for(id, &texts_of(&version.statement));
                for text in TaskContents::texts_of(&version.statement) {
                    quotes.look_for_text(&text, in_hand_overs);
                }
            }
        }
        Premise::Source(id) => {
            let Some(source) = reader.source(id)? else { return Ok(()) };
            quotes.look_for_id(&cursor_id(source.seq));
            let is_request = source.file.is_none() && source.state == SourceState::Superseded;
            let text = match source.body.value()["task"].as_str() {
                Some(task) if is_request => task.to_owned(),
                _ => words_of(&source.body.text),
            };
            // One task or job does not quote another that is worded alike, nor anything a turn such as "go on".
            let is_goal = source.session_id.as_deref().is_some_and(|session| session.starts_with(TASK_PREFIX));
            let is_aside = source.file.is_some() && !source.is_file && content_words(&text).len() < 3;
            quotes.look_for_text(&text, |kind| in_hand_overs(kind) || !(is_goal || is_request || is_aside));
        }
    }
    Ok(())
}

/// The notes that lost their key to this one when two stores met. To the user they are the same note.
fn rivals_of(reader: &SpaceReader, item: &Premise) -> Result<Vec<Premise>> {
    let Premise::Record(id) = item else { return Ok(Vec::new()) };
    let edges = reader.edges_of(id)?.into_iter().filter(|edge| edge.id.ends_with(RIVAL_EDGE));
    let rivals = edges.filter_map(|edge| {
        let is_repeat = edge.kind.as_deref() == Some(Relation::Supersedes.kind());
        let (holder, rival) = if is_repeat { (edge.from, edge.to) } else { (edge.to, edge.from) };
        (holder == *id).then_some(Premise::Record(rival))
    });
    Ok(rivals.collect())
}
