//! Following other processes' erasures, so that forgotten text leaves this one's files and memory too.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use keepsake_model::Result;
use keepsake_store::Store;

use super::indexes::Indexes;
use super::mirror::Mirrors;
use crate::support::worker::Worker;

const INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Sweeper {
    pub store: Arc<Store>,
    pub indexes: Arc<Indexes>,
    pub mirrors: Arc<Mirrors>,
}

/// How far the erasures have been followed.
#[derive(Default)]
pub(crate) struct SweepProgress {
    total: i64,
    spaces: HashMap<String, i64>,
}

impl Sweeper {
    /// False if something is left for the next time.
    pub fn run(&self, swept: &mut SweepProgress) -> Result<bool> {
        if self.store.read()?.sum_of_erasures()? == swept.total {
            return Ok(true);
        }
        let erasures = self.store.read()?.erasures()?;
        let mut is_done = true;
        for (space_id, seq) in &erasures {
            if swept.spaces.get(space_id) != Some(seq) {
                self.mirrors.close(space_id);
                if self.indexes.erase(space_id) {
                    swept.spaces.insert(space_id.clone(), *seq);
                } else {
                    is_done = false;
                }
            }
        }
        is_done &= self.store.scrub()?;
        if is_done {
            swept.total = erasures.iter().map(|(_, seq)| seq).sum();
        }
        Ok(is_done)
    }

    /// Sweeps every second, until the worker is dropped.
    pub fn in_background(self) -> Option<Worker<()>> {
        let mut swept = SweepProgress::default();
        Worker::start(move |dropped| {
            while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if let Err(error) = self.run(&mut swept) {
                    tracing::debug!("cannot follow erasures: {error}");
                }
            }
        })
    }
}
