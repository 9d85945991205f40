//! Each of MemEX's functions, as a call of ours.

use keepsake_engine::graph::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn or_default<T: DeserializeOwned + Default>(value: &Value) -> Result<T> {
    Ok(from_json::<Option<T>>(value)?.unwrap_or_default())
}

/// `fields`, with `more` laid over.
fn joined(fields: &Value, more: Value) -> Value {
    let all = [fields, &more].into_iter().filter_map(Value::as_object).flatten();
    all.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn ids(items: Vec<&Item>) -> Value {
    items.iter().map(|item| item.id.as_str()).collect()
}

fn scored(all: Vec<Scored>) -> Value {
    let one = |one: Scored| {
        joined(
            &json!({"id": one.item.id, "score": one.score}),
            json!({"contradicted_by": (!one.contradicted_by.is_empty()).then(|| ids(one.contradicted_by))}),
        )
    };
    all.into_iter().map(one).collect()
}

fn short(events: &[Event]) -> Value {
    events.iter().map(|event| json!([event.name, event.subject.id()])).collect()
}

fn nested(lines: &[Support]) -> Value {
    let Some((root, rest)) = lines.split_first() else { return Value::Null };
    let parents: Vec<Value> = rest.chunk_by(|_, next| next.depth > root.depth + 1).map(nested).collect();
    json!({"id": root.item.id, "parents": parents})
}

pub fn run(graph: &mut Graph, op: &str, args: &Value, now: i64) -> Result<Value> {
    let text = |name: &str| args[name].as_str().unwrap_or_default();
    let (by, query) =
        (from_json::<By>(args)?, || from_json::<Query>(&joined(&args["options"], json!({"filter": args["filter"]}))));
    let outcome = match op {
        "load" => graph.apply_all(
            from_json::<Slice>(&joined(
                &json!({"memories": args["items"]}),
                json!({"edges": args["edges"], "intents": args["intents"], "tasks": args["tasks"]}),
            ))?
            .into_records()
            .map(Command::create),
        )?,
        "applyCommand" | "applyIntentCommand" | "applyTaskCommand" => graph.apply(Command::from_json(&args["cmd"])?)?,
        "markContradiction" => {
            graph.mark_contradiction(text("a"), text("b"), text("author"), from_json(&args["meta"])?, now)?
        }
        "markAlias" => graph.mark_alias(text("a"), text("b"), text("author"), from_json(&args["meta"])?, now)?,
        "resolveContradiction" => graph.resolve_contradiction(text("winner"), text("loser"), &by, now)?,
        "cascadeRetract" => graph.cascade_retract(text("id"), &by)?,
        "decayImportance" => {
            graph.decay_importance(from_json(&args["older_than_ms"])?, from_json(&args["factor"])?, &by, now)?
        }
        "bulkAdjustScores" => {
            graph.adjust_scores(or_default(&args["filter"])?, from_json(&args["delta"])?, &by, now)?
        }
        "applyMany" => {
            let action = |item: &Item| {
                from_json::<Option<_>>(args["actions"].get(&item.id).unwrap_or(&args["default_action"])).unwrap()
            };
            graph.apply_many(&query()?, |item| action(item).map_or(Transform::Retract, Transform::Update), &by, now)?
        }
        "getItems" => return graph.find(&query()?, now).map(ids),
        "importSlice" => {
            let report;
            (*graph, report) = graph.import_slice(from_json(&args["slice"])?, or_default(&args["options"])?)?;
            return Ok(json!(report));
        }
        "parse" | "cloneGraphState" => {
            let memory = if op == "parse" { Graph::from_json(text("json"))? } else { graph.clone() };
            let plans = Slice { memories: Vec::new(), edges: Vec::new(), ..graph.to_slice() };
            *graph = memory.import_slice(plans, ImportOptions::default())?.0;
            return Ok(Value::Null);
        }
        _ => return read(graph, op, args, now),
    };
    let Outcome { graph: after, events, .. } = outcome;
    *graph = after;
    Ok(match op {
        "load" => Value::Null,
        "cascadeRetract" => {
            let retracted: Vec<&str> = events
                .iter()
                .filter(|event| event.name == "memory.retracted")
                .map(|event| event.subject.id())
                .collect();
            json!({"retracted": retracted, "events": short(&events)})
        }
        "decayImportance" | "bulkAdjustScores" | "applyMany" => short(&events),
        _ => json!(events),
    })
}

fn read(graph: &Graph, op: &str, args: &Value, now: i64) -> Result<Value> {
    let (id, filter) = (args["id"].as_str().unwrap_or_default(), &args["filter"]);
    let intents =
        |filter: &Value| Ok(graph.find_intents(&or_default(filter)?).iter().map(|intent| intent.id.as_str()).collect());
    let tasks =
        |filter: &Value| Ok(graph.find_tasks(&or_default(filter)?).iter().map(|task| task.id.as_str()).collect());
    Ok(match op {
        "state" => {
            let all = json!(graph.to_slice());
            from_json::<Vec<String>>(&args["of"])?
                .into_iter()
                .map(|name| (name.clone(), all[name.replace("items", "memories")].clone()))
                .collect()
        }
        "getItemById" => json!(graph.item(id)),
        "getEdgeById" => json!(graph.edge(id)),
        "getIntentById" => json!(graph.intent(id)),
        "getTaskById" => json!(graph.task(id)),
        "getEdges" => graph.find_edges(&or_default(filter)?).iter().map(|edge| edge.edge_id.as_str()).collect(),
        "getIntents" => intents(filter)?,
        "getChildIntents" => intents(&json!({ "parent_id": id }))?,
        "getTasks" => tasks(filter)?,
        "getChildTasks" => tasks(&json!({ "parent_id": id }))?,
        "getTasksByIntent" => tasks(&json!({ "intent_id": id }))?,
        "getRelatedItems" => ids(graph.related(id, or_default(&args["direction"])?)),
        "getStats" => json!(graph.stats()),
        "getScoredItems" => {
            scored(graph.scored(&from_json(&joined(&args["options"], json!({"weights": args["weights"]})))?, now)?)
        }
        "getItemsByBudget" | "smartRetrieve" => {
            let request = Retrieval {
                weights: from_json(&args["weights"])?,
                filter: or_default(filter)?,
                relevance: None,
                contradictions: from_json(&args["contradictions"])?,
                diversity: from_json(&args["diversity"])?,
                budget: from_json(&args["budget"])?,
            };
            scored(graph.retrieve(
                &request,
                |item| args["costs"].get(&item.id).unwrap_or(&args["default_cost"]).as_f64().unwrap(),
                now,
            )?)
        }
        "getContradictions" => graph
            .contradictions()
            .iter()
            .map(|one| json!({"a": one.a.id, "b": one.b.id, "edge": one.edge.edge_id}))
            .collect(),
        "getAliases" => ids(graph.aliases(id)),
        "getAliasGroup" => ids(graph.alias_group(id)),
        "getParents" => ids(graph.parents(id)),
        "getDependents" if args["transitive"] == true => ids(graph.descendants(id)),
        "getChildren" | "getDependents" => ids(graph.children(id)),
        "getSupportSet" => ids(graph.support_set(id)),
        "getSupportTree" => nested(&graph.support_tree(id)),
        "getStaleItems" => graph
            .orphans()
            .iter()
            .map(|one| json!({"id": one.item.id, "missing_parents": one.missing_parents}))
            .collect(),
        "exportSlice" => {
            let slice = json!(graph.export_slice(&from_json(args)?));
            let ids = |list: &Value| {
                list.as_array()
                    .unwrap()
                    .iter()
                    .map(|record| record.get("id").unwrap_or(&record["edge_id"]).clone())
                    .collect::<Value>()
            };
            slice.as_object().unwrap().iter().map(|(name, list)| (name.clone(), ids(list))).collect()
        }
        "stringify" => serde_json::from_str(&graph.to_json(args["pretty"] == true)).unwrap(),
        _ => stateless(op, args, now)?,
    })
}

fn stateless(op: &str, args: &Value, now: i64) -> Result<Value> {
    let text = |name: &str| args[name].as_str().unwrap_or_default();
    let input = |defaults: Value| joined(&defaults, args["input"].clone());
    let traced = |envelope: Envelope| Ok(json!(Envelope { trace_id: from_json(&args["trace_id"])?, ..envelope }));
    Ok(match op {
        "createMemoryItem" => json!(from_json::<Item>(&input(json!({"id": ""})))?.stamped(now)?),
        "createEdge" => json!(from_json::<Edge>(&input(json!({"edge_id": "", "active": true})))?.stamped(now)?),
        "createIntent" => {
            json!(from_json::<Intent>(&input(json!({"id": "", "status": IntentStatus::default()})))?.stamped(now))
        }
        "createTask" => {
            json!(from_json::<Task>(&input(json!({"id": "", "status": TaskStatus::default()})))?.stamped(now))
        }
        "extractTimestamp" => json!(time_of_id(text("id"))?),
        "validateCommand" => json!(Command::validate(&args["cmd"]).is_ok()),
        "createEventEnvelope" => {
            let envelope = Envelope::new(text("type"), &args["payload"], now);
            let namespace = from_json::<Option<String>>(&args["options"]["namespace"])?.unwrap_or(envelope.namespace);
            json!(Envelope { namespace, trace_id: from_json(&args["options"]["trace_id"])?, ..envelope })
        }
        "wrapLifecycleEvent" => traced(Envelope::of_event(&Event::from_json(&args["event"])?, text("cause_id"), now))?,
        "wrapStateEvent" => traced(Envelope::of_item(&from_json(&args["item"])?, text("cause_id"), now))?,
        "wrapEdgeStateEvent" => traced(Envelope::of_edge(&from_json(&args["edge"])?, text("cause_id"), now))?,
        "replayCommands" | "replayFromEnvelopes" => {
            let Replayed { graph, events, skipped, .. } = match args["commands"].as_array() {
                Some(commands) => replay_commands(commands),
                None => replay_envelopes(args["envelopes"].as_array().unwrap()),
            };
            let skipped: Value =
                skipped.iter().map(|one| json!({"index": one.index, "error": one.error.name()})).collect();
            json!({"items": Vec::from_iter(graph.items()), "edges": Vec::from_iter(graph.edges()), "events": short(&events), "skipped": skipped})
        }
        other => panic!("there is no operation {other}"),
    })
}
