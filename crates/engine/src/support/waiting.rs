//! Sleeping until something may have changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Other processes cannot wake us, so their writes are looked for this often.
const LOOK_AGAIN: Duration = Duration::from_millis(200);
/// On a busy store every commit wakes waiters. This bounds how often each one looks.
const SHORTEST_SLEEP: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Waiters {
    commits: Mutex<u64>,
    changed: Condvar,
    has_stopped: AtomicBool,
    /// A lock for each principal, held by the one waiter of theirs that is looking.
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

impl Waiters {
    /// Read this before looking, so that a commit made during the look is not slept through.
    pub fn commits(&self) -> u64 {
        *self.commits.lock()
    }

    pub fn wake(&self) {
        *self.commits.lock() += 1;
        self.changed.notify_all();
    }

    pub fn stop(&self) {
        self.has_stopped.store(true, SeqCst);
        self.wake();
    }

    /// However many waiters a principal has, they look one at a time, and so take one core and one connection.
    pub fn in_turn<T>(&self, principal: &str, look: impl FnOnce() -> T) -> T {
        let turn = Arc::clone(self.turns.lock().entry(principal.to_owned()).or_default());
        let _held = turn.lock();
        look()
    }

    /// Whether it is worth looking again.
    pub fn wait(&self, seen: u64, deadline: Instant) -> bool {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return false };
        std::thread::sleep(left.min(SHORTEST_SLEEP));
        let until = deadline.min(Instant::now() + LOOK_AGAIN);
        self.changed.wait_while_until(&mut self.commits.lock(), |commits| *commits == seen, until);
        !self.has_stopped.load(SeqCst)
    }
}
