//! `resolve`: settling competing claims by a policy.

use std::collections::{BTreeMap, HashSet};

use keepsake_model::resolution::{Outcome, Policy, ResolutionStatus, Standing, close};
use keepsake_model::rules::{Lookup, Stamp};
use keepsake_model::time::DAY;
use keepsake_model::{Code, Edge, Error, EventKind, Millis, Relation, Result, StoredRecord, Validity, check, graph};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::core::context::Context;
use crate::core::lookup::id_meant;
use crate::core::operation::Perform;
use crate::core::verdicts::RESOLVED;
use crate::memory::records::{RecordInput, revise};

/// Settles records whose claims share a subject and a predicate. Nothing is deleted.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Resolve {
    pub id: String,
    /// From 1 to 32 other records.
    #[schemars(length(min = 1, max = 32))]
    pub competing: Vec<String>,
    pub policy: Policy,
    #[schemars(length(min = 1))]
    pub rationale: String,
    /// Losers stop holding at its `from`. By default that is the winner's `from`, or else now.
    pub valid_time: Option<Validity>,
    /// For `await_confirmation`: how long a decision should take, from a second to 366 days. It is only reported.
    #[schemars(range(min = 1000, max = 366 * DAY))]
    pub deadline_ms: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Resolved {
    /// The resolution.
    pub id: String,
    pub seq: i64,
    pub record_id: String,
    pub policy: Policy,
    pub status: ResolutionStatus,
    pub winner: Option<String>,
    pub superseded: Vec<Superseded>,
    pub peers: Vec<String>,
    pub pending: Vec<String>,
    /// Under `evidence_weighted`, each record's number of sources that differ in content or in who captured them.
    pub evidence_counts: Option<BTreeMap<String, usize>>,
    pub deadline: Option<Millis>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Superseded {
    pub id: String,
    pub version: i64,
    pub valid_time: Validity,
}

impl Resolve {
    fn check(&self) -> Result<Vec<String>> {
        check::text("rationale", &self.rationale, 4096)?;
        check::count("competing", &self.competing, 1..=32)?;
        if let Some(valid_time) = self.valid_time {
            valid_time.check()?;
        }
        check::number("deadline_ms", self.deadline_ms, 1000..=366 * DAY as usize, 1000)?;
        if self.deadline_ms.is_some() && self.policy != Policy::AwaitConfirmation {
            return Err(Error::invalid("deadline_ms is only for await_confirmation"));
        }
        let ids = [std::slice::from_ref(&self.id), &self.competing].concat();
        check::ids("id and competing", &ids, 33)?;
        if ids.iter().collect::<HashSet<_>>().len() < ids.len() {
            return Err(Error::invalid("a record is named twice"));
        }
        Ok(ids)
    }

    fn apply(self, writer: &mut SpaceWriter, id: String, ids: Vec<String>) -> Result<Resolved> {
        let members: Vec<StoredRecord> = ids.iter().map(|id| writer.existing_record(id)).collect::<Result<_>>()?;
        let topics: HashSet<_> = members.iter().map(topic).collect();
        if topics.len() > 1 || topics.contains(&None) {
            return Err(Error::new(
                Code::NotCompeting,
                "these records do not all have a current claim on one subject and predicate",
            ));
        }
        let policy = self.policy;
        let now = writer.stamp().at;
        let status =
            if policy == Policy::AwaitConfirmation { ResolutionStatus::Pending } else { ResolutionStatus::Applied };
        let deadline = self.deadline_ms.map(|wait| now + wait as Millis);
        let standing = Standing {
            id: id.clone(),
            policy,
            status,
            role: Outcome::Pending,
            rationale: self.rationale,
            deadline,
            created_at: now,
        };
        let mut resolved = Resolved {
            id,
            seq: 0,
            record_id: self.id,
            policy,
            status,
            winner: None,
            superseded: Vec::new(),
            peers: Vec::new(),
            pending: Vec::new(),
            evidence_counts: None,
            deadline,
        };
        match policy {
            Policy::AwaitConfirmation => {
                for member in &members {
                    writer.put_standing(member, &standing)?;
                }
                resolved.pending = ids;
            }
            Policy::KeepBoth => {
                keep_all(writer, &ids, &standing)?;
                resolved.peers = ids;
            }
            Policy::LastWriterWins | Policy::EvidenceWeighted => {
                let (winner, evidence_counts) = choose_winner(writer, &members, policy)?;
                let end = self.valid_time.and_then(|valid| valid.from);
                resolved.superseded = apply_winner(writer, &winner, &ids, end, &standing)?;
                let losers: Vec<_> = ids.iter().filter(|id| **id != winner).collect();
                let summary = json!({"id": resolved.id, "policy": policy, "superseded": losers});
                annotate(writer, &winner, "resolution", summary)?;
                resolved.winner = Some(winner);
                resolved.evidence_counts = evidence_counts;
            }
        }
        resolved.seq = writer.log_about(EventKind::MemoryResolved, &resolved.id)?;
        Ok(resolved)
    }
}

/// The winner's id and, if the policy weighs evidence, each member's count of it.
fn choose_winner(
    writer: &SpaceWriter,
    members: &[StoredRecord],
    policy: Policy,
) -> Result<(String, Option<BTreeMap<String, usize>>)> {
    let weighs_evidence = policy == Policy::EvidenceWeighted;
    let mut ranked = Vec::new();
    for member in members {
        let support = if weighs_evidence { support(writer, member)? } else { 0 };
        // A stale winner could not answer in its losers' place.
        ranked.push((member.stale.is_none(), support, writer.written_at(member)?, member.id.clone()));
    }
    let counts = weighs_evidence.then(|| ranked.iter().map(|(_, count, _, id)| (id.clone(), *count)).collect());
    let winner = ranked.into_iter().max().map(|(.., id)| id).unwrap_or_default();
    Ok((winner, counts))
}

impl Perform for Resolve {
    type Output = Resolved;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.id)
    }

    fn perform(mut self, context: &Context) -> Result<Resolved> {
        self.check()?;
        context.write(|writer| {
            for name in self.competing.iter_mut().chain([&mut self.id]) {
                *name = id_meant(writer, name)?;
            }
            // A key and an id may have named the same record.
            let ids = self.check()?;
            self.apply(writer, context.engine.new_id(), ids)
        })
    }
}

