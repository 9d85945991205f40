//! Scoped helpers. A worker reads one space through a job, under a lease and a budget, and is granted nothing.

mod chain;
mod finish;
mod jobs;
mod reading;

pub use chain::JobEnded;
pub use finish::AssistFinish;
pub use jobs::{
    AssistCancel, AssistClaim, AssistCreate, AssistDelegate, AssistGet, AssistHeartbeat, AssistJobs, JobCreated,
    JobList, JobView, Lease,
};
pub use reading::{AssistRead, HelperRequest};
