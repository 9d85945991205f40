//! From a suggestion to a proposal, if the conversation bears it out.

use keepsake_model::learning::MemoryOperation;
use keepsake_model::redact::redacted;
use keepsake_model::{Citation, Proposal, ProposedChange, bare_words};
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
pub const KINDS: [&str; 5] = [REASONS[0].0, REASONS[1].0, REASONS[2].0, REASONS[3].0, REASONS[4].0];
/// Only the user can say these.
pub(super) const PERSONAL_KINDS: [&str; 2] = ["preference", "fact"];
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
    /// It changes a note that rests on later words than it quotes.
    Overtaken,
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
            Self::QuoteNotFound => "the quotation is not in the conversation, or is too short",
            Self::UserNotQuoted => "a preference or a fact must quote the user",
            Self::UnknownTarget => "the note to change is not among those shown",
            Self::Overtaken => "the note to change rests on a later conversation",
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

#[derive(Default)]
pub struct Checked {
    pub drafts: Vec<Proposal>,
    /// The waiting proposals that these take the place of.
    pub replaced: Vec<String>,
    pub dropped: Vec<DropReason>,
    pub suggested: usize,
}

impl Checker<'_> {
    pub fn check_all(&self, suggestions: &[Suggestion]) -> Checked {
        let mut checked = Checked { suggested: suggestions.len(), ..Checked::default() };
        for suggestion in suggestions {
            let has_room = checked.drafts.len() < MOST_SUGGESTIONS;
            match if has_room { self.check(suggestion) } else { Err(DropReason::TooMany) } {
                Ok((draft, target)) => {
                    let waiting = target.and_then(|note| note.proposal_id.clone());
                    checked.replaced.extend(waiting.filter(|_| draft.quarantine_reasons.is_empty()));
                    // What was only proposed needs no retracting.
                    let has_work = |change: &ProposedChange| change.content.is_some() || change.target_id.is_some();
                    checked.drafts.extend(draft.changes.iter().any(has_work).then_some(draft));
                }
                Err(reason) => checked.dropped.push(reason),
            }
        }
        checked
    }

    fn check(&self, suggestion: &Suggestion) -> Result<(Proposal, Option<&ShownNote>), DropReason> {
        let Suggestion { operation, quotes, target_id, .. } = suggestion;
        let own_kind = suggestion.kind.trim().to_lowercase().replace([' ', '-'], "_");
        let content = suggestion.content.trim();
        let lacks_content = content.is_empty() && *operation != SuggestedOperation::Retract;
        if !KINDS.contains(&own_kind.as_str())
            || lacks_content
            || content.len() > CONTENT_BYTES
            || quotes.len() > MOST_QUOTES
        {
            return Err(DropReason::Invalid);
        }
        let found: Option<Vec<_>> = quotes.iter().map(|quote| find_quote(&self.turns, quote)).collect();
        let found = found.filter(|found| !found.is_empty()).ok_or(DropReason::QuoteNotFound)?;
        let is_target = |note: &&ShownNote| target_id.as_deref().map(str::trim) == Some(note.named_as());
        let target = match operation {
            SuggestedOperation::Add => None,
            _ => Some(self.notes.iter().find(is_target).ok_or(DropReason::UnknownTarget)?),
        };
        let users_words: Vec<&str> =
            found.iter().filter(|(turn, _)| turn.author == "user").map(|(_, words)| *words).collect();
        if users_words.is_empty() && (PERSONAL_KINDS.contains(&own_kind.as_str()) || target.is_some_and(is_personal)) {
            return Err(DropReason::UserNotQuoted);
        }
        if let Some(note) = target {
            if note.is_newer_than(found.iter().filter_map(|(turn, _)| turn.time).max()) {
                return Err(DropReason::Overtaken);
            }
            if *operation == SuggestedOperation::Update && bare_words(&note.text) == bare_words(content) {
                return Err(DropReason::AlreadyKnown);
            }
        }
        let TranscriptCursor { instructions, known, .. } = self.cursor;
        if users_words.is_empty() && target.is_none() && found.iter().all(|(_, words)| known.is_repeated_by(words)) {
            return Err(DropReason::RecalledInput);
        }

        let change = self.change(suggestion, content, target);
        // What a tool's output demands is the user's own only if the user says it too.
        let text = format!("{}\n{content}", change.title.as_deref().unwrap_or_default());
        let is_injected = is_injection(&text)
            || (instructions.is_passed_on_by(&text)
                && !users_words.iter().any(|words| instructions.is_repeated_by(words)));
        // A policy that approves decisions must not let one rewrite a fact.
        let kinds = [target.and_then(|note| note.kind.as_deref()), Some(&own_kind)];
        let known_kind = kinds.into_iter().find_map(|kind| REASONS.iter().find(|(name, _)| Some(*name) == kind));
        let (kind, reason) = known_kind.ok_or(DropReason::Invalid)?;
        let cite = |(turn, words): &(&Turn, &str)| Citation {
            source_id: turn.id.clone(),
            quote: (*words).to_owned(),
            reference: None,
        };
        let draft = Proposal {
            kind: (*kind).to_owned(),
            reason: change.reason.clone().unwrap_or_else(|| (*reason).to_owned()),
            changes: vec![change],
            citations: found.iter().map(cite).collect(),
            quarantine_reasons: Vec::from_iter(is_injected.then(|| INJECTED.into())),
            ..Proposal::default()
        };
        Ok((draft, target))
    }

    fn change(&self, suggestion: &Suggestion, content: &str, target: Option<&ShownNote>) -> ProposedChange {
        let Suggestion { operation, title, files, .. } = suggestion;
        let stored = target.filter(|note| note.version.is_some());
        let change = ProposedChange {
            target_id: stored.map(|note| note.id.clone()),
            target_version: stored.and_then(|note| note.version),
            ..ProposedChange::default()
        };
        if *operation == SuggestedOperation::Retract {
            let reason = (!content.is_empty()).then(|| content.to_owned());
            return ProposedChange { operation: MemoryOperation::Delete, reason, ..change };
        }
        // The old title may be as wrong as the old text.
        let title = title.as_deref().filter(|title| !title.trim().is_empty());
        let title = title.or(target.and_then(|note| note.title.as_ref()).map(|_| content));
        ProposedChange {
            operation: if stored.is_some() { MemoryOperation::Update } else { MemoryOperation::Add },
            // Cut short, a secret would no longer be recognised.
            title: title.map(|title| Proposal::shortened(&redacted(title))),
            content: Some(content.to_owned()),
            file_pins: self.tree.as_ref().map(|tree| pins_for(tree, self.words, files, content)).unwrap_or_default(),
            ..change
        }
    }
}

/// Agents call any note a fact, so that type alone does not make it the user's.
fn is_personal(note: &ShownNote) -> bool {
    match note.kind.as_deref() {
        Some("preference") => true,
        Some("fact") | None => note.text.to_lowercase().starts_with("the user"),
        Some(_) => false,
    }
}
