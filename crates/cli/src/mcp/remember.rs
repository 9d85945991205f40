//! `memory_remember`: saving a note, correcting one, or confirming that one still holds.

use keepsake_engine::internal::parse;
use keepsake_engine::{Call, Code, Error, Get, Got, Remembered, Request, Result};
use serde::Deserialize;

use super::{Answer, Arguments};
use crate::brief::note::describe;
use crate::notes::shared_as;
use crate::reaffirm::{Reaffirmed, Reaffirming};

const IF_SIMILAR: &str = "If this replaces a similar note, repeat the call with corrects and that note's id.";

pub fn answer(call: &Call, mut arguments: Arguments) -> Result<Answer> {
    if arguments.contains_key("quote") {
        return Err(Error::new(Code::LocalOnly, "a server cannot read your transcript to check the quotation")
            .with_next("Leave out quote, or send the messages to learn_transcript with your suggestions."));
    }
    if let Some(id) = arguments.shift_remove("reaffirm") {
        return reaffirm(call, &parse::<String>(id).map_err(|error| error.at("reaffirm"))?, arguments);
    }
    // A document is corrected by giving it new words, and pinning it again.
    if let Some(id) = arguments.get("corrects").and_then(|id| id.as_str()).filter(|id| id.starts_with("doc:"))
        && let Ok(Got::Source(_)) = call.run(Get { id: id.to_owned(), ..Get::default() })
    {
        return Err(Error::invalid(format!("{id} is a document"))
            .with_next("Give its id as reaffirm, with its new body as content."));
    }
    if arguments.contains_key("unpin") {
        return Err(Error::invalid("unpin goes with reaffirm").with_next("Give the note's id as reaffirm."));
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
    if saved.receipt.version.is_some_and(|version| version > 1)
        && let Some(document) = shared_as(call, &saved.receipt.id).filter(|document| document.is_note_changed)
    {
        let advice = format!(
            "The team's copy, {}, is as it was. To correct it, give that id as reaffirm, with content.",
            document.id
        );
        text += &format!("\n{advice}\n");
        reply.result["shared"] = advice.into();
    }
    Ok(Answer::new(text, reply))
}

#[derive(Deserialize)]
struct Reaffirmation {
    content: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    unpin: Vec<String>,
}

fn reaffirm(call: &Call, id: &str, mut arguments: Arguments) -> Result<Answer> {
    let Reaffirmation { content, files, unpin } = parse(arguments.clone().into())?;
    let got = call.run(Get { id: id.to_owned(), ..Get::default() })?;
    // Other words, with no code to pin again, make it a correction.
    if let Got::Record(note) = &got
        && note.record.file_pins.is_empty()
        && content.as_ref().is_some_and(|words| *words != note.record.content)
        && note.shared_as.is_none()
    {
        arguments.insert("corrects".into(), note.record.id.as_str().into());
        return answer(call, arguments);
    }
    let Reaffirmed { mut reply, text } = Reaffirming { id: id.to_owned(), content, files, unpin }.run(call, got)?;
    // A host may show the agent only this form.
    reply.result = serde_json::json!({
        "id": reply.result.get("id").unwrap_or(&id.into()),
        "version": reply.result.get("version"),
        "text": text,
    });
    Ok(Answer::new(text, reply))
}
