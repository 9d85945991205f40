//! Files of commands, and of slices.

use std::path::Path;

use keepsake_engine::graph::{Event, Ids, ImportOptions};
use keepsake_engine::internal::{parse, preview, read_up_to};
use keepsake_engine::{self as engine, Code, Error, Result};
use serde_json::Value;

use crate::app::App;
use crate::input::parse_object;
use crate::output::{CommandResult, count};

const MAX_BYTES: usize = 256 << 20;
const MAX_NAMED: usize = 20;

fn read(file: &Path) -> Result<String> {
    if file.as_os_str() == "-" {
        read_up_to(std::io::stdin(), MAX_BYTES)
    } else {
        read_up_to(std::fs::File::open(file)?, MAX_BYTES)
    }
}

/// A line of a file that is not blank.
struct NumberedLine<'a> {
    number: usize,
    text: &'a str,
}

impl NumberedLine<'_> {
    fn locate(&self, error: Error, file: &Path) -> Error {
        error.at(format_args!("{}, line {}", file.display(), self.number))
    }
}

pub fn apply(app: &App, file: &Path, skip_bad: bool) -> CommandResult {
    let text = read(file).map_err(|error| error.at(file.display()))?;
    let lines: Vec<NumberedLine> = (1..)
        .zip(text.lines())
        .filter(|(_, text)| !text.trim().is_empty())
        .map(|(number, text)| NumberedLine { number, text })
        .collect();
    let parsed: Vec<Result<Value>> = lines.iter().map(|line| parse_object(line.text).map(Value::Object)).collect();
    let first_object = parsed.iter().flatten().next();
    let is_log = first_object.is_some_and(|first| first.get("payload").is_some() || Event::is_bare(first));
    let mut entries = Vec::new();
    for (line, entry) in lines.iter().zip(parsed) {
        match entry {
            Ok(entry) => entries.push(entry),
            // It keeps its place, so that the engine's indexes are those of `lines`.
            Err(_) if skip_bad || is_log => entries.push(Value::Null),
            Err(error) => return Err(line.locate(error, file).into()),
        }
    }

    let outcome = if is_log {
        app.run(engine::GraphReplay { envelopes: entries })
    } else {
        app.run(engine::GraphApply { commands: entries, skip_bad })
    };
    let applied = outcome.map_err(|error| at_failing_line(error, file, &lines))?;
    app.show(&applied, |applied| describe_applied(app, applied, &lines))
}

fn at_failing_line(error: Error, file: &Path, lines: &[NumberedLine]) -> Error {
    let index = error.details().find(|(field, _)| *field == "index").and_then(|(_, index)| index.as_u64());
    let Some(index) = index else { return error };
    let advice = error.next().trim_end_matches(" Nothing was changed.");
    let next = format!("{advice} Nothing was applied; --skip-bad applies the rest.");
    lines[index as usize].locate(error, file).with_next(next)
}

fn describe_applied(app: &App, applied: &engine::Applied, lines: &[NumberedLine]) -> String {
    let commands = count(lines.len() - applied.skipped.len(), "command");
    let mut text = format!("Applied {commands}, with {}.\n", count(applied.events.len(), "event"));
    for skipped in applied.skipped.iter().take(MAX_NAMED) {
        let line = &lines[skipped.index];
        let cause = match parse_object(line.text) {
            Ok(_) => skipped.message.clone(),
            Err(error) => error.to_string(),
        };
        text += &format!("Skipped line {}: {}\n", line.number, preview(&cause, 300));
    }
    if applied.skipped.len() > MAX_NAMED {
        text += &format!("Skipped {} in all; --json lists them.\n", applied.skipped.len());
    }
    text + &format!("See the items: {}\n", app.command("graph query"))
}

pub fn import(app: &App, file: &Path, re_id: bool, update: bool) -> CommandResult {
    let slice = read(file).and_then(|text| parse(parse_object(&text)?.into())).map_err(|error| match error.code() {
        Code::InvalidInput => {
            error.with_next("Name a slice that `graph export` printed. `keepsake import` reads a graph.json.")
        }
        _ => error,
    });
    let options = ImportOptions { skip_existing_ids: !update, compare_existing: true, re_id_on_difference: re_id };
    let slice = slice.map_err(|error| error.at(file.display()))?;
    app.show(&app.run(engine::GraphImport { slice, options })?, describe_imported)
}

fn describe_imported(engine::SliceImported { report, forgotten, .. }: &engine::SliceImported) -> String {
    let created = all_ids(&report.created).len();
    let updated = all_ids(&report.updated).len();
    let skipped = all_ids(&report.skipped).len();
    let mut text = format!("Created {created}, updated {updated}, already there {skipped}.\n");
    if !forgotten.is_empty() {
        text += &format!("Left out because they were forgotten here: {}.\n", forgotten.len());
    }
    let conflicts = all_ids(&report.conflicts);
    if !conflicts.is_empty() {
        let ids = preview(&conflicts.join(" "), 400);
        text += &format!("Left out because they differ here ({}): {ids}\n", conflicts.len());
        text += "Run it again with --re-id to keep both, or --update to take the slice's.\n";
    }
    text
}

fn all_ids(ids: &Ids) -> Vec<&str> {
    [&ids.memories, &ids.edges, &ids.intents, &ids.tasks].into_iter().flatten().map(String::as_str).collect()
}
