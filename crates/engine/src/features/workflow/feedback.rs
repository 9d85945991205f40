//! Recording a caller's judgement of a task.

use keepsake_model::compat::schema;
use keepsake_model::{Error, Reference, Result, check, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::journal::JournalRef;
use super::observation;
use super::task::StoredTask;
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::{Perform, Receipt};
use crate::core::place::Target;
use crate::memory::records;
use crate::memory::records::RecordInput;

/// Records how useful a task's evidence was, or whether the work passed. It is your report, not a verification.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    pub task_id: String,
    /// What you judged it by.
    pub rubric: String,
    pub result: Verdict,
    pub explanation: String,
    /// Up to 32 references that you can read.
    #[serde(default)]
    pub evidence: Vec<Reference>,
    #[serde(default)]
    pub metrics: Metrics,
    pub journal_space_id: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Helpful,
    Unhelpful,
    Pass,
    Fail,
    #[default]
    Unknown,
}

/// What the work cost. None may be negative.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metrics {
    pub model_calls: Option<f64>,
    pub input_tokens: Option<f64>,
    pub output_tokens: Option<f64>,
    pub cost_usd: Option<f64>,
    pub elapsed_ms: Option<f64>,
}

impl Metrics {
    fn check(self) -> Result<()> {
        let Self { model_calls, input_tokens, output_tokens, cost_usd, elapsed_ms } = self;
        for metric in [model_calls, input_tokens, output_tokens, cost_usd, elapsed_ms].into_iter().flatten() {
            if !(0.0..=f64::MAX).contains(&metric) {
                return Err(Error::invalid("a metric is negative"));
            }
        }
        Ok(())
    }
}

impl Perform for Feedback {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        check::text("rubric", &self.rubric, 4096)?;
        check::text("explanation", &self.explanation, 8192)?;
        check::count("evidence", &self.evidence, 0..=32)?;
        self.metrics.check()?;
        context.writing(|writing| {
            let (corpus, journal) = JournalRef::new(context, &self.journal_space_id).open(writing)?;
            let transaction = &writing.transaction;
            writing.once(&journal, "", || {
                for reference in &self.evidence {
                    let target = Target::Existing(reference.space_id().to_owned());
                    let space = context.find_space(transaction, &target, Need::Read)?;
                    observation::read(&transaction.reader(space), reference, None)?;
                }
                writing.change(journal.clone(), |writer| {
                    let task = StoredTask::load(&transaction.reader(corpus), writer, &self.task_id)?;
                    records::create(writer, &context.engine.new_id(), self.outcome(&task, &context.principal))
                })
            })
        })
    }
}

impl Feedback {
    fn outcome(&self, task: &StoredTask, evaluator: &str) -> RecordInput {
        let outcome = json!({
            "schema": schema::OUTCOME,
            "episode_id": task.record.id,
            "episode_version": task.record.current.version,
            "evaluator": evaluator,
            "rubric": self.rubric,
            "result": self.result,
            "explanation": self.explanation,
            "evidence": self.evidence,
            "metrics": self.metrics,
            "metrics_attribution": "caller_reported",
        });
        RecordInput {
            kind: Some("observation".into()),
            subject: Some(format!("outcome:{}", task.episode.task_id)),
            depends_on: Some(vec![task.record.id.clone()]),
            ..RecordInput::text(json::compact(&outcome))
        }
    }
}
