//! What a model is asked, and the shape of its reply.

use keepsake_model::{Result, json, with_plain_line_ends};
use serde_json::{Value, json};

use super::background::Background;
use super::checks::{KINDS, MOST_SUGGESTIONS, Suggestion};
use super::parts::{Excerpt, Part};
use crate::core::distiller::Distiller;
use crate::support::chat::{malformed, object_with};
use crate::support::parse::parse;
use crate::support::paths::is_absolute;

const INSTRUCTIONS: &str = include_str!("instructions.txt");
/// Transcripts that start with it are on users' disks, so it is fixed.
const OPENING: &str = "Keepsake asks you to distil a finished conversation.";
const CLOSING: &str = "That was the data. Now reply with the one JSON object, {\"suggestions\": [...]}.";
const MOST_FILES: usize = 40;

/// Whether it is our request to a host that was run as a model. The host may have put quotes around it.
pub fn is_own_prompt(words: &str) -> bool {
    words.trim_start_matches(['"', '\'', ' ', '\n']).starts_with(OPENING)
}

pub fn prompt_for<'a>(part: &Part, background: &Background, edited: impl Iterator<Item = &'a String>) -> String {
    let turn = |excerpt: &Excerpt| json!({"author": excerpt.turn.author, "text": excerpt.text});
    let last_said = part.excerpts.iter().filter_map(|excerpt| excerpt.turn.time).max();
    let notes = background.notes.iter().map(|note| {
        let mut shown = json!({"id": note.id, "title": note.title, "text": note.text});
        if note.is_newer_than(last_said) {
            shown["is_newer_than_this_conversation"] = true.into();
        }
        shown
    });
    let data = json!({
        "notes": notes.collect::<Vec<_>>(),
        "waiting": background.waiting,
        "edited_files": edited.filter(|path| !is_absolute(path)).take(MOST_FILES).collect::<Vec<_>>(),
        "earlier": part.earlier.iter().map(turn).collect::<Vec<_>>(),
        "turns": part.excerpts.iter().map(turn).collect::<Vec<_>>(),
    });
    // Git may have given the file other line ends.
    let instructions = with_plain_line_ends(INSTRUCTIONS);
    // A host that is run as a model would send the file that `@PATH` names, and the skill that `$NAME` does.
    let data = json::compact(&data).replace('@', r"\u0040").replace('$', r"\u0024");
    format!("{instructions}\n{}\n\n{CLOSING}\n", data.replace("{\"author\":", "\n{\"author\":"))
}

fn reply_schema() -> Value {
    let text = json!({"type": "string"});
    let texts = |least: usize| json!({"type": "array", "items": text, "minItems": least, "maxItems": 3});
    let suggestion = json!({
        "type": "object",
        "properties": {
            "quotes": texts(1),
            "kind": {"type": "string", "enum": KINDS},
            "operation": {"type": "string", "enum": ["add", "update", "retract"]},
            "title": text,
            "content": text,
            "target_id": text,
            "files": texts(0),
        },
        "required": ["quotes", "kind", "operation", "title", "content"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {"suggestions": {"type": "array", "items": suggestion, "maxItems": MOST_SUGGESTIONS}},
        "required": ["suggestions"],
        "additionalProperties": false,
    })
}

pub fn ask(distiller: &Distiller, prompt: &str) -> Result<Vec<Suggestion>> {
    let mut list = object_with("suggestions", &(distiller.ask)(prompt, &reply_schema())?)?["suggestions"].take();
    // Models write null for a field that they have no use for.
    for fields in list.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        fields.retain(|_, value| !value.is_null());
    }
    parse(list).map_err(|error| malformed(format!("the model's suggestions cannot be read: {}", error.message())))
}
