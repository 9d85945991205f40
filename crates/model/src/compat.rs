//! Names and rules that come from Marina and Engram. Their clients read them and stores hold them, so none may change.

use crate::{Audience, json};

/// The values of `schema` fields, and the like, in Marina's replies and stored records.
pub mod schema {
    pub const SERVICE: &str = "marina.memory.v1";
    pub const RETRIEVAL: &str = "marina.memory.retrieval.v1";
    pub const FEDERATED_RETRIEVAL: &str = "marina.memory.federated-retrieval.v1";
    pub const SELECTION: &str = "marina-evidence-selection-v1";
    pub const PLAN: &str = "marina.memory.plan.v1";
    pub const BUNDLE: &str = "marina.memory.bundle.v2";
    pub const SNAPSHOT: &str = "marina.memory.bundle.v1";
    pub const ASSISTANCE_REQUEST: &str = "marina.memory.assistance.request.v1";
    pub const WORKFLOW_GUIDE: &str = "marina.memory.workflow-guide.v1";
    pub const RECIPE: &str = "marina.memory.policy.v1";
    pub const OBSERVATION: &str = "marina.memory.observation.v1";
    pub const EPISODE: &str = "marina.experience.episode.v1";
    pub const OUTCOME: &str = "marina.experience.outcome.v1";
    pub const COMPARISON: &str = "marina.experience.comparison.v1";
}

/// Starts the name of a journal, which ends in its corpus's id.
pub const JOURNAL_PREFIX: &str = "marina.tasks:";

/// The subjects of the records that hold a task, and a recipe.
pub const TASK_SUBJECT: &str = "marina:task";
pub const RECIPE_SUBJECT: &str = "marina:retrieval-policy";

/// The file in which a project asks for a name, as path components.
pub const PROJECT_CONFIG: [&str; 2] = [".engram", "config.json"];

const TOPIC_KEY_BYTES: usize = 120;

/// Lower case, with dashes for spaces. One that is too long ends in a hash of itself, so that two never meet.
pub fn topic_key(typed: &str) -> String {
    let key = typed.to_lowercase().split_whitespace().collect::<Vec<_>>().join("-");
    if key.len() <= TOPIC_KEY_BYTES {
        return key;
    }
    let start = &key[..key.floor_char_boundary(TOPIC_KEY_BYTES - 9)];
    format!("{start}~{}", json::fingerprint(&key, 4))
}

/// What Engram's `scope` means. Any other word means the project.
pub fn audience(scope: Option<&str>) -> Option<Audience> {
    serde_json::from_value(scope?.trim().to_lowercase().into()).ok()
}
