//! What reading a long transcript costs.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::Result;
use crate::data::{self, Set};
use crate::timing::Times;

/// Each round has a request, a reply and ten long tool outputs. One round in twenty has a failure.
fn write_transcript(sets: &[Set], megabytes: usize, path: &Path) -> Result<()> {
    let texts = data::filler(sets, 20_000, 3);
    let mut file = std::io::BufWriter::new(std::fs::File::create(path)?);
    let mut words = texts.iter().map(|turn| turn.text.as_str()).cycle();
    let mut written = 0;
    for round in 0.. {
        let mut contents = vec![("user", json!(words.next())), ("assistant", json!(words.next()))];
        for call in 0..10 {
            let (name, input) = match call {
                5 => ("Edit", json!({"file_path": format!("src/part{round}.rs")})),
                4 | 6 => ("Bash", json!({"command": "make build"})),
                _ => ("Read", json!({"file_path": "notes.md"})),
            };
            let output = words.by_ref().take(12).collect::<Vec<_>>().join("\n");
            let fails = call == 4 && round % 20 == 0;
            contents.push(("assistant", json!([{"type": "tool_use", "id": "t", "name": name, "input": input}])));
            contents.push((
                "user",
                json!([{"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": fails}]),
            ));
        }
        for (role, content) in contents {
            let line =
                json!({"type": role, "sessionId": "long", "message": {"role": role, "content": content}}).to_string();
            written += line.len() + 1;
            writeln!(file, "{line}")?;
        }
        if written >= megabytes * 1_000_000 {
            break;
        }
    }
    Ok(file.flush()?)
}

fn learn(path: &Path) -> Result<f64> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keepsake"));
    peak_megabytes(command.arg("--home").arg(path.with_extension("home")).args(["--space", "bench", "learn"]).arg(path))
}

/// Runs it, and gives its peak resident memory as Linux reports it.
pub fn peak_megabytes(command: &mut Command) -> Result<f64> {
    let mut process = command.stdout(Stdio::null()).spawn()?;
    let mut peak = 0f64;
    loop {
        peak = peak.max(crate::timing::megabytes(process.id(), "VmHWM").unwrap_or(0.0));
        match process.try_wait()? {
            Some(status) if status.success() => return Ok(peak),
            Some(_) => return Err("learn failed".into()),
            None => std::thread::sleep(std::time::Duration::from_millis(2)),
        }
    }
}

pub fn run(sets: &[Set], megabytes: &[usize], folder: &Path) -> Result<()> {
    if !megabytes.is_empty() {
        println!(
            "\n| Transcript, MB | `learn`, s | MB a second | Peak memory, MB | Again, s | Against parsing its JSON |"
        );
        println!("|---|---|---|---|---|---|");
    }
    for size in megabytes.iter().filter(|size| **size > 0) {
        let path = folder.join(format!("transcript-{size}.jsonl"));
        let mut times = Times::default();
        write_transcript(sets, *size, &path)?;
        let peak = times.record(|| learn(&path))?;
        times.record(|| learn(&path))?;
        let lines = BufReader::new(std::fs::File::open(&path)?).lines();
        times.record(|| {
            for line in lines {
                serde_json::from_str::<Value>(&line?)?;
            }
            Ok(())
        })?;
        let first = times.0[0] / 1000.0;
        let again = times.0[1] / 1000.0;
        let peer = times.0[2] / 1000.0;
        println!(
            "| {size} | {first:.2} | {:.0} | {peak:.0} | {again:.2} | {:.1}× the time |",
            *size as f64 / first,
            first / peer
        );
        std::fs::remove_file(path)?;
    }
    Ok(())
}
