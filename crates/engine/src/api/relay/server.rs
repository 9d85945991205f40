//! The server's side: running a relayed call as its sender.

use std::sync::Arc;

use keepsake_model::Result;

use super::{Relayed, RelayedReply, RelayedTarget};
use crate::api::dispatch::{find_any, run_request};
use crate::core::call::Call;
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::operation::{KeyUse, Reply, Request, RunsAt, Vocabulary};
use crate::core::place::{Project, Target, project_in_effect};
use crate::core::relay::RemoteClient;

impl Relayed {
    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn run(self, call: Call) -> Result<RelayedReply> {
        let row = find_any(&self.request.operation)?;
        let here = match self.project {
            Some(card) => Some(Arc::new(Project::of_card(card)?)),
            None => call.here.clone(),
        };
        let target = match self.target {
            RelayedTarget::Own => call.target.clone(),
            RelayedTarget::None => Target::None,
            RelayedTarget::Existing(name) => Target::Existing(name),
            RelayedTarget::Name(name) => Target::Name(name),
            RelayedTarget::Project => here.clone().map_or(Target::None, Target::Project),
        };
        let mut call =
            Call { target, here, trusts_name: self.trusts_name, redacted: self.redacted, is_relayed: true, ..call };
        if let Some(card) = self.connection {
            call = Connection::attach(card, call)?;
        }
        if row.runs_at == RunsAt::StoreWithFiles
            && let Some(answers) = self.answers
        {
            call.remote_client = Some(Arc::new(RemoteClient::new(project_of_client(&call)?, answers)));
        }

        let reply = run_request(call.clone(), row, self.request);
        let questions = call.remote_client.as_ref().map(|client| client.take_open_questions()).unwrap_or_default();
        // Such a write has committed, so it asked only afterwards. Its flags are not worth writing twice.
        let is_final = reply.is_ok() && row.key == KeyUse::Unrepeatable;
        if !questions.is_empty() && !is_final {
            return Ok(RelayedReply { questions, ..RelayedReply::default() });
        }
        let Reply { space_id, result } = reply?;
        let connection = match call.connection {
            Some(connection) if row.vocabulary == Vocabulary::Engram => Some(connection.state().clone()),
            _ => None,
        };
        Ok(RelayedReply { space_id, result, connection, questions: Vec::new() })
    }
}

fn project_of_client(call: &Call) -> Result<Option<Arc<Project>>> {
    match &call.here {
        Some(here) => Ok(Some(Arc::clone(project_in_effect(&Context::new(call), here)?))),
        None => Ok(None),
    }
}
