//! Random sequences of operations, in all five vocabularies, against a simple model.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IteratorRandom;
use serde_json::json;

use crate::fixture::{Fixture, each, texts};
use crate::seeded::{random, rounds};

#[derive(Clone, Default)]
struct Note {
    text: String,
    is_retracted: bool,
    is_stale: bool,
    /// The note that it rests on.
    premise: Option<String>,
    /// The source that it cites.
    source: Option<String>,
}

#[derive(Default)]
struct Model {
    notes: BTreeMap<String, Note>,
    sources: BTreeMap<String, String>,
    documents: BTreeMap<String, String>,
    /// Each one's text and source.
    proposals: BTreeMap<String, (String, String)>,
}

impl Model {
    fn resting_on(&self, id: &str) -> Vec<String> {
        let direct =
            self.notes.iter().filter(|(_, note)| [&note.premise, &note.source].contains(&&Some(id.to_owned())));
        direct.flat_map(|(id, _)| [vec![id.clone()], self.resting_on(id)].concat()).collect()
    }

    fn change(&mut self, id: &str, change: impl FnOnce(&mut Note)) {
        change(self.notes.get_mut(id).unwrap());
        self.resting_on(id).iter().for_each(|id| self.notes.get_mut(id).unwrap().is_stale = true);
    }

    fn erase(&mut self, id: &str) {
        self.resting_on(id).iter().map(String::as_str).chain([id]).for_each(|id| drop(self.notes.remove(id)));
        self.sources.remove(id);
        self.proposals.retain(|_, (_, source)| source != id);
    }

    fn step(&mut self, fx: &Fixture, text: String, random: &mut StdRng) {
        let current = self.notes.iter().filter(|(_, note)| !note.is_retracted && !note.is_stale);
        let (current, any) =
            (current.choose(random).map(|(id, _)| id.clone()), self.notes.keys().choose(random).cloned());
        let (source, proposal) =
            (self.sources.keys().choose(random).cloned(), self.proposals.keys().choose(random).cloned());
        let (document, new) =
            (format!("d{}", random.random_range(0..3)), Note { text: text.clone(), ..Note::default() });
        let docs = |operation, more| fx.docs(operation, crate::fixture::overlay(json!({"name": document}), more));
        match (random.random_range(0..17), current, any, source, proposal) {
            (0 | 1, premise @ Some(_), ..) => {
                self.notes.insert(
                    fx.id("remember", json!({"content": text, "depends_on": [premise]})),
                    Note { premise, ..new },
                );
            }
            (2, ..) => drop(self.sources.insert(fx.id("capture", json!({ "content": text })), text)),
            (3, Some(id), ..) => {
                fx.revise(&id, &text);
                self.change(&id, |note| note.text = text);
            }
            (4, Some(id), ..) => {
                fx.ok("retract", json!({ "id": id }));
                self.change(&id, |note| note.is_retracted = true);
            }
            (5, _, Some(id), ..) | (6, _, _, Some(id), _) => {
                fx.ok("forget", json!({"ids": [id]}));
                self.erase(&id);
            }
            (7, ..) => {
                let id = fx.ok("mem_save", json!({"title": text.split(' ').nth(1), "content": text}))["sync_id"]
                    .as_str()
                    .unwrap()
                    .to_owned();
                self.notes.insert(id, new);
            }
            (8, ..) => {
                let id = text.replace(' ', "-");
                let item = json!({"id": id, "scope": "s", "kind": "fact", "content": {"text": text}, "author": "a", "source_kind": "observed", "authority": 1});
                fx.ok("graph_apply", json!({"commands": [{"type": "memory.create", "item": item}]}));
                self.notes.insert(id, new);
            }
            (9, Some(id), ..) => {
                let update = json!({"type": "memory.update", "item_id": id, "partial": {"content": {"text": text}}, "author": "a"});
                fx.ok("graph_apply", json!({"commands": [update]}));
                self.change(&id, |note| note.text = text);
            }
            (10, _, _, Some(source), _) => {
                let key = text.replace(' ', "-");
                let plan = json!({"candidates": {&key: text}, "decisions": {&key: {"operation": "add"}}, "citations": [{"source_id": source}], "reason": "r"});
                self.proposals.insert(fx.id("learn_propose", plan), (text, source));
            }
            (11 | 12, .., Some(id)) => {
                let (text, source) = self.proposals.remove(&id).unwrap();
                if random.random_ratio(1, 4) {
                    return drop(fx.ok("learn_reject", json!({ "id": id })));
                }
                fx.ok("learn_approve", json!({ "id": id }));
                self.notes.insert(
                    fx.id("get", json!({"id": text.replace(' ', "-")})),
                    Note { text, source: Some(source), ..new },
                );
            }
            (13, ..) if self.documents.remove(&document).is_some() => drop(docs("delete", json!({}))),
            (13 | 14, ..) => match self.documents.insert(document.clone(), text.clone()) {
                Some(_) => drop(docs("update", json!({"body": text, "rationale": "r"}))),
                None => {
                    drop(docs("create", json!({"body": text, "kind": "knowledge", "when_and_why_to_read": "always"})))
                }
            },
            // It writes the index to disk.
            (15, ..) => drop(fx.add_lines("filler.jsonl", [json!({"text": text.replace("word", "filler")})])),
            _ => drop(self.notes.insert(fx.note(&text), new)),
        }
    }

    /// What is found is exactly what is current.
    fn check(&self, fx: &Fixture, word: &str) -> Vec<String> {
        let notes = self.notes.values().filter(|note| !note.is_retracted && !note.is_stale).map(|note| &note.text);
        let expected =
            notes.chain(self.sources.values()).chain(self.documents.values()).filter(|text| text.starts_with(word));
        let mut expected: Vec<&str> = expected.map(String::as_str).collect();
        let mut evidence = fx.evidence(word, json!({"max_results": 100}));
        evidence
            .iter_mut()
            .filter(|item| item["content"].is_object())
            .for_each(|item| item["content"] = item["content"]["text"].take());
        let ranked = texts(&evidence);
        let mut found: Vec<&str> = ranked.iter().map(|text| text.trim().lines().last().unwrap()).collect();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected);

        let sorted =
            |ids: serde_json::Value| serde_json::from_value::<std::collections::BTreeSet<String>>(ids).unwrap();
        let living = self.notes.iter().filter(|(_, note)| !note.is_retracted).map(|(id, _)| id.clone());
        assert_eq!(sorted(each(&fx.ok("graph_query", json!({"limit": 1000}))["results"], "id")), living.collect());
        let waiting = sorted(each(&fx.ok("learn_proposals", json!({"limit": 100}))["proposals"], "id"));
        assert_eq!(waiting, self.proposals.keys().cloned().collect());
        ranked
    }
}

#[test]
fn every_vocabulary_agrees_with_a_simple_model_and_so_does_a_rebuilt_index() {
    for stream in 0..rounds(4) {
        let (writer, mut model, mut random) = (Fixture::new(), Model::default(), random(stream));
        let reader = writer.another();
        for step in 0..80 {
            let word = format!("word{}", random.random_range(0..3));
            model.step(&writer, format!("{word} step{step}"), &mut random);
            model.check(&reader, &word);
        }
        let live = ["word0", "word1", "word2"].map(|word| model.check(&reader, word));
        std::fs::remove_dir_all(writer.path("data/keepsake.db-index")).unwrap();
        assert_eq!(["word0", "word1", "word2"].map(|word| model.check(&writer.another(), word)), live);
    }
}
