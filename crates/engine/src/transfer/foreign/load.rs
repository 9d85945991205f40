//! Storing a parsed import: which space each row goes to.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::sync::Arc;

use keepsake_model::{Code, Error, Result};
use keepsake_store::StoredSpace;

use super::loader::{Loader, SpaceBatch};
use super::origin::ImportOrigin;
use super::{ParsedImport, engram};
use crate::core::access::Need;
use crate::core::place::{GLOBAL_SPACE, Project, Target, is_reserved};
use crate::core::turns::Turns;
use crate::core::writing::Writing;
use crate::transfer::{Imported, LeftOut};

/// By the name of their project. None is for the rows that name none.
type Batches = BTreeMap<Option<String>, SpaceBatch>;

pub(in crate::transfer) fn load(
    writing: &Writing,
    turns: &Turns,
    mut parsed: ParsedImport,
    stay_in_project: bool,
) -> Result<Imported> {
    let context = writing.context;
    let principal = &context.principal;
    let routing = Routing {
        default: default_target(&context.target, &parsed.projects)?,
        is_space_named: matches!(context.target, Target::Name(_) | Target::Existing(_)),
        stay_in_project,
    };
    let origin = ImportOrigin::of(&mut parsed, principal);
    let is_engram = parsed.format == engram::FORMAT;
    let batches = routing.group(&mut parsed);
    let mut report = Imported { format: parsed.format.into(), left_out: parsed.left_out, ..Imported::default() };

    writing.transaction.lock_principal(principal)?;
    let accepted = routing.resolve(writing, batches, &mut report.left_out)?;
    let targets: Vec<Target> = accepted.iter().map(|(target, _)| target.clone()).collect();
    writing.lock_in_order(&targets)?;
    let mut ids_by_name = BTreeMap::new();
    for (target, batch) in accepted {
        let space = writing.open(&target, Need::Write)?;
        ids_by_name.insert(space.space.name.clone(), space.space.id.clone());
        writing.change(space, |writer| {
            if let Some(origin) = &origin {
                report.retracted += origin.retract_what_has_gone(writer, principal)?;
            }
            let origin = origin.as_ref();
            Loader { writing, turns, writer, report: &mut report, origin, trusts_dates: is_engram }.load(batch)
        })?;
    }
    // A project whose last row has gone gets no batch.
    if !stay_in_project && let Some(origin) = &origin {
        let spaces = routing.earlier_spaces(writing, is_engram)?;
        report.retracted += retract_in_other_spaces(writing, origin, spaces, &mut ids_by_name)?;
    }
    for id in &parsed.chunks {
        writing.transaction.add_imported_chunk(principal, id)?;
    }

    if ids_by_name.len() == 1 {
        report.space_id = ids_by_name.values().next().cloned().unwrap_or_default();
    }
    report.space = ids_by_name.into_keys().collect::<Vec<_>>().join(", ");
    Ok(report)
}

struct Routing {
    /// For the rows that name no project.
    default: Target,
    /// The caller named a space, which takes every project's rows.
    is_space_named: bool,
    stay_in_project: bool,
}

impl Routing {
    /// Takes the rows out of `parsed`.
    fn group(&self, parsed: &mut ParsedImport) -> Batches {
        let mut batches = Batches::new();
        let mut homes = HashMap::new();
        for note in take(&mut parsed.notes) {
            let is_global = note.statement.scope.is_some();
            if is_global && self.stay_in_project {
                parsed.leave_out(note.id, "it is personal or global; `sync --import --all` takes those");
                continue;
            }
            let home = if is_global { Some(GLOBAL_SPACE.into()) } else { self.home(&note.project) };
            homes.insert(note.id.clone(), home.clone());
            batches.entry(home).or_default().notes.push(note);
        }
        for prompt in take(&mut parsed.prompts) {
            batches.entry(self.home(&prompt.project)).or_default().prompts.push(prompt);
        }
        for (project, session) in take(&mut parsed.sessions) {
            batches.entry(self.home(&project)).or_default().sessions.push(session);
        }
        for edge in take(&mut parsed.edges) {
            match homes.get(&edge.from).filter(|home| homes.get(&edge.to) == Some(home)) {
                Some(home) => batches.entry(home.clone()).or_default().edges.push(edge),
                None => parsed.leave_out(edge.id, "its two notes are not both here, in one project"),
            }
        }
        for record in take(&mut parsed.graph) {
            batches.entry(None).or_default().graph.push(record);
        }
        batches
    }

