//! Labelled sets, and filler drawn from their word frequencies.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use keepsake_engine::{Engine, Export, Options, RecordInput, Remember, Target};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Turn {
    #[serde(skip_serializing)]
    pub conversation: String,
    pub id: String,
    pub session: Option<String>,
    pub author: Option<String>,
    pub time: Option<serde_json::Value>,
    pub text: String,
}

#[derive(Clone, Deserialize)]
pub struct LabelledQuestion {
    pub conversation: String,
    pub question: String,
    /// The ids of the turns that answer it.
    pub evidence: Vec<String>,
}

pub struct Set {
    pub name: String,
    pub turns: Vec<Turn>,
    pub questions: Vec<LabelledQuestion>,
}

/// This many of the sets' questions, evenly spread.
pub fn sample_questions(sets: &[Set], wanted: usize) -> Vec<&str> {
    let all: Vec<&str> =
        sets.iter().flat_map(|set| &set.questions).map(|question| question.question.as_str()).collect();
    let wanted = wanted.clamp(1, all.len());
    (0..wanted).map(|number| all[number * all.len() / wanted]).collect()
}

pub fn load(folder: &Path) -> Result<Vec<Set>> {
    let inner = std::fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut folders: Vec<PathBuf> = inner.flatten().map(|entry| entry.path()).chain([folder.to_owned()]).collect();
    folders.retain(|folder| folder.join("turns.jsonl").is_file());
    folders.sort();
    if folders.is_empty() {
        return Err(format!("there is no turns.jsonl in {} or its folders", folder.display()).into());
    }
    folders.iter().map(|folder| load_set(folder)).collect()
}

/// Ids and sessions gain their conversation's name, so that conversations can share a space.
fn load_set(folder: &Path) -> Result<Set> {
    let mut turns: Vec<Turn> = lines(&folder.join("turns.jsonl"))?;
    let mut questions: Vec<LabelledQuestion> = lines(&folder.join("questions.jsonl"))?;
    for turn in &mut turns {
        turn.id = format!("{}/{}", turn.conversation, turn.id);
        if let Some(session) = &mut turn.session {
            *session = format!("{}/{session}", turn.conversation);
        }
    }
    for question in &mut questions {
        for id in &mut question.evidence {
            *id = format!("{}/{id}", question.conversation);
        }
    }
    Ok(Set { name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), turns, questions })
}

fn lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = std::fs::read_to_string(path)?;
    let values = serde_json::Deserializer::from_str(&text).into_iter();
    Ok(values.collect::<serde_json::Result<_>>().map_err(|error| format!("{}: {error}", path.display()))?)
}

pub fn write_turns<'a>(path: &Path, turns: impl IntoIterator<Item = &'a Turn>) -> Result<()> {
    let mut file = BufWriter::new(std::fs::File::create(path)?);
    for turn in turns {
        serde_json::to_writer(&mut file, turn)?;
        file.write_all(b"\n")?;
    }
    Ok(file.into_inner()?.sync_all()?)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Texts of 30 to 80 words. The same seed gives the same texts.
pub fn filler(sets: &[Set], count: usize, seed: u64) -> Vec<Turn> {
    let pool: Vec<&str> = sets.iter().flat_map(|set| &set.turns).flat_map(|turn| words(&turn.text)).collect();
    let mut random = StdRng::seed_from_u64(seed);
    let text = |random: &mut StdRng| {
        let length = random.random_range(30..=80);
        (0..length).map(|_| pool[random.random_range(0..pool.len())]).collect::<Vec<_>>().join(" ").to_lowercase()
    };
    (0..count)
        .map(|number| Turn { id: format!("filler-{number}"), text: text(&mut random), ..Turn::default() })
        .collect()
}

/// A filler text's first six words.
pub fn title(text: &str) -> String {
    words(text).take(6).collect::<Vec<_>>().join(" ")
}

/// Writes an export of this many filler notes, with titles.
pub fn export_records(sets: &[Set], count: usize, path: &Path) -> Result<()> {
    let engine = Engine::open(Options::sqlite(path.with_extension("db")));
    let space = engine.call(Target::Name("origin".into()));
    for Turn { text, .. } in filler(sets, count, 1) {
        space.run(Remember {
            record: RecordInput { title: Some(title(&text)), ..RecordInput::text(text) },
            ..Remember::default()
        })?;
    }
    space.run(Export { path: path.to_owned(), ..Export::default() })?;
    Ok(())
}

/// Sessions of 20 turns between two authors, eight of them interleaved, spread over three years from 2022.
pub fn put_in_sessions(turns: &mut [Turn]) {
    let seconds_per_turn = 3.0 * 365.0 * 86_400.0 / turns.len() as f64;
    for (number, turn) in turns.iter_mut().enumerate() {
        let session = number / 160 * 8 + number % 8;
        turn.session = Some(format!("filler-{session}"));
        turn.author = Some(format!("author{}", session % 50 * 2 + number / 8 % 2));
        turn.time = Some((1_640_995_200 + (number as f64 * seconds_per_turn) as i64).into());
    }
}
