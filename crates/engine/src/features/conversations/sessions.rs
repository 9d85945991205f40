//! Listing the caller's sessions.

use keepsake_model::{Result, Session, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;
use crate::core::operation::Perform;

/// Lists your sessions in the space, the last used first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sessions {
    /// From 1 to 1000. Default 20.
    #[schemars(range(min = 1, max = 1000))]
    pub limit: Option<usize>,
    /// Up to 100,000.
    #[schemars(range(max = 100_000))]
    pub offset: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionList {
    pub sessions: Vec<Session>,
    pub next_offset: Option<usize>,
}

impl Perform for Sessions {
    type Output = SessionList;

    fn perform(self, context: &Context) -> Result<SessionList> {
        let offset = check::number("offset", self.offset, 0..=100_000, 0)?;
        let end = offset + check::number("limit", self.limit, 1..=1000, 20)?;
        let found = context.read(|reader| reader.sessions(&context.principal, end + 1))?;
        Ok(SessionList {
            next_offset: (found.len() > end).then_some(end),
            sessions: found.into_iter().take(end).skip(offset).collect(),
        })
    }
}
