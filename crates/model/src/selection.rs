//! Choosing evidence from candidates within a budget. Clients replay this offline, so it is exact.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Evidence, SourceEvidence, json};

/// Further windows of one source come after all else, so that a long log cannot fill the answer.
const MAX_WINDOWS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Selection {
    #[default]
    SourcesFirst,
    /// A record and a source in turn, with room kept for one of each.
    Balanced,
    RecordsFirst,
    /// One list, best match first.
    Relevance,
}

impl Selection {
    /// The order in which candidates are offered the budget.
    pub fn order(self, candidates: &[Evidence]) -> Vec<&Evidence> {
        let (records, sources): (Vec<_>, Vec<_>) = candidates.iter().partition(|item| item.is_record());
        match self {
            Selection::Relevance => {
                let mut windows = HashMap::<&str, usize>::new();
                let (first, further): (Vec<_>, Vec<_>) = candidates.iter().partition(|item| {
                    *windows.entry(item.id()).and_modify(|count| *count += 1).or_insert(1) <= MAX_WINDOWS
                });
                [first, further].concat()
            }
            Selection::SourcesFirst => [sources, records].concat(),
            Selection::RecordsFirst => [records, sources].concat(),
            Selection::Balanced => {
                (0..candidates.len()).flat_map(|i| records.get(i).into_iter().chain(sources.get(i))).copied().collect()
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Selected {
    pub evidence: Vec<Evidence>,
    /// The size of `evidence` as compact JSON.
    pub bytes: usize,
    /// How many candidates were not chosen.
    pub omitted: usize,
    /// How many chosen sources were cut.
    pub clipped: usize,
}

/// A record that does not fit is skipped, and a source is cut; neither ends the walk.
pub fn select(candidates: &[Evidence], selection: Selection, max_results: usize, max_bytes: usize) -> Selected {
    let mut chosen = Selected { evidence: Vec::new(), bytes: 2, omitted: candidates.len(), clipped: 0 };
    for item in selection.order(candidates) {
        if chosen.evidence.len() >= max_results {
            break;
        }
        let other_kind = |other: &Evidence| other.is_record() != item.is_record();
        let keep_room = selection == Selection::Balanced
            && max_results > 1
            && candidates.iter().any(other_kind)
            && !chosen.evidence.iter().any(other_kind);
        let comma = usize::from(!chosen.evidence.is_empty());
        let room = (max_bytes.saturating_sub(chosen.bytes) / if keep_room { 2 } else { 1 }).saturating_sub(comma);

        let fitted = match item {
            _ if json::size(item) <= room => item.clone(),
            Evidence::Record(_) => continue,
            Evidence::Source(source) => {
                let Some(cut) = cut_to_fit(source, room) else { continue };
                chosen.clipped += 1;
                cut
            }
        };
        chosen.bytes += comma + json::size(&fitted);
        chosen.omitted -= 1;
        chosen.evidence.push(fitted);
    }
    chosen
}

fn cut_to_fit(source: &SourceEvidence, room: usize) -> Option<Evidence> {
    let prefix = |length: usize| Evidence::Source(Box::new(source.prefix(length)));
    let length = longest_fit(source.range.text.len().saturating_sub(1), |length| json::size(&prefix(length)) <= room)?;
    let cut = prefix(length);
    if cut.text().is_empty() { None } else { Some(cut) }
}

/// The greatest length up to `max` that fits, given that every shorter one does too.
pub fn longest_fit(max: usize, mut fits: impl FnMut(usize) -> bool) -> Option<usize> {
    if !fits(0) {
        return None;
    }
    let mut low = 0;
    let mut high = max;
    while low < high {
        let middle = high - (high - low) / 2;
        if fits(middle) { low = middle } else { high = middle - 1 }
    }
    Some(low)
}
