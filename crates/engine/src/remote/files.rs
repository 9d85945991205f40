//! What a server cannot do for its client: pin and judge the client's files, and search its documents.

use std::collections::{BTreeMap, BTreeSet};

use keepsake_model::{Evidence, FilePin, FileState, Result, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Remote;
use crate::call::Context;
use crate::conversation::DOCUMENTS_IN_A_BRIEF;
use crate::documents::Recall;
use crate::files::Worktree;
use crate::operation::Perform;
use crate::parse::parse;
use crate::retrieval::{RETRIEVAL_SCHEMA, strength};
use crate::{Briefing, Get, Retrieval, Retrieve, Selection};

/// Retrieves with each candidate's strength, so that a client can rank its own documents among them.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct RetrieveRanked {
    retrieval: Retrieve,
}

impl Perform for RetrieveRanked {
    type Output = (Retrieval, Vec<f32>);

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let found = Retrieve { observe: Some(true), ..self.retrieval }.perform(context)?;
        let strengths = found.observed_candidates.iter().flatten().map(strength).collect();
        Ok((found, strengths))
    }
}

/// The path of each of these sources that is the text of a file, since only `relevance` puts it in evidence.
/// Null if the space is another project's.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SourcePaths {
    ids: BTreeSet<String>,
}

impl Perform for SourcePaths {
    type Output = Option<BTreeMap<String, String>>;

    fn perform(self, context: &Context) -> Result<Self::Output> {
        keepsake_model::check::number("the number of ids", Some(self.ids.len()), 0..=10_000, 0)?;
        context.read(|reader| {
            let marks = reader.marks(&context.principal)?;
            if context.here.as_ref().is_some_and(|here| !here.suits(&marks)) {
                return Ok(None);
            }
            let mut paths = BTreeMap::new();
            for id in self.ids {
                let source = reader.source(&id)?.filter(|source| source.is_file && source.reference.is_some());
                if let Some(key) = source.and_then(|source| source.file) {
                    paths.extend(reader.file_with_key(key)?.map(|file| (id, file.path)));
                }
            }
            Ok(Some(paths))
        })
    }
}

/// Gives each note and passage in a result the state of its files.
fn judge_all(tree: &Worktree, result: &mut Value) {
    let pins =
        result.get("freshness").and(result.get("file_pins")).and_then(|pins| Vec::<FilePin>::deserialize(pins).ok());
    let passage = result.get("lines").and(result["ref"].as_str().zip(result["text"].as_str()));
    let premises = match (pins, passage.filter(|_| result.get("document").is_none() && result.get("why").is_some())) {
        (Some(pins), _) => tree.judge_pins(&pins),
        (_, Some((path, text))) => tree.judge_passage(path.as_ref(), text),
        _ if result.get("freshness").is_some() => return,
        _ => match result {
            Value::Array(items) => return items.iter_mut().for_each(|item| judge_all(tree, item)),
            Value::Object(fields) => return fields.values_mut().for_each(|value| judge_all(tree, value)),
            _ => return,
        },
    };
    if !premises.is_empty() {
        result["file_premises"] = json::value(&premises);
    }
}

impl Remote {
    pub(super) fn with_files(&self, context: &Context, operation: &str, mut input: Value) -> Result<Value> {
        let tree = context.worktree();
        match operation {
            "remember" | "revise" | "reaffirm" => self.pin(context, operation, &mut input)?,
            "brief" => return self.brief(context, input).map(|briefing| json::value(&briefing)),
            "retrieve" => {
                let request: Retrieve = parse(input.clone())?;
                if request.selection == Some(Selection::Relevance) {
                    return self.retrieve(context, request).map(|retrieval| json::value(&retrieval));
                }
            }
            "get" if input["id"].as_str().is_some_and(Recall::is_id) => {
                if let Some(documents) = Recall::here(context)? {
                    return parse::<Get>(input)?.of_document(&documents).map(|got| json::value(&got));
                }
            }
            _ => {}
        }
        let mut result = self.send(context, operation, input)?;
        match &tree {
            Some(tree) if operation == "get" => judge_all(tree, &mut result),
            Some(tree)
                if matches!(operation, "retrieve" | "retrieve_cached" | "run" | "use_recipe" | "export_episode") =>
            {
                let is_retrieval = |value: &Value| value["schema"] == RETRIEVAL_SCHEMA;
                let at =
                    ["", "/retrieval", "/result"].into_iter().find(|at| result.pointer(at).is_some_and(is_retrieval));
                if let Some(Value::Object(fields)) = at.and_then(|at| result.pointer_mut(at)) {
                    let judged = self.judge_retrieval(context, tree, parse(fields.clone().into())?)?;
                    fields.extend(json::value(&judged).as_object().cloned().unwrap_or_default());
                }
            }
            Some(tree) if operation == "resume" => {
                judge_all(tree, &mut result);
                for premise in result.get_mut("premises").and_then(Value::as_array_mut).into_iter().flatten() {
                    self.judge_premise(context, tree, premise);
                }
            }
            _ => {}
        }
        Ok(result)
    }

