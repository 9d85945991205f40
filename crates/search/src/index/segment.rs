//! Reading one segment's postings, in the catalog's numbering.

use std::ops::Range;
use std::sync::Arc;

use keepsake_model::Result;
use tantivy::postings::BlockSegmentPostings;
use tantivy::schema::IndexRecordOption;
use tantivy::{InvertedIndexReader, SegmentReader, TERMINATED};

use super::{failed, schema};
use crate::corpus::catalog::Catalog;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Posting {
    pub unit: u32,
    pub count: u32,
}

pub(crate) struct Segment {
    terms: Arc<InvertedIndexReader>,
    units: Range<u32>,
}

impl Segment {
    /// Appends the segment's units to `catalog`.
    pub fn load(reader: &SegmentReader, catalog: &mut Catalog) -> tantivy::Result<Self> {
        let first = catalog.len();
        catalog.begin_segment(schema::Places::open(reader)?);
        schema::read_units(reader, |unit| catalog.push(unit))?;
        Ok(Self {
            terms: reader.inverted_index(reader.schema().get_field(schema::TERMS)?)?,
            units: first..catalog.len(),
        })
    }

    pub fn frequency(&self, term: &str) -> Result<usize> {
        Ok(self.terms.terms().get(term).map_err(failed)?.map_or(0, |info| info.doc_freq as usize))
    }

    fn blocks(&self, term: &str) -> Result<Option<BlockSegmentPostings>> {
        let info = self.terms.terms().get(term).map_err(failed)?;
        let read = |info| self.terms.read_block_postings_from_terminfo(&info, IndexRecordOption::WithFreqs);
        info.map(read).transpose().map_err(failed)
    }

    pub fn read_postings(&self, term: &str, postings: &mut Vec<Posting>) -> Result<()> {
        let Some(mut blocks) = self.blocks(term)? else { return Ok(()) };
        postings.reserve(blocks.doc_freq() as usize);
        while !blocks.docs().is_empty() {
            let block = blocks.docs().iter().zip(blocks.freqs());
            postings.extend(block.map(|(doc, count)| Posting { unit: self.units.start + doc, count: *count }));
            blocks.advance();
        }
        Ok(())
    }

    /// Fills in `counts` for those of `units` that lie in this segment, skipping the blocks between them.
    pub fn seek_counts(&self, term: &str, units: &[u32], counts: &mut [f32]) -> Result<()> {
        let [from, to] = [self.units.start, self.units.end].map(|bound| units.partition_point(|unit| *unit < bound));
        let Some(mut blocks) = (from < to).then(|| self.blocks(term)).transpose()?.flatten() else { return Ok(()) };
        let mut reached = 0;
        for (unit, count) in units[from..to].iter().zip(&mut counts[from..to]) {
            let doc = unit - self.units.start;
            if doc < reached {
                continue;
            }
            let at = blocks.seek(doc);
            reached = blocks.doc(at);
            if reached == doc {
                *count = blocks.freq(at) as f32;
            } else if reached == TERMINATED {
                break;
            }
        }
        Ok(())
    }
}
