//! How a project's memory stands, for the `status` command and the console's first screen.

mod attention;
mod hosts;
mod lately;

use keepsake_engine::internal::{Counted, SpaceCounts};
use keepsake_engine::{Brief, Call, Result};
use serde::Serialize;

pub use attention::Attention;
pub use hosts::HostHealth;
pub use lately::{Lately, NoteUse};

use crate::settings::Globals;

#[derive(Serialize)]
pub struct Status {
    pub space: String,
    /// None until something is stored.
    pub space_id: Option<String>,
    pub is_disabled: bool,
    #[serde(flatten)]
    pub counts: Counted,
    pub documents: usize,
    pub hosts: Vec<HostHealth>,
    pub attention: Attention,
    /// None where this machine's hooks and tools are not the caller's.
    pub lately: Option<Lately>,
}

/// What only someone on the agents' own machine can be told.
pub struct ThisMachine<'a> {
    pub globals: &'a Globals,
    /// How many of the notes that were never given to name.
    pub never_given: usize,
}

impl Status {
    pub fn gather(call: &Call, machine: Option<ThisMachine>) -> Result<Self> {
        let briefing = &call.run(Brief::default())?;
        let mut status = Self {
            space: briefing.space.clone(),
            space_id: Some(briefing.space_id.clone()).filter(|id| !id.is_empty()),
            is_disabled: false,
            counts: call.run(SpaceCounts::default())?,
            documents: briefing.documents.len() + briefing.more_documents,
            hosts: Vec::new(),
            attention: Attention::gather(call, briefing)?,
            lately: None,
        };
        if let Some(ThisMachine { globals, never_given }) = machine {
            status.is_disabled = globals.config()?.disables(call.folder().unwrap_or(".".as_ref()));
            status.hosts = HostHealth::all(globals);
            status.lately =
                Some(Lately::gather(call, &globals.given()?, &briefing.space_id, status.counts.notes, never_given)?);
        }
        Ok(status)
    }
}
