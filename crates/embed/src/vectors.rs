//! Rows of vectors, and the search for the nearest. There is no index to build: every row is looked at.

use crate::Vector;
use crate::simd::with_simd;

/// From this many rows, one bit a dimension picks a shortlist, and only that is scored in 8 bits.
const SKETCH_FROM: usize = 20_000;
const MIN_SHORTLIST: usize = 2_000;
const ROWS_PER_SHORTLISTED: usize = 200;

/// For each row, which side of the centre it lies on in each dimension. A model's vectors crowd into a narrow cone,
/// so their plain signs would mostly agree.
struct Sketch {
    centre: Vec<f32>,
    words: Vec<u64>,
}

impl Sketch {
    fn offsets<'a>(centre: &'a [f32], vector: Vector<'a>) -> impl Iterator<Item = f32> + 'a {
        vector.bytes.iter().zip(centre).map(move |(byte, centre)| f32::from(*byte as i8) * vector.scale - centre)
    }

    fn pack(bits: impl Iterator<Item = bool>, words: &mut Vec<u64>) {
        for (at, bit) in bits.enumerate() {
            if at % 64 == 0 {
                words.push(0);
            }
            if let Some(word) = words.last_mut() {
                *word |= u64::from(bit) << (at % 64);
            }
        }
    }

    fn push(&mut self, vector: Vector) {
        Self::pack(Self::offsets(&self.centre, vector).map(|offset| offset > 0.0), &mut self.words);
    }

    /// The query keeps two bits a dimension: a mismatch counts three times where the query is far from the centre.
    fn shortlist(&self, query: Vector, wanted: usize, admits: &dyn Fn(u32) -> bool) -> Vec<(f32, u32)> {
        let offsets: Vec<f32> = Self::offsets(&self.centre, query).collect();
        let typical = (offsets.iter().map(|offset| offset * offset).sum::<f32>() / offsets.len() as f32).sqrt();
        let mut signs = Vec::new();
        let mut strong = Vec::new();
        let mut best = TopK::new(wanted, admits);
        Self::pack(offsets.iter().map(|offset| *offset > 0.0), &mut signs);
        Self::pack(offsets.iter().map(|offset| offset.abs() > typical), &mut strong);
        with_simd(
            #[inline(always)]
            || {
                for (row, words) in (0..).zip(self.words.chunks_exact(signs.len())) {
                    let mut distance = 0;
                    for ((word, signs), strong) in words.iter().zip(&signs).zip(&strong) {
                        distance += (word ^ signs).count_ones() + 2 * ((word ^ signs) & strong).count_ones();
                    }
                    best.offer(-(distance as f32), row);
                }
            },
        );
        best.finish()
    }
}

/// Collects the `wanted` best rows. `floor` is a score below which no row can be among them.
struct TopK<'a> {
    wanted: usize,
    admits: &'a dyn Fn(u32) -> bool,
    floor: f32,
    rows: Vec<(f32, u32)>,
}

impl<'a> TopK<'a> {
    fn new(wanted: usize, admits: &'a dyn Fn(u32) -> bool) -> Self {
        Self { wanted: wanted.max(1), admits, floor: f32::MIN, rows: Vec::new() }
    }

    fn order(a: &(f32, u32), b: &(f32, u32)) -> std::cmp::Ordering {
        b.0.total_cmp(&a.0).then(b.1.cmp(&a.1))
    }

    #[inline(always)]
    fn offer(&mut self, score: f32, row: u32) {
        if score >= self.floor && (self.admits)(row) {
            self.rows.push((score, row));
            if self.rows.len() >= 2 * self.wanted {
                self.floor = self.rows.select_nth_unstable_by(self.wanted - 1, Self::order).1.0;
                self.rows.truncate(self.wanted);
            }
        }
    }

    fn finish(mut self) -> Vec<(f32, u32)> {
        self.rows.sort_unstable_by(Self::order);
        self.rows.truncate(self.wanted);
        self.rows
    }
}

#[derive(Default)]
pub struct Vectors {
    dimensions: usize,
    scales: Vec<f32>,
    bytes: Vec<u8>,
    sketch: Option<Sketch>,
}

