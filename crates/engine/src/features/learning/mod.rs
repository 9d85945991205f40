//! Learning from finished work.
//!
//! A transcript is read where its file is (`transcript`), in one `pass` that goes on from a saved `cursor`, and
//! `rules` find what its events prove. Only the words to keep and the proposals go to the store (`keep`), where they
//! wait for `review`.

mod checks;
mod cursor;
mod keep;
mod labeller;
mod learn;
mod pass;
mod propose;
mod review;
mod rules;
mod transcript;

pub use checks::{
    AppliedPlan, LearnAdmit, LearnApply, LearnCheckChangeset, LearnCheckEvidence, LearnEvaluateWrite, LearnParse,
    LearnPlan,
};
pub use keep::{Kept, LearnKeep, Turn};
pub use labeller::Labeller;
pub use learn::{Learn, LearnTranscript, Learned, LearnedTranscript};
pub(crate) use propose::check_proposal;
pub use propose::{LearnPropose, Proposed};
pub use review::{Approve, ProposalList, ProposalView, Proposals, Reject, Reviewal};
