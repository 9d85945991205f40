use keepsake_model::{Evidence, FileState, Result, Session, StoredRecord};
use keepsake_store::{Shelf, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Context;
use crate::documents::{DocumentLine, Recall};
use crate::files::FileJudge;
use crate::operation::Perform;
use crate::redaction::redact_reply;
use crate::{Handle, workflow};

const TASKS: usize = 5;
pub(crate) const DOCUMENTS: usize = 40;
pub(crate) const NOTES: usize = 12;
const GLOBAL_NOTES: usize = 8;
/// Each costs a file read, and a hook has little time.
const FILE_NOTES_JUDGED: usize = 100;

/// What a new conversation should know: unfinished tasks, pinned and recent notes, and what has gone stale.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    /// Leave this session out when finding where the last conversation stopped.
    pub except_session: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Briefing {
    /// The space's name.
    pub space: String,
    /// The latest in the caller's worktree.
    pub last_conversation: Option<Session>,
    pub tasks: Vec<Handle>,
    pub pinned: Vec<Evidence>,
    /// Notes that are stale, or whose files have changed. A note is in one list only.
    pub out_of_date: Vec<Evidence>,
    pub global: Vec<Evidence>,
    pub recent: Vec<Evidence>,
    /// Preferences first.
    pub documents: Vec<DocumentLine>,
    pub more_documents: usize,
    /// How many proposals wait for review.
    pub proposals: usize,
    /// For Keepsake's own client: the latest notes with files, which only it can judge.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    #[doc(hidden)]
    pub with_files: Vec<Evidence>,
}

impl Perform for Brief {
    type Output = Briefing;

    fn perform(self, context: &Context) -> Result<Briefing> {
        let (mut briefing, global) = context.read(|reader| {
            let directory = context.here.as_ref().map(|project| project.root().display().to_string());
            let conversations =
                directory.map(|directory| reader.conversations(&context.principal, &directory)).transpose()?;
            let last_conversation =
                conversations.into_iter().flatten().find(|session| Some(&session.id) != self.except_session.as_ref());
            let (documents, more_documents) =
                Recall::of(context, reader)?.map(|recall| recall.lines(DOCUMENTS)).unwrap_or_default();
            let proposals = reader.count_waiting_proposals()?;
            Ok((
                Briefing { last_conversation, documents, more_documents, proposals, ..notes(context, reader)? },
                context.global_notes(reader)?,
            ))
        })?;
        if let Some(global) = global {
            let Briefing { pinned, recent, .. } = Context::bare(&global).read(|reader| notes(context, reader))?;
            briefing.pinned.extend(pinned);
            briefing.global = recent.into_iter().take(GLOBAL_NOTES).collect();
        }
        briefing.tasks = workflow::unfinished_tasks(context)?.into_iter().take(TASKS).collect();
        redact_reply(&mut briefing).map(|()| briefing)
    }
}

fn notes(context: &Context, reader: &SpaceReader) -> Result<Briefing> {
    let (judge, now, mut shown) = (FileJudge::new(context, reader), context.engine.now(), Vec::new());
    let mut take = |records: Vec<StoredRecord>, wanted: &dyn Fn(&Evidence, bool) -> bool| -> Result<Vec<Evidence>> {
        let mut taken = Vec::new();
        for record in records {
            let (id, is_stale, said) = (record.id.clone(), record.stale.is_some(), record.statement());
            if taken.len() == NOTES || shown.contains(&id) || said.is_bookkeeping() || !said.validity().holds_at(now) {
                continue;
            }
            let mut evidence = Evidence::of_record(record.view(&reader.space().id));
            judge.flag(&mut evidence)?;
            if wanted(&evidence, is_stale) && !reader.is_superseded(&id)? {
                if let Evidence::Record(item) = &mut evidence {
                    item.contradicted_by = reader.contradictors(&id, 3)?;
                }
                shown.push(id);
                taken.push(evidence);
            }
        }
        Ok(taken)
    };
    let has_moved = |evidence: &Evidence| evidence.file_premises().iter().any(|file| file.state != FileState::Current);
    let pinned = take(reader.shelf(Shelf::Pinned, 2 * NOTES)?, &|_, is_stale| !is_stale)?;
    let suspects =
        [reader.shelf(Shelf::Stale, NOTES / 2)?, reader.shelf(Shelf::WithFiles, FILE_NOTES_JUDGED)?].concat();
    let out_of_date = take(suspects, &|evidence, is_stale| is_stale || has_moved(evidence))?;
    let recent = take(reader.shelf(Shelf::Recent, 4 * NOTES)?, &|_, is_stale| !is_stale)?;
    let with_files =
        reader.shelf(Shelf::WithFiles, if context.is_relayed { FILE_NOTES_JUDGED } else { 0 })?.into_iter();
    let with_files = with_files.filter(|record| record.statement().validity().holds_at(now));
    let with_files = with_files.map(|record| Evidence::of_record(record.view(&reader.space().id))).collect();
    Ok(Briefing { space: reader.space().name.clone(), with_files, pinned, out_of_date, recent, ..Briefing::default() })
}
