//! The order of one connection's tool calls.
//!
//! Calls run one at a time, so that a read sees the write sent before it. Other messages are read meanwhile, so that a
//! ping is answered and a cancellation is seen.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientRequest, GetExtensions, JsonRpcMessage};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

/// A flood of more calls waits in the pipe, and not in memory.
const MOST_WAITING: usize = 64;
/// A call that takes longer is waiting for something, and reads go past it.
const PATIENCE: Duration = Duration::from_millis(750);

struct Line {
    unfinished: BTreeSet<u64>,
    /// When the first of them got its turn.
    moved_at: Instant,
}

/// A call's place in the line. It is given up when it is dropped.
pub struct Place {
    number: u64,
    line: Arc<watch::Sender<Line>>,
}

impl Place {
    pub async fn turn(&self, only_reads: bool) {
        let mut line = self.line.subscribe();
        loop {
            let (first, moved_at) = {
                let now = line.borrow_and_update();
                (now.unfinished.first().copied(), now.moved_at)
            };
            if first == Some(self.number) {
                return;
            }
            if !only_reads {
                let _ = line.changed().await;
            } else if timeout_at(moved_at + PATIENCE, line.changed()).await.is_err() {
                return;
            }
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.line.send_modify(|line| {
            if line.unfinished.first() == Some(&self.number) {
                line.moved_at = Instant::now();
            }
            line.unfinished.remove(&self.number);
        });
    }
}

/// A transport that gives each tool call its [`Place`], among the request's extensions.
pub struct Queue<T> {
    inner: T,
    line: Arc<watch::Sender<Line>>,
    calls: u64,
    has_ended: bool,
}

impl<T> Queue<T> {
    pub fn new(inner: T) -> Self {
        let line = Line { unfinished: BTreeSet::new(), moved_at: Instant::now() };
        Self { inner, line: Arc::new(watch::Sender::new(line)), calls: 0, has_ended: false }
    }

    fn next_place(&mut self) -> Place {
        self.calls += 1;
        self.line.send_modify(|line| {
            if line.unfinished.is_empty() {
                line.moved_at = Instant::now();
            }
            line.unfinished.insert(self.calls);
        });
        Place { number: self.calls, line: Arc::clone(&self.line) }
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Queue<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let mut line = self.line.subscribe();
        if !self.has_ended {
            line.wait_for(|line| line.unfinished.len() < MOST_WAITING).await.ok()?;
            if let Some(mut message) = self.inner.receive().await {
                if let JsonRpcMessage::Request(call) = &mut message
                    && matches!(call.request, ClientRequest::CallToolRequest(_))
                {
                    call.request.extensions_mut().insert(Arc::new(self.next_place()));
                }
                return Some(message);
            }
            self.has_ended = true;
        }
        // Once it hears that the input has closed, rmcp waits only five seconds for replies.
        let _ = line.wait_for(|line| line.unfinished.is_empty()).await;
        None
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
