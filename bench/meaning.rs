//! Search by meaning beside mem0: what it finds, how fast, and how fast it embeds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use keepsake_engine::internal::keywords;
use keepsake_engine::{Add, Embeddings, Engine, Options, Remember, Retrieve, Target};
use serde::Deserialize;
use serde_json::json;

use crate::Result;
use crate::agent::{Prompts, prompt_sets};
use crate::data::{self, Set, Turn};
use crate::quality::{Scores, ranked_turns};
use crate::timing::Times;

#[derive(Deserialize)]
struct Report {
    /// Milliseconds, for all the texts.
    adding: f64,
    ranked: Vec<Vec<String>>,
    times: Vec<f64>,
}

enum System<'a> {
    Words,
    Model(&'a Path),
    Mem0(&'a Path),
}

pub fn prefixes(model: &Path) -> (&'static str, &'static str) {
    if model.file_name().is_some_and(|name| name.to_string_lossy().contains("e5")) {
        ("query: ", "passage: ")
    } else {
        ("", "")
    }
}

impl System<'_> {
    fn name(&self) -> String {
        match self {
            System::Words => "Keepsake, words alone".into(),
            System::Model(folder) => format!("Keepsake, {}", folder.file_name().unwrap_or_default().display()),
            System::Mem0(_) => "mem0".into(),
        }
    }

    fn engine(&self, folder: &Path) -> Engine {
        let model = if let System::Model(model) = self { Some(*model) } else { None };
        let embeddings =
            model.map(|model| Embeddings::in_folder(model).with_prefixes(prefixes(model).0, prefixes(model).1));
        Engine::open(Options::sqlite(folder.join("keepsake.db")).embeddings(embeddings))
    }

    /// `depth` is how many results mem0 is asked for.
    fn measure(&self, turns: &[&Turn], questions: &[&str], depth: usize, folder: &Path) -> Result<Report> {
        let scratch = tempfile::tempdir_in(folder)?;
        if let System::Mem0(python) = self {
            return measure_mem0(python, turns, questions, depth, scratch.path());
        }
        let input = scratch.path().join("input.jsonl");
        data::write_turns(&input, turns.iter().copied())?;
        let engine = self.engine(scratch.path());
        let mut adding = Times::default();
        let mut times = Times::default();
        let space = engine.call(Target::Name("bench".into()));
        adding.record(|| {
            space.run(Add { paths: vec![input], ..Add::default() })?;
            Ok(engine.update_embeddings(&|_| {})?)
        })?;
        let ranked = questions.iter().map(|question| times.record(|| ranked_turns(&space, question)));
        Ok(Report { adding: adding.median(), ranked: ranked.collect::<Result<_>>()?, times: times.0 })
    }
}

fn measure_mem0(python: &Path, turns: &[&Turn], questions: &[&str], depth: usize, scratch: &Path) -> Result<Report> {
    let input = scratch.join("input.jsonl");
    let output = scratch.join("output.json");
    let words = turns.iter().flat_map(|turn| data::words(&turn.text));
    let stop_words: BTreeSet<_> = words.filter(|word| keywords(word).is_empty()).map(str::to_lowercase).collect();
    let job = json!({"turns": turns, "questions": questions, "depth": depth, "stop_words": stop_words});
    std::fs::write(&input, job.to_string())?;
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/mem0_peer.py");
    let run = std::process::Command::new(python).args([&script, &input, &output]).output()?;
    let report = std::fs::read(output).map_err(|_| String::from_utf8_lossy(&run.stderr).into_owned())?;
    Ok(serde_json::from_slice(&report)?)
}

