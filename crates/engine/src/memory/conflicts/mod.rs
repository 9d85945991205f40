//! Records that need a decision: finding them, and settling claims that compete.

mod resolve;
mod review;
mod rivals;
mod verdicts;

pub(crate) use resolve::confirm;
pub use resolve::{Resolve, Resolved, Superseded};
pub use review::{PremiseReview, Review, ReviewItem, ReviewKind, Reviewed};
pub(crate) use rivals::{id_of_copy, is_copy_of_ours, keep_beside, settle_key};
pub(crate) use verdicts::{RIVAL_EDGE, clear_contest, defeat_rival, reinstate};
