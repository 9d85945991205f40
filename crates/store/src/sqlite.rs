//! SQLite: WAL, `synchronous=FULL`, and any number of processes on one file.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use keepsake_model::{Code, Error, Result};
use parking_lot::{Mutex, MutexGuard};
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, params_from_iter};

use crate::Cancellation;
use crate::migrations::{self, Dialect, FORMAT};
use crate::sql::{Access, Backend, RawRow, SqlConnection, SqlRow, SqlValue, damaged};

/// "KEEP", in the file's header.
const APPLICATION_ID: i64 = 0x4B45_4550;
/// Long enough to outwait a write that cannot give way, such as the erasure of a large space.
const LOCK_WAIT: Duration = Duration::from_secs(120);
/// How often a writer asks for a lock that another process holds. SQLite's own wait slows down, and would miss its turn.
const ASK_AGAIN: Duration = Duration::from_millis(2);
/// How long a bulk write leaves the lock free.
const GAP: Duration = Duration::from_millis(8);
const SCRUB_WAIT: Duration = Duration::from_secs(2);
const CHECK_TIME: Duration = Duration::from_secs(4);
const PAGE_BYTES: u64 = 4096;
const IDLE_CONNECTIONS: usize = 32;
const DIALECT: Dialect =
    Dialect { key: "INTEGER PRIMARY KEY AUTOINCREMENT", text: "TEXT", bytes: "BLOB", clustered: "WITHOUT ROWID" };

#[derive(Default)]
struct IdleConnections(Mutex<Vec<Connection>>);

impl IdleConnections {
    fn take(&self) -> Option<Connection> {
        self.0.lock().pop()
    }

    fn give_back(&self, connection: Connection) {
        let mut idle = self.0.lock();
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(connection);
        }
    }
}

pub(crate) struct Sqlite {
    path: PathBuf,
    idle: IdleConnections,
    /// Threads queue here, because SQLite's own wait polls and is not fair.
    write_lock: Mutex<()>,
}

impl Sqlite {
    pub fn new(path: PathBuf) -> Self {
        Self { path, idle: IdleConnections::default(), write_lock: Mutex::default() }
    }

    /// None if there is no store yet and `access` may not create one.
    fn connection(&self, access: Access) -> Result<Option<Connection>> {
        if let Some(connection) = self.idle.take() {
            return Ok(Some(connection));
        }
        self.open(access).map_err(|error| error.at(self.path.display()))
    }

    fn open(&self, access: Access) -> Result<Option<Connection>> {
        if !self.path.try_exists().map_err(io_error)? {
            if access != Access::Write {
                return Ok(None);
            }
            create_private(&self.path).map_err(io_error)?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&self.path, flags).map_err(convert)?;
        connection.busy_timeout(LOCK_WAIT).map_err(convert)?;
        connection.set_prepared_statement_cache_capacity(96);
        let format = format(&connection)?;
        if format == 0 && access != Access::Write {
            return Ok(None);
        }
        // fullfsync makes FULL mean what it says on macOS, and does nothing elsewhere.
        let settings = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
            PRAGMA journal_size_limit = 33554432; PRAGMA temp_store = MEMORY;";
        connection.execute_batch(settings).map_err(convert)?;
        if format < FORMAT {
            migrate(&connection)?;
        }
        Ok(Some(connection))
    }
}

impl Backend for Sqlite {
    fn begin(&self, access: Access, cancellation: &Cancellation) -> Result<Box<dyn SqlConnection + '_>> {
        let deadline = Instant::now() + LOCK_WAIT;
        let mut write_guard = None;
        while access != Access::Read && write_guard.is_none() {
            keep_waiting(deadline, cancellation)?;
            write_guard = self.write_lock.try_lock_for(Cancellation::NOTICED_WITHIN);
        }
        let Some(connection) = self.connection(access)? else { return empty_store() };
        let transaction = SqliteConnection {
            connection: Some(connection),
            idle: &self.idle,
            write_guard: write_guard.into(),
            cancellation: cancellation.clone(),
        };
        if access == Access::Read {
            transaction.execute("BEGIN", &[])?;
        } else {
            transaction.begin_writing(deadline)?;
        }
        // A newer Keepsake may have migrated the store since this connection was opened.
        migrations::check_not_newer((&transaction as &dyn SqlConnection).scalar("PRAGMA user_version", &[])?)?;
        Ok(Box::new(transaction))
    }

    fn examine(&self) -> Result<&'static str> {
        let Some(connection) = self.connection(Access::Read)? else {
            let nearest = self.path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(Path::new("."));
            tempfile::tempfile_in(nearest).map_err(|error| io_error(error).at(nearest.display()))?;
            return Ok("There is no store yet; the first write creates it.");
        };
        connection.busy_timeout(SCRUB_WAIT).map_err(convert)?;
        connection.execute_batch("BEGIN IMMEDIATE; ROLLBACK").map_err(|error| match convert(error) {
            busy if busy.code() == Code::StorageBusy => {
                Error::new(Code::StorageBusy, "another process holds the store's lock")
                    .with_next("Let that process finish, or stop it.")
            }
            other => other,
        })?;
        // SQLite reads the missing part of a last page as zeroes.
        if fs::metadata(&self.path).map_err(io_error)?.len() % PAGE_BYTES != 0 {
            return Err(damaged("its file is cut short"));
        }
        quick_check(&connection)
    }

    /// `secure_delete` zeroes deleted rows, but their old pages stay in the log until it is truncated.
    fn scrub(&self) -> Result<bool> {
        let Some(connection) = self.connection(Access::Read)? else { return Ok(true) };
        connection.busy_timeout(SCRUB_WAIT).map_err(convert)?;
        let deadline = Instant::now() + SCRUB_WAIT;
        let checkpoint = || connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        let mut busy: bool = checkpoint().map_err(convert)?;
        // SQLite waits for readers, but not for another checkpoint.
        while busy && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
            busy = checkpoint().map_err(convert)?;
        }
        connection.busy_timeout(LOCK_WAIT).map_err(convert)?;
        self.idle.give_back(connection);
        Ok(!busy)
    }
}

