//! Ending a job with an answer that cites what was read.

use std::collections::BTreeMap;

use keepsake_model::rules::{self, Draft, Lookup};
use keepsake_model::{
    Code, Completion, Content, Error, Freshness, JobState, Quotation, Reference, Result, SourceState, Statement, Tier,
    check, json,
};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chain::{JobEnded, change_job};
use crate::core::context::Context;
use crate::core::operation::Perform;

/// Answers a job, or abstains. An answer becomes an `inference` that rests on everything read.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AssistFinish {
    pub id: String,
    pub lease_token: String,
    /// Up to 32 KiB.
    pub completion: Completion,
}

/// Whether the quote is in current evidence that was read.
fn is_supported(reader: &SpaceReader, reads: &[Reference], quotation: &Quotation) -> Result<bool> {
    Ok(match quotation {
        Quotation::Record { space_id, id, version, quote } => {
            let cited = Reference::Record { space_id: space_id.clone(), id: id.clone(), version: *version };
            reads.contains(&cited)
                && !quote.trim().is_empty()
                && reader.record(id)?.is_some_and(|record| {
                    record.current.version == *version
                        && record.freshness() == Freshness::Current
                        && record.statement().content.text().contains(quote)
                })
        }
        Quotation::Source { space_id, id, text_hash, start, end, quote } => {
            let covers = |read: &Reference| {
                matches!(read, Reference::Source { text_hash: hash, start: from, end: to, .. }
                    if (read.space_id(), read.id(), hash) == (space_id, id, text_hash) && from <= start && end <= to)
            };
            reads.iter().any(covers)
                && !quote.trim().is_empty()
                && reader.source(id)?.is_some_and(|source| {
                    source.state == SourceState::Current
                        && source.body.text.get(*start..*end).is_some_and(|text| text.contains(quote))
                })
        }
    })
}

fn check_citations(reader: &SpaceReader, reads: &[Reference], citations: &[Quotation]) -> Result<()> {
    if !(1..=64).contains(&citations.len()) {
        return Err(Error::new(Code::AssistanceEvidenceRequired, "an answer needs 1 to 64 citations"));
    }
    for (at, citation) in citations.iter().enumerate() {
        if !is_supported(reader, reads, citation)? {
            let cause = format!("citations[{at}] is no exact quote of current evidence read under this claim");
            return Err(Error::new(Code::AssistanceEvidenceRequired, cause));
        }
    }
    Ok(())
}

/// The statement's premises: all that was read, which must not have changed since.
fn premises_of(reader: &SpaceReader, reads: &[Reference]) -> Result<Statement> {
    // By id, whether each is still current.
    let mut sources = BTreeMap::new();
    let mut records = BTreeMap::new();
    for read in reads {
        match read {
            Reference::Record { id, version, .. } => {
                let now = reader.record(id)?.filter(|record| record.retraction.is_none());
                *records.entry(id.clone()).or_default() |= now.is_some_and(|now| now.current.version == *version);
            }
            Reference::Source { id, .. } => {
                sources.insert(id.clone(), reader.source_state(id)? == Some(SourceState::Current));
            }
        }
    }
    if let Some((id, _)) = sources.iter().chain(&records).find(|(_, is_current)| !**is_current) {
        return Err(Error::new(Code::AssistanceStale, format!("{id} has changed since it was read")));
    }
    Ok(Statement {
        source_ids: Some(sources.into_keys().collect()),
        depends_on: Some(records.into_keys().collect()),
        ..Statement::default()
    })
}

impl Perform for AssistFinish {
    type Output = JobEnded;

    fn perform(self, context: &Context) -> Result<JobEnded> {
        change_job(context, &self.id, |_, writer, chain| {
            chain.check_lease(&context.principal, &self.lease_token)?;
            check::number("the size of completion", Some(json::size(&self.completion)), 0..=32 << 10, 0)?;
            chain.own.completion = Some(self.completion.clone());
            let (answer, citations) = match self.completion {
                Completion::Answered { answer, citations } => (answer, citations),
                Completion::Abstained { reason } => {
                    check::text("reason", &reason, usize::MAX)?;
                    return chain.end(writer, JobState::Abstained);
                }
            };
            check::text("answer", &answer, usize::MAX)?;
            check_citations(writer, &chain.own.reads, &citations)?;
            let statement = Statement {
                content: Content::Text(answer),
                kind: Some("inference".into()),
                tier: Some(Tier::Reflection),
                tool: Some(Statement::ASSISTANCE.into()),
                ..premises_of(writer, &chain.own.reads)?
            };
            let id = context.engine.new_id();
            let draft = Draft { statement, may_dangle: true, ..Draft::default() };
            writer.apply(rules::create(&**writer, &id, draft, writer.stamp())?)?;
            chain.own.job.result_record_id = Some(id);
            chain.end(writer, JobState::Answered)
        })
    }
}
