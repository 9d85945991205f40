//! PostgreSQL: a bounded pool, snapshots for reads, and a lock for each space that is written.

mod connect;
mod values;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use keepsake_model::{Code, Error, Result};
use parking_lot::{Condvar, Mutex};
use postgres::fallible_iterator::FallibleIterator;
use postgres::{Client, SimpleQueryMessage, Statement};

use crate::migrations::{self, Dialect, FORMAT};
use crate::sql::{Access, Backend, Row, Session, Value, params};
use connect::Connector;
use values::Fetched;

const MOST_CONNECTIONS: usize = 16;
const POOL_WAIT: Duration = Duration::from_secs(30);
const CACHED_STATEMENTS: usize = 256;
const DIALECT: Dialect = Dialect {
    key: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    text: "TEXT COLLATE \"C\"",
    bytes: "BYTEA",
    clustered: "",
};
/// Every statement has an index. A plan made for a new space's own key would expect no rows, and take any index at all.
const SETTINGS: &str =
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET plan_cache_mode = force_generic_plan;
    SET jit = off; SET lock_timeout = '120s'";
/// A plan made while a table was small can scan a whole space, so a statement is planned again after this many uses.
const USES_OF_A_PLAN: usize = 500;

struct Connection {
    client: Client,
    /// With the number of times that each has been used.
    statements: HashMap<String, (Statement, usize)>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Connection>,
    lent: usize,
}

pub(crate) struct Postgres {
    connector: Result<Connector>,
    pool: Mutex<Pool>,
    returned: Condvar,
    is_migrated: AtomicBool,
}

impl Postgres {
    pub fn new(url: &str) -> Self {
        Self {
            connector: Connector::new(url),
            pool: Mutex::default(),
            returned: Condvar::new(),
            is_migrated: false.into(),
        }
    }

    /// Also says whether the connection was idle, in which case the server may have closed it since.
    fn borrow(&self) -> Result<(PostgresSession<'_>, bool)> {
        let (mut pool, deadline) = (self.pool.lock(), Instant::now() + POOL_WAIT);
        while pool.lent == MOST_CONNECTIONS {
            if self.returned.wait_until(&mut pool, deadline).timed_out() {
                return Err(Error::new(Code::StorageBusy, "every connection to PostgreSQL is in use"));
            }
        }
        pool.lent += 1;
        let idle = pool.idle.pop();
        drop(pool);
        let was_idle = idle.is_some();
        let session = PostgresSession { backend: self, connection: RefCell::new(idle), has_ended: false };
        if !was_idle {
            let client = self.connector.as_ref().map_err(Error::clone)?.connect()?;
            session.connection.replace(Some(Connection { client, statements: HashMap::new() }));
            session.script(SETTINGS)?;
        }
        Ok((session, was_idle))
    }

    /// None if there is no store yet and `access` may not create one.
    fn start<'a>(&self, session: PostgresSession<'a>, access: Access) -> Result<Option<PostgresSession<'a>>> {
        if !self.is_migrated.load(Ordering::Relaxed) {
            match session.format()? {
                0 if access == Access::Read => return Ok(None),
                FORMAT => {}
                _ => session.migrate()?,
            }
            self.is_migrated.store(true, Ordering::Relaxed);
        }
        let mode = if access == Access::Read { "REPEATABLE READ READ ONLY" } else { "READ COMMITTED" };
        // A newer Keepsake may have migrated the store since the last transaction.
        migrations::check_not_newer(
            session.script(&format!("BEGIN ISOLATION LEVEL {mode}; SELECT format FROM keepsake"))?,
        )?;
        Ok(Some(session))
    }
}

impl Backend for Postgres {
    fn begin(&self, access: Access) -> Result<Box<dyn Session + '_>> {
        loop {
            let (session, was_idle) = self.borrow()?;
            match self.start(session, access) {
                Ok(Some(session)) => return Ok(Box::new(session)),
                Ok(None) => return crate::sqlite::empty_store(),
                Err(error) if was_idle && error.code() == Code::StorageBusy => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Deleted rows stay in the server's files until it vacuums them, which is the operator's to arrange.
    fn scrub(&self) -> Result<bool> {
        Ok(true)
    }
}

struct PostgresSession<'a> {
    backend: &'a Postgres,
    /// None only before it has connected.
    connection: RefCell<Option<Connection>>,
    has_ended: bool,
}

impl PostgresSession<'_> {
    fn with<T>(&self, run: impl FnOnce(&mut Connection) -> std::result::Result<T, postgres::Error>) -> Result<T> {
        let mut connection = self.connection.borrow_mut();
        run(connection.as_mut().ok_or_else(|| Error::new(Code::Internal, "there is no connection"))?)
            .map_err(|error| convert(&error))
    }