fn keep_waiting(deadline: Instant, cancellation: &Cancellation) -> Result<()> {
    if Instant::now() > deadline { Err(busy()) } else { cancellation.check() }
}

/// Checks as many pages as can be read in `CHECK_TIME`.
fn quick_check(connection: &Connection) -> Result<&'static str> {
    let interrupt = connection.get_interrupt_handle();
    let (finished, waiting) = std::sync::mpsc::channel::<()>();
    std::thread::spawn(move || {
        // Dropping `finished` ends the wait early.
        let _ = waiting.recv_timeout(CHECK_TIME);
        interrupt.interrupt();
    });
    let report = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
    drop(finished);
    match report {
        Ok(report) if report == "ok" => Ok("The store can be written, and its pages are sound."),
        Ok(report) => Err(damaged(report.replace('\n', " "))),
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => {
            Ok("The store can be written, and the pages that could be read in four seconds are sound.")
        }
        Err(error) => Err(convert(error)),
    }
}

/// Creates the folder and its parents, for their owner alone.
pub fn create_private_folder(path: &Path) -> std::io::Result<()> {
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path)
}

/// The file's permissions are the access boundary for local use, so only its owner gets any.
fn create_private(path: &Path) -> std::io::Result<()> {
    let mut file = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    if let Some(parent) = path.parent() {
        create_private_folder(parent)?;
    }
    // Closing a second handle on the file would drop the locks that SQLite holds for this process.
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// The store's format, or 0 for an empty file. Writes nothing.
fn format(connection: &Connection) -> Result<usize> {
    let header = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let (application, format, has_tables): (i64, i64, bool) =
        connection.query_row(header, [], |row| row.try_into()).map_err(convert)?;
    if has_tables && application != APPLICATION_ID {
        return Err(Error::new(Code::StoreDamaged, "this database belongs to another program")
            .with_next("Name another file with --db. This one was not changed."));
    }
    let format = usize::try_from(format).unwrap_or(usize::MAX);
    migrations::check_not_newer(format)?;
    Ok(format)
}

fn migrate(connection: &Connection) -> Result<()> {
    // Switching to WAL upgrades a read lock, for which SQLite reports "busy" at once instead of waiting.
    let deadline = Instant::now() + LOCK_WAIT;
    while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || Instant::now() > deadline {
            return Err(convert(error));
        }
        std::thread::sleep(Duration::from_millis(rand::random_range(1..10)));
    }
    connection.execute_batch("BEGIN IMMEDIATE").map_err(convert)?;
    let script = migrations::script(format(connection)?, &DIALECT);
    let stamp = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT");
    connection.execute_batch(&(script + &stamp)).map_err(convert)
}

/// Stands in for a store that does not exist yet, so that a read creates nothing.
pub(crate) fn empty_store() -> Result<Box<dyn SqlConnection>> {
    // Making its tables takes longer than most reads. Nothing commits a change to it, so it can be used again.
    static IDLE: LazyLock<IdleConnections> = LazyLock::new(IdleConnections::default);
    let connection = match IDLE.take() {
        Some(connection) => connection,
        None => {
            let connection = Connection::open_in_memory().map_err(convert)?;
            connection.execute_batch(&migrations::script(0, &DIALECT)).map_err(convert)?;
            connection
        }
    };
    let transaction = SqliteConnection {
        connection: Some(connection),
        idle: &IDLE,
        write_guard: RefCell::default(),
        cancellation: Cancellation::default(),
    };
    transaction.execute("BEGIN", &[])?;
    Ok(Box::new(transaction))
}

struct SqliteConnection<'a> {
    /// Taken only on drop.
    connection: Option<Connection>,
    idle: &'a IdleConnections,
    write_guard: RefCell<Option<MutexGuard<'a, ()>>>,
    cancellation: Cancellation,
}

