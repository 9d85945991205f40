//! One connection: sending statements, and waiting for their answers only while the server is at work.
//!
//! Behind a transaction pooler each transaction may get another session, which other clients use too. So only a direct
//! connection keeps anything in its session: settings, and prepared statements.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join;
use futures_util::{FutureExt, TryStreamExt};
use keepsake_model::{Error, Result};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_postgres::types::Type;
use tokio_postgres::{Row, RowStream, SimpleQueryMessage, Statement};

use super::connect::{Connector, IS_READ_ONLY, Login};
use super::errors::{convert, unreachable};
use crate::Cancellation;
use crate::sql::SqlValue;

const CACHED_STATEMENTS: usize = 256;
/// A plan made while a table was small can scan a whole space, so a statement is planned again after this many uses.
const MAX_PLAN_USES: usize = 500;
/// Every statement has an index. A plan made for a new space's own key would expect no rows, and take any index at all.
const SETTINGS: [(&str, &str); 5] = [
    ("enable_seqscan", "off"),
    ("enable_bitmapscan", "off"),
    ("plan_cache_mode", "force_generic_plan"),
    ("jit", "off"),
    ("lock_timeout", "120s"),
];
/// Even for a server that says it is at work, such as one whose commits wait for a standby that has gone.
const LONGEST_STATEMENT: Duration = Duration::from_secs(600);
const SLOWEST_BYTES_A_SECOND: u64 = 50_000;
const MOMENT: Duration = Duration::from_millis(500);

type Answer<T> = std::result::Result<T, tokio_postgres::Error>;

/// What a statement gave.
#[derive(Default)]
pub(super) struct Outcome {
    pub rows: Vec<Row>,
    pub changed: usize,
}

pub(super) struct Connection {
    connector: Arc<Connector>,
    login: Login,
    /// After `login`, so that the client has gone when this is dropped.
    driver: Driver,
    /// What each transaction starts with, where the session cannot keep it.
    settings: String,
    /// With the number of times that each has been used. One is prepared when it is used a second time.
    statements: RefCell<HashMap<String, (Option<Statement>, usize)>>,
    /// The server's process, once a transaction has begun.
    process: Cell<Option<i64>>,
    is_read_only: Cell<bool>,
}

/// The runtime that moves one connection's bytes, whenever a caller waits on it.
struct Driver {
    /// Taken only on drop.
    runtime: Option<Runtime>,
    task: Option<JoinHandle<()>>,
    is_broken: Cell<bool>,
}

impl Connection {
    pub fn open(connector: &Arc<Connector>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(unreachable)?;
        let login = runtime.block_on(connector.connect());
        let mut driver = Driver { runtime: Some(runtime), task: None, is_broken: Cell::default() };
        let mut login = login?;
        driver.task = login.task.take();
        let search_path = connector.search_path.as_deref().map(|path| ("search_path", path));
        let set = |(name, value): (&str, &str)| {
            format!(
                "set_config('{name}', E'{}', {})",
                value.replace('\\', "\\\\").replace('\'', "''"),
                !login.is_direct
            )
        };
        let settings: Vec<String> = SETTINGS.into_iter().chain(search_path).map(set).collect();
        let mut connection = Self {
            connector: Arc::clone(connector),
            is_read_only: login.is_read_only.into(),
            login,
            driver,
            settings: format!("SELECT {};", settings.join(", ")),
            statements: RefCell::default(),
            process: Cell::default(),
        };
        if connection.login.is_direct {
            let settings = std::mem::take(&mut connection.settings);
            connection.script(&settings)?;
        }
        Ok(connection)
    }

    pub fn is_read_only(&self) -> bool {
        self.is_read_only.get()
    }

    pub fn is_broken(&self) -> bool {
        self.driver.is_broken.get() || self.login.client.is_closed()
    }

    /// Nothing more is sent on it, or waited for.
    pub fn abandon(&self) {
        self.driver.is_broken.set(true);
    }

    /// Begins a transaction, and returns the number that `select` gives. `first` is run in the same round trip.
    pub fn begin(&self, mode: &str, select: &str, first: Option<(&str, &[SqlValue])>) -> Result<(usize, Outcome)> {
        let settings = &self.settings;
        let script =
            format!("BEGIN ISOLATION LEVEL {mode}; {settings} SELECT ({select}), pg_backend_pid(), {IS_READ_ONLY}");
        self.process.set(None);
        let begin = async {
            let cells = last_row(&self.login.client.simple_query(&script).await?);
            self.process.set(cells.get(1).and_then(|cell| cell.parse().ok()));
            self.is_read_only.set(cells.get(2).is_some_and(|cell| cell == "t"));
            Ok(first_number(&cells))
        };
        match first {
            Some((sql, params)) => self.wait(try_join(begin, self.fetch(sql, params)), 0, None),
            None => Ok((self.wait(begin, 0, None)?, Outcome::default())),
        }
    }

    /// Runs several statements in one round trip. Returns the last number that they select, or 0.
    pub fn script(&self, sql: &str) -> Result<usize> {
        Ok(first_number(&last_row(&self.wait(self.login.client.simple_query(sql), 0, None)?)))
    }

