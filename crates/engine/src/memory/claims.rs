//! Exact reads of claims: by field, by walking from an entity, and by joining patterns.

use keepsake_model::check::{self, NAME_BYTES};
use keepsake_model::join::{self, Match, Pattern, PatternTrace};
use keepsake_model::traverse::{Direction, Reached, traverse};
use keepsake_model::{Millis, Record, Result, Term, Tier, rules};
use keepsake_store::{RecordFilter, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::support::cursors::Cursors;

/// Leaves out what is superseded. A resolution's loser still answers for the time when it held.
fn find(reader: &SpaceReader, filter: &RecordFilter, limit: usize) -> Result<Vec<Record>> {
    let mut found = Vec::new();
    let mut after = filter.after_id.map(str::to_owned);
    let has_conflicts = reader.has_conflicts()?;
    loop {
        let page = reader.find_records(&RecordFilter { after_id: after.as_deref(), ..filter.clone() }, limit)?;
        after = if page.len() == limit { page.last().map(|last| last.id.clone()) } else { None };
        for record in page {
            let has_ended = filter.valid_at.is_none() && record.statement().validity().until.is_some();
            let is_superseded = (has_conflicts && reader.is_superseded(&record.id)?)
                || (has_ended && rules::has_lost_resolution(reader, &record.id)?);
            if !is_superseded {
                found.push(record.view(&reader.space().id));
            }
        }
        if after.is_none() || found.len() >= limit {
            found.truncate(limit);
            return Ok(found);
        }
    }
}

/// Finds records by exact fields, in order of id. All that you give must match.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Query {
    pub subject: Option<String>,
    pub predicate: Option<String>,
    pub object: Option<Term>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub tier: Option<Tier>,
    /// Only records that hold at this time.
    pub valid_at: Option<Millis>,
    pub include_stale: Option<bool>,
    /// An earlier reply's `next_cursor`.
    pub cursor: Option<String>,
    /// From 1 to 100. Default 20.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QueryResult {
    pub space_id: String,
    pub generation: i64,
    pub mode: String,
    pub results: Vec<Record>,
    pub next_cursor: Option<String>,
}

impl Query {
    pub(crate) fn read(&self, reader: &SpaceReader) -> Result<QueryResult> {
        let limit = check::number("limit", self.limit, 1..=100, 20)?;
        check::optional_text("subject", &self.subject, NAME_BYTES)?;
        check::optional_text("predicate", &self.predicate, NAME_BYTES)?;
        if let Some(object) = &self.object {
            object.check()?;
        }
        let cursors = Cursors::new(reader, &Query { cursor: None, limit: None, ..self.clone() });
        let filter = RecordFilter {
            subject: self.subject.as_deref(),
            predicate: self.predicate.as_deref(),
            object: self.object.as_ref(),
            kind: self.kind.as_deref(),
            tier: self.tier,
            valid_at: self.valid_at,
            claims_only: false,
            include_stale: self.include_stale.unwrap_or(false),
            after_id: self.cursor.as_deref().map(|cursor| cursors.read(cursor)).transpose()?,
        };
        let mut results = find(reader, &filter, limit + 1)?;
        let next_cursor = (results.len() > limit).then(|| cursors.after(&results[limit - 1].id));
        results.truncate(limit);
        let space = reader.space();
        Ok(QueryResult {
            space_id: space.id.clone(),
            generation: space.generation,
            mode: "symbolic".into(),
            results,
            next_cursor,
        })
    }
}

impl Perform for Query {
    type Output = QueryResult;

    fn perform(self, context: &Context) -> Result<QueryResult> {
        context.read(|reader| self.read(reader))
    }
}

/// Walks claims from an entity, breadth first.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Walk {
    /// The entity to start at.
    #[schemars(length(min = 1))]
    pub subject: String,
    /// Follow only these, up to 16.
    #[schemars(length(max = 16))]
    pub predicates: Option<Vec<String>>,
    /// Default `out`.
    pub direction: Option<Direction>,
    /// From 1 to 5. Default 2.
    #[schemars(range(min = 1, max = 5))]
    pub max_depth: Option<usize>,
    /// From 1 to 200. Default 50.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<usize>,
    /// Only claims that hold at this time.
    pub valid_at: Option<Millis>,
    pub include_stale: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Walked {
    pub space_id: String,
    pub generation: i64,
    pub root: String,
    pub edges: Vec<Reached>,
    /// A claim within reach was left out.
    pub truncated: bool,
}

