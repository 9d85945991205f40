//! The server's side: running a relayed call as its sender.

use std::sync::Arc;

use keepsake_model::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::operation::descriptor;
use crate::spaces::ProjectCard;
use crate::table::client_operations;
use crate::{Call, Project, Reply, Request, Target, operations, workflow_actions};

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RelayedTarget {
    /// The token's private space.
    #[default]
    Own,
    None,
    Existing(String),
    Name(String),
    Project,
}

impl RelayedTarget {
    pub(super) fn of(target: &Target) -> Self {
        match target {
            Target::None => Self::Own,
            Target::Unknown(_) => Self::None,
            Target::Existing(name) => Self::Existing(name.clone()),
            Target::Name(name) => Self::Name(name.clone()),
            Target::Project(_) => Self::Project,
        }
    }
}

/// What Keepsake's own client sends.
#[derive(Serialize, Deserialize)]
pub struct Relayed {
    pub(super) request: Request,
    #[serde(default)]
    pub(super) target: RelayedTarget,
    pub(super) project: Option<ProjectCard>,
    #[serde(default)]
    pub(super) trusts_name: bool,
}

impl Relayed {
    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn run(self, call: Call) -> Result<Reply> {
        let here = self.project.map(Project::of_card).transpose()?.map(Arc::new).or_else(|| call.here.clone());
        let target = match self.target {
            RelayedTarget::Own => call.target.clone(),
            RelayedTarget::None => Target::None,
            RelayedTarget::Existing(name) => Target::Existing(name),
            RelayedTarget::Name(name) => Target::Name(name),
            RelayedTarget::Project => here.clone().map_or(Target::None, Target::Project),
        };
        let call = Call { target, here, trusts_name: self.trusts_name, is_relayed: true, ..call };
        let name = &self.request.operation;
        let own = client_operations().iter().chain(workflow_actions()).find(|row| row.name == name);
        call.request_of(own.map_or_else(|| descriptor(operations(), name, Code::OperationNotFound), Ok)?, self.request)
    }
}