impl SqliteConnection<'_> {
    fn connection(&self) -> Result<&Connection> {
        self.connection.as_ref().ok_or_else(|| Error::new(Code::Internal, "the transaction has ended"))
    }

    fn prepare(&self, sql: &str) -> Result<rusqlite::CachedStatement<'_>> {
        self.connection()?.prepare_cached(sql).map_err(convert)
    }

    fn begin_writing(&self, deadline: Instant) -> Result<()> {
        let connection = self.connection()?;
        loop {
            connection.busy_timeout(Duration::ZERO).map_err(convert)?;
            let begun = self.execute("BEGIN IMMEDIATE", &[]);
            connection.busy_timeout(LOCK_WAIT).map_err(convert)?;
            match begun {
                Err(error) if error.code() == Code::StorageBusy => std::thread::sleep(ASK_AGAIN),
                begun => return begun.map(drop),
            }
            keep_waiting(deadline, &self.cancellation)?;
        }
    }
}

impl SqlConnection for SqliteConnection<'_> {
    fn execute(&self, sql: &str, params: &[SqlValue]) -> Result<usize> {
        self.prepare(sql)?.execute(params_from_iter(params)).map_err(convert)
    }

    fn each(&self, sql: &str, params: &[SqlValue], visit: &mut dyn FnMut(&mut SqlRow) -> Result<()>) -> Result<()> {
        let mut statement = self.prepare(sql)?;
        let mut rows = statement.query(params_from_iter(params)).map_err(convert)?;
        while let Some(row) = rows.next().map_err(convert)? {
            visit(&mut SqlRow::new(row))?;
        }
        Ok(())
    }

    fn last_key(&self, table: &str, _: &str) -> Result<i64> {
        (self as &dyn SqlConnection)
            .scalar("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = ?1", &[SqlValue::Text(table)])
    }

    fn skip_keys(&self, table: &str, _: &str, last: i64) -> Result<()> {
        self.execute("DELETE FROM sqlite_sequence WHERE name = ?1", &[SqlValue::Text(table)])?;
        self.execute("INSERT INTO sqlite_sequence VALUES (?1, ?2)", &[SqlValue::Text(table), SqlValue::Integer(last)])?;
        Ok(())
    }

    /// A write transaction has the whole database to itself.
    fn lock(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn give_way(&self) -> Result<()> {
        self.execute("COMMIT", &[])?;
        if let Some(guard) = &mut *self.write_guard.borrow_mut() {
            MutexGuard::unlocked_fair(guard, || std::thread::sleep(GAP));
        }
        self.begin_writing(Instant::now() + LOCK_WAIT)
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.execute("COMMIT", &[])?;
        Ok(())
    }
}

impl Drop for SqliteConnection<'_> {
    fn drop(&mut self) {
        let ended =
            self.connection.as_ref().is_some_and(Connection::is_autocommit) || self.execute("ROLLBACK", &[]).is_ok();
        if let Some(connection) = self.connection.take()
            && ended
        {
            self.idle.give_back(connection);
        }
        if let Some(guard) = self.write_guard.take() {
            MutexGuard::unlock_fair(guard);
        }
    }
}

impl ToSql for SqlValue<'_> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        match *self {
            SqlValue::Null => slot.assign_null(),
            SqlValue::Integer(number) => slot.assign_int(number),
            SqlValue::Text(text) => slot.assign_transient_text(text),
            SqlValue::Bytes(bytes) => slot.assign_transient_blob(bytes),
        }
    }
}

impl RawRow for rusqlite::Row<'_> {
    fn width(&self) -> usize {
        self.as_ref().column_count()
    }

    fn cell(&self, index: usize) -> Result<SqlValue<'_>> {
        Ok(match self.get_ref(index).map_err(convert)? {
            ValueRef::Null => SqlValue::Null,
            ValueRef::Integer(number) => SqlValue::Integer(number),
            ValueRef::Text(text) => SqlValue::Text(str::from_utf8(text).map_err(damaged)?),
            ValueRef::Blob(bytes) => SqlValue::Bytes(bytes),
            ValueRef::Real(_) => return Err(damaged("a column holds the wrong type")),
        })
    }
}

fn convert(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => busy(),
        Some(ErrorCode::DiskFull) => Error::new(Code::StorageFull, "the disk that holds the store is full"),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(error),
        Some(
            ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied | ErrorCode::SystemIoFailure,
        ) => Error::new(Code::StorageFailed, format!("cannot use the store: {error}")),
        _ => Error::new(Code::Internal, format!("the database refused a statement: {error}")),
    }
}

fn busy() -> Error {
    Error::new(Code::StorageBusy, "others have been writing to the store for two minutes")
}

fn io_error(error: std::io::Error) -> Error {
    Error::new(Code::StorageFailed, format!("cannot use the store: {error}"))
}
