//! Searching one kind of item by its words.

use keepsake_model::check::{self, NAME_BYTES, QUESTION_BYTES};
use keepsake_model::{Error, Item, Record, Result, Tier};
use keepsake_search::{Filter, Kinds, Matching};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::expansion::{Expansion, ExpansionReport, Ranks};
use super::finder::{Finder, SearchHits, TextQuery};
use crate::core::context::Context;
use crate::core::operation::Perform;

const EXCERPT_WORDS: usize = 32;
const EXCERPT_BYTES: usize = 400;

/// How much of the query a source must hold. Function words are dropped, except from a phrase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MatchMode {
    #[default]
    All,
    Any,
    Phrase,
}

fn check_text_search(query: &str, expansion: &Option<Expansion>, limit: Option<usize>) -> Result<usize> {
    check::text("query", query, QUESTION_BYTES)?;
    if let Some(expansion) = expansion {
        expansion.check()?;
    }
    check::number("limit", limit, 1..=100, 10)
}

fn alternatives<'a>(expansion: &'a Option<Expansion>, query: &str) -> Vec<&'a str> {
    expansion.as_ref().map(|expansion| expansion.alternatives(query)).unwrap_or_default()
}

/// Searches sources, and gives one excerpt of each.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SourceSearch {
    #[schemars(length(min = 1))]
    pub query: String,
    /// Default `all`.
    #[serde(rename = "match")]
    pub mode: Option<MatchMode>,
    #[serde(alias = "session")]
    pub session_id: Option<String>,
    pub expansion: Option<Expansion>,
    /// From 1 to 100. Default 10.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceSearchResult {
    pub space_id: String,
    pub generation: i64,
    pub results: Vec<Excerpt>,
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expansion: Option<ExpansionReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Excerpt {
    pub id: String,
    pub seq: i64,
    pub session_id: Option<String>,
    pub content_hash: String,
    pub excerpt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks: Option<Ranks>,
}

impl SourceSearch {
    pub(super) fn find(&self, finder: &Finder, within: &Filter, one_per_item: bool) -> Result<SearchHits> {
        let limit = check_text_search(&self.query, &self.expansion, self.limit)?;
        check::optional_text("session_id", &self.session_id, NAME_BYTES)?;
        let filter =
            Filter { kinds: Kinds::Sources, session: self.session_id.as_deref().or(within.session), ..within.clone() };
        finder.find(&TextQuery {
            alternatives: &alternatives(&self.expansion, &self.query),
            matching: if self.mode == Some(MatchMode::Any) { Matching::Any } else { Matching::All },
            is_phrase: self.mode == Some(MatchMode::Phrase),
            one_per_item,
            ..TextQuery::new(&self.query, filter, limit)
        })
    }
}

impl Perform for SourceSearch {
    type Output = SourceSearchResult;

    fn perform(self, context: &Context) -> Result<SourceSearchResult> {
        context.search(|reader, corpus| {
            let findings = self.find(&Finder::new(reader, corpus, context.engine.now()), &Filter::default(), true)?;
            let results = findings.found.iter().filter_map(|found| {
                let Item::Source(source) = &*found.item else { return None };
                let ranks = self.expansion.is_some().then(|| found.ranks.clone());
                Some(Excerpt {
                    id: source.id.clone(),
                    seq: source.seq,
                    session_id: source.session_id.clone(),
                    content_hash: hex::encode(source.body.content_hash),
                    excerpt: excerpt(&source.body.text, found.focus(&source.body.text, EXCERPT_BYTES / 3)).to_owned(),
                    score: ranks.as_ref().map(Ranks::score),
                    ranks,
                })
            });
            Ok(SourceSearchResult {
                space_id: reader.space().id.clone(),
                generation: reader.space().generation,
                results: results.collect(),
                truncated: findings.truncated,
                expansion: self.expansion.as_ref().map(|e| e.report(&self.query, &findings, self.limit.unwrap_or(0))),
            })
        })
    }
}

/// About 32 words of `text`, a quarter of them before `focus`.
fn excerpt(text: &str, focus: usize) -> &str {
    let earliest = text.ceil_char_boundary(focus.saturating_sub(EXCERPT_BYTES / 4));
    let spaces = text[earliest..focus].rmatch_indices([' ', '\n']).map(|(at, _)| earliest + at + 1);
    let start = spaces.chain((earliest == 0).then_some(0)).take(EXCERPT_WORDS / 4 + 1).last().unwrap_or(focus);
    let rest = &text[start..text.floor_char_boundary(start + EXCERPT_BYTES)];
    rest.match_indices([' ', '\n']).nth(EXCERPT_WORDS - 1).map_or(rest, |(end, _)| &rest[..end]).trim()
}

/// Searches records for any of the query's words, whatever time they hold for.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    #[schemars(length(min = 1))]
    pub query: String,
    /// From 1 to 100. Default 10.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    pub subject: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub tier: Option<Tier>,
    pub include_stale: Option<bool>,
    pub expansion: Option<Expansion>,
    /// Only `lexical`.
    pub mode: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchResult {
    pub space_id: String,
    pub generation: i64,
    pub mode: String,
    pub model: Option<String>,
    pub degraded: Vec<String>,
    pub results: Vec<RankedRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expansion: Option<ExpansionReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RankedRecord {
    #[serde(flatten)]
    pub record: Record,
    pub score: f64,
    pub ranks: Ranks,
}

impl Search {
    pub(super) fn find(&self, finder: &Finder, within: &Filter) -> Result<SearchHits> {
        let limit = check_text_search(&self.query, &self.expansion, self.limit)?;
        if self.mode.as_ref().is_some_and(|mode| mode != "lexical") {
            return Err(Error::invalid("mode must be lexical"));
        }
        let filter = Filter {
            kinds: Kinds::Records,
            subject: self.subject.as_deref(),
            kind: self.kind.as_deref().or(within.kind),
            tier: self.tier,
            include_stale: self.include_stale.unwrap_or(false),
            valid_at: None,
            ..within.clone()
        };
        let alternatives = &alternatives(&self.expansion, &self.query);
        finder.find(&TextQuery { alternatives, matching: Matching::Any, ..TextQuery::new(&self.query, filter, limit) })
    }
}

impl Perform for Search {
    type Output = SearchResult;

    fn perform(self, context: &Context) -> Result<SearchResult> {
        context.search(|reader, corpus| {
            let space = reader.space();
            let findings = self.find(&Finder::new(reader, corpus, context.engine.now()), &Filter::default())?;
            let results = findings.found.iter().filter_map(|found| {
                let Item::Record(record) = &*found.item else { return None };
                Some(RankedRecord {
                    record: record.clone().view(&space.id),
                    score: found.ranks.score(),
                    ranks: found.ranks.clone(),
                })
            });
            Ok(SearchResult {
                space_id: space.id.clone(),
                generation: space.generation,
                mode: "lexical".into(),
                model: None,
                degraded: Vec::new(),
                results: results.collect(),
                expansion: self.expansion.as_ref().map(|e| e.report(&self.query, &findings, self.limit.unwrap_or(0))),
            })
        })
    }
}
