//! Narrowing a read to a project's notes, to global ones, or to both.

use keepsake_model::compat::audience;
use keepsake_model::{Audience, Result};

use super::given;
use super::observation::ObservationView;
use super::resolve::{ProjectSource, ResolvedProject, global_space};
use crate::core::context::Context;
use crate::core::place::{Target, global_notes};

/// Which notes a read's `scope` and `project` ask for.
pub(super) struct ScopeFilter {
    pub project: bool,
    global: bool,
    pub audience: Option<Audience>,
    saved_from: Option<String>,
}

impl ScopeFilter {
    pub fn new(scope: &Option<String>, resolved: Option<&ResolvedProject>) -> Self {
        let is_given = given(scope).is_some();
        let audience = audience(given(scope));
        Self {
            project: audience.is_none(),
            global: !is_given || audience.is_some(),
            audience,
            saved_from: resolved
                .filter(|resolved| resolved.source == ProjectSource::ExplicitOverride && audience.is_some())
                .map(|resolved| resolved.name.clone()),
        }
    }

    /// Global notes join a project's by the rule of `retrieve`. Asking for their scope is like naming their space.
    pub fn global_notes(&self, context: &Context, resolved: Option<&ResolvedProject>) -> Result<Option<Target>> {
        match resolved {
            _ if !self.global => Ok(None),
            Some(resolved) if self.project => {
                Ok(resolved.read(context, |reader| global_notes(context, reader))?.map(|global| global.target))
            }
            _ => Ok(global_space(context, &context.engine.store.read()?)?.map(|one| Target::Existing(one.space.id))),
        }
    }

    pub fn covers(&self, found: &ObservationView) -> bool {
        (self.audience.is_none() || self.audience == found.audience)
            && self.saved_from.as_ref().is_none_or(|project| *project == found.project || found.project.is_empty())
    }
}