    pub fn query(&self, sql: &str, params: &[SqlValue], cancellation: Option<&Cancellation>) -> Result<Outcome> {
        let bytes = params.iter().map(|value| if let SqlValue::Text(text) = value { text.len() } else { 0 }).sum();
        self.wait(self.fetch(sql, params), bytes, cancellation)
    }

    pub fn stream(&self, sql: &str, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut rows = pin!(self.wait(self.send(sql, &[]), 0, None)?);
        while let Some(row) = self.wait(rows.try_next(), 0, None)? {
            visit(&row)?;
        }
        Ok(())
    }

    /// Ends a transaction that only read. Nothing depends on the answer, so where that is safe it is not waited for.
    pub fn end_read(&self) -> Result<()> {
        if !self.login.is_direct {
            return self.script("ROLLBACK").map(drop);
        }
        let send = async {
            self.login.client.batch_execute("ROLLBACK").now_or_never().transpose()?;
            tokio::task::yield_now().await;
            Ok(())
        };
        self.wait(send, 0, None)
    }

    async fn fetch(&self, sql: &str, params: &[SqlValue<'_>]) -> Answer<Outcome> {
        let mut stream = pin!(self.send(sql, params).await?);
        let mut rows = Vec::new();
        while let Some(row) = stream.try_next().await? {
            rows.push(row);
        }
        Ok(Outcome { rows, changed: stream.rows_affected().unwrap_or(0) as usize })
    }

    async fn send(&self, sql: &str, params: &[SqlValue<'_>]) -> Answer<RowStream> {
        let client = &self.login.client;
        let statement = match self.count_use(sql) {
            (Some(statement), _) => statement,
            (None, true) => {
                let statement = client.prepare(&sql.replace('?', "$")).await?;
                self.statements.borrow_mut().insert(sql.to_owned(), (Some(statement.clone()), 1));
                statement
            }
            (None, false) => {
                let untyped = params.iter().map(|value| (value, Type::UNKNOWN));
                return client.query_typed_raw(&sql.replace('?', "$"), untyped).await;
            }
        };
        client.query_raw(&statement, params).await
    }

    /// The prepared statement, if there is one, and whether there should be.
    fn count_use(&self, sql: &str) -> (Option<Statement>, bool) {
        let mut statements = self.statements.borrow_mut();
        if let Some((statement, uses)) = statements.get_mut(sql) {
            *uses += 1;
            return (statement.clone().filter(|_| *uses <= MAX_PLAN_USES), true);
        }
        if statements.len() == CACHED_STATEMENTS {
            statements.clear();
        }
        if self.login.is_direct {
            statements.insert(sql.to_owned(), (None, 1));
        }
        (None, false)
    }

    /// `bytes` is about how much the request sends. A wait that is given up breaks the connection.
    fn wait<T>(
        &self,
        answer: impl Future<Output = Answer<T>>,
        bytes: usize,
        cancellation: Option<&Cancellation>,
    ) -> Result<T> {
        let Some(runtime) = self.driver.runtime.as_ref().filter(|_| !self.driver.is_broken.get()) else {
            return Err(unreachable("the connection was lost"));
        };
        runtime.block_on(async {
            let reason = tokio::select! {
                biased;
                answer = answer => return answer.map_err(|error| convert(&error)),
                reason = self.silence(bytes) => reason,
                reason = cancelled(cancellation) => {
                    // If this fails too, the server's own `lock_timeout` ends the wait.
                    let _ = self.connector.cancel(self.login.host, self.login.client.cancel_token()).await;
                    reason
                }
            };
            self.abandon();
            Err(reason)
        })
    }

    /// Returns once the server has neither answered nor shown that it is at work.
    async fn silence(&self, bytes: usize) -> Error {
        let started = Instant::now();
        let patience = self.connector.timeout;
        sleep(patience + Duration::from_secs(bytes as u64 / SLOWEST_BYTES_A_SECOND)).await;
        while let Some(process) = self.process.get()
            && started.elapsed() < LONGEST_STATEMENT
            && self.connector.is_working(self.login.host, process).await
        {
            sleep(patience).await;
        }
        // It may have finished just now, with the answer on its way.
        sleep(MOMENT).await;
        unreachable(format_args!("it has not answered for {} seconds", started.elapsed().as_secs()))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        // The task ends by saying goodbye. Hanging up without that fills the server's log.
        if let Some(task) = self.task.take().filter(|_| !self.is_broken.get()) {
            runtime.block_on(async { drop(timeout(MOMENT, task).await) });
        }
        // Dropping it would wait for any look-up of a host's name.
        runtime.shutdown_background();
    }
}

async fn cancelled(cancellation: Option<&Cancellation>) -> Error {
    let Some(cancellation) = cancellation else { return std::future::pending().await };
    loop {
        sleep(Cancellation::NOTICED_WITHIN).await;
        if let Err(error) = cancellation.check() {
            return error;
        }
    }
}

fn last_row(messages: &[SimpleQueryMessage]) -> Vec<String> {
    for message in messages.iter().rev() {
        if let SimpleQueryMessage::Row(row) = message {
            return (0..row.len()).map(|at| row.try_get(at).ok().flatten().unwrap_or_default().to_owned()).collect();
        }
    }
    Vec::new()
}

fn first_number(cells: &[String]) -> usize {
    cells.first().and_then(|cell| cell.parse().ok()).unwrap_or(0)
}
