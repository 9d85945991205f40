//! What `learn` says at its end.

use std::collections::{BTreeMap, BTreeSet};

use keepsake_engine::internal::preview;
use keepsake_engine::{self as engine, Distilled, DropReason, Kept, Learned, Unplaced};

use crate::app::App;
use crate::output::{count, shell_word};

const FOLDERS_NAMED: usize = 20;
/// In English prose and code.
const BYTES_PER_TOKEN: usize = 4;

fn all_kept(learned: &Learned) -> impl Iterator<Item = &Kept> {
    learned.transcripts.iter().map(|one| &one.kept).chain(&learned.tidied)
}

fn all_distilled(learned: &Learned) -> impl Iterator<Item = &Distilled> {
    learned.transcripts.iter().filter_map(|one| one.distilled.as_ref())
}

/// None if it is nothing.
fn amount_sent(learned: &Learned) -> Option<String> {
    let conversations = all_distilled(learned).filter(|one| one.requests > 0).count();
    let requests = all_distilled(learned).map(|one| one.requests).sum();
    let bytes: usize = all_distilled(learned).map(|one| one.bytes).sum();
    let size = format!("{} KB, about {} tokens", bytes.div_ceil(1000), (bytes / BYTES_PER_TOKEN).next_multiple_of(100));
    (requests > 0)
        .then(|| format!("{} in {} ({size})", count(conversations, "conversation"), count(requests, "request")))
}

fn going_on(learned: &Learned) -> String {
    match all_distilled(learned).filter(|one| one.is_going_on).count() {
        0 => String::new(),
        number => format!("Not sent until finished, or quiet for 30 minutes: {}.\n", count(number, "conversation")),
    }
}

/// What `--dry-run` says.
pub fn estimate(app: &App, learned: &Learned) -> String {
    let recipient = app.globals.config().ok().and_then(|config| config.learn.distil).map(|model| model.recipient());
    let text = match (amount_sent(learned), recipient) {
        (None, _) => "There is nothing new to send to a model.\n".into(),
        (Some(amount), Some(recipient)) => format!("{recipient} would be sent {amount}.\n"),
        (Some(amount), None) => format!("With [learn.distil] in config.toml, a model would be sent {amount}.\n"),
    };
    text + &going_on(learned) + &unplaced(&learned.unplaced) + "Nothing was stored or sent.\n"
}

fn distilling(learned: &Learned) -> String {
    let mut text = String::new();
    if let Some(amount) = amount_sent(learned) {
        let suggested = all_distilled(learned).map(|one| one.suggested).sum();
        text += &format!("The model read {amount}, and made {}.\n", count(suggested, "suggestion"));
    }
    let mut dropped = BTreeMap::<DropReason, usize>::new();
    for reason in all_distilled(learned).flat_map(|one| &one.dropped) {
        *dropped.entry(*reason).or_default() += 1;
    }
    text.extend(dropped.iter().map(|(reason, number)| format!("  Dropped {number}: {}.\n", reason.explanation())));
    text + &going_on(learned)
}

pub fn report(app: &App, learned: &Learned) -> String {
    let ids: BTreeSet<&str> = all_kept(learned).map(|kept| kept.space_id.as_str()).collect();
    let name =
        |id: &str| app.run_in(Some(id.to_owned()), engine::GetSpace::default()).map(|found| found.space.name).ok();
    let spaces: BTreeMap<&str, String> =
        ids.into_iter().map(|id| (id, name(id).unwrap_or_else(|| id.to_owned()))).collect();
    let mut text = summary(learned) + &by_host_and_project(learned, &spaces) + &distilling(learned);
    for stray in &learned.strays {
        let into = spaces.get(stray.belongs_in.as_str()).unwrap_or(&stray.belongs_in);
        text += &format!(
            "Merged the space {} into {}, the project of its transcripts.\n",
            preview(&stray.name, 80),
            preview(into, 80)
        );
    }
    for skipped in &learned.skipped {
        let which = if skipped.files > 1 { "such as " } else { "" };
        text += &format!(
            "Skipped {}, {which}{}: {}.\n",
            count(skipped.files, "file"),
            preview(&skipped.example, 300),
            skipped.reason
        );
    }
    text + &unplaced(&learned.unplaced) + &next_commands(app, learned, &spaces)
}

