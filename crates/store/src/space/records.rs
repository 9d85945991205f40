use keepsake_model::{EventKind, Marks, Millis, Result, StoredRecord, Term, Tier, Version, json};

use super::{SpaceReader, SpaceWriter};
use crate::Usage;
use crate::sql::{Param, Query, Row, Value, params, to_json};

pub(super) const SELECT: &str =
    "SELECT position, id, number, marks, stale, retraction, version, created_at, actor, reason, statement FROM records";

/// Exact conditions on records that are not retracted. All that are set must hold.
#[derive(Clone, Debug, Default)]
pub struct RecordFilter<'a> {
    pub subject: Option<&'a str>,
    pub predicate: Option<&'a str>,
    pub object: Option<&'a Term>,
    pub kind: Option<&'a str>,
    pub tier: Option<Tier>,
    pub valid_at: Option<Millis>,
    pub claims_only: bool,
    pub include_stale: bool,
    pub after_id: Option<&'a str>,
}

fn read_version(row: &mut Row) -> Result<Version> {
    Ok(Version {
        version: row.get()?,
        created_at: row.get()?,
        actor: row.get()?,
        reason: row.get()?,
        statement: row.json()?,
    })
}

/// A record and its position.
pub(super) fn read(row: &mut Row) -> Result<(i64, StoredRecord)> {
    let position = row.get()?;
    Ok((
        position,
        StoredRecord {
            id: row.get()?,
            number: row.get()?,
            marks: row.json::<Option<Marks>>()?.unwrap_or_default(),
            stale: row.json()?,
            retraction: row.json()?,
            current: read_version(row)?,
        },
    ))
}

impl SpaceReader<'_> {
    pub(super) fn record_where(&self, condition: &str, value: &dyn Param) -> Result<Option<StoredRecord>> {
        Ok(self.records_where(condition, params![self.key(), value])?.pop())
    }

    /// The first parameter is the space's key.
    pub(super) fn records_where(&self, condition: &str, params: &[Value]) -> Result<Vec<StoredRecord>> {
        self.sql.all(&format!("{SELECT} WHERE space = ?1 AND {condition}"), params, |row| Ok(read(row)?.1))
    }

    /// In order of id.
    pub fn find_records(&self, filter: &RecordFilter, limit: usize) -> Result<Vec<StoredRecord>> {
        let (object, tier) = (filter.object.map(json::hash), filter.tier.map(Tier::as_str));
        let mut query = Query::new(SELECT, self.key());
        query
            .text("AND retraction IS NULL")
            .only_if(!filter.include_stale, "stale IS NULL")
            .only_if(filter.claims_only, "predicate IS NOT NULL")
            .and("subject = ?", &filter.subject)
            .and("predicate = ?", &filter.predicate)
            .and("object = ?", &object)
            .and("type = ?", &filter.kind)
            .and("tier = ?", &tier)
            .and(
                "(valid_from IS NULL OR valid_from <= ?) AND (valid_until IS NULL OR ? < valid_until)",
                &filter.valid_at,
            )
            .and("id > ?", &filter.after_id)
            .push("ORDER BY id LIMIT ?", limit.value());
        self.sql.all(&query.sql, &query.params, |row| Ok(read(row)?.1))
    }

    /// Retracted ones too.
    pub fn records_starting_with(&self, prefix: &str) -> Result<Vec<StoredRecord>> {
        self.records_where("id >= ?2 AND id < ?3", params![self.key(), prefix, format!("{prefix}{}", char::MAX)])
    }

    /// The `seq` of the event that wrote the record's newest version.
    pub fn written_at(&self, record: &StoredRecord) -> Result<i64> {
        let sql = "SELECT seq FROM events WHERE space = ?1 AND reference_id = ?2 AND operation IN (?3, ?4)
            AND seq <= (SELECT position FROM records WHERE space = ?1 AND id = ?2) ORDER BY seq DESC LIMIT 1";
        let (created, revised) = (EventKind::MemoryCreated.as_str(), EventKind::MemoryRevised.as_str());
        self.sql.scalar(sql, params![self.key(), record.id, created, revised])
    }

    /// All its versions, the oldest first.
    pub fn versions(&self, record: &StoredRecord) -> Result<Vec<Version>> {
        let mut versions = Vec::new();
        if record.current.version > 1 {
            versions = self.past_versions(&record.id, i64::MAX, usize::MAX)?;
            versions.reverse();
        }
        versions.push(record.current.clone());
        Ok(versions)
    }

    /// Up to `limit` replaced versions that are older than `before`, newest first.
    pub fn past_versions(&self, id: &str, before: i64, limit: usize) -> Result<Vec<Version>> {
        let sql = "SELECT version, created_at, actor, reason, statement FROM past_versions
            WHERE space = ?1 AND id = ?2 AND version < ?3 ORDER BY version DESC LIMIT ?4";
        self.sql.all(sql, params![self.key(), id, before, limit], read_version)
    }
}

