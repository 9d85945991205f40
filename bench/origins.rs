//! A real repository and its transcripts: what `learn` costs, and how well `why` traces lines to conversations.
//!
//! Commits' `Entire-Checkpoint` trailers say which conversations made them. Keepsake never reads those.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::Result;
use crate::learn::peak_megabytes;
use crate::timing::Times;

const CHECKPOINTS: &str = "origin/entire/checkpoints/v1";
const UUID_BYTES: usize = 36;
const TIMED_FILES: usize = 40;
const COPIES: usize = 10;

struct Bench<'a> {
    repository: &'a Path,
    folder: &'a Path,
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The CPU time of the children that have ended, in seconds, as Linux reports it.
fn cpu_of_children() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(13).take(2);
    Ok(fields.map(str::parse::<f64>).sum::<std::result::Result<f64, _>>()? / 100.0)
}

fn bytes_under(path: &Path) -> Result<u64> {
    if !path.is_dir() {
        return Ok(path.metadata()?.len());
    }
    std::fs::read_dir(path)?.map(|entry| bytes_under(&entry?.path())).sum()
}

impl Bench<'_> {
    fn program(&self, binary: &Path, home: &str) -> Command {
        let mut command = Command::new(binary);
        command.current_dir(self.repository).env("KEEPSAKE_HOME", self.folder.join(home));
        command.env_remove("KEEPSAKE_DB").env_remove("KEEPSAKE_SPACE");
        command
    }

    fn keepsake(&self, home: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_keepsake").as_ref(), home)
    }

    fn json(&self, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&output(self.keepsake("origins").args(arguments).arg("--json"))?)?)
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        output(Command::new("git").current_dir(self.repository).args(arguments))
    }

    fn learning(&self, transcripts: &Path, earlier: Option<&Path>) -> Result<()> {
        let learn = |mut command: Command| -> Result<(f64, f64)> {
            let before = cpu_of_children()?;
            let peak = peak_megabytes(command.arg("learn").arg(transcripts))?;
            Ok((cpu_of_children()? - before, peak))
        };
        let (first, peak) = learn(self.keepsake("origins"))?;
        let (again, _) = learn(self.keepsake("origins"))?;
        println!("\n| `learn` | Measured | Against |\n|---|---|---|");
        let against = match earlier {
            Some(binary) => format!("{:.2}× the earlier release's", first / learn(self.program(binary, "earlier"))?.0),
            None => String::new(),
        };
        println!("| First, CPU | {first:.1} s | {against} |");
        println!("| Again, CPU | {again:.2} s | {:.1}% of the first |", 100.0 * again / first);
        let (store, input) = (bytes_under(&self.folder.join("origins"))? as f64, bytes_under(transcripts)? as f64);
        println!(
            "| The store and its index | {:.1} MB | {:.1}% of the transcripts |",
            store / 1e6,
            100.0 * store / input
        );

        output(self.keepsake("pooled").args(["--space", "all", "learn"]).arg(transcripts))?;
        let turns = |home: &str| -> Result<f64> {
            let store = rusqlite::Connection::open(self.folder.join(home).join("keepsake.db"))?;
            let sql = "SELECT count(*) FROM sources WHERE author <> 'tool' GROUP BY space ORDER BY 1 DESC";
            Ok(store.query_row(sql, [], |row| row.get(0))?)
        };
        let placed = turns("origins")?;
        println!("| Turns in the project's space | {placed} | {:.1}% of all |", 100.0 * placed / turns("pooled")?);

        let copies = self.copy(transcripts)?;
        let larger = peak_megabytes(self.keepsake("copies").arg("learn").arg(&copies))?;
        println!("| Peak memory | {peak:.0} MB | {larger:.0} MB at {COPIES} times the history |");
        Ok(std::fs::remove_dir_all(copies)?)
    }

    /// Each copy has ids of its own.
    fn copy(&self, transcripts: &Path) -> Result<PathBuf> {
        let copies = self.folder.join("transcripts");
        std::fs::create_dir(&copies)?;
        for entry in std::fs::read_dir(transcripts)? {
            let entry = entry?;
            let text = String::from_utf8_lossy(&std::fs::read(entry.path())?).into_owned();
            for copy in 0..COPIES {
                let ids = ["\"uuid\":\"", "\"sessionId\":\"", "\"toolu_"];
                let text = ids.iter().fold(text.clone(), |text, start| text.replace(start, &format!("{start}{copy}")));
                std::fs::write(copies.join(format!("{copy}-{}", entry.file_name().display())), text)?;
            }
        }
        Ok(copies)
    }

    /// For each commit, those of its conversations that the store holds.
    fn conversations_by_commit(&self) -> Result<HashMap<String, HashSet<String>>> {
        let listed = self.json(&["sessions", "--limit", "1000"])?;
        let held: HashSet<&str> =
            listed["sessions"].as_array().into_iter().flatten().filter_map(|one| one["id"].as_str()).collect();
        let mut by_checkpoint = HashMap::<String, HashSet<String>>::new();
        for line in self.git(&["grep", "\"session_id\"", CHECKPOINTS, "--", "*metadata.json"])?.lines() {
            let checkpoint: String = line[CHECKPOINTS.len() + 1..].split('/').take(2).collect();
            let value = line.trim_end_matches([',', '"']);
            let session = value.get(value.len().saturating_sub(UUID_BYTES)..).filter(|id| held.contains(id));
            by_checkpoint.entry(checkpoint).or_default().extend(session.map(str::to_owned));
        }
        let log = self.git(&["log", "--format=%H %(trailers:key=Entire-Checkpoint,valueonly,separator=%x20)"])?;
        let of_commit = |line: &str| {
            let (commit, checkpoints) = line.split_once(' ')?;
            let sessions: HashSet<String> =
                checkpoints.split(' ').filter_map(|id| by_checkpoint.get(id)).flatten().cloned().collect();
            (!sessions.is_empty()).then(|| (commit.to_owned(), sessions))
        };
        Ok(log.lines().filter_map(of_commit).collect())
    }

    fn tracing(&self) -> Result<()> {
        let truth = self.conversations_by_commit()?;
        let (mut known, mut linked, mut right) = (0.0, 0.0, 0.0);
        let mut samples = Vec::new();
        for file in self.git(&["grep", "-I", "-l", ""])?.lines() {
            let blame = self.git(&["blame", "-w", "--line-porcelain", "--", file])?;
            let is_header =
                |line: &&str| line.split(' ').next().is_some_and(|hash| hash.len() == 40) && !line.starts_with('\t');
            let commits = blame.lines().filter(is_header).map(|line| &line[..40]);
            let lines = (1..).zip(commits.zip(blame.lines().filter(|line| line.starts_with('\t'))));
            let is_long = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").chars().count() >= 20;
            let lines: Vec<(u64, &HashSet<String>)> = lines
                .filter(|(_, (_, text))| is_long(text))
                .filter_map(|(number, (commit, _))| Some((number, truth.get(commit)?)))
                .collect();
            let Some((middle, _)) = lines.get(lines.len() / 2) else { continue };
            samples.push((file.to_owned(), *middle));
            let story = self.json(&["why", file, "--limit", "100"])?;
            for (number, sessions) in lines {
                let holds = |range: &Value| (range["from"].as_u64()..=range["to"].as_u64()).contains(&Some(number));
                let wrote = |origin: &&Value| origin["lines"].as_array().into_iter().flatten().any(holds);
                let origin = story["origins"].as_array().into_iter().flatten().find(wrote);
                known += 1.0;
                linked += f64::from(origin.is_some());
                right += f64::from(
                    origin.and_then(|origin| origin["session_id"].as_str()).is_some_and(|id| sessions.contains(id)),
                );
            }
        }
        println!("\n| `why` | Measured | Against |\n|---|---|---|");
        println!("| Lines linked | {:.1}% | of {known} whose conversation is held |", 100.0 * linked / known);
        println!("| Linked rightly | {:.1}% | of {linked} |", 100.0 * right / linked);
        self.timing(&samples)
    }

    fn timing(&self, samples: &[(String, u64)]) -> Result<()> {
        let [mut line, mut whole, mut blame, mut retrieve]: [Times; 4] = Default::default();
        for (file, number) in samples.iter().step_by(samples.len().div_ceil(TIMED_FILES).max(1)) {
            blame.record(|| self.git(&["blame", "-w", "--", file]))?;
            retrieve.record(|| output(self.keepsake("origins").args(["retrieve", "why was this changed", file])))?;
            line.record(|| output(self.keepsake("origins").args(["why", &format!("{file}:{number}")])))?;
            whole.record(|| output(self.keepsake("origins").args(["why", file])))?;
        }
        for (what, times) in [("A line", line), ("A file", whole)] {
            let allowed = blame.0.iter().zip(&retrieve.0).map(|(blame, retrieve)| 2.0 * blame + retrieve);
            let shares = Times(times.0.iter().zip(allowed).map(|(time, allowed)| time / allowed).collect());
            let (median, worst) = (shares.median(), shares.percentile(100));
            let against = format!("{median:.2}× two blames and a retrieval; at worst {worst:.2}×");
            println!("| {what}, the whole process | {:.0} ms | {against} |", times.median());
        }
        Ok(())
    }
}

pub fn run(repository: &Path, transcripts: &Path, earlier: Option<&Path>, folder: &Path) -> Result<()> {
    let bench = Bench { repository, folder: &folder.canonicalize()? };
    bench.learning(&transcripts.canonicalize()?, earlier.map(Path::canonicalize).transpose()?.as_deref())?;
    bench.tracing()
}
