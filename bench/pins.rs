//! Pins on a real repository: Go functions' doc comments are saved as notes, and judged a month of commits later.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::Result;
use crate::origins::output;
use crate::timing::Times;

const NOTES: usize = 100;
const DAYS: i64 = 30;
const TIMINGS: usize = 15;
/// Each is the title of ten notes, and so a question that finds those ten.
const BATCHES: [&str; 10] =
    ["Aardvark", "Bison", "Caribou", "Dugong", "Ermine", "Ferret", "Gibbon", "Heron", "Ibex", "Jackal"];

struct Function {
    path: String,
    /// With its receiver's type.
    name: String,
    comment: String,
    from: usize,
    to: usize,
    /// Without its lines' margins.
    code: Vec<String>,
}

/// Gofmt starts and ends each at the margin.
fn functions_in(path: &str, text: &str) -> Vec<Function> {
    let lines: Vec<&str> = text.lines().collect();
    let function = |(at, line): (usize, &&str)| {
        let heading = line.strip_prefix("func ")?;
        let (receiver, rest) =
            heading.strip_prefix('(').and_then(|rest| rest.split_once(") ")).unwrap_or(("", heading));
        let length = if line.ends_with('}') { 0 } else { lines[at..].iter().position(|line| *line == "}")? };
        let above: Vec<&str> = lines[..at].iter().rev().map_while(|line| line.strip_prefix("//")).collect();
        let comment: Vec<&str> =
            above.iter().rev().filter(|line| !line.starts_with("nolint")).map(|line| line.trim()).collect();
        Some(Function {
            path: path.to_owned(),
            name: format!("{}.{}", receiver.rsplit([' ', '*']).next()?, rest.split(['(', '[']).next()?),
            comment: comment.join("\n").trim().to_owned(),
            from: at + 1,
            to: at + length + 1,
            code: lines[at..=at + length].iter().map(|line| line.trim().to_owned()).collect(),
        })
    };
    lines.iter().enumerate().filter_map(function).collect()
}

/// What became of a function. `now` is None if it is gone.
struct Case<'a> {
    then: &'a Function,
    now: Option<&'a Function>,
}

impl Case<'_> {
    fn has_changed(&self) -> bool {
        self.now.is_none_or(|now| now.code != self.then.code)
    }
}

struct Bench {
    clone: PathBuf,
    folder: PathBuf,
}

impl Bench {
    fn git(&self, arguments: &[&str]) -> Result<String> {
        output(Command::new("git").current_dir(&self.clone).args(arguments))
    }

    fn keepsake(&self, home: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_keepsake"));
        command.current_dir(&self.clone).env("KEEPSAKE_HOME", self.folder.join(home));
        command.env_remove("KEEPSAKE_DB").env_remove("KEEPSAKE_SPACE");
        command
    }

    fn api(&self, home: &str, operation: &str, input: Value) -> Result<Value> {
        let request = json!({"operation": operation, "input": input}).to_string();
        let reply: Value = serde_json::from_str(&output(self.keepsake(home).args(["api", &request]))?)?;
        Ok(reply.get("result").unwrap_or(&reply).clone())
    }

    fn functions(&self) -> Result<Vec<Function>> {
        let mut all = Vec::new();
        for path in self.git(&["ls-files", "*.go"])?.lines() {
            all.extend(functions_in(path, &std::fs::read_to_string(self.clone.join(path))?));
        }
        Ok(all)
    }

    /// In three stores: pinned by lines, by file, and not at all.
    fn save(&self, sample: &str, functions: &[&Function]) -> Result<()> {
        for (at, Function { path, from, to, comment, .. }) in functions.iter().enumerate() {
            for (way, files) in
                [("lines", vec![format!("{path}:{from}-{to}")]), ("file", vec![path.clone()]), ("none", vec![])]
            {
                let title = BATCHES[at % BATCHES.len()];
                let note = json!({"id": format!("n{at}"), "title": title, "content": comment, "files": files});
                self.api(&format!("{sample} {way}"), "remember", note)?;
            }
        }
        Ok(())
    }

    fn verdicts(&self, sample: &str, way: &str, cases: &[Case]) -> Result<()> {
        let [mut changed, mut unchanged] = [(0, 0); 2];
        for (at, case) in cases.iter().enumerate() {
            let note = self.api(&format!("{sample} {way}"), "get", json!({"id": format!("n{at}")}))?;
            let is_flagged = note["file_premises"][0]["state"] != "current";
            let (flagged, all) = if case.has_changed() { &mut changed } else { &mut unchanged };
            *flagged += usize::from(is_flagged);
            *all += 1;
        }
        let share = |(flagged, all): (usize, usize)| {
            format!("{flagged} of {all} ({:.0}%)", 100.0 * flagged as f64 / all as f64)
        };
        println!("| {sample} | By {way} | {} | {} |", share(changed), share(unchanged));
        Ok(())
    }

    fn timing(&self, sample: &str) -> Result<()> {
        println!("\n| Whole process | Median, ms | p99, ms | Against the same notes with no pins |\n|---|---|---|---|");
        let ways = ["none", "lines", "file"];
        for (what, arguments) in
            [("`retrieve` of ten notes", &["retrieve", "--max-results", "10"][..]), ("`brief`, of all 100", &["brief"])]
        {
            let mut times: [Times; 3] = Default::default();
            for batch in BATCHES.iter().cycle().take(TIMINGS * BATCHES.len()) {
                let question = Some(batch).filter(|_| arguments[0] == "retrieve");
                for (way, times) in ways.iter().zip(&mut times) {
                    times
                        .record(|| output(self.keepsake(&format!("{sample} {way}")).args(arguments).args(question)))?;
                }
            }
            times[0].print(&format!("{what}, no pins"), "");
            for (way, own) in ways.iter().zip(&times).skip(1) {
                own.print(&format!("{what}, by {way}"), &format!("{:.2}× the time", own.median() / times[0].median()));
            }
        }
        Ok(())
    }

