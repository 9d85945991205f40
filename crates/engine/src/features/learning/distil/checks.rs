//! From a suggestion to a proposal, if the conversation bears it out.

use keepsake_model::learning::MemoryOperation;
use keepsake_model::redact::redacted;
use keepsake_model::{Citation, Proposal, ProposedChange};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::super::Turn;
use super::super::cursor::TranscriptCursor;
use super::super::propose::INJECTED;
use super::super::rules::is_injection;
use super::pins::pins_for;
use super::quotes::find_quote;
use super::{ShownNote, Words};
use crate::core::place::Worktree;

/// Each with the reason that its proposals give.
const REASONS: [(&str, &str); 5] = [
    ("decision", "A decision that the conversation reached."),
    ("cause", "A cause that the conversation found."),
    ("preference", "A preference that the user stated."),
    ("dead_end", "An approach that the conversation gave up."),
    ("fact", "A fact that the user gave."),
];
pub(super) const KINDS: [&str; 5] = [REASONS[0].0, REASONS[1].0, REASONS[2].0, REASONS[3].0, REASONS[4].0];
/// Only the user can say these.
const PERSONAL_KINDS: [&str; 2] = ["preference", "fact"];
/// From one part of a conversation.
pub(super) const MOST_SUGGESTIONS: usize = 5;
const MOST_QUOTES: usize = 8;
const CONTENT_BYTES: usize = 4000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuggestedOperation {
    #[default]
    Add,
    Update,
    Retract,
}

/// Something worth keeping from a conversation, with the words that prove it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["kind", "quotes"]))]
pub struct Suggestion {
    /// `decision`, `cause`, `preference`, `dead_end`, or `fact`, which is about the user.
    pub kind: String,
    pub operation: SuggestedOperation,
    /// The note to update or retract.
    pub target_id: Option<String>,
    pub title: Option<String>,
    /// Up to 4,000 bytes. For a retraction, its reason.
    pub content: String,
    /// Up to 8, each from one turn. A preference or a fact must quote the user.
    pub quotes: Vec<String>,
    /// Paths of the files that it is about. Without `:FROM-TO`, the lines that the conversation wrote there are pinned.
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DropReason {
    QuoteNotFound,
    UserNotQuoted,
    /// It changes a note that was not shown.
    UnknownTarget,
    /// It quotes only the assistant's echo of what memory supplied.
    RecalledInput,
    /// A note or an earlier proposal says the same.
    AlreadyKnown,
    /// It has another kind, no content or too much.
    Invalid,
    TooMany,
}

impl DropReason {
    /// As a clause.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::QuoteNotFound => "the quotation is not in the conversation",
            Self::UserNotQuoted => "a preference or a fact must quote the user",
            Self::UnknownTarget => "the note to change is not among those shown",
            Self::RecalledInput => "it only repeats what memory supplied",
            Self::AlreadyKnown => "a note or an earlier proposal says the same",
            Self::Invalid => "it needs content, and one of the kinds decision, cause, preference, dead_end and fact",
            Self::TooMany => "there were more than 5",
        }
    }
}

pub struct Checker<'a> {
    pub words: &'a Words,
    /// Those that may be quoted.
    pub turns: Vec<&'a Turn>,
    pub notes: &'a [ShownNote],
    pub cursor: &'a TranscriptCursor,
    pub tree: Option<Worktree<'a>>,
}

