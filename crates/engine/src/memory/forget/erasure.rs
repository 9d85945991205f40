//! All that goes with the items named: what rests on them, and the working state that cites or quotes them.

use std::collections::HashSet;

use keepsake_model::graph::Kind;
use keepsake_model::rules::{self, Change, Lookup, Premise};
use keepsake_model::{Item, Relation, Result, SourceState, StoredJob, json};
use keepsake_search::content_words;
use keepsake_store::{SpaceReader, SpaceWriter, StoredFile, StoredSession};

use super::holders::remember_erased;
use super::quotes::{Holder, Quotes, Worth, cursor_id, strings_in, texts_of, words_of};
use crate::memory::conflicts::RIVAL_EDGE;
use crate::memory::files::file_tombstone;
use crate::memory::working_state::{StoredTask, TASK_PREFIX, TRANSCRIPT_PREFIX, cursor_name};

/// What was asked for, in one space.
#[derive(Clone, Default)]
pub(crate) struct Targets {
    pub items: Vec<Premise>,
    pub plan_ids: Vec<String>,
    /// Those named whole. Their sources are among the items.
    pub files: Vec<StoredFile>,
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
}

/// A piece of working state.
enum State {
    Checkpoint(String),
    Task(StoredTask),
    Job(Box<StoredJob>),
    /// A helper's answer, which is a record and outlives its job.
    Answer(String),
}

impl Erasure {
    pub fn of(reader: &SpaceReader, targets: Targets, principal: &str) -> Result<Self> {
        let (states, holders): (Vec<State>, Vec<Holder>) = working_state(reader)?.into_iter().unzip();
        let sessions = reader.sessions_with_words(principal)?;
        let mut quotes = Quotes::new(holders.into_iter().chain(sessions.iter().flat_map(fields_of)));
        let mut erasure = Self { plan_ids: targets.plan_ids, files: targets.files, ..Self::default() };
        erasure.show_plans(reader, &mut quotes)?;

        let (mut pending, mut seen, mut taken) = (targets.items, HashSet::new(), vec![false; states.len()]);
        loop {
            for change in rules::forget(reader, std::mem::take(&mut pending))? {
                let Change::Erase(item) = change else { continue };
                if seen.insert(item.clone()) {
                    show(reader, &item, &mut quotes)?;
                    pending.extend(rivals_of(reader, &item)?);
                    erasure.items.push(item);
                }
            }
            for ((state, is_found), is_taken) in states.iter().zip(quotes.found()).zip(&mut taken) {
                if is_found && !std::mem::replace(is_taken, true) {
                    pending.extend(erasure.take(state, &mut quotes));
                }
            }
            if pending.is_empty() {
                break;
            }
        }
        for transcript in erasure.files.iter().filter_map(|file| file.path.strip_prefix(TRANSCRIPT_PREFIX)) {
            let cursor = reader.checkpoint(&cursor_name(transcript))?.map(|cursor| cursor.name);
            erasure.checkpoint_names.extend(cursor.filter(|name| !erasure.checkpoint_names.contains(name)));
        }
        erasure.sessions = without_found(sessions, &quotes.found()[states.len()..]);
        Ok(erasure)
    }

    /// Returns the items that go with it.
    fn take(&mut self, state: &State, quotes: &mut Quotes) -> Vec<Premise> {
        match state {
            State::Checkpoint(name) => {
                self.checkpoint_names.push(name.clone());
                Vec::new()
            }
            State::Task(task) => {
                self.task_ids.push(task.id.clone());
                task.items.clone()
            }
            State::Job(stored) => {
                self.job_ids.push(stored.job.id.clone());
                // Those that it delegated cite it.
                quotes.look_for_id(&stored.job.id);
                vec![Premise::Source(stored.job.input_source_id.clone())]
            }
            State::Answer(id) => vec![Premise::Record(id.clone())],
        }
    }

    fn show_plans(&self, reader: &SpaceReader, quotes: &mut Quotes) -> Result<()> {
        for (id, kind) in self.plan_ids.iter().flat_map(|id| [(id, Kind::Intent), (id, Kind::Task)]) {
            if let Some(plan) = reader.plan(kind, id)? {
                quotes.look_for(id, &texts_of_plan(&json::value(&plan.record)));
            }
        }
        Ok(())
    }

    /// Those of a journal's tasks that quote what is erased from `reader`'s space.
    pub(super) fn quoting(&self, reader: &SpaceReader, tasks: &[StoredTask]) -> Result<Vec<bool>> {
        let mut quotes = Quotes::new(tasks.iter().map(|task| Holder::new(Worth::Task, task.texts.clone(), Vec::new())));
        self.show_plans(reader, &mut quotes)?;
        self.items.iter().try_for_each(|item| show(reader, item, &mut quotes))?;
        Ok(quotes.found())
    }

    pub fn apply(self, writer: &mut SpaceWriter) -> Result<()> {
        for item in &self.items {
            if let Premise::Record(id) = item {
                remember_erased(writer, id)?;
            }
        }
        writer.apply(self.items.into_iter().map(Change::Erase).collect())?;
        self.plan_ids.iter().try_for_each(|id| writer.erase_plans(id))?;
        let tasks = self.task_ids.iter().map(|id| format!("{TASK_PREFIX}{id}"));
        tasks.chain(self.checkpoint_names).try_for_each(|name| writer.erase_checkpoint(&name))?;
        self.job_ids.iter().try_for_each(|id| writer.erase_job(id))?;
        self.sessions.iter().try_for_each(|session| writer.rewrite_session(session))?;
        // A transcript's turns have ids of their own to be remembered by.
        let mut files = self.files.iter().filter(|file| !file.path.starts_with(TRANSCRIPT_PREFIX));
        files.try_for_each(|file| writer.remember_forgotten(&file_tombstone(&file.path)))?;
        writer.complete_erasure()
    }
}

