//! However a space is moved, and whatever was done to it first, every note arrives as it stood.

use std::collections::{BTreeMap, BTreeSet};

use keepsake_engine::{Engine, Options, Request, Target};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use crate::fixture::{Fixture, claim, overlay};
use crate::machines::carry;
use crate::seeded::{random, rounds};

/// Each note by its id, with all that a reader is told of its standing.
type View = BTreeMap<String, Value>;

fn view_in(engine: &Engine, space: &str) -> View {
    let read = |operation: &str, input: Value| {
        let request = Request { operation: operation.into(), input: input.as_object().cloned(), ..Request::default() };
        engine.call(Target::Name(space.into())).trusting_name().request(request).unwrap().result
    };
    let listed = read("list", json!({"kind": "record", "all": true, "limit": 1000}));
    let notes = listed["results"].as_array().unwrap().iter().map(|listed| {
        let note = read("get", json!({"id": listed["id"]}));
        let fields = "content title key freshness pinned superseded_by valid_time file_pins";
        let mut seen: Value = fields.split(' ').map(|field| (field, note[field].clone())).collect();
        let rivals = note["contradicted_by"].as_array().into_iter().flatten().map(Value::to_string);
        seen["contradicted_by"] = json!(BTreeSet::from_iter(rivals));
        seen["is_retracted"] = note["retracted"].is_object().into();
        (note["id"].as_str().unwrap().to_owned(), seen)
    });
    notes.collect()
}

fn view(fx: &Fixture) -> View {
    view_in(&fx.engine, "app")
}

#[track_caller]
fn assert_same(got: &View, expected: &View, what: &str, log: &[String]) {
    for id in got.keys().chain(expected.keys()) {
        let [got, expected] = [got, expected].map(|view| json!(view.get(id)));
        assert!(got == expected, "{}\n{what}, {id}\n     got: {got}\nexpected: {expected}", log.join("\n"));
    }
}

/// Does random things to the notes whose text starts with its name, and to no others.
struct Actor {
    name: &'static str,
    random: StdRng,
    steps: usize,
    may_forget: bool,
    log: Vec<String>,
    succeeded: BTreeSet<String>,
}

impl Actor {
    fn new(name: &'static str, seed: usize) -> Self {
        Self { name, random: random(seed), steps: 0, may_forget: true, log: Vec::new(), succeeded: BTreeSet::new() }
    }

    fn owns(&self, note: &Value) -> bool {
        note["content"].to_string().contains(self.name)
    }

    /// Many steps do not apply to the note that they pick, and being refused is one of the things that can happen.
    fn run(&mut self, fx: &Fixture, operation: &str, input: Value) -> Value {
        let outcome = fx.try_with_key(operation, input.clone(), None);
        assert!(outcome.as_ref().err().is_none_or(|error| error.status() < 500), "{operation} {input} {outcome:?}");
        if let Ok(reply) = &outcome {
            self.log.push(format!("{operation} {input} -> {} {}", reply["id"], reply["sync_id"]));
            self.succeeded.insert(operation.to_owned());
        }
        outcome.unwrap_or_default()
    }

