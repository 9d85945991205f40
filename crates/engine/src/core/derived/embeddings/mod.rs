//! Search by meaning, which is optional. Whatever goes wrong here, a search still answers by words, and says so.

mod embedder;
mod model;
mod query;

pub use model::Embeddings;
pub(crate) use query::QueryEmbedding;

use std::sync::Arc;

use keepsake_model::Result;
use serde::Serialize;

use super::indexes::Indexes;
use crate::core::call::{Progress, Stage};
use crate::core::engine::Engine;
use crate::support::worker::Worker;
use embedder::{Embedder, STEP};
use model::Model;

/// How many texts a command embeds before it searches.
const COMMAND_SHARE: usize = 64;
/// A server embeds this few before it searches, so that a note is found as soon as it is saved. More wait their turn.
const SERVER_SHARE: usize = 8;

pub(crate) struct SemanticSearch {
    background: Option<Worker<String>>,
    embedder: Arc<Embedder>,
}

impl SemanticSearch {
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
        let Some(SemanticSearch { embedder, .. }) = &self.semantic_search else {
            return Ok(EmbeddingStatus::default());
        };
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
        let embedder = self.semantic_search.as_ref().map(|search| &search.embedder);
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
        self.semantic_search.as_ref().map_or("", |search| search.embedder.model.tag().unwrap_or("broken"))
    }
}
