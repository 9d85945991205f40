//! Every operation in the table, tried by everyone who must be refused, over its route and over MCP.

use keepsake_engine::internal::engram_operations;
use keepsake_engine::{Descriptor, Reach, Recipe, Scope, operations, workflow_actions};
use serde_json::{Value, json};

use crate::server::{Client, Reply, Server};

const SECRET: &str = "qzjxkv";

/// The ids of what the owner has.
struct Holdings {
    space: String,
    journal: String,
    source: String,
    records: [String; 2],
    recipe: String,
    proposal: String,
    job: String,
}

impl Holdings {
    fn stock(owner: &Client) -> Self {
        let id = |reply: Value| reply["id"].as_str().unwrap().to_owned();
        let claim =
            |port: u8| json!({"subject": "app", "predicate": "port", "object": {"kind": "literal", "value": port}});
        let source = id(owner.post("S/sources", json!({"content": format!("port {SECRET}")})));
        let records = [1, 2].map(|port| {
            id(owner.post("S/records", json!({"content": format!("port {SECRET}"), "claim": claim(port)})))
        });
        let task =
            owner.post("S/workflow", json!({"action": "start", "goal": format!("port {SECRET}"), "task_id": "t"}));
        owner.post("S/workflow", json!({"action": "run", "task_id": "t", "expected_version": 1}));
        owner.post("S/workflow", json!({"action": "watch", "name": "w"}));
        owner.post("S/checkpoints/c", json!({"expected_version": 0, "data": {"note": SECRET}}));
        let recipe = id(owner.post("S/workflow", json!({"action": "save_recipe", "recipe": recipe()})));
        let proposal = id(owner.post("S/proposals", plan(&source, SECRET)));
        let job = id(owner.post("S/assistance", json!({"worker_id": "local", "role": "librarian", "task": SECRET})));
        Self {
            space: owner.space.clone(),
            journal: task["journal_space_id"].as_str().unwrap().into(),
            source,
            records,
            recipe,
            proposal,
            job,
        }
    }

    fn invented() -> Self {
        let [space, journal, source, first, second, recipe, proposal, job] =
            [1, 2, 3, 4, 5, 6, 7, 8].map(|number| format!("invented{number}"));
        Self { space, journal, source, records: [first, second], recipe, proposal, job }
    }

