//! What has become of pinned code.

use keepsake_engine::internal::{preview, time};
use keepsake_engine::{FilePremise, FileState, GitCommit};

use super::quoted;
use crate::output::count;

const COMMITS_NAMED: usize = 4;
const LINES_KEPT: usize = 4;

/// For a citation: up to three files, of which only the first says what changed. None if all are as they were.
pub fn flag(files: &[FilePremise]) -> Option<String> {
    let words: Vec<String> = in_brief(files).iter().map(ToString::to_string).collect();
    let warning = if files.iter().any(|file| file.state.has_changed()) { "CHECK: " } else { "" };
    (!words.is_empty()).then(|| format!("{warning}{}", words.join(" and ")))
}

/// Those that have changed come first.
pub fn in_brief(files: &[FilePremise]) -> Vec<FilePremise> {
    let mut news: Vec<FilePremise> = files.iter().filter(|file| file.is_news()).cloned().collect();
    news.sort_by_key(|file| (file.summary.is_none(), !file.state.has_changed()));
    news.truncate(3);
    for file in news.iter_mut().skip(1) {
        file.summary = None;
    }
    news
}

fn commit_line(commit: &GitCommit) -> String {
    format!("  In {}", describe(commit))
}

fn describe(commit: &GitCommit) -> String {
    let day = time::show(time::start_of_day(commit.committed_at));
    format!("{}, {day}: {}\n", commit.hash.get(..8).unwrap_or_default(), preview(&commit.subject, 120))
}

/// The latest few, and always the first.
fn commits(file: &FilePremise) -> String {
    let mut text = if file.uncommitted { "  In your working tree, not committed\n".into() } else { String::new() };
    text.extend(file.last_commit.iter().map(|commit| format!("  Last changed in {}", describe(commit))));
    let Some((first, later)) = file.commits.split_last() else { return text };
    text.extend(later.iter().take(COMMITS_NAMED - 1).map(commit_line));
    if let more @ 1.. = later.len().saturating_sub(COMMITS_NAMED - 1) {
        text += &format!("  In {}\n", count(more, "more commit"));
    }
    text + &commit_line(first)
}

/// Whole lines of `code`, in about so many bytes.
fn shortened(code: &str, bytes: usize) -> String {
    let mut used = 0;
    let fits = |(at, line): &(usize, &str)| {
        used += line.len() + 3;
        *at < LINES_KEPT || used <= bytes
    };
    let kept: Vec<&str> = code.lines().enumerate().take_while(fits).map(|(_, line)| line).collect();
    match code.lines().count() - kept.len() {
        0 => quoted(code),
        more => format!("{}({} left out)\n", quoted(&kept.join("\n")), count(more, "more line")),
    }
}

fn change(file: &FilePremise, bytes: usize) -> Option<String> {
    let was = preview(&file.path, 200) + &file.lines.map(|lines| format!(":{lines}")).unwrap_or_default();
    let now = preview(&file.place_now(), 220);
    let heading = match (file.state, &file.diff, file.lines, file.lines_now) {
        (FileState::Current, ..) if now != was => return Some(format!("{was} is unchanged, and now at {now}.\n")),
        (FileState::Missing, Some(_), ..) => format!("{was} is gone:"),
        (FileState::Changed, Some(_), Some(_), None) => format!("{was} is gone, or changed too much to follow:"),
        (FileState::Changed, Some(_), ..) if now != was => format!("{was} has changed, and is now at {now}:"),
        (FileState::Changed, Some(_), ..) => format!("{was} has changed:"),
        (_, None, _, Some(_)) if file.state.has_changed() && file.text.is_some() => {
            format!("Git does not have {was} as it was pinned. It is now at {now}:")
        }
        _ if file.state.has_changed() && file.text.is_some() => {
            format!("Git does not have {was} as it was pinned. Those lines now hold this, which may be other code:")
        }
        _ => return None,
    };
    let code = file.diff.as_ref().or(file.text.as_ref()).map(|code| shortened(code, bytes));
    let copy = file.same_at.as_deref().map(|place| format!("The same lines stand at {}.\n", preview(place, 220)));
    Some(format!("{heading}\n{}{}{}", commits(file), code.unwrap_or_default(), copy.unwrap_or_default()))
}

/// The diff and the commits of each file that has changed, and where lines have moved, in about `bytes`.
pub fn changes(files: &[FilePremise], bytes: usize) -> String {
    let share = bytes / files.iter().filter(|file| file.state.has_changed()).count().max(1);
    files.iter().filter_map(|file| change(file, share)).collect()
}

/// All of that, as a paragraph to follow an item's text. Empty if there is nothing to say.
pub fn what_changed(files: &[FilePremise]) -> String {
    let text = changes(files, usize::MAX);
    if text.is_empty() { text } else { format!("\n{text}") }
}

/// Each place that has just been pinned, with its text.
pub fn pinned(files: &[FilePremise], bytes: usize) -> String {
    let share = bytes / files.len().max(1);
    let place = |file: &FilePremise| {
        let place = preview(&file.place_now(), 220);
        match (&file.text, file.lines) {
            (Some(text), Some(_)) => format!("It is pinned to {place}:\n{}", shortened(text, share)),
            (Some(text), None) => format!("It is pinned to {place}, where it names this:\n{}", shortened(text, share)),
            (None, Some(_)) => format!("It is pinned to {place}.\n"),
            (None, None) => format!("It is pinned to {place} as a whole, since it names nothing there.\n"),
        }
    };
    files.iter().map(place).collect()
}