    /// Runs several statements in one round trip. Returns the last number that they select, or 0.
    fn script(&self, sql: &str) -> Result<usize> {
        let messages = self.with(|connection| connection.client.simple_query(sql))?;
        let number = |message: &SimpleQueryMessage| match message {
            SimpleQueryMessage::Row(row) => row.try_get(0).ok()??.parse().ok(),
            _ => None,
        };
        Ok(messages.iter().rev().find_map(number).unwrap_or(0))
    }

    /// The store's format, or 0 if there is none yet.
    fn format(&self) -> Result<usize> {
        // Unlike `to_regclass`, this reads the catalogue afresh after a wait for the lock.
        let exists = "SELECT count(*) FROM pg_tables WHERE tablename = 'keepsake' AND schemaname = current_schema()";
        let format = if self.script(exists)? == 0 { 0 } else { self.script("SELECT format FROM keepsake")? };
        migrations::check_not_newer(format).map(|()| format)
    }

    /// Of servers that start together, one migrates, and the others wait and then find nothing to do.
    fn migrate(&self) -> Result<()> {
        self.script("BEGIN ISOLATION LEVEL READ COMMITTED")?;
        self.lock("migration")?;
        let format = self.format()?;
        let marker = if format == 0 {
            "CREATE TABLE keepsake (format BIGINT NOT NULL); INSERT INTO keepsake VALUES (0);"
        } else {
            ""
        };
        let script = migrations::script(format, &DIALECT);
        self.script(&format!("{marker} {script} UPDATE keepsake SET format = {FORMAT}; COMMIT")).map(drop)
    }
}

impl Connection {
    fn prepare(&mut self, sql: &str) -> std::result::Result<Statement, postgres::Error> {
        if let Some((statement, uses @ ..USES_OF_A_PLAN)) = self.statements.get_mut(sql) {
            *uses += 1;
            return Ok(statement.clone());
        }
        if self.statements.len() == CACHED_STATEMENTS {
            self.statements.clear();
        }
        let statement = self.client.prepare(&sql.replace('?', "$"))?;
        self.statements.insert(sql.to_owned(), (statement.clone(), 1));
        Ok(statement)
    }
}

impl Session for PostgresSession<'_> {
    fn execute(&self, sql: &str, params: &[Value]) -> Result<usize> {
        self.with(|connection| {
            let statement = connection.prepare(sql)?;
            let mut rows = connection.client.query_raw(&statement, params)?;
            while rows.next()?.is_some() {}
            Ok(rows.rows_affected().unwrap_or(0) as usize)
        })
    }

    /// The rows are all fetched first, because `visit` may run statements of its own.
    fn each(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(&mut Row) -> Result<()>) -> Result<()> {
        let rows: Vec<postgres::Row> = self.with(|connection| {
            let statement = connection.prepare(sql)?;
            connection.client.query_raw(&statement, params)?.collect()
        })?;
        rows.into_iter().try_for_each(|row| visit(&mut Row::new(&Fetched::new(&row)?)))
    }

    fn lock(&self, name: &str) -> Result<()> {
        self.execute("SELECT pg_advisory_xact_lock(hashtextextended(?1, 0))", params![name]).map(drop)
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        // After a failed statement, a bare COMMIT would roll back and still report success.
        self.script("SELECT 1; COMMIT")?;
        self.has_ended = true;
        Ok(())
    }
}

impl Drop for PostgresSession<'_> {
    fn drop(&mut self) {
        let is_reusable = self.has_ended || self.script("ROLLBACK").is_ok();
        let connection = self.connection.take().filter(|_| is_reusable);
        let mut pool = self.backend.pool.lock();
        pool.lent -= 1;
        pool.idle.extend(connection);
        self.backend.returned.notify_one();
    }
}

/// Only the server's primary message is passed on: its detail can quote a row.
fn convert(error: &postgres::Error) -> Error {
    let Some(refusal) = error.as_db_error() else {
        let cause = std::error::Error::source(error).map(|cause| format!(": {cause}")).unwrap_or_default();
        return Error::new(Code::StorageBusy, format!("cannot reach PostgreSQL: {error}{cause}"))
            .with_next("Check that the server is running and that the URL is right, then retry with the same key.");
    };
    let (state, message) = (refusal.code().code(), format!("PostgreSQL refused: {}", refusal.message()));
    match (state, state.get(..2).unwrap_or_default()) {
        ("53100", _) => Error::new(Code::StorageFull, message),
        ("54000", _) => Error::new(Code::TooLarge, message),
        ("55P03", _) | (_, "08" | "40" | "53" | "57") => Error::new(Code::StorageBusy, message),
        ("42501" | "42P07" | "25006", _) | (_, "28" | "3D" | "3F") => Error::new(Code::StorageFailed, message)
            .with_next("Give Keepsake a database or schema of its own, and a user who may create tables in it."),
        _ => Error::new(Code::Internal, format!("PostgreSQL refused a statement, with state {state}")),
    }
}
