//! Storing a parsed: each row in its project, with its own dates.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use keepsake_model::graph::{self, Kind, Subject};
use keepsake_model::rules::{Lookup, Stamp};
use keepsake_model::{Body, Code, Edge, Error, Result, Session, StoredSource, check, redact};
use keepsake_store::{SpaceWriter, StoredSpace};

use super::origin::{Origin, edge_entry};
use super::{Note, ParsedImport, Prompt, engram};
use crate::core::access::Need;
use crate::core::place::{GLOBAL_SPACE, Project, Target, is_reserved};
use crate::core::writing::Writing;
use crate::features::beliefs::{Durable, touches_forgotten};
use crate::transfer::{Imported, LeftOut};

/// What goes to one space.
#[derive(Default)]
struct Batch {
    notes: Vec<Note>,
    prompts: Vec<Prompt>,
    sessions: Vec<Session>,
    edges: Vec<Edge>,
    graph: Vec<Subject>,
}

impl Batch {
    fn ids(self) -> impl Iterator<Item = String> {
        let (notes, prompts) = (self.notes.into_iter().map(|row| row.id), self.prompts.into_iter().map(|row| row.id));
        notes
            .chain(prompts)
            .chain(self.sessions.into_iter().map(|row| row.id))
            .chain(self.edges.into_iter().map(|row| row.id))
    }
}

/// False for a space that another project has written to.
fn is_of_caller(writing: &Writing, target: &Target) -> Result<bool> {
    let marks = writing.transaction.reader(writing.open(target, Need::Read)?).marks(&writing.context.principal)?;
    Ok(writing.context.here.as_ref().is_some_and(|project| project.suits(&marks)))
}

