//! A note's words without what must not leave the machine.

use keepsake_model::redact::{REDACTED, redact, redact_titled, redacted};
use keepsake_model::{Record, note_words};

use super::local_paths::{LOCAL_PATH, LocalFolders};
use crate::core::place::Project;

pub(super) struct CleanNote {
    pub title: Option<String>,
    pub key: Option<String>,
    pub kind: String,
    pub content: String,
    /// How many private spans, credentials and paths were taken out.
    pub removed: usize,
}

impl CleanNote {
    pub fn of(note: &Record, project: Option<&Project>) -> Self {
        let folders = LocalFolders::of(project);
        let mut content = note.content.clone();
        let labels = [&note.title, &note.key].into_iter().flatten();
        let mut removed = labels.filter(|label| redact_titled(label, &mut content)).count();
        let mut clean = |text: &str| {
            let mut text = text.to_owned();
            removed += redact(&mut text);
            folders.take_out_of(&text, &mut removed)
        };
        let (title, key) = (note.title.as_deref().map(&mut clean), note.key.as_deref().map(&mut clean));
        Self { title, key, kind: clean(&note.kind), content: clean(&content), removed }
    }

    pub fn words(&self) -> String {
        note_words(self.title.as_deref(), &self.content)
    }

    pub fn says_anything(&self) -> bool {
        without_marks(&self.content).contains(char::is_alphanumeric)
    }
}

/// Without the marks that stand for what was taken out.
pub(super) fn without_marks(text: &str) -> String {
    text.replace(REDACTED, " ").replace(LOCAL_PATH, " ")
}

pub(in super::super) fn cleaned(text: &str, project: &Project) -> String {
    LocalFolders::of(Some(project)).take_out_of(&redacted(text), &mut 0)
}
