//! The bridge from a server's runtime to the engine, which blocks.

use keepsake_engine::{Code, Error, Result};

/// `work` runs to its end even if the caller stops waiting. A panic in it fails this request alone.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Error::new(Code::Internal, "the operation stopped unexpectedly"))?
}
