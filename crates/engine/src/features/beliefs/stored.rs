//! A space under its write lock, as the reducer sees it. Each command reads and writes only its own rows.

use keepsake_model::graph::rules::State;
use keepsake_model::graph::{self, By, Event, Item, Kind, Object, Subject};
use keepsake_model::rules::{self, Change, Draft, Lookup, Stamp};
use keepsake_model::{Edge, Error, Plan, Remark, Result, Statement, StoredRecord};
use keepsake_store::SpaceWriter;
use serde_json::json;

pub(crate) struct StoredGraph<'a, 'w> {
    pub(super) writer: &'a mut SpaceWriter<'w>,
    pub(super) events: Vec<Event>,
}

impl<'a, 'w> StoredGraph<'a, 'w> {
    pub fn new(writer: &'a mut SpaceWriter<'w>) -> Self {
        Self { writer, events: Vec::new() }
    }

    fn create_item(&mut self, item: Item) -> Result<()> {
        let id = item.id.clone();
        let draft =
            Draft { statement: Statement::default().with_item(item, None), may_dangle: true, ..Draft::default() };
        self.writer.apply(rules::create(&**self.writer, &id, draft, self.writer.stamp())?)
    }

    /// Only a change to more than its scores makes a version.
    fn update_item(&mut self, item: Item, remark: &mut Remark) -> Result<()> {
        let record = self.writer.existing_record(&item.id)?;
        let old = record.statement().clone();
        let old_item = record.clone().into_item();
        remark.scores = old_item.as_ref().and_then(|old_item| changed_scores(old_item, &item));

        let statement = old.clone().with_item(item, old_item.as_ref());
        let changes = if statement.clone().without_scores() == old.clone().without_scores() {
            rules::rescore(record, &statement)
        } else {
            // The default author is whoever wrote the newest version, who is about to be someone else.
            let keeps_author = record.current.actor != self.writer.stamp().actor;
            let author = statement.author.clone().or(keeps_author.then(|| record.current.actor.clone()));
            let names_dependencies = statement.depends_on != old.depends_on;
            let statement = Statement { author, ..statement };
            let reason = given_reason(&remark.by);
            let draft = Draft { statement, reason, names_dependencies, may_dangle: true, ..Draft::default() };
            rules::revise(&**self.writer, record, draft, self.writer.stamp())?
        };
        if let Some(Change::Record(_, record)) = changes.first() {
            remark.version = Some(record.current.version);
        }
        self.writer.apply(changes)
    }

    fn put_edge(&mut self, edge: graph::Edge) -> Result<()> {
        let Stamp { actor, at } = self.writer.stamp().clone();
        let before = self.writer.edge(&edge.edge_id)?.unwrap_or_else(|| Edge { created_at: at, ..Edge::default() });
        self.writer.put_edge(&Edge { actor, updated_at: at, ..before.with_graph_edge(edge) })
    }
}

/// Each score that differs, with its old and new values. None if none does.
fn changed_scores(old: &Item, new: &Item) -> Option<Object> {
    let scores = [
        ("authority", Some(old.authority), Some(new.authority)),
        ("conviction", old.conviction, new.conviction),
        ("importance", old.importance, new.importance),
    ];
    let mut changed = Object::new();
    for (name, old, new) in scores {
        if old != new {
            changed.insert(name.into(), json!([old, new]));
        }
    }
    (!changed.is_empty()).then_some(changed)
}

fn given_reason(by: &By) -> Option<String> {
    by.reason.clone().filter(|reason| !reason.trim().is_empty())
}

impl State for StoredGraph<'_, '_> {
    type Error = Error;

    fn get(&self, kind: Kind, id: &str) -> Result<Option<Subject>> {
        Ok(match kind {
            Kind::Item => self.writer.record(id)?.and_then(StoredRecord::into_item).map(Into::into),
            Kind::Edge => self.writer.edge(id)?.and_then(Edge::into_graph_edge).map(Into::into),
            Kind::Intent | Kind::Task => self.writer.plan(kind, id)?.map(|plan| plan.record),
        })
    }

    fn edges_at(&self, item_id: &str) -> Result<Vec<graph::Edge>> {
        Ok(self.writer.edges_of(item_id)?.into_iter().filter_map(Edge::into_graph_edge).collect())
    }

    fn child_ids(&self, item_id: &str) -> Result<Vec<String>> {
        self.writer.child_ids(item_id)
    }

    fn now(&self) -> Option<keepsake_model::Millis> {
        Some(self.writer.stamp().at)
    }

    fn commit(&mut self, event: Event, by: &By) -> Result<()> {
        Remark::check(by)?;
        let Stamp { actor, at } = self.writer.stamp().clone();
        let creates = event.creates();
        let removes = event.removes();
        let kind = event.subject.kind();
        let id = event.subject.id().to_owned();
        let ends =
            if let Subject::Edge(edge) = &event.subject { Some([edge.from.clone(), edge.to.clone()]) } else { None };
        let mut remark =
            Remark { kind, id, event: event.name.into(), at, actor, by: by.clone(), version: None, scores: None, ends };
        match event.subject.clone() {
            Subject::Item(item) if removes => {
                let record = self.writer.existing_record(&item.id)?;
                let reason = given_reason(&remark.by);
                self.writer.apply(rules::retract(&**self.writer, record, reason, self.writer.stamp())?)?;
            }
            Subject::Item(item) => {
                item.check()?;
                if creates { self.create_item(item)? } else { self.update_item(item, &mut remark)? }
            }
            Subject::Edge(edge) if removes => self.writer.remove_edge(&edge.edge_id)?,
            Subject::Edge(edge) => {
                edge.check()?;
                self.put_edge(edge)?;
            }
            record => {
                let before = self.writer.plan(kind, record.id())?;
                let created_at = before.as_ref().map_or(at, |before| before.created_at);
                let changes = before.map_or(0, |before| before.changes.saturating_add(1));
                self.writer.put_plan(event.name, &Plan { record, created_at, updated_at: at, changes })?;
            }
        }
        if !creates {
            self.writer.add_remark(&remark)?;
        }
        self.events.push(event);
        Ok(())
    }
}
