//! Checking a bundle, and reading it into an empty space.

use std::collections::{HashMap, HashSet};

use keepsake_model::compat::schema;
use keepsake_model::rules::{self, Lookup};
use keepsake_model::{
    Body, Checkpoint, Code, Error, EventKind, Millis, Result, StaleReason, Statement, StoredRecord, StoredSource,
    Version, check, json,
};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Bundle, BundledCheckpoint, BundledRecord, BundledSource, BundledVersion, EXCLUDED, Payload, check_capacity,
};
use crate::core::context::Context;
use crate::core::operation::{Perform, Receipt};
use crate::memory::records::RecordInput;
use crate::support::parse::parse;
use crate::transfer::{SourceDetails, WholeSource};

/// Reads a bundle into an empty space that you own, all or nothing. Ids are kept, even on the server that it came from.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ImportBundle {
    #[serde(flatten)]
    pub bundle: Bundle,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BundleImported {
    #[serde(flatten)]
    pub receipt: Receipt,
    pub origin_space: String,
    pub sources: usize,
    pub records: usize,
    pub portable_ids_preserved: bool,
    /// What was not carried over.
    pub excluded: Vec<String>,
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidBundle, format!("the bundle is not sound: {cause}"))
}

impl Perform for ImportBundle {
    type Output = BundleImported;

    fn perform(self, context: &Context) -> Result<BundleImported> {
        context.write(|writer| {
            if writer.space().owner_id != context.principal {
                return Err(Error::new(Code::OwnerRequired, "only a space's owner may import a bundle into it"));
            }
            let bytes = json::size(&self.bundle);
            let Bundle { schema, sha256, payload, .. } = self.bundle;
            let count = |list: &str| payload[list].as_array().map_or(0, Vec::len);
            check_capacity(bytes, [count("sources"), count("records"), count("checkpoints")])?;
            if schema != schema::BUNDLE || sha256 != hex::encode(json::canonical_hash(&payload)) {
                return Err(invalid("its schema or its digest is wrong"));
            }
            let payload: Payload = parse(payload).map_err(invalid)?;
            let usage = writer.stored().usage;
            if usage.sources + usage.versions > 0 || !writer.checkpoints("", i64::MAX, 1)?.is_empty() {
                return Err(Error::new(Code::ImportNotEmpty, "the space is not empty"));
            }
            let mut excluded = Vec::from(EXCLUDED.map(str::to_owned));
            if !payload.vocabularies.is_empty() {
                excluded.push("vocabularies".into());
            }
            let origin_space = payload.origin_space.clone();
            let sources = payload.sources.len();
            let records = payload.records.len();
            unpack(writer, payload).map_err(|error| if error.status() < 500 { invalid(error) } else { error })?;
            let receipt = Receipt {
                seq: writer.log_about(EventKind::BundleImported, &sha256)?,
                id: writer.space().id.clone(),
                version: None,
            };
            Ok(BundleImported { receipt, origin_space, sources, records, portable_ids_preserved: true, excluded })
        })
    }
}

fn unpack(writer: &mut SpaceWriter, payload: Payload) -> Result<()> {
    check::text("origin_space", &payload.origin_space, check::ID_BYTES)?;
    let mut cursors = HashMap::from([(0, 0)]);
    for source in payload.sources {
        cursors.insert(source.source.seq, unpack_source(writer, source)?);
    }
    let histories =
        payload.records.into_iter().map(|record| unpack_record(writer, record)).collect::<Result<Vec<_>>>()?;
    for edge in &payload.edges {
        writer.copy_edge(edge)?;
    }
    for (id, versions) in &histories {
        for version in versions {
            rules::check_links(&**writer, id, version)?;
        }
    }
    for (id, _) in &histories {
        let record = writer.existing_record(id)?;
        let said = record.statement();
        rules::check_no_cycle(&**writer, id, said.depends_on())?;
        // Its writer may have reviewed it since a premise was superseded.
        let excused: HashSet<String> = said.source_ids().iter().chain(said.depends_on()).cloned().collect();
        if record.stale.is_none() {
            writer.apply(rules::reassess(&**writer, id, &excused)?)?;
        }
    }
    for checkpoint in payload.checkpoints {
        unpack_checkpoint(writer, checkpoint, &cursors)?;
    }
    Ok(())
}

