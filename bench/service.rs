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

enum Ask<'a> {
    Retrieve(&'a str),
    Write { text: &'a str, key: String },
}

/// Nine questions to each write, in a seeded order.
pub struct Mix<'a> {
    pub questions: Vec<&'a str>,
    pub notes: Vec<data::Turn>,
}

#[derive(Default)]
pub struct Load {
    pub reads: Times,
    writes: Times,
    failures: Vec<String>,
}

impl Load {
    pub fn per_second(&self) -> f64 {
        (self.reads.0.len() + self.writes.0.len()) as f64 / MEASURED.as_secs_f64()
    }

    pub fn print(&self, label: &str, comparison: &str) {
        let [reads, writes] =
            [&self.reads, &self.writes].map(|times| format!("{:.1} / {:.1}", times.median(), times.percentile(99)));
        println!(
            "| {label} | {:.0} | {reads} | {writes} | {} | {comparison} |",
            self.per_second(),
            self.failures.len()
        );
        self.failures.iter().take(3).for_each(|failure| eprintln!("{failure}"));
    }
}

impl Mix<'_> {
    /// Each thread sends its next request as soon as it has the last reply.
    fn drive<S: Fn(Ask) -> Result<()>>(&self, threads: usize, connect: impl Fn() -> S + Sync) -> Result<Load> {
        let start = Instant::now() + WARM_UP;
        let work = |seed: usize| {
            let (send, mut random, mut load) = (connect(), StdRng::seed_from_u64(seed as u64), Load::default());
            while Instant::now() < start + MEASURED {
                let (ask, times) = if random.random_ratio(1, 10) {
                    let text = &self.notes[random.random_range(0..self.notes.len())].text;
                    (Ask::Write { text, key: rand::random::<u128>().to_string() }, &mut load.writes)
                } else {
                    (Ask::Retrieve(self.questions[random.random_range(0..self.questions.len())]), &mut load.reads)
                };
                let outcome = if Instant::now() < start { send(ask) } else { times.record(|| send(ask)) };
                load.failures.extend(outcome.err().map(|failure| failure.to_string()));
            }
            load
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|seed| scope.spawn(move || work(seed))).collect();
            workers.into_iter().try_fold(Load::default(), |mut all, worker| {
                let one = worker.join().map_err(|_| "a client stopped")?;
                all.reads.0.extend(one.reads.0);
                all.writes.0.extend(one.writes.0);
                all.failures.extend(one.failures);
                Ok(all)
            })
        })
    }

    fn in_process(&self, options: Options, space: &str, selection: Selection) -> Result<Load> {
        let engine = Engine::open(options.long_lived());
        let call = || engine.call(Target::Existing(space.into()));
        self.drive(PEER_THREADS, || {
            |ask: Ask| match ask {
                Ask::Write { text, key } => Ok(call().key(key).run(Remember::text(text)).map(drop)?),
                Ask::Retrieve(task) => {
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
    ) -> Result<Load> {
        self.drive(clients, || {
            let http: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
            move |ask: Ask| {
                let (route, key, body, proof) = match ask {
                    Ask::Write { text, key } => ("records", key, json!({ "content": text }), r#""version":1"#),
                    Ask::Retrieve(task) => (
                        "retrieve",
                        String::new(),
                        json!({"task": task, "selection": selection}),
                        r#""status":"evidence""#,
                    ),
                };
                let (server, space) =
                    (&servers[rand::random_range(0..servers.len())], &spaces[rand::random_range(0..spaces.len())]);
                let reply = server.post(&http, &format!("{space}/{route}"), &key, &body)?;
                if reply.contains(proof) { Ok(()) } else { Err(reply.into()) }
            }
        })
    }
}

pub fn run(sets: &[Set], (records, export): (usize, &Path), postgres: Option<&str>, folder: &Path) -> Result<()> {
    let questions = sets.iter().flat_map(|set| &set.questions).map(|question| question.question.as_str()).collect();
    let mix = Mix { questions, notes: data::filler(sets, 5000, 2) };
    let file = folder.join("service.db").display().to_string();

    println!(
        "\n| {records} records | Requests a second | Retrieve, p50 / p99 ms | Write, p50 / p99 ms | Failed | Against the peer |"
    );
    println!("|---|---|---|---|---|---|");
    for (database, db) in [("SQLite", file.as_str())].into_iter().chain(postgres.map(|url| ("PostgreSQL", url))) {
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
            let peer = mix.in_process(options(), &space, selection)?;
            peer.print(&format!("{label}, in process, {PEER_THREADS} threads"), "");
            let served =
                mix.over_http(CLIENTS, &[Server::start(db, folder)?], std::slice::from_ref(&space), selection)?;
            served.print(
                &format!("{label}, HTTP, {CLIENTS} clients"),
                &format!("{:.2}× the throughput", served.per_second() / peer.per_second()),
            );
        }
    }
    Ok(())
}
