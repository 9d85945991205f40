//! Who may do what: scopes limit a token, and grants open a space.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

/// What a token allows. None implies another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Scope {
    #[serde(rename = "memory:read")]
    Read,
    #[serde(rename = "memory:write")]
    Write,
    #[serde(rename = "memory:share")]
    Share,
    #[serde(rename = "memory:export")]
    Export,
}

impl Scope {
    pub const ALL: &[Scope] = &[Scope::Read, Scope::Write, Scope::Share, Scope::Export];

    pub fn as_str(self) -> &'static str {
        match self {
            Scope::Read => "memory:read",
            Scope::Write => "memory:write",
            Scope::Share => "memory:share",
            Scope::Export => "memory:export",
        }
    }
}

/// What a space's owner lets another principal do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Read and export.
    Reader,
    /// Also write, and forget items.
    Writer,
}

/// What is known of a token. The token itself is stored only as a hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Credential {
    pub id: String,
    pub principal_id: String,
    /// The space that a call uses when it names none.
    pub space_id: String,
    pub scopes: Vec<Scope>,
    pub expires_at: Millis,
    pub revoked_at: Option<Millis>,
}

impl Credential {
    pub fn is_valid_at(&self, now: Millis) -> bool {
        self.revoked_at.is_none() && now < self.expires_at
    }
}