/// `cursors` gives the `seq` here for each `seq` in the bundle.
fn unpack_checkpoint(writer: &mut SpaceWriter, bundled: BundledCheckpoint, cursors: &HashMap<i64, i64>) -> Result<()> {
    let BundledCheckpoint { name, version, source_cursor, source_ids, data, updated_at } = bundled;
    check::text("a checkpoint's name", &name, check::NAME_BYTES)?;
    let malformed = || Error::invalid("a checkpoint is malformed");
    if !(1..1 << 53).contains(&version) {
        return Err(malformed());
    }
    let data: Map<String, Value> = serde_json::from_str(&data).map_err(|_| malformed())?;
    let source_cursor = *cursors.get(&source_cursor).ok_or_else(malformed)?;
    for value in data.values() {
        json::check_depth("a checkpoint's data", value)?;
    }
    writer.put_checkpoint(&Checkpoint { name, version, source_cursor, source_ids, data, updated_at })?;
    Ok(())
}

fn check_unused(writer: &SpaceWriter, id: &str) -> Result<()> {
    check::text("id", id, check::ID_BYTES)?;
    if writer.source_state(id)?.is_some() || writer.record(id)?.is_some() || writer.was_forgotten(id)? {
        return Err(Error::invalid(format!("the id {id} is repeated, or was forgotten in this space")));
    }
    Ok(())
}

fn unpack_source(writer: &mut SpaceWriter, source: BundledSource) -> Result<i64> {
    let BundledSource { source, body_sha256 } = source;
    let WholeSource { id, session_id, body, content_hash, created_at, details, .. } = source;
    check_unused(writer, &id)?;
    json::check_depth("a source", &body)?;
    let body_hash = hex::encode(json::hash(&body));
    let body = Body::of_value(body);
    if body_hash != body_sha256 || hex::encode(body.content_hash) != content_hash {
        return Err(Error::invalid(format!("source {id} does not match its hashes")));
    }
    let SourceDetails { reference, author, time, metadata, is_file, state } = details;
    let source = StoredSource {
        id,
        seq: 0,
        body,
        reference,
        session_id,
        author,
        time,
        metadata,
        file: None,
        is_file: is_file.unwrap_or(false),
        state: state.unwrap_or_default(),
        actor: writer.stamp().actor.clone(),
        created_at,
    };
    source.check()?;
    writer.capture(&source)
}

fn unpack_version(bundled: BundledVersion, actor: &str) -> Result<Version> {
    #[derive(Deserialize)]
    struct Written {
        version: i64,
        created_at: Millis,
        #[serde(flatten)]
        input: RecordInput,
    }
    let Written { version, created_at, input } = parse(bundled.record)?;
    let draft = input.over(Statement::default())?;
    let statement = Statement { dependency_versions: draft.reviewed.unwrap_or_default(), ..draft.statement };
    let mut fields: Map<String, Value> = parse(json::value(&statement))?;
    fields.extend(bundled.exact);
    Ok(Version {
        version,
        created_at,
        actor: actor.to_owned(),
        reason: bundled.reason,
        statement: parse(fields.into())?,
    })
}

/// Returns the record's id and its versions.
fn unpack_record(writer: &mut SpaceWriter, bundled: BundledRecord) -> Result<(String, Vec<Version>)> {
    let BundledRecord { id, version: newest, stale, stale_reason, versions, retracted, marks, standing, .. } = bundled;
    check_unused(writer, &id)?;
    let versions = versions.into_iter().map(|version| unpack_version(version, &writer.stamp().actor));
    let mut versions: Vec<Version> = versions.collect::<Result<_>>()?;
    versions.sort_by_key(|one| one.version);
    let Some((current, earlier)) = versions.split_last().filter(|(current, _)| current.version == newest) else {
        return Err(Error::invalid(format!("record {id} lacks some of its versions")));
    };
    let unexplained = || StaleReason::PremiseRevised {
        record_id: current.statement.depends_on().first().cloned().unwrap_or_default(),
        observed_version: 0,
    };
    let stale = (stale != 0)
        .then(|| stale_reason.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_else(unexplained));
    let record = StoredRecord {
        stale,
        retraction: retracted,
        marks: marks.unwrap_or_default(),
        ..StoredRecord::new(id.clone(), current.clone())
    };
    if let Some(standing) = standing {
        writer.put_standing(&record, &standing)?;
    }
    writer.apply(rules::receive(&**writer, earlier.to_vec(), record)?)?;
    Ok((id, versions))
}
