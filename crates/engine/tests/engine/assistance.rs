//! Scoped helpers.

use serde_json::{Value, json};

use crate::fixture::{Fixture, each, overlay};

struct Scene {
    fx: Fixture,
    owner: Fixture,
    worker: Fixture,
    note: String,
    source: String,
}

fn principal_id(who: &Fixture) -> Value {
    who.ok("me", json!({}))["principal_id"].take()
}

/// `{id, lease_token}`.
fn claim(worker: &Fixture, id: &str) -> Value {
    json!({"id": id, "lease_token": worker.ok("assist_claim", json!({ "id": id }))["lease_token"]})
}

fn with(lease: &Value, more: Value) -> Value {
    overlay(lease.clone(), more)
}

fn read(lease: &Value, operation: &str, input: Value) -> Value {
    with(lease, json!({"request": {"operation": operation, "input": input}}))
}

impl Scene {
    fn new() -> Self {
        let fx = Fixture::new();
        let (owner, worker) = (fx.principal("owner"), fx.principal("worker"));
        let (note, source) =
            (owner.note("The port is 8443."), owner.id("capture", json!({"content": "port log: 8443 open"})));
        Self { fx, owner, worker, note, source }
    }

    fn ask(&self, options: Value) -> String {
        let job = json!({"worker_id": principal_id(&self.worker), "role": "librarian", "task": "Which port, zebra?"});
        self.owner.id("assist_create", overlay(job, options))
    }

    fn left(&self, id: &Value) -> Value {
        self.owner.ok("assist_get", json!({ "id": id }))["remaining_operations"].take()
    }

    fn answer(&self, lease: &Value, quote: &str) -> Value {
        let citation =
            json!({"kind": "record", "space_id": self.owner.space_id(), "id": self.note, "version": 1, "quote": quote});
        with(lease, json!({"completion": {"status": "answered", "answer": "It is 8443.", "citations": [citation]}}))
    }
}

#[test]
fn an_answer_cites_what_was_read_and_rests_on_all_of_it() {
    let scene = Scene::new();
    let Scene { owner, worker, note, source, .. } = &scene;
    owner.ok("remember", json!({"content": "My own port is 22.", "global": true}));
    let lease = claim(worker, &scene.ask(json!({})));
    assert_eq!(worker.fails("assist_finish", scene.answer(&lease, "8443")), "assistance_evidence_required");
    let found =
        worker.ok("assist_read", read(&lease, "retrieve", json!({"task": "port zebra", "selection": "relevance"})));
    assert_eq!(found["evidence"].as_array().unwrap().len(), 2, "neither the request nor a global note: {found}");
    assert_eq!(worker.fails("assist_finish", scene.answer(&lease, "8444")), "assistance_evidence_required");

    let finish = || worker.try_with_key("assist_finish", scene.answer(&lease, "is 8443"), Some("k")).unwrap();
    let (ended, again) = (finish(), finish());
    let result = owner.get(ended["result_record_id"].as_str().unwrap());
    assert_eq!(
        json!([result["type"], result["tier"], result["depends_on"], result["source_ids"]]),
        json!(["inference", "reflection", [note], [source]])
    );
    assert_eq!((again, worker.fails("assist_read", read(&lease, "review", json!({})))), (ended, "assistance_finished"));
    assert_eq!(worker.within(&owner.space_id()).fails("get", json!({ "id": note })), "space_not_found");

    let other = owner.note("unrelated");
    assert_eq!(owner.ok("forget", json!({"ids": [other]}))["record_ids"], json!([other]));
    owner.ok("assist_get", json!({"id": lease["id"]}));
    let forgotten = owner.ok("forget", json!({"ids": [note]}));
    assert_eq!(
        (&forgotten["record_ids"], &forgotten["job_ids"]),
        (&json!([note, result["id"]]), &json!([lease["id"]]))
    );
    assert_eq!(owner.fails("assist_get", lease), "assistance_not_found");
}

#[test]
fn reads_are_bounded_and_paid_for() {
    let scene = Scene::new();
    let (worker, lease) = (&scene.worker, claim(&scene.worker, &scene.ask(json!({"max_operations": 13}))));
    let request = worker.ok("assist_get", lease.clone())["input_source_id"].take();
    for (operation, input, code) in [
        ("remember", json!({"content": "x"}), "assistance_read_only"),
        ("retrieve", json!({"task": "x", "use_model": true}), "assistance_read_only"),
        ("source_range", json!({ "id": request }), "request_is_not_evidence"),
        ("graph", json!({"subject": "s", "max_depth": 4}), "invalid_input"),
        ("search", json!({"query": "port", "limit": 21}), "invalid_input"),
    ] {
        assert_eq!(worker.fails("assist_read", read(&lease, operation, input)), code);
    }
    assert_eq!(scene.left(&lease["id"]), 10);
    let retrieve = || worker.try_with_key("assist_read", read(&lease, "retrieve", json!({"task": "port"})), Some("k"));
    assert_eq!(
        [(); 3].map(|()| (retrieve().is_ok(), scene.left(&lease["id"]))),
        [6, 3, 0].map(|left| (true, json!(left)))
    );
    assert_eq!(retrieve().unwrap_err().code().as_str(), "assistance_budget");
}

