use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use keepsake_engine::{Call, Caller, Engine, NewCredential, Options, Project, Quotas, Request, Result, Target};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::database::Schema;

/// 2024-03-10, at noon.
pub const START: i64 = 1_710_072_000_000;

/// A store, a project folder and a clock.
pub struct Fixture {
    pub engine: Engine,
    pub clock: Arc<AtomicI64>,
    project: Arc<Project>,
    place: Arc<(TempDir, Option<Schema>)>,
    /// Who calls, and in which space, if not the local owner in its project.
    remote: Option<(Caller, String)>,
}

impl Fixture {
    pub fn new() -> Self {
        Self::on(Schema::if_asked_for())
    }

    /// For tests that look at the database's files.
    pub fn sqlite() -> Self {
        Self::on(None)
    }

    fn on(schema: Option<Schema>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("app")).unwrap();
        Self::open(Arc::new((folder, schema)), Arc::new(AtomicI64::new(START)), |options| options)
    }

    fn open(
        place: Arc<(TempDir, Option<Schema>)>,
        clock: Arc<AtomicI64>,
        adjust: impl FnOnce(Options) -> Options,
    ) -> Self {
        let (time, folder) = (Arc::clone(&clock), place.0.path());
        let options = match &place.1 {
            Some(schema) => Options::postgres(&schema.url, folder.join("data/keepsake.db-index")),
            None => Options::sqlite(folder.join("data/keepsake.db")),
        };
        let engine = Engine::open(adjust(options.clock(move || time.load(Ordering::Relaxed))));
        let project = Arc::new(Project::at(&folder.join("app")).unwrap());
        Self { engine, clock, project, place, remote: None }
    }

    /// Another engine on the same store, as another process would have.
    pub fn another(&self) -> Self {
        self.another_with(|options| options)
    }

    pub fn another_with(&self, adjust: impl FnOnce(Options) -> Options) -> Self {
        Self { remote: self.remote.clone(), ..Self::open(Arc::clone(&self.place), Arc::clone(&self.clock), adjust) }
    }

    pub fn with_quotas(&self, quotas: Quotas) -> Self {
        self.another_with(|options| options.quotas(quotas))
    }

    /// The holder of a new token, in its private space.
    pub fn principal(&self, name: &str) -> Self {
        let issued = self.engine.issue_credential(&NewCredential { name: name.into(), ..Default::default() }).unwrap();
        let caller = self.engine.authenticate(&issued.token).unwrap();
        Self { remote: Some((caller, issued.credential.space_id)), ..self.another() }
    }

    /// The same principal in another space.
    pub fn within(&self, space_id: &str) -> Self {
        Self { remote: Some((self.remote.clone().unwrap().0, space_id.into())), ..self.another() }
    }

    pub fn space_id(&self) -> String {
        self.id("space", json!({}))
    }

    pub fn grant(&self, to: &Fixture, role: Value) {
        self.ok("grant", json!({"principal_id": to.ok("me", json!({}))["principal_id"], "role": role}));
    }

    pub fn advance(&self, millis: i64) {
        self.clock.fetch_add(millis, Ordering::Relaxed);
    }

    pub fn restart(self) -> Self {
        self.another()
    }

    /// Beside the project, which is `app`, and the store, which is in `data`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.place.0.path().join(relative)
    }

    pub fn call(&self) -> Call<'_> {
        match &self.remote {
            Some((caller, space_id)) => self.engine.call_as(caller).to(Target::Existing(space_id.clone())),
            None => self.engine.call(Target::Project(Arc::clone(&self.project))),
        }
    }

    pub fn try_with_key(&self, operation: &str, input: Value, key: Option<&str>) -> Result<Value> {
        let request = Request {
            operation: operation.into(),
            input: input.as_object().cloned(),
            key: key.map(Into::into),
            ..Default::default()
        };
        self.call().request(request).map(|reply| reply.result)
    }

    #[track_caller]
    pub fn ok(&self, operation: &str, input: Value) -> Value {
        self.try_with_key(operation, input, None).unwrap()
    }

    /// The error's code.
    #[track_caller]
    pub fn fails(&self, operation: &str, input: Value) -> &'static str {
        self.try_with_key(operation, input, None).unwrap_err().code().as_str()
    }

    #[track_caller]
    pub fn id(&self, operation: &str, input: Value) -> String {
        self.ok(operation, input)["id"].as_str().unwrap().to_owned()
    }

    pub fn try_action(&self, action: &str, fields: Value, key: Option<&str>) -> Result<Value> {
        self.try_with_key("workflow", overlay(json!({ "action": action }), fields), key)
    }

    #[track_caller]
    pub fn act(&self, action: &str, fields: Value) -> Value {
        self.try_action(action, fields, None).unwrap()
    }

    #[track_caller]
    pub fn act_fails(&self, action: &str, fields: Value) -> &'static str {
        self.try_action(action, fields, None).unwrap_err().code().as_str()
    }

    /// Writes the record's next version.
    #[track_caller]
    pub fn revise(&self, id: &str, content: &str) {
        self.ok("revise", json!({"id": id, "expected_version": self.get(id)["version"], "content": content}));
    }

    pub fn note(&self, content: &str) -> String {
        self.id("remember", json!({"content": content}))
    }

    pub fn get(&self, id: &str) -> Value {
        self.ok("get", json!({"id": id}))
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path("app").join(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn add(&self, relative: &str) -> Value {
        self.ok("add", json!({"paths": [self.path("app").join(relative)]}))
    }

    pub fn add_lines(&self, name: &str, lines: impl IntoIterator<Item = Value>) -> Value {
        self.write(name, lines.into_iter().map(|line| format!("{line}\n")).collect::<String>());
        self.add(name)
    }

    /// The evidence under `relevance`, with other options laid over.
    #[track_caller]
    pub fn evidence(&self, task: &str, options: Value) -> Vec<Value> {
        let input = overlay(json!({"task": task, "selection": "relevance", "max_bytes": 65536}), options);
        self.ok("retrieve", input)["evidence"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn texts(&self, task: &str) -> Vec<String> {
        texts(&self.evidence(task, json!({})))
    }

    /// The files of the store that hold `text`.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let holds =
            |path: &PathBuf| std::fs::read(path).unwrap().windows(text.len()).any(|part| part == text.as_bytes());
        files_under(&self.path("data")).into_iter().filter(holds).collect()
    }
}

pub fn overlay(mut base: Value, top: Value) -> Value {
    base.as_object_mut().unwrap().extend(top.as_object().unwrap().clone());
    base
}

pub fn texts(evidence: &[Value]) -> Vec<String> {
    evidence.iter().map(|item| item.get("text").unwrap_or(&item["content"]).as_str().unwrap().to_owned()).collect()
}

/// One field of each item of a list.
pub fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub fn claim(subject: &str, predicate: &str, object: Value) -> Value {
    let content = format!("{subject} {predicate} {object}");
    let object = match object.as_str().filter(|id| id.contains(':')) {
        Some(id) => json!({"kind": "entity", "id": id}),
        None => json!({"kind": "literal", "value": object}),
    };
    json!({"content": content, "claim": {"subject": subject, "predicate": predicate, "object": object}})
}
