//! What a transcript proves with no model: what was done, a fix, a standing correction, or a listed lesson.

mod command;
mod corrections;
mod deeds;
mod failures;
mod fingerprints;
mod lessons;
mod remedies;
mod tools;

use std::sync::OnceLock;

use regex::Regex;

pub(super) use command::ShellCommand;
pub(super) use corrections::{CORRECTION_REASON, corrections};
pub(super) use deeds::{commits_in, deeds_done, deeds_intended, file_edits};
pub(super) use fingerprints::{LineFingerprints, is_injection};
pub(super) use lessons::lessons;
pub(super) use remedies::{Mending, Remedy, mendings};
pub(super) use tools::{ToolAction, coding_families, path_in, succeeded};

/// The author of a tool's output.
pub(super) const TOOL: &str = "tool";

/// A pattern that ignores case, compiled when it is first used.
pub(super) struct LazyRegex {
    source: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl LazyRegex {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    fn regex(&self) -> Option<&Regex> {
        let regex = self.compiled.get_or_init(|| Regex::new(&format!("(?i-u){}", self.source)).ok());
        debug_assert!(regex.is_some(), "{}", self.source);
        regex.as_ref()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    fn find<'a>(&self, text: &'a str) -> Option<regex::Match<'a>> {
        self.regex()?.find(text)
    }
}

/// The lines that are the speaker's own prose: not code, and not quoted.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    let mut is_fenced = false;
    text.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        is_fenced ^= is_fence;
        !is_fenced && !is_fence && !line.trim_start().starts_with('>')
    })
}
