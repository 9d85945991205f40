//! The units' vectors in memory, row for unit, and the backlog of units that have none yet.

use std::path::{Path, PathBuf};

use keepsake_embed::{Quantised, Vector, Vectors};
use keepsake_model::{Item, Result};

use crate::index::vector_file::{Bookmark, RowKey, Rows, decode};
use crate::unit::flag;
use crate::{Corpus, IndexLock, Log, searchable_text};

/// A model reads no further than this.
const EMBEDDED_BYTES: usize = 2048;

#[derive(Default)]
pub(crate) struct Meanings {
    pub vectors: Vectors,
    /// What a text about nothing in particular looks like to the model.
    pub background: Option<Quantised>,
    bookmark: Bookmark,
    /// The file describes another history of the store.
    is_foreign: bool,
}

/// The next units to embed, in order.
pub struct Backlog {
    pub texts: Vec<String>,
    keys: Vec<RowKey>,
    file: PathBuf,
    after: Bookmark,
    replaces_file: bool,
    seq: i64,
}

impl Backlog {
    /// `log` must have begun after the lock was taken. Nothing is saved if something was forgotten meanwhile.
    pub fn save(&self, lock: &IndexLock, log: &impl Log, background: Vector, vectors: &[Quantised]) -> Result<()> {
        if log.has_erased(self.seq, log.head())? || (!self.replaces_file && self.is_overtaken(log)?) {
            return Ok(());
        }
        // The model behind an endpoint can change under the same name.
        let is_same = decode(&self.after.row).is_none_or(|(_, last)| last.bytes.len() == background.bytes.len());
        let rows = self.keys.iter().copied().zip(vectors.iter().map(Quantised::view)).filter(|_| is_same);
        let after = if is_same { &self.after } else { &Bookmark::default() };
        lock.append_vectors(&self.file, (after, self.seq), background, rows).map(drop).map_err(crate::index::failed)
    }

    /// Whether another process has embedded the same units meanwhile.
    fn is_overtaken(&self, log: &impl Log) -> Result<bool> {
        let rows =
            if self.after.row.is_empty() { Rows::open(&self.file) } else { Rows::resume(&self.file, &self.after) };
        let mut next = None;
        rows.into_iter().for_each(|mut rows| rows.read(|key, _| next.replace(key).is_some()));
        next.map_or(Ok(false), |key| Ok(log.token(key.position)? == key.token))
    }
}

impl Corpus {
    /// Reads what has been added to `file`, and returns how many units still have no vector.
    pub fn follow_vectors(&self, file: &Path, log: &impl Log) -> Result<usize> {
        if self.meanings.read().vectors.rows() < self.catalog.len() {
            let mut meanings = self.meanings.write();
            self.read_vectors(&mut meanings, file);
            if let Some((last, _)) = decode(&meanings.bookmark.row).filter(|(last, _)| last.token != 0)
                && log.token(last.position)? != last.token
            {
                *meanings = Meanings { is_foreign: true, ..Meanings::default() };
            }
        }
        Ok(self.unembedded(&self.meanings.read()).count())
    }

    fn unembedded(&self, meanings: &Meanings) -> impl Iterator<Item = u32> + use<'_> {
        (meanings.vectors.rows()..self.catalog.len()).filter(|unit| !self.catalog.shape(*unit).has(flag::DEAD))
    }

    fn read_vectors(&self, meanings: &mut Meanings, file: &Path) {
        let resumed = Rows::resume(file, &meanings.bookmark).or_else(|| {
            *meanings = Meanings::default();
            let rows = Rows::open(file)?;
            let (_, background) = decode(&rows.at.row)?;
            (meanings.vectors, meanings.background) = (Vectors::new(background.bytes.len()), Some(background.into()));
            Some(rows)
        });
        let (Some(mut rows), vectors) = (resumed, &mut meanings.vectors) else { return };
        let next = |vectors: &Vectors| {
            let place = (vectors.rows() < self.catalog.len()).then(|| self.catalog.place(vectors.rows()));
            place.map(|place| (place.position, place.start))
        };
        rows.read(|key, vector| {
            if key.position > self.seq {
                return false;
            }
            // A unit that was passed over had died by then.
            while next(vectors).is_some_and(|unit| unit < (key.position, key.start)) {
                vectors.push(None);
            }
            if next(vectors) == Some((key.position, key.start)) {
                vectors.push(Some(vector));
            }
            true
        });
        meanings.bookmark = rows.at;
    }

    /// Up to `most` of the units that [`Corpus::follow_vectors`] counted.
    pub fn backlog(&self, file: &Path, log: &impl Log, most: usize) -> Result<Backlog> {
        let meanings = self.meanings.read();
        let places: Vec<_> = self.unembedded(&meanings).take(most).map(|unit| self.catalog.place(unit)).collect();
        let (after, replaces_file, seq) = (meanings.bookmark.clone(), meanings.is_foreign, self.seq);
        let mut backlog =
            Backlog { texts: Vec::new(), keys: Vec::new(), file: file.to_owned(), after, replaces_file, seq };
        let (Some(first), Some(last)) = (places.first(), places.last()) else { return Ok(backlog) };
        log.each_item(first.position - 1, last.position, &mut |position, item| {
            let (text, token) = (searchable_text(&item), log.token(position)?);
            let title = if let Item::Record(record) = &item { record.statement().title.as_deref() } else { None };
            for place in places.iter().filter(|place| place.position == position) {
                let part =
                    text.get(place.start as usize..place.end as usize).filter(|_| place.end > 0).unwrap_or(&text);
                let part = &part[..part.floor_char_boundary(EMBEDDED_BYTES)];
                backlog.texts.push(title.map_or_else(|| part.to_owned(), |title| format!("{title}\n{part}")));
                backlog.keys.push(RowKey { position, token, start: place.start });
            }
            Ok(())
        })?;
        Ok(backlog)
    }
}
