//! A question that the user's own history answers, to show at the end of `setup`.

use keepsake_engine::internal::{content_terms, preview};
use keepsake_engine::{Evidence, ItemKind, List, Retrieval, Retrieve, Sessions, Spaces};

use crate::app::App;
use crate::brief::{self, Reader, RetrievalBrief};
use crate::output::shell_word;

const OPENINGS: [&str; 6] = ["why", "how", "what", "where", "which", "when"];
/// With one of these, a question leans on what was said before it.
const POINTERS: [&str; 12] =
    ["this", "that", "it", "its", "these", "those", "they", "them", "here", "there", "you", "now"];
const MOST_TRIED: usize = 20;
const SHOWN_BYTES: usize = 1100;

pub struct FirstQuestion {
    pub words: String,
    /// Those that reach its space.
    flags: String,
    answer: Retrieval,
}

fn stands_alone(question: &str) -> bool {
    let plain = question.to_lowercase();
    let words: Vec<&str> = plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    question.find(['?', '`', '"', '\'', '/']) == Some(question.len().saturating_sub(1))
        && question.ends_with('?')
        && words.first().is_some_and(|word| OPENINGS.contains(word))
        && !words.iter().any(|word| POINTERS.contains(word))
        && content_terms(question).len() >= 3
}

impl FirstQuestion {
    /// From this project's history, or else from that of the project with the most.
    pub fn find(app: &App) -> Option<Self> {
        Self::in_space(app, None).or_else(|| {
            let spaces = app.run(Spaces { counts: true }).ok()?.spaces;
            Self::in_space(app, Some(spaces.into_iter().max_by_key(|space| space.sources)?.space.id))
        })
    }

    /// One that the user really asked, or else one about a recent conversation's subject.
    fn in_space(app: &App, space: Option<String>) -> Option<Self> {
        let turns =
            List { kind: Some(ItemKind::Source), author: Some("user".into()), limit: Some(1000), ..List::default() };
        let turns = app.run_in(space.clone(), turns).ok()?.results.into_iter();
        let asked =
            turns.filter(|turn| stands_alone(&turn.preview)).filter_map(|turn| Some((turn.preview, turn.session_id?)));
        let conversations = app.run_in(space.clone(), Sessions::default()).ok()?.sessions.into_iter();
        let about = conversations.filter(|conversation| conversation.turns > 0).filter_map(|conversation| {
            let title = preview(conversation.title.as_deref()?, 100);
            let question = if title.ends_with('?') {
                title
            } else {
                format!("What came of: {}?", title.trim_end_matches(['.', '…']))
            };
            Some((question, conversation.session.id))
        });
        asked.take(MOST_TRIED).chain(about).find_map(|(words, session)| {
            let request = Retrieve { max_bytes: Some(SHOWN_BYTES), max_results: Some(2), ..Retrieve::relevant(&words) };
            let answer = app.run_in(space.clone(), brief::request(request)).ok()?;
            let Evidence::Source(best) = answer.observed_candidates.as_ref()?.first()? else { return None };
            if best.range.session_id != Some(session) {
                return None;
            }
            let elsewhere =
                space.as_ref().map(|_| format!(" --space {}", shell_word(&answer.diagnostics.searched.space)));
            Some(Self { words, flags: elsewhere.unwrap_or_default() + &app.flags(), answer })
        })
    }

    pub fn to_text(&self) -> String {
        let Self { words, flags, answer } = self;
        let evidence = RetrievalBrief::new(answer, &Reader::Person(flags.clone())).to_text();
        format!(
            "Your history already answers questions, such as:\n  keepsake retrieve {}{flags}\n\n{evidence}",
            shell_word(words)
        )
    }
}
