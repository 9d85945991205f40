//! The documents' own search: by substrings, or by a pattern. `retrieve` ranks them with everything else.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use keepsake_model::{Error, Result, Scope, check, json};
use memchr::memmem::Finder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::catalog::{Catalog, LoadedDoc, open_catalog};
use super::{DocPage, DocTarget, DocTier, name};
use crate::core::context::Context;
use crate::core::derived::{DocKind, SHORT_FORM};
use crate::core::operation::Perform;

/// For a term in the name, the routing sentence, the short form and the body.
const POINTS: [u32; 4] = [10, 5, 3, 1];

/// Searches documents: ranked by the words of the query, or with `grep` line by line.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DocsSearch {
    pub query: String,
    #[serde(flatten)]
    pub target: DocTarget,
    pub kind: Option<DocKind>,
    /// Rank by the bodies too.
    #[serde(default)]
    pub body: bool,
    /// Take the query as a regular expression for the lines of bodies. It excludes `body` and `min_score`.
    #[serde(default)]
    pub grep: bool,
    pub min_score: Option<f64>,
    /// From 1 to 100, which is the default.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// The last hit's name, or with `grep` its cursor.
    pub after: Option<String>,
}

/// A ranked hit has `kind`, `score` and `short_form`. One of `grep` has `line`, `text` and `cursor`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DocHit {
    pub name: String,
    pub scope: DocTier,
    pub path: String,
    pub kind: Option<DocKind>,
    pub score: Option<u32>,
    pub short_form: Option<String>,
    /// From 1, within the body.
    pub line: Option<usize>,
    pub text: Option<String>,
    pub cursor: Option<String>,
}

fn hit(catalog: &Catalog, found: &LoadedDoc) -> DocHit {
    let place = catalog.doc_ref(found.entry);
    DocHit {
        name: place.name,
        scope: place.scope,
        path: place.path,
        kind: None,
        score: None,
        short_form: None,
        line: None,
        text: None,
        cursor: None,
    }
}

/// The name and the line of the last hit.
fn parse_cursor(cursor: &str) -> Option<(String, usize)> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor.trim_end_matches('=')).ok()?;
    serde_json::from_slice(&bytes).ok()
}

impl DocsSearch {
    fn documents<'a>(&'a self, catalog: &'a Catalog, from: &str) -> impl Iterator<Item = LoadedDoc<'a>> + use<'a> {
        catalog.winners(from).filter(|found| self.kind.is_none_or(|kind| kind == found.kind()))
    }

    fn score(&self, found: &LoadedDoc, terms: &[Finder]) -> u32 {
        let name = found.entry.name.to_lowercase();
        let [routing, short_form, body] = found.file.lowered();
        let searched = if self.body { 4 } else { 3 };
        let mut score = 0;
        for (text, points) in [&name, routing, short_form, body].into_iter().zip(POINTS).take(searched) {
            let matches = terms.iter().filter(|term| term.find(text.as_bytes()).is_some()).count();
            score += points * matches as u32;
        }
        score
    }

    fn ranked(&self, catalog: &Catalog) -> Result<DocPage<DocHit>> {
        let query = name::composed(&self.query).to_lowercase();
        let terms: Vec<Finder> = query.split_whitespace().map(Finder::new).collect();
        check::count("the words of query", &terms, 1..=256)?;
        let scored = self.documents(catalog, "").map(|found| (self.score(&found, &terms), found));
        let mut hits: Vec<_> = scored
            .filter(|(score, _)| *score > 0 && self.min_score.is_none_or(|least| f64::from(*score) >= least))
            .collect();
        hits.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let mut rest = &hits[..];
        if let Some(after) = self.after.as_deref().map(name::composed) {
            let Some(last) = hits.iter().position(|(_, found)| found.entry.name == after) else {
                return Err(
                    Error::invalid("after is not one of the hits").with_next("Start again from the first page.")
                );
            };
            rest = &hits[last + 1..];
        }
        let whole = |(score, found): &(u32, LoadedDoc)| DocHit {
            kind: Some(found.kind()),
            score: Some(*score),
            short_form: Some(found.file.words(SHORT_FORM)),
            ..hit(catalog, found)
        };
        DocPage::of(rest.iter().map(whole), self.limit)
    }

    fn lines(&self, catalog: &Catalog) -> Result<DocPage<DocHit>> {
        let pattern = regex::RegexBuilder::new(&self.query).size_limit(1 << 21).build().map_err(|error| {
            let cause = error.to_string();
            Error::invalid(format!(
                "query is not a pattern: {}",
                cause.lines().last().unwrap_or_default().trim_start_matches("error: ")
            ))
        })?;
        let (name, line) = match &self.after {
            Some(cursor) => parse_cursor(cursor).ok_or_else(|| Error::invalid("after is not a cursor of grep"))?,
            None => (String::new(), 0),
        };
        let limit = self.limit.unwrap_or(100).min(100) + 1;
        let in_document = |found: LoadedDoc| -> Vec<DocHit> {
            let lines = (1..).zip(found.file.body().lines()).skip(if found.entry.name == name { line } else { 0 });
            let whole = |(line, text): (usize, &str)| {
                let cursor = BASE64_URL_SAFE_NO_PAD.encode(json::compact(&(&found.entry.name, line)));
                DocHit { line: Some(line), text: Some(text.into()), cursor: Some(cursor), ..hit(catalog, &found) }
            };
            lines.filter(|(_, text)| pattern.is_match(text)).take(limit).map(whole).collect()
        };
        DocPage::of(self.documents(catalog, &name).flat_map(in_document), self.limit)
    }
}

impl Perform for DocsSearch {
    type Output = DocPage<DocHit>;

    fn perform(self, context: &Context) -> Result<Self::Output> {
        check::text("query", &self.query, check::QUESTION_BYTES)?;
        if self.grep && (self.body || self.min_score.is_some()) {
            return Err(Error::invalid("grep excludes body and min_score"));
        }
        let catalog = open_catalog(context, &self.target, Scope::Read)?;
        if self.grep { self.lines(&catalog) } else { self.ranked(&catalog) }
    }
}