fn summary(learned: &Learned) -> String {
    let all = &learned.transcripts;
    let total = |part: fn(&Kept) -> usize| all_kept(learned).map(part).sum::<usize>();
    let approved = total(|kept| kept.approved.len());
    let quarantined = total(|kept| kept.quarantined.len());
    let waiting = total(|kept| kept.proposed.len()) + quarantined;
    let redacted: usize = all.iter().filter(|one| one.kept.sources > 0).map(|one| one.redacted).sum();

    let mut text = format!("Read {}.", count(all.len(), "transcript"));
    text += &match (total(|kept| kept.sources), total(|kept| kept.actions)) {
        (0, 0) => " Nothing new to store.".into(),
        (sources, 0) => format!(" Stored {}.", count(sources, "source")),
        (sources, actions) => format!(" Stored {} and {}.", count(sources, "source"), count(actions, "action")),
    };
    if redacted > 0 {
        text += &format!(" Private text and credentials were redacted in {}.", count(redacted, "place"));
    }
    if approved > 0 {
        text += &format!(" Approved {} by your policy.", count(approved, "proposal"));
    }
    if waiting > 0 {
        text += &format!(" Made {} to review.", count(waiting, "proposal"));
    }
    if quarantined > 0 {
        text += &format!(" Of those, quarantined: {quarantined}.");
    }
    if let withdrawn @ 1.. = total(|kept| kept.withdrawn.len()) {
        text += &format!(" Withdrew {} that would not be made now.", count(withdrawn, "proposal"));
    }
    text + "\n"
}

fn by_host_and_project(learned: &Learned, spaces: &BTreeMap<&str, String>) -> String {
    let mut rows = BTreeMap::<(&str, &str, &str), (usize, usize)>::new();
    for one in &learned.transcripts {
        let id = one.kept.space_id.as_str();
        let (transcripts, sources) = rows.entry((one.host.as_deref().unwrap_or("other"), &spaces[id], id)).or_default();
        *transcripts += 1;
        *sources += one.kept.sources;
    }
    let host_width = rows.keys().map(|(host, ..)| host.len()).max().unwrap_or(0);
    let space_width = rows.keys().map(|(_, space, _)| space.chars().count()).max().unwrap_or(0);
    let line = |((host, space, _), (transcripts, sources))| {
        let found = format!("{}, {}", count(transcripts, "transcript"), count(sources, "new source"));
        format!("  {host:host_width$}  {space:space_width$}  {found}\n")
    };
    rows.into_iter().map(line).collect()
}

fn unplaced(transcripts: &[Unplaced]) -> String {
    if transcripts.is_empty() {
        return String::new();
    }
    let mut by_folder = BTreeMap::<Option<&str>, Vec<&str>>::new();
    for one in transcripts {
        by_folder.entry(one.folder.as_deref()).or_default().push(&one.transcript);
    }
    let mut text = format!(
        "Not stored, because no project here is known to be theirs: {}.\n",
        count(transcripts.len(), "transcript")
    );
    for (folder, paths) in by_folder.iter().take(FOLDERS_NAMED) {
        let more = if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { String::new() };
        text += &format!(
            "  From {}: {}{more}\n",
            preview(folder.unwrap_or("no recorded folder"), 200),
            shell_word(paths[0])
        );
    }
    if by_folder.len() > FOLDERS_NAMED {
        text += &format!("  And from {} more folders; --json lists them all.\n", by_folder.len() - FOLDERS_NAMED);
    }
    text + "Run this again inside their project, or choose their space: keepsake learn PATH --space NAME\n"
}

/// How to see the conversations, and a line for each space that now has proposals to review.
fn next_commands(app: &App, learned: &Learned, spaces: &BTreeMap<&str, String>) -> String {
    let here = app.run(engine::GetSpace::default()).map(|here| here.space.id).ok();
    let mut text = String::new();
    if learned.transcripts.iter().any(|one| one.kept.sources + one.kept.actions > 0) {
        let is_here = here.as_deref().is_some_and(|id| spaces.contains_key(id));
        text += &format!("See them: {}\n", app.command(if is_here { "sessions" } else { "sessions --space NAME" }));
    }
    let to_review = all_kept(learned).filter(|kept| kept.proposed.len() + kept.quarantined.len() > 0);
    for id in to_review.map(|kept| kept.space_id.as_str()).collect::<BTreeSet<_>>() {
        text += &if here.as_deref() == Some(id) {
            format!("Next: {}\n", app.command("review"))
        } else {
            format!("For {}: {}\n", spaces[id], app.command(&format!("review --space {id}")))
        };
    }
    text
}
