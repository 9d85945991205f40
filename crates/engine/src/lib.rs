//! Keepsake, a memory for AI agents, as a library.
//!
//! An [`Engine`] is an open store. A [`Call`] says who is asking and in which space. Every
//! [`Operation`] is a struct that the call runs; build one with `..Default::default()`, because
//! later releases add fields. They add fields to results too, so read those by name, and end
//! patterns with `..`.
//!
//! ```
//! use keepsake_engine::{Engine, Options, Remember, Retrieve, Target};
//!
//! # let folder = tempfile::tempdir()?;
//! let engine = Engine::open(Options::sqlite(folder.path().join("keepsake.db")));
//! let work = engine.call(Target::Name("work".into()));
//! work.run(Remember::text("Staging listens on port 8443."))?;
//!
//! let found = work.run(Retrieve::relevant("Which port does staging use?"))?;
//! assert_eq!(found.evidence[0].text(), "Staging listens on port 8443.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The engine is synchronous and can be shared between threads. It is handed its clock, its ids
//! and its folders.

mod access;
mod assistance;
mod beliefs;
mod call;
mod capabilities;
mod checkpoints;
mod conflicts;
mod conversation;
mod cursors;
mod documents;
mod engine;
mod engram;
mod files;
mod forget;
mod ids;
mod indexes;
mod learning;
mod list;
mod meaning;
mod operation;
mod orphans;
mod parse;
mod peers;
mod records;
mod redaction;
mod remote;
mod retrieval;
mod sources;
mod spaces;
mod sweeper;
mod symbolic;
mod table;
mod transfer;
mod waiting;
mod web;
mod worker;
mod workflow;
mod writing;

pub use access::{Caller, Grant, Identity, Issued, Me, NewCredential, Quotas};
pub use assistance::*;
pub use beliefs::*;
pub use call::{Call, Progress, Stage};
pub use capabilities::{Capabilities, Described};
pub use checkpoints::{GetCheckpoint, SaveCheckpoint};
pub use conflicts::{PremiseReview, Resolve, Resolved, Review, ReviewItem, ReviewKind, Reviewed, Superseded};
pub use conversation::{Brief, Briefing, SessionList, Sessions, TrackSession};
pub use documents::*;
pub use engine::{Engine, Options};
pub use files::{Add, Added, Failure, Format, Skipped};
pub use forget::{Forget, Forgotten};
pub use keepsake_model::graph;
pub use keepsake_model::join::{Binding, Match, Pattern, PatternTrace, Slot, Variable, VariableType, Witness};
pub use keepsake_model::resolution::{Outcome, Policy, ResolutionStatus, Standing};
pub use keepsake_model::selection::Selection;
pub use keepsake_model::traverse::{Direction, Reached};
pub use keepsake_model::{
    Audience, Checkpoint, Claim, Code, Credential, Error, Event, Evidence, FilePin, FilePremise, FileState, Freshness,
    Lines, Millis, Range, Record, RecordEvidence, Reference, Remark, Result, Retraction, Role, Scope, Session, Signal,
    SourceEvidence, SourceState, Space, SpaceStatus, StaleReason, Term, Tier, Validity, Why,
};
pub use keepsake_model::{Citation, Proposal, ProposalState, ProposedChange, learning as checks};
pub use keepsake_model::{Completion, HelperRole, Job, JobState, Quotation};
pub use learning::*;
pub use list::{Entry, ItemKind, List, Listing};
pub use meaning::{EmbeddingStatus, Embeddings};
pub use operation::{Descriptor, Operation, Reach, Receipt, Reply, Request};
pub use peers::*;
pub use records::{
    Get, Got, History, Past, Pin, Reaffirm, RecordInput, RecordView, Remember, Remembered, Restore, Retract, Revise,
    Revision, Similar,
};
pub use retrieval::*;
pub use sources::{Capture, CaptureBatch, Captured, SourceRange, SourceView};
pub use spaces::{
    CreateSpace, EnsureSpace, EnsuredSpace, GetSpace, LinkSpace, MergeSpace, Project, RenameSpace, Sibling, SpaceList,
    SpaceSummary, Spaces, Target,
};
pub use symbolic::{Join, JoinResult, Query, QueryResult, Walk, Walked};
use table::engram_operations;
pub use table::{operations, workflow_actions};
pub use transfer::{
    Bundle, BundleImported, ChunkStatus, Copied, CopiedTable, Export, ExportBundle, Exported, Import, ImportBundle,
    Imported, LeftOut, SyncStatus,
};
pub use workflow::*;

/// Shared with the `keepsake` binary, and not part of the promised interface.
#[doc(hidden)]
pub mod internal {
    pub use keepsake_embed::{Encoder, MODEL_FILES, Quantised, Vectors};
    pub use keepsake_model::check::preview;
    pub use keepsake_model::redact::{has_credential, redacted, redacted_part};
    pub use keepsake_model::selection::longest_fit;
    pub use keepsake_model::{json, time};
    pub use keepsake_search::{Question, keywords};
    pub use keepsake_store::create_private_folder;

    pub use crate::engram::{Check, Connection, Diagnosis, Health};
    pub use crate::files::{decode, read_up_to, resolve, slashed};
    pub use crate::parse::parse;
    pub use crate::redaction::redact_reply;
    pub use crate::remote::Relayed;
    pub use crate::spaces::normalise;
    pub use crate::table::engram_operations;
    pub use crate::web::system_tls;
}
