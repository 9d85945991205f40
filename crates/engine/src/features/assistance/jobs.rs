//! Creating, finding, leasing and cancelling jobs.

use keepsake_model::compat::schema;
use keepsake_model::{
    Code, Completion, Error, EventKind, HelperRole, Job, JobState, Millis, Result, SourceState, StoredJob,
    StoredSource, check,
};
use keepsake_store::{SpaceWriter, Transaction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::chain::{JobChain, JobEnded, change_job, has_ended};
use crate::core::access::Need;
use crate::core::call::LOCAL_PRINCIPAL;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::sources::{Capture, existing_source};

const LEASE_MS: Millis = 120_000;
const MAX_DEPTH: usize = 3;
const MAX_JOBS_IN_TREE: usize = 8;

/// Lets another principal read your space for one task, under a lease and a budget.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AssistCreate {
    pub worker_id: String,
    pub role: HelperRole,
    /// Up to 8,192 bytes.
    pub task: String,
    /// From 1 to 128, shared with the jobs that it delegates. Default 32.
    #[schemars(range(min = 1, max = 128))]
    pub max_operations: Option<usize>,
    /// From 1,000 to 3,600,000. Default 600,000.
    #[schemars(range(min = 1000, max = 3_600_000))]
    pub timeout_ms: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct JobCreated {
    pub id: String,
}

/// Gives the job its id and its request.
fn create(
    context: &Context,
    transaction: &Transaction,
    writer: &mut SpaceWriter,
    mut stored: StoredJob,
    task: &str,
) -> Result<JobCreated> {
    let job = &mut stored.job;
    check::text("task", task, check::QUESTION_BYTES)?;
    check::text("worker_id", &job.worker_id, check::ID_BYTES)?;
    if job.worker_id == context.principal {
        return Err(Error::new(Code::InvalidWorker, "you cannot be your own helper"));
    }
    if job.worker_id != LOCAL_PRINCIPAL && transaction.principal(&job.worker_id)?.is_none() {
        return Err(Error::new(Code::PrincipalNotFound, format!("there is no principal {}", job.worker_id)));
    }
    let content =
        json!({"format": schema::ASSISTANCE_REQUEST, "task": task, "role": job.role, "worker_id": job.worker_id});
    // In this state no search finds it, and no record can rest on it.
    let request = StoredSource {
        state: SourceState::Superseded,
        ..Capture { content, ..Capture::default() }.into_source(context)?
    };
    writer.capture(&request)?;
    job.id = context.engine.new_id();
    job.input_source_id = request.id;
    job.space_id = writer.space().id.clone();
    job.requester_id = context.principal.clone();
    job.version = 1;
    job.created_at = writer.stamp().at;
    if job.parent_id.is_none() {
        job.root_id.clone_from(&job.id);
    }
    writer.log_about(EventKind::Aside("assistance.created"), &job.id)?;
    writer.put_job(&stored)?;
    Ok(JobCreated { id: stored.job.id })
}

impl Perform for AssistCreate {
    type Output = JobCreated;

    fn perform(self, context: &Context) -> Result<JobCreated> {
        let timeout = check::number("timeout_ms", self.timeout_ms, 1000..=3_600_000, 600_000)?;
        let job = Job {
            worker_id: self.worker_id,
            role: self.role,
            deadline: context.engine.now() + timeout as Millis,
            remaining_operations: check::number("max_operations", self.max_operations, 1..=128, 32)?,
            ..Job::default()
        };
        let credential_id = context.caller.map(|caller| caller.credential().id.clone());
        context.writing(|writing| {
            let space = context.note_space(writing.open(&context.target, Need::Own)?);
            let stored = StoredJob { job, credential_id, ..StoredJob::default() };
            writing.once(&space, "", || {
                writing
                    .change(space.clone(), |writer| create(context, &writing.transaction, writer, stored, &self.task))
            })
        })
    }
}

/// Hands part of a job to another worker, within the same deadline and budget.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AssistDelegate {
    pub id: String,
    pub lease_token: String,
    pub worker_id: String,
    pub role: HelperRole,
    pub task: String,
}

impl Perform for AssistDelegate {
    type Output = JobCreated;

    fn perform(self, context: &Context) -> Result<JobCreated> {
        change_job(context, &self.id, |transaction, writer, chain| {
            chain.check_lease(&context.principal, &self.lease_token)?;
            let parent = chain.own.job.clone();
            let has_same_worker = |stored: &StoredJob| stored.job.worker_id == self.worker_id;
            if has_same_worker(&chain.own) || chain.ancestors.iter().any(has_same_worker) {
                return Err(Error::new(Code::AssistanceCycle, "that worker already has this job, or one above it"));
            }
            if parent.depth >= MAX_DEPTH {
                return Err(Error::new(Code::AssistanceDepth, format!("a job is delegated at most {MAX_DEPTH} deep")));
            }
            if writer.count_jobs_in_tree(&parent.root_id)? >= MAX_JOBS_IN_TREE {
                return Err(Error::new(Code::AssistanceBudget, format!("a tree has at most {MAX_JOBS_IN_TREE} jobs")));
            }
            chain.spend(1)?;
            let job = Job {
                worker_id: self.worker_id,
                role: self.role,
                parent_id: Some(parent.id),
                root_id: parent.root_id,
                depth: parent.depth + 1,
                deadline: parent.deadline,
                ..Job::default()
            };
            create(context, transaction, writer, StoredJob { job, ..StoredJob::default() }, &self.task)
        })
    }
}

