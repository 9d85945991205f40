//! A question, answered exactly as `memory_retrieve` answers an agent.

use keepsake_engine::{Call, Conflict, Diagnostics, Evidence, Result, Retrieve};
use serde::Serialize;

use crate::brief::{self, BriefCitation, Reader, RetrievalBrief};

#[derive(Serialize)]
pub struct Answer {
    hits: Vec<Hit>,
    /// Something matched, and may not have fitted.
    candidates: usize,
    /// The tool's reply, and the bytes that it takes of the budget.
    reply: String,
    bytes: usize,
    known_conflicts: Vec<Conflict>,
    degraded: Vec<String>,
    diagnostics: Diagnostics,
}

#[derive(Serialize)]
struct Hit {
    found: Evidence,
    /// The part of its text that the agent gets.
    words: String,
}

pub fn answer(call: &Call, question: Retrieve) -> Result<Answer> {
    let retrieval = call.run(brief::request(question))?;
    let brief = RetrievalBrief::new(&retrieval, &Reader::Agent);
    let candidates = retrieval.observed_candidates.unwrap_or_default();
    let hit = |citation: &BriefCitation| {
        let words = citation.words();
        let found = candidates.iter().find(|found| found.id() == citation.id && found.text().contains(words))?;
        Some(Hit { found: found.clone(), words: words.to_owned() })
    };
    Ok(Answer {
        hits: brief.citations().iter().filter_map(hit).collect(),
        candidates: candidates.len(),
        reply: brief.to_text(),
        bytes: brief.bytes_for_agent(),
        known_conflicts: retrieval.known_conflicts,
        degraded: retrieval.degraded,
        diagnostics: retrieval.diagnostics,
    })
}
