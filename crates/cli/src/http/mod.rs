//! The HTTP service, and the `serve` command that runs it.

mod connections;
mod handler;
mod lane;
mod mcp;
mod metrics;
mod openapi;
mod rate;
mod routes;
mod service;

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use keepsake_engine::{Engine, Error, Quotas};
use serde_json::json;

use crate::compat::{self, PortArgument};
use crate::config::ServeSettings;
use crate::output::{self, CommandResult};
use crate::settings::Globals;
use crate::web::listening;
use rate::RateLimit;
use service::{MAX_THREADS, Service};

/// How long requests in flight get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct ServeArgs {
    #[command(flatten)]
    settings: ServeSettings,
    #[command(flatten)]
    argument: PortArgument,
    /// Search by words alone, even if embeddings are enabled
    #[arg(long, value_parser = ["none"])]
    embeddings: Option<String>,
}

impl ServeArgs {
    pub fn run(self, globals: &Globals) -> CommandResult {
        let flags = self.settings;
        let saved = globals.config()?.serve;
        let default = Quotas::default();
        let quotas = Quotas {
            bytes: flags.quota_bytes.or(saved.quota_bytes).unwrap_or(default.bytes),
            sources: flags.quota_sources.or(saved.quota_sources).unwrap_or(default.sources),
            versions: flags.quota_versions.or(saved.quota_versions).unwrap_or(default.versions),
            spaces: flags.quota_spaces.or(saved.quota_spaces).unwrap_or(default.spaces),
        };
        let rate = flags.rate_limit.or(saved.rate_limit).unwrap_or(5000);
        let burst = flags.rate_burst.or(saved.rate_burst).unwrap_or(rate.saturating_mul(2));
        let host = flags.host.or(saved.host).unwrap_or_else(|| "127.0.0.1".into());
        let port = flags
            .port
            .or(self.argument.bare_port)
            .or(compat::port_override())
            .or(saved.port)
            .unwrap_or_else(compat::default_port);
        let health = compat::health(&|| globals.instance_id())?;

        let mut options = globals.options()?.long_lived().quotas(quotas).distiller(globals.distiller()?);
        if self.embeddings.is_some() {
            options = options.embeddings(None);
        }
        let engine = Engine::open(options);
        engine.prepare()?;
        if engine.credentials()?.is_empty() {
            tracing::warn!("this store has no tokens yet; issue one with `keepsake init`");
        }
        // The engine blocks as it closes, so its last owner must be outside the runtime.
        let service = Arc::new(Service::new(engine, RateLimit::new(rate, burst), health.to_string()));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .max_blocking_threads(MAX_THREADS)
            .enable_all()
            .build()
            .map_err(Error::from)?;
        let served = runtime.block_on(listen(Arc::clone(&service), &host, port, globals.json));
        runtime.shutdown_timeout(GRACE);
        served
    }
}

async fn listen(service: Arc<Service>, host: &str, port: u16, as_json: bool) -> CommandResult {
    let (listener, stop_requested) = listening(host, port).await?;
    let address = listener.local_addr().map_err(Error::from)?;
    if !address.ip().is_loopback() {
        tracing::warn!("other machines can reach this server, and it speaks plain HTTP; put a TLS proxy in front");
    }
    let url = format!("http://{address}");
    let announcement = if as_json { json!({ "url": url }).to_string() } else { format!("Listening on {url}") };
    // A service manager may have closed standard output, which is no reason to stop.
    let _ = output::print(&(announcement + "\n"));

    let own = Arc::clone(&service);
    let handle = move |connection, request| handler::handle(Arc::clone(&own), connection, request);
    tokio::select! {
        () = service.connections.accept(listener, handle) => {}
        () = stop_requested => {}
    }
    service.engine.stop_waiting();
    if tokio::time::timeout(GRACE, service.connections.close()).await.is_err() {
        tracing::warn!("some clients had not finished, and were disconnected");
    }
    tracing::info!("stopped");
    Ok(())
}