    /// Input that would work for the owner. A new operation fails here until it has some.
    fn input(&self, operation: &str) -> Value {
        let [record, rival] = &self.records;
        let observation = json!({"schema": "marina.memory.observation.v1", "input": {"task": "t"}, "result": {"evidence": []}, "attribution": "a"});
        match operation {
            "capabilities" | "me" | "spaces" | "space" | "list" | "query" | "review" | "export_bundle" => json!({}),
            "help" | "tasks" | "recipes" | "changes" | "usage" | "sources" | "export_snapshot" => json!({}),
            "create_space" | "ensure_space" | "watch" => json!({"name": "new"}),
            "grant" => json!({"principal_id": "local", "role": "reader"}),
            "add" => json!({"paths": ["token.json"]}),
            "rename_space" => json!({"name": "renamed"}),
            "merge_space" => json!({"from": self.journal}),
            "track_session" => json!({"id": "s", "request": "new"}),
            "link_space" | "brief" => json!({}),
            _ if operation.starts_with("mem_") => json!({"id": 1}),
            "export" | "import" | "sync_status" => json!({"path": "space.jsonl"}),
            "capture" | "remember" => json!({"content": "new"}),
            "capture_batch" => json!({"items": [{"content": "new"}]}),
            "revise" => json!({"id": record, "expected_version": 1, "content": "new"}),
            "reaffirm" => json!({"id": record, "expected_version": 1, "dependency_versions": {}}),
            "get" | "history" | "retract" | "restore" | "pin" => json!({ "id": record }),
            "share" => json!({"ids": [record]}),
            "forget" => json!({"record_ids": [record]}),
            "retrieve" => json!({"task": "port"}),
            "retrieve_across" => json!({"spaces": [self.space], "retrieval": {"task": "port"}}),
            "source_range" => json!({"id": self.source}),
            "source_search" | "search" | "context" => json!({"query": "port"}),
            "graph" => json!({"subject": "app"}),
            "join" => {
                json!({"patterns": [{"subject": "app", "predicate": "port", "object": {"variable": "n", "type": "number"}}]})
            }
            "resolve" => json!({"id": record, "competing": [rival], "policy": "await_confirmation", "rationale": "r"}),
            "graph_apply" => json!({"commands": [{"type": "memory.retract", "item_id": record}]}),
            "graph_replay" => json!({"envelopes": []}),
            "graph_contradict" | "graph_alias" => json!({"a": record, "b": rival}),
            "graph_resolve" => json!({"winner": record, "loser": rival}),
            "graph_update_many" => json!({"filter": {}, "transform": "retract"}),
            "graph_import" => json!({"slice": {}}),
            "graph_retrieve" => json!({"question": "port"}),
            "graph_cascade_retract" | "graph_neighbours" | "graph_explain" | "graph_history" => json!({ "id": record }),
            _ if operation.starts_with("graph_") => json!({}),
            _ if operation.starts_with("docs_") => {
                json!({"store": "user", "name": "n", "to": "t", "query": "q", "kind": "knowledge", "when_and_why_to_read": "w", "body": operation.ends_with("ate").then_some("b").map_or(json!(false), Value::from), "rationale": "r"})
            }
            "learn_propose" => plan(&self.source, "new"),
            "learn_approve" | "learn_reject" => json!({"id": self.proposal}),
            "learn_transcript" => json!({"records": [{"role": "user", "content": "new"}]}),
            "learn_keep" => json!({"transcript": "t", "session_id": "s"}),
            "learn_parse" => {
                json!({"events": [], "labels": {"phases": [], "workflow": "w", "activity": "a", "category": "c", "intent": "i"}})
            }
            _ if operation.starts_with("learn") => {
                json!({"candidates": {}, "decisions": {}, "plan": {"mutations": []}, "evidence": [], "artifacts": [], "documents": {}, "edits": [], "signals": {}})
            }
            "why" => json!({"path": "src/port.rs"}),
            "sessions" | "federation_mounts" | "assist_jobs" => json!({}),
            "federated_retrieve" => json!({"mounts": ["team"], "retrieval": {"task": "port"}}),
            "retrieve_cached" => json!({"retrieval": {"task": "port", "valid_at": 1}}),
            _ if operation.starts_with("assist_") => {
                json!({"id": self.job, "lease_token": "l", "worker_id": "local", "role": "evaluator", "task": "t",
                    "request": {"operation": "review"}, "completion": {"status": "abstained", "reason": "r"}})
            }
            "checkpoint" => json!({"id": "c"}),
            "save_checkpoint" => json!({"id": "c", "expected_version": 1, "data": {}}),
            "workflow" => json!({"action": "changes"}),
            "compare_recipes" => json!({"observation": observation, "recipes": []}),
            "import_bundle" => {
                let payload = json!({"origin_space": "elsewhere", "sources": [], "records": []});
                let digest: String = keepsake_engine::internal::json::canonical_hash(&payload)
                    .map(|byte| format!("{byte:02x}"))
                    .concat();
                json!({"schema": "marina.memory.bundle.v2", "sha256": digest, "payload": payload})
            }
            "start" => json!({"goal": "new"}),
            "run" => json!({"task_id": "t", "expected_version": 3}),
            "finish" => json!({"task_id": "t", "expected_version": 3, "status": "failed", "next_action": "n"}),
            "resume" | "export_episode" => json!({"task_id": "t"}),
            "feedback" => json!({"task_id": "t", "rubric": "r", "result": "pass", "explanation": "e"}),
            "import_episode" => json!({ "observation": observation }),
            "save_recipe" => json!({"recipe": recipe()}),
            "use_recipe" => json!({"id": self.recipe, "version": 1, "task": "port"}),
            "poll" => json!({"name": "w"}),
            "ack" => json!({"name": "w", "expected_version": 1, "cursor": 5}),
            "unwatch" => json!({"name": "w", "expected_version": 1}),
            other => panic!("give {other} an input here"),
        }
    }

