//! A quiet tenant alone, and beside one that floods the same server with writes, polls and idle connections.

use std::collections::VecDeque;
use std::net::TcpStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Result;
use crate::data::{self, Set, Turn};
use crate::server::{Server, Tenant};
use crate::timing::Times;

const TEXTS: usize = 10_000;
const MEASURED: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(10);
const WRITERS: usize = 64;
const POLLS: usize = 200;
/// More than the server keeps open.
const IDLE_CONNECTIONS: usize = 5000;

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().into()
}

fn send(tenant: &Tenant, http: &ureq::Agent, route: &str, body: &Value) -> Result<String> {
    tenant.post(http, &format!("{}/{route}", tenant.space), &rand::random::<u128>().to_string(), body)
}

#[derive(Default)]
struct Quiet {
    reads: Times,
    writes: Times,
    failures: usize,
}

impl Quiet {
    /// Nine retrievals to each write, with a pause after each.
    fn measure(tenant: &Tenant, questions: &[&str], texts: &[Turn]) -> Self {
        let http = agent();
        let mut quiet = Self::default();
        let started = Instant::now();
        for number in (0..).take_while(|_| started.elapsed() < MEASURED) {
            let (times, route, body) = if number % 10 == 9 {
                (&mut quiet.writes, "records", json!({"content": texts[number % texts.len()].text}))
            } else {
                let task = questions[number % questions.len()];
                (&mut quiet.reads, "retrieve", json!({"task": task, "selection": "relevance"}))
            };
            quiet.failures += usize::from(times.record(|| send(tenant, &http, route, &body)).is_err());
            std::thread::sleep(PAUSE);
        }
        quiet
    }

    fn p99(&self) -> f64 {
        Times([self.reads.0.as_slice(), &self.writes.0].concat()).percentile(99)
    }

    fn print(&self, label: &str, comparison: &str) {
        let [reads, writes] =
            [&self.reads, &self.writes].map(|times| format!("{:.1} / {:.1}", times.median(), times.percentile(99)));
        println!("| {label} | {reads} | {writes} | {:.1} | {} | {comparison} |", self.p99(), self.failures);
    }
}

/// Runs `measure` under the flood. Also returns how many of the flood's writes were taken meanwhile.
fn beside_flood<T>(server: &Server, noisy: &Tenant, measure: impl FnOnce() -> T) -> Result<(T, usize)> {
    // The watch is on a note that never changes, so each write wakes every poll and answers none.
    let note: Value = serde_json::from_str(&send(noisy, &agent(), "records", &json!({"content": "watched"}))?)?;
    send(noisy, &agent(), "workflow", &json!({"action": "watch", "name": "w", "ids": [note["id"]]}))?;
    let is_over = AtomicBool::new(false);
    let written = AtomicUsize::new(0);
    let repeat = |route: &str, body: Value| {
        let http = agent();
        while !is_over.load(Relaxed) {
            let is_taken = send(noisy, &http, route, &body).is_ok();
            written.fetch_add(usize::from(is_taken && route == "records"), Relaxed);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..WRITERS {
            scope.spawn(|| repeat("records", json!({"content": "The flood goes on."})));
        }
        for _ in 0..POLLS {
            scope.spawn(|| repeat("workflow", json!({"action": "poll", "name": "w", "wait_ms": 5000})));
        }
        scope.spawn(|| {
            let mut idle = VecDeque::new();
            while !is_over.load(Relaxed) {
                idle.extend(TcpStream::connect(&server.address));
                if idle.len() > IDLE_CONNECTIONS {
                    idle.pop_front();
                    std::thread::sleep(Duration::from_millis(2));
                }
            }
        });
        std::thread::sleep(Duration::from_secs(3));
        let before = written.load(Relaxed);
        let measured = measure();
        is_over.store(true, Relaxed);
        Ok((measured, written.load(Relaxed) - before))
    })
}

pub fn run(sets: &[Set], postgres: Option<&str>, folder: &Path) -> Result<()> {
    rlimit::increase_nofile_limit(4 * IDLE_CONNECTIONS as u64)?;
    let questions: Vec<&str> = sets.iter().flat_map(|set| &set.questions).map(|one| one.question.as_str()).collect();
    let texts = data::filler(sets, TEXTS, 1);
    let file = folder.join("neighbours.db").display().to_string();
    println!(
        "\n| The quiet tenant | Retrieve, p50 / p99 ms | Write, p50 / p99 ms | p99 of all | Failed | Against itself alone |"
    );
    println!("|---|---|---|---|---|---|");
    for (database, db) in [("SQLite", file.as_str())].into_iter().chain(postgres.map(|url| ("PostgreSQL", url))) {
        let server = Server::start(db, &folder.join(database))?;
        let quiet = server.tenant(&format!("quiet-{}", std::process::id()))?;
        let noisy = server.tenant(&format!("noisy-{}", std::process::id()))?;
        for batch in texts.chunks(500) {
            let items: Vec<Value> = batch.iter().map(|turn| json!({"content": turn.text})).collect();
            send(&quiet, &agent(), "sources/batch", &json!({ "items": items }))?;
        }
        send(&quiet, &agent(), "retrieve", &json!({"task": "open the index"}))?;
        let alone = Quiet::measure(&quiet, &questions, &texts);
        alone.print(&format!("{database}, alone"), "");
        let (beside, written) = beside_flood(&server, &noisy, || Quiet::measure(&quiet, &questions, &texts))?;
        let label = format!("{database}, beside {} writes a second", written / MEASURED.as_secs() as usize);
        beside.print(&label, &format!("{:.1}× the p99", beside.p99() / alone.p99()));
    }
    Ok(())
}
