//! Topic keys.

use keepsake_model::{Error, Result, redact};
use keepsake_search::keywords;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::given;
use crate::core::context::Context;
use crate::core::operation::Perform;

/// Each family, with the other types and words that suggest it.
const FAMILIES: [(&str, &[&str]); 8] = [
    ("architecture", &["design", "adr", "refactor"]),
    ("bug", &["bugfix", "fix", "fixed", "incident", "hotfix", "crash", "regression"]),
    ("decision", &["decided", "chose", "tradeoff"]),
    ("pattern", &["convention", "guideline"]),
    ("config", &["setup", "infra", "infrastructure", "ci", "configuration"]),
    ("discovery", &["investigation", "found"]),
    ("learning", &["learn", "learned"]),
    ("session", &["session_summary"]),
];

fn family_of(word: &str) -> Option<&'static str> {
    let is_word = |known: &&str| known.eq_ignore_ascii_case(word);
    let (family, _) = FAMILIES.iter().find(|(family, synonyms)| is_word(family) || synonyms.iter().any(is_word))?;
    Some(family)
}

fn slug(text: &str) -> String {
    let text = text.to_lowercase();
    let slug =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    slug[..slug.len().min(100)].trim_end_matches('-').to_owned()
}

pub(super) fn suggest(kind: &str, title: &str, content: &str) -> String {
    let opening =
        keywords(&content[..content.floor_char_boundary(1000)]).into_iter().take(8).collect::<Vec<_>>().join(" ");
    let slug =
        [slug(title), slug(&opening)].into_iter().find(|slug| !slug.is_empty()).unwrap_or_else(|| "general".into());

    let own = Some(self::slug(kind)).filter(|kind| !["", "manual"].contains(&kind.as_str()));
    let family = family_of(kind).or_else(|| slug.split('-').find_map(family_of)).or(own.as_deref()).unwrap_or("topic");
    format!("{family}/{}", slug.strip_prefix(&format!("{family}-")).unwrap_or(&slug))
}

/// Suggests a topic_key for mem_save.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemSuggestTopicKey {
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Send this or content.
    title: Option<String>,
    content: Option<String>,
}

impl Perform for MemSuggestTopicKey {
    type Output = String;

    fn perform(mut self, _: &Context) -> Result<String> {
        if given(&self.title).or(given(&self.content)).is_none() {
            return Err(Error::invalid("send a title or content"));
        }
        for text in [&mut self.title, &mut self.content].into_iter().flatten() {
            redact::redact(text);
        }
        let kind = given(&self.kind).unwrap_or_default();
        let title = given(&self.title).unwrap_or_default();
        let content = given(&self.content).unwrap_or_default();
        Ok(format!("Suggested topic_key: {}", suggest(kind, title, content)))
    }
}
