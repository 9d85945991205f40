//! Sources and records together, in order of position.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use keepsake_model::time::{DAY, in_zone};
use keepsake_model::{Item, Millis, Result, StoredSource};

use super::{SpaceReader, records, sources};
use crate::sql::{Param, SqlBuilder, SqlRow, params};

/// How many positions are read at once. It bounds the records held in memory.
const WINDOW: i64 = 1024;

#[derive(Clone, Debug, Default)]
pub struct ItemFilter<'a> {
    pub sources: bool,
    pub records: bool,
    /// Includes superseded sources and retracted records.
    pub hidden: bool,
    pub stale_only: bool,
    pub with_files_only: bool,
    pub pinned_only: bool,
    pub session_id: Option<&'a str>,
    pub author: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    /// Where a source that has only a date lies between `since` and `until`. By default, UTC.
    pub zone: Option<&'a TimeZone>,
    pub oldest_first: bool,
    /// The position at which an earlier page ended.
    pub past_position: Option<i64>,
}

impl ItemFilter<'_> {
    /// Ends a query of sources or of records.
    fn add_shared_clauses<'a>(&'a self, query: &mut SqlBuilder<'a>, past: &'a Option<i64>, limit: &'a usize) {
        let (beyond, order) = match (self.oldest_first, self.session_id) {
            (true, _) => ("position > ?", "ORDER BY position LIMIT ?"),
            // The sum keeps SQLite from walking the whole space in order, where one session's index would do.
            (false, Some(_)) => ("position + 0 < ?", "ORDER BY position + 0 DESC LIMIT ?"),
            (false, None) => ("position < ?", "ORDER BY position DESC LIMIT ?"),
        };
        query
            .and("session_id = ?", &self.session_id)
            .and("lower(author) = lower(?)", &self.author)
            .and("lower(type) = lower(?)", &self.kind)
            .and(beyond, past)
            .push(order, limit.value());
    }

    fn is_in_time(&self, source: &StoredSource) -> bool {
        let time =
            source.written_at().map_or(source.created_at, |time| in_zone(time, self.zone.unwrap_or(&TimeZone::UTC)));
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time < until)
    }
}

/// What search can find in a space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub sources: usize,
    pub records: usize,
}

fn source_item(row: &mut SqlRow) -> Result<(i64, Item)> {
    sources::read(row).map(|(position, source)| (position, Item::Source(Box::new(source))))
}

fn record_item(row: &mut SqlRow) -> Result<(i64, Item)> {
    records::read(row).map(|(position, record)| (position, Item::Record(Box::new(record))))
}

impl SpaceReader<'_> {
    /// The records, or the sources, at these positions. They are asked for together, since each query is a round trip.
    pub fn items_at(&self, are_records: bool, positions: &[i64]) -> Result<Vec<(i64, Item)>> {
        const BATCH: usize = 32;
        static PLACEHOLDERS: LazyLock<String> =
            LazyLock::new(|| Vec::from_iter((2..BATCH + 2).map(|number| format!("?{number}"))).join(", "));
        let select = if are_records { records::SELECT } else { sources::SELECT };
        let sql = format!("{select} WHERE space = ?1 AND position IN ({})", *PLACEHOLDERS);
        let mut items = Vec::new();
        for batch in positions.chunks(BATCH) {
            // Repeating some keeps it one prepared statement.
            let values = [self.key()].into_iter().chain(batch.iter().copied().cycle().take(BATCH));
            let values: Vec<_> = values.map(crate::sql::SqlValue::Integer).collect();
            items.extend(self.sql.all(&sql, &values, if are_records { record_item } else { source_item })?);
        }
        Ok(items)
    }

    /// Streams every item with a position in `(after, until]`, hidden ones too.
    pub fn each_item(&self, after: i64, until: i64, mut visit: impl FnMut(i64, Item) -> Result<()>) -> Result<()> {
        let within = "WHERE space = ?1 AND position > ?2 AND position <= ?3 ORDER BY position";
        let select_sources = format!("{} {within}", sources::SELECT);
        let select_records = format!("{} {within}", records::SELECT);
        for start in (after..until).step_by(WINDOW as usize) {
            let space = self.key();
            let end = until.min(start + WINDOW);
            let mut records =
                self.sql.all(&select_records, params![space, start, end], record_item)?.into_iter().peekable();
            self.sql.each(&select_sources, params![space, start, end], &mut |row| {
                let (position, source) = source_item(row)?;
                while let Some((earlier, record)) = records.next_if(|(at, _)| *at < position) {
                    visit(earlier, record)?;
                }
                visit(position, source)
            })?;
            for (position, record) in records {
                visit(position, record)?;
            }
        }
        Ok(())
    }

    /// The first `limit` items that pass, by when they were last changed, each reduced by `summarise`.
    pub fn list_items<T>(
        &self,
        filter: &ItemFilter,
        limit: usize,
        summarise: impl Fn(Item) -> T,
    ) -> Result<Vec<(i64, T)>> {
        let summarise = |(position, item)| (position, summarise(item));
        let mut found = Vec::new();
        let mut past = filter.past_position;
        let is_for_records = filter.kind.is_some() || filter.stale_only || filter.with_files_only || filter.pinned_only;
        let mut has_more = filter.sources && !is_for_records;
        // SQL cannot read the date in a file's name, or place a date in a zone, so it lets more through.
        let since = filter.since.map(|since| since.saturating_sub(DAY));
        let until = filter.until.map(|until| until.saturating_add(DAY));
        while has_more && found.len() < limit {
            let mut query = SqlBuilder::new(sources::SELECT, self.key());
            query
                .only_if(!filter.hidden, "superseded = 0")
                .and("(is_file = 1 OR coalesce(said_at, created_at) >= ?)", &since)
                .and("(is_file = 1 OR coalesce(said_at, created_at) < ?)", &until);
            filter.add_shared_clauses(&mut query, &past, &limit);
            let page = self.sql.all(&query.sql, &query.params, |row| {
                let (position, source) = sources::read(row)?;
                if filter.is_in_time(&source) {
                    found.push(summarise((position, Item::Source(Box::new(source)))));
                }
                Ok(position)
            })?;
            has_more = page.len() == limit;
            past = page.last().copied();
        }
        if filter.records {
            let mut query = SqlBuilder::new(records::SELECT, self.key());
            query
                .only_if(!filter.hidden, "retraction IS NULL")
                .only_if(filter.stale_only, "stale IS NOT NULL")
                .only_if(filter.with_files_only, "has_files = 1")
                .only_if(filter.pinned_only, "pinned = 1")
                .and("saved_at >= ?", &filter.since)
                .and("saved_at < ?", &filter.until);
            filter.add_shared_clauses(&mut query, &filter.past_position, &limit);
            found.extend(self.sql.all(&query.sql, &query.params, |row| record_item(row).map(summarise))?);
        }
        found.sort_by_key(|(position, _)| if filter.oldest_first { *position } else { -position });
        found.truncate(limit);
        Ok(found)
    }

    /// The size of the sources with a later position.
    pub fn source_bytes_after(&self, position: i64) -> Result<usize> {
        let sql = "SELECT coalesce(sum(octet_length(body)), 0) FROM sources WHERE space = ?1 AND position > ?2";
        self.sql.scalar(sql, params![self.key(), position])
    }

    pub fn counts(&self) -> Result<Counts> {
        let sql = "SELECT count(*) FROM sources WHERE space = ?1 AND superseded = 0";
        Ok(Counts { sources: self.sql.scalar(sql, params![self.key()])?, records: self.count_records()? })
    }
}
