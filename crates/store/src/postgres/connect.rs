//! Finding a server among the URL's hosts, and logging in to it.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use keepsake_model::{Error, Result};
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio_postgres::config::{ChannelBinding, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{CancelToken, Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::errors::{convert, unreachable};
use super::tls;
use super::url::{Parameters, Variables, unusable};

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_TIMEOUT: u32 = 10;
/// Shorter than the few minutes after which clouds' gateways drop a quiet connection.
const KEEPALIVE_IDLE: u16 = 60;
pub(super) const IS_READ_ONLY: &str = "pg_is_in_recovery() OR current_setting('default_transaction_read_only') = 'on'";

trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}
type Tls = <MakeRustlsConnect as MakeTlsConnect<Box<dyn Socket>>>::TlsConnect;

struct Host {
    /// What its certificate and the password file call it.
    name: String,
    /// A name, an IP address, or the folder of a Unix socket.
    address: String,
    port: u16,
}

/// A connection that has logged in. Its `task` runs only while the runtime that made it does.
pub(super) struct Login {
    pub client: Client,
    pub task: Option<JoinHandle<()>>,
    /// Its place among the hosts.
    pub host: usize,
    /// The server sees our own socket, so no pooler lies between, and the session is ours alone.
    pub is_direct: bool,
    pub is_read_only: bool,
    is_standby: bool,
}

pub(super) struct Connector {
    parameters: Parameters,
    config: Config,
    hosts: Vec<Host>,
    /// Tried first, so that a host that is down costs its timeout once.
    last_good: AtomicUsize,
    balances_load: bool,
    wanted_server: &'static str,
    ssl_mode: &'static str,
    tls: MakeRustlsConnect,
    keepalive: Option<Duration>,
    /// For each host, from looking up its name to its first answer.
    pub timeout: Duration,
    pub search_path: Option<String>,
}

impl Connector {
    pub fn new(url: &str, variable: Variables) -> Result<Self> {
        let parameters = Parameters::new(url, variable)?;
        if parameters.get("gssencmode") == Some("require") {
            return Err(unusable("Keepsake encrypts with TLS, not GSSAPI"));
        }
        let (options, search_path) = parameters.options();
        let mut config = Config::new();
        config.application_name(parameters.get("application_name").unwrap_or("keepsake"));
        if let Some(user) = parameters.get("user") {
            config.user(user);
        }
        if let Some(database) = parameters.get("dbname") {
            config.dbname(database);
        }
        if !options.is_empty() {
            config.options(options);
        }
        config.channel_binding(match parameters.one_of("channel_binding", &["prefer", "require", "disable"])? {
            "require" => ChannelBinding::Require,
            "disable" => ChannelBinding::Disable,
            _ => ChannelBinding::Prefer,
        });
        let ssl_mode =
            parameters.one_of("sslmode", &["prefer", "disable", "allow", "require", "verify-ca", "verify-full"])?;
        let servers = ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"];
        let timeout = parameters.number::<i32>("connect_timeout")?.filter(|seconds| *seconds > 0);
        let idle = parameters.number("keepalives_idle")?.filter(|seconds| *seconds > 0).unwrap_or(KEEPALIVE_IDLE);
        Ok(Self {
            config,
            hosts: hosts(&parameters)?,
            last_good: AtomicUsize::new(0),
            balances_load: parameters.one_of("load_balance_hosts", &["disable", "random"])? == "random",
            wanted_server: parameters.one_of("target_session_attrs", &servers)?,
            ssl_mode,
            tls: MakeRustlsConnect::new(tls::client_config(&parameters, ssl_mode)?),
            keepalive: (parameters.get("keepalives") != Some("0")).then_some(Duration::from_secs(idle.into())),
            timeout: Duration::from_secs(timeout.map_or(DEFAULT_TIMEOUT, i32::unsigned_abs).into()),
            search_path,
            parameters,
        })
    }

    /// Unless the URL asks otherwise, a read-only server is taken only if no host takes writes.
    pub async fn connect(&self) -> Result<Login> {
        let count = self.hosts.len();
        let first = if self.balances_load { rand::random_range(0..count) } else { self.last_good.load(Relaxed) };
        let mut outcome = Err(unreachable(format_args!("no host is {}", self.wanted_server)));
        for host in (first..count).chain(0..first) {
            match self.log_in(host).await {
                Ok(Ok(login)) if self.wants(&login) => {
                    self.last_good.store(host, Relaxed);
                    return Ok(login);
                }
                _ if outcome.is_ok() => {}
                Ok(Ok(login)) if self.settles_for(&login) => outcome = Ok(login),
                Ok(Ok(_)) => {}
                Ok(Err(refusal)) => outcome = Err(convert(&refusal)),
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    fn wants(&self, login: &Login) -> bool {
        match self.wanted_server {
            "read-only" => login.is_read_only,
            "standby" | "prefer-standby" => login.is_standby,
            _ => !login.is_read_only,
        }
    }

    fn settles_for(&self, login: &Login) -> bool {
        matches!(self.wanted_server, "any" | "prefer-standby") || (self.wanted_server == "primary" && !login.is_standby)
    }

    /// The outer error is the network's, and the inner one the server's or the driver's.
    async fn log_in(&self, host: usize) -> Result<std::result::Result<Login, tokio_postgres::Error>> {
        let (first, second) = match self.ssl_mode {
            _ if self.hosts[host].address.starts_with('/') => (SslMode::Disable, None),
            "disable" => (SslMode::Disable, None),
            "allow" => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable)),
            _ => (SslMode::Require, None),
        };
        self.in_time(async {
            let outcome = self.try_log_in(host, first).await?;
            match (&outcome, second) {
                (Err(refusal), Some(mode)) if may_depend_on_tls(refusal) => {
                    Ok(self.try_log_in(host, mode).await?.or(outcome))
                }
                _ => Ok(outcome),
            }
        })
        .await
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let late = |_| unreachable(format_args!("it did not answer within {} seconds", self.timeout.as_secs()));
        tokio::time::timeout(self.timeout, work).await.map_err(late)?
    }

    async fn try_log_in(&self, at: usize, mode: SslMode) -> Result<std::result::Result<Login, tokio_postgres::Error>> {
        let host = &self.hosts[at];
        let mut config = self.config.clone();
        config.ssl_mode(mode);
        if let Some(password) = self.parameters.password(&host.name, host.port) {
            config.password(password);
        }
        let (socket, ours) = self.open_socket(host).await.map_err(unreachable)?;
        let tls = self.tls_for(host)?;
        let login = async {
            let (client, connection) = config.connect_raw(socket, tls).await?;
            let task = Some(tokio::spawn(async move { drop(connection.await) }));
            let sql = format!(
                "SELECT host(inet_client_addr()), inet_client_port(), inet_server_port(), pg_is_in_recovery(), {IS_READ_ONLY}"
            );
            let row = client.query_typed_one(&sql, &[]).await?;
            let seen: (Option<String>, Option<i32>, Option<i32>) = (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?);
            let is_direct = ours.is_some_and(|ours| {
                seen == (Some(ours.ip().to_string()), Some(ours.port().into()), Some(host.port.into()))
            });
            Ok(Login { client, task, host: at, is_direct, is_standby: row.try_get(3)?, is_read_only: row.try_get(4)? })
        };
        Ok(login.await)
    }

    /// With our own end's address, if it has one.
    async fn open_socket(&self, host: &Host) -> std::io::Result<(Box<dyn Socket>, Option<SocketAddr>)> {
        #[cfg(unix)]
        if host.address.starts_with('/') {
            let path = Path::new(&host.address).join(format!(".s.PGSQL.{}", host.port));
            return Ok((Box::new(tokio::net::UnixStream::connect(path).await?), None));
        }
        let socket = TcpStream::connect((host.address.as_str(), host.port)).await?;
        socket.set_nodelay(true)?;
        if let Some(idle) = self.keepalive {
            SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(idle))?;
        }
        let ours = socket.local_addr().ok();
        Ok((Box::new(socket), ours))
    }

    fn tls_for(&self, host: &Host) -> Result<Tls> {
        MakeTlsConnect::<Box<dyn Socket>>::make_tls_connect(&mut self.tls.clone(), &host.name).map_err(unusable)
    }

    /// Asks over a new connection whether the server is at work on a statement in this process of its own.
    pub async fn is_working(&self, host: usize, process: i64) -> bool {
        let sql = format!("SELECT 1 FROM pg_stat_activity WHERE pid = {process} AND state IN ('active', 'disabled')");
        let ask = async {
            match self.log_in(host).await? {
                Ok(login) => Ok(login.client.query_typed(&sql, &[]).await.is_ok_and(|rows| !rows.is_empty())),
                Err(refusal) => Ok::<_, Error>(refusal.code() == Some(&SqlState::TOO_MANY_CONNECTIONS)),
            }
        };
        self.in_time(ask).await.unwrap_or(false)
    }

    /// A server that waits for a lock does not notice that its client has hung up, so it must be told.
    pub async fn cancel(&self, host: usize, token: CancelToken) -> Result<()> {
        let host = &self.hosts[host];
        self.in_time(async {
            let (socket, _) = self.open_socket(host).await.map_err(unreachable)?;
            token.cancel_query_raw(socket, self.tls_for(host)?).await.map_err(|error| convert(&error))
        })
        .await
    }
}

/// A wrong password is wrong either way, and is not sent again in plain text.
fn may_depend_on_tls(refusal: &tokio_postgres::Error) -> bool {
    match refusal.as_db_error() {
        Some(said) => *said.code() == SqlState::INVALID_AUTHORIZATION_SPECIFICATION || said.message() == "SSL required",
        None => refusal.to_string().contains("TLS"),
    }
}

fn hosts(parameters: &Parameters) -> Result<Vec<Host>> {
    let [names, addresses, ports] = ["host", "hostaddr", "port"].map(|name| parameters.list(name));
    let count = names.len().max(addresses.len()).max(1);
    if ports.len() > 1 && ports.len() != count {
        return Err(unusable("it must have one port, or one for each host"));
    }
    let host = |at: usize| {
        let entry = |list: &[&'_ str], at: usize| list.get(at).filter(|one| !one.is_empty()).map(|one| one.to_string());
        let port = match entry(&ports, if ports.len() == 1 { 0 } else { at }) {
            Some(port) => port.parse().map_err(|_| unusable("a port must be a number"))?,
            None => DEFAULT_PORT,
        };
        let address = entry(&addresses, at).or(entry(&names, at)).unwrap_or_else(|| default_address(port));
        let name = entry(&names, at).unwrap_or_else(|| address.clone());
        Ok(Host { name: if name.starts_with('/') { "localhost".into() } else { name }, address, port })
    };
    (0..count).map(host).collect()
}

/// Builds of libpq differ on where the socket is.
fn default_address(port: u16) -> String {
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    ["/var/run/postgresql", "/tmp"].into_iter().find(has_socket).unwrap_or("localhost").into()
}
