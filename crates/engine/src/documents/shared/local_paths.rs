//! Finding the paths in a text that mean something only on its writer's machine.

use std::path::Path;

use crate::core::place::{Project, user_home};
use crate::support::paths::slashed;

pub(super) const LOCAL_PATH: &str = "[LOCAL PATH]";
/// On any system, each folder in one of these is one person's or one process's.
const PERSONAL: [&str; 7] =
    ["/home/", "/Users/", "/mnt/c/Users/", "/c/Users/", "/var/folders/", "/private/var/folders/", "/private/tmp/"];

pub(super) struct LocalFolders {
    /// Paths within these are written from the project's root.
    checkouts: Vec<String>,
    home: Option<String>,
    /// The folders that hold the checkouts.
    others: Vec<String>,
}

fn is_separator(character: char) -> bool {
    matches!(character, '/' | '\\')
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

/// Where the path ends that has got as far as `from`.
fn end_of_path(text: &str, from: usize) -> usize {
    let ends_it = |character: char| character.is_whitespace() || "`'\"()[]{}<>,;:|=*“”‘’，。、；）".contains(character);
    let end = text[from..].find(ends_it).map_or(text.len(), |end| from + end);
    // A folder's name may have a space in it.
    let next = text[end..].strip_prefix(' ').and_then(|rest| rest.split(ends_it).next()).unwrap_or_default();
    if next.starts_with(char::is_uppercase) && next.contains(is_separator) && end < 1000 {
        return end_of_path(text, end + 1);
    }
    from + text[from..end].trim_end_matches(['.', '!', '?']).len()
}

/// Whether the text starts with this folder, written with either kind of slash, and not with one of a longer name.
fn starts_with(text: &str, folder: &str) -> bool {
    let is_same = |(own, other): (u8, u8)| own == other || (own, other) == (b'\\', b'/');
    let goes_on = |rest: &str| rest.trim_start_matches('.').starts_with(is_name_character);
    text.bytes().zip(folder.bytes()).all(is_same) && text.get(folder.len()..).is_some_and(|rest| !goes_on(rest))
}

/// Everyone has `~/.config/app`. A host's transcripts there are named for their folders and conversations.
fn within_home(rest: &str) -> String {
    let rest = rest.trim_start_matches(is_separator).replace('\\', "/");
    let is_common =
        rest.starts_with('.') && !rest.contains("/-") && rest.matches(|c: char| c.is_ascii_digit()).count() < 6;
    if is_common { format!("~/{rest}") } else { LOCAL_PATH.into() }
}

impl LocalFolders {
    pub fn of(project: Option<&Project>) -> Self {
        let checkouts: Vec<&Path> = project.into_iter().flat_map(|project| [project.root(), project.home()]).collect();
        // One such as `/srv` is named by those who have no checkout in it too.
        let is_deep = |folder: &&Path| folder.components().count() > 2;
        Self {
            others: checkouts.iter().filter_map(|checkout| checkout.parent().filter(is_deep)).map(slashed).collect(),
            checkouts: checkouts.into_iter().map(slashed).filter(|checkout| checkout.len() > 1).collect(),
            home: user_home().as_deref().map(slashed).filter(|home| home.len() > 1),
        }
    }

    pub fn take_out_of(&self, text: &str, removed: &mut usize) -> String {
        let mut cleaned = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            let is_within_word = cleaned.ends_with(|last: char| last.is_ascii_alphanumeric())
                && !["\\n", "-I", "-L"].iter().any(|lead| cleaned.ends_with(lead));
            match self.path_at(rest, is_within_word) {
                Some((length, replacement)) => {
                    *removed += usize::from(replacement == LOCAL_PATH);
                    cleaned.truncate(cleaned.trim_end_matches("file://").len());
                    cleaned += &replacement;
                    rest = &rest[length..];
                }
                None => {
                    cleaned.push(next);
                    rest = &rest[next.len_utf8()..];
                }
            }
        }
        cleaned
    }

    /// How much of the start of this text is local, and what is written in its place.
    fn path_at(&self, text: &str, is_within_word: bool) -> Option<(usize, String)> {
        // `/app` may be the end of any address, and `/home/ada` of none.
        let is_here =
            |folder: &&String| starts_with(text, folder) && (!is_within_word || folder.matches('/').count() > 1);
        if let Some(checkout) = self.checkouts.iter().find(is_here) {
            let has_more = text[checkout.len()..].starts_with(is_separator);
            return Some(if has_more { (checkout.len() + 1, String::new()) } else { (checkout.len(), ".".into()) });
        }
        let known = self.others.iter().find(is_here).map(String::len);
        let tilde = (!is_within_word && text.starts_with("~/")).then_some(1);
        if let Some(home) = self.home.iter().find(is_here).map(String::len).or(tilde) {
            let end = end_of_path(text, known.unwrap_or(0).max(home));
            return Some((end, within_home(&text[home..end])));
        }
        let start = known.or_else(|| if is_within_word { None } else { personal_folder(text) })?;
        Some((end_of_path(text, start), LOCAL_PATH.into()))
    }
}

/// How much of the text's start shows that it is in someone's own folder.
fn personal_folder(text: &str) -> Option<usize> {
    let is_drive = matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    if is_drive {
        let top = text[2..].trim_start_matches(is_separator);
        return top.get(..5).filter(|top| top.eq_ignore_ascii_case("users")).map(|_| 2);
    }
    let named_home = text.strip_prefix('~').filter(|rest| rest.starts_with(char::is_lowercase)).map(|_| 1);
    let top = PERSONAL.iter().find(|top| text.starts_with(**top)).map(|top| top.len());
    // With nothing below it, `/home/feed` may be a route.
    let has_more = |start: &usize| text[*start..end_of_path(text, *start)].contains(is_separator);
    top.or(named_home).filter(has_more).or(text.starts_with("\\\\wsl").then_some(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_path_goes_however_it_is_written_and_other_paths_stay() {
        let folders = LocalFolders {
            checkouts: vec!["/data/ada/my work/app".into()],
            home: Some("/data/ada".into()),
            others: vec!["/data/ada/my work".into()],
        };
        for (text, expected) in [
            ("/data/ada/my work/app/(group)/page.tsx in /data/ada/my work/app.", "(group)/page.tsx in .."),
            ("file:///data/ada/my work/app/a.rs /data/ada/my work/app-old/a.rs", "a.rs _"),
            ("sqlite:////data/ada/db -I/data/ada/inc 路径是/data/ada/a “/data/ada/b”", "sqlite:///_ -I_ 路径是_ “_”"),
            ("PATH=/data/ada/.local/bin:/data/ada/clients/bin:/usr/bin", "PATH=~/.local/bin:_:/usr/bin"),
            (r"/Users/Ada Byron/a C:\Users\ada\a c:\\users\\ada \\wsl$\Ubuntu\home\ada \n/home/bob/a", r"_ _ _ _ \n_"),
            ("~bob/a ~/clients/acme ~/.claude/projects/-data-ada/a.jsonl ~/.ssh/config", "_ _ _ ~/.ssh/config"),
            ("GET /home/feed /users/42/posts https://a.org/home/b/c /etc/hosts ~5/day", ""),
        ] {
            let expected = if expected.is_empty() { text.to_owned() } else { expected.replace('_', LOCAL_PATH) };
            assert_eq!(folders.take_out_of(text, &mut 0), expected);
        }
    }
}
