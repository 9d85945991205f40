//! Files of commands, and of slices.

use std::path::Path;

use keepsake_engine::graph::{Event, Ids, ImportOptions};
use keepsake_engine::internal::{parse, preview, read_up_to};
use keepsake_engine::{self as engine, Code, Error, Result};
use serde_json::Value;

use crate::app::App;
use crate::input::parse_object;
use crate::output::{Outcome, count, joined};

const MOST_BYTES: usize = 256 << 20;
const MOST_NAMED: usize = 20;

fn read(file: &Path) -> Result<String> {
    match file.as_os_str() == "-" {
        true => read_up_to(std::io::stdin(), MOST_BYTES),
        false => read_up_to(std::fs::File::open(file)?, MOST_BYTES),
    }
}

pub fn apply(app: &App, file: &Path, skip_bad: bool) -> Outcome {
    let text = read(file).map_err(|error| error.at(file.display()))?;
    let (numbers, lines): (Vec<usize>, Vec<&str>) =
        (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).unzip();
    let at_line = |error: Error, index: usize| error.at(format_args!("{}, line {}", file.display(), numbers[index]));
    let parsed: Vec<Result<Value>> = lines.iter().map(|line| parse_object(line).map(Value::Object)).collect();
    let is_log =
        parsed.iter().flatten().next().is_some_and(|first| first.get("payload").is_some() || Event::is_bare(first));
    let keep = |(index, line): (usize, Result<Value>)| {
        line.or_else(|error| if skip_bad || is_log { Ok(Value::Null) } else { Err(at_line(error, index)) })
    };
    let entries = parsed.into_iter().enumerate().map(keep).collect::<Result<Vec<_>>>()?;
    let total = entries.len();

    let outcome = if is_log {
        app.run(engine::GraphReplay { envelopes: entries })
    } else {
        app.run(engine::GraphApply { commands: entries, skip_bad })
    };
    let applied = outcome.map_err(|error| {
        let index = error.details().find(|(field, _)| *field == "index").and_then(|(_, index)| index.as_u64());
        index.map_or(error.clone(), |index| {
            let next = format!(
                "{} Nothing was applied; --skip-bad applies the rest.",
                error.next().trim_end_matches(" Nothing was changed.")
            );
            at_line(error, index as usize).with_next(next)
        })
    })?;
    app.show(&applied, |applied| {
        let skipped = applied.skipped.iter().take(MOST_NAMED).map(|one| {
            let cause =
                parse_object(lines[one.index]).err().map_or_else(|| one.message.clone(), |error| error.to_string());
            format!("Skipped line {}: {}\n", numbers[one.index], preview(&cause, 300))
        });
        let more = (applied.skipped.len() > MOST_NAMED)
            .then(|| format!("Skipped {} in all; --json lists them.\n", applied.skipped.len()));
        let (done, events) = (count(total - applied.skipped.len(), "command"), count(applied.events.len(), "event"));
        format!(
            "Applied {done}, with {events}.\n{}See the items: {}\n",
            skipped.chain(more).collect::<String>(),
            app.command("graph query")
        )
    })
}

pub fn import(app: &App, file: &Path, re_id: bool, update: bool) -> Outcome {
    let slice = read(file).and_then(|text| parse(parse_object(&text)?.into())).map_err(|error| match error.code() {
        Code::InvalidInput => {
            error.with_next("Name a slice that `graph export` printed. `keepsake import` reads a graph.json.")
        }
        _ => error,
    });
    let options = ImportOptions { skip_existing_ids: !update, compare_existing: true, re_id_on_difference: re_id };
    let imported = app.run(engine::GraphImport { slice: slice.map_err(|error| error.at(file.display()))?, options })?;
    app.show(&imported, |engine::SliceImported { report, forgotten, .. }| {
        let all = |ids: &Ids| [&ids.memories, &ids.edges, &ids.intents, &ids.tasks].map(Clone::clone).concat();
        let [created, updated, skipped, conflicts] =
            [&report.created, &report.updated, &report.skipped, &report.conflicts].map(all);
        let lines = [
            Some(format!("Created {}, updated {}, already there {}.", created.len(), updated.len(), skipped.len())),
            (!forgotten.is_empty()).then(|| format!("Left out because they were forgotten here: {}.", forgotten.len())),
            (!conflicts.is_empty()).then(|| {
                format!(
                    "Left out because they differ here ({}): {}",
                    conflicts.len(),
                    preview(&conflicts.join(" "), 400)
                )
            }),
            (!conflicts.is_empty())
                .then(|| "Run it again with --re-id to keep both, or --update to take the slice's.".into()),
        ];
        joined(lines, "\n") + "\n"
    })
}
