//! Many small spaces, behind one server and two.

use std::path::Path;

use keepsake_engine::{CreateSpace, Engine, Options, Request, Selection, Target};
use serde_json::json;

use crate::Result;
use crate::data::{self, Set, Turn};
use crate::server::Server;
use crate::service::Workload;
use crate::timing::megabytes;

const CLIENTS: usize = 64;
const TEXTS: usize = 50;
/// How many spaces a server opens before its memory is read.
const OPENED: usize = 10_000;

/// Every space gets the same texts, so that every question has an answer in each.
fn fill(options: Options, count: usize, texts: &[Turn]) -> Result<Vec<String>> {
    let engine = Engine::open(options);
    let items = json!({"items": texts.iter().map(|turn| json!({"content": turn.text})).collect::<Vec<_>>()});
    let create = |number: usize| {
        let id = engine.call(Target::None).run(CreateSpace { name: format!("team-{number}") })?.id;
        let request =
            Request { operation: "capture_batch".into(), input: items.as_object().cloned(), ..Request::default() };
        engine.call(Target::Existing(id.clone())).request(request)?;
        Ok(id)
    };
    (0..count).map(create).collect()
}

pub fn run(sets: &[Set], count: usize, postgres: Option<&str>, folder: &Path) -> Result<()> {
    let texts = data::filler(sets, TEXTS, 1);
    let titles: Vec<String> =
        texts.iter().map(|turn| data::words(&turn.text).take(10).collect::<Vec<_>>().join(" ")).collect();
    let workload =
        Workload { questions: titles.iter().map(String::as_str).collect(), notes: data::filler(sets, 5000, 2) };
    let only_reads = Workload { questions: workload.questions.clone(), notes: Vec::new() };
    let file = folder.join("team.db").display().to_string();
    let mut medians = Vec::new();
    println!(
        "\n| {count} spaces of {TEXTS} texts | Requests a second | Retrieve, p50 / p99 ms | Write, p50 / p99 ms | Failed | Against SQLite |"
    );
    println!("|---|---|---|---|---|---|");
    let spaces = fill(Options::sqlite(&file), count.max(OPENED), &texts)?;
    let mut databases = vec![("SQLite", file.as_str(), spaces[..count].to_vec())];
    if let Some(url) = postgres {
        databases.push(("PostgreSQL", url, fill(Options::postgres(url, folder.join("index")), count, &texts)?));
    }
    let http = ureq::Agent::config_builder().proxy(None).build().into();
    let open_index = |server: &Server, space: &str| {
        server.owner.post(
            &http,
            &format!("{space}/retrieve"),
            "",
            &json!({"task": titles[0], "selection": "relevance"}),
        )
    };
    for (database, db, spaces) in &databases {
        let rows = [(1, 1, &workload), (1, CLIENTS, &only_reads), (1, CLIENTS, &workload), (2, CLIENTS, &workload)];
        for (row, (servers, clients, workload)) in rows.into_iter().enumerate() {
            let running = (0..servers).map(|number| Server::start(db, &folder.join(format!("server-{number}"))));
            let running = running.collect::<Result<Vec<_>>>()?;
            for server in &running {
                for space in spaces {
                    open_index(server, space)?;
                }
            }
            let load = workload.over_http(clients, &running, spaces, Selection::Relevance)?;
            let against =
                medians.get(row).map(|peer| format!("{:.2}× the median retrieval", load.reads.median() / peer));
            let mix = if workload.notes.is_empty() { ", no writes" } else { "" };
            load.print(
                &format!("{database}, servers: {servers}, clients: {clients}{mix}"),
                &against.unwrap_or_default(),
            );
            medians.push(load.reads.median());
        }
    }

    let server = Server::start(&file, folder)?;
    for space in &spaces {
        open_index(&server, space)?;
        server.owner.post(&http, &format!("{space}/graph/retrieve"), "", &json!({}))?;
    }
    let peak = megabytes(server.process.id(), "VmHWM").unwrap_or(f64::NAN);
    println!(
        "\nAfter searching {} spaces and opening their graphs, the server's peak memory is {peak:.0} MB.",
        spaces.len()
    );
    Ok(())
}
