//! Processes that are killed at random moments lose nothing that they acknowledged, and leave nothing half done.

use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::seeded::{random, rounds};

const PROCESSES: usize = 16;
const KINDS: [&str; 5] = ["remember", "add", "import", "approve", "forget"];
/// The texts in one `add`, import, approval or forget.
const BATCH: usize = 12;

/// A command that makes the texts with `word` in them go from one number to another.
struct Attempt {
    word: String,
    before: usize,
    after: usize,
    is_acknowledged: bool,
}

fn api(sandbox: &Sandbox, operation: &str, input: Value) -> Value {
    let output = sandbox.pipe(&["api", "-"], json!({"operation": operation, "input": input}).to_string().as_bytes());
    assert!(output.status.success(), "{operation}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Returns the command's argument.
fn prepare(sandbox: &Sandbox, kind: &str, word: &str) -> String {
    let (texts, file) = ((0..BATCH).map(|number| format!("{word} part{number}")), format!("{word}.jsonl"));
    let lines: String = texts.clone().map(|text| format!("{}\n", json!({ "text": text }))).collect();
    match kind {
        "remember" => return word.to_owned(),
        "approve" => {
            let source = api(sandbox, "capture", json!({"content": "evidence"}))["id"].take();
            let candidates: Value = texts.clone().map(|text| (text.clone(), json!(text))).collect();
            let decisions: Value = texts.map(|text| (text, json!({"operation": "add"}))).collect();
            let plan = json!({"candidates": candidates, "decisions": decisions, "citations": [{"source_id": source}], "reason": "r"});
            return api(sandbox, "learn_propose", plan)["id"].as_str().unwrap().to_owned();
        }
        "import" => {
            let origin = Sandbox::sqlite();
            origin.write(&file, &lines);
            origin.stdout(&["add", &file]);
            sandbox.write(&file, &origin.stdout(&["export", "-"]));
        }
        _ => sandbox.write(&file, &lines),
    }
    if kind == "forget" {
        sandbox.stdout(&["add", &file]);
    }
    file
}

/// Whether it finished first. `usual` follows how long such a command takes, so that kills fall all through it.
fn run_and_kill(sandbox: &Sandbox, arguments: &[&str], usual: &Mutex<Duration>, random: &mut StdRng) -> bool {
    let allowed = usual.lock().unwrap().mul_f64(random.random_range(0.0..1.5));
    let (started, mut command) = (Instant::now(), sandbox.command(arguments));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while started.elapsed() < allowed && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.stderr.is_empty(), "{arguments:?}: {output:?}");
    let mut usual = usual.lock().unwrap();
    *usual = usual.mul_f64(if output.status.success() { 0.85 } else { 1.1 });
    output.status.success()
}

#[test]
fn killed_processes_lose_nothing_acknowledged_and_leave_nothing_half_done() {
    let (sandbox, kills, attempts) = (Sandbox::new(), AtomicUsize::new(0), Mutex::new(Vec::new()));
    let usual = KINDS.map(|_| Mutex::new(Duration::from_millis(400)));
    std::thread::scope(|scope| {
        for process in 0..PROCESSES {
            let (sandbox, kills, attempts, usual) = (&sandbox, &kills, &attempts, &usual);
            scope.spawn(move || {
                let mut random = random(process);
                for round in (0..).take_while(|_| kills.load(Relaxed) < rounds(40)) {
                    let (kind, word) = (random.random_range(0..KINDS.len()), format!("qz{process}x{round}x"));
                    let argument = prepare(sandbox, KINDS[kind], &word);
                    let is_acknowledged = run_and_kill(sandbox, &[KINDS[kind], &argument], &usual[kind], &mut random);
                    kills.fetch_add(usize::from(!is_acknowledged), Relaxed);
                    let (before, after) = [(0, 1), (0, BATCH), (0, BATCH), (0, BATCH), (BATCH, 0)][kind];
                    attempts.lock().unwrap().push(Attempt { word, before, after, is_acknowledged });
                }
            });
        }
    });

    let (attempts, stored) = (attempts.into_inner().unwrap(), sandbox.stdout(&["export", "-"]));
    let items: Vec<&str> =
        stored.lines().filter(|line| line.starts_with(r#"{"source":"#) || line.starts_with(r#"{"record":"#)).collect();
    let mut late = 0;
    for Attempt { word, before, after, is_acknowledged } in &attempts {
        let found = sandbox.json(&["retrieve", word, "--max-results", "50", "--max-bytes", "65536"]);
        let found = found["evidence"].as_array().unwrap().len();
        assert!(found == *after || (found == *before && !is_acknowledged), "{word}: {found} of {after}");
        assert_eq!(items.iter().filter(|line| line.contains(word)).count(), found, "{word}: the store and its index");
        late += usize::from(found == *after && !is_acknowledged);
    }
    assert_eq!(sandbox.json(&["doctor"])["status"], "ok");
    let acknowledged = attempts.iter().filter(|attempt| attempt.is_acknowledged).count();
    println!("{acknowledged} acknowledged; {} killed, of which {late} had committed", kills.into_inner());
}

#[test]
fn a_backup_made_while_others_write_is_whole_and_restores() {
    let (sandbox, written) = (Sandbox::new(), AtomicUsize::new(0));
    let add = || {
        let word = format!("qz{}x", written.fetch_add(1, Relaxed));
        sandbox.stdout(&["add", &prepare(&sandbox, "add", &word)]);
    };
    add();
    std::thread::scope(|scope| {
        let writers = [(); 2].map(|()| scope.spawn(|| (0..8).for_each(|_| add())));
        for number in (0..).take_while(|number| *number == 0 || !writers.iter().all(|writer| writer.is_finished())) {
            let (backup, restored) = (sandbox.path(&format!("{number}.db")).display().to_string(), Sandbox::new());
            sandbox.stdout(&["backup", &backup]);
            restored.stdout(&["--db", &backup, "migrate", "--to", &restored.db()]);
            let texts = restored.stdout(&["export", "-", "--space", "app"]).matches(" part").count();
            assert!(texts >= BATCH && texts % BATCH == 0, "{texts}");
            assert!(restored.stdout(&["retrieve", "qz0x", "--space", "app"]).contains("> qz0x part"));
        }
    });
}
