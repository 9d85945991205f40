//! One proposal for each failure that the same remedy mended in several conversations.

use std::collections::{BTreeMap, HashSet};

use keepsake_model::rules::Lookup;
use keepsake_model::{Citation, FileState, Proposal, ProposalState, ProposedChange, Result, StoredSource, check, json};
use keepsake_store::{SpaceReader, SpaceWriter};

use super::super::Kept;
use super::super::propose::{INJECTED, submit};
use super::super::rules::{Mending, Remedy, ShellCommand, TOOL, is_injection, mendings};
use super::super::transcript::is_kept_in_project;
use super::SINGLE_FIX_REASON;
use crate::core::context::Context;
use crate::core::place::FileJudge;
use crate::memory::sources::Capture;

const KEY_PREFIX: &str = "fix:";
const MOST_CITED: usize = 5;
const MOST_SUSPECTS: usize = 10;

/// A proposal, with the sources that it is to cite.
pub(super) struct Fix {
    draft: Proposal,
    evidence: Vec<StoredSource>,
    /// Two of its conversations are not from files that anyone who can commit may have written.
    is_trusted: bool,
}

pub(super) struct FoundFixes {
    /// Those that have not been proposed, or that say something else than when they were.
    pub new: Vec<Fix>,
    keys: HashSet<String>,
}

impl FoundFixes {
    pub fn of(context: &Context, reader: &SpaceReader, waiting: &[Proposal]) -> Result<Self> {
        let mut conversations = Vec::new();
        for id in reader.sessions_with_failures()? {
            conversations.push((reader.actions_of(&id)?, id));
        }
        let mut by_identity = BTreeMap::<String, BTreeMap<&str, Mending>>::new();
        for (actions, id) in &conversations {
            for mending in mendings(actions) {
                by_identity.entry(mending.identity()).or_default().entry(id).or_insert(mending);
            }
        }
        let judge = FileJudge::new(context, reader);
        let mut found = Self { new: Vec::new(), keys: HashSet::new() };
        for (identity, times) in by_identity.iter().filter(|(_, times)| times.len() >= 2) {
            let key = format!("{KEY_PREFIX}{}", json::fingerprint(identity, 12));
            found.keys.insert(key.clone());
            let bare = Proposal { key: Some(key), ..Proposal::default() };
            let earlier = waiting.iter().find(|proposal| proposal.key == bare.key);
            if earlier.is_none() && (reader.knows_proposal(&bare)? || was_reviewed_singly(reader, times)?) {
                continue;
            }
            let Some(mut fix) = Fix::of(context, reader, &judge, times, bare)? else { continue };
            if let Some(earlier) = earlier {
                // A caller without the files cannot say what they hold.
                let has_new_words = judge.has_files() && earlier.changes != fix.draft.changes;
                if earlier.reason == fix.draft.reason && !has_new_words {
                    continue;
                }
                fix.draft.id.clone_from(&earlier.id);
            }
            found.new.push(fix);
        }
        Ok(found)
    }

    /// Whether it is a fix that the conversations no longer show.
    pub fn has_gone(&self, proposal: &Proposal) -> bool {
        proposal.key.as_ref().is_some_and(|key| key.starts_with(KEY_PREFIX) && !self.keys.contains(key))
    }
}

