//! A transport that reads the next message only once the last tool call has been answered.
//!
//! So a read sees the write sent before it, a flood of calls queues in the pipe and not in memory, and
//! input that closes early still has every call answered; rmcp alone drops replies after five seconds.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientRequest, JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::watch;

pub struct Sequential<T> {
    inner: T,
    unanswered: Arc<watch::Sender<Option<RequestId>>>,
}

impl<T> Sequential<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, unanswered: Arc::default() }
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Sequential<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let answers = match &message {
            JsonRpcMessage::Response(response) => Some(response.id.clone()),
            JsonRpcMessage::Error(error) => error.id.clone(),
            _ => None,
        };
        let sending = self.inner.send(message);
        let unanswered = Arc::clone(&self.unanswered);
        async move {
            let sent = sending.await;
            unanswered.send_if_modified(|call| call.take_if(|id| Some(&*id) == answers.as_ref()).is_some());
            sent
        }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        self.unanswered.subscribe().wait_for(Option::is_none).await.ok()?;
        let message = self.inner.receive().await?;
        if let JsonRpcMessage::Request(request) = &message
            && matches!(request.request, ClientRequest::CallToolRequest(_))
        {
            self.unanswered.send_replace(Some(request.id.clone()));
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
