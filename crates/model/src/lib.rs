//! Keepsake's plain types and pure rules. Nothing here does I/O.
//!
//! This crate is internal and may change in any release. Use `keepsake-engine`.

mod access;
mod action;
mod belief;
pub mod check;
mod checkpoint;
mod claim;
pub mod compat;
mod edge;
mod error;
mod event;
mod evidence;
pub mod graph;
mod job;
pub mod join;
pub mod json;
pub mod learning;
mod marks;
mod pin;
mod proposal;
mod record;
pub mod redact;
pub mod resolution;
pub mod rules;
pub mod selection;
mod session;
mod source;
mod space;
mod space_mark;
mod statement;
pub mod time;
pub mod traverse;

pub use access::{Credential, Role, Scope};
pub use action::{Action, Deed, Fragment, LineHashes};
pub use belief::{Plan, Remark};
pub use checkpoint::Checkpoint;
pub use claim::{Claim, Term, Validity};
pub use edge::{Edge, EdgeEffect, Relation};
pub use error::{Code, Error, Result};
pub use event::{Event, EventKind};
pub use evidence::{Evidence, Lines, RecordEvidence, Reference, SharedAs, Signal, SourceEvidence, TurnExcerpt, Why};
pub use job::{Completion, HelperRole, Job, JobState, Quotation, StoredJob};
pub use marks::{Marks, next_review};
pub use pin::{FilePin, FilePremise, FileState, GitCommit, with_plain_line_ends};
pub use proposal::{Citation, Proposal, ProposalState, ProposedChange, bare_words};
pub use record::{Freshness, Record, Retraction, StaleReason, StoredRecord, Version};
pub use session::{Session, SessionEnding};
pub use source::{Body, Range, SourceState, StoredSource};
pub use space::{Space, SpaceStatus};
pub use space_mark::{Location, MarkFilter, RepositoryMark, SpaceMark};
pub use statement::{Audience, Content, Statement, Tier, note_words};
pub use time::Millis;

/// Anything that a space holds and that search can find.
#[derive(Clone, Debug)]
pub enum Item {
    Source(Box<StoredSource>),
    Record(Box<StoredRecord>),
}

impl Item {
    pub fn id(&self) -> &str {
        match self {
            Item::Source(source) => &source.id,
            Item::Record(record) => &record.id,
        }
    }
}
