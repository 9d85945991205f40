//! Search by meaning, which is optional. Whatever goes wrong here, a search still answers by words, and says so.

mod embedder;
mod model;

use std::cell::RefCell;
use std::sync::Arc;

use keepsake_embed::Quantised;
use keepsake_model::{Error, Result};
use keepsake_store::Transaction;
use serde::Serialize;

pub use model::Embeddings;

use crate::call::Context;
use crate::indexes::Indexes;
use crate::retrieval::Finder;
use crate::worker::Worker;
use crate::{Engine, Progress, Stage};
use embedder::{Embedder, STEP};
use model::Model;

/// How many texts a command embeds before it searches.
const COMMAND_SHARE: usize = 64;
/// A server embeds this few before it searches, so that a note is found as soon as it is saved. More wait their turn.
const SERVER_SHARE: usize = 8;

pub(crate) struct Meaning {
    background: Option<Worker<String>>,
    embedder: Arc<Embedder>,
}

impl Meaning {
    pub fn new(settings: Embeddings, indexes: Arc<Indexes>, is_long_lived: bool) -> Self {
        let embedder = Arc::new(Embedder { model: Model::new(settings), indexes });
        Self { background: is_long_lived.then(|| Arc::clone(&embedder).in_background()).flatten(), embedder }
    }

    /// Call when a space has new texts.
    pub fn wake(&self, space_id: &str) {
        self.background.iter().for_each(|background| background.send(space_id.to_owned()));
    }

    fn share(&self, waiting: usize) -> usize {
        match self.background {
            None => COMMAND_SHARE,
            Some(_) if waiting <= SERVER_SHARE => waiting,
            Some(_) => 0,
        }
    }
}

/// One question's vector, which is made once however many spaces are searched, and what kept it from full use.
#[derive(Default)]
pub(crate) struct Sense {
    vector: Option<Quantised>,
    degraded: RefCell<Vec<String>>,
}

impl Sense {
    fn note(&self, note: String) {
        let mut degraded = self.degraded.borrow_mut();
        if !degraded.contains(&note) {
            degraded.push(note);
        }
    }

    fn fail(&self, error: &Error) {
        self.note(format!("Searched by words alone: {}.", error.message()));
    }

    pub fn degraded(&self) -> Vec<String> {
        self.degraded.borrow().clone()
    }
}

impl Context<'_> {
    pub(crate) fn sense(&self, question: &str) -> Sense {
        let vector = self.engine.meaning.as_ref().map(|meaning| meaning.embedder.model.question(question));
        let sense = Sense { vector: vector.clone().and_then(Result::ok), ..Sense::default() };
        vector.into_iter().filter_map(Result::err).for_each(|error| sense.fail(&error));
        sense
    }

    /// As [`Context::search`], with a finder that ranks by meaning too.
    pub(crate) fn find<T>(&self, sense: &Sense, find: impl FnOnce(&Finder) -> Result<T>) -> Result<T> {
        let now = self.engine.now();
        let Some((meaning, vector)) = self.engine.meaning.as_ref().zip(sense.vector.as_ref()) else {
            return self.search(|reader, corpus| find(&Finder::new(reader, corpus, now)));
        };
        let (embedder, space) = (&meaning.embedder, self.own_space(&self.engine.store.read()?)?);
        let stepped = space.exists().then(|| embedder.step(&space.space.id, |waiting| meaning.share(waiting)));
        stepped.into_iter().filter_map(Result::err).for_each(|error| sense.note(format!("{}.", error.message())));

        let open = |transaction: &Transaction| self.own_space(transaction);
        self.engine.indexes.search(&open, &|done, total| self.report(Stage::Indexing, done, total), |log, corpus| {
            let space_id = &log.reader.space().id;
            let follow = |tag| corpus.follow_vectors(&self.engine.indexes.vector_file(space_id, tag), log);
            match embedder.model.tag().and_then(follow) {
                Ok(0) => {}
                Ok(waiting) => {
                    meaning.wake(space_id);
                    let advice =
                        if meaning.background.is_none() { "; `keepsake embeddings enable` finishes them" } else { "" };
                    sense.note(format!(
                        "Not embedded yet, so searched by words alone: {waiting} of {} texts{advice}.",
                        corpus.units()
                    ));
                }
                Err(error) => sense.fail(&error),
            }
            find(&Finder::new(&log.reader, corpus, now).with_meaning(vector.view()))
        })
    }
}

/// How much of a store is embedded, on this machine.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct EmbeddingStatus {
    /// None if the engine has no model.
    pub model: Option<String>,
    /// Notes, turns and passages.
    pub texts: usize,
    pub embedded: usize,
}

impl Engine {
    pub fn embedding_status(&self) -> Result<EmbeddingStatus> {
        let Some(Meaning { embedder, .. }) = &self.meaning else { return Ok(EmbeddingStatus::default()) };
        let mut status = EmbeddingStatus { model: Some(embedder.model.name().to_owned()), ..Default::default() };
        for space_id in self.active_spaces()? {
            let count = embedder.step(&space_id, |_| 0)?;
            status.texts += count.texts;
            status.embedded += count.texts - count.waiting;
        }
        Ok(status)
    }

    /// Embeds every text that has no vector yet, and removes other models' vectors: with no model, all of them.
    /// If it is interrupted, the next call goes on from there.
    pub fn update_embeddings(&self, progress: &(dyn Fn(Progress) + Sync)) -> Result<EmbeddingStatus> {
        let embedder = self.meaning.as_ref().map(|meaning| &meaning.embedder);
        let (status, tag) = (self.embedding_status()?, embedder.map(|embedder| embedder.model.tag()).transpose()?);
        let (mut done, total) = (0, (status.texts - status.embedded) as u64);
        for space_id in self.active_spaces()? {
            self.indexes.locked(&space_id, |lock, _| lock.delete_vectors(tag))?;
            // Bounded, since others may go on writing.
            for _ in 0..status.texts / STEP + 8 {
                let count = embedder.map(|embedder| embedder.step(&space_id, |_| STEP)).transpose()?;
                let Some(count) = count.filter(|count| count.waiting > 0) else { break };
                done = total.min(done + count.waiting.min(STEP) as u64);
                progress(Progress { stage: Stage::Embedding, done, total });
            }
        }
        self.embedding_status()
    }

    fn active_spaces(&self) -> Result<Vec<String>> {
        self.store.read()?.active_spaces()
    }

    /// What, beside the software and the evidence, decides a ranking.
    pub(crate) fn ranking_policy(&self) -> &str {
        self.meaning.as_ref().map_or("", |meaning| meaning.embedder.model.tag().unwrap_or("broken"))
    }
}
