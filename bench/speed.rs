//! Times and memory at one size, each beside its peer.

use std::path::Path;
use std::process::Command;

use keepsake_engine::{Engine, Options, Remember, Target};

use crate::baseline::{self, Baseline};
use crate::data::{self, Set, Turn};
use crate::timing::Times;
use crate::{Result, mcp};

const WRITES: usize = 2000;
/// Keepsake answers each question this many times, so that its p99 rests on more than one answer.
const ROUNDS: usize = 5;

fn keepsake(store: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keepsake"));
    command.arg("--db").arg(store).args(["--space", "bench"]);
    command
}

fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

pub fn run(sets: &[Set], size: usize, questions: usize, folder: &Path) -> Result<()> {
    let questions = data::sample_questions(sets, questions);
    let wanted = questions.len();
    let mut turns = data::filler(sets, size, 1);
    println!("\n| {size} texts, {wanted} questions | Median, ms | p99, ms | Against the peer |\n|---|---|---|---|");

    let BaselineTimes { build, with_stops, without_stops } =
        time_fts5(&turns, &questions, &folder.join(format!("fts-{size}.db")))?;
    let faster = |times: &Times| {
        let all_words = with_stops.median() / times.median();
        let content_words = without_stops.median() / times.median();
        format!("{all_words:.0}× faster; {content_words:.1}× without stop words")
    };

    for layout in ["no sessions", "sessions"] {
        if layout == "sessions" {
            data::put_in_sessions(&mut turns);
        }
        let store = folder.join(format!("{size}-{}.db", layout.replace(' ', "-")));
        let file = store.with_extension("jsonl");
        data::write_turns(&file, &turns)?;
        let mut add = Times::default();
        add.record(|| succeed(keepsake(&store).arg("add").arg(&file)))?;
        add.print(&format!("`add`, indexed, {layout}"), &format!("{:.2}× the time", add.median() / build.median()));

        let (warm, heap) = time_mcp(&store, &questions)?;
        warm.print(&format!("Warm `memory_retrieve`, {layout}"), &faster(&warm));
        let mut process = Times::default();
        for question in &questions {
            process.record(|| succeed(keepsake(&store).args(["retrieve", "--max-results", "10", "--", question])))?;
        }
        process.print(&format!("Whole `retrieve` process, {layout}"), &faster(&process));
        if let Some(heap) = heap {
            println!("| Reader's memory, {layout} | | | {heap:.0} MB |");
        }
        if layout == "sessions" {
            time_writes(&store, &turns, &data::filler(sets, WRITES, 2))?;
        }
    }
    Ok(())
}

struct BaselineTimes {
    build: Times,
    with_stops: Times,
    without_stops: Times,
}

/// Also prints their rows.
fn time_fts5(turns: &[Turn], questions: &[&str], path: &Path) -> Result<BaselineTimes> {
    let mut build = Times::default();
    let mut with_stops = Times::default();
    let mut without_stops = Times::default();
    let baseline = build.record(|| Baseline::build(path, turns, baseline::Words::AsWritten))?;
    for question in questions.iter().take(5) {
        baseline.search(question, false)?;
    }
    for question in questions {
        with_stops.record(|| baseline.search(question, false))?;
        without_stops.record(|| baseline.search(question, true))?;
    }
    build.print("FTS5 build", "");
    with_stops.print("FTS5 query", "");
    without_stops.print("FTS5 query without stop words", "");
    Ok(BaselineTimes { build, with_stops, without_stops })
}

/// Also returns the most memory that the server held after any answer.
fn time_mcp(store: &Path, questions: &[&str]) -> Result<(Times, Option<f64>)> {
    let mut client = mcp::McpClient::start(keepsake(store))?;
    for question in questions.iter().take(5) {
        client.retrieve(question)?;
    }
    let mut times = Times::default();
    let mut heap = Vec::new();
    for question in questions.iter().cycle().take(ROUNDS * questions.len()) {
        times.record(|| client.retrieve(question))?;
        if let Some(megabytes) = client.heap_megabytes() {
            heap.push(megabytes);
        }
    }
    client.stop()?;
    Ok((times, heap.into_iter().reduce(f64::max)))
}

/// The two take turns, so that they meet the same disk. Keepsake flushes its index on the writing thread.
fn time_writes(store: &Path, stored: &[Turn], notes: &[Turn]) -> Result<()> {
    let bare = baseline::connect(&store.with_extension("bare"))?;
    bare.execute_batch("CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT); BEGIN")?;
    let mut insert = bare.prepare("INSERT INTO texts (text) VALUES (?1)")?;
    for turn in stored {
        insert.execute([&turn.text])?;
    }
    bare.execute_batch("COMMIT")?;

    let engine = Engine::open(Options::sqlite(store));
    let mut inserts = Times::default();
    let mut writes = Times::default();
    for note in notes {
        inserts.record(|| Ok(insert.execute([&note.text])?))?;
        writes.record(|| {
            Ok(engine.call(Target::Name("bench".into())).key(&note.id).run(Remember::text(&note.text))?)
        })?;
    }
    inserts.print("Bare SQLite insert", &format!("mean {:.2} ms", inserts.mean()));
    let median = writes.median() / inserts.median();
    let mean = writes.mean() / inserts.mean();
    writes.print(
        "Durable `remember`",
        &format!("{median:.2}× the time; mean with flushes {:.2} ms, {mean:.2}×", writes.mean()),
    );
    Ok(())
}