fn quality(systems: &[System], sets: &[Set], folder: &Path) -> Result<()> {
    println!("\n| Set | System | R@5 | R@10 | MRR | nDCG@10 | Adding, ms a text |\n|---|---|---|---|---|---|---|");
    for (set, system) in sets.iter().flat_map(|set| systems.iter().map(move |system| (set, system))) {
        let mut scores = Scores::default();
        let mut adding = 0.0;
        for conversation in set.turns.iter().map(|turn| &turn.conversation).collect::<BTreeSet<_>>() {
            let turns: Vec<_> = set.turns.iter().filter(|turn| turn.conversation == *conversation).collect();
            let asked =
                set.questions.iter().filter(|one| one.conversation == *conversation && !one.evidence.is_empty());
            let questions: Vec<&str> = asked.clone().map(|one| one.question.as_str()).collect();
            let report = system.measure(&turns, &questions, 100, folder)?;
            for (question, ranked) in asked.zip(&report.ranked) {
                scores.add(ranked, &question.evidence);
            }
            adding += report.adding;
        }
        println!("| {} | {} | {} | {:.1} |", set.name, system.name(), scores.cells(), adding / set.turns.len() as f64);
    }
    Ok(())
}

/// Short notes, and prompts that share few words with them.
fn notes(systems: &[System], folder: &Path) -> Result<()> {
    println!(
        "\n| Prompts | System | Related: a note that helps is in the first 3 | Unrelated: finds by meaning alone |"
    );
    println!("|---|---|---|---|");
    for (name, file) in prompt_sets() {
        let prompts: Prompts = serde_json::from_str(file)?;
        for system in systems.iter().filter(|system| !matches!(system, System::Mem0(_))) {
            let scratch = tempfile::tempdir_in(folder)?;
            let engine = system.engine(scratch.path());
            let space = engine.call(Target::Name("bench".into()));
            for note in &prompts.notes {
                space.run(Remember::deserialize(note)?)?;
            }
            let ask = |prompt: &str| -> Result<_> {
                Ok(space.run(Retrieve { max_results: Some(3), ..Retrieve::relevant(prompt) })?.evidence)
            };
            let mut helped = 0;
            let mut stray = 0;
            for related in &prompts.related {
                let found = json!(ask(&related.prompt)?).to_string();
                helped +=
                    usize::from(related.keys.iter().any(|key| found.contains(&format!("\"key\":{}", json!(key)))));
            }
            for prompt in &prompts.unrelated {
                stray += usize::from(ask(prompt)?.iter().any(|hit| hit.why().is_some_and(|why| why.terms.is_empty())));
            }
            let helped = 100 * helped / prompts.related.len();
            let stray = 100 * stray / prompts.unrelated.len();
            println!("| {name} | {} | {helped}% | {stray}% |", system.name());
        }
    }
    Ok(())
}

fn speed(systems: &[System], sets: &[Set], size: usize, folder: &Path) -> Result<()> {
    let texts = data::filler(sets, size, 1);
    let questions = data::sample_questions(sets, 50);
    let turns: Vec<&Turn> = texts.iter().collect();
    let reports =
        systems.iter().map(|system| system.measure(&turns, &questions, 10, folder)).collect::<Result<Vec<_>>>()?;
    let peer = if matches!(systems.last(), Some(System::Mem0(_))) { reports.last() } else { None };
    println!("\n| {size} texts | Adding, ms a text | Warm retrieval, median ms | Against mem0 |\n|---|---|---|---|");
    let median = |report: &Report| Times(report.times.clone()).median();
    for (system, report) in systems.iter().zip(&reports) {
        let against = match peer {
            Some(peer) if !matches!(system, System::Mem0(_)) => format!(
                "adds {:.1}× and retrieves {:.0}× as fast",
                peer.adding / report.adding,
                median(peer) / median(report)
            ),
            _ => String::new(),
        };
        let adding = report.adding / size as f64;
        println!("| {} | {adding:.2} | {:.1} | {against} |", system.name(), median(report));
    }
    Ok(())
}

pub fn run(sets: &[Set], models: &[PathBuf], mem0: Option<&Path>, size: usize, folder: &Path) -> Result<()> {
    let mut systems = vec![System::Words];
    systems.extend(models.iter().map(|model| System::Model(model)));
    if let Some(python) = mem0 {
        systems.push(System::Mem0(python));
    }
    notes(&systems, folder)?;
    quality(&systems, sets, folder)?;
    if size > 0 { speed(&systems, sets, size, folder) } else { Ok(()) }
}