/// Whether the user has given a verdict on the first release's proposal for one of these.
fn was_reviewed_singly(reader: &SpaceReader, times: &BTreeMap<&str, Mending>) -> Result<bool> {
    for state in [ProposalState::Approved, ProposalState::Rejected] {
        for proposal in reader.proposals(Some(state), "", usize::MAX)? {
            let content = proposal.changes.first().and_then(|change| change.content.as_deref()).unwrap_or_default();
            let tells_of = |mending: &Mending| {
                content.contains(mending.error) && mending.lines[..2].iter().all(|line| content.contains(line))
            };
            if proposal.reason == SINGLE_FIX_REASON && times.values().any(tells_of) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn briefly(command: &ShellCommand) -> String {
    Some(command.to_string()).filter(|whole| whole.len() <= 30).unwrap_or_else(|| command.stem())
}

/// The title, and the sentence that quotes the remedy.
fn advice(Mending { command, remedy, .. }: &Mending) -> (String, String) {
    match remedy {
        Remedy::SetUp(steps) => {
            let stems: Vec<String> = steps.iter().map(briefly).collect();
            let steps: Vec<String> = steps.iter().map(|step| format!("`{step}`")).collect();
            let title = format!("When `{}` fails, run `{}`", command.stem(), stems.join(" && "));
            (title, format!("It passed after {}.", steps.join(" and then ")))
        }
        Remedy::Reworded { passed, rewording } => {
            let [removed, added] =
                [&rewording.removed, &rewording.added].map(|words| check::preview(&words.join(" "), 40));
            let stem = command.stem();
            let new_stem = passed.stem();
            let moved = new_stem.rsplit_once('/').filter(|(_, name)| stem.ends_with(name));
            let title = match (removed.as_str(), added.as_str()) {
                _ if let Some((folder, name)) = moved.filter(|_| new_stem != stem) => {
                    format!("`{name}` is in `{folder}`")
                }
                _ if new_stem.split(' ').zip(stem.split(' ')).any(|(new, old)| new != old) => {
                    format!("Run `{}`, not `{}`", briefly(passed), briefly(command))
                }
                ("", _) => format!("`{stem}` needs `{added}`"),
                (_, "") => format!("`{stem}` does not take `{removed}`"),
                _ => format!("`{stem}` takes `{added}`, not `{removed}`"),
            };
            (title, format!("It passed as `{passed}`."))
        }
    }
}

/// The commands and the error, as a turn of their conversation. None if the turn that they follow is gone.
fn evidence(context: &Context, reader: &SpaceReader, mending: &Mending) -> Result<Option<StoredSource>> {
    let Some(turn) = reader.source(&mending.failure.turn_id)? else { return Ok(None) };
    let mut text = format!("$ {}\n{}", mending.lines[0], mending.error);
    text.extend(mending.lines[1..].iter().map(|line| format!("\n$ {line}")));
    let capture = Capture {
        content: text.into(),
        session_id: turn.session_id,
        author: Some(TOOL.into()),
        time: mending.failure.time,
        reference: turn.reference,
        metadata: None,
    };
    let id = format!("{TOOL}-{}", json::fingerprint(&(&mending.failure.id, &mending.lines), 8));
    let source = StoredSource { id, file: turn.file, ..capture.into_source(context)? };
    Ok((!reader.was_forgotten(&source.id)?).then_some(source))
}

impl Fix {
    /// `times` has one mending for each conversation.
    fn of(
        context: &Context,
        reader: &SpaceReader,
        judge: &FileJudge,
        times: &BTreeMap<&str, Mending>,
        bare: Proposal,
    ) -> Result<Option<Self>> {
        // The shortest has the least that is particular to its conversation.
        let mut examples: Vec<&Mending> = times.values().collect();
        examples.sort_by_key(|mending| mending.lines.concat().len());
        let mut cited = Vec::new();
        for mending in examples.iter().take(MOST_CITED) {
            cited.extend(evidence(context, reader, mending)?);
        }
        let (Some(example), 2..) = (examples.first(), cited.len()) else { return Ok(None) };
        let (title, remedy) = advice(example);
        let count = times.len();
        let mut content =
            format!("`{}` failed in {count} conversations with: {}\n{remedy}", example.command, example.error);

        let suspects = examples.iter().flat_map(|mending| mending.suspects()).take(MOST_SUSPECTS).collect::<Vec<_>>();
        let mut file_pins = judge.instructions_holding(&suspects);
        let places: Vec<String> =
            file_pins.iter().map(|pin| format!("{}:{}", pin.path, pin.lines.map_or(1, |lines| lines.from))).collect();
        if !places.is_empty() {
            content +=
                &format!("\nThe instructions at {} give what failed, and may need correcting.", places.join(" and "));
        }
        // A file that git ignores can be named, but not judged.
        file_pins.retain(|pin| {
            judge.pins(std::slice::from_ref(pin), String::new).iter().all(|file| file.state == FileState::Current)
        });

        let mut trusted = 0;
        for id in times.keys() {
            let format = reader.visible_session(&context.principal, id)?.and_then(|session| session.learned_from);
            trusted += usize::from(!format.is_some_and(|format| is_kept_in_project(&format)));
        }
        let cite = |source: &StoredSource| Citation { source_id: source.id.clone(), ..Citation::default() };
        let draft = Proposal {
            kind: "fix".into(),
            reason: format!("The same remedy mended this failure in {count} conversations."),
            quarantine_reasons: Vec::from_iter(is_injection(&content).then(|| INJECTED.into())),
            changes: vec![ProposedChange {
                title: Some(Proposal::shortened(&title)),
                content: Some(content),
                file_pins,
                ..ProposedChange::default()
            }],
            citations: cited.iter().map(cite).collect(),
            ..bare
        };
        Ok(Some(Self { draft, evidence: cited, is_trusted: trusted >= 2 }))
    }

    /// One that has an id takes the place of the waiting proposal with that id.
    pub fn submit(
        self,
        context: &Context,
        writer: &mut SpaceWriter,
        approve: &[String],
        kept: &mut Kept,
    ) -> Result<()> {
        let is_update = !self.draft.id.is_empty();
        if !writer.withdraw_proposal(&self.draft.id)? && writer.knows_proposal(&self.draft)? {
            return Ok(());
        }
        for source in &self.evidence {
            // Its conversation may have been forgotten since it was read.
            if !writer.has_turns(source.session_id.as_deref().unwrap_or_default())? {
                return Ok(());
            }
        }
        for source in &self.evidence {
            if writer.source_state(&source.id)?.is_none() {
                writer.capture(source)?;
                kept.sources += 1;
            }
        }
        let proposal = submit(context, writer, self.draft, if self.is_trusted { approve } else { &[] })?;
        kept.note(proposal.filter(|proposal| !is_update || !proposal.is_waiting()));
        Ok(())
    }
}
