//! The engine as a server holds it: behind tokens, a rate limit, and a bound on the work in progress.

use std::sync::Arc;
use std::time::Duration;

use keepsake_engine::{Call, Caller, Code, Engine, Error, Result};
use serde_json::{Map, Value};
use tokio::sync::Semaphore;

use super::metrics::RequestMetrics;
use super::rate::RateLimit;
use crate::blocking;

/// More requests than this queue without holding a thread or a database connection.
const MAX_WORKING: usize = 16;
const MAX_WAITING: usize = 256;

pub struct Service {
    pub engine: Engine,
    /// The reply to `/health`.
    pub health: String,
    pub metrics: RequestMetrics,
    rate_limit: RateLimit,
    working: Arc<Semaphore>,
    /// Polls that wait have their own permits, so that they cannot keep others from working.
    waiting: Arc<Semaphore>,
}

/// A request's right to use the service.
#[derive(Clone)]
pub struct Admitted {
    service: Arc<Service>,
    pub caller: Caller,
}

impl Service {
    pub fn new(engine: Engine, rate_limit: RateLimit, health: String) -> Self {
        let working = Arc::new(Semaphore::new(MAX_WORKING));
        let waiting = Arc::new(Semaphore::new(MAX_WAITING));
        Self { engine, health, metrics: RequestMetrics::default(), rate_limit, working, waiting }
    }

    pub async fn ready(self: &Arc<Self>) -> Result<()> {
        match tokio::time::timeout(Duration::from_secs(3), self.run(false, Engine::ping)).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(Error::new(Code::StorageBusy, "the database is busy or out of reach")),
        }
    }

    pub fn render_metrics(&self) -> String {
        self.metrics.render(&[
            ("requests_working", "Requests at work, of at most 16.", MAX_WORKING - self.working.available_permits()),
            (
                "requests_waiting",
                "Requests that wait for an event or a peer.",
                MAX_WAITING - self.waiting.available_permits(),
            ),
        ])
    }

    pub async fn admit(self: &Arc<Self>, token: String) -> Result<Admitted> {
        let caller = self.run(false, move |engine| engine.authenticate(&token)).await?;
        self.rate_limit.spend(&caller.credential().principal_id)?;
        Ok(Admitted { service: Arc::clone(self), caller })
    }

    async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        may_wait: bool,
        work: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = if may_wait {
            Arc::clone(&self.waiting).try_acquire_owned().ok()
        } else {
            Arc::clone(&self.working).acquire_owned().await.ok()
        };
        let permit = permit
            .ok_or_else(|| Error::new(Code::RateLimited, format!("{MAX_WAITING} requests are already waiting")))?;
        let service = Arc::clone(self);
        let outcome = blocking::run(move || {
            let _held = permit;
            work(&service.engine)
        });
        outcome.await.map_err(for_remote_caller)
    }
}

impl Admitted {
    pub async fn run<T: Send + 'static>(
        &self,
        may_wait: bool,
        work: impl FnOnce(Call) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let caller = self.caller.clone();
        self.service.run(may_wait, move |engine| work(engine.call_as(&caller))).await
    }
}

/// Whether an operation's input, or a tool's arguments, ask to wait for an event or for peers.
pub fn may_wait(operation: &str, fields: &Map<String, Value>) -> bool {
    let field = |name: &str| fields.get(name).or_else(|| fields.get("input")?.get(name));
    let asks_peers =
        matches!(operation, "federated_retrieve" | "retrieve_cached") && field("mounts").is_some_and(Value::is_array);
    asks_peers || field("wait_ms").and_then(Value::as_u64).is_some_and(|wait| wait > 0)
}

/// The cause of a fault in the server can name its paths and hosts, so only the log gets it.
fn for_remote_caller(error: Error) -> Error {
    if error.status() == 500 {
        tracing::error!(code = error.code().as_str(), "{error}");
        return Error::new(Code::Internal, "the server could not finish this request")
            .with_next("Retry with the same key. If it keeps failing, the operator will find the cause in the log.");
    }
    if error.code() == Code::StorageBusy {
        tracing::warn!("{error}");
        return Error::new(Code::StorageBusy, "the database is busy or out of reach");
    }
    error
}
