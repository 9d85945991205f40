//! Writes a conversation as Claude Code records it.

use serde_json::{Value, json};

/// Friday 1 March 2024, at 10:00 UTC.
pub const FRIDAY: i64 = 1_709_287_200_000;
pub const DAY: i64 = 86_400_000;

pub struct Talk {
    pub id: String,
    pub folder: String,
    /// Each record is a second after the last.
    pub time: i64,
    pub records: Vec<Value>,
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// An export without sessions and actions, whose cursors have read to their transcripts' ends by other rules.
pub fn as_the_first_release_stored(export: &str) -> String {
    let mut records: Vec<Value> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    records.retain(|line| ["session", "action", "end"].iter().all(|kind| line.get(kind).is_none()));
    for checkpoint in records.iter_mut().filter_map(|line| line.get_mut("checkpoint")) {
        checkpoint["data"] = json!({"mark": checkpoint["data"]["mark"]});
    }
    records.push(json!({"end": {"lines": records.len()}}));
    lines(&records)
}

impl Talk {
    pub fn new(id: &str, folder: impl AsRef<std::path::Path>) -> Self {
        Self { id: id.into(), folder: folder.as_ref().display().to_string(), time: FRIDAY, records: Vec::new() }
    }

    pub fn at(&mut self, time: i64) -> &mut Self {
        self.time = time;
        self
    }

    pub fn record(&mut self, mut record: Value) -> &mut Self {
        self.time += 1000;
        record["uuid"] = format!("{}-{}", self.id, self.records.len()).into();
        record["sessionId"] = self.id.as_str().into();
        record["cwd"] = self.folder.as_str().into();
        record["gitBranch"] = "work".into();
        record["timestamp"] = jiff::Timestamp::from_millisecond(self.time).unwrap().to_string().into();
        self.records.push(record);
        self
    }

    pub fn say(&mut self, role: &str, content: Value) -> &mut Self {
        self.record(json!({"type": role, "message": {"role": role, "content": content}}))
    }

    pub fn user(&mut self, words: &str) -> &mut Self {
        self.say("user", words.into())
    }

    pub fn agent(&mut self, words: &str) -> &mut Self {
        self.say("assistant", json!([{"type": "text", "text": words}]))
    }

    pub fn tool(&mut self, name: &str, input: Value, output: &str, ok: bool) -> &mut Self {
        let id = format!("toolu_{:0>20}{}", self.id, self.records.len());
        self.say("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]));
        self.say("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": !ok}]))
    }

    pub fn edit(&mut self, path: &str, added: &str) -> &mut Self {
        let path = if path.starts_with('/') { path.into() } else { format!("{}/{path}", self.folder) };
        self.tool("Edit", json!({"file_path": path, "old_string": "", "new_string": added}), "Updated.", true)
    }

    pub fn run(&mut self, command: &str, output: &str, ok: bool) -> &mut Self {
        self.tool("Bash", json!({ "command": command }), output, ok)
    }

    pub fn commit(&mut self, hash: &str, subject: &str) -> &mut Self {
        self.run("git commit -a", &format!("[work {hash}] {subject}\n 1 file changed"), true)
    }

    pub fn text(&self) -> String {
        lines(&self.records)
    }
}
