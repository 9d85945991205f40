//! A retrieval as a journal keeps it: with references in place of text, so that forgetting leaves no copy.

use keepsake_model::rules::Lookup;
use keepsake_model::{Code, Error, Evidence, Reference, Result, SourceEvidence, Why, json};
use keepsake_store::SpaceReader;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Episode;
use crate::core::context::Context;
use crate::core::place::FileJudge;
use crate::memory::records::version_of;
use crate::memory::retrieval::{Retrieval, explain};
use crate::memory::sources::existing_source;
use crate::support::parse::parse;

const EVIDENCE_FIELDS: [&str; 2] = ["evidence", "observed_candidates"];

/// A reference, with what `relevance` added that cannot be read back from the corpus.
#[derive(Serialize, Deserialize)]
struct StoredEvidence {
    #[serde(flatten)]
    reference: Reference,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<Why>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    contradicted_by: Vec<String>,
}

impl StoredEvidence {
    fn of(evidence: &Evidence) -> Self {
        Self {
            reference: evidence.reference(),
            why: evidence.why().cloned(),
            contradicted_by: if let Evidence::Record(item) = evidence {
                item.contradicted_by.clone()
            } else {
                Vec::new()
            },
        }
    }

    fn restore(self, corpus: &SpaceReader, judge: &FileJudge) -> Result<Evidence> {
        let mut evidence = read(corpus, &self.reference, self.why)?;
        if let Evidence::Record(item) = &mut evidence {
            item.contradicted_by = self.contradicted_by;
        }
        judge.flag(&mut evidence)?;
        evidence.drop_fingerprints();
        Ok(evidence)
    }
}

pub(super) fn reduce(retrieval: &Retrieval) -> Map<String, Value> {
    let Value::Object(mut fields) = json::value(retrieval) else { return Map::new() };
    let candidates = retrieval.observed_candidates.as_deref().unwrap_or_default();
    for (name, list) in EVIDENCE_FIELDS.into_iter().zip([&retrieval.evidence[..], candidates]) {
        fields.insert(name.into(), json::value(&list.iter().map(StoredEvidence::of).collect::<Vec<_>>()));
    }
    let conflicts = retrieval.known_conflicts.iter().map(|conflict| json!({"records": conflict.records}));
    fields.insert("known_conflicts".into(), conflicts.collect());
    fields
}

/// The episode's last run, with each item read again at its pinned version or range.
pub(super) fn restore(context: &Context, corpus: &SpaceReader, episode: &Episode) -> Result<Retrieval> {
    let Some(mut fields) = episode.observation.clone() else {
        let cause = episode.error.as_ref().map(|error| format!("; it failed with {}", error.code)).unwrap_or_default();
        return Err(Error::new(
            Code::EpisodeIncomplete,
            format!("task {} has no completed run{cause}", episode.task_id),
        ));
    };
    let altered =
        |_| Error::new(Code::InvalidEpisode, "the task's record was altered").with_next("Run the task again.");
    let judge = FileJudge::new(context, corpus);
    for name in EVIDENCE_FIELDS {
        let stored: Vec<StoredEvidence> = parse(fields.get(name).cloned().unwrap_or_default()).map_err(altered)?;
        let evidence = stored.into_iter().map(|item| item.restore(corpus, &judge)).collect::<Result<Vec<_>>>()?;
        fields.insert(name.into(), json::value(&evidence));
    }
    let conflicts = fields.get("known_conflicts").and_then(Value::as_array).into_iter().flatten();
    let conflicts = conflicts.filter_map(|conflict| with_topic(conflict, &fields["observed_candidates"])).collect();
    fields.insert("known_conflicts".into(), conflicts);
    let mut retrieval: Retrieval = parse(fields.into()).map_err(altered)?;
    // This also measures it again: a record that has since gone stale or been revised says so.
    retrieval.make_room_for_flags();
    Ok(retrieval)
}

/// A conflict's subject and predicate are those of any of its records, which are among the candidates.
fn with_topic(conflict: &Value, candidates: &Value) -> Option<Value> {
    let records = conflict["records"].as_array()?;
    let claim = &candidates.as_array()?.iter().find(|candidate| records.contains(&candidate["id"]))?["claim"];
    Some(json!({"subject": claim["subject"], "predicate": claim["predicate"], "records": records}))
}

/// The evidence that a reference names in `reader`'s space. With `why`, as `relevance` would give it.
pub(super) fn read(reader: &SpaceReader, reference: &Reference, why: Option<Why>) -> Result<Evidence> {
    match reference {
        Reference::Record { id, version, .. } => {
            let mut evidence = Evidence::of_record(version_of(reader, reader.existing_record(id)?, Some(*version))?);
            if why.is_some()
                && let Evidence::Record(item) = &mut evidence
            {
                item.reference = item.record.key.clone();
                item.why = why;
            }
            Ok(evidence)
        }
        Reference::Source { id, content_hash, text_hash, start, end, .. } => {
            let source = existing_source(reader, id)?;
            let range = source.checked_range(*start, Some(*end))?;
            if range.content_hash != *content_hash || range.text_hash != *text_hash {
                return Err(Error::new(Code::SourceChanged, format!("source {id} has other hashes")));
            }
            let plain = SourceEvidence::new(&reader.space().id, range);
            Ok(Evidence::Source(Box::new(if let Some(why) = why { explain(&source, plain, why) } else { plain })))
        }
    }
}
