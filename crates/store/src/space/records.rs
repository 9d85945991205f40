use std::sync::LazyLock;

use keepsake_model::{EventKind, Marks, Millis, Result, StoredRecord, Term, Tier, Version, json};

use super::{SpaceReader, SpaceWriter};
use crate::Usage;
use crate::sql::{Param, SqlBuilder, SqlRow, SqlValue, params, to_json};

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

fn read_version(row: &mut SqlRow) -> Result<Version> {
    Ok(Version {
        version: row.get()?,
        created_at: row.get()?,
        actor: row.get()?,
        reason: row.get()?,
        statement: row.json()?,
    })
}

/// A record and its position.
pub(super) fn read(row: &mut SqlRow) -> Result<(i64, StoredRecord)> {
    let position = row.get()?;
    let record = StoredRecord {
        id: row.get()?,
        number: row.get()?,
        marks: row.json::<Option<Marks>>()?.unwrap_or_default(),
        stale: row.json()?,
        retraction: row.json()?,
        current: read_version(row)?,
    };
    Ok((position, record))
}

impl SpaceReader<'_> {
    pub(super) fn record_where(&self, condition: &str, value: &dyn Param) -> Result<Option<StoredRecord>> {
        Ok(self.records_where(condition, params![self.key(), value])?.pop())
    }

    /// The first parameter is the space's key.
    pub(super) fn records_where(&self, condition: &str, params: &[SqlValue]) -> Result<Vec<StoredRecord>> {
        self.sql.all(&format!("{SELECT} WHERE space = ?1 AND {condition}"), params, |row| Ok(read(row)?.1))
    }

    /// In order of id.
    pub fn find_records(&self, filter: &RecordFilter, limit: usize) -> Result<Vec<StoredRecord>> {
        let object = filter.object.map(json::hash);
        let tier = filter.tier.map(Tier::as_str);
        let mut query = SqlBuilder::new(SELECT, self.key());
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
        let created = EventKind::MemoryCreated.as_str();
        let revised = EventKind::MemoryRevised.as_str();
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

/// The placeholders start at `?3`, after the space's key and the record's id.
fn names_and_placeholders(columns: &[(&str, &dyn Param)]) -> (String, String) {
    // Formatting numbers for each row slows bulk writes.
    static PLACEHOLDERS: LazyLock<Vec<String>> = LazyLock::new(|| (3..64).map(|number| format!("?{number}")).collect());
    let names: Vec<&str> = columns.iter().map(|(name, _)| *name).collect();
    (names.join(", "), PLACEHOLDERS[..columns.len()].join(", "))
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
                self.update_row(&record.id, &[("gist", &record.statement().gist())])?;
            }
        }
    }

    pub(super) fn put_record(&mut self, event: EventKind, record: &StoredRecord) -> Result<()> {
        let space = self.key();
        let id = &record.id;
        let current = &record.current;
        let statement = record.statement();
        let sql = "SELECT position, version FROM records WHERE space = ?1 AND id = ?2";
        let before: Option<(i64, i64)> = self.sql.first(sql, params![space, id], |row| Ok((row.get()?, row.get()?)))?;
        let position = self.log(event, id, Some(current.version), before.map(|(position, _)| position))?;
        // A verdict may have ended its validity, and have gone since.
        let may_have_lost = statement.claim.is_some() && statement.validity().until.is_some();
        if record.marks.is_defeated || (before.is_some() && (may_have_lost || self.has_edges(id)?)) {
            self.unsettled.insert(id.clone());
        }
        let stale = to_json(&record.stale);
        let retraction = to_json(&record.retraction);
        let marks = (record.marks != Marks::default()).then(|| json::compact(&record.marks));
        let review_after = record.review_after();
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
            let statement_json = record.marks.rescorings.map(|_| json::compact(statement));
            let mut columns = standing.to_vec();
            if let Some(statement_json) = &statement_json {
                columns.push(("statement", statement_json));
            }
            return self.update_row(id, &columns);
        }

        let is_new = before.is_none();
        let born = (is_new || event == EventKind::MemoryCreated).then_some(position);
        self.write_version(record, standing, born, is_new)?;
        self.link_premises(record)
    }

    /// Writes a new version, and archives the one that it replaces. `born` gives the record a new place in store order.
    fn write_version(
        &mut self,
        record: &StoredRecord,
        standing: &[(&str, &dyn Param)],
        born: Option<i64>,
        is_new: bool,
    ) -> Result<()> {
        let current = &record.current;
        let statement = record.statement();
        let statement_json = json::compact(statement);
        let validity = statement.validity();
        let claim = statement.claim.as_ref();
        self.count_usage(Usage { bytes: statement_json.len() as i64, sources: 0, versions: 1 });
        if !is_new {
            let archive = "INSERT INTO past_versions (space, id, version, created_at, actor, reason, statement)
                SELECT space, id, version, created_at, actor, reason, statement FROM records WHERE space = ?1 AND id = ?2";
            self.sql.execute(archive, params![self.key(), record.id])?;
        }
        let version: &[(&str, &dyn Param)] = &[
            ("key", &statement.key),
            ("type", &statement.kind()),
            ("tier", &statement.tier().as_str()),
            ("session_id", &statement.session_id),
            ("author", &statement.author),
            ("subject", &statement.subject()),
            ("predicate", &claim.map(|claim| &claim.predicate)),
            ("object", &claim.map(|claim| json::hash(&claim.object))),
            ("valid_from", &validity.from),
            ("valid_until", &validity.until),
            ("gist", &statement.gist()),
            ("has_files", &!statement.file_pins.is_empty()),
            ("version", &current.version),
            ("created_at", &current.created_at),
            ("actor", &current.actor),
            ("reason", &current.reason),
            ("statement", &statement_json),
        ];
        let mut columns = Vec::with_capacity(standing.len() + version.len() + 2);
        columns.extend_from_slice(standing);
        columns.extend_from_slice(version);
        // A record that moves between spaces keeps its number.
        if is_new && record.number != 0 {
            columns.push(("number", &record.number));
        }
        if let Some(born) = &born {
            columns.push(("born", born));
        }
        if is_new { self.insert_row(&record.id, &columns) } else { self.update_row(&record.id, &columns) }
    }

    fn link_premises(&self, record: &StoredRecord) -> Result<()> {
        let statement = record.statement();
        let link = "INSERT INTO premises (space, premise_id, is_source, record_id, version) VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT (space, premise_id, is_source, record_id) DO UPDATE SET version = excluded.version";
        for (is_source, premises) in [(true, statement.source_ids()), (false, statement.depends_on())] {
            for premise in premises {
                self.sql.execute(link, params![self.key(), premise, is_source, record.id, record.current.version])?;
            }
        }
        Ok(())
    }

    fn insert_row(&self, id: &str, columns: &[(&str, &dyn Param)]) -> Result<()> {
        let (names, placeholders) = names_and_placeholders(columns);
        let sql = format!("INSERT INTO records (space, id, {names}) VALUES (?1, ?2, {placeholders})");
        self.execute_on_row(&sql, id, columns)
    }

    fn update_row(&self, id: &str, columns: &[(&str, &dyn Param)]) -> Result<()> {
        let (names, placeholders) = names_and_placeholders(columns);
        let sql = if columns.len() == 1 {
            format!("UPDATE records SET {names} = {placeholders} WHERE space = ?1 AND id = ?2")
        } else {
            format!("UPDATE records SET ({names}) = ({placeholders}) WHERE space = ?1 AND id = ?2")
        };
        self.execute_on_row(&sql, id, columns)
    }

    fn execute_on_row(&self, sql: &str, id: &str, columns: &[(&str, &dyn Param)]) -> Result<()> {
        let values = [SqlValue::Integer(self.key()), SqlValue::Text(id)]
            .into_iter()
            .chain(columns.iter().map(|(_, value)| value.value()));
        self.sql.execute(sql, &values.collect::<Vec<_>>())?;
        Ok(())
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
