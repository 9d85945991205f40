//! Scoped helpers. A worker reads one space through a job, under a lease and a budget, and is granted nothing.

mod finish;
mod jobs;
mod reading;

pub use finish::{AssistFinish, JobEnded};
pub use jobs::{
    AssistCancel, AssistClaim, AssistCreate, AssistDelegate, AssistGet, AssistHeartbeat, AssistJobs, JobCreated,
    JobList, JobView, Lease,
};
pub use reading::{AssistRead, HelperRequest};

use keepsake_model::{Code, Error, EventKind, Job, JobState, Millis, Result, StoredJob, check};
use keepsake_store::{SpaceWriter, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::core::context::Context;

/// A job, then the jobs above it, up to its root.
struct Chain {
    own: StoredJob,
    ancestors: Vec<StoredJob>,
    owner_id: String,
    /// The owner's token, if it asked with one, still works.
    is_backed: bool,
    now: Millis,
}

fn has_ended(job: &Job) -> bool {
    !matches!(job.state, JobState::Pending | JobState::Running)
}

impl Chain {
    /// To anyone who has no part in it, the job does not exist.
    fn load(context: &Context, transaction: &Transaction, id: &str) -> Result<Self> {
        check::text("id", id, check::ID_BYTES)?;
        let missing = || Error::new(Code::AssistanceNotFound, format!("you have no job with the id {id}"));
        let own = transaction.job(id)?.ok_or_else(missing)?;
        let owner_id = transaction.space(&own.job.space_id)?.ok_or_else(missing)?.space.owner_id;
        if ![&own.job.requester_id, &own.job.worker_id, &owner_id].contains(&&context.principal) {
            return Err(missing());
        }
        let mut ancestors: Vec<StoredJob> = Vec::new();
        while let Some(parent) = &ancestors.last().unwrap_or(&own).job.parent_id {
            ancestors.push(transaction.job(parent)?.ok_or_else(missing)?);
        }
        let now = context.engine.now();
        let is_backed = match &ancestors.last().unwrap_or(&own).credential_id {
            Some(id) => transaction.credential_with_id(id)?.is_some_and(|credential| credential.is_valid_at(now)),
            None => true,
        };
        Ok(Self { own, ancestors, owner_id, is_backed, now })
    }

    fn root(&mut self) -> &mut StoredJob {
        self.ancestors.last_mut().unwrap_or(&mut self.own)
    }

    /// Whether what the job hangs from is still there, whatever has become of the job itself.
    fn is_wanted(&self) -> bool {
        self.is_backed && self.now < self.own.job.deadline && !self.ancestors.iter().any(|above| has_ended(&above.job))
    }

    fn view(&self) -> Job {
        Job {
            work_open: self.is_wanted() && !has_ended(&self.own.job),
            remaining_operations: self.ancestors.last().unwrap_or(&self.own).job.remaining_operations,
            ..self.own.job.clone()
        }
    }

    fn check_open_to(&self, principal: &str) -> Result<()> {
        if self.own.job.worker_id != principal {
            Err(Error::new(Code::AssistanceWorkerRequired, "only the job's worker may do this"))
        } else if has_ended(&self.own.job) {
            Err(Error::new(Code::AssistanceFinished, "the job has ended"))
        } else if !self.is_wanted() {
            Err(Error::new(Code::AssistanceExpired, "the job's deadline has passed, or whoever asked for it has gone"))
        } else {
            Ok(())
        }
    }

    fn is_leased(&self) -> bool {
        self.own.job.lease_until.is_some_and(|until| self.now < until)
    }

    fn check_lease(&self, principal: &str, token: &str) -> Result<()> {
        self.check_open_to(principal)?;
        if self.is_leased() && self.own.lease_token.as_deref() == Some(token) {
            return Ok(());
        }
        Err(Error::new(Code::AssistanceLeaseRequired, "this lease is wrong, or has run out"))
    }

    /// Spends what is left, if that is too little.
    fn spend(&mut self, operations: usize) -> Result<()> {
        let left = &mut self.root().job.remaining_operations;
        let is_enough = *left >= operations;
        *left = left.saturating_sub(operations);
        if is_enough { Ok(()) } else { Err(Error::new(Code::AssistanceBudget, "the job's operations are used up")) }
    }

    fn log(&mut self, writer: &mut SpaceWriter, event: &'static str) -> Result<()> {
        self.own.job.version += 1;
        writer.log_about(EventKind::Aside(event), &self.own.job.id).map(drop)
    }
}

/// Changes a job under its space's lock, once for each key. `T` is kept as the receipt.
fn change_job<T: Serialize + DeserializeOwned>(
    context: &Context,
    id: &str,
    change: impl FnOnce(&Transaction, &mut SpaceWriter, &mut Chain) -> Result<T>,
) -> Result<T> {
    context.writing(|writing| {
        let transaction = &writing.transaction;
        let space = transaction.lock_space(&Chain::load(context, transaction, id)?.own.job.space_id)?;
        let (mut chain, space) =
            (Chain::load(context, transaction, id)?, context.note_space(space.unwrap_or_default()));
        writing.once(&space, &format!("job {id}"), || {
            writing.change(space.clone(), |writer| {
                let output = change(transaction, writer, &mut chain)?;
                [&chain.own].into_iter().chain(chain.ancestors.last()).try_for_each(|job| writer.put_job(job))?;
                Ok(output)
            })
        })
    })
}
