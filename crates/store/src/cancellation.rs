//! Giving up a wait whose caller has gone.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use keepsake_model::{Code, Error, Result};

/// Ends waits, never work: a write that has its lock goes on to commit.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub(crate) const NOTICED_WITHIN: Duration = Duration::from_millis(100);

    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Relaxed) { Err(Error::new(Code::StorageBusy, "the caller has gone")) } else { Ok(()) }
    }
}
