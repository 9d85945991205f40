//! Fitting the weights that order the candidates.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use keepsake_engine::internal::{
    BACKGROUND, Collection, Encoder, Feature, FeatureWeights, Hit, Item, Quantised, Question, WEIGHTS, Weights,
};

use super::softmax::{Example, Model};
use super::{HISTORY, rank, round, source};
use crate::Result;
use crate::data::{LabelledQuestion, Set};
use crate::meaning::prefixes;
use crate::quality::Scores;

/// Candidates for each question, in fitting.
const DEPTH: usize = 100;
/// The history's few questions count for less than a set.
const HISTORY_WEIGHT: f64 = 0.6;
/// Where speakers have names, the data is the only sample of people talking to each other, among five of software.
const PEOPLE_WEIGHT: f64 = 1.8;

struct Space<'a> {
    collection: Collection,
    questions: Vec<(&'a LabelledQuestion, Option<Quantised>)>,
}

/// A set, indexed, with what the ranker measured of each question's candidates.
pub struct Prepared<'a> {
    set: &'a Set,
    spaces: Vec<Space<'a>>,
    examples: Vec<Example>,
}

struct Embedder<'a> {
    encoder: Encoder,
    model: &'a Path,
}

impl Embedder<'_> {
    fn embed(&self, prefix: &str, texts: &[String]) -> keepsake_engine::Result<Vec<Quantised>> {
        let texts: Vec<String> = texts.iter().map(|text| format!("{prefix}{text}")).collect();
        Ok(self.encoder.embed(&texts)?.iter().map(|vector| Quantised::new(vector)).collect())
    }

    /// The texts' vectors are kept in `file`, since they take minutes to make.
    fn embed_space(&self, space: &mut Space, file: &Path) -> Result<()> {
        let (for_questions, for_texts) = prefixes(self.model);
        let background = Quantised::mean(&self.embed(for_texts, &BACKGROUND.map(str::to_owned))?);
        space.collection.embed(file, &background, usize::MAX, &|texts| self.embed(for_texts, texts))?;
        let questions: Vec<String> = space.questions.iter().map(|(asked, _)| asked.question.clone()).collect();
        for ((_, slot), vector) in space.questions.iter_mut().zip(self.embed(for_questions, &questions)?) {
            *slot = Some(vector);
        }
        Ok(())
    }
}

pub fn prepare<'a>(sets: &[&'a Set], model: Option<&Path>, folder: &Path) -> Result<Vec<Prepared<'a>>> {
    let embedder = match model {
        Some(model) => Some(Embedder { encoder: Encoder::load(model)?, model }),
        None => None,
    };
    let mut prepared = Vec::new();
    for set in sets {
        let mut spaces = Vec::new();
        for conversation in set.turns.iter().map(|turn| &turn.conversation).collect::<BTreeSet<_>>() {
            let turns = set.turns.iter().filter(|turn| turn.conversation == *conversation);
            let asked =
                set.questions.iter().filter(|one| one.conversation == *conversation && !one.evidence.is_empty());
            let collection = Collection::new(turns.map(source).collect::<Result<_>>()?);
            let mut space = Space { collection, questions: asked.map(|one| (one, None)).collect() };
            if let Some(embedder) = &embedder {
                let model = embedder.model.file_name().unwrap_or_default().display();
                embedder
                    .embed_space(&mut space, &folder.join(format!("{model}-{}-{}.vectors", set.name, spaces.len())))?;
            }
            spaces.push(space);
        }
        prepared.push(Prepared { set, examples: examples(set, &spaces)?, spaces });
    }
    Ok(prepared)
}

