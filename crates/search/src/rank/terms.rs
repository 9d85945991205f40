//! The question's terms as one corpus holds them, each with the other forms that stand for it there.

use keepsake_model::Result;

use super::idf;
use crate::corpus::unit_table::UnitTable;
use crate::index::Posting;
use crate::question::QueryTerm;
use crate::text::{Languages, other_spellings};
use crate::unit::flag;
use crate::{Corpus, Question};

/// Bounds the work that one word can cause.
const MAX_FORMS: usize = 64;
const SHORTEST_HASH: usize = 6;
/// Longer abbreviations of a hash are rare.
const LONGEST_SHORT_HASH: usize = 16;
/// A shorter stem turns up inside others by chance.
const SHORTEST_PART: usize = 4;
const SHORTEST_COGNATE: usize = 5;
const SHORTEST_COMPOUND: usize = 9;
/// Where the language is not known, the word may be English, whose parts mean little.
const SHORTEST_UNKNOWN_COMPOUND: usize = 13;

/// A term of the question that some unit holds.
pub(super) struct MatchedTerm<'a> {
    pub query: &'a QueryTerm,
    /// The other terms that count as it.
    pub forms: Vec<String>,
    pub postings: Vec<Posting>,
    pub idf: f32,
}

impl MatchedTerm<'_> {
    pub fn weight(&self) -> f32 {
        self.query.weight * self.idf
    }

    /// The postings of notes and documents.
    pub fn notes(&self, table: &UnitTable) -> impl Iterator<Item = &Posting> {
        self.postings.iter().filter(|posting| table.stats(posting.unit).has(flag::NOTE))
    }

    pub fn count_in(&self, unit: u32) -> u32 {
        let found = self.postings.binary_search_by_key(&unit, |posting| posting.unit);
        found.map_or(0, |at| self.postings[at].count)
    }
}

impl Corpus {
    pub(super) fn matched_terms<'a>(&self, question: &'a Question) -> Result<Vec<MatchedTerm<'a>>> {
        let mut languages = self.languages()?;
        if question.is_english {
            languages = languages.without(Languages::UNKNOWN);
        }
        let compounds = Compounds::of(self, languages)?;
        let mut matched = Vec::new();
        for query in &question.terms {
            let mut postings = self.postings(&query.term)?;
            let mut forms = Vec::new();
            let mut of_forms = Vec::new();
            for form in self.forms(query, question.languages, languages, &compounds)? {
                let found = self.postings(&form)?;
                if !found.is_empty() {
                    of_forms.extend(found);
                    forms.push(form);
                }
            }
            if !forms.is_empty() {
                postings = unite(postings, of_forms);
            }
            if !postings.is_empty() {
                matched.push(MatchedTerm { query, forms, idf: idf(postings.len(), self.units()), postings });
            }
        }
        Ok(matched)
    }

    /// The languages beside English that some unit is in.
    fn languages(&self) -> Result<Languages> {
        let mut held = Languages::NONE;
        for language in Languages::each() {
            for marker in language.markers() {
                if self.doc_freq(&marker)? > 0 {
                    held = held.with(language);
                }
            }
        }
        Ok(held)
    }

    /// The question is in the languages `asked_in`, and may be in any of `languages`.
    fn forms(
        &self,
        query: &QueryTerm,
        asked_in: Languages,
        languages: Languages,
        compounds: &Compounds,
    ) -> Result<Vec<String>> {
        let term = &query.term;
        let Some(typed) = query.typed.as_deref() else { return Ok(Vec::new()) };
        let mut forms = self.longer_versions(term)?;
        if query.is_word() && !term.starts_with('.') {
            let stems = languages.stems(typed);
            forms.extend(other_spellings(typed));
            forms.extend(self.same_hashes(term)?);
            forms.extend(stems.iter().cloned());
            for stem in asked_in.stems(typed) {
                forms.extend(self.cognates(&stem)?.into_iter().filter(|cognate| cognate != term));
            }
            forms.extend(stems.iter().flat_map(|stem| compounds.related_to(stem)).cloned());
        }
        forms.truncate(MAX_FORMS);
        Ok(forms)
    }

    /// English terms that start as this stem of another language does: "configuración" asks for "configuration".
    fn cognates(&self, term: &str) -> Result<Vec<String>> {
        let (_, stem) = term.split_once(':').unwrap_or_default();
        if stem.len() < SHORTEST_COGNATE {
            return Ok(Vec::new());
        }
        let mut cognates = self.terms_starting_with(stem)?;
        cognates.retain(|cognate| cognate.len() <= stem.len() + 2);
        Ok(cognates)
    }

    /// `20.11` and `v20` stand for `20.11.1`, and neither for `20.110`.
    fn longer_versions(&self, term: &str) -> Result<Vec<String>> {
        let number = term.strip_prefix('v').unwrap_or(term);
        let is_version = number.starts_with(|c: char| c.is_ascii_digit()) && (number.contains('.') || number != term);
        if is_version { self.terms_starting_with(&format!("{number}.")) } else { Ok(Vec::new()) }
    }

    /// The hashes that this one abbreviates, and those that abbreviate it.
    fn same_hashes(&self, term: &str) -> Result<Vec<String>> {
        let is_hex = |term: &str| term.bytes().all(|byte| byte.is_ascii_hexdigit());
        let has_letter = |term: &str| term.bytes().any(|byte| byte.is_ascii_alphabetic());
        if term.len() < SHORTEST_HASH || !is_hex(term) || !term.bytes().any(|byte| byte.is_ascii_digit()) {
            return Ok(Vec::new());
        }
        let mut hashes = self.terms_starting_with(term)?;
        hashes.retain(|longer| longer != term && is_hex(longer) && has_letter(longer));
        if has_letter(term) {
            let lengths = SHORTEST_HASH + 1..term.len().min(LONGEST_SHORT_HASH + 1);
            hashes.extend(lengths.map(|length| term[..length].to_owned()));
        }
        Ok(hashes)
    }
}