    fn step(&mut self, fx: &Fixture) {
        self.steps += 1;
        fx.advance(10);
        let (name, slot) = (self.name, self.random.random_range(0..3));
        let (text, key) = (format!("{name} says {}", self.steps), format!("{name}/{slot}"));
        let own: Vec<String> = view(fx).into_iter().filter(|(_, note)| self.owns(note)).map(|(id, _)| id).collect();
        let [a, b] = [(); 2].map(|()| own.choose(&mut self.random).map_or(json!({}), |id| fx.get(id)));
        let number = |note: &Value| {
            let found = fx.ok("mem_search", json!({"query": format!("{name} {}", note["content"]), "limit": 20}));
            let mut hits = found["results"].as_array().into_iter().flatten();
            hits.find(|hit| hit["sync_id"] == note["id"]).map_or(json!(0), |hit| hit["id"].clone())
        };
        let (id, version, file) = (&a["id"], &a["version"], format!("{name}.md"));
        let item = |id: &str| json!({"id": id, "scope": "s", "kind": "fact", "content": {"text": text}, "author": "a", "source_kind": "observed", "authority": 1});
        let (operation, input) = match self.random.random_range(0..27) {
            0 => ("remember", json!({"content": text, "key": key})),
            1 | 2 => ("remember", json!({"content": text, "depends_on": [id]})),
            3 => ("remember", json!({"content": a["content"], "reuse": true})),
            4 => ("revise", json!({"id": id, "expected_version": version, "content": text})),
            5 => ("revise", json!({"id": id, "expected_version": version, "content": a["content"], "title": text})),
            6 => ("retract", json!({ "id": id })),
            7 => ("restore", json!({ "id": id })),
            8 | 9 => ("pin", json!({"id": id, "undo": a["pinned"] == true})),
            10 if self.may_forget => ("forget", json!({"ids": [id]})),
            11 => {
                let premises = a["depends_on"].as_array().into_iter().flatten().filter_map(Value::as_str);
                let versions: Value = premises.map(|id| (id, fx.get(id)["version"].clone())).collect();
                let versions = if versions.is_null() { json!({}) } else { versions };
                ("reaffirm", json!({"id": id, "expected_version": version, "dependency_versions": versions}))
            }
            12 | 13 => ("remember", claim(name, "port", self.steps.into())),
            14 => {
                let claims = self.run(fx, "query", json!({ "subject": name }))["results"].clone();
                let ids: Vec<&Value> = claims.as_array().into_iter().flatten().map(|one| &one["id"]).collect();
                let competing = ids.iter().skip(1).take(2).collect::<Vec<_>>();
                (
                    "resolve",
                    json!({"id": ids.first(), "competing": competing, "policy": "last_writer_wins", "rationale": "r"}),
                )
            }
            // The file has one of few texts, so it often changes back.
            15 => ("add", json!({"paths": [fx.write(&file, format!("text {slot}"))]})),
            16 => {
                ("remember", json!({"content": text, "source_ids": [self.run(fx, "get", json!({"id": file}))["id"]]}))
            }
            17 => ("mem_save", json!({"title": text, "content": text, "topic_key": key})),
            18 => {
                let relation = ["supersedes", "conflicts_with", "not_conflict"][slot];
                (
                    "mem_compare",
                    json!({"memory_id_a": number(&a), "memory_id_b": number(&b), "relation": relation, "confidence": 1, "reasoning": "r"}),
                )
            }
            19 => {
                let there = self.run(fx, "mem_update", json!({"id": number(&a), "scope": "global"}));
                ("mem_update", json!({"id": there["id"], "scope": "project"}))
            }
            // Few ids, so that one is used again after it was forgotten.
            20 => (
                "graph_apply",
                json!({"commands": [{"type": "memory.create", "item": item(&format!("{name}-{slot}"))}]}),
            ),
            21 => ("graph_contradict", json!({"a": id, "b": b["id"]})),
            22 => {
                self.run(fx, "graph_contradict", json!({"a": id, "b": b["id"]}));
                ("graph_resolve", json!({"winner": id, "loser": b["id"]}))
            }
            23 => {
                let source = self.run(fx, "capture", json!({ "content": text }))["id"].clone();
                let plan = json!({"candidates": {&key: text}, "decisions": {&key: {"operation": "add"}}, "citations": [{"source_id": source}], "reason": "r"});
                ("learn_approve", json!({"id": self.run(fx, "learn_propose", plan)["id"]}))
            }
            24 => {
                let document = json!({"name": format!("{name}-{}", self.steps), "kind": "knowledge", "when_and_why_to_read": "always", "body": text});
                ("docs_create", overlay(document, json!({"cwd": fx.path("app"), "store": "user"})))
            }
            25 => ("mem_delete", json!({"id": number(&a)})),
            _ => ("remember", json!({ "content": text })),
        };
        self.run(fx, operation, input);
    }

    fn work(&mut self, fx: &Fixture, steps: usize) {
        fx.ok("ensure_space", json!({"name": "app"}));
        (0..steps).for_each(|_| self.step(fx));
    }
}

fn documents(fx: &Fixture) -> BTreeSet<String> {
    let listed = fx.docs("list", json!({}))["data"].clone();
    listed.as_array().unwrap().iter().map(|item| item["name"].to_string()).collect()
}

