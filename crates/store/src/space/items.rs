//! Sources and records together, in order of position.

use keepsake_model::{Item, Millis, Result};

use super::{SpaceReader, records, sources};
use crate::sql::{Param, Query, Row, params};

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
    pub session_id: Option<&'a str>,
    pub author: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    pub before_position: Option<i64>,
}

/// What search can find in a space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub sources: usize,
    pub records: usize,
}

fn source_item(row: &mut Row) -> Result<(i64, Item)> {
    sources::read(row).map(|(position, source)| (position, Item::Source(Box::new(source))))
}

fn record_item(row: &mut Row) -> Result<(i64, Item)> {
    records::read(row).map(|(position, record)| (position, Item::Record(Box::new(record))))
}

impl SpaceReader<'_> {
    /// The records, or the sources, at these positions. They are asked for together, since each query is a round trip.
    pub fn items_at(&self, are_records: bool, positions: &[i64]) -> Result<Vec<(i64, Item)>> {
        const AT_ONCE: usize = 16;
        const PLACES: &str = "?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17";
        let select = if are_records { records::SELECT } else { sources::SELECT };
        let (sql, mut items) = (format!("{select} WHERE space = ?1 AND position IN ({PLACES})"), Vec::new());
        for some in positions.chunks(AT_ONCE) {
            // Repeating some keeps it one prepared statement.
            let values = [self.key()].into_iter().chain(some.iter().copied().cycle().take(AT_ONCE));
            let values: Vec<_> = values.map(crate::sql::Value::Integer).collect();
            items.extend(self.sql.all(&sql, &values, if are_records { record_item } else { source_item })?);
        }
        Ok(items)
    }

    /// Streams every item with a position in `(after, until]`, hidden ones too.
    pub fn each_item(&self, after: i64, until: i64, mut visit: impl FnMut(i64, Item) -> Result<()>) -> Result<()> {
        let within = "WHERE space = ?1 AND position > ?2 AND position <= ?3 ORDER BY position";
        let (select_sources, select_records) =
            (format!("{} {within}", sources::SELECT), format!("{} {within}", records::SELECT));
        for start in (after..until).step_by(WINDOW as usize) {
            let (space, end) = (self.key(), until.min(start + WINDOW));
            let mut records =
                self.sql.all(&select_records, params![space, start, end], record_item)?.into_iter().peekable();
            self.sql.each(&select_sources, params![space, start, end], &mut |row| {
                let (position, source) = source_item(row)?;
                while let Some((earlier, record)) = records.next_if(|(at, _)| *at < position) {
                    visit(earlier, record)?;
                }
                visit(position, source)
            })?;
            records.try_for_each(|(position, record)| visit(position, record))?;
        }
        Ok(())
    }

    /// The `limit` most recently changed items that pass, newest first, each reduced by `summarise`.
    pub fn latest<T>(&self, filter: &ItemFilter, limit: usize, summarise: impl Fn(Item) -> T) -> Result<Vec<(i64, T)>> {
        let run = |select: &str, time: &str, own: &[(bool, &str)], read: fn(&mut Row) -> Result<(i64, Item)>| {
            let mut query = Query::new(select, self.key());
            for (wanted, condition) in own {
                query.only_if(*wanted, condition);
            }
            query
                .and("session_id = ?", &filter.session_id)
                .and("lower(author) = lower(?)", &filter.author)
                .and("lower(type) = lower(?)", &filter.kind)
                .and(&format!("{time} >= ?"), &filter.since)
                .and(&format!("{time} < ?"), &filter.until)
                .and("position < ?", &filter.before_position)
                .push("ORDER BY position DESC LIMIT ?", limit.value());
            self.sql.all(&query.sql, &query.params, |row| read(row).map(|(position, item)| (position, summarise(item))))
        };
        let mut found = Vec::new();
        if filter.sources && filter.kind.is_none() && !filter.stale_only && !filter.with_files_only {
            let own = [(!filter.hidden, "superseded = 0")];
            found.extend(run(sources::SELECT, "coalesce(said_at, created_at)", &own, source_item)?);
        }
        if filter.records {
            let own = [
                (!filter.hidden, "retraction IS NULL"),
                (filter.stale_only, "stale IS NOT NULL"),
                (filter.with_files_only, "has_files = 1"),
            ];
            found.extend(run(records::SELECT, "saved_at", &own, record_item)?);
        }
        found.sort_by_key(|(position, _)| -position);
        found.truncate(limit);
        Ok(found)
    }

    pub fn counts(&self) -> Result<Counts> {
        let sql = "SELECT count(*) FROM sources WHERE space = ?1 AND superseded = 0";
        Ok(Counts { sources: self.sql.scalar(sql, params![self.key()])?, records: self.count_records()? })
    }
}
