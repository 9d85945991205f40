//! Working through a space's backlog of texts that have no vector.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use keepsake_model::{Code, Result};

use super::model::{EmbeddingModel, RETRY_AFTER};
use crate::core::derived::indexes::Indexes;
use crate::support::worker::Worker;

/// Texts between saves, which is the most that an interruption loses.
pub(super) const STEP: usize = 128;
/// A short step lets the process stop promptly.
const BACKGROUND_STEP: usize = STEP / 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub(super) struct Embedder {
    pub model: EmbeddingModel,
    pub indexes: Arc<Indexes>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct BacklogSize {
    pub texts: usize,
    pub waiting: usize,
}

impl Embedder {
    /// Embeds as many as `share` says, given how many wait. Returns the count as it stood before.
    pub fn step(&self, space_id: &str, share: impl Fn(usize) -> usize) -> Result<BacklogSize> {
        let file = self.indexes.vector_file(space_id, self.model.tag()?);
        let (count, backlog) = self.indexes.search_log(space_id, |log, corpus| {
            let count = BacklogSize { texts: corpus.units(), waiting: corpus.follow_vectors(&file, log)? };
            Ok((count, corpus.backlog(&file, log, share(count.waiting))?))
        })?;
        if !backlog.texts.is_empty() {
            // No lock or connection is held while the model works.
            let background = self.model.background()?;
            let vectors = self.model.texts(&backlog.texts)?;
            self.indexes.locked(space_id, |lock, log| backlog.save(lock, log, background.view(), &vectors))?;
        }
        Ok(count)
    }

    /// Embeds the spaces that it is sent, a step of each in turn, until the worker is dropped.
    pub fn in_background(self: Arc<Self>) -> Option<Worker<String>> {
        Worker::start(move |requests| self.serve(&requests))
    }

    /// When the model fails, it pauses for longer each time, and then goes on where it was.
    fn serve(&self, requests: &Receiver<String>) {
        let mut queue = VecDeque::new();
        let mut resumes_at = Instant::now();
        let mut pause = RETRY_AFTER;
        loop {
            let next = if queue.is_empty() {
                requests.recv().map_err(Into::into)
            } else {
                requests.recv_timeout(resumes_at.saturating_duration_since(Instant::now()))
            };
            match next {
                Ok(space_id) => {
                    if !queue.contains(&space_id) {
                        queue.push_back(space_id);
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    let Some(space_id) = queue.pop_front() else { continue };
                    match self.step(&space_id, |_| BACKGROUND_STEP) {
                        Ok(count) => {
                            pause = RETRY_AFTER;
                            queue.extend((count.waiting > BACKGROUND_STEP).then_some(space_id));
                        }
                        Err(error) if error.code() == Code::ModelFailed => {
                            tracing::warn!("cannot embed: {error}; trying again in {} s", pause.as_secs());
                            resumes_at = Instant::now() + pause;
                            pause = LONGEST_PAUSE.min(pause * 2);
                            queue.push_back(space_id);
                        }
                        Err(error) => tracing::debug!("cannot embed: {error}"),
                    }
                }
            }
        }
    }
}
