//! `memory_remember`: saving a note, correcting one, or confirming that one still holds.

use keepsake_engine::internal::{json, parse};
use keepsake_engine::{Call, Code, Error, Remembered, Request, Result};
use serde_json::Value;

use super::{Answer, Arguments};
use crate::brief::details::places;
use crate::brief::note::describe;
use crate::notes::{current, reaffirmation};

const IF_SIMILAR: &str = "If this replaces a similar note, repeat the call with corrects and that note's id.";

pub fn answer(call: &Call, mut arguments: Arguments) -> Result<Answer> {
    if arguments.contains_key("quote") {
        return Err(Error::new(Code::LocalOnly, "a server cannot read your transcript to check the quotation")
            .with_next("Leave out quote, or send the messages to learn_transcript with your suggestions."));
    }
    if let Some(id) = arguments.shift_remove("reaffirm") {
        return reaffirm(call, &parse::<String>(id).map_err(|error| error.at("reaffirm"))?, arguments);
    }
    if !arguments.contains_key("content") {
        return Err(Error::invalid("content is missing").with_next("Give the note's text, or a note's id as reaffirm."));
    }
    arguments.insert("reuse".into(), true.into());
    arguments.insert("find_similar".into(), true.into());
    let mut reply =
        call.request(Request { operation: "remember".into(), input: Some(arguments), ..Request::default() })?;
    let saved: Remembered = parse(reply.result.clone())?;
    let mut text = describe(&saved);
    if !saved.similar.is_empty() {
        reply.result["next"] = IF_SIMILAR.into();
        text += IF_SIMILAR;
    }
    Ok(Answer::new(text, reply))
}

fn reaffirm(call: &Call, id: &str, mut arguments: Arguments) -> Result<Answer> {
    let note = current(call, id)?;
    // Other words or other files make it a correction.
    if arguments.contains_key("files") || arguments.get("content").is_some_and(|words| *words != note.content) {
        arguments.entry("content").or_insert(note.content.into());
        arguments.insert("corrects".into(), note.id.into());
        return answer(call, arguments);
    }
    let input = json::value(&reaffirmation(call, &note)?).as_object().cloned();
    let mut reply = call.request(Request { operation: "reaffirm".into(), input, ..Request::default() })?;
    let mut text = format!("Reaffirmed {}. It is current, at version {}.\n", note.id, note.version + 1);
    let pins = places(&current(call, &note.id)?.file_pins);
    if !pins.is_empty() {
        text += &format!("It is pinned to {pins}.\n");
        reply.result["pinned_to"] = Value::String(pins);
    }
    Ok(Answer::new(text, reply))
}