/// What a plan says. Its one-word fields, such as a status, are shared by every plan.
pub(crate) fn texts_of_plan(plan: &serde_json::Value) -> Vec<String> {
    let fields = ["label", "description", "context", "result", "error", "meta"];
    let texts = fields.iter().map(|field| strings_in(&plan[field]).join("\n"));
    texts.filter(|text| !text.is_empty()).collect()
}

fn working_state(reader: &SpaceReader) -> Result<Vec<(State, Holder)>> {
    let mut state = Vec::new();
    for (_, checkpoint) in reader.checkpoints("", i64::MAX, usize::MAX)? {
        state.push(match StoredTask::of(reader, &checkpoint)? {
            Some(task) => {
                let cited = task.items.iter().map(|item| item.id().to_owned()).collect();
                let holder = Holder::new(Worth::Task, task.texts.clone(), cited);
                (State::Task(task), holder)
            }
            None => (State::Checkpoint(checkpoint.name.clone()), Holder::checkpoint(&checkpoint)),
        });
    }
    for stored in reader.jobs()? {
        let job = &stored.job;
        if let Some(answer) = job.result_record_id.as_deref().map(|id| reader.record(id)).transpose()?.flatten() {
            let texts = vec![words_of(&answer.statement().content.text())];
            state.push((State::Answer(answer.id), Holder::new(Worth::Lasting, texts, Vec::new())));
        }
        let request = reader.source(&job.input_source_id)?.map(|source| source.body.value()["task"].clone());
        let texts = strings_in(&json::value(&(request, &stored.completion)));
        let own = [&job.input_source_id].into_iter().chain(&job.result_record_id).chain(&job.parent_id).cloned();
        let cited = own.chain(strings_in(&json::value(&stored.reads))).chain(texts.clone()).collect();
        state.push((State::Job(Box::new(stored)), Holder::new(Worth::Lasting, texts, cited)));
    }
    Ok(state)
}

/// The request, the reply and the summary.
fn fields_of(held: &StoredSession) -> [Holder; 3] {
    let session = &held.session;
    let hand_over = |text: &Option<String>| Holder::new(Worth::HandOver, Vec::from_iter(text.clone()), Vec::new());
    [hand_over(&session.last_request), hand_over(&session.last_reply), Holder::summary(session.summary.as_deref())]
}

/// The sessions that change, given what was found of their [`fields_of`].
fn without_found(sessions: Vec<StoredSession>, found: &[bool]) -> Vec<StoredSession> {
    let changed = sessions.into_iter().zip(found.chunks(3)).filter(|(_, found)| found.contains(&true));
    let cleared = changed.map(|(mut held, found)| {
        let session = &mut held.session;
        let fields = [&mut session.last_request, &mut session.last_reply, &mut session.summary];
        fields.into_iter().zip(found).for_each(|(field, is_found)| drop(field.take_if(|_| *is_found)));
        held
    });
    cleared.collect()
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
    items.iter().try_for_each(|item| show(reader, item, &mut quotes))?;
    Ok(without_found(sessions, &quotes.found()))
}

/// Lets `quotes` look for an item's id and for all that it has ever said.
fn show(reader: &SpaceReader, item: &Premise, quotes: &mut Quotes) -> Result<()> {
    if !quotes.has_more_to_find() {
        return Ok(());
    }
    quotes.look_for_id(item.id());
    let in_hand_overs = |worth: Worth| worth == Worth::HandOver;
    match item {
        Premise::Record(id) => {
            let versions = reader.record(id)?.map(|record| reader.versions(&record)).transpose()?;
            for said in versions.iter().flatten().map(|version| &version.statement) {
                quotes.look_for(id, &texts_of(said));
                StoredTask::texts_of(said).iter().for_each(|text| quotes.look_for_text(text, in_hand_overs));
            }
        }
        Premise::Source(id) => {
            let Some(source) = reader.source(id)? else { return Ok(()) };
            quotes.look_for_id(&cursor_id(source.seq));
            let is_request = source.file.is_none() && source.state == SourceState::Superseded;
            let text = match source.body.value()["task"].as_str().filter(|_| is_request) {
                Some(task) => task.to_owned(),
                None => words_of(&source.body.text),
            };
            // One task or job does not quote another that is worded alike, nor anything a turn such as "go on".
            let is_goal = source.session_id.as_deref().is_some_and(|session| session.starts_with(TASK_PREFIX));
            let is_aside = source.file.is_some() && !source.is_file && content_words(&text).len() < 3;
            quotes.look_for_text(&text, |worth| in_hand_overs(worth) || !(is_goal || is_request || is_aside));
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
        let [holder, rival] = if is_repeat { [edge.from, edge.to] } else { [edge.to, edge.from] };
        (holder == *id).then_some(Premise::Record(rival))
    });
    Ok(rivals.collect())
}