/// Lists the jobs that you asked for or were asked to do, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AssistJobs {
    /// Only those that can still be worked on.
    pub open: bool,
    /// From 1 to 100. Default 100.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// An earlier reply's `next_cursor`.
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct JobList {
    pub jobs: Vec<Job>,
    pub next_cursor: Option<String>,
}

impl Perform for AssistJobs {
    type Output = JobList;

    fn perform(self, context: &Context) -> Result<JobList> {
        let limit = check::number("limit", self.limit, 1..=100, 100)?;
        let transaction = context.engine.store.read()?;
        let before = self.cursor.unwrap_or_else(|| char::MAX.into());
        let open_at = self.open.then(|| context.engine.now());
        let found = transaction.jobs_of(&context.principal, &before, open_at, limit + 1)?;
        let view = |stored: &StoredJob| Ok(JobChain::load(context, &transaction, &stored.job.id)?.view());
        let mut jobs: Vec<Job> = found.iter().take(limit).map(view).collect::<Result<_>>()?;
        jobs.retain(|job| job.work_open || !self.open);
        Ok(JobList { jobs, next_cursor: (found.len() > limit).then(|| found[limit - 1].job.id.clone()) })
    }
}

/// Reads a job, with its task and its result.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AssistGet {
    pub id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct JobView {
    #[serde(flatten)]
    pub job: Job,
    pub task: String,
    /// A worker that delegated the job sees it only while its own job is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Completion>,
}

impl Perform for AssistGet {
    type Output = JobView;

    fn perform(self, context: &Context) -> Result<JobView> {
        let transaction = context.engine.store.read()?;
        let chain = JobChain::load(context, &transaction, &self.id)?;
        let job = chain.view();
        let reader = transaction.reader(transaction.space(&job.space_id)?.unwrap_or_default());
        let request = existing_source(&reader, &job.input_source_id)?.body.value();
        let may_see = chain.is_live() || [&chain.owner_id, &job.worker_id].contains(&&context.principal);
        let task = request["task"].as_str().unwrap_or_default().into();
        let result = if may_see { chain.own.completion } else { None };
        Ok(JobView { job, task, result })
    }
}

/// Takes a job for two minutes. Once a lease has run out, the job can be claimed afresh.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AssistClaim {
    pub id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lease {
    pub id: String,
    pub lease_token: String,
    pub lease_until: Millis,
}

fn lease(chain: &mut JobChain, lease_token: String) -> Lease {
    let lease_until = chain.own.job.deadline.min(chain.now + LEASE_MS);
    chain.own.job.lease_until = Some(lease_until);
    chain.own.lease_token = Some(lease_token.clone());
    Lease { id: chain.own.job.id.clone(), lease_token, lease_until }
}

impl Perform for AssistClaim {
    type Output = Lease;

    fn perform(self, context: &Context) -> Result<Lease> {
        change_job(context, &self.id, |_, writer, chain| {
            chain.check_open_to(&context.principal)?;
            if chain.is_leased() {
                return Err(Error::new(Code::AssistanceClaimed, "the job is under a lease"));
            }
            chain.own.job.state = JobState::Running;
            chain.own.reads = Vec::new();
            chain.log(writer, "assistance.claimed")?;
            Ok(lease(chain, hex::encode(rand::random::<[u8; 16]>())))
        })
    }
}

/// Extends a lease by two minutes from now, up to the job's deadline.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AssistHeartbeat {
    pub id: String,
    pub lease_token: String,
}

impl Perform for AssistHeartbeat {
    type Output = Lease;

    fn perform(self, context: &Context) -> Result<Lease> {
        change_job(context, &self.id, |_, _, chain| {
            chain.check_lease(&context.principal, &self.lease_token)?;
            Ok(lease(chain, self.lease_token))
        })
    }
}

/// Ends a job that you asked for, and so the work on every job under it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AssistCancel {
    pub id: String,
}

impl Perform for AssistCancel {
    type Output = JobEnded;

    fn perform(self, context: &Context) -> Result<JobEnded> {
        change_job(context, &self.id, |_, writer, chain| {
            if ![&chain.own.job.requester_id, &chain.owner_id].contains(&&context.principal) {
                return Err(Error::new(Code::AssistanceOwnerRequired, "only whoever asked for the job may cancel it"));
            }
            if has_ended(&chain.own.job) && chain.own.job.state != JobState::Cancelled {
                return Err(Error::new(Code::AssistanceFinished, "the job has ended"));
            }
            chain.end(writer, JobState::Cancelled)
        })
    }
}
