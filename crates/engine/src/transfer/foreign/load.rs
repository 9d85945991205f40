//! Storing a haul: each row in its project, with its own dates.

use std::collections::{BTreeMap, HashMap};

use keepsake_model::graph::{self, Kind, Subject};
use keepsake_model::rules::{self, Change, Draft, Lookup, Stamp};
use keepsake_model::{
    Body, Content, Edge, Error, EventKind, Marks, Millis, Result, Session, Statement, StoredSource, check, redact,
};
use keepsake_store::SpaceWriter;

use super::{Haul, Note, Prompt, derived_id};
use crate::Target;
use crate::access::Need;
use crate::beliefs::{Durable, touches_forgotten};
use crate::spaces::{GLOBAL_SPACE, is_reserved};
use crate::transfer::{Imported, LeftOut};
use crate::writing::Writing;

const REASON: &str = "imported";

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

pub(in crate::transfer) fn load(writing: &Writing, haul: Haul, stay_in_project: bool) -> Result<Imported> {
    let (context, transaction) = (writing.context, &writing.transaction);
    let mut report = Imported { format: haul.format.into(), left_out: haul.left_out, ..Imported::default() };
    let is_space_named = matches!(context.target, Target::Name(_) | Target::Existing(_));
    let home = |project: &Option<String>| project.clone().filter(|name| !is_space_named && !is_reserved(name));

    let (mut batches, mut homes) = (BTreeMap::<Option<String>, Batch>::new(), HashMap::new());
    for note in haul.notes {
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
    haul.prompts.into_iter().for_each(|prompt| batches.entry(home(&prompt.project)).or_default().prompts.push(prompt));
    haul.sessions
        .into_iter()
        .for_each(|(project, session)| batches.entry(home(&project)).or_default().sessions.push(session));
    for edge in haul.edges {
        match homes.get(&edge.from).filter(|home| homes.get(&edge.to) == Some(home)) {
            Some(home) => batches.entry(home.clone()).or_default().edges.push(edge),
            None => report
                .left_out
                .push(LeftOut { row: edge.id, reason: "its two notes are not both here, in one project".into() }),
        }
    }

    haul.graph.into_iter().for_each(|record| batches.entry(None).or_default().graph.push(record));

    transaction.lock_principal(&context.principal)?;
    let (mut spaces, has_named_homes) = (BTreeMap::new(), batches.keys().any(Option::is_some));
    for (home, batch) in batches {
        let target = match (home, &context.target, &haul.origin) {
            (Some(name), ..) => context.project_named(transaction, &name)?.unwrap_or(Target::Name(name)),
            (None, _, Some(origin)) if !is_space_named => Target::Project(origin.clone()),
            (None, target, _) => target.clone(),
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
        let space = writing.open(&target, Need::Write)?;
        spaces.insert(space.space.name.clone(), space.space.id.clone());
        writing.change(space, |writer| Loader { writer, report: &mut report }.load(batch))?;
    }
    haul.chunks.iter().try_for_each(|id| transaction.add_imported_chunk(&context.principal, id))?;
    let space_id = spaces.values().next().filter(|_| spaces.len() == 1).cloned().unwrap_or_default();
    Ok(Imported { space_id, space: spaces.into_keys().collect::<Vec<_>>().join(", "), ..report })
}

struct Loader<'a, 'w> {
    writer: &'a mut SpaceWriter<'w>,
    report: &'a mut Imported,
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
    fn is_wanted(&mut self, id: &str, is_here: bool) -> Result<bool> {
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

    fn capture(&mut self, source: StoredSource) -> Result<()> {
        let Stamp { actor, at } = self.writer.stamp().clone();
        source.check()?;
        self.report.sources += 1;
        self.writer.capture(&StoredSource { actor, created_at: at, ..source }).map(drop)
    }

    fn note(&mut self, Note { id, statement, earlier, updated_at, marks, is_deleted, .. }: Note) -> Result<()> {
        let here = self.writer.record(&id)?;
        if is_deleted {
            let is_untouched = |here: &keepsake_model::StoredRecord| here.current.reason.as_deref() == Some(REASON);
            if let Some(here) = here.filter(is_untouched) {
                let changes = rules::retract(
                    &**self.writer,
                    here,
                    Some("deleted where it came from".into()),
                    self.writer.stamp(),
                )?;
                self.writer.apply(changes)?;
            }
            return Err(Error::invalid("it was deleted"));
        }
        let (newest, time) = (Fitted::new(statement)?, updated_at.unwrap_or(self.writer.stamp().at));
        let is_news = here.as_ref().is_some_and(|here| {
            let (said, since) = (here.statement(), here.current.created_at);
            let differs = (&said.content, &said.title, &said.kind)
                != (&newest.statement.content, &newest.statement.title, &newest.statement.kind);
            differs
                && here.retraction.is_none()
                && (updated_at > Some(since)
                    || (updated_at == Some(since) && here.current.reason.as_deref() == Some(REASON)))
        });
        if !is_news && !self.is_wanted(&id, here.is_some())? {
            return Ok(());
        }
        if here.is_none() {
            if self.writer.source_state(&id)?.is_some() {
                return Err(Error::invalid("a prompt has the same id"));
            }
            self.report.records += 1;
            for (then, statement) in earlier {
                Fitted::new(statement)
                    .map_or(Ok(()), |old| self.version(&id, old, then.unwrap_or(time).min(time), &Marks::default()))?;
            }
        }
        self.version(&id, newest, time, &marks)
    }

    fn version(
        &mut self,
        id: &str,
        Fitted { mut statement, whole, redacted }: Fitted,
        at: Millis,
        marks: &Marks,
    ) -> Result<()> {
        if let Some(text) = whole {
            let source_id = derived_id("whole", &text);
            if self.writer.source_state(&source_id)?.is_none() {
                self.capture(StoredSource {
                    id: source_id.clone(),
                    reference: statement.title.clone(),
                    body: Body::of_text(text),
                    ..Default::default()
                })?;
            }
            statement.source_ids = Some(vec![source_id]);
        }
        // Two live rows may share a key, which the rules would refuse. Both are kept, and the later answers to it.
        let rival = self.writer.holder_of_key(&statement)?.filter(|holder| holder.id != id);
        self.report.conflicts.extend(rival.map(|_| id.to_owned()));
        let key = statement.key.take();
        let (draft, stamp) = (
            Draft { statement, reason: Some(REASON.into()), ..Draft::default() },
            Stamp { at, ..self.writer.stamp().clone() },
        );
        let mut changes = match self.writer.record(id)? {
            Some(before) => rules::revise(&**self.writer, before, draft, &stamp)?,
            None => rules::create(&**self.writer, id, draft, &stamp)?,
        };
        if let Some(Change::Record(EventKind::MemoryCreated | EventKind::MemoryRevised, record)) = changes.first_mut() {
            record.current.statement.key = key;
            let first_saved_at = marks.first_saved_at.or(record.marks.first_saved_at);
            record.marks = Marks { pinned: marks.pinned || record.marks.pinned, first_saved_at, ..*marks };
        }
        self.report.versions += 1;
        self.report.redacted += redacted;
        self.writer.apply(changes)
    }

    fn of_graph(&mut self, record: Subject) -> Result<()> {
        let (is_item, is_forgotten) = (record.kind() == Kind::Item, touches_forgotten(self.writer, &record)?);
        // One that was retracted here stays so.
        let is_here =
            if is_item { self.writer.record(record.id())?.is_some() } else { self.writer.edge(record.id())?.is_some() };
        self.report.forgotten += usize::from(is_forgotten);
        self.report.already_present += usize::from(is_here);
        if !is_here && !is_forgotten {
            graph::rules::execute(&mut Durable::new(self.writer), graph::Command::create(record))?;
            self.report.records += usize::from(is_item);
            self.report.versions += usize::from(is_item);
            self.report.relations += usize::from(!is_item);
        }
        Ok(())
    }

    fn edge(&mut self, mut edge: Edge) -> Result<()> {
        if self.writer.record(&edge.from)?.is_none() || self.writer.record(&edge.to)?.is_none() {
            return Err(Error::invalid("one of its notes was left out"));
        }
        if self.writer.edge(&edge.id)?.is_none_or(|here| here.updated_at < edge.updated_at) {
            self.report.redacted +=
                [&mut edge.reason, &mut edge.evidence].into_iter().flatten().map(redact::redact).sum::<usize>();
            self.writer.put_edge(&edge)?;
            self.report.relations += 1;
        }
        Ok(())
    }
}

/// A statement that has been redacted, and made to fit a record.
struct Fitted {
    statement: Statement,
    /// All of a text that was too long. It becomes a source that the record rests on.
    whole: Option<String>,
    redacted: usize,
}

impl Fitted {
    fn new(mut statement: Statement) -> Result<Self> {
        let mut text = statement.content.text().into_owned();
        let redacted = [&mut statement.title, &mut statement.key]
            .into_iter()
            .flatten()
            .chain([&mut text])
            .map(redact::redact)
            .sum();
        if let Some(title) = statement.title.as_mut().filter(|title| title.len() > 1024) {
            text = format!("{title}\n\n{text}");
            *title = check::preview(title, 200);
        }
        check::text("content", &text, Body::MAX_BYTES)?;
        let whole = (text.len() > Content::MAX_BYTES).then(|| text.clone());
        if whole.is_some() {
            text.truncate(text.floor_char_boundary(Content::MAX_BYTES / 2));
            text += "\n[The whole text is in the source that this note rests on.]";
        }
        statement.content = Content::Text(text);
        statement.check()?;
        Ok(Self { statement, whole, redacted })
    }
}
