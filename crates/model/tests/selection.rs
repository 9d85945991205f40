//! Selection against a slow reading of its rules, which measures whole arrays and tries every prefix.

use keepsake_model::selection::{Selection, select};
use keepsake_model::{Body, Content, Evidence, Record, SourceEvidence, Statement, StoredSource, Version, json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn evidence(is_record: bool, text: String) -> Evidence {
    if is_record {
        let statement = Statement { content: Content::Text(text), ..Statement::default() };
        let version = Version { version: 1, created_at: 0, actor: "a".into(), reason: None, statement };
        return Evidence::of_record(Record::of_version("s", "r".into(), version));
    }
    let source = StoredSource { body: Body::of_text(text), ..StoredSource::default() };
    Evidence::Source(Box::new(SourceEvidence::new("s", source.range(0..usize::MAX))))
}

fn slowly(candidates: &[Evidence], selection: Selection, max_results: usize, max_bytes: usize) -> Vec<Evidence> {
    let mut chosen: Vec<Evidence> = Vec::new();
    for item in selection.order(candidates) {
        let has_other = |items: &[Evidence]| items.iter().any(|other| other.is_record() != item.is_record());
        let used = json::size(&chosen);
        let halved =
            selection == Selection::Balanced && max_results > 1 && has_other(candidates) && !has_other(&chosen);
        let ceiling = if halved { used + (max_bytes - used) / 2 } else { max_bytes };
        let mut forms = vec![item.clone()];
        if let Evidence::Source(source) = item {
            let ends = source.range.text.char_indices().rev().map(|(at, _)| at).filter(|at| *at > 0);
            forms.extend(ends.map(|end| Evidence::Source(Box::new(source.prefix(end)))));
        }
        let fitting =
            forms.into_iter().find(|form| json::size(&chosen.iter().chain([form]).collect::<Vec<_>>()) <= ceiling);
        if let Some(form) = fitting
            && chosen.len() < max_results
        {
            chosen.push(form);
        }
    }
    chosen
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 96, failure_persistence: None, ..ProptestConfig::default() })]
    #[test]
    fn selection_follows_its_rules_exactly(
        items in prop::collection::vec((any::<bool>(), "[a\"é😀\n]{1,90}"), 0..6),
        selection in prop::sample::select(&[Selection::SourcesFirst, Selection::Balanced, Selection::RecordsFirst, Selection::Relevance][..]),
        max_results in 1..5usize,
        max_bytes in 256..1800usize,
    ) {
        let candidates: Vec<Evidence> = items.into_iter().map(|(is_record, text)| evidence(is_record, text)).collect();
        let selected = select(&candidates, selection, max_results, max_bytes);
        prop_assert_eq!(&selected.evidence, &slowly(&candidates, selection, max_results, max_bytes));
        prop_assert_eq!(selected.bytes, json::size(&selected.evidence));
        prop_assert_eq!(selected.omitted, candidates.len() - selected.evidence.len());
    }
}
