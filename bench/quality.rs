//! How often the labelled evidence comes back, and how high.

use std::collections::BTreeSet;
use std::path::Path;

use keepsake_engine::{Add, Call, Engine, Evidence, Options, Retrieve, Target};

use crate::Result;
use crate::baseline::{Baseline, Words};
use crate::data::{self, LabelledQuestion, Set, Turn};

const SYSTEMS: [&str; 2] = ["Keepsake", "FTS5 with stems"];

/// Sums of recall@5, recall@10, reciprocal rank and nDCG@10.
#[derive(Clone, Copy, Default)]
pub struct Scores {
    sums: [f64; 4],
    questions: usize,
}

impl Scores {
    pub fn add(&mut self, ranked: &[String], evidence: &[String]) {
        let gold: BTreeSet<&String> = evidence.iter().collect();
        let ranks: Vec<usize> =
            gold.iter().filter_map(|id| ranked.iter().take(10).position(|hit| hit == *id)).collect();
        let recall = |depth: usize| ranks.iter().filter(|rank| **rank < depth).count() as f64 / gold.len() as f64;
        let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
        let ndcg = ranks.iter().copied().map(gain).sum::<f64>() / (0..gold.len().min(10)).map(gain).sum::<f64>();
        let reciprocal = ranks.iter().min().map_or(0.0, |rank| 1.0 / (*rank as f64 + 1.0));
        for (sum, score) in self.sums.iter_mut().zip([recall(5), recall(10), reciprocal, ndcg]) {
            *sum += score;
        }
        self.questions += 1;
    }

    pub fn recall(&self) -> f64 {
        100.0 * self.sums[1] / self.questions as f64
    }

    pub fn ndcg(&self) -> f64 {
        100.0 * self.sums[3] / self.questions as f64
    }

    pub fn cells(&self) -> String {
        self.sums.map(|sum| format!("{:.1}", 100.0 * sum / self.questions as f64)).join(" | ")
    }
}

pub fn ranked_turns(space: &Call, question: &str) -> Result<Vec<String>> {
    let found =
        space.run(Retrieve { max_results: Some(10), max_bytes: Some(65_536), ..Retrieve::relevant(question) })?;
    if let Some(note) = found.degraded.first() {
        return Err(note.clone().into());
    }
    let reference = |item| if let Evidence::Source(source) = item { source.reference } else { None };
    Ok(found.evidence.into_iter().filter_map(reference).collect())
}

/// Puts the turns in one space and one FTS5 table, and scores Keepsake alone, or both `SYSTEMS`.
fn measure(folder: &Path, turns: &[&Turn], questions: &[&LabelledQuestion], scores: &mut [Scores]) -> Result<()> {
    let scratch = tempfile::tempdir_in(folder)?;
    let file = scratch.path().join("turns.jsonl");
    data::write_turns(&file, turns.iter().copied())?;
    let engine = Engine::open(Options::sqlite(scratch.path().join("keepsake.db")));
    let space = engine.call(Target::Name("bench".into()));
    space.run(Add { paths: vec![file], ..Add::default() })?;
    let mut baseline = None;
    if scores.len() > 1 {
        baseline = Some(Baseline::build(&scratch.path().join("fts.db"), turns.iter().copied(), Words::PorterStems)?);
    }

    for LabelledQuestion { question, evidence, .. } in questions.iter().filter(|question| !question.evidence.is_empty())
    {
        scores[0].add(&ranked_turns(&space, question)?, evidence);
        if let Some(baseline) = &baseline {
            scores[1].add(&baseline.search(question, true)?, evidence);
        }
    }
    Ok(())
}

fn print(set: &Set, layout: &str, scores: &[Scores]) {
    for (system, scores) in SYSTEMS.iter().zip(scores) {
        println!("| {} | {layout} | {system} | {} |", set.name, scores.cells());
    }
}

pub fn run(sets: &[Set], filler: usize, folder: &Path) -> Result<()> {
    println!("| Set | Layout | System | R@5 | R@10 | MRR | nDCG@10 |\n|---|---|---|---|---|---|---|");
    let plain = data::filler(sets, filler, 1);
    let mut in_sessions = plain.clone();
    data::put_in_sessions(&mut in_sessions);
    for set in sets {
        let mut scores = [Scores::default(); 2];
        for conversation in set.turns.iter().map(|turn| &turn.conversation).collect::<BTreeSet<_>>() {
            let turns: Vec<_> = set.turns.iter().filter(|turn| turn.conversation == *conversation).collect();
            let questions: Vec<_> =
                set.questions.iter().filter(|question| question.conversation == *conversation).collect();
            measure(folder, &turns, &questions, &mut scores)?;
        }
        print(set, "a space per conversation", &scores);

        if filler == 0 {
            continue;
        }
        // FTS5 ignores sessions, so it is measured once.
        for (others, layout, systems) in [(&plain, "texts", 2), (&in_sessions, "turns in sessions", 1)] {
            let (before, after) = others.split_at(filler / 2);
            let turns: Vec<_> = before.iter().chain(&set.turns).chain(after).collect();
            let mut scores = vec![Scores::default(); systems];
            measure(folder, &turns, &set.questions.iter().collect::<Vec<_>>(), &mut scores)?;
            print(set, &format!("pooled among {filler} {layout}"), &scores);
        }
    }
    Ok(())
}