    /// As after each commit, when git must be asked again.
    fn timing_without_cache(&self, sample: &str) -> Result<()> {
        let [mut none, mut lines]: [Times; 2] = Default::default();
        for batch in BATCHES.iter().cycle().take(3 * BATCHES.len()) {
            let _ = std::fs::remove_file(self.clone.join(".git/keepsake-cache.json"));
            for (way, times) in [("none", &mut none), ("lines", &mut lines)] {
                times.record(|| {
                    output(self.keepsake(&format!("{sample} {way}")).args(["retrieve", "--max-results", "10", batch]))
                })?;
            }
        }
        lines.print(
            "The first `retrieve` after a commit, by lines",
            &format!("{:.2}× the time", lines.median() / none.median()),
        );
        let mut hook = Times::default();
        for session in 0..BATCHES.len() {
            let _ = std::fs::remove_file(self.clone.join(".git/keepsake-cache.json"));
            let event =
                json!({"hook_event_name": "SessionStart", "session_id": session.to_string(), "cwd": self.clone});
            let file = self.folder.join("event.json");
            std::fs::write(&file, event.to_string())?;
            let event = std::fs::File::open(file)?;
            hook.record(|| {
                output(self.keepsake(&format!("{sample} file")).args(["hook", "claude-code"]).stdin(event))
            })?;
        }
        hook.print("The first `SessionStart` hook after a commit, by file", "Its limit is 850 ms");
        Ok(())
    }

    /// Where `reaffirm` puts the pins of the functions that have changed.
    fn following(&self, sample: &str, cases: &[Case]) -> Result<()> {
        let [mut exact, mut refused, mut other, mut gone_refused, mut gone] = [0; 5];
        for (at, case) in cases.iter().enumerate().filter(|(_, case)| case.has_changed()) {
            let (home, id) = (format!("{sample} lines"), format!("n{at}"));
            let is_refused = !self.keepsake(&home).args(["reaffirm", &id]).output()?.status.success();
            let pin = &self.api(&home, "get", json!({ "id": id }))?["file_pins"][0];
            match case.now {
                None => (gone, gone_refused) = (gone + 1, gone_refused + usize::from(is_refused)),
                Some(_) if is_refused => refused += 1,
                Some(now) if pin["path"] == now.path && pin["lines"] == json!({"from": now.from, "to": now.to}) => {
                    exact += 1
                }
                Some(_) => other += 1,
            }
        }
        println!("| {sample} | {exact} | {refused} | {other} | {gone_refused} of {gone} |");
        Ok(())
    }
}

/// The function of the same name in the same file, under that file's new name, or else the only one anywhere.
fn cases<'a>(then: &[&'a Function], now: &'a [Function], renames: &HashMap<&str, &str>) -> Vec<Case<'a>> {
    let case = |then: &&'a Function| {
        let path = renames.get(then.path.as_str()).copied().unwrap_or(&then.path);
        let named: Vec<&Function> = now.iter().filter(|now| now.name == then.name).collect();
        let only = named.first().filter(|_| named.len() == 1);
        Case { then, now: named.iter().find(|now| now.path == path).or(only).copied() }
    };
    then.iter().map(case).collect()
}

pub fn run(repository: &Path, folder: &Path) -> Result<()> {
    let folder = folder.canonicalize()?.join("pins");
    let bench = Bench { clone: folder.join("clone"), folder };
    output(Command::new("git").args(["clone", "--quiet"]).arg(repository).arg(&bench.clone))?;
    let last = bench.git(&["log", "-1", "--format=%H %ct"])?;
    let (last, time) = last.trim().split_once(' ').ok_or("the repository has no commit")?;
    let before = format!("--before={}", time.parse::<i64>()? - DAYS * 86_400);
    let first = bench.git(&["rev-list", "-1", "--first-parent", &before, last])?.trim().to_owned();

    bench.git(&["checkout", "--quiet", &first])?;
    let mut then = bench.functions()?;
    then.retain(|function| !function.comment.is_empty() && !function.path.ends_with("_test.go"));
    // Two samples with no function in common, each spread over the whole repository.
    let sample =
        |offset: usize| (0..NOTES).map(|at| &then[(2 * at + offset) * then.len() / (2 * NOTES)]).collect::<Vec<_>>();
    let samples = [("first", sample(0)), ("second", sample(1))];
    for (name, functions) in &samples {
        bench.save(name, functions)?;
    }

    bench.git(&["checkout", "--quiet", last])?;
    let now = bench.functions()?;
    let renamed = bench.git(&["diff", "-M", "--name-status", "--diff-filter=R", &first, last])?;
    let renames = renamed.lines().filter_map(|line| line.split_once('\t')?.1.split_once('\t')).collect();
    let samples = samples.map(|(name, functions)| (name, cases(&functions, &now, &renames)));
    println!("\n{} documented functions at {}, judged at {}.", then.len(), &first[..8], &last[..8]);
    println!("\n| Sample | Pinned | Changed, and flagged | Unchanged, and flagged |\n|---|---|---|---|");
    for (name, cases) in &samples {
        bench.verdicts(name, "lines", cases)?;
        bench.verdicts(name, "file", cases)?;
    }
    bench.timing(samples[1].0)?;
    bench.timing_without_cache(samples[1].0)?;
    println!(
        "\n| `reaffirm` | Pins exactly the changed function | Refuses | Pins other lines | Refuses where its name is gone |"
    );
    println!("|---|---|---|---|---|");
    samples.iter().try_for_each(|(name, cases)| bench.following(name, cases))
}
