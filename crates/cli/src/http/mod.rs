//! The HTTP service, and the `serve` command that runs it.

pub mod exchange;
mod handler;
mod mcp;
mod metrics;
mod openapi;
mod rate;
mod routes;
mod service;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use clap::Args;
use keepsake_engine::{Engine, Error, Quotas, Result};
use serde::Deserialize;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use crate::args::Globals;
use crate::output::{self, Outcome};
use crate::settings::{runs_as_engram, variable};
use rate::RateLimit;
use service::Service;

/// How long requests in flight get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);

/// Each flag is also a setting in the `[serve]` table of `config.toml`.
#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Serve {
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
    /// 0 chooses a free one [default: 3301]
    #[arg(long)]
    port: Option<u16>,
    #[arg(hide = true, conflicts_with = "port")]
    #[serde(skip)]
    bare_port: Option<u16>,
    /// Search by words alone, even if embeddings are enabled
    #[arg(long, value_parser = ["none"])]
    #[serde(skip)]
    embeddings: Option<String>,
    /// Requests a second for each principal; 0 is no limit [default: 5000]
    #[arg(long, value_name = "N")]
    rate_limit: Option<u32>,
    /// Requests that may come at once [default: twice the rate limit]
    #[arg(long, value_name = "N")]
    rate_burst: Option<u32>,
    /// Bytes that one principal's spaces may hold [default: 100 GiB]
    #[arg(long, value_name = "N")]
    quota_bytes: Option<u64>,
    /// Sources that they may hold [default: 100 million]
    #[arg(long, value_name = "N")]
    quota_sources: Option<u64>,
    /// Record versions that they may hold [default: 100 million]
    #[arg(long, value_name = "N")]
    quota_versions: Option<u64>,
    /// Spaces that one principal may own [default: 100,000]
    #[arg(long, value_name = "N")]
    quota_spaces: Option<u64>,
}

fn usual_port() -> u16 {
    if runs_as_engram() { 7437 } else { 3301 }
}

fn engram_port() -> Option<u16> {
    variable("ENGRAM_PORT").filter(|_| runs_as_engram())?.trim().parse().ok()
}

impl Serve {
    /// Where the server that these settings describe can be reached, if they name an address at all.
    pub fn configured_url(&self) -> Option<String> {
        let port =
            engram_port().or(self.port).or(self.host.as_ref().map(|_| usual_port())).filter(|port| *port != 0)?;
        Some(match self.host.as_deref().map(|host| host.trim_matches(['[', ']'])) {
            None | Some("0.0.0.0") => format!("http://127.0.0.1:{port}"),
            Some("::") => format!("http://[::1]:{port}"),
            Some(host) if host.contains(':') => format!("http://[{host}]:{port}"),
            Some(host) => format!("http://{host}:{port}"),
        })
    }

    pub fn run(self, globals: &Globals) -> Outcome {
        let (saved, usual) = (globals.config()?.serve, Quotas::default());
        let quotas = Quotas {
            bytes: self.quota_bytes.or(saved.quota_bytes).unwrap_or(usual.bytes),
            sources: self.quota_sources.or(saved.quota_sources).unwrap_or(usual.sources),
            versions: self.quota_versions.or(saved.quota_versions).unwrap_or(usual.versions),
            spaces: self.quota_spaces.or(saved.quota_spaces).unwrap_or(usual.spaces),
        };
        let rate = self.rate_limit.or(saved.rate_limit).unwrap_or(5000);
        let burst = self.rate_burst.or(saved.rate_burst).unwrap_or(rate.saturating_mul(2));
        let host = self.host.or(saved.host).unwrap_or_else(|| "127.0.0.1".into());
        let port = self.port.or(self.bare_port).or(engram_port()).or(saved.port).unwrap_or_else(usual_port);
        let health = match runs_as_engram() {
            true => {
                json!({"status": "ok", "service": "engram", "version": env!("CARGO_PKG_VERSION"), "instance_id": globals.instance_id()?})
            }
            false => json!({"status": "ok", "service": "marina-memory", "version": 1}),
        };

        let options = globals.options()?.long_lived().quotas(quotas);
        let engine = Engine::open(if self.embeddings.is_some() { options.embeddings(None) } else { options });
        engine.prepare()?;
        if engine.credentials()?.is_empty() {
            tracing::warn!("this store has no tokens yet; issue one with `keepsake init`");
        }
        // The engine blocks as it closes, so its last owner must be outside the runtime.
        let service = Arc::new(Service::new(engine, RateLimit::new(rate, burst), health.to_string()));
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(Error::from)?;
        let served = runtime.block_on(listen(Arc::clone(&service), (host, port), globals.json));
        runtime.shutdown_timeout(GRACE);
        served
    }
}

/// The socket, and what completes when the process is told to stop.
pub async fn listening(host: &str, port: u16) -> Result<(TcpListener, impl Future<Output = ()> + use<>)> {
    let stop_requested = stop_signal()?;
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), port)).await.map_err(|error| {
        Error::invalid(format!("cannot listen on {host}:{port}: {error}"))
            .with_next("Choose another with --host or --port.")
    })?;
    Ok((listener, stop_requested))
}

async fn listen(service: Arc<Service>, (host, port): (String, u16), as_json: bool) -> Outcome {
    let (listener, stop_requested) = listening(&host, port).await?;
    let address = listener.local_addr().map_err(Error::from)?;
    if !address.ip().is_loopback() {
        tracing::warn!("other machines can reach this server, and it speaks plain HTTP; put a TLS proxy in front");
    }
    let url = format!("http://{address}");
    let announcement = if as_json { json!({ "url": url }).to_string() } else { format!("Listening on {url}") };
    // A service manager may have closed standard output, which is no reason to stop.
    drop(output::print(&(announcement + "\n")));

    let stopping = Arc::new(Notify::new());
    let router = Router::new().fallback(handler::handle).with_state(Arc::clone(&service));
    let server = axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router);
    let server = tokio::spawn(server.with_graceful_shutdown(Arc::clone(&stopping).notified_owned()).into_future());
    stop_requested.await;
    stopping.notify_one();
    service.engine.stop_waiting();
    if tokio::time::timeout(GRACE, server).await.is_err() {
        tracing::warn!("some clients had not finished, and were disconnected");
    }
    tracing::info!("stopped");
    Ok(())
}

/// Listens from the moment it is called, so that a signal sent just after the announcement is not fatal.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut first, mut second) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut first, mut second) = (tokio::signal::windows::ctrl_break()?, tokio::signal::windows::ctrl_c()?);
    Ok(async move {
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    })
}
