//! Moving whole spaces, history included: between stores, between spaces, and in from other tools.

mod all_spaces;
mod bundle;
mod copy;
mod export;
mod export_file;
mod foreign;
mod import;
mod merge;
mod restore;
mod snapshot;
mod space_writer;

pub use bundle::{Bundle, BundleImported, ExportBundle, ImportBundle};
pub use copy::{Copied, CopiedTable};
pub(crate) use export::ExportContent;
pub use export::{Export, Exported};
pub use foreign::{ChunkStatus, SyncStatus};
pub(crate) use import::ImportContent;
pub use import::{Import, Imported, LeftOut};
pub use merge::MergeSpace;
pub use snapshot::{ExportSnapshot, SourceDetails, SourcePage, Sources, SpaceSnapshot, WholeSource};

use std::collections::BTreeMap;

use keepsake_model::resolution::Standing;
use keepsake_model::{
    Action, Edge, Marks, Millis, Plan, Proposal, Remark, Retraction, Session, SourceState, SpaceMark, StaleReason,
    Version,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::documents::CarriedFile;

const FORMAT: u32 = 3;
/// How every export begins.
const SIGNATURE: &str = r#"{"keepsake_"#;

/// One line of an export, which is JSON Lines. Files come before their sources, and a record's versions oldest first.
#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    /// Opens a file of several spaces, each of which follows as an export of its own.
    KeepsakeStore(StoreHeader),
    Document(CarriedFile),
    KeepsakeExport {
        format: u32,
        space_id: String,
        name: String,
        /// Its repository, and the spaces that it descends from.
        #[serde(default)]
        marks: Vec<SpaceMark>,
    },
    /// One for each time that the id was erased.
    Forgotten(String),
    File {
        number: i64,
        path: String,
        added_as: String,
        hash: Option<String>,
    },
    Source {
        id: String,
        content: Value,
        #[serde(rename = "ref")]
        reference: Option<String>,
        session_id: Option<String>,
        author: Option<String>,
        time: Option<Millis>,
        metadata: Option<Map<String, Value>>,
        file: Option<i64>,
        is_file: bool,
        state: SourceState,
        actor: String,
        created_at: Millis,
    },
    /// The newest version alone carries the record's standing.
    Record {
        id: String,
        /// Only within one store.
        number: Option<i64>,
        version: Box<Version>,
        marks: Option<Marks>,
        stale: Option<StaleReason>,
        retraction: Option<Retraction>,
    },
    /// A record's part in a resolution.
    Standing {
        record_id: String,
        standing: Box<Standing>,
    },
    Edge(Box<Edge>),
    /// The ids of the records in the graph's order, if that is not the order that they came in.
    StoreOrder(Vec<String>),
    Plan(Box<Plan>),
    Remark(Box<Remark>),
    Session(Box<Session>),
    Action(Box<Action>),
    Proposal(Box<Proposal>),
    /// Its cursor is the source's id, because `seq` does not survive an import.
    Checkpoint {
        name: String,
        version: i64,
        after_source: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        source_ids: Vec<String>,
        data: Map<String, Value>,
        updated_at: Millis,
    },
    /// Shows that the file is whole.
    End {
        lines: u64,
    },
}

/// The first line of an export of every space.
#[derive(Default, Serialize, Deserialize)]
struct StoreHeader {
    format: u32,
    spaces: usize,
    /// The ids of the spaces that were erased.
    forgotten: Vec<String>,
    /// The ids of those that were merged away, each with that of the space that now holds them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    merged: BTreeMap<String, String>,
    /// How many files of the home folder follow this line.
    #[serde(default)]
    documents: usize,
}
