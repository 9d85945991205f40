//! Memory documents through a warm MCP server, beside ripgrep on the same folder.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::agent::keepsake_in;
use crate::data::{self, Set};
use crate::timing::Times;
use crate::{Result, mcp};

const SIZES: [usize; 2] = [1000, 10_000];
const PARAGRAPHS: usize = 5;

pub fn run(sets: &[Set], questions: usize, folder: &Path) -> Result<()> {
    for size in SIZES {
        at_size(sets, size, &data::sample_questions(sets, questions), &folder.join(format!("documents-{size}")))?;
    }
    Ok(())
}

fn write_documents(sets: &[Set], size: usize, store: &Path) -> Result<()> {
    for (number, parts) in data::filler(sets, size * PARAGRAPHS, 4).chunks(PARAGRAPHS).enumerate() {
        let shelf = store.join(format!("area-{}", number % 100));
        let body = parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>();
        std::fs::create_dir_all(&shelf)?;
        let text = format!(
            "---\nkind: knowledge\nwhen-and-why-to-read: When {}\n---\n\n{}\n",
            data::title(body[0]),
            body.join("\n\n")
        );
        std::fs::write(shelf.join(format!("topic-{number}.md")), text)?;
    }
    Ok(())
}

fn time_ripgrep(times: &mut Times, words: &[&str], store: &Path) -> Result<()> {
    let patterns = words.iter().flat_map(|word| ["-e", word]);
    let found = times.record(|| {
        Ok(Command::new("rg").args(["-i", "-l", "-F", "--no-ignore"]).args(patterns).arg(store).output()?)
    })?;
    if found.status.code() > Some(1) {
        return Err(String::from_utf8_lossy(&found.stderr).into());
    }
    Ok(())
}

fn at_size(sets: &[Set], size: usize, questions: &[&str], project: &Path) -> Result<()> {
    let store = project.join(".keepsake/memory");
    write_documents(sets, size, &store)?;
    // A file is read again until it is two seconds old.
    std::thread::sleep(Duration::from_millis(2100));
    let mut client = mcp::McpClient::start(keepsake_in(project))?;
    let mut call = |times: &mut Times, operation: &str, mut input: serde_json::Value| {
        input["cwd"] = json!(project);
        times.record(|| client.call("memory_service", json!({"operation": operation, "input": input}))).map(drop)
    };
    let mut first = Times::default();
    let mut grep = Times::default();
    let mut search = Times::default();
    let mut list = Times::default();
    let mut retrieve = Times::default();
    let mut process = Times::default();
    call(&mut first, "docs_search", json!({"query": "first", "body": true}))?;
    for (number, question) in questions.iter().enumerate() {
        let words: Vec<&str> = keepsake_engine::internal::keywords(question).into_iter().take(3).collect();
        time_ripgrep(&mut grep, &words, &store)?;
        call(&mut search, "docs_search", json!({"query": words.join(" "), "body": true}))?;
        call(&mut list, "docs_list", json!({"after": format!("area-{}", number % 100)}))?;
    }
    client.retrieve("first")?;
    for question in questions {
        retrieve.record(|| client.retrieve(question))?;
    }
    client.stop()?;
    for question in questions.iter().take(5) {
        let output = process.record(|| Ok(keepsake_in(project).args(["retrieve", "--", question]).output()?))?;
        if !output.status.success() {
            return Err("retrieve failed".into());
        }
    }

    println!("\n| {size} documents | Median, ms | p99, ms | Against the peer |\n|---|---|---|---|");
    grep.print("`rg -i -l`", "");
    search.print("Warm ranked search, with bodies", &format!("{:.2}× the time", search.median() / grep.median()));
    first.print("The first search, which parses every file", "");
    list.print("A page of `list`", "");
    retrieve.print("Warm `memory_retrieve`", "");
    process.print("Whole `retrieve` process", "");
    Ok(())
}