    fn home(&self, project: &Option<String>) -> Option<String> {
        project.clone().filter(|name| !self.is_space_named && !is_reserved(name))
    }

    /// Finds each batch's space, or leaves its rows out.
    fn resolve(
        &self,
        writing: &Writing,
        batches: Batches,
        left_out: &mut Vec<LeftOut>,
    ) -> Result<Vec<(Target, SpaceBatch)>> {
        let has_named_homes = batches.keys().any(Option::is_some);
        let mut accepted = Vec::new();
        for (home, batch) in batches {
            let target = match home {
                Some(name) => writing.context.project_named(&writing.transaction, &name)?.unwrap_or(Target::Name(name)),
                None => self.default.clone(),
            };
            let refusal = match &target {
                Target::Unknown(_) if has_named_homes => {
                    Some("it names no project; import again from inside one, or with --space")
                }
                Target::Existing(_)
                    if self.stay_in_project && !self.is_space_named && !is_of_caller(writing, &target)? =>
                {
                    Some("it is for another repository's project; `sync --import --all` takes those")
                }
                _ => None,
            };
            if let Some(reason) = refusal {
                left_out.extend(batch.ids().map(|row| LeftOut { row, reason: reason.into() }));
                continue;
            }
            // Opened now, so that the next name finds a space that this one makes.
            writing.open(&target, Need::Read)?;
            accepted.push((target, batch));
        }
        Ok(accepted)
    }

    /// The spaces that an earlier import of the same may have written to. Only Engram's rows name projects.
    fn earlier_spaces(&self, writing: &Writing, is_engram: bool) -> Result<Vec<StoredSpace>> {
        let context = writing.context;
        let default_id =
            context.find_space(&writing.transaction, &self.default, Need::Write).ok().map(|found| found.space.id);
        let mut spaces = writing.transaction.spaces(&context.principal)?;
        spaces.retain(|StoredSpace { space, .. }| {
            let may_be_named = is_engram && (!self.is_space_named || space.name == GLOBAL_SPACE);
            default_id.as_ref() == Some(&space.id) || (space.owner_id == context.principal && may_be_named)
        });
        Ok(spaces)
    }
}

/// Skips the spaces in `ids_by_name`, and adds those that it changes. Returns how much it retracted.
fn retract_in_other_spaces(
    writing: &Writing,
    origin: &ImportOrigin,
    spaces: Vec<StoredSpace>,
    ids_by_name: &mut BTreeMap<String, String>,
) -> Result<usize> {
    let principal = &writing.context.principal;
    let mut retracted = 0;
    for space in spaces {
        let name = space.space.name.clone();
        let id = space.space.id.clone();
        let is_done = ids_by_name.values().any(|done| *done == id);
        if !is_done && origin.has_lost_rows(&writing.transaction.reader(space), principal)? {
            let space = writing.open(&Target::Existing(id.clone()), Need::Write)?;
            retracted += writing.change(space, |writer| origin.retract_what_has_gone(writer, principal))?;
            ids_by_name.insert(name, id);
        }
    }
    Ok(retracted)
}

/// False for a space that another project has written to.
fn is_of_caller(writing: &Writing, target: &Target) -> Result<bool> {
    let marks = writing.transaction.reader(writing.open(target, Need::Read)?).marks(&writing.context.principal)?;
    Ok(writing.context.here.as_ref().is_some_and(|project| project.suits(&marks)))
}

/// Where rows that name no project belong.
fn default_target(called: &Target, projects: &[Arc<Project>]) -> Result<Target> {
    match (called, projects) {
        (Target::Name(_) | Target::Existing(_), _) | (_, []) => Ok(called.clone()),
        (_, [project]) => Ok(Target::Project(project.clone())),
        (_, several) => {
            let paths: Vec<_> = several.iter().map(|project| project.root().display().to_string()).collect();
            Err(Error::new(
                Code::AmbiguousProject,
                format!("this folder's name stands for {}", paths.join(" and for ")),
            )
            .with_next("Import it again with --space and the name of the project that it belongs to."))
        }
    }
}