impl Vectors {
    pub fn new(dimensions: usize) -> Self {
        Self { dimensions, ..Self::default() }
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub fn rows(&self) -> u32 {
        self.scales.len() as u32
    }

    /// Fills its place with zeroes if there is no vector.
    pub fn push(&mut self, vector: Option<Vector>) {
        self.scales.push(vector.map_or(0.0, |vector| vector.scale));
        self.bytes.extend(vector.map_or(&[][..], |vector| vector.bytes));
        self.bytes.resize(self.scales.len() * self.dimensions, 0);
        if let Some(sketch) = &mut self.sketch {
            if let Some(last) = all_rows(&self.scales, &self.bytes, self.dimensions).next_back() {
                sketch.push(last);
            }
        } else if self.scales.len().is_multiple_of(SKETCH_FROM) {
            self.sketch = self.build_sketch();
        }
    }

    /// None if too few rows have a vector to tell the centre yet.
    fn build_sketch(&self) -> Option<Sketch> {
        let count = self.scales.iter().filter(|scale| **scale > 0.0).count();
        if count < SKETCH_FROM / 20 {
            return None;
        }
        let mut centre = vec![0.0; self.dimensions];
        for row in all_rows(&self.scales, &self.bytes, self.dimensions) {
            row.add_to(&mut centre, 1.0 / count as f32);
        }
        let mut sketch = Sketch { centre, words: Vec::new() };
        for row in all_rows(&self.scales, &self.bytes, self.dimensions) {
            sketch.push(row);
        }
        Some(sketch)
    }

    #[inline(always)]
    pub fn get(&self, row: u32) -> Option<Vector<'_>> {
        let scale = *self.scales.get(row as usize).filter(|scale| **scale > 0.0)?;
        Some(Vector { scale, bytes: &self.bytes[row as usize * self.dimensions..][..self.dimensions] })
    }

    /// The cosines and numbers of the best rows that `admits` allows, best first.
    pub fn nearest(&self, query: Vector, wanted: usize, admits: &dyn Fn(u32) -> bool) -> Vec<(f32, u32)> {
        let length = MIN_SHORTLIST.max(self.scales.len() / ROWS_PER_SHORTLISTED).max(4 * wanted);
        let best = TopK::new(wanted, admits);
        let Some(sketch) = &self.sketch else { return self.best_of(0..self.rows(), query, best) };
        let shortlist = sketch.shortlist(query, length, admits);
        self.best_of(shortlist.into_iter().map(|(_, row)| row), query, best)
    }

    fn best_of(&self, rows: impl Iterator<Item = u32>, query: Vector, mut best: TopK) -> Vec<(f32, u32)> {
        with_simd(
            #[inline(always)]
            || {
                for row in rows {
                    if let Some(vector) = self.get(row) {
                        best.offer(vector.dot(query), row);
                    }
                }
            },
        );
        best.finish()
    }
}

/// Those that have no vector too, as zeroes.
fn all_rows<'a>(scales: &'a [f32], bytes: &'a [u8], dimensions: usize) -> impl DoubleEndedIterator<Item = Vector<'a>> {
    scales.iter().zip(bytes.chunks(dimensions.max(1))).map(|(scale, bytes)| Vector { scale: *scale, bytes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Quantised;

    /// Far from the origin, as a model's are.
    fn point(seed: u32) -> Quantised {
        let noise = |at: u32| ((seed * 131 + at) as f32 * 12.9898).sin() * 4375.8545 % 1.0;
        Quantised::new(&(0..96).map(|at| 2.0 + noise(at)).collect::<Vec<_>>())
    }

    #[test]
    fn the_nearest_admitted_row_is_found_with_and_without_a_shortlist() {
        for rows in [500, SKETCH_FROM as u32 + 500] {
            let mut vectors = Vectors::new(96);
            for row in 0..rows {
                vectors.push((row != 9).then_some(point(row).view()));
            }
            assert_eq!(vectors.sketch.is_some(), rows > 500);
            for row in [0, 77, rows - 1] {
                let (cosine, found) = vectors.nearest(point(row).view(), 3, &|_| true)[0];
                assert!(found == row && cosine > 0.999);
                assert!(vectors.nearest(point(row).view(), 3, &|other| other != row).iter().all(|hit| hit.1 != row));
            }
            assert!(vectors.nearest(point(9).view(), 3, &|row| row == 9).is_empty());
        }
    }
}
