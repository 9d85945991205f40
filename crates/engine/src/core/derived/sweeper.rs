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

pub(crate) struct Sweep {
    pub store: Arc<Store>,
    pub indexes: Arc<Indexes>,
    pub mirrors: Arc<Mirrors>,
}

/// How far the erasures have been followed.
#[derive(Default)]
pub(crate) struct Swept {
    total: i64,
    spaces: HashMap<String, i64>,
}

impl Sweep {
    /// False if something is left for the next time.
    pub fn run(&self, swept: &mut Swept) -> Result<bool> {
        if self.store.read()?.sum_of_erasures()? == swept.total {
            return Ok(true);
        }
        let (erasures, mut is_done) = (self.store.read()?.erasures()?, true);
        for (space_id, seq) in &erasures {
            if swept.spaces.get(space_id) != Some(seq) {
                self.mirrors.close(space_id);
                match self.indexes.erase(space_id) {
                    true => drop(swept.spaces.insert(space_id.clone(), *seq)),
                    false => is_done = false,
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
    pub fn keep_up(self) -> Option<Worker<()>> {
        let mut swept = Swept::default();
        Worker::start(move |dropped| {
            while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                drop(self.run(&mut swept).inspect_err(|error| tracing::debug!("cannot follow erasures: {error}")));
            }
        })
    }
}
