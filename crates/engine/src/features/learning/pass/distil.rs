//! What a pass does with a conversation's words once it has read them: ask a model, or check a caller's suggestions.

use std::collections::HashSet;

use keepsake_model::{Millis, Proposal, Result, SessionEnding};

use super::super::distil::{
    Background, Checked, Checker, DistilBackground, DropReason, Suggestion, Words, ask, parts_after, prompt_for,
};
use super::super::{LearnKeep, Turn};
use super::LearningPass;
use crate::core::context::Context;
use crate::core::distiller::Distiller;
use crate::core::place::Worktree;

/// A host's conversation in which nothing has been said for this long counts as finished.
const QUIET: Millis = 30 * 60_000;

impl LearningPass<'_> {
    fn background(&self, request: DistilBackground) -> Result<Background> {
        let call = self.context.unkeyed().trusting_name();
        Context::new(&call).at_store(DistilBackground { session_id: self.batch.session_id.clone(), ..request })
    }

    /// What is said halfway is often taken back.
    fn is_finished(&self, background: &Background, is_named: bool) -> bool {
        let last_said = self.span.map_or(self.modified_at, |(_, last)| last);
        self.session.host.is_none()
            || background.has_ended
            || self.context.engine.now().saturating_sub(last_said) >= QUIET
            || (is_named && self.session.ending != Some(SessionEnding::Unfinished))
    }

    /// Asks the model about each part that it has not seen. With no model, it only counts what would be sent.
    pub(super) fn distil(&mut self, words: &Words, distiller: Option<&Distiller>, is_named: bool) -> Result<()> {
        let part_bytes = Distiller::part_bytes_of(self.context.engine.distiller.as_ref());
        let state = self.background(DistilBackground::default())?;
        // A dry run has not stored the new turns.
        let may_send =
            |turn: &Turn| state.turn_ids.contains(&turn.id) || (distiller.is_none() && !state.is_erased_from);
        let parts = parts_after(&words.turns, &state.marks, part_bytes, may_send);
        if parts.is_empty() {
            return Ok(());
        }
        let is_going_on = !self.is_finished(&state, is_named);
        self.report.distilled.get_or_insert_default().is_going_on = is_going_on;
        if is_going_on {
            return Ok(());
        }
        for part in parts {
            let said: Vec<&str> = part.excerpts.iter().map(|excerpt| excerpt.text).collect();
            let request = DistilBackground { words: said.join("\n"), bytes: part_bytes / 4, ..Default::default() };
            let background = self.background(request)?;
            let prompt = prompt_for(&part, &background, words.edits.keys());
            let suggestions = distiller.map(|distiller| ask(distiller, &prompt)).transpose()?;
            let distilled = self.report.distilled.get_or_insert_default();
            distilled.requests += 1;
            distilled.bytes += prompt.len();
            let Some(suggestions) = suggestions else { continue };
            let turns = words.turns.iter().filter(|turn| may_send(turn)).collect();
            let checked = self.checker(words, turns, &background).check_all(&suggestions);
            self.keep_suggested(checked, Vec::new(), part.mark())?;
        }
        Ok(())
    }

    /// Of a conversation that is not being stored, only the turns that are quoted are.
    pub(super) fn check_suggested(&mut self, words: &Words, suggestions: &[Suggestion]) -> Result<()> {
        let named = suggestions.iter().filter_map(|one| Some(one.target_id.as_ref()?.trim().to_owned())).collect();
        let background = self.background(DistilBackground { named, ..Default::default() })?;
        let checked = self.checker(words, words.turns.iter().collect(), &background).check_all(suggestions);
        let cited: HashSet<&String> = checked.drafts.iter().flat_map(Proposal::items).collect();
        let turns = words.turns.iter().filter(|turn| cited.contains(&turn.id)).cloned().collect();
        self.keep_suggested(checked, turns, None)
    }

    fn checker<'c>(&'c self, words: &'c Words, turns: Vec<&'c Turn>, background: &'c Background) -> Checker<'c> {
        Checker { words, turns, notes: &background.notes, cursor: &self.cursor, tree: Worktree::of(self.context) }
    }

    fn keep_suggested(&mut self, checked: Checked, turns: Vec<Turn>, distilled_to: Option<String>) -> Result<()> {
        let Checked { drafts: proposals, replaced: withdraws, mut dropped, suggested } = checked;
        let drafted = proposals.len();
        if !proposals.is_empty() || distilled_to.is_some() {
            let session = Some(self.session_so_far());
            let kept = self.context.unkeyed().run(LearnKeep {
                turns,
                proposals,
                session,
                distilled_to,
                withdraws,
                cursor: None,
                ..self.batch.clone()
            })?;
            let made = kept.proposed.len() + kept.quarantined.len() + kept.approved.len();
            dropped.resize(dropped.len() + drafted.saturating_sub(made), DropReason::AlreadyKnown);
            self.report.kept.merge(kept);
        }
        let distilled = self.report.distilled.get_or_insert_default();
        distilled.suggested += suggested;
        distilled.dropped.extend(dropped);
        Ok(())
    }
}