/// If the record awaits confirmation, it wins its resolution.
pub(crate) fn confirm(writer: &mut SpaceWriter, id: &str) -> Result<()> {
    let standing = writer.standing(&writer.existing_record(id)?)?;
    let Some(standing) = standing.filter(|standing| standing.status == ResolutionStatus::Pending) else {
        return Ok(());
    };
    let mut members = Vec::new();
    for member in writer.members(&standing.id)? {
        // One whose claim has changed since, or that was retracted, is no longer in the contest.
        let record = writer.existing_record(&member)?;
        if record.retraction.is_none() && writer.standing(&record)?.is_some() {
            members.push(member);
        }
    }
    let standing = Standing { status: ResolutionStatus::Applied, ..standing };
    apply_winner(writer, id, &members, None, &standing)?;
    writer.log_about(EventKind::MemoryResolved, &standing.id)?;
    Ok(())
}

fn topic(record: &StoredRecord) -> Option<(&String, &String)> {
    if record.retraction.is_some() {
        return None;
    }
    let claim = record.statement().claim.as_ref()?;
    Some((&claim.subject, &claim.predicate))
}

fn support(writer: &SpaceWriter, record: &StoredRecord) -> Result<usize> {
    let mut independent = HashSet::new();
    for id in record.statement().source_ids() {
        if let Some(source) = writer.source(id)? {
            independent.insert((source.body.content_hash, source.actor));
        }
    }
    Ok(independent.len())
}

/// Ends the validity of every member but the winner.
fn apply_winner(
    writer: &mut SpaceWriter,
    winner: &str,
    members: &[String],
    end: Option<Millis>,
    standing: &Standing,
) -> Result<Vec<Superseded>> {
    let winning = writer.existing_record(winner)?;
    writer.put_standing(&winning, &Standing { role: Outcome::Winner, ..standing.clone() })?;
    let end = end.or(winning.statement().validity().from).unwrap_or(writer.stamp().at);
    let mut superseded = Vec::new();
    for id in members.iter().filter(|id| *id != winner) {
        let loser = writer.existing_record(id)?;
        writer.put_standing(&loser, &Standing { role: Outcome::Superseded, ..standing.clone() })?;
        supersede(writer, winner, id, standing)?;
        let valid_time = close(loser.statement().validity(), end);
        let change = RecordInput { valid_time: Some(Some(valid_time)), ..restated(&loser) };
        let version = revise(writer, loser, change)?.version.unwrap_or(0);
        superseded.push(Superseded { id: id.clone(), version, valid_time });
    }
    if winning.stale.is_none() {
        keep_current(writer, winner)?;
    }
    Ok(superseded)
}

/// A winner that rests on its loser is not put in doubt by winning.
fn keep_current(writer: &mut SpaceWriter, winner: &str) -> Result<()> {
    let record = writer.existing_record(winner)?;
    let mut versions = BTreeMap::new();
    if record.stale.is_none() {
        return Ok(());
    }
    for id in record.statement().depends_on() {
        let Some(premise) = writer.record(id)?.filter(|premise| premise.stale.is_none()) else { return Ok(()) };
        versions.insert(premise.id, premise.current.version);
    }
    let change = RecordInput { dependency_versions: Some(versions), ..restated(&record) };
    revise(writer, record, change)?;
    Ok(())
}

/// The edge takes the place of an open contradiction between the two, or of an earlier verdict.
fn supersede(writer: &mut SpaceWriter, winner: &str, loser: &str, standing: &Standing) -> Result<()> {
    super::clear_contest(writer, [winner, loser], "")?;
    let Stamp { actor, at } = writer.stamp().clone();
    writer.put_edge(&Edge {
        id: graph::new_id(at),
        from: winner.into(),
        to: loser.into(),
        kind: Some(Relation::Supersedes.kind().into()),
        resolution: Some(standing.id.clone()),
        reason: Some(standing.rationale.clone()),
        source_kind: Some("derived_deterministic".into()),
        actor,
        created_at: at,
        updated_at: at,
        ..Edge::default()
    })
}

fn keep_all(writer: &mut SpaceWriter, members: &[String], standing: &Standing) -> Result<()> {
    for id in members {
        let others: Vec<_> = members.iter().filter(|other| *other != id).collect();
        let qualifier = json!({"resolution": standing.id, "records": others, "rationale": standing.rationale});
        annotate(writer, id, "qualified_by", qualifier)?;
        writer.put_standing(&writer.existing_record(id)?, &Standing { role: Outcome::Peer, ..standing.clone() })?;
    }
    Ok(())
}

fn annotate(writer: &mut SpaceWriter, id: &str, field: &str, value: Value) -> Result<()> {
    let record = writer.existing_record(id)?;
    let mut metadata = record.statement().metadata.clone().unwrap_or_default();
    metadata.insert(field.into(), value);
    let change = RecordInput { metadata: Some(metadata), ..restated(&record) };
    revise(writer, record, change)?;
    Ok(())
}

fn restated(record: &StoredRecord) -> RecordInput {
    RecordInput { reason: Some(RESOLVED.into()), ..RecordInput::text(record.statement().content.text()) }
}