/// Each set counts the same, however many questions it has.
fn examples(set: &Set, spaces: &[Space]) -> Result<Vec<Example>> {
    let is_person = |author: &String| !matches!(author.as_str(), "user" | "assistant" | "tool");
    let is_chat = set.turns.iter().all(|turn| turn.session.is_some() && turn.author.as_ref().is_some_and(is_person));
    let share = match () {
        () if set.name == HISTORY => HISTORY_WEIGHT,
        () if is_chat => PEOPLE_WEIGHT,
        () => 1.0,
    };
    let each = share / spaces.iter().map(|space| space.questions.len()).sum::<usize>() as f64;
    let mut examples = Vec::new();
    for Space { collection, questions } in spaces {
        for (asked, vector) in questions {
            let question = Question::new(&asked.question);
            let hits = rank(collection, &question, vector.as_ref(), WEIGHTS, DEPTH)?;
            let is_turn =
                |hit: &Hit| matches!(collection.item(hit), Item::Source(source) if source.session_id.is_some());
            let mut found = HashSet::new();
            let mut candidates = Vec::new();
            for hit in &hits {
                let id = collection.item(hit).id();
                let is_right = asked.evidence.iter().any(|evidence| evidence == id);
                // Of a long text that is right, only the best passage is known to be.
                if !is_right || found.insert(id) {
                    candidates.push((hit.features.0.to_vec(), is_right));
                }
            }
            let long = f64::from(question.length());
            let columns =
                if hits.iter().any(is_turn) { [0.0, 0.0, 1.0 - long, long] } else { [1.0 - long, long, 0.0, 0.0] };
            let reach = (found.len() as f64 / asked.evidence.len().min(10) as f64).min(1.0);
            if reach > 0.0 {
                examples.push(Example { weight: each * reach, columns: columns.to_vec(), candidates });
            }
        }
    }
    Ok(examples)
}

fn floors(feature: Feature) -> Vec<f64> {
    match feature {
        Feature::Length | Feature::Asks => vec![f64::MIN; 4],
        // In a short question these are the point. The sets have too few such questions to show it.
        Feature::Identifier => vec![3.0, 0.0, 3.0, 0.0],
        Feature::Date => vec![4.0, 0.0, 4.0, 0.0],
        _ => vec![0.0; 4],
    }
}

fn fit<'a>(sets: impl Iterator<Item = &'a Prepared<'a>>) -> Vec<FeatureWeights> {
    let model = Model {
        floors: Feature::ALL.iter().map(|feature| floors(*feature)).collect(),
        ties: &[(0, 1, 3e-4), (2, 3, 3e-4), (0, 2, 1e-4), (1, 3, 1e-4)],
        may_abstain: false,
    };
    let table = model.fit(&sets.flat_map(|set| &set.examples).collect::<Vec<_>>());
    let row =
        |(feature, row): (&Feature, Vec<f64>)| (*feature, [row[0], row[1]].map(round), [row[2], row[3]].map(round));
    let rows = Feature::ALL.iter().zip(table).map(row);
    rows.filter(|(_, alone, turn)| [alone, turn] != [&[0.0; 2]; 2]).collect()
}

impl Prepared<'_> {
    fn score(&self, rows: &[FeatureWeights]) -> Result<Scores> {
        let weights = Weights { by_words: rows, with_meaning: rows, ..WEIGHTS };
        let mut scores = Scores::default();
        for Space { collection, questions } in &self.spaces {
            for (asked, vector) in questions {
                let hits = rank(collection, &Question::new(&asked.question), vector.as_ref(), weights, 10)?;
                let ranked: Vec<String> = hits.iter().map(|hit| collection.item(hit).id().to_owned()).collect();
                scores.add(&ranked, &asked.evidence);
            }
        }
        Ok(scores)
    }
}

/// Fits to all the sets, and prints how each fares, and how it fares when it is left out.
pub fn run(sets: &[Prepared]) -> Result<Vec<FeatureWeights>> {
    println!("| Set | nDCG@10 | When left out | R@10 | When left out |\n|---|---|---|---|---|");
    let rows = fit(sets.iter());
    for one in sets {
        let within = one.score(&rows)?;
        let without = one.score(&fit(sets.iter().filter(|other| other.set.name != one.set.name)))?;
        let figures = [within.ndcg(), without.ndcg(), within.recall(), without.recall()];
        println!("| {} | {} |", one.set.name, figures.map(|figure| format!("{figure:.1}")).join(" | "));
    }
    Ok(rows)
}
