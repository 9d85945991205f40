//! A note's words without what must not leave the machine.

use std::path::Path;

use keepsake_model::redact::{REDACTED, redact, redact_titled};
use keepsake_model::{Record, note_words};

use crate::core::place::{Project, user_home};
use crate::support::paths::{is_absolute, relative_to, slashed, tidy};

const LOCAL_PATH: &str = "[LOCAL PATH]";
/// On any system, each folder in one of these is one person's or one process's.
const PERSONAL: [&str; 7] =
    ["/home/", "/users/", "/mnt/c/users/", "/c/users/", "/var/folders/", "/private/var/folders/", "/private/tmp/"];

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

struct LocalFolders {
    /// Paths within these are written from the project's root.
    checkouts: Vec<String>,
    home: Option<String>,
    /// The folders that hold the checkouts.
    others: Vec<String>,
}

fn ends_path(character: char) -> bool {
    character.is_whitespace() || "`'\"()[]{}<>,;|=".contains(character)
}

impl LocalFolders {
    fn of(project: Option<&Project>) -> Self {
        let checkouts: Vec<&Path> = project.into_iter().flat_map(|project| [project.root(), project.home()]).collect();
        // One such as `/srv` is named by those who have no checkout in it too.
        let is_deep = |folder: &&Path| folder.components().count() > 2;
        Self {
            others: checkouts.iter().filter_map(|checkout| checkout.parent().filter(is_deep)).map(slashed).collect(),
            checkouts: checkouts.into_iter().map(slashed).collect(),
            home: user_home().as_deref().map(slashed).filter(|home| home.len() > 1),
        }
    }

    fn take_out_of(&self, text: &str, removed: &mut usize) -> String {
        let mut cleaned = String::with_capacity(text.len());
        let mut rest = text;
        let mut may_start = true;
        while let Some(next) = rest.chars().next() {
            let path = rest.strip_prefix("file://").unwrap_or(rest);
            if may_start && (is_absolute(path) || path.starts_with("~/")) {
                let length = self.length_of_path(path);
                if let Some(replacement) = self.replacement(&tidy(&path[..length])) {
                    *removed += usize::from(replacement == LOCAL_PATH);
                    cleaned += &replacement;
                    rest = &path[length..];
                    may_start = false;
                    continue;
                }
            }
            cleaned.push(next);
            rest = &rest[next.len_utf8()..];
            may_start = ends_path(next) || matches!(next, ':' | '*' | '@');
        }
        cleaned
    }

    /// Of the path that starts this text. A folder that is known may have spaces in its name.
    fn length_of_path(&self, text: &str) -> usize {
        let starts_with =
            |folder: &&String| text.get(..folder.len()).is_some_and(|start| start.replace('\\', "/") == **folder);
        let known =
            self.checkouts.iter().chain(&self.home).chain(&self.others).filter(starts_with).map(String::len).max();
        let from = known.unwrap_or(0);
        let end = text[from..]
            .find(|character| ends_path(character) || character == '*')
            .map_or(text.len(), |end| from + end);
        text[..end].trim_end_matches(['.', ':', '!', '?']).len()
    }

    /// None for a path that is the same on every machine.
    fn replacement(&self, path: &str) -> Option<String> {
        if let Some(inside) = self.checkouts.iter().find_map(|checkout| relative_to(checkout, path)) {
            return Some(if inside.is_empty() { ".".into() } else { inside.into() });
        }
        // Everyone has `~/.config`.
        let in_home = self.home.iter().find_map(|home| relative_to(home, path));
        if let Some(inside) = in_home.or(path.strip_prefix("~/")) {
            return Some(if inside.starts_with('.') { format!("~/{inside}") } else { LOCAL_PATH.into() });
        }
        let lowered = path.to_lowercase();
        let is_on_drive = !path.starts_with('/');
        let from_top = if is_on_drive { lowered.get(2..)? } else { &lowered };
        // `/users/42` is a route.
        let is_personal = PERSONAL.iter().any(|top| from_top.starts_with(top)) && !path.starts_with("/users/");
        let is_beside = self.others.iter().any(|folder| relative_to(folder, path).is_some());
        (is_personal || is_beside).then(|| LOCAL_PATH.into())
    }
}
