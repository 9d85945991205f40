//! Saying what has changed. It is done where the files are, after the store has answered, so no store or server gets their text.

use std::collections::HashMap;
use std::rc::Rc;

use keepsake_model::check::preview;
use keepsake_model::redact::{is_credentials_file, redacted};
use keepsake_model::{FilePin, FilePremise, FileState, GitCommit, Lines};

use super::super::worktree::Worktree;
use super::verdicts::Pinned;
use crate::support::code::{Changes, FileText};

/// A few lines can be quoted whole, where git cannot say which of them changed.
const QUOTED_LINES: usize = 3;
const PARTS_SHOWN: usize = 8;
const MOST_HOLDERS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// One line, for evidence within a budget.
    Summary,
    /// The diff and the commits too.
    Diff,
    /// Also the text of lines that have not changed.
    Code,
}

impl Detail {
    pub fn of(with_code: bool) -> Self {
        if with_code { Self::Code } else { Self::Diff }
    }
}

impl Worktree<'_> {
    /// `premises` are the verdicts on some of `pins`, in their order. Only the first that has changed gets a mere summary.
    pub(crate) fn explain(&self, premises: &mut [FilePremise], pins: &[FilePin], note: &str, detail: Detail) {
        let mut pins = pins.iter();
        for premise in premises {
            let is_its_pin = |pin: &&FilePin| {
                pin.path == premise.path && (premise.state == FileState::Current || pin.lines == premise.lines)
            };
            let Some(pin) = pins.find(is_its_pin) else { return };
            match (premise.state, detail) {
                (FileState::Changed, Detail::Summary) => return self.summarise_change(premise, pin, note),
                (_, Detail::Summary) => {}
                (FileState::Changed | FileState::Missing, _) => self.explain_change(premise, pin, note),
                (FileState::Current, _) => self.show_place(premise, pin, note, detail),
                _ => {}
            }
        }
    }

    /// Empty if it is gone. None if it is there, and nothing of it may be shown.
    pub(crate) fn text_to_show(&self, path: &str) -> Option<Rc<FileText>> {
        match self.text(path) {
            Some(text) => (!is_credentials_file(path, text.as_str())).then_some(text),
            None => (!self.has_entry(path)).then(|| Rc::new(FileText::new(path, String::new()))),
        }
    }

    fn show_place(&self, premise: &mut FilePremise, pin: &FilePin, note: &str, detail: Detail) {
        let Some(now) = self.text_to_show(premise.path_now()) else { return };
        if pin.lines.is_none() {
            let parts = if detail == Detail::Code { now.named_parts(pin, note) } else { Vec::new() };
            let texts: Vec<String> =
                parts.into_iter().take(PARTS_SHOWN).filter_map(|lines| now.excerpt(lines)).collect();
            premise.text = (!texts.is_empty()).then(|| texts.join("…\n"));
            return;
        }
        let lines_now = self.lines_now(pin, note, &now);
        if lines_now != pin.lines || detail == Detail::Code {
            premise.lines = pin.lines;
            premise.lines_now = lines_now;
        }
        if detail == Detail::Code {
            premise.text = lines_now.and_then(|lines| now.excerpt(lines));
        }
    }

    fn summarise_change(&self, premise: &mut FilePremise, pin: &FilePin, note: &str) {
        let Some(now) = self.text_to_show(premise.path_now()) else { return };
        let ask = || {
            if !self.history().has_time() {
                return None;
            }
            // A pin with no fingerprint has needed the search to be judged at all.
            let pinned =
                if pin.fingerprint.is_none() { self.as_pinned(pin, note) } else { self.in_its_blob(pin, note) };
            let pinned = pinned.filter(Pinned::may_be_shown)?;
            Changes::between(&pinned.text, &now, &pinned.pin, note).summary()
        };
        let summary = self.history().cached(&pin.path, ("summary", pin, note, now.digest()), ask);
        premise.summary = summary.or_else(|| AsItIsNow::of(pin, note, &now).summary());
    }

    fn explain_change(&self, premise: &mut FilePremise, pin: &FilePin, note: &str) {
        let Some(now) = self.text_to_show(premise.path_now()) else { return };
        let Some(pinned) = self.as_pinned(pin, note).filter(Pinned::may_be_shown) else {
            let shown = AsItIsNow::of(pin, note, &now);
            (premise.summary, premise.lines_now, premise.text) = (shown.summary(), shown.lines, shown.text);
            premise.last_commit = shown.lines.and_then(|lines| self.last_commit_of(premise.path_now(), lines));
            return;
        };
        let changes = Changes::between(&pinned.text, &now, &pinned.pin, note);
        if premise.state == FileState::Changed {
            premise.summary = changes.summary();
        }
        premise.lines_now = changes.lines_now;
        if changes.lines_now.is_none() {
            premise.same_at = self.same_lines_elsewhere(&pinned, premise.path_now());
        }
        premise.diff = Some(changes.diff()).filter(|diff| !diff.is_empty());
        (premise.commits, premise.uncommitted) = self.commits_since(&pinned, note, premise.path_now(), changes.key());
        if premise.commits.is_empty() && !premise.uncommitted {
            let lines = changes.lines_now.or_else(|| now.first_named(pin, note));
            premise.last_commit = lines.and_then(|lines| self.last_commit_of(premise.path_now(), lines));
        }
    }

    /// None if any of the lines is not committed.
    fn last_commit_of(&self, path: &str, lines: Lines) -> Option<GitCommit> {
        let file = self.history().tracked(path)?;
        let mut blamed = file.repository.blame(file.path.as_ref()).ok()??;
        blamed.retain(|blamed| blamed.lines.iter().any(|line| lines.contains(*line)));
        let commits: Vec<GitCommit> = blamed.into_iter().map(|blamed| blamed.commit).collect::<Option<_>>()?;
        let last = commits.into_iter().max_by_key(|commit| commit.committed_at)?;
        Some(GitCommit { subject: redacted(&last.subject), ..last })
    }

    fn same_lines_elsewhere(&self, pinned: &Pinned, own_path: &str) -> Option<String> {
        let landmark = pinned.text.landmark(pinned.pin.lines?)?;
        let file = self.history().tracked(own_path)?;
        let holders = file.git(&["grep", "-l", "-z", "-I", "-F", "--untracked", "--no-color", "-e", landmark])?;
        let others =
            holders.split_terminator('\0').filter_map(|path| file.in_project(path)).filter(|path| path != own_path);
        let place = |path: String| Some(format!("{path}:{}", self.text(&path)?.find(&pinned.pin)?));
        let mut places = others.take(MOST_HOLDERS).filter_map(place);
        places.next().filter(|_| places.next().is_none())
    }

    /// The commits that changed the pinned code, and whether it has changed since the last. `now` is its changes' key.
    fn commits_since(&self, pinned: &Pinned, note: &str, path_now: &str, now: u64) -> (Vec<GitCommit>, bool) {
        let history = self.history();
        let nothing = Rc::new(FileText::new(path_now, String::new()));
        // None for a version in which it is as it was pinned.
        let change_in = |text: Option<Rc<FileText>>| {
            let text = text.unwrap_or_else(|| Rc::clone(&nothing));
            (!pinned.holds_in(&text, note)).then(|| Changes::between(&pinned.text, &text, &pinned.pin, note).key())
        };
        let committed = |path| Some((path, history.in_commit("HEAD", path)?.text));
        let (path, last) = committed(path_now).or_else(|| committed(&pinned.pin.path)).unzip();
        let path = path.unwrap_or(&pinned.pin.path);
        let Some(last) = change_in(last) else { return (Vec::new(), true) };

        let mut known = HashMap::new();
        let mut commits = Vec::new();
        for version in history.versions(path).iter() {
            let [before, after] = [&version.before, &version.after]
                .map(|blob| *known.entry(blob.clone()).or_insert_with(|| change_in(history.blob(path, blob))));
            if before != after {
                commits.push(version.commit.clone());
            }
            if before.is_none() && after.is_some() {
                return (commits, last != now);
            }
        }
        // It was pinned on another branch, or long ago.
        (Vec::new(), last != now)
    }
}

impl Pinned {
    fn may_be_shown(&self) -> bool {
        !is_credentials_file(&self.pin.path, self.text.as_str())
    }
}

/// What can be shown of changed code where git does not have it as it was.
struct AsItIsNow {
    /// None if it is not certain where it stands. `text` is then whatever stands where it stood.
    lines: Option<Lines>,
    text: Option<String>,
}

impl AsItIsNow {
    fn of(pin: &FilePin, note: &str, now: &FileText) -> Self {
        let lines = now.find_changed(pin).or_else(|| now.first_named(pin, note));
        Self { lines, text: lines.or(pin.lines).and_then(|lines| now.excerpt(lines)) }
    }

    fn summary(&self) -> Option<String> {
        let (lines, text) = self.lines.zip(self.text.as_ref())?;
        let is_short = text.lines().count() <= QUOTED_LINES;
        Some(if is_short { format!("now `{}`", preview(text, 140)) } else { format!("now at lines {lines}") })
    }
}
