//! Sleeping until something may have changed.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Other processes cannot wake us, so their writes are looked for this often.
const LOOK_AGAIN: Duration = Duration::from_millis(200);
/// On a busy store every commit wakes every waiter. This bounds how often each one looks.
const SHORTEST_SLEEP: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Waiters {
    state: Mutex<WaitState>,
    changed: Condvar,
}

#[derive(Default)]
struct WaitState {
    commits: u64,
    has_stopped: bool,
}

impl Waiters {
    /// Read this before looking, so that a commit made during the look is not slept through.
    pub fn commits(&self) -> u64 {
        self.state.lock().commits
    }

    pub fn wake(&self) {
        self.state.lock().commits += 1;
        self.changed.notify_all();
    }

    pub fn stop(&self) {
        self.state.lock().has_stopped = true;
        self.changed.notify_all();
    }

    /// Whether it is worth looking again.
    pub fn wait(&self, seen: u64, deadline: Instant) -> bool {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return false };
        std::thread::sleep(left.min(SHORTEST_SLEEP));
        let mut state = self.state.lock();
        let until = deadline.min(Instant::now() + LOOK_AGAIN);
        self.changed.wait_while_until(&mut state, |state| state.commits == seen && !state.has_stopped, until);
        !state.has_stopped
    }
}
