//! Reading a conversation in order, a page at a time.

use std::collections::HashMap;

use keepsake_model::{Action, Deed, Error, Result, Session, StoredSource, TurnExcerpt, json};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Conversation, is_narration, opening_of};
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
    pub max_bytes: usize,
}

enum Step<'a> {
    Turn(&'a StoredSource),
    Action(&'a Deed),
}

impl ConversationPage {
    pub(crate) fn read(reader: &SpaceReader, principal: &str, id: &str, paging: &Paging) -> Result<Self> {
        let turns = reader.turns_of(id, usize::MAX)?;
        let actions = reader.actions_of(id)?;
        let steps = in_order(&turns, &actions);
        let session = reader.visible_session(principal, id)?.unwrap_or_else(|| session_of_turns(id, &turns));
        let (span, entries) = match paging.start {
            PagingStart::At(start) if start > 0 && start >= steps.len() => {
                return Err(Error::invalid(format!(
                    "start is {start}, and the conversation has {} steps",
                    steps.len()
                )));
            }
            PagingStart::At(start) => page_from(&steps, start, paging.max_bytes),
            PagingStart::Around(turn_id, each_side) => page_around(&steps, turn_id, each_side, paging.max_bytes)?,
        };
        Ok(Self {
            conversation: Conversation::of(reader, session, &actions)?,
            start: span.start,
            next_start: (span.end < steps.len()).then_some(span.end),
            total: steps.len(),
            entries,
            given: Vec::new(),
        })
    }
}

/// For turns that were added with a session's id alone.
fn session_of_turns(id: &str, turns: &[StoredSource]) -> Session {
    let times = || turns.iter().map(|turn| turn.time.unwrap_or(turn.created_at));
    Session { seen_at: times().max().unwrap_or_default(), ..Session::new(id, times().min().unwrap_or_default()) }
}

fn in_order<'a>(turns: &'a [StoredSource], actions: &'a [Action]) -> Vec<Step<'a>> {
    let mut by_turn = HashMap::<&str, Vec<&Deed>>::new();
    for action in actions {
        by_turn.entry(&action.turn_id).or_default().push(&action.deed);
    }
    let mut steps = Vec::new();
    for turn in turns {
        steps.push(Step::Turn(turn));
        steps.extend(by_turn.remove(turn.id.as_str()).into_iter().flatten().map(Step::Action));
    }
    steps
}

type Page = (std::ops::Range<usize>, Vec<ConversationEntry>);

fn page_from(steps: &[Step], start: usize, max_bytes: usize) -> Page {
    let mut entries = Vec::new();
    let mut bytes = 0;
    // Where the entries since the last turn begin.
    let mut work_start = 0;
    for (at, step) in steps.iter().enumerate().skip(start) {
        let entry = match step {
            Step::Turn(turn) if is_narration(turn) => {
                if let Some(ConversationEntry::Folded { turns, .. }) = entries.get_mut(work_start) {
                    *turns += 1;
                    continue;
                }
                ConversationEntry::Folded { turns: 1, actions: 0 }
            }
            Step::Turn(turn) => ConversationEntry::Turn(opening_of(turn, max_bytes / 2)),
            Step::Action(Deed::Edit { path, .. }) => {
                let edit = ConversationEntry::Action(Deed::edit_of(path.clone()));
                if entries.last() == Some(&edit) {
                    continue;
                }
                edit
            }
            Step::Action(deed) => ConversationEntry::Action((*deed).clone()),
        };
        bytes += json::size(&entry);
        if bytes > max_bytes && !entries.is_empty() {
            return (start..at, entries);
        }
        match entry {
            ConversationEntry::Folded { .. } => entries.insert(work_start, entry),
            ConversationEntry::Action(_) => entries.push(entry),
            ConversationEntry::Turn(_) => {
                entries.push(entry);
                work_start = entries.len();
            }
        }
    }
    (start..steps.len(), entries)
}

fn page_around(steps: &[Step], turn_id: &str, each_side: usize, max_bytes: usize) -> Result<Page> {
    let middle = steps.iter().position(|step| matches!(step, Step::Turn(turn) if turn.id == turn_id));
    let middle = middle.ok_or_else(|| Error::invalid("that source is superseded, so no turns stand around it"))?;
    let is_shown = |at: &usize| *at == middle || matches!(steps[*at], Step::Turn(turn) if !is_narration(turn));
    let each_side = each_side.min(max_bytes / (LABEL_BYTES + SHORTEST_EXCERPT) / 2);
    let first = (0..middle).rev().filter(is_shown).take(each_side).last().unwrap_or(middle);
    let last = (middle + 1..steps.len()).filter(is_shown).take(each_side).last().unwrap_or(middle);

    let lengths = (first..=last).filter(is_shown).filter_map(|at| match steps[at] {
        Step::Turn(turn) => Some(turn.body.text.len()),
        Step::Action(_) => None,
    });
    let share = fair_share(lengths.collect(), max_bytes);
    let mut entries = Vec::new();
    for (at, step) in steps.iter().enumerate().take(last + 1).skip(first) {
        let is_turn = matches!(step, Step::Turn(_));
        match (step, entries.last_mut()) {
            (Step::Turn(turn), _) if is_shown(&at) => entries.push(ConversationEntry::Turn(opening_of(turn, share))),
            (_, Some(ConversationEntry::Folded { turns, .. })) if is_turn => *turns += 1,
            (_, Some(ConversationEntry::Folded { actions, .. })) => *actions += 1,
            _ => {
                entries.push(ConversationEntry::Folded { turns: usize::from(is_turn), actions: usize::from(!is_turn) })
            }
        }
    }
    Ok((first..last + 1, entries))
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