    /// The operation through MCP and then, if it has one, through its route.
    fn attempts(&self, client: &Client, row: &Descriptor) -> Vec<Reply> {
        [false, true].into_iter().filter_map(|by_route| self.attempt(client, row, by_route)).collect()
    }

    fn attempt(&self, client: &Client, row: &Descriptor, by_route: bool) -> Option<Reply> {
        let mut input = self.input(row.name);
        let mut carrier = row;
        if row.reach == Reach::Workflow {
            (input["action"], input["journal_space_id"]) = (row.name.into(), self.journal.clone().into());
            carrier = operations().iter().find(|row| row.name == "workflow").unwrap();
        }
        if !by_route {
            return Some(client.service(&json!({"operation": carrier.name, "space_id": self.space, "input": input})));
        }
        let Reach::Route { method, path, .. } = carrier.reach else { return None };
        let path = path.replace("{space}", &self.space).replace("{id}", input["id"].as_str().unwrap_or_default());
        let path = if row.name.starts_with("docs_") { path.replace("{name}", "n") + "?store=user" } else { path };
        Some(client.send(method, &format!("/v1/memory{path}"), &input))
    }

    fn share(&self, owner: &Client, with: &Client, role: Value) {
        for space in [&self.space, &self.journal] {
            owner.post(
                &format!("/v1/memory/spaces/{space}/grants"),
                json!({"principal_id": with.principal, "role": role}),
            );
        }
    }
}

fn plan(source: &str, content: &str) -> Value {
    json!({"candidates": {"a": content}, "decisions": {"a": {"operation": "add"}}, "citations": [{"source_id": source}], "reason": "r"})
}

fn recipe() -> Recipe {
    Recipe { name: "r".into(), description: "d".into(), ..Recipe::default() }
}

fn table() -> impl Iterator<Item = &'static Descriptor> {
    operations().iter().chain(workflow_actions()).chain(engram_operations())
}

/// A worker or a peer. Their own tests cover what these allow.
fn needs_a_third_party(row: &Descriptor) -> bool {
    row.name == "federated_retrieve"
        || matches!(row.reach, Reach::Route { path, .. } if path.starts_with("/assistance/"))
}

fn opens_a_space(row: &Descriptor) -> bool {
    !matches!(row.reach, Reach::Route { path, .. } if !path.contains("{space}")) || row.name == "retrieve_across"
}