#[test]
fn a_lease_runs_out_and_so_does_the_job() {
    let scene = Scene::new();
    let (Scene { fx, owner, worker, note, .. }, id) = (&scene, scene.ask(json!({})));
    let first = claim(worker, &id);
    assert_eq!(worker.fails("assist_claim", first.clone()), "assistance_claimed");
    assert_eq!(owner.fails("assist_heartbeat", first.clone()), "assistance_worker_required");
    assert_eq!(worker.fails("assist_cancel", first.clone()), "assistance_owner_required");
    for operation in ["assist_heartbeat", "assist_read"] {
        fx.advance(100_000);
        worker.ok(operation, read(&first, "get", json!({ "id": note })));
    }
    fx.advance(20_000);
    assert_eq!(worker.fails("assist_heartbeat", first), "assistance_lease_required");
    let second = claim(worker, &id);
    assert_eq!(worker.fails("assist_finish", scene.answer(&second, "8443")), "assistance_evidence_required");
    let rival = owner.note("The port may move.");
    worker.ok("assist_read", read(&second, "search", json!({"query": "port"})));
    owner.revise(&rival, "It has moved.");
    assert_eq!(worker.fails("assist_finish", scene.answer(&second, "8443")), "assistance_stale");
    fx.advance(400_000);
    assert_eq!(worker.fails("assist_claim", second), "assistance_expired");

    let lease = claim(worker, &scene.ask(json!({})));
    assert_eq!(each(&worker.ok("assist_jobs", json!({"open": true}))["jobs"], "id"), json!([lease["id"]]));
    fx.engine.revoke_credential(owner.ok("me", json!({}))["credential_id"].as_str().unwrap()).unwrap();
    assert_eq!(worker.fails("assist_heartbeat", lease), "assistance_expired");
}

#[test]
fn delegation_shares_one_budget_and_ends_with_its_root() {
    let scene = Scene::new();
    let root = claim(&scene.worker, &scene.ask(json!({})));
    let helpers = ["b", "c", "d", "e"].map(|name| scene.fx.principal(name));
    let to = |lease: &Value, who: &Fixture| {
        with(lease, json!({"worker_id": principal_id(who), "role": "evaluator", "task": "Check."}))
    };
    let (mut holder, mut lease) = (&scene.worker, root.clone());
    for helper in &helpers[..3] {
        lease = claim(helper, &holder.id("assist_delegate", to(&lease, helper)));
        holder = helper;
    }
    assert_eq!(holder.fails("assist_delegate", to(&lease, &scene.worker)), "assistance_cycle");
    assert_eq!(holder.fails("assist_delegate", to(&lease, &helpers[3])), "assistance_depth");
    holder.ok("assist_read", read(&lease, "review", json!({})));
    (0..4).for_each(|_| drop(scene.worker.id("assist_delegate", to(&root, &helpers[3]))));
    assert_eq!(scene.worker.fails("assist_delegate", to(&root, &helpers[3])), "assistance_budget");
    assert_eq!((scene.left(&root["id"]), scene.left(&lease["id"])), (json!(24), json!(24)));
    scene.owner.ok("assist_cancel", root);
    assert_eq!(holder.fails("assist_read", read(&lease, "review", json!({}))), "assistance_expired");
}

#[test]
fn a_helper_gets_neither_a_global_note_nor_a_request_by_the_start_of_its_id() {
    let scene = Scene::new();
    let Scene { fx, owner, worker, .. } = &scene;
    let global = owner.id("remember", json!({"content": "My own port is 22.", "key": "mine", "global": true}));
    fx.advance(1000);
    let lease = claim(worker, &scene.ask(json!({})));
    for id in ["mine", &global] {
        assert_eq!(worker.fails("assist_read", read(&lease, "get", json!({ "id": id }))), "memory_not_found");
    }
    let request = worker.ok("assist_get", lease.clone())["input_source_id"].take();
    let start = json!({"id": &request.as_str().unwrap()[..12]});
    for operation in ["get", "source_range"] {
        assert_eq!(worker.fails("assist_read", read(&lease, operation, start.clone())), "request_is_not_evidence");
    }
}