/// Where rows that name no project belong.
fn usual_target(called: &Target, projects: &[Arc<Project>]) -> Result<Target> {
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

/// The spaces that an earlier import of the same may have written to.
fn earlier_homes(writing: &Writing, usual: &Target, is_in_reach: impl Fn(&str) -> bool) -> Result<Vec<StoredSpace>> {
    let (context, transaction) = (writing.context, &writing.transaction);
    let usual = context.find_space(transaction, usual, Need::Write).ok().map(|found| found.space.id);
    let mut spaces = transaction.spaces(&context.principal)?;
    spaces.retain(|StoredSpace { space, .. }| {
        usual.as_ref() == Some(&space.id) || (space.owner_id == context.principal && is_in_reach(&space.name))
    });
    Ok(spaces)
}

pub(in crate::transfer) fn load(
    writing: &Writing,
    mut parsed: ParsedImport,
    stay_in_project: bool,
) -> Result<Imported> {
    let (context, transaction) = (writing.context, &writing.transaction);
    let usual = usual_target(&context.target, &parsed.projects)?;
    let (origin, is_engram) = (Origin::of(&mut parsed, &context.principal), parsed.format == engram::FORMAT);
    let mut report = Imported { format: parsed.format.into(), left_out: parsed.left_out, ..Imported::default() };
    let is_space_named = matches!(context.target, Target::Name(_) | Target::Existing(_));
    let home = |project: &Option<String>| project.clone().filter(|name| !is_space_named && !is_reserved(name));

    let (mut batches, mut homes) = (BTreeMap::<Option<String>, Batch>::new(), HashMap::new());
    for note in parsed.notes {
        if note.statement.scope.is_some() && stay_in_project {
            report.left_out.push(LeftOut {
                row: note.id,
                reason: "it is personal or global; `sync --import --all` takes those".into(),
            });
            continue;
        }
        let home = note.statement.scope.map_or_else(|| home(&note.project), |_| Some(GLOBAL_SPACE.into()));
        homes.insert(note.id.clone(), home.clone());
        batches.entry(home).or_default().notes.push(note);
    }
    parsed
        .prompts
        .into_iter()
        .for_each(|prompt| batches.entry(home(&prompt.project)).or_default().prompts.push(prompt));
    parsed
        .sessions
        .into_iter()
        .for_each(|(project, session)| batches.entry(home(&project)).or_default().sessions.push(session));
    for edge in parsed.edges {
        match homes.get(&edge.from).filter(|home| homes.get(&edge.to) == Some(home)) {
            Some(home) => batches.entry(home.clone()).or_default().edges.push(edge),
            None => report
                .left_out
                .push(LeftOut { row: edge.id, reason: "its two notes are not both here, in one project".into() }),
        }
    }

    parsed.graph.into_iter().for_each(|record| batches.entry(None).or_default().graph.push(record));

    transaction.lock_principal(&context.principal)?;
    let (mut spaces, has_named_homes) = (BTreeMap::new(), batches.keys().any(Option::is_some));
    let mut accepted = Vec::new();
    for (home, batch) in batches {
        let target = match home {
            Some(name) => context.project_named(transaction, &name)?.unwrap_or(Target::Name(name)),
            None => usual.clone(),
        };
        let refusal = match &target {
            Target::Unknown(_) if has_named_homes => {
                Some("it names no project; import again from inside one, or with --space")
            }
            Target::Existing(_) if stay_in_project && !is_space_named && !is_of_caller(writing, &target)? => {
                Some("it is for another repository's project; `sync --import --all` takes those")
            }
            _ => None,
        };
        if let Some(reason) = refusal {
            report.left_out.extend(batch.ids().map(|row| LeftOut { row, reason: reason.into() }));
            continue;
        }
        // Opened now, so that the next name finds a space that this one makes.
        writing.open(&target, Need::Read)?;
        accepted.push((target, batch));
    }
    writing.lock_in_order(&Vec::from_iter(accepted.iter().map(|(target, _)| target.clone())))?;
    for (target, batch) in accepted {
        let space = writing.open(&target, Need::Write)?;
        spaces.insert(space.space.name.clone(), space.space.id.clone());
        writing.change(space, |writer| {
            if let Some(origin) = &origin {
                report.retracted += origin.retract_what_has_gone(writer, &context.principal)?;
            }
            Loader { writer, report: &mut report, origin: origin.as_ref(), trusts_dates: is_engram }.load(batch)
        })?;
    }
    // A project whose last row has gone gets no batch.
    if let Some(origin) = origin.as_ref().filter(|_| !stay_in_project) {
        for space in earlier_homes(writing, &usual, |name| is_engram && (!is_space_named || name == GLOBAL_SPACE))? {
            let (name, id) = (space.space.name.clone(), space.space.id.clone());
            if !spaces.values().any(|done| *done == id)
                && origin.has_left(&transaction.reader(space), &context.principal)?
            {
                let space = writing.open(&Target::Existing(id.clone()), Need::Write)?;
                report.retracted +=
                    writing.change(space, |writer| origin.retract_what_has_gone(writer, &context.principal))?;
                spaces.insert(name, id);
            }
        }
    }
    parsed.chunks.iter().try_for_each(|id| transaction.add_imported_chunk(&context.principal, id))?;
    let space_id = spaces.values().next().filter(|_| spaces.len() == 1).cloned().unwrap_or_default();
    Ok(Imported { space_id, space: spaces.into_keys().collect::<Vec<_>>().join(", "), ..report })
}

pub(super) struct Loader<'a, 'w> {
    pub writer: &'a mut SpaceWriter<'w>,
    pub report: &'a mut Imported,
    pub origin: Option<&'a Origin>,
    /// Each row says when it last changed, so an older copy can be told from a newer one.
    pub trusts_dates: bool,
}

impl Loader<'_, '_> {
    fn load(&mut self, batch: Batch) -> Result<()> {
        batch.sessions.into_iter().try_for_each(|row| self.attempt(row.id.clone(), |loader| loader.session(row)))?;
        batch.prompts.into_iter().try_for_each(|row| self.attempt(row.id.clone(), |loader| loader.prompt(row)))?;
        batch.notes.into_iter().try_for_each(|row| {
            let title = row.statement.title.as_ref().map(|title| format!(" ({})", check::preview(title, 40)));
            self.attempt(format!("{}{}", row.id, title.unwrap_or_default()), |loader| loader.note(row))
        })?;
        batch.graph.into_iter().try_for_each(|row| self.attempt(row.id().into(), |loader| loader.of_graph(row)))?;
        batch.edges.into_iter().try_for_each(|row| self.attempt(row.id.clone(), |loader| loader.edge(row)))
    }

    /// A row is checked before any of it is written, so a bad one is left out and the rest go on.
    fn attempt(&mut self, mut row: String, store: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match store(self) {
            Err(error) if error.status() < 500 => {
                redact::redact(&mut row);
                self.report.left_out.push(LeftOut { row, reason: error.message().into() });
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// False if it is here already, or was forgotten here.
    pub(super) fn is_wanted(&mut self, id: &str, is_here: bool) -> Result<bool> {
        check::text("its id", id, check::ID_BYTES)?;
        let was_forgotten = !is_here && self.writer.was_forgotten(id)?;
        self.report.already_present += usize::from(is_here);
        self.report.forgotten += usize::from(was_forgotten);
        Ok(!is_here && !was_forgotten)
    }

    fn session(&mut self, mut session: Session) -> Result<()> {
        let here = self.writer.session(&self.writer.stamp().actor, &session.id)?;
        if here.is_none_or(|here| here.seen_at < session.seen_at) {
            self.report.redacted += session.summary.iter_mut().map(redact::redact).sum::<usize>();
            self.writer.put_session(&session)?;
            self.report.sessions += 1;
        }
        Ok(())
    }

    fn prompt(&mut self, Prompt { id, session_id, mut text, time, .. }: Prompt) -> Result<()> {
        check::text("content", &text, Body::MAX_BYTES)?;
        if self.is_wanted(&id, self.writer.source_state(&id)?.is_some())? {
            self.report.redacted += redact::redact(&mut text);
            self.capture(StoredSource {
                id,
                session_id,
                author: Some("user".into()),
                time,
                body: Body::of_text(text),
                ..Default::default()
            })?;
        }
        Ok(())
    }

    pub(super) fn capture(&mut self, source: StoredSource) -> Result<()> {
        let Stamp { actor, at } = self.writer.stamp().clone();
        source.check()?;
        self.report.sources += 1;
        self.writer.capture(&StoredSource { actor, created_at: at, ..source }).map(drop)
    }

    pub(super) fn keep_origin(&self, id: &str) -> Result<()> {
        self.origin.map_or(Ok(()), |origin| self.writer.add_origin(&origin.id, id))
    }

    /// What was retracted here stays so.
    fn of_graph(&mut self, record: Subject) -> Result<()> {
        let (is_item, id) = (record.kind() == Kind::Item, record.id().to_owned());
        let entry = if is_item { id.clone() } else { edge_entry(&id) };
        if touches_forgotten(self.writer, &record)? {
            self.report.forgotten += 1;
            return Ok(());
        } else if is_item && let Some(here) = self.writer.record(&id)? {
            let (_, is_back) = self.bring_back(here, None)?;
            self.report.already_present += usize::from(!is_back);
        } else if !is_item && self.writer.edge(&id)?.is_some() {
            self.report.already_present += 1;
        } else if !is_item && self.was_removed(&id)? {
            return Ok(());
        } else {
            graph::rules::execute(&mut Durable::new(self.writer), graph::Command::create(record))?;
            self.report.records += usize::from(is_item);
            self.report.versions += usize::from(is_item);
            self.report.relations += usize::from(!is_item);
        }
        self.keep_origin(&entry)
    }

    fn was_removed(&mut self, edge_id: &str) -> Result<bool> {
        let was_removed = self.writer.was_forgotten(&edge_entry(edge_id))?;
        self.report.forgotten += usize::from(was_removed);
        Ok(was_removed)
    }

    fn edge(&mut self, mut edge: Edge) -> Result<()> {
        if self.writer.record(&edge.from)?.is_none() || self.writer.record(&edge.to)?.is_none() {
            return Err(Error::invalid("one of its notes was left out"));
        }
        let here = self.writer.edge(&edge.id)?;
        if here.is_none() && self.was_removed(&edge.id)? {
            return Ok(());
        }
        if here.is_none_or(|here| here.updated_at < edge.updated_at) {
            self.report.redacted +=
                [&mut edge.reason, &mut edge.evidence].into_iter().flatten().map(redact::redact).sum::<usize>();
            self.writer.put_edge(&edge)?;
            self.report.relations += 1;
        }
        self.keep_origin(&edge_entry(&edge.id))
    }
}
