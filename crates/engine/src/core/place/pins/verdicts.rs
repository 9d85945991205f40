//! Whether pinned code still stands, and where.

use std::rc::Rc;

use keepsake_model::{FilePin, FilePremise, FileState, Lines};

use super::super::worktree::Worktree;
use crate::support::code::{FileText, Followed, Verdict, follow};

/// A file as it was when it was pinned, and the pin as it would be made of that.
pub(super) struct Pinned {
    pub text: Rc<FileText>,
    pub pin: FilePin,
}

impl Pinned {
    pub fn holds_in(&self, now: &FileText, note: &str) -> bool {
        match (now.judge(&self.pin, note), self.pin.lines) {
            (Verdict::Unsure { .. }, Some(lines)) => match follow(&self.text, lines, now) {
                Followed::To(lines_now) => now.says_the_same(lines_now, &self.text, lines),
                Followed::Lost(_) => false,
            },
            (verdict, _) => verdict == Verdict::Holds,
        }
    }
}

impl Worktree<'_> {
    /// None for a file that this checkout does without.
    pub(crate) fn judge_pin(&self, pin: &FilePin, note: &str) -> Option<FilePremise> {
        let path_now = self.path_now(&pin.path, Some(pin), note);
        let mut premise = self.judge_at(&pin.path, path_now, |text| self.still_holds(pin, note, text))?;
        premise.lines = pin.lines.filter(|_| premise.state != FileState::Current);
        Some(premise)
    }

    pub(super) fn still_holds(&self, pin: &FilePin, note: &str, now: &FileText) -> bool {
        match now.judge(pin, note) {
            Verdict::Unsure { seems_to_hold } => {
                let ask = || self.as_pinned(pin, note).map(|pinned| pinned.holds_in(now, note));
                self.history().cached(&pin.path, ("holds", pin, note, now.digest()), ask).unwrap_or(seems_to_hold)
            }
            verdict => verdict == Verdict::Holds,
        }
    }

    /// By the pin's blob alone, which takes no search.
    pub(super) fn in_its_blob(&self, pin: &FilePin, note: &str) -> Option<Pinned> {
        let text = self.history().blob(&pin.path, pin.blob.as_deref()?).filter(|text| text.is_as_pinned(pin))?;
        Some(Pinned { pin: text.completed(pin, note)?, text })
    }

    /// A file that changed again before it was committed is known by a version that has the same lines.
    pub(super) fn as_pinned(&self, pin: &FilePin, note: &str) -> Option<Pinned> {
        let in_history = || {
            let history = self.history();
            let versions = history.versions(&pin.path);
            let blobs = versions.iter().flat_map(|version| [&version.after, &version.before]);
            let texts =
                || blobs.clone().take_while(|_| history.has_time()).filter_map(|id| history.blob(&pin.path, id));
            let exact = texts().find(|text| text.is_as_pinned(pin)).map(|text| (pin.lines, text));
            let (lines, text) = exact.or_else(|| {
                let text = texts().find(|text| text.judge(pin, note) == Verdict::Holds || text.find(pin).is_some())?;
                Some((if pin.lines.is_some() { Some(text.find(pin)?) } else { None }, text))
            })?;
            Some(Pinned { pin: text.pin(&pin.path, lines, note).ok()?, text })
        };
        self.in_its_blob(pin, note).or_else(in_history)
    }

    /// Where the pinned lines stand in their file as it is now, changed or not. None unless that is certain.
    pub(super) fn lines_now(&self, pin: &FilePin, note: &str, now: &FileText) -> Option<Lines> {
        // Without a fingerprint, the same lines elsewhere may be other code.
        if let Some(lines) = now.find(pin).filter(|_| pin.fingerprint.is_some() || now.is_as_pinned(pin)) {
            return Some(lines);
        }
        let Some(pinned) = self.as_pinned(pin, note) else { return now.find(pin).or_else(|| now.find_changed(pin)) };
        now.find(&pinned.pin).or_else(|| match follow(&pinned.text, pinned.pin.lines?, now) {
            Followed::To(lines) => Some(lines),
            Followed::Lost(_) => None,
        })
    }

    /// The same pin, with the path and the lines at which its code stands now.
    pub(in super::super) fn where_it_stands(&self, pin: &FilePin, note: &str) -> Option<FilePin> {
        let path = self.path_now(&pin.path, Some(pin), note);
        let text = self.text(&path)?;
        let lines = if pin.lines.is_some() { Some(self.lines_now(pin, note, &text)?) } else { None };
        Some(FilePin { path, lines, ..pin.clone() })
    }

    pub(in super::super) fn pinned_where_it_stands(&self, pin: &FilePin, note: &str) -> Option<FilePin> {
        let FilePin { path, lines, .. } = self.where_it_stands(pin, note)?;
        let fresh = self.text(&path)?.pin(&path, lines, note).ok()?;
        // If nothing of it differs, a document that holds it need not change.
        let is_same = fresh == *pin && fresh.fingerprint == pin.fingerprint && self.in_its_blob(pin, note).is_some();
        Some(if is_same { pin.clone() } else { FilePin { blob: self.history().blob_of(&path), ..fresh } })
    }
}
