//! Working through a space's backlog of texts that have no vector.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};

use keepsake_model::Result;

use super::model::Model;
use crate::core::derived::indexes::Indexes;
use crate::support::worker::Worker;

/// Texts between saves, which is the most that an interruption loses.
pub(super) const STEP: usize = 128;

pub(super) struct Embedder {
    pub model: Model,
    pub indexes: Arc<Indexes>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub texts: usize,
    pub waiting: usize,
}

impl Embedder {
    /// Embeds as many as `share` says, given how many wait. Returns the count as it stood before.
    pub fn step(&self, space_id: &str, share: impl Fn(usize) -> usize) -> Result<Count> {
        let file = self.indexes.vector_file(space_id, self.model.tag()?);
        let (count, backlog) = self.indexes.search_log(space_id, |log, corpus| {
            let count = Count { texts: corpus.units(), waiting: corpus.follow_vectors(&file, log)? };
            Ok((count, corpus.backlog(&file, log, share(count.waiting))?))
        })?;
        if !backlog.texts.is_empty() {
            // No lock or connection is held while the model works.
            let (background, vectors) = (self.model.background()?, self.model.texts(&backlog.texts)?);
            self.indexes.locked(space_id, |lock, log| backlog.save(lock, log, background.view(), &vectors))?;
        }
        Ok(count)
    }

    /// Embeds the spaces that it is sent, a step of each in turn, until the worker is dropped.
    pub fn in_background(self: Arc<Self>) -> Option<Worker<String>> {
        Worker::<String>::start(move |told| {
            let mut queue = VecDeque::new();
            loop {
                let next = if queue.is_empty() { told.recv().map_err(Into::into) } else { told.try_recv() };
                match next {
                    Ok(space_id) => queue.extend((!queue.contains(&space_id)).then_some(space_id)),
                    Err(mpsc::TryRecvError::Disconnected) => return,
                    Err(mpsc::TryRecvError::Empty) => queue.pop_front().into_iter().for_each(|space_id| {
                        // A short step lets the process stop promptly.
                        match self.step(&space_id, |_| STEP / 4) {
                            Ok(count) => queue.extend((count.waiting > STEP / 4).then_some(space_id)),
                            Err(error) => tracing::debug!("cannot embed: {error}"),
                        }
                    }),
                }
            }
        })
    }
}
