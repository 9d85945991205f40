//! Codex runs a hook only while it is as it was when the user trusted it.

use keepsake_engine::internal::json;
use serde_json::{Value, json};

use super::{NAME, OwnHook};

/// `state` is the table in which Codex keeps the user's answers. With no hooks of its own, Keepsake's are the plugin's.
pub(super) fn is_trusted(hooks: &[OwnHook], state: &Value) -> bool {
    let answers = || state.as_object().into_iter().flatten().filter(|(_, answer)| answer["enabled"] != false);
    if hooks.is_empty() {
        return answers().any(|(key, _)| key.split('@').next() == Some(NAME));
    }
    hooks.iter().all(|OwnHook { event, place: (group, index), entry }| {
        let event = snake_case(event);
        let place = format!("hooks.json:{event}:{group}:{index}");
        answers().any(|(key, answer)| {
            key.ends_with(&place) && expected_hash(&event, entry).is_none_or(|hash| answer["trusted_hash"] == hash)
        })
    })
}

/// None for an entry to which the user has added, since what Codex makes of other fields is not known.
fn expected_hash(event: &str, entry: &Value) -> Option<String> {
    let mut entry = entry.as_object().filter(|fields| fields.len() == 3 && fields.contains_key("timeout"))?.clone();
    entry.insert("async".into(), false.into());
    let hash = json::canonical_hash(&json!({"event_name": event, "hooks": [entry]}));
    Some(format!("sha256:{}", hash.map(|byte| format!("{byte:02x}")).concat()))
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
