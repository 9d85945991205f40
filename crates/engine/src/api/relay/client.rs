//! The client's side: sending an operation, and answering what the server asks about this machine's files.

use std::time::Duration;

use keepsake_model::{Code, Error, Result, json};
use serde_json::Value;

use super::{Relayed, RelayedReply, RelayedTarget};
use crate::core::call::Call;
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::engine::Options;
use crate::core::operation::{Descriptor, KeyUse, Reply, Request, RunsAt, Vocabulary};
use crate::core::place::{Target, Worktree};
use crate::core::relay::{FileAnswers, Relay, parse_reply};
use crate::support::attachment::CONTENT_BYTES;
use crate::support::web::{WebRequest, server_url};

/// Longer than a poll's wait, or an import.
const TIMEOUT: Duration = Duration::from_secs(300);
const RETRY_AFTER: [Duration; 4] =
    [Duration::from_millis(100), Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
/// Answers can lead to more questions, and so can notes that change between the rounds.
const MOST_ROUNDS: usize = 6;

impl Options {
    /// A team's server in place of a store. Calls act as the token's principal, and files are still read here.
    pub fn server(url: &str, token: &str) -> Self {
        Self::relayed(Box::new(Server { url: server_url(url), token: token.to_owned() }))
    }
}

struct Server {
    url: Result<String>,
    token: String,
}

impl Relay for Server {
    fn send(&self, context: &Context, operation: &'static Descriptor, input: Value) -> Result<Reply> {
        let connection = (operation.vocabulary == Vocabulary::Engram).then(|| Connection::of(context));
        let mut relayed = Relayed::new(context, operation, input)?;
        relayed.connection = connection.as_ref().map(|connection| connection.card(&context.target));
        let worktree = Worktree::of(context);
        for _ in 0..MOST_ROUNDS {
            let reply = self.exchange(context, operation, &relayed).inspect_err(|refusal| {
                if let Some(connection) = &connection {
                    connection.keep_recovery_token(refusal, context.engine.now());
                }
            })?;
            if reply.questions.is_empty() {
                if let Some((connection, state)) = connection.zip(reply.connection) {
                    *connection.state() = state;
                }
                return Ok(Reply { space_id: reply.space_id, result: reply.result });
            }
            let Some((files, answers)) = worktree.as_ref().zip(relayed.answers.as_mut()) else { break };
            for question in reply.questions {
                answers.insert(question.digest(), question.answer(files)?);
            }
        }
        Err(Error::new(Code::ServerFailed, "the server went on asking about this machine's files"))
    }
}

impl Relayed {
    fn new(call: &Call, operation: &Descriptor, input: Value) -> Result<Self> {
        let target = match &call.target {
            Target::None => RelayedTarget::Own,
            Target::Unknown(_) => RelayedTarget::None,
            Target::Existing(name) => RelayedTarget::Existing(name.clone()),
            Target::Name(name) => RelayedTarget::Name(name.clone()),
            Target::Project(project) => {
                project.check_trusted()?;
                RelayedTarget::Project
            }
        };
        // Every round and every retry has the same key, so a write is made once however often it is sent.
        let key = call.key.clone().unwrap_or_else(|| hex::encode(rand::random::<[u8; 16]>()));
        let input = if let Value::Object(fields) = input { Some(fields) } else { None };
        Ok(Self {
            request: Request { operation: operation.name.into(), input, key: Some(key), ..Request::default() },
            target,
            project: call.project().filter(|project| project.check_trusted().is_ok()).map(|project| project.card()),
            trusts_name: call.trusts_name,
            redacted: call.redacted,
            connection: None,
            answers: (operation.runs_at == RunsAt::StoreWithFiles).then(FileAnswers::new),
        })
    }
}

impl Server {
    /// One round, which is tried again if it fails on the way.
    fn exchange(&self, call: &Call, operation: &Descriptor, relayed: &Relayed) -> Result<RelayedReply> {
        let request = WebRequest {
            method: "POST",
            proxy: None,
            url: &format!("{}/call", self.url.clone()?),
            token: Some(&self.token),
            key: None,
            body: Some(&json::value(relayed)),
            timeout: TIMEOUT,
            most_bytes: 4 * CONTENT_BYTES as u64,
        };
        let waits: &[Duration] = if call.engine.has_deadline() { &[] } else { &RETRY_AFTER };
        let mut waits = waits.iter();
        loop {
            let error = match request.send().map(|reply| (reply.status, reply.json())) {
                Ok((200, reply)) if reply.get("result").is_some() => return parse_reply(reply),
                Ok((status, reply)) => refusal(status, &reply["error"]),
                Err(cause) => Error::new(Code::ServerFailed, format!("the server {cause}")),
            };
            if let (Code::SpaceRequired, Target::Unknown(why)) = (error.code(), &call.target) {
                return Err(why.clone());
            }
            let may_retry = match error.code() {
                // It may be only the reply that was lost.
                Code::ServerFailed => operation.key != KeyUse::Unrepeatable,
                Code::StorageBusy | Code::StorageReadOnly | Code::RateLimited => true,
                _ => false,
            };
            match waits.next() {
                Some(wait) if may_retry => std::thread::sleep(*wait),
                _ => return Err(error),
            }
        }
    }
}

/// The server's error, as this process would have raised it.
fn refusal(status: u16, error: &Value) -> Error {
    let text = |field: &str| error[field].as_str().unwrap_or_default();
    let Some(code) = Code::ALL.iter().find(|code| code.as_str() == text("code")) else {
        return Error::new(Code::ServerFailed, format!("the server answered {status}. {}", text("message")).trim());
    };
    let mut refusal = Error::new(*code, text("message")).with_next(text("next"));
    for (field, value) in error.as_object().into_iter().flatten() {
        if !["code", "message", "next", "status"].contains(&field.as_str()) {
            refusal = refusal.with(field.clone(), value.clone());
        }
    }
    refusal
}
