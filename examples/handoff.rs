//! One agent starts a task, a premise changes, and a fresh agent is told so. All of it goes over HTTP.
//!
//! Usage: `cargo run --example handoff -- CREDENTIALS_FILE [URL]`. `docs/tasks.md` shows how to start the server.

use keepsake_engine::{Compared, Recipe, compare_recipes};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Holds a token and nothing else, so a new one knows nothing of the work so far.
struct Agent {
    http: ureq::Agent,
    url: String,
    token: String,
}

impl Agent {
    fn new(url: &str, token: &str) -> Self {
        let http = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { http, url: format!("{url}/v1/memory"), token: token.into() }
    }

    fn send(&self, method: &str, path: &str, body: Value) -> Result<Value> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", "application/json")
            .header("Idempotency-Key", format!("{:032x}", rand::random::<u128>()))
            .body(body.to_string())?;
        let mut response = self.http.run(request)?;
        let reply: Value = serde_json::from_str(&response.body_mut().read_to_string()?)?;
        if response.status().is_success() { Ok(reply) } else { Err(format!("{method} {path}: {reply}").into()) }
    }

    fn act(&self, space: &str, action: Value) -> Result<Value> {
        self.send("POST", &format!("{space}/workflow"), action)
    }
}

fn require(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(format!("expected {what}").into()) }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn hand_off(url: &str, token: &str) -> Result<Value> {
    let first = Agent::new(url, token);
    let created = first.send("POST", "/spaces", json!({"name": "handoff example"}))?;
    let space = format!("/spaces/{}", text(&created["id"]));

    let original = json!({"content": "To deploy the billing service, open port 7419 and wait for its health check."});
    let source = first.send("POST", &format!("{space}/sources"), original)?;
    let note = json!({"content": "The billing service's health check is /health.", "source_ids": [source["id"]]});
    let premise = first.send("POST", &format!("{space}/records"), note)?["id"].take();

    let task = first.act(&space, json!({"action": "start", "goal": "Deploy the billing service"}))?["task_id"].take();
    let run = first.act(
        &space,
        json!({"action": "run", "task_id": task, "expected_version": 1, "retrieval": {"selection": "balanced"}}),
    )?;
    let evidence = &run["retrieval"]["evidence"];
    require(items(evidence).any(|item| text(&item["text"]).contains("7419")), "the port in the evidence")?;

    // Try other retrieval options on what that run saw, with no server, then keep them.
    let observation = first.act(&space, json!({"action": "export_episode", "task_id": task}))?;
    let recipe = Recipe {
        name: "Notes first".into(),
        description: "Spend the budget on records before passages.".into(),
        retrieval: serde_json::from_value(json!({"selection": "records_first"}))?,
        ..Recipe::default()
    };
    let comparison = compare_recipes(&serde_json::from_value(observation)?, std::slice::from_ref(&recipe));
    require(matches!(comparison.candidates[..], [Compared::ObservedOnly { .. }]), "a comparison")?;
    let saved = first.act(&space, json!({"action": "save_recipe", "recipe": recipe}))?;
    let used = first.act(
        &space,
        json!({"action": "use_recipe", "id": saved["id"], "version": 1, "task": "billing health check"}),
    )?;
    require(used["evidence"][0]["id"] == premise, "the recipe to put the note first")?;

    first.act(&space, json!({"action": "watch", "name": "billing", "ids": [premise]}))?;
    let correction = json!({"expected_version": 1, "content": "The billing service's health check is /ready."});
    first.send("PATCH", &format!("{space}/records/{}", text(&premise)), correction)?;

    let second = Agent::new(url, token);
    let resumed = second.act(&space, json!({"action": "resume", "task_id": task, "retrieve": true}))?;
    let is_changed = |item: &Value| item["reference"]["id"] == premise && item["state"] == "changed";
    require(items(&resumed["premises"]).any(is_changed), "the revised note to be reported as changed")?;

    let mut polled = second.act(&space, json!({"action": "poll", "name": "billing"}))?;
    require(
        items(&polled["changes"]["events"]).any(|event| event["reference_id"] == premise),
        "an event for the note",
    )?;
    let mut ack = polled["acknowledgement"].take();
    (ack["action"], ack["name"]) = ("ack".into(), "billing".into());
    second.act(&space, ack)?;

    let finished = second.act(
        &space,
        json!({
            "action": "finish", "task_id": task, "expected_version": resumed["version"],
            "status": "completed", "next_action": "Use /ready from now on.",
        }),
    )?;
    second.act(
        &space,
        json!({
            "action": "feedback", "task_id": task, "result": "pass",
            "rubric": "The port was found, and the correction was noticed", "explanation": "Both checks held.",
        }),
    )?;
    Ok(json!({
        "space_id": created["id"], "journal_space_id": finished["journal_space_id"], "task_id": task,
        "evidence": items(evidence).count(), "changed_premise": premise, "status": finished["status"],
    }))
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let file = arguments.next().ok_or("name the file that `keepsake init --credentials` wrote")?;
    let credentials: Value = serde_json::from_str(&std::fs::read_to_string(file)?)?;
    let url = arguments.next().unwrap_or_else(|| "http://127.0.0.1:3301".into());
    println!("{:#}", hand_off(&url, text(&credentials["token"]))?);
    Ok(())
}