impl SpaceWriter<'_> {
    /// Gives a gist to each record that an earlier format stored without one.
    pub fn fill_in_gists(&self) -> Result<()> {
        loop {
            let records = self.records_where("gist IS NULL LIMIT 1000", params![self.key()])?;
            if records.is_empty() {
                return Ok(());
            }
            for record in records {
                self.write_row(&record.id, &[("gist", &record.statement().gist())], false)?;
            }
        }
    }

    pub(super) fn put_record(&mut self, event: EventKind, record: &StoredRecord) -> Result<()> {
        let (space, id, current, said) = (self.key(), &record.id, &record.current, record.statement());
        let sql = "SELECT position, version FROM records WHERE space = ?1 AND id = ?2";
        let before: Option<(i64, i64)> = self.sql.first(sql, params![space, id], |row| Ok((row.get()?, row.get()?)))?;
        let position = self.log(event, id, Some(current.version), before.map(|(position, _)| position))?;
        if before.is_some() || record.marks.is_defeated {
            self.unsettled.insert(id.clone());
        }
        let (stale, retraction) = (to_json(&record.stale), to_json(&record.retraction));
        let (marks, review_after) =
            (to_json(&Some(&record.marks).filter(|marks| **marks != Marks::default())), record.review_after());
        let standing: &[(&str, &dyn Param)] = &[
            ("position", &position),
            ("stale", &stale),
            ("retraction", &retraction),
            ("marks", &marks),
            ("pinned", &record.marks.pinned),
            ("review_after", &review_after),
            ("saved_at", &record.last_saved_at()),
        ];
        if before.is_some_and(|(_, version)| version == current.version) {
            // Scores are kept with the statement.
            let statement = record.marks.rescorings.map(|_| json::compact(said));
            let scores: Vec<(&str, &dyn Param)> =
                statement.iter().map(|text| ("statement", text as &dyn Param)).collect();
            return self.write_row(id, &[standing, &scores].concat(), false);
        }

        let (statement, validity, claim) = (json::compact(said), said.validity(), said.claim.as_ref());
        self.count_usage(Usage { bytes: statement.len() as i64, sources: 0, versions: 1 });
        if before.is_some() {
            let archive = "INSERT INTO past_versions (space, id, version, created_at, actor, reason, statement)
                SELECT space, id, version, created_at, actor, reason, statement FROM records WHERE space = ?1 AND id = ?2";
            self.sql.execute(archive, params![space, id])?;
        }
        let version: &[(&str, &dyn Param)] = &[
            ("key", &said.key),
            ("type", &said.kind()),
            ("tier", &said.tier().as_str()),
            ("session_id", &said.session_id),
            ("author", &said.author),
            ("subject", &said.subject()),
            ("predicate", &claim.map(|claim| &claim.predicate)),
            ("object", &claim.map(|claim| json::hash(&claim.object))),
            ("valid_from", &validity.from),
            ("valid_until", &validity.until),
            ("gist", &said.gist()),
            ("has_files", &!said.file_pins.is_empty()),
            ("version", &current.version),
            ("created_at", &current.created_at),
            ("actor", &current.actor),
            ("reason", &current.reason),
            ("statement", &statement),
        ];
        // A record that moves between spaces keeps its number.
        let number: &[(&str, &dyn Param)] =
            if before.is_none() && record.number != 0 { &[("number", &record.number)] } else { &[] };
        let born: &[(&str, &dyn Param)] =
            if before.is_none() || event == EventKind::MemoryCreated { &[("born", &position)] } else { &[] };
        self.write_row(id, &[standing, version, number, born].concat(), before.is_none())?;

        let link = "INSERT INTO premises (space, premise_id, is_source, record_id, version) VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT (space, premise_id, is_source, record_id) DO UPDATE SET version = excluded.version";
        for (is_source, premises) in [(true, said.source_ids()), (false, said.depends_on())] {
            for premise in premises {
                self.sql.execute(link, params![space, premise, is_source, id, current.version])?;
            }
        }
        Ok(())
    }

    fn write_row(&self, id: &str, columns: &[(&str, &dyn Param)], is_new: bool) -> Result<()> {
        let names = columns.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let places = (3..columns.len() + 3).map(|number| format!("?{number}")).collect::<Vec<_>>().join(", ");
        let sql = match is_new {
            true => format!("INSERT INTO records (space, id, {names}) VALUES (?1, ?2, {places})"),
            false if columns.len() == 1 => {
                format!("UPDATE records SET {names} = {places} WHERE space = ?1 AND id = ?2")
            }
            false => format!("UPDATE records SET ({names}) = ({places}) WHERE space = ?1 AND id = ?2"),
        };
        let values = [Value::Integer(self.key()), Value::Text(id)]
            .into_iter()
            .chain(columns.iter().map(|(_, value)| value.value()));
        self.sql.execute(&sql, &values.collect::<Vec<_>>()).map(drop)
    }

    pub(super) fn erase_record(&mut self, id: &str) -> Result<()> {
        let space = self.key();
        self.sql.execute("DELETE FROM premises WHERE space = ?1 AND record_id = ?2", params![space, id])?;
        self.sql.execute("DELETE FROM imported_records WHERE space = ?1 AND id = ?2", params![space, id])?;
        self.erase_resolution_of(id)?;
        self.erase_proposals_about(id)?;
        self.erase_edges_and_remarks_of(id)?;
        let sql = "DELETE FROM past_versions WHERE space = ?1 AND id = ?2 RETURNING octet_length(statement)";
        let past: Vec<i64> = self.sql.all(sql, params![space, id], |row| row.get())?;
        let sql = "DELETE FROM records WHERE space = ?1 AND id = ?2 RETURNING position, octet_length(statement)";
        if let Some((position, bytes)) =
            self.sql.first(sql, params![space, id], |row| Ok((row.get()?, row.get::<i64>()?)))?
        {
            self.count_usage(Usage {
                bytes: -bytes - past.iter().sum::<i64>(),
                sources: 0,
                versions: -1 - past.len() as i64,
            });
            self.log(EventKind::MemoryForgotten, id, None, Some(position))?;
        }
        self.remember_forgotten(id)
    }
}
