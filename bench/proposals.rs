//! How many of the proposals from real transcripts are worth approving, by a model's labels.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use keepsake_engine::internal::json;
use keepsake_engine::{Distiller, Engine, Learn, Learned, Options, Proposal, Proposals, Target};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Result;

#[derive(Deserialize)]
struct Verdict {
    worth: bool,
    /// The numbers, from 0, of the things listed for its conversation that it says.
    #[serde(default)]
    finds: Vec<usize>,
}

fn labels<T: DeserializeOwned>(name: &str) -> Result<T> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/proposals").join(name);
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}

/// Into a new store.
fn learn(paths: Vec<PathBuf>, distiller: Option<Distiller>, folder: &Path) -> Result<(Learned, Vec<Proposal>)> {
    let scratch = tempfile::tempdir_in(folder)?;
    let distil = distiller.is_some();
    let engine = Engine::open(Options::sqlite(scratch.path().join("keepsake.db")).distiller(distiller));
    let space = engine.call(Target::Name("bench".into()));
    let learned = space.run(Learn { paths, distil, ..Learn::default() })?;
    let waiting = space.run(Proposals { limit: Some(1000), ..Proposals::default() })?.proposals;
    Ok((learned, waiting.into_iter().map(|view| view.proposal).collect()))
}

struct Judge {
    verdicts: BTreeMap<String, Verdict>,
    proposed: usize,
    worth: usize,
    unlabelled: usize,
}

impl Judge {
    fn new() -> Result<Self> {
        Ok(Self { verdicts: labels("verdicts.json")?, proposed: 0, worth: 0, unlabelled: 0 })
    }

    /// One that has no label is printed, and counts as not worth approving.
    fn judge(&mut self, proposal: &Proposal, conversation: Option<&str>) -> Option<&Verdict> {
        let label = proposal.tombstone().replace("proposal:", "");
        let verdict = self.verdicts.get(&label);
        self.proposed += 1;
        self.worth += usize::from(verdict.is_some_and(|verdict| verdict.worth));
        if verdict.is_none() {
            self.unlabelled += 1;
            eprintln!("{}", serde_json::json!({"label": label, "conversation": conversation, "proposal": proposal}));
        }
        verdict
    }
}

fn share(part: usize, whole: usize) -> String {
    format!("{:.0}% ({part} of {whole})", 100.0 * part as f64 / whole.max(1) as f64)
}

fn without_model(histories: &[PathBuf], folder: &Path) -> Result<()> {
    println!("\n| With no model | Transcripts | Proposals for each 100 | Worth approving | Unlabelled |");
    println!("|---|---|---|---|---|");
    for history in histories {
        let mut judge = Judge::new()?;
        let (learned, proposals) = learn(vec![history.clone()], None, folder)?;
        for proposal in &proposals {
            judge.judge(proposal, None);
        }
        let name = history.file_name().unwrap_or_default().display();
        let count = learned.transcripts.len();
        let rate = 100.0 * judge.proposed as f64 / count as f64;
        println!("| {name} | {count} | {rate:.1} | {} | {} |", share(judge.worth, judge.proposed), judge.unlabelled);
    }
    Ok(())
}

/// Gives the reply that lies in the folder. Where there is none, it leaves the prompt there, for a model to answer.
fn replaying(replies: &Path) -> Distiller {
    let replies = replies.to_owned();
    Distiller::new(move |prompt| {
        let path = replies.join(json::fingerprint(prompt, 6));
        std::fs::write(path.with_extension("prompt"), prompt)?;
        Ok(std::fs::read_to_string(path.with_extension("reply"))?)
    })
}

fn with_model(histories: &[PathBuf], replies: &Path, folder: &Path) -> Result<()> {
    let listed: BTreeMap<String, Vec<String>> = labels("worth-keeping.json")?;
    let mut files = Vec::new();
    for history in histories {
        files.extend(std::fs::read_dir(history)?.flatten().map(|entry| entry.path()));
    }
    files.sort();
    let mut judge = Judge::new()?;
    let (mut found, mut suggested, mut dropped, mut quarantined, mut failed) = (0, 0, 0, 0, 0);
    for id in listed.keys() {
        let paths = files.iter().filter(|path| path.to_string_lossy().contains(id)).cloned().collect();
        let (learned, proposals) = learn(paths, Some(replaying(replies)), folder)?;
        failed += learned.failed.len();
        for distilled in learned.transcripts.iter().filter_map(|one| one.distilled.as_ref()) {
            suggested += distilled.suggested;
            dropped += distilled.dropped.len();
        }
        let mut finds = BTreeSet::<usize>::new();
        for proposal in proposals.iter().filter(|one| !["fix", "correction", "learning"].contains(&one.kind.as_str())) {
            quarantined += usize::from(!proposal.quarantine_reasons.is_empty());
            finds.extend(judge.judge(proposal, Some(id)).into_iter().flat_map(|verdict| &verdict.finds));
        }
        found += finds.len();
    }
    println!(
        "\n| Conversations | Unanswered | Suggested | Dropped | Quarantined | Worth approving | Found | Unlabelled |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let (worth, found) = (share(judge.worth, judge.proposed), share(found, listed.values().flatten().count()));
    let counts = format!("{} | {failed} | {suggested} | {dropped} | {quarantined}", listed.len());
    println!("| {counts} | {worth} | {found} | {} |", judge.unlabelled);
    Ok(())
}

pub fn run(histories: &[PathBuf], replies: Option<&Path>, folder: &Path) -> Result<()> {
    without_model(histories, folder)?;
    replies.map_or(Ok(()), |replies| with_model(histories, replies, folder))
}