impl Walk {
    pub(crate) fn read(&self, reader: &SpaceReader) -> Result<Walked> {
        check::text("subject", &self.subject, NAME_BYTES)?;
        let max_depth = check::number("max_depth", self.max_depth, 1..=5, 2)?;
        let limit = check::number("limit", self.limit, 1..=200, 50)?;
        let named = self.predicates.as_deref().unwrap_or_default();
        check::count("predicates", named, 0..=16)?;
        let predicates: Vec<_> =
            if named.is_empty() { vec![None] } else { named.iter().map(|name| Some(name.as_str())).collect() };
        let claims_at = |entity: &str| self.claims_at(reader, entity, &predicates, limit + 1);
        let (edges, truncated) = traverse(&self.subject, max_depth, limit, claims_at)?;
        let space = reader.space();
        Ok(Walked {
            space_id: space.id.clone(),
            generation: space.generation,
            root: self.subject.clone(),
            edges,
            truncated,
        })
    }

    /// The claims that lead on from an entity, in order of id. A predicate of None stands for any.
    fn claims_at(
        &self,
        reader: &SpaceReader,
        entity: &str,
        predicates: &[Option<&str>],
        limit: usize,
    ) -> Result<Vec<Record>> {
        let direction = self.direction.unwrap_or_default();
        let any_claim = RecordFilter {
            valid_at: self.valid_at,
            include_stale: self.include_stale.unwrap_or(false),
            claims_only: true,
            ..RecordFilter::default()
        };
        let mut claims = Vec::new();
        if direction != Direction::In {
            for &predicate in predicates {
                let filter = RecordFilter { subject: Some(entity), predicate, ..any_claim };
                claims.extend(find(reader, &filter, limit)?);
            }
        }
        if direction != Direction::Out {
            let object = Term::Entity { id: entity.to_owned() };
            for &predicate in predicates {
                let filter = RecordFilter { object: Some(&object), predicate, ..any_claim };
                claims.extend(find(reader, &filter, limit)?);
            }
        }
        claims.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(claims)
    }
}

impl Perform for Walk {
    type Output = Walked;

    fn perform(self, context: &Context) -> Result<Walked> {
        context.read(|reader| self.read(reader))
    }
}

/// Finds the sets of current claims that match several patterns with shared variables.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// From 1 to 8. Each slot is a constant or `{variable, type}`.
    #[schemars(length(min = 1, max = 8))]
    pub patterns: Vec<Pattern>,
    /// The variables to return. By default, all.
    pub select: Option<Vec<String>>,
    /// Only claims that hold at this time.
    pub valid_at: Option<Millis>,
    /// From 1 to 100. Default 20.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct JoinResult {
    pub space_id: String,
    pub generation: i64,
    pub semantics: String,
    pub results: Vec<Match>,
    pub truncated: bool,
    pub trace: Vec<PatternTrace>,
}

impl Join {
    pub(crate) fn read(&self, reader: &SpaceReader) -> Result<JoinResult> {
        let limit = check::number("limit", self.limit, 1..=100, 20)?;
        join::check(&self.patterns, self.select.as_deref().unwrap_or_default())?;
        let (mut results, trace) = join::join(&self.patterns, |pattern| {
            let filter = RecordFilter {
                subject: pattern.subject.constant().map(String::as_str),
                predicate: pattern.predicate.constant().map(String::as_str),
                object: pattern.object.constant(),
                valid_at: self.valid_at,
                claims_only: true,
                ..RecordFilter::default()
            };
            find(reader, &filter, join::MAX_CANDIDATES + 1)
        })?;
        let truncated = results.len() > limit;
        results.truncate(limit);
        if let Some(select) = &self.select {
            for found in &mut results {
                found.bindings.retain(|name, _| select.contains(name));
            }
        }
        let space = reader.space();
        Ok(JoinResult {
            space_id: space.id.clone(),
            generation: space.generation,
            semantics: "asserted-nonrecursive".into(),
            results,
            truncated,
            trace,
        })
    }
}

impl Perform for Join {
    type Output = JoinResult;

    fn perform(self, context: &Context) -> Result<JoinResult> {
        context.read(|reader| self.read(reader))
    }
}