    fn get(&self, context: &Context, input: Value) -> Value {
        self.send(&Context::bare(&context.unkeyed()), "get", input).unwrap_or_default()
    }

    /// Pins the files that a write names, or else those of the note that it confirms or replaces.
    fn pin(&self, context: &Context, operation: &str, input: &mut Value) -> Result<()> {
        let named = input.as_object_mut().and_then(|fields| fields.shift_remove("files"));
        let so_far = &input[if operation == "reaffirm" { "id" } else { "key" }];
        let pins = match (parse::<Option<Vec<String>>>(named.unwrap_or_default())?, context.worktree()) {
            (Some(places), _) => context.pin_files(&places)?,
            _ if input["global"] == true => return Ok(()),
            (None, Some(tree)) if operation != "revise" && so_far.is_string() && input["file_pins"].is_null() => {
                let Ok(pins) = parse::<Vec<FilePin>>(self.get(context, json!({ "id": so_far }))["file_pins"].clone())
                else {
                    return Ok(());
                };
                tree.pin_again(&pins)
            }
            _ => return Ok(()),
        };
        input["file_pins"] = json::value(&pins);
        Ok(())
    }

    fn judge_retrieval(&self, context: &Context, tree: &Worktree, mut found: Retrieval) -> Result<Retrieval> {
        let mut all: Vec<_> = found.evidence.iter_mut().chain(found.observed_candidates.iter_mut().flatten()).collect();
        all.retain(|item| !matches!(item, Evidence::Record(item) if item.record.file_pins.is_empty()));
        if all.is_empty() {
            return Ok(found);
        }
        let ids = all.iter().filter(|item| !item.is_record()).map(|item| item.id().to_owned()).collect();
        let paths = self.send(&Context::bare(&context.unkeyed()), "source_paths", json::value(&SourcePaths { ids }))?;
        if paths.is_null() {
            return Ok(found);
        }
        for item in all {
            let files = match (&*item, paths[item.id()].as_str()) {
                (Evidence::Record(item), _) => tree.judge_pins(&item.record.file_pins),
                (_, path) => path.map(|path| tree.judge_passage(path.as_ref(), item.text())).unwrap_or_default(),
            };
            item.set_file_premises(files);
        }
        found.make_room_for_flags();
        Ok(found)
    }

    fn judge_premise(&self, context: &Context, tree: &Worktree, premise: &mut Value) {
        let reference = &premise["reference"];
        let mut item = self.get(context, json!({"id": reference["id"], "start": reference["start"]}));
        let length =
            reference["end"].as_u64().zip(reference["start"].as_u64()).map(|(end, start)| end.saturating_sub(start));
        if let Some(cited) = length.and_then(|length| item["text"].as_str()?.get(..length as usize)).map(Value::from) {
            (item["text"], item["why"]) = (cited, json!({}));
        }
        judge_all(tree, &mut item);
        item.get("file_premises").into_iter().for_each(|files| premise["file_premises"] = files.clone());
    }

    fn judged<T: serde::de::DeserializeOwned>(&self, context: &Context, operation: &str, input: Value) -> Result<T> {
        let mut result = self.send(context, operation, input)?;
        context.worktree().into_iter().for_each(|tree| judge_all(&tree, &mut result));
        parse(result)
    }

    fn retrieve(&self, context: &Context, request: Retrieve) -> Result<Retrieval> {
        let (found, strengths) = self.judged(context, "retrieve_ranked", json!({ "retrieval": request }))?;
        request.among_own_documents(context, found, strengths)
    }

    fn brief(&self, context: &Context, input: Value) -> Result<Briefing> {
        let mut briefing: Briefing = self.judged(context, "brief", input)?;
        let has_moved = |note: &Evidence| note.file_premises().iter().any(|file| file.state != FileState::Current);
        let moved = std::mem::take(&mut briefing.with_files).into_iter().filter(has_moved);
        for note in moved.take(crate::conversation::NOTES_IN_A_LIST) {
            if !briefing.pinned.iter().chain(&briefing.out_of_date).any(|shown| shown.id() == note.id()) {
                briefing.recent.retain(|recent| recent.id() != note.id());
                briefing.out_of_date.push(note);
            }
        }
        if let Some(documents) = Recall::here(context)? {
            (briefing.documents, briefing.more_documents) = documents.lines(DOCUMENTS_IN_A_BRIEF);
        }
        crate::redaction::redact_reply(&mut briefing).map(|()| briefing)
    }
}
