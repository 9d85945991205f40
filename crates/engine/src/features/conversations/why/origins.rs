//! The part of `why` that needs the store.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use keepsake_model::{Deed, Evidence, FilePin, GitCommit, Lines, Result, Session, check};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::exchange::Exchange;
use super::links::{BlamedLines, Edit};
use super::{CodeStory, Origin};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::FileJudge;
use crate::memory::conversations::title_of;
use crate::support::paths::is_under;

const MOST_NOTES: usize = 20;
const MOST_UNKNOWN_COMMITS: usize = 5;
const MOST_NAMES: usize = 100;

/// Finds the notes and the conversations behind a file's lines, from their hashes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct FindOrigins {
    pub path: String,
    pub lines: Option<Lines>,
    pub blamed: Vec<BlamedLines>,
    pub limit: usize,
}

/// What one conversation wrote of the lines.
#[derive(Default)]
struct Share<'a> {
    lines: BTreeSet<usize>,
    /// By their place among the edits: how many of the lines each wrote, and in which commit.
    edits: BTreeMap<usize, (usize, Option<&'a GitCommit>)>,
}

impl Perform for FindOrigins {
    type Output = CodeStory;

    fn perform(self, context: &Context) -> Result<CodeStory> {
        let limit = check::number("limit", Some(self.limit), 1..=100, 0)?;
        let earlier_names = self.blamed.iter().flat_map(|blamed| &blamed.names).filter(|name| **name != self.path);
        let earlier_names: BTreeSet<&String> = earlier_names.collect();
        let names: Vec<&String> = [&self.path].into_iter().chain(earlier_names).take(MOST_NAMES).collect();
        context.read(|reader| {
            let mut edits = Vec::new();
            for name in &names {
                reader.each_edit_under(name, |session_id, action| {
                    edits.push(Edit { session_id, action });
                    Ok(())
                })?;
            }
            edits.sort_by(|a, b| (a.action.time, &a.action.id).cmp(&(b.action.time, &b.action.id)));

            let notes = self.notes(context, reader, &self.confirmed_names())?;
            let mut story = CodeStory { path: self.path.clone(), lines: self.lines, notes, ..CodeStory::default() };
            let mut shares: Vec<Share> = self.shares(&edits, &mut story).into_values().collect();
            shares.sort_by_key(|share| Reverse((share.lines.len(), share.edits.keys().next_back().copied())));
            story.more_origins = shares.len().saturating_sub(limit);
            for share in shares.iter().take(limit) {
                story.origins.extend(share.origin(reader, &context.principal, &edits)?);
            }
            Ok(story)
        })
    }
}

impl FindOrigins {
    /// The names that commits show the file to have had. Any other counts only where its lines do.
    fn confirmed_names(&self) -> BTreeSet<&String> {
        let committed = self.blamed.iter().filter(|blamed| blamed.commit.is_some());
        committed.flat_map(|blamed| &blamed.names).chain([&self.path]).collect()
    }

    /// By conversation. The lines that have none are noted in `story`.
    fn shares<'a>(&'a self, edits: &'a [Edit], story: &mut CodeStory) -> BTreeMap<&'a str, Share<'a>> {
        let mut shares = BTreeMap::<&str, Share>::new();
        let mut unknown = Vec::new();
        for blamed in &self.blamed {
            let mut unknown_lines = 0;
            for (line, link) in blamed.lines.iter().zip(blamed.link(edits)) {
                match link {
                    _ if self.lines.is_some_and(|asked| !asked.contains(line.number)) => {}
                    Some(at) => {
                        let share = shares.entry(&edits[at].session_id).or_default();
                        share.lines.insert(line.number);
                        share.edits.entry(at).or_insert((0, blamed.commit.as_ref())).0 += 1;
                    }
                    None => unknown_lines += usize::from(!line.is_blank),
                }
            }
            story.unknown_lines += unknown_lines;
            unknown.extend(blamed.commit.as_ref().filter(|_| unknown_lines > 0).map(|commit| (unknown_lines, commit)));
        }
        unknown.sort_by_key(|(lines, _)| Reverse(*lines));
        story.unknown_commits =
            unknown.iter().take(MOST_UNKNOWN_COMMITS).map(|(_, commit)| (*commit).clone()).collect();
        if self.lines.is_none() {
            let names = self.confirmed_names();
            let is_its =
                |edit: &Edit| edit.action.deed.path().is_some_and(|path| names.iter().any(|name| is_under(path, name)));
            for (at, edit) in edits.iter().enumerate().filter(|(_, edit)| is_its(edit)) {
                shares.entry(&edit.session_id).or_default().edits.entry(at).or_default();
            }
        }
        shares
    }

    fn notes(&self, context: &Context, reader: &SpaceReader, names: &BTreeSet<&String>) -> Result<Vec<Evidence>> {
        let judge = FileJudge::new(context, reader);
        let mut notes = Vec::new();
        for (record, pins) in judge.notes_pinned_to(|path| names.iter().any(|name| is_under(path, name)))? {
            if reader.is_superseded(&record.id)? {
                continue;
            }
            let pins = judge.follow(&pins);
            let overlaps = |pin: &&FilePin| {
                pin.lines
                    .zip(self.lines)
                    .is_none_or(|(pinned, asked)| pinned.from <= asked.to && asked.from <= pinned.to)
            };
            if let Some(is_whole_file) = pins.iter().filter(overlaps).map(|pin| pin.lines.is_none()).min() {
                let mut note = Evidence::of_record(record.view(&reader.space().id));
                judge.flag(&mut note)?;
                notes.push((is_whole_file, note));
            }
        }
        notes.sort_by_key(|(is_whole_file, _)| *is_whole_file);
        Ok(notes.into_iter().map(|(_, note)| note).take(MOST_NOTES).collect())
    }
}

impl Share<'_> {
    fn origin(&self, reader: &SpaceReader, principal: &str, edits: &[Edit]) -> Result<Option<Origin>> {
        let size =
            |at: usize| if let Deed::Edit { added, .. } = &edits[at].action.deed { added.iter().count() } else { 0 };
        let main = self.edits.iter().max_by_key(|(at, (lines, _))| (*lines, size(**at)));
        let Some((at, (_, commit))) = main else { return Ok(None) };
        let Edit { session_id, action } = &edits[*at];
        let session = reader.visible_session(principal, session_id)?.unwrap_or_else(|| Session::new(session_id, 0));
        let Exchange { before, request, conclusion } = Exchange::after(reader, session_id, &action.turn_id)?;
        let numbers: Vec<usize> = self.lines.iter().copied().collect();
        let runs = numbers.chunk_by(|one, next| one.checked_add(1) == Some(*next));
        Ok(Some(Origin {
            title: title_of(reader, &session)?,
            session_id: session.id,
            host: session.host,
            branch: session.branch,
            time: action.time.or(session.learned_from.map(|_| session.seen_at)),
            lines: runs.map(|run| Lines { from: run[0], to: run[run.len() - 1] }).collect(),
            commit: commit.cloned(),
            before,
            request,
            conclusion,
        }))
    }
}
