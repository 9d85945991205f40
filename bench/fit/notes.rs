//! Fitting the weights that tell whether a note answers a question.

use keepsake_engine::internal::{
    Clue, Collection, Item, Question, Statement, StoredRecord, Version, WeightRange, Weights, preview,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::softmax::{Example, Model};
use super::{rank, round, source};
use crate::Result;
use crate::agent::{Prompts, TUNING_PROMPTS};
use crate::data::Set;
use crate::history::{Event, History, Labels, Note, Verdict};

/// How much one example of each kind counts.
const PROMPT: f64 = 1.0;
const PROMPT_AMONG_MANY: f64 = 0.3;
const REAL_QUESTION: f64 = 1.0;
const REAL_PROMPT: f64 = 0.5;
const REAL_PROMPT_WITHOUT_HISTORY: f64 = 0.2;
/// From each set of texts that stand alone, as other notes.
const OTHER_NOTES: usize = 1500;

fn record(note: &Value) -> Result<Item> {
    let statement = Statement::deserialize(note)?;
    let id = statement.key.clone().unwrap_or_default();
    let version = Version { version: 1, created_at: 1, actor: String::new(), reason: None, statement };
    Ok(Item::Record(Box::new(StoredRecord::new(id, version))))
}

fn record_of(note: &Note) -> Result<Item> {
    record(&json!({"key": note.key, "title": note.title, "content": note.content}))
}

struct Examples<'a> {
    all: Vec<Example>,
    weights: Weights<'a>,
}

impl Examples<'_> {
    /// `keys` are of the notes that answer it. If none of them is found, it teaches nothing.
    fn add(&mut self, collection: &Collection, text: &str, keys: &[String], weight: f64) -> Result<()> {
        let question = Question::new(&preview(text, 2000));
        let hits = rank(collection, &question, None, self.weights, 40)?;
        let judged = hits.iter().filter(|hit| hit.clues[Clue::Constant] > 0.0);
        let candidates: Vec<_> =
            judged.map(|hit| (hit.clues.0.to_vec(), keys.iter().any(|key| key == collection.item(hit).id()))).collect();
        if keys.is_empty() || candidates.iter().any(|(_, is_right)| *is_right) {
            let long = f64::from(question.length());
            self.all.push(Example { weight, columns: vec![1.0 - long, long], candidates });
        }
        Ok(())
    }

    fn add_imagined_projects(&mut self, sets: &[Set]) -> Result<()> {
        let alone =
            sets.iter().flat_map(|set| set.turns.iter().filter(|turn| turn.session.is_none()).take(OTHER_NOTES));
        let others =
            alone.map(|turn| record(&json!({"content": preview(&turn.text, 500)}))).collect::<Result<Vec<_>>>()?;
        for (_, file) in TUNING_PROMPTS {
            let prompts: Prompts = serde_json::from_str(file)?;
            let mut collection = Collection::new(prompts.notes.iter().map(record).collect::<Result<_>>()?);
            for (more, weight) in [(&[][..], PROMPT), (&others[..], PROMPT_AMONG_MANY)] {
                collection.extend(more.iter().cloned());
                for related in &prompts.related {
                    self.add(&collection, &related.prompt, &related.keys, weight)?;
                }
                for prompt in &prompts.unrelated {
                    self.add(&collection, prompt, &[], weight)?;
                }
            }
        }
        Ok(())
    }

    fn add_real_questions(&mut self, history: &History, labels: &Labels) -> Result<()> {
        let items = history.turns.iter().map(source).chain(labels.notes.iter().map(record_of));
        let collection = Collection::new(items.collect::<Result<_>>()?);
        for note in &labels.notes {
            for question in [&note.question, &note.paraphrase] {
                self.add(&collection, question, std::slice::from_ref(&note.key), REAL_QUESTION)?;
            }
        }
        for asked in &labels.conversation_questions {
            self.add(&collection, &asked.question, &[], REAL_QUESTION)?;
        }
        Ok(())
    }

    /// Only the likeliest notes were judged. The rest are taken not to help.
    fn add_real_prompts(&mut self, history: &History, labels: &Labels, notes: &[&Note]) -> Result<()> {
        let mut everything = Collection::new(Vec::new());
        let mut notes_alone = Collection::new(Vec::new());
        for event in history.events(notes)? {
            match event {
                Event::Saved(note) => {
                    everything.extend([record_of(note)?]);
                    notes_alone.extend([record_of(note)?]);
                }
                Event::Said(turn) => {
                    if labels.prompts.contains(&turn.id) {
                        let judged = labels.judged.get(&turn.id).into_iter().flatten();
                        let useful = judged.filter(|(_, verdict)| **verdict == Verdict::Useful).map(|(offer, _)| offer);
                        let keys: Vec<_> =
                            useful.filter(|key| notes.iter().any(|note| note.key == **key)).cloned().collect();
                        self.add(&everything, &turn.text, &keys, REAL_PROMPT)?;
                        self.add(&notes_alone, &turn.text, &keys, REAL_PROMPT_WITHOUT_HISTORY)?;
                    }
                    everything.extend([source(turn)?]);
                }
            }
        }
        Ok(())
    }
}

/// `ranker` has the weights that order the candidates. The held-out labels give only their notes, as more to choose from.
pub fn run(
    sets: &[Set],
    history: &History,
    tuning: &Labels,
    held_out_notes: &[Note],
    ranker: Weights,
) -> Result<Vec<(Clue, WeightRange)>> {
    // Every note that is judged then comes first, and so is among the hits.
    let weights = Weights { notes: &[(Clue::Constant, [9.0, 9.0])], ..ranker };
    let mut examples = Examples { all: Vec::new(), weights };
    examples.add_imagined_projects(sets)?;
    examples.add_real_questions(history, tuning)?;
    examples.add_real_prompts(history, tuning, &tuning.notes.iter().chain(held_out_notes).collect::<Vec<_>>())?;
    let model = Model { floors: vec![vec![f64::MIN; 2]; Clue::ALL.len()], ties: &[(0, 1, 3e-4)], may_abstain: true };
    let table = model.fit(&examples.all.iter().collect::<Vec<_>>());
    Ok(Clue::ALL.iter().zip(table).map(|(clue, row)| (*clue, [row[0], row[1]].map(round))).collect())
}
