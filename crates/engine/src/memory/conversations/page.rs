//! Reading a conversation in order, a page at a time.

use keepsake_model::{Deed, Error, Result, TurnExcerpt, json};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::steps::{Step, Steps};
use super::{Conversation, is_narration, opening_of, session_or_stand_in};
use crate::core::given::Given;

/// About what an entry takes beside its text.
const LABEL_BYTES: usize = 200;
const SHORTEST_EXCERPT: usize = 80;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ConversationPage {
    pub conversation: Conversation,
    /// Where this page starts, counting turns and actions from 0.
    pub start: usize,
    pub next_start: Option<usize>,
    pub total: usize,
    pub entries: Vec<ConversationEntry>,
    /// On the first page: what memory gave it, if it ran on this machine lately.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<Given>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ConversationEntry {
    Turn(TurnExcerpt),
    /// Under `narration`: a turn in which the agent only says what it is about to do, or a tool's output.
    Narration(TurnExcerpt),
    Action(Deed),
    /// What is left out between two turns: the agent's narration and, around a turn, its actions.
    Folded {
        turns: usize,
        actions: usize,
    },
}

pub(crate) enum PagingStart<'a> {
    At(usize),
    /// This turn, and so many on either side.
    Around(&'a str, usize),
}

pub(crate) struct Paging<'a> {
    pub start: PagingStart<'a>,
    /// The step before which a page from [`PagingStart::At`] stops.
    pub end: Option<usize>,
    pub with_narration: bool,
    pub max_bytes: usize,
}

impl ConversationPage {
    pub(crate) fn read(reader: &SpaceReader, principal: &str, id: &str, paging: &Paging) -> Result<Self> {
        let deeds = reader.deeds_of(id)?;
        let steps = Steps::of(reader, id, &deeds)?;
        let (span, entries) = match paging.start {
            PagingStart::At(start) if start > 0 && start >= steps.len() => {
                return Err(Error::invalid(format!(
                    "start is {start}, and the conversation has {} steps",
                    steps.len()
                )));
            }
            PagingStart::At(start) => page_from(&steps, start, paging)?,
            PagingStart::Around(turn_id, each_side) => page_around(&steps, turn_id, each_side, paging.max_bytes)?,
        };
        Ok(Self {
            conversation: Conversation::of(reader, session_or_stand_in(reader, principal, id)?, &deeds)?,
            start: span.start,
            next_start: (span.end < steps.len()).then_some(span.end),
            total: steps.len(),
            entries,
            given: Vec::new(),
        })
    }
}

type Page = (std::ops::Range<usize>, Vec<ConversationEntry>);

fn page_from(steps: &Steps, start: usize, paging: &Paging) -> Result<Page> {
    let end = paging.end.unwrap_or(usize::MAX).min(steps.len());
    let mut entries = Vec::new();
    let mut bytes = 0;
    // Where the entries since the last turn begin.
    let mut work_start = 0;
    for at in start..end {
        let entry = match steps.get(at)? {
            Step::Turn(turn) if !is_narration(turn) => ConversationEntry::Turn(opening_of(turn, paging.max_bytes / 2)),
            Step::Turn(turn) if paging.with_narration => {
                ConversationEntry::Narration(opening_of(turn, paging.max_bytes / 2))
            }
            Step::Turn(_) => {
                if let Some(ConversationEntry::Folded { turns, .. }) = entries.get_mut(work_start) {
                    *turns += 1;
                    continue;
                }
                ConversationEntry::Folded { turns: 1, actions: 0 }
            }
            Step::Action(deed) => {
                let action = ConversationEntry::Action(deed.clone());
                if matches!(deed, Deed::Edit { .. }) && entries.last() == Some(&action) {
                    continue;
                }
                action
            }
        };
        bytes += json::size(&entry);
        if bytes > paging.max_bytes && !entries.is_empty() {
            return Ok((start..at, entries));
        }
        match entry {
            ConversationEntry::Folded { .. } => entries.insert(work_start, entry),
            ConversationEntry::Action(_) | ConversationEntry::Narration(_) => entries.push(entry),
            ConversationEntry::Turn(_) => {
                entries.push(entry);
                work_start = entries.len();
            }
        }
    }
    Ok((start..end, entries))
}

/// The first `most` of these steps that are turns and no narration.
fn telling_turns(steps: &Steps, among: impl Iterator<Item = usize>, most: usize) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for at in among {
        if found.len() == most {
            break;
        }
        if matches!(steps.get(at)?, Step::Turn(turn) if !is_narration(turn)) {
            found.push(at);
        }
    }
    Ok(found)
}

fn page_around(steps: &Steps, turn_id: &str, each_side: usize, max_bytes: usize) -> Result<Page> {
    let middle = steps.place_of(turn_id);
    let middle = middle.ok_or_else(|| Error::invalid("that source is superseded, so no turns stand around it"))?;
    let each_side = each_side.min(max_bytes / (LABEL_BYTES + SHORTEST_EXCERPT) / 2);
    let before = telling_turns(steps, (0..middle).rev(), each_side)?;
    let after = telling_turns(steps, middle + 1..steps.len(), each_side)?;
    let span = *before.last().unwrap_or(&middle)..after.last().unwrap_or(&middle) + 1;
    let shown = [before, vec![middle], after].concat();

    let mut lengths = Vec::new();
    for at in &shown {
        if let Step::Turn(turn) = steps.get(*at)? {
            lengths.push(turn.body.text.len());
        }
    }
    let share = fair_share(lengths, max_bytes);
    let mut entries = Vec::new();
    for at in span.clone() {
        let step = steps.get(at)?;
        let is_turn = matches!(step, Step::Turn(_));
        match (step, entries.last_mut()) {
            (Step::Turn(turn), _) if shown.contains(&at) => {
                entries.push(ConversationEntry::Turn(opening_of(turn, share)))
            }
            (_, Some(ConversationEntry::Folded { turns, .. })) if is_turn => *turns += 1,
            (_, Some(ConversationEntry::Folded { actions, .. })) => *actions += 1,
            _ => {
                entries.push(ConversationEntry::Folded { turns: usize::from(is_turn), actions: usize::from(!is_turn) })
            }
        }
    }
    Ok((span, entries))
}

/// The length to which the longest texts must be cut for all to fit.
fn fair_share(mut lengths: Vec<usize>, max_bytes: usize) -> usize {
    lengths.sort_unstable();
    let mut left = max_bytes.saturating_sub(lengths.len() * LABEL_BYTES);
    for (done, length) in lengths.iter().enumerate() {
        let share = left / (lengths.len() - done);
        if *length > share {
            return share.max(SHORTEST_EXCERPT);
        }
        left -= length;
    }
    usize::MAX
}
