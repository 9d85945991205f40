//! A job with the jobs above it, which decide whether it is open and what it may spend.

use keepsake_model::{Code, Error, EventKind, Job, JobState, Millis, Result, StoredJob, check};
use keepsake_store::{SpaceWriter, Transaction};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct JobEnded {
    pub id: String,
    pub state: JobState,
    pub result_record_id: Option<String>,
}

/// A job, then the jobs above it, up to its root.
pub(super) struct JobChain {
    pub own: StoredJob,
    pub ancestors: Vec<StoredJob>,
    pub owner_id: String,
    /// The owner's token, if it asked with one, still works.
    has_valid_token: bool,
    pub now: Millis,
}

pub(super) fn has_ended(job: &Job) -> bool {
    !matches!(job.state, JobState::Pending | JobState::Running)
}

impl JobChain {
    /// To anyone who has no part in it, the job does not exist.
    pub fn load(context: &Context, transaction: &Transaction, id: &str) -> Result<Self> {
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
        let has_valid_token = match &ancestors.last().unwrap_or(&own).credential_id {
            Some(id) => transaction.credential_with_id(id)?.is_some_and(|credential| credential.is_valid_at(now)),
            None => true,
        };
        Ok(Self { own, ancestors, owner_id, has_valid_token, now })
    }

    fn root(&mut self) -> &mut StoredJob {
        self.ancestors.last_mut().unwrap_or(&mut self.own)
    }

    /// Whether what the job hangs from is still there, whatever has become of the job itself.
    pub fn is_live(&self) -> bool {
        self.has_valid_token
            && self.now < self.own.job.deadline
            && !self.ancestors.iter().any(|above| has_ended(&above.job))
    }

    pub fn view(&self) -> Job {
        Job {
            work_open: self.is_live() && !has_ended(&self.own.job),
            remaining_operations: self.ancestors.last().unwrap_or(&self.own).job.remaining_operations,
            ..self.own.job.clone()
        }
    }

    pub fn check_open_to(&self, principal: &str) -> Result<()> {
        if self.own.job.worker_id != principal {
            Err(Error::new(Code::AssistanceWorkerRequired, "only the job's worker may do this"))
        } else if has_ended(&self.own.job) {
            Err(Error::new(Code::AssistanceFinished, "the job has ended"))
        } else if !self.is_live() {
            Err(Error::new(Code::AssistanceExpired, "the job's deadline has passed, or whoever asked for it has gone"))
        } else {
            Ok(())
        }
    }

    pub fn is_leased(&self) -> bool {
        self.own.job.lease_until.is_some_and(|until| self.now < until)
    }

    pub fn check_lease(&self, principal: &str, token: &str) -> Result<()> {
        self.check_open_to(principal)?;
        if self.is_leased() && self.own.lease_token.as_deref() == Some(token) {
            return Ok(());
        }
        Err(Error::new(Code::AssistanceLeaseRequired, "this lease is wrong, or has run out"))
    }

    /// Spends what is left, if that is too little.
    pub fn spend(&mut self, operations: usize) -> Result<()> {
        let left = &mut self.root().job.remaining_operations;
        let is_enough = *left >= operations;
        *left = left.saturating_sub(operations);
        if !is_enough {
            return Err(Error::new(Code::AssistanceBudget, "the job's operations are used up"));
        }
        Ok(())
    }

    pub fn log(&mut self, writer: &mut SpaceWriter, event: &'static str) -> Result<()> {
        self.own.job.version += 1;
        writer.log_about(EventKind::Aside(event), &self.own.job.id)?;
        Ok(())
    }

    pub fn end(&mut self, writer: &mut SpaceWriter, state: JobState) -> Result<JobEnded> {
        if self.own.job.state != state {
            self.own.job.state = state;
            self.own.job.lease_until = None;
            self.own.lease_token = None;
            self.own.reads.clear();
            let event = if state == JobState::Cancelled { "assistance.cancelled" } else { "assistance.completed" };
            self.log(writer, event)?;
        }
        Ok(JobEnded { id: self.own.job.id.clone(), state, result_record_id: self.own.job.result_record_id.clone() })
    }
}

/// Changes a job under its space's lock, once for each key. `T` is kept as the receipt.
pub(super) fn change_job<T: Serialize + DeserializeOwned>(
    context: &Context,
    id: &str,
    change: impl FnOnce(&Transaction, &mut SpaceWriter, &mut JobChain) -> Result<T>,
) -> Result<T> {
    context.writing(|writing| {
        let transaction = &writing.transaction;
        let space = transaction.lock_space(&JobChain::load(context, transaction, id)?.own.job.space_id)?;
        // Read again, now that the lock is held.
        let mut chain = JobChain::load(context, transaction, id)?;
        let space = context.note_space(space.unwrap_or_default());
        writing.once(&space, &format!("job {id}"), || {
            writing.change(space.clone(), |writer| {
                let output = change(transaction, writer, &mut chain)?;
                writer.put_job(&chain.own)?;
                // The root holds the budget.
                if let Some(root) = chain.ancestors.last() {
                    writer.put_job(root)?;
                }
                Ok(output)
            })
        })
    })
}
