//! What Keepsake's own client and a server say to each other.

mod client;
mod server;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::connection::{ConnectionCard, ConnectionState};
use crate::core::operation::Request;
use crate::core::place::ProjectCard;
use crate::core::relay::{FileAnswers, FileQuestion};
use crate::support::redaction::Redacted;

/// A call as it is sent to `/v1/memory/call`.
#[derive(Serialize, Deserialize)]
pub struct Relayed {
    request: Request,
    #[serde(default)]
    target: RelayedTarget,
    project: Option<ProjectCard>,
    #[serde(default)]
    trusts_name: bool,
    /// What the client took out of the request.
    #[serde(default)]
    redacted: Redacted,
    connection: Option<ConnectionCard>,
    /// None from a caller that cannot answer questions about its files.
    answers: Option<FileAnswers>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RelayedTarget {
    /// The token's private space.
    #[default]
    Own,
    None,
    Existing(String),
    Name(String),
    Project,
}

/// A result, or the questions that must be answered before there is one.
#[derive(Default, Serialize, Deserialize)]
pub struct RelayedReply {
    pub space_id: Option<String>,
    result: Value,
    /// As the call has left it.
    #[serde(skip_serializing_if = "Option::is_none")]
    connection: Option<ConnectionState>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    questions: Vec<FileQuestion>,
}