/// A corpus's stems in the languages that write compounds as one word.
struct Compounds(Vec<(String, Vec<String>)>);

impl Compounds {
    fn of(corpus: &Corpus, languages: Languages) -> Result<Self> {
        let mut stems = Vec::new();
        for marker in languages.with_compounds().markers() {
            let terms = corpus.terms_starting_with(&format!("{marker}:"))?;
            stems.push((marker, terms));
        }
        Ok(Self(stems))
    }

    /// The compounds that hold `term`, and the stems that it starts or ends with if it is one itself.
    fn related_to(&self, term: &str) -> impl Iterator<Item = &String> {
        let (prefix, stem) = term.split_once(':').unwrap_or_default();
        let is_unknown = Languages::UNKNOWN.markers().any(|marker| marker == prefix);
        let shortest = if is_unknown { SHORTEST_UNKNOWN_COMPOUND } else { SHORTEST_COMPOUND };
        let fits = move |part: &str, whole: &str| {
            part.len() >= SHORTEST_PART && whole.len() >= shortest.max(part.len() + SHORTEST_PART)
        };
        let of_language = self.0.iter().find(|(marker, _)| marker == prefix).map_or(&[][..], |(_, stems)| stems);
        of_language.iter().filter(move |other| {
            let other = &other[prefix.len() + 1..];
            let is_at_an_end = |part: &str, whole: &str| whole.starts_with(part) || whole.ends_with(part);
            let is_within =
                if stem.len() > SHORTEST_PART + 1 { other.contains(stem) } else { is_at_an_end(stem, other) };
            (fits(stem, other) && is_within)
                || (fits(other, stem) && other.len() > SHORTEST_PART && is_at_an_end(other, stem))
        })
    }
}

/// A word yields several forms, so a unit's count is that of its commonest. The term itself counts once more, to come first.
fn unite(own: Vec<Posting>, mut all: Vec<Posting>) -> Vec<Posting> {
    let has_others = all.iter().any(|other| own.binary_search_by_key(&other.unit, |posting| posting.unit).is_err());
    all.extend(own.into_iter().map(|posting| Posting { count: posting.count + u32::from(has_others), ..posting }));
    all.sort_by_key(|posting| posting.unit);
    all.dedup_by(|later, kept| {
        if later.unit == kept.unit {
            kept.count = kept.count.max(later.count);
        }
        later.unit == kept.unit
    });
    all
}
