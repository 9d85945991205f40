//! What the ranker is asked, and what it gives.

use std::ops::Range;

use jiff::ZonedDateTime;
use keepsake_embed::Vector;
use keepsake_model::{Millis, Result, Tier, Why};

use super::{Clues, Features, WEIGHTS, Weights};
use crate::{Question, UnitText};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kinds {
    #[default]
    All,
    Sources,
    Records,
}

/// Which units may be returned. All the conditions that are set must hold.
#[derive(Clone, Debug, Default)]
pub struct Filter<'a> {
    pub kinds: Kinds,
    pub session: Option<&'a str>,
    pub author: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub tier: Option<Tier>,
    pub subject: Option<&'a str>,
    pub since: Option<Millis>,
    /// Exclusive.
    pub until: Option<Millis>,
    pub valid_at: Option<Millis>,
    pub include_stale: bool,
    /// Leave out turns that only acknowledge or narrate.
    pub skips_filler: bool,
    pub among: Option<&'a Among>,
}

/// The items of some sessions, and some others.
#[derive(Clone, Debug, Default)]
pub struct Among {
    pub sessions: Vec<String>,
    pub positions: Vec<i64>,
}

/// How much of the question a unit must hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Matching {
    /// None of it, if its neighbours, its author or its date speak for it.
    #[default]
    Related,
    Any,
    /// Enough of it that chance is an unlikely cause.
    Clear,
    /// Every word, somewhere in its item.
    All,
}

pub struct Search<'a> {
    pub question: &'a Question,
    pub filter: &'a Filter<'a>,
    pub matching: Matching,
    /// The question's vector, to rank by meaning too.
    pub meaning: Option<Vector<'a>>,
    pub limit: usize,
    /// In the zone whose days the question means.
    pub now: &'a ZonedDateTime,
    /// The positions of the items whose ids the question holds.
    pub named: &'a [i64],
    /// Look up where each conversation ended.
    pub follows_conversations: bool,
    /// [`WEIGHTS`], unless others are being tried.
    pub weights: Weights<'a>,
}

impl<'a> Search<'a> {
    pub fn new(question: &'a Question, filter: &'a Filter, limit: usize, now: &'a ZonedDateTime) -> Self {
        Self {
            question,
            filter,
            matching: Matching::Related,
            meaning: None,
            limit,
            now,
            named: &[],
            follows_conversations: false,
            weights: WEIGHTS,
        }
    }
}

/// Gives the text of each hit.
pub type ReadTexts<'a> = dyn FnMut(&[Hit]) -> Result<Vec<UnitText>> + 'a;

#[derive(Clone, Debug, Default)]
pub struct Hit {
    pub position: i64,
    pub is_record: bool,
    /// The passage within the item's searchable text, unless the item was ranked whole.
    pub passage: Option<Range<usize>>,
    pub why: Why,
    /// The position of the later turn in which its conversation ended up on the subject.
    pub outcome: Option<i64>,
    /// What its scores were made of, for fitting the weights.
    pub features: Features,
    pub clues: Clues,
}

impl Hit {
    /// The hit's part of `text`.
    pub fn span(&self, text: &str) -> Range<usize> {
        self.passage.clone().filter(|span| text.get(span.clone()).is_some()).unwrap_or(0..text.len())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ranking {
    /// Best first.
    pub hits: Vec<Hit>,
    /// More units matched than were returned.
    pub has_more: bool,
    /// How many records matched but were stale or not valid at the time.
    pub out_of_date: usize,
}