#[test]
fn nobody_gets_more_than_their_token_and_their_grants_allow() {
    let server = Server::start(&[]);
    let owner = server.client("owner", &[]);
    let held = Holdings::stock(&owner);
    let [stranger, reader, former, revoked] =
        ["stranger", "reader", "former", "owner"].map(|name| server.client(name, &[]));
    held.share(&owner, &reader, "reader".into());
    held.share(&owner, &former, "writer".into());
    held.share(&owner, &former, Value::Null);
    server.sandbox.stdout(&["revoke", "--credential", &revoked.credential]);
    let with_token = |token: &str| {
        let mut client = owner.clone();
        client.token = token.into();
        client
    };
    let unknown = [with_token(""), with_token("ks_wrong"), server.client("owner", &["--ttl", "1ms"]), revoked];
    let lacking = |scope: &Scope| {
        let others: Vec<_> = Scope::ALL.iter().filter(|other| *other != scope).map(|other| other.as_str()).collect();
        (*scope, server.client("owner", &["--scopes", &others.join(",")]))
    };
    let lacking: Vec<_> = Scope::ALL.iter().map(lacking).collect();
    let before = owner.get("/v1/memory/spaces").body;

    for row in table() {
        let expect = |client: &Client, refusal: (u16, &str)| {
            for reply in held.attempts(client, row) {
                assert_eq!(reply.refusal(), refusal, "{}: {}", row.name, reply.body);
                assert!(!reply.body.to_string().contains(SECRET));
            }
        };
        unknown.iter().for_each(|client| expect(client, (401, "invalid_credential")));
        if matches!(row.reach, Reach::Local | Reach::Client) {
            expect(&owner, (403, "local_only"));
            continue;
        }
        let needs = |scope: Scope| row.scope == Some(scope) || (row.reach == Reach::Workflow && scope == Scope::Read);
        lacking
            .iter()
            .filter(|(scope, _)| needs(*scope))
            .for_each(|(_, client)| expect(client, (403, "scope_required")));

        // Documents belong to no space, and `owner` owns only a space.
        if row.name.starts_with("docs_") {
            [&owner, &reader, &stranger].iter().for_each(|client| expect(client, (403, "scope_denied")));
            continue;
        }
        if needs_a_third_party(row) && !opens_a_space(row) {
            [&reader, &stranger].iter().for_each(|client| expect(client, (404, "assistance_not_found")));
            continue;
        }
        for outsider in [&stranger, &former] {
            if !opens_a_space(row) {
                let replies = held.attempts(outsider, row);
                assert!(
                    replies.iter().all(|reply| reply.status < 300 && !reply.body.to_string().contains(&held.space)),
                    "{replies:?}"
                );
                continue;
            }
            expect(outsider, (404, "space_not_found"));
            let invented = Holdings::invented();
            for (real, unreal) in held.attempts(outsider, row).iter().zip(invented.attempts(outsider, row)) {
                assert_eq!(real.body.to_string().replace(&held.space, &invented.space), unreal.body.to_string());
            }
        }
        if opens_a_space(row) && matches!(row.scope, Some(Scope::Write | Scope::Share)) {
            expect(&reader, (404, "space_not_found"));
        } else if !needs_a_third_party(row) {
            assert!(held.attempts(&reader, row).iter().all(|reply| reply.status < 300), "{}", row.name);
        }
    }
    assert_eq!(owner.get("/v1/memory/spaces").body, before, "no refusal wrote anything");
    assert!(!server.log().contains(SECRET) && !server.log().contains(&owner.token));
}

/// Without this, an input that is merely invalid could pass for a refusal.
#[test]
fn the_owner_can_run_every_route_with_those_inputs() {
    let server = Server::start(&[]);
    let mut owner = server.client("owner", &[]);
    for row in table().filter(|row| {
        !matches!(row.reach, Reach::Local | Reach::Client)
            && !row.name.starts_with("docs_")
            && !needs_a_third_party(row)
    }) {
        owner.space = owner.post("/v1/memory/spaces", json!({"name": row.name}))["id"].as_str().unwrap().into();
        let held = match row.name {
            "import_bundle" => Holdings { space: owner.space.clone(), ..Holdings::invented() },
            _ => Holdings::stock(&owner),
        };
        let reply = held.attempt(&owner, row, true).unwrap();
        let status = if let Reach::Route { status, .. } = row.reach { status } else { 200 };
        assert_eq!(reply.status, status, "{}: {}", row.name, reply.body);
    }
}

/// The schemas repeat the limits that the operations check, so each must be where the refusals begin.
#[test]
fn the_ranges_in_the_schemas_are_the_ones_enforced() {
    let server = Server::start(&[]);
    let owner = server.client("owner", &[]);
    let held = Holdings::stock(&owner);
    let mut tried = 0;
    for row in operations().iter().filter(|row| matches!(row.reach, Reach::Route { .. }) && !needs_a_third_party(row)) {
        let schema = (row.input_schema)(&mut schemars::SchemaGenerator::default()).to_value();
        let fields = schema["properties"].as_object().into_iter().flatten().filter(|_| !row.name.starts_with("docs_"));
        for (name, field) in fields {
            let (Some(least), Some(most)) = (field["minimum"].as_i64(), field["maximum"].as_i64()) else { continue };
            // The refusals come first, while the versions that the inputs expect are still current.
            for value in [least - 1, most + 1, least, most] {
                let mut input = held.input(row.name);
                input[name] = value.into();
                let reply = owner.service(&json!({"operation": row.name, "space_id": held.space, "input": input}));
                let is_refused = reply.status == 400 && reply.body.to_string().contains(name);
                assert_eq!(is_refused, value < least || value > most, "{} {name} {value}: {}", row.name, reply.body);
                tried += 1;
            }
        }
    }
    assert!(tried > 100, "only {tried} values were tried");
}