#[test]
fn export_backup_and_merge_keep_every_note_as_it_stood() {
    let (mut succeeded, mut seen) = (BTreeSet::new(), String::new());
    for round in 0..rounds(6) {
        let (fx, mut actor) = (Fixture::new(), Actor::new("ash", round));
        actor.work(&fx, 70);
        let before = view(&fx);

        let (fresh, other) = (Fixture::new(), Fixture::new());
        carry(&fx, &fresh);
        assert_same(&view(&fresh), &before, "export --all", &actor.log);
        assert_eq!(documents(&fresh), documents(&fx));
        fx.exported();
        other.note("already here");
        other.ok("import", json!({"path": fx.path("export.jsonl")}));
        let arrived = |view: View| view.into_iter().filter(|(_, note)| actor.owns(note)).collect::<View>();
        assert_same(&arrived(view(&other)), &before, "export", &actor.log);
        fx.ok("import", json!({"path": fx.path("export.jsonl")}));
        assert_same(&view(&fx), &before, "its own export", &actor.log);

        fx.engine.back_up(&fx.path("backup.db"), &|_| {}).unwrap();
        let restored = Fixture::new();
        Engine::open(Options::sqlite(fx.path("backup.db"))).copy_to(restored.options(), &|_| {}).unwrap();
        assert_same(&view(&restored), &before, "backup", &actor.log);

        let into = fx.at("into");
        into.note("already here");
        into.ok("merge_space", json!({"from": "app"}));
        assert_same(&arrived(view_in(&fx.engine, "into")), &before, "merge", &actor.log);
        seen += &json!(before).to_string();
        succeeded.append(&mut actor.succeeded);
    }
    // The sequences reach every state that the views tell apart.
    let states =
        [r#""stale""#, r#""pinned":true"#, r#""superseded_by":""#, r#""contradicted_by":[""#, r#"retracted":true"#];
    assert_eq!(states.iter().find(|state| !seen.contains(**state)), None);
    let operations = "restore reaffirm resolve forget mem_update mem_compare graph_resolve learn_approve docs_create";
    assert_eq!(operations.split(' ').find(|operation| !succeeded.contains(*operation)), None);
}

/// One is a year behind.
fn two_machines() -> [Fixture; 2] {
    let machines = [Fixture::new(), Fixture::new()];
    machines[1].advance(-365 * 86_400_000);
    machines
}

#[test]
fn two_machines_that_take_turns_with_each_note_agree_with_whichever_had_it_last() {
    for round in 0..rounds(4) {
        let (machines, mut log) = (two_machines(), Vec::new());
        let mut actors = [Actor::new("ash", 100 + round), Actor::new("elm", 200 + round)];
        for turn in 0..6 {
            let mut expected = View::new();
            for (place, actor) in actors.iter_mut().enumerate() {
                let fx = &machines[(place + turn) % 2];
                actor.work(fx, 10);
                expected.extend(view(fx).into_iter().filter(|(_, note)| actor.owns(note)));
                log.push(format!("# turn {turn}, machine {}", (place + turn) % 2));
                log.append(&mut actor.log);
            }
            let [first, second] = [&machines[turn / 2 % 2], &machines[1 - turn / 2 % 2]];
            carry(first, second);
            carry(second, first);
            machines.iter().for_each(|fx| assert_same(&view(fx), &expected, "sync", &log));
        }
    }
}

#[test]
fn two_machines_that_change_the_same_notes_lose_no_words_and_come_to_rest() {
    let said = |fx: &Fixture| -> BTreeSet<String> {
        let live = view(fx).into_values().filter(|note| note["is_retracted"] == false);
        live.map(|note| note["content"].to_string()).collect()
    };
    for round in 0..rounds(4) {
        let machines = two_machines();
        let mut actor = Actor { may_forget: false, ..Actor::new("ash", 300 + round) };
        for turn in 0..4 {
            let before: BTreeSet<String> =
                machines.iter().flat_map(view).map(|(_, note)| note["content"].to_string()).collect();
            for (place, fx) in machines.iter().enumerate() {
                actor.log.push(format!("# turn {turn}, machine {place}"));
                actor.work(fx, 10);
            }
            let new: Vec<String> = machines.iter().flat_map(said).filter(|text| !before.contains(text)).collect();
            let [a, b] = &machines;
            for (from, to) in [(a, b), (b, a), (a, b)] {
                carry(from, to);
            }
            for fx in &machines {
                let now = said(fx);
                assert_eq!(new.iter().find(|text| !now.contains(*text)), None, "{}", actor.log.join("\n"));
            }
            let at_rest = [view(a), view(b)];
            carry(b, a);
            carry(a, b);
            machines
                .iter()
                .zip(&at_rest)
                .for_each(|(fx, view_then)| assert_same(&view(fx), view_then, "again", &actor.log));
        }
    }
}
