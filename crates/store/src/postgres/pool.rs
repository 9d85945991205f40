//! A bounded pool of connections, each checked by its first use.

use std::sync::Arc;
use std::time::{Duration, Instant};

use keepsake_model::{Code, Error, Result};
use parking_lot::{Condvar, Mutex};

use super::connect::Connector;
use super::connection::Connection;
use crate::Cancellation;

const MAX_CONNECTIONS: usize = 16;
const POOL_WAIT: Duration = Duration::from_secs(30);

#[derive(Default)]
struct Connections {
    idle: Vec<Connection>,
    in_use: usize,
}

pub(super) struct Pool {
    connector: Result<Arc<Connector>>,
    connections: Mutex<Connections>,
    returned: Condvar,
}

/// The right to one connection.
pub(super) struct Lease<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
    /// The connection was idle, so the server may have closed it, or become a standby, since it was last used.
    is_untried: bool,
}

impl Pool {
    pub fn new(connector: Result<Connector>) -> Self {
        Self { connector: connector.map(Arc::new), connections: Mutex::default(), returned: Condvar::new() }
    }

    pub fn lease(&self, cancellation: &Cancellation) -> Result<Lease<'_>> {
        let mut connections = self.connections.lock();
        let deadline = Instant::now() + POOL_WAIT;
        while connections.in_use == MAX_CONNECTIONS {
            cancellation.check()?;
            if Instant::now() > deadline {
                return Err(Error::new(Code::StorageBusy, "every connection to PostgreSQL is in use"));
            }
            self.returned.wait_for(&mut connections, Cancellation::NOTICED_WITHIN);
        }
        connections.in_use += 1;
        let connection = connections.idle.pop();
        Ok(Lease { pool: self, is_untried: connection.is_some(), connection })
    }
}

impl Lease<'_> {
    pub fn connection(&self) -> Result<&Connection> {
        self.connection.as_ref().ok_or_else(|| Error::new(Code::StorageBusy, "the connection to PostgreSQL was lost"))
    }

    /// Runs `start`, which must be safe to repeat. If an idle connection proves unfit, a new one takes its place.
    pub fn start<T>(&mut self, start: impl Fn(&Connection) -> Result<T>) -> Result<T> {
        if let Some(connection) = &self.connection {
            let outcome = start(connection);
            let is_lost = outcome.as_ref().is_err_and(|error| error.code() == Code::StorageBusy);
            if !std::mem::take(&mut self.is_untried) || !(is_lost || connection.is_read_only()) {
                return outcome;
            }
            // The others have most likely met the same fate, and finding that out can take a timeout each.
            let others = std::mem::take(&mut self.pool.connections.lock().idle);
            others.iter().for_each(Connection::abandon);
            self.connection = None;
        }
        let connection = Connection::open(self.pool.connector.as_ref().map_err(Error::clone)?)?;
        start(self.connection.insert(connection))
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        // Any other is closed here, before the pool is locked.
        let reusable = self.connection.take().filter(|one| !one.is_broken() && !one.is_read_only());
        let mut connections = self.pool.connections.lock();
        connections.in_use -= 1;
        connections.idle.extend(reusable);
        self.pool.returned.notify_one();
    }
}
