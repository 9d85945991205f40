//! How many made-up secrets are removed, and what is removed from real conversations.

use std::collections::BTreeMap;
use std::path::Path;

use keepsake_engine::internal::{preview, redacted};
use keepsake_engine::{Engine, Get, Got, Learn, List, Options, Target};
use serde::Deserialize;

use crate::Result;

/// Any piece of a secret this long that is left counts as a leak.
const PIECE: usize = 6;

/// The secret is written backwards, and stands in the text as `{secret}`, so that no scanner takes it for a leak.
#[derive(Deserialize)]
struct Case {
    form: String,
    text: String,
    backwards: String,
}

fn is_removed(case: &Case) -> bool {
    let secret: Vec<char> = case.backwards.chars().rev().collect();
    let left = redacted(&case.text.replace("{secret}", &String::from_iter(&secret)));
    let mut pieces = secret.windows(PIECE.min(secret.len())).map(String::from_iter);
    !pieces.any(|piece| left.contains(&piece) && !case.text.contains(&piece))
}

fn made_up(set: &str) -> Result<()> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("bench/secrets/{set}.jsonl"));
    let mut forms = BTreeMap::<String, (usize, usize)>::new();
    for line in std::fs::read_to_string(path)?.lines() {
        let case: Case = serde_json::from_str(line)?;
        let is_removed = is_removed(&case);
        let (removed, all) = forms.entry(case.form.clone()).or_default();
        *removed += usize::from(is_removed);
        *all += 1;
        if !is_removed {
            println!("  kept: {}", preview(&case.text, 200));
        }
    }
    let removed: usize = forms.values().map(|(removed, _)| removed).sum();
    let all: usize = forms.values().map(|(_, all)| all).sum();
    println!("secrets, {set}: {removed} of {all} removed whole; by form {forms:?}");
    Ok(())
}

/// Prints each removal in its setting, since only a reader can tell a false one.
fn real(transcripts: &Path, folder: &Path) -> Result<()> {
    let engine = Engine::open(Options::sqlite(folder.join("secrets.db")));
    let space = engine.call(Target::Name("bench".into()));
    // Some conversations speak of redaction, and their markers must not pass for ours.
    let copies = tempfile::tempdir_in(folder)?;
    for entry in std::fs::read_dir(transcripts)? {
        let entry = entry?;
        let text = String::from_utf8_lossy(&std::fs::read(entry.path())?).replace("[REDACTED]", "REDACTED");
        std::fs::write(copies.path().join(entry.file_name()), text)?;
    }
    space.run(Learn { paths: vec![copies.path().into()], ..Learn::default() })?;
    let mut turns = 0;
    let mut changed = 0;
    let mut cursor = None;
    loop {
        let page = space.run(List { limit: Some(1000), cursor, ..List::default() })?;
        for id in page.results.into_iter().map(|item| item.id) {
            let Got::Source(turn) = space.run(Get { id, whole: true, ..Get::default() })? else { continue };
            let text = &turn.range.text;
            turns += 1;
            changed += usize::from(text.contains("[REDACTED]"));
            for (at, _) in text.match_indices("[REDACTED]") {
                let around = text.floor_char_boundary(at.saturating_sub(80))..text.ceil_char_boundary(at + 40);
                println!("  {}: {}", turn.range.id, preview(&text[around], 200));
            }
        }
        cursor = page.next_cursor;
        if cursor.is_none() {
            break;
        }
    }
    println!("secrets, transcripts: {changed} of {turns} turns were changed");
    Ok(())
}

pub fn run(transcripts: Option<&Path>, folder: &Path) -> Result<()> {
    made_up("tuning")?;
    made_up("held-out")?;
    if let Some(transcripts) = transcripts {
        real(transcripts, folder)?;
    }
    Ok(())
}
