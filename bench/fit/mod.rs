//! Fits the ranker's weights, and writes them into the search crate.

mod common_words;
mod notes;
mod ranker;
mod softmax;

use std::path::Path;

use keepsake_engine::internal::{
    Body, Collection, FeatureWeights, Filter, Hit, Item, Quantised, Question, Search, StoredSource, WEIGHTS, Weights,
    time,
};

use crate::Result;
use crate::data::{LabelledQuestion, Set, Turn};
use crate::history::{HELD_OUT, History, Labels, TUNING};

const HISTORY: &str = "history";

fn source(turn: &Turn) -> Result<Item> {
    let time = match &turn.time {
        Some(serde_json::Value::String(text)) => Some(time::parse(text)?),
        other => other.as_ref().and_then(|millis| millis.as_i64()),
    };
    Ok(Item::Source(Box::new(StoredSource {
        id: turn.id.clone(),
        body: Body { text: turn.text.clone(), ..Body::default() },
        session_id: turn.session.clone(),
        author: turn.author.clone(),
        time,
        ..StoredSource::default()
    })))
}

fn rank(
    collection: &Collection,
    question: &Question,
    vector: Option<&Quantised>,
    weights: Weights,
    limit: usize,
) -> Result<Vec<Hit>> {
    let filter = Filter { skips_filler: true, ..Filter::default() };
    // Long after every set, so that "yesterday" matches nothing whenever this is run.
    let now = time::zoned(time::parse("2100-01-01")?, jiff::tz::TimeZone::UTC);
    let search =
        Search { meaning: vector.map(Quantised::view), weights, ..Search::new(question, &filter, limit, &now) };
    Ok(collection.rank(&search)?.hits)
}

fn round(weight: f64) -> f32 {
    // Adding zero turns -0.0 into 0.0.
    ((weight * 10.0).round() / 10.0 + 0.0) as f32
}

fn to_rust(weights: Weights) -> String {
    let pair = |[short, long]: [f32; 2]| format!("[{short:4.1}, {long:4.1}]");
    let features = |rows: &[FeatureWeights]| -> String {
        let line = |(feature, alone, turn): &FeatureWeights| {
            format!("        (Feature::{:<17} {}, {}),\n", format!("{feature:?},"), pair(*alone), pair(*turn))
        };
        rows.iter().map(line).collect()
    };
    let clues = weights
        .notes
        .iter()
        .map(|(clue, range)| format!("        (Clue::{:<13} {}),\n", format!("{clue:?},"), pair(*range)));
    format!(
        "//! Written by the benchmark's `fit`. Each pair is a weight for the shortest question and for the longest.
//! A feature has one pair for a text that stands alone, and one for a turn.

use super::features::{{Clue, Feature, Weights}};

#[rustfmt::skip]
pub const WEIGHTS: Weights = Weights {{
    by_words: &[\n{}    ],
    with_meaning: &[\n{}    ],
    notes: &[\n{}    ],
}};
",
        features(weights.by_words),
        features(weights.with_meaning),
        clues.collect::<String>()
    )
}

/// With no `model`, the weights for searching by meaning stay as they are.
pub fn run(sets: &[Set], transcripts: Option<&Path>, model: Option<&Path>, folder: &Path) -> Result<()> {
    let transcripts = transcripts.ok_or("fitting needs --transcripts, with those of entireio/cli")?;
    let scratch = tempfile::tempdir_in(folder)?;
    let history = History::learn(transcripts, &scratch.path().join(HISTORY))?;
    let tuning: Labels = serde_json::from_str(TUNING)?;
    let held_out: Labels = serde_json::from_str(HELD_OUT)?;
    let questions = tuning.conversation_questions.iter().map(|asked| LabelledQuestion {
        conversation: String::new(),
        question: asked.question.clone(),
        evidence: asked.evidence.clone(),
    });
    let of_history = Set { name: HISTORY.into(), turns: history.turns.clone(), questions: questions.collect() };
    let all: Vec<&Set> = sets.iter().chain([&of_history]).collect();

    println!("\nBy words:\n");
    let by_words = ranker::run(&ranker::prepare(&all, None, folder)?)?;
    let mut with_meaning = WEIGHTS.with_meaning.to_vec();
    if model.is_some() {
        println!("\nWith meaning:\n");
        with_meaning = ranker::run(&ranker::prepare(&all, model, folder)?)?;
    }
    let ranker = Weights { by_words: &by_words, with_meaning: &with_meaning, ..WEIGHTS };
    let notes = notes::run(sets, &history, &tuning, &held_out.notes, ranker)?;

    let search = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/search/src");
    std::fs::write(search.join("rank/weights.rs"), to_rust(Weights { notes: &notes, ..ranker }))?;
    std::fs::write(search.join("text/common_words.txt"), common_words::run(sets))?;
    Ok(())
}
