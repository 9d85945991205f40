//! Transcripts whose folders are gone, and that some space holds already.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use keepsake_model::Result;

use super::super::LearnKeep;
use super::super::cursor::LearnedSpace;
use super::super::placing::Placement;
use super::super::report::StraySpace;
use super::{Opened, Round};
use crate::core::place::{Project, Target, normalise};
use crate::memory::working_state::cursor_name;

/// The first release put a transcript whose folder was gone in such a space.
fn is_named_after(space: &LearnedSpace, folder: &str) -> bool {
    space.is_loose && folder.rsplit('/').find_map(normalise).as_ref() == Some(&space.name)
}

impl Round<'_> {
    /// The space that already holds a transcript whose folder is gone. It stays there, so that no turn is stored twice.
    pub(super) fn holder_of(&self, opened: &Opened) -> Option<&LearnedSpace> {
        let name =
            opened.transcript.name().filter(|_| opened.placement.is_inferred && !opened.placement.folder.is_empty())?;
        // The first release kept no sign of a transcript that it forgot, but for its turns' tombstones.
        let may_have_forgotten = |space: &&LearnedSpace| {
            space.has_forgotten && opened.placement.project.is_some() && is_named_after(space, &opened.placement.folder)
        };
        self.last_passes(&name).map(|(space, _)| space).next().or_else(|| self.spaces.iter().find(may_have_forgotten))
    }

    /// The space that holds it under the name of its folder, and the project that it is of.
    pub(super) fn stray_holder_of<'o>(&self, opened: &'o Opened) -> Option<(&LearnedSpace, &'o Arc<Project>)> {
        let Placement { folder, project, .. } = &opened.placement;
        let is_stray = |space: &&LearnedSpace| self.request.by_project && is_named_after(space, folder);
        self.holder_of(opened).filter(is_stray).zip(project.as_ref())
    }

    pub(super) fn find_strays(&mut self, all: &[Opened]) -> Result<()> {
        let mut by_space = BTreeMap::<&str, (&LearnedSpace, HashMap<String, &Arc<Project>>)>::new();
        for opened in all.iter().filter(|opened| !self.is_excluded(&opened.placement)) {
            if let Some((space, project)) = self.stray_holder_of(opened) {
                let (_, projects) = by_space.entry(&space.id).or_insert((space, HashMap::new()));
                projects.insert(cursor_name(&opened.shown()), project);
            }
        }
        let mut strays = Vec::new();
        for (space, projects) in by_space.into_values() {
            let Some(project) = projects.values().next() else { continue };
            let are_all_placed = space.transcripts.keys().all(|cursor| projects.contains_key(cursor));
            if are_all_placed && projects.values().all(|other| other.home() == project.home()) {
                let call = self.context.unkeyed().to(Target::Project(Arc::clone(project)));
                // Only a write makes a project's space.
                let nothing = LearnKeep { transcript: space.id.clone(), ..LearnKeep::default() };
                let belongs_in = call.run(nothing)?.space_id;
                strays.push(StraySpace { id: space.id.clone(), name: space.name.clone(), belongs_in });
            }
        }
        strays.retain(|stray| stray.id != stray.belongs_in);
        self.learned.strays = strays;
        Ok(())
    }
}
