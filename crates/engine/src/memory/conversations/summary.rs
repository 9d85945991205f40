//! A conversation at a glance.

use std::collections::HashSet;

use keepsake_model::{Deed, Result, Session, TurnExcerpt};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::title_of;
use crate::support::paths::is_absolute;

const MOST_LISTED: usize = 100;

/// A session, and what was done in it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Conversation {
    #[serde(flatten)]
    pub session: Session,
    pub turns: usize,
    /// The first 100 that it edited, the project's own before others.
    pub files: Vec<String>,
    pub file_count: usize,
    pub commands: usize,
    pub failed_commands: usize,
    /// The first 100.
    pub commits: Vec<Commit>,
    /// In a list that was searched: from the turn that matches best, if any does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hit: Option<TurnExcerpt>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Commit {
    pub hash: String,
    pub subject: String,
}

impl std::ops::Deref for Conversation {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Conversation {
    pub(crate) fn of(reader: &SpaceReader, session: Session, deeds: &[(String, Deed)]) -> Result<Self> {
        let mut summary = Self {
            turns: reader.count_turns(&session.id)?,
            session: Session { title: title_of(reader, &session)?, ..session },
            files: Vec::new(),
            file_count: 0,
            commands: 0,
            failed_commands: 0,
            commits: Vec::new(),
            hit: None,
        };
        let mut edited = HashSet::new();
        for (_, deed) in deeds {
            match deed {
                Deed::Edit { path, .. } if edited.insert(path) => summary.files.push(path.clone()),
                Deed::Command { ok, .. } => {
                    summary.commands += 1;
                    summary.failed_commands += usize::from(*ok == Some(false));
                }
                Deed::Commit { hash, subject } => {
                    summary.commits.push(Commit { hash: hash.clone(), subject: subject.clone() });
                }
                _ => {}
            }
        }
        summary.file_count = edited.len();
        summary.files.sort_by_key(|path| is_absolute(path));
        summary.files.truncate(MOST_LISTED);
        summary.commits.truncate(MOST_LISTED);
        Ok(summary)
    }
}
