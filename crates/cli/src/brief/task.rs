//! A task as people and agents read it. Each interface adds its own next step.

use keepsake_engine::internal::{json, preview};
use keepsake_engine::{Handle, PremiseState, Ran, Reference, Resumed, TaskPremise};

use super::changes::changes;
use super::details::to_check;
use super::{Reader, RetrievalBrief, quoted};
use crate::output::{count, joined, json_name};

/// Before a task's id, it keeps `memory_read` from taking that for a note's key.
pub const READ_PREFIX: &str = "task:";

/// For all of a task's premises together.
const DIFF_BYTES: usize = 4000;

pub fn handle(handle: &Handle) -> String {
    let mut text = format!(
        "Task {} is {}, at version {}.\n",
        preview(&handle.task_id, 100),
        json_name(&handle.status),
        handle.version
    );
    text += &format!("Goal:\n{}", quoted(&handle.goal));
    if let Some((saved, advice)) = handle.next_actions.split_first() {
        text += &format!("Saved next step:\n{}", quoted(saved));
        for line in advice {
            text += &format!("{line}\n");
        }
    }
    text
}

pub fn ran(ran: &Ran, reader: &Reader) -> String {
    // Only what was selected became a premise, so only that is shown.
    let mut selected = ran.retrieval.retrieval.clone();
    selected.observed_candidates = None;
    format!("{}\n{}", handle(&ran.handle), RetrievalBrief::new(&selected, reader).to_text())
}

pub fn resumed(resumed: &Resumed, reader: &Reader) -> String {
    let mut text = handle(&resumed.handle);
    if let Some(error) = &resumed.episode.error {
        text += &format!("Its last run failed with {}: {}\n", preview(&error.code, 40), preview(&error.message, 300));
    }
    let with_diffs =
        resumed.premises.iter().filter(|premise| premise.file_premises.iter().any(|file| file.diff.is_some()));
    let diff_bytes = DIFF_BYTES / with_diffs.count().max(1);
    let outdated: Vec<String> =
        resumed.premises.iter().filter_map(|premise| out_of_date(premise, diff_bytes)).collect();
    text += &match (resumed.premises.len(), outdated.len()) {
        (0, _) => "It has no premises.\n".to_owned(),
        (all, 0) => format!("Premises: {all}, all current.\n"),
        (all, some) => format!("Out of date, {some} of {}:\n{}", count(all, "premise"), outdated.concat()),
    };
    if let Some(checkpoint) = &resumed.resident_checkpoint {
        text += &format!(
            "Resident checkpoint, version {}:\n{}",
            checkpoint.version,
            quoted(&json::compact(&checkpoint.data))
        );
    }
    if let Some(retrieval) = &resumed.retrieval {
        text += &format!("\n{}", RetrievalBrief::new(retrieval, reader).to_text());
    }
    text
}

fn out_of_date(premise: &TaskPremise, diff_bytes: usize) -> Option<String> {
    let cause = match (premise.state, &premise.reference, premise.current_version) {
        (PremiseState::Current, ..) => {
            let (id, files) = (preview(premise.reference.id(), 128), &premise.file_premises);
            let document =
                premise.shared_as.as_ref().map(|document| format!("its document {} has been edited", document.id));
            let causes = Some(joined([to_check(files), document], ", ")).filter(|causes| !causes.is_empty())?;
            return Some(format!("  [{id}] check: {causes}\n{}", changes(files, diff_bytes)));
        }
        (PremiseState::Changed, Reference::Record { version, .. }, Some(now)) => {
            format!("the run read version {version}, and it is now at {now}")
        }
        (PremiseState::Changed, ..) => "its file has changed".into(),
        (PremiseState::Stale, ..) => "it was retracted, or what it rests on has changed".into(),
        (PremiseState::OutOfTime, ..) => "it does not hold now".into(),
        (PremiseState::Unavailable, ..) => "it was forgotten".into(),
    };
    Some(format!("  [{}] {}: {cause}\n", preview(premise.reference.id(), 128), json_name(&premise.state)))
}
