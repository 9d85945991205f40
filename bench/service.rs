//! Throughput of `keepsake serve` under many clients, beside the same requests made in process.

use std::path::Path;
use std::time::{Duration, Instant};

use keepsake_engine::{Engine, Import, Options, Remember, RetrievalStatus, Retrieve, Selection, Target};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::Result;
use crate::data::{self, Set};
use crate::server::Server;
use crate::timing::Times;

const CLIENTS: usize = 32;
const PEER_THREADS: usize = 2;
const WARM_UP: Duration = Duration::from_secs(1);
const MEASURED: Duration = Duration::from_secs(10);

enum ClientRequest<'a> {
    Retrieve(&'a str),
    Write { text: &'a str, key: String },
}

/// Nine questions to each write, in a seeded order. With no notes, only questions.
pub struct Workload<'a> {
    pub questions: Vec<&'a str>,
    pub notes: Vec<data::Turn>,
}

#[derive(Default)]
pub struct Measurements {
    pub reads: Times,
    writes: Times,
    failures: Vec<String>,
}

impl Measurements {
    pub fn per_second(&self) -> f64 {
        (self.reads.0.len() + self.writes.0.len()) as f64 / MEASURED.as_secs_f64()
    }

    pub fn print(&self, label: &str, comparison: &str) {
        let cell = |times: &Times| format!("{:.1} / {:.1}", times.median(), times.percentile(99));
        let reads = cell(&self.reads);
        let writes = if self.writes.0.is_empty() { String::new() } else { cell(&self.writes) };
        println!(
            "| {label} | {:.0} | {reads} | {writes} | {} | {comparison} |",
            self.per_second(),
            self.failures.len()
        );
        for failure in self.failures.iter().take(3) {
            eprintln!("{failure}");
        }
    }
}

impl Workload<'_> {
    /// Each thread sends its next request as soon as it has the last reply.
    fn drive<S: Fn(ClientRequest) -> Result<()>>(
        &self,
        threads: usize,
        connect: impl Fn() -> S + Sync,
    ) -> Result<Measurements> {
        let start = Instant::now() + WARM_UP;
        let work = |seed: usize| {
            let send = connect();
            let mut random = StdRng::seed_from_u64(seed as u64);
            let mut load = Measurements::default();
            while Instant::now() < start + MEASURED {
                let (request, times) = if !self.notes.is_empty() && random.random_ratio(1, 10) {
                    let text = &self.notes[random.random_range(0..self.notes.len())].text;
                    (ClientRequest::Write { text, key: rand::random::<u128>().to_string() }, &mut load.writes)
                } else {
                    (
                        ClientRequest::Retrieve(self.questions[random.random_range(0..self.questions.len())]),
                        &mut load.reads,
                    )
                };
                let outcome = if Instant::now() < start { send(request) } else { times.record(|| send(request)) };
                if let Err(failure) = outcome {
                    load.failures.push(failure.to_string());
                }
            }
            load
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|seed| scope.spawn(move || work(seed))).collect();
            let mut all = Measurements::default();
            for worker in workers {
                let one = worker.join().map_err(|_| "a client stopped")?;
                all.reads.0.extend(one.reads.0);
                all.writes.0.extend(one.writes.0);
                all.failures.extend(one.failures);
            }
            Ok(all)
        })
    }

    fn in_process(&self, options: Options, space: &str, selection: Selection) -> Result<Measurements> {
        let engine = Engine::open(options.long_lived());
        let call = || engine.call(Target::Existing(space.into()));
        self.drive(PEER_THREADS, || {
            |request: ClientRequest| match request {
                ClientRequest::Write { text, key } => {
                    call().key(key).run(Remember::text(text))?;
                    Ok(())
                }
                ClientRequest::Retrieve(task) => {
                    match call().run(Retrieve { selection: Some(selection), ..Retrieve::relevant(task) })?.status {
                        RetrievalStatus::Evidence => Ok(()),
                        _ => Err(format!("no evidence for {task:?}").into()),
                    }
                }
            }
        })
    }

    /// Each request goes to any of the servers, and any of the spaces.
    pub fn over_http(
        &self,
        clients: usize,
        servers: &[Server],
        spaces: &[String],
        selection: Selection,
    ) -> Result<Measurements> {
        self.drive(clients, || {
            let http: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
            move |request: ClientRequest| {
                let (route, key, body, proof) = match request {
                    ClientRequest::Write { text, key } => {
                        ("records", key, json!({ "content": text }), r#""version":1"#)
                    }
                    ClientRequest::Retrieve(task) => (
                        "retrieve",
                        String::new(),
                        json!({"task": task, "selection": selection}),
                        r#""status":"evidence""#,
                    ),
                };
                let server = &servers[rand::random_range(0..servers.len())];
                let space = &spaces[rand::random_range(0..spaces.len())];
                let reply = server.owner.post(&http, &format!("{space}/{route}"), &key, &body)?;
                if reply.contains(proof) { Ok(()) } else { Err(reply.into()) }
            }
        })
    }
}

pub fn run(sets: &[Set], records: usize, export: &Path, postgres: Option<&str>, folder: &Path) -> Result<()> {
    let questions = sets.iter().flat_map(|set| &set.questions).map(|question| question.question.as_str()).collect();
    let workload = Workload { questions, notes: data::filler(sets, 5000, 2) };
    let file = folder.join("service.db").display().to_string();

    println!(
        "\n| {records} records | Requests a second | Retrieve, p50 / p99 ms | Write, p50 / p99 ms | Failed | Against the peer |"
    );
    println!("|---|---|---|---|---|---|");
    let mut databases = vec![("SQLite", file.as_str())];
    if let Some(url) = postgres {
        databases.push(("PostgreSQL", url));
    }
    for (database, db) in databases {
        let options = || if db == file { Options::sqlite(db) } else { Options::postgres(db, folder.join("index")) };
        let space = {
            let engine = Engine::open(options());
            let space = engine.call(Target::None).run(keepsake_engine::CreateSpace { name: "bench".into() })?.id;
            engine
                .call(Target::Existing(space.clone()))
                .run(Import { path: export.to_owned(), ..Import::default() })?;
            space
        };
        for selection in [Selection::SourcesFirst, Selection::Relevance] {
            let label = format!("{database}, `{}`", json!(selection).as_str().unwrap_or_default());
            let peer = workload.in_process(options(), &space, selection)?;
            peer.print(&format!("{label}, in process, {PEER_THREADS} threads"), "");
            let served =
                workload.over_http(CLIENTS, &[Server::start(db, folder)?], std::slice::from_ref(&space), selection)?;
            served.print(
                &format!("{label}, HTTP, {CLIENTS} clients"),
                &format!("{:.2}× the throughput", served.per_second() / peer.per_second()),
            );
        }
    }
    Ok(())
}
