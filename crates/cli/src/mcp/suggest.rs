//! `memory_remember` with a quotation: a suggestion from the agent's own conversation, which waits for review.

use std::path::PathBuf;
use std::time::Duration;

use keepsake_engine::internal::{json, parse};
use keepsake_engine::{
    Code, DropReason, Error, LearnSuggest, LearnedTranscript, Result, SuggestedOperation, Suggestion,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::{MemoryTool, REMEMBER, in_space};
use super::{Answer, Arguments};
use crate::app::App;
use crate::environment::machine;

/// Hosts write their transcripts in batches, so the last words may not be there yet.
const WRITING_DELAY: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
struct Quoted {
    quote: String,
    #[serde(default, rename = "type")]
    kind: String,
    title: Option<String>,
    content: Option<String>,
    corrects: Option<String>,
    #[serde(default)]
    files: Vec<String>,
}

pub fn is_asked(tool: &MemoryTool, arguments: &Arguments) -> bool {
    let quote = arguments.get("quote").filter(|quote| !quote.is_null());
    tool.name == REMEMBER && quote.is_some_and(|quote| quote.as_str().is_none_or(|words| !words.trim().is_empty()))
}

fn why_dropped(learned: &LearnedTranscript) -> Option<DropReason> {
    learned.distilled.as_ref()?.dropped.first().copied()
}

/// `transcript` is that of the conversation, if a hook has named it.
pub fn answer(app: &App, transcript: Option<PathBuf>, mut arguments: Arguments) -> Result<Answer> {
    arguments.retain(|_, value| !value.is_null() && *value != Value::Bool(false));
    let call = in_space(app.call().trusting_name(), &mut arguments)?;
    let others = ["key", "global", "source_ids", "depends_on", "reaffirm", "unpin"];
    if let Some(name) = others.iter().find(|name| arguments.contains_key(**name)) {
        return Err(Error::invalid(format!("{name} cannot go with quote"))
            .with_next(format!("Leave out {name} to have the note reviewed, or quote to save it at once.")));
    }
    let Quoted { quote, kind, title, content, corrects, files } = parse(arguments.into())?;
    let operation = match (&corrects, &content) {
        (None, _) => SuggestedOperation::Add,
        (Some(_), Some(_)) => SuggestedOperation::Update,
        (Some(_), None) => SuggestedOperation::Retract,
    };
    let content = content.unwrap_or_default();
    let suggestion = Suggestion { kind, operation, target_id: corrects, title, content, quotes: vec![quote], files };
    let approve = app.globals.config()?.learn.approve;
    let suggest = || {
        let (suggestions, paths) = (vec![suggestion.clone()], Vec::from_iter(transcript.clone()));
        call.run(LearnSuggest { suggestions, paths, approve: approve.clone(), machine: machine() })
    };
    let learned = match suggest() {
        Ok(learned) if why_dropped(&learned) != Some(DropReason::QuoteNotFound) => learned,
        _ => {
            std::thread::sleep(WRITING_DELAY);
            suggest()?
        }
    };
    let (kept, dropped) = (&learned.kept, why_dropped(&learned));
    let (state, id, text) = match (dropped, kept.approved.first(), kept.quarantined.first(), kept.proposed.first()) {
        (_, Some(id), ..) => {
            ("approved", Some(id), "The quotation was found, and the user's policy has approved the note.")
        }
        (_, _, Some(id), _) => {
            ("quarantined", Some(id), "It holds a secret or repeats a tool's instruction, so it waits in quarantine.")
        }
        (.., Some(id)) => {
            ("proposed", Some(id), "The quotation was found. The note waits for the user, who runs `keepsake review`.")
        }
        (None | Some(DropReason::AlreadyKnown), ..) => {
            ("known", None, "A note or an earlier proposal already says this.")
        }
        (Some(reason), ..) => {
            return Err(Error::new(Code::InvalidEvidence, format!("nothing was stored: {}", reason.explanation()))
                .with_next("Correct that, and quote a sentence that you or the user wrote, letter for letter."));
        }
    };
    let result = json!({"proposal_id": id, "state": state, "next": text});
    let structured = json!({"ok": true, "space_id": json::value(&Some(&kept.space_id).filter(|id| !id.is_empty())), "result": result});
    Ok(Answer { text: format!("{text}\n"), structured: Some(structured), given: None })
}
