//! The end of a round: looking across each space that it has to do with.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use keepsake_model::Result;

use super::super::{Kept, LearnTidy};
use super::Round;
use crate::core::call::Call;
use crate::core::place::{Project, Target};
use crate::memory::spaces::GetSpace;

impl Round<'_> {
    pub(super) fn tidy(&mut self) -> Result<()> {
        let is_in_haste = self.request.deadline.is_some();
        if is_in_haste && !self.has_remedy {
            return Ok(());
        }
        let own = self.context.unkeyed().run(GetSpace::default()).map(|found| found.space.id).ok();
        let mut ids: BTreeSet<String> = self.learned.transcripts.iter().map(|one| one.kept.space_id.clone()).collect();
        // Hosts delete their history, and what was proposed from it stays.
        if self.request.machine.is_some() {
            let learned = self.spaces.iter().filter(|space| !space.transcripts.is_empty());
            ids.extend(learned.map(|space| space.id.clone()));
            ids.extend(own.clone());
        }
        for id in ids.into_iter().filter(|id| !id.is_empty()) {
            let here = if own.as_ref() == Some(&id) { self.context.project().cloned() } else { self.project_of(&id) };
            let call = Call { here, ..self.context.unkeyed().to(Target::Existing(id)) };
            let kept = match call.run(LearnTidy { approve: self.request.approve.clone(), only_fixes: is_in_haste }) {
                // The caller may only read the project that it is in.
                Err(error) if matches!(error.status(), 403 | 404) => continue,
                other => other?,
            };
            if kept != (Kept { space_id: kept.space_id.clone(), ..Kept::default() }) {
                self.learned.tidied.push(kept);
            }
        }
        Ok(())
    }

    fn project_of(&mut self, space_id: &str) -> Option<Arc<Project>> {
        self.places.get(space_id).cloned().or_else(|| {
            let space = self.spaces.iter().find(|space| space.id == space_id)?;
            self.projects.look_at(space.folders.iter().find(|folder| Path::new(folder).is_dir())?)
        })
    }
}