impl Checker<'_> {
    pub fn check_all(&self, suggestions: &[Suggestion]) -> (Vec<Proposal>, Vec<DropReason>) {
        let (mut drafts, mut dropped) = (Vec::new(), Vec::new());
        for suggestion in suggestions {
            match if drafts.len() < MOST_SUGGESTIONS { self.check(suggestion) } else { Err(DropReason::TooMany) } {
                Ok(draft) => drafts.push(draft),
                Err(reason) => dropped.push(reason),
            }
        }
        (drafts, dropped)
    }

    fn check(&self, suggestion: &Suggestion) -> Result<Proposal, DropReason> {
        let Suggestion { operation, quotes, .. } = suggestion;
        let kind = suggestion.kind.trim().to_lowercase().replace([' ', '-'], "_");
        let (_, reason) = REASONS.iter().find(|(name, _)| *name == kind).ok_or(DropReason::Invalid)?;
        let content = suggestion.content.trim();
        let lacks_content = content.is_empty() && *operation != SuggestedOperation::Retract;
        if lacks_content || content.len() > CONTENT_BYTES || quotes.len() > MOST_QUOTES {
            return Err(DropReason::Invalid);
        }
        let found: Option<Vec<_>> = quotes.iter().map(|quote| find_quote(&self.turns, quote)).collect();
        let found = found.filter(|found| !found.is_empty()).ok_or(DropReason::QuoteNotFound)?;
        let users_words: Vec<&str> =
            found.iter().filter(|(turn, _)| turn.author == "user").map(|(_, words)| *words).collect();
        let change = self.change(suggestion, content)?;
        let target = self.notes.iter().find(|note| Some(&note.id) == change.target_id.as_ref());
        let is_personal = PERSONAL_KINDS.contains(&kind.as_str())
            || target.is_some_and(|note| note.kind.as_deref() == Some(PERSONAL_KINDS[0]));
        if is_personal && users_words.is_empty() {
            return Err(DropReason::UserNotQuoted);
        }
        let TranscriptCursor { instructions, known, .. } = self.cursor;
        if users_words.is_empty() && target.is_none() && found.iter().all(|(_, words)| known.is_repeated_by(words)) {
            return Err(DropReason::RecalledInput);
        }
        // What a tool's output demands is the user's own only if the user says it too.
        let text = format!("{}\n{content}", change.title.as_deref().unwrap_or_default());
        let is_injected = is_injection(&text)
            || (instructions.is_passed_on_by(&text)
                && !users_words.iter().any(|words| instructions.is_repeated_by(words)));
        let cite = |(turn, words): &(&Turn, &str)| Citation {
            source_id: turn.id.clone(),
            quote: (*words).to_owned(),
            reference: None,
        };
        Ok(Proposal {
            kind,
            reason: change.reason.clone().unwrap_or_else(|| (*reason).to_owned()),
            changes: vec![change],
            citations: found.iter().map(cite).collect(),
            quarantine_reasons: Vec::from_iter(is_injected.then(|| INJECTED.into())),
            ..Proposal::default()
        })
    }

    fn change(&self, suggestion: &Suggestion, content: &str) -> Result<ProposedChange, DropReason> {
        let Suggestion { operation, target_id, title, files, .. } = suggestion;
        let mut change = ProposedChange::default();
        if *operation != SuggestedOperation::Add {
            let named = self.notes.iter().find(|note| target_id.as_deref().map(str::trim) == Some(note.named_as()));
            let target = named.ok_or(DropReason::UnknownTarget)?;
            change.target_id = Some(target.id.clone());
            change.target_version = Some(target.version);
            // The old title may be as wrong as the old text.
            change.title = target.title.as_ref().map(|_| Proposal::shortened(&redacted(content)));
        }
        if *operation == SuggestedOperation::Retract {
            let reason = (!content.is_empty()).then(|| content.to_owned());
            return Ok(ProposedChange { operation: MemoryOperation::Delete, title: None, reason, ..change });
        }
        let title = title.as_deref().filter(|title| !title.trim().is_empty());
        Ok(ProposedChange {
            operation: if change.target_id.is_some() { MemoryOperation::Update } else { MemoryOperation::Add },
            // Cut short, a secret would no longer be recognised.
            title: title.map(|title| Proposal::shortened(&redacted(title))).or(change.title),
            content: Some(content.to_owned()),
            file_pins: self.tree.as_ref().map(|tree| pins_for(tree, self.words, files, content)).unwrap_or_default(),
            ..change
        })
    }
}
