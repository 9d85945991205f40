//! Learning from finished work.
//!
//! A `round` finds transcripts and their projects (`placing`). Each is read where its file is (`transcript`), in one
//! `pass` that goes on from a saved `cursor`, and `rules` find what its events prove. Only the words and actions to keep,
//! and the proposals, go to the store (`keep`), where those wait for `review`. A model may `distil` more from the words.
//! What takes several conversations or notes to show is found afterwards, by `tidy`.

mod admission;
mod checks;
mod cursor;
mod distil;
mod drafts;
mod instructions;
mod keep;
mod labeller;
mod learn;
mod listing;
mod pass;
mod placing;
mod propose;
mod report;
mod review;
mod round;
mod rules;
mod suggest;
mod tidy;
mod transcript;

pub use checks::{
    AppliedPlan, LearnAdmit, LearnApply, LearnCheckChangeset, LearnCheckEvidence, LearnEvaluateWrite, LearnParse,
    LearnPlan,
};
pub(crate) use cursor::LearnedSoFar;
pub(crate) use distil::DistilBackground;
pub use distil::{DropReason, SuggestedOperation, Suggestion};
pub use instructions::{InstructionReport, LearnCheckInstructions, MissingPath};
pub use keep::{Kept, LearnKeep, Turn};
pub use labeller::Labeller;
pub use learn::{Learn, LearnTranscript};
pub use listing::{ProposalList, ProposalView, Proposals};
pub(crate) use propose::check_proposal;
pub use propose::{LearnPropose, Proposed};
pub use report::{Distilled, Learned, LearnedTranscript, SkippedTranscripts, StraySpace, Unplaced};
pub use review::{Approve, Reject, Reviewal};
pub use suggest::LearnSuggest;
pub use tidy::LearnTidy;
pub use transcript::Machine;
pub(crate) use transcript::strip_boilerplate;
