//! Which notes this machine's conversations were given, and which never.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use keepsake_engine::internal::{GLOBAL_SPACE, GivenLog, KEPT_DAYS};
use keepsake_engine::{Call, Entry, ItemKind, List, Result, Target};
use serde::Serialize;

const PAGE: usize = 1000;

#[derive(Serialize)]
pub struct Lately {
    pub days: u64,
    /// How many were given anything.
    pub conversations: usize,
    /// The most given first.
    pub given: Vec<NoteUse>,
    /// The oldest first, which has had the most chances.
    pub never_given: Vec<NoteUse>,
    pub never_given_count: usize,
}

#[derive(Serialize)]
pub struct NoteUse {
    pub id: String,
    pub preview: String,
    pub conversations: usize,
}

impl Lately {
    /// The space holds `notes`, of which at most `most` are named as never given.
    pub fn gather(call: &Call, log: &GivenLog, space_id: &str, notes: usize, most: usize) -> Result<Self> {
        let mut conversations = 0;
        let mut uses = BTreeMap::<String, usize>::new();
        for given in log.all() {
            let ids: BTreeSet<String> =
                given.into_iter().filter(|given| given.space_id == space_id).flat_map(|given| given.ids).collect();
            conversations += usize::from(!ids.is_empty());
            for id in ids {
                *uses.entry(id).or_default() += 1;
            }
        }
        let ids: Vec<String> = uses.keys().cloned().collect();
        let own = notes_among(call, &ids)?;
        let never_given_count = notes.saturating_sub(own.len());
        // A global note that was not given here may have been elsewhere.
        let global = notes_among(&call.clone().to(Target::Existing(GLOBAL_SPACE.into())), &ids).unwrap_or_default();

        let with_use = |note: Entry| NoteUse {
            conversations: uses.get(&note.id).copied().unwrap_or(0),
            id: note.id,
            preview: note.preview,
        };
        let mut given: Vec<NoteUse> = own.into_iter().chain(global).map(with_use).collect();
        given.sort_by_key(|note| Reverse(note.conversations));

        let limit = Some(most.saturating_add(given.len()).min(PAGE));
        let mut request = List { kind: Some(ItemKind::Record), oldest_first: true, limit, ..List::default() };
        let mut never_given = Vec::new();
        loop {
            let page = call.run(request.clone())?;
            never_given.extend(page.results.into_iter().map(with_use).filter(|note| note.conversations == 0));
            request.cursor = page.next_cursor;
            if request.cursor.is_none() || never_given.len() >= most {
                never_given.truncate(most);
                return Ok(Self { days: KEPT_DAYS, conversations, given, never_given, never_given_count });
            }
        }
    }
}

/// Without sources, and without what has been retracted since.
fn notes_among(call: &Call, ids: &[String]) -> Result<Vec<Entry>> {
    let mut notes = Vec::new();
    for ids in ids.chunks(PAGE) {
        notes.extend(call.run(List { ids: Some(ids.to_vec()), ..List::default() })?.results);
    }
    notes.retain(|item| item.kind == ItemKind::Record && item.state != "retracted");
    Ok(notes)
}
