//! Unit vectors in 8 bits, and the search for the nearest. There is no index to build: every row is looked at.

use crate::wide::{rounded_byte, wide};

/// From this many rows, one bit a dimension picks a shortlist, and only that is scored in 8 bits.
const SKETCH_FROM: usize = 20_000;
const SHORTEST_SHORTLIST: usize = 2_000;
const ROWS_PER_SHORTLISTED: usize = 200;

/// A text's has length 1.
#[derive(Clone, Copy)]
pub struct Vector<'a> {
    pub scale: f32,
    /// Each is an `i8`.
    pub bytes: &'a [u8],
}

impl Vector<'_> {
    pub fn cosine(self, other: Vector) -> f32 {
        wide(
            #[inline(always)]
            || self.product(other),
        )
    }

    #[inline(always)]
    fn product(self, other: Vector) -> f32 {
        let mut sum = 0i32;
        for (a, b) in self.bytes.iter().zip(other.bytes) {
            sum = sum.wrapping_add(i32::from(*a as i8) * i32::from(*b as i8));
        }
        sum as f32 * self.scale * other.scale
    }

    pub fn add_to(self, sum: &mut [f32], weight: f32) {
        let factor = weight * self.scale;
        sum.iter_mut().zip(self.bytes).for_each(|(sum, byte)| *sum += factor * f32::from(*byte as i8));
    }
}

#[derive(Clone)]
pub struct Quantised {
    scale: f32,
    bytes: Vec<u8>,
}

impl Quantised {
    /// Normalises it too.
    pub fn new(values: &[f32]) -> Self {
        let factor = 127.0 / values.iter().fold(f32::MIN_POSITIVE * 256.0, |most, value| most.max(value.abs()));
        let bytes: Vec<u8> = values.iter().map(|value| rounded_byte(value * factor)).collect();
        let unscaled = Vector { scale: 1.0, bytes: &bytes };
        Self { scale: 1.0 / unscaled.cosine(unscaled).max(1.0).sqrt(), bytes }
    }

    /// Shorter than 1, so that its product with a vector is the mean of that vector's cosines with them all.
    pub fn mean(vectors: &[Quantised]) -> Self {
        let mut mean = vec![0.0; vectors.first().map_or(0, |vector| vector.bytes.len())];
        vectors.iter().for_each(|vector| vector.view().add_to(&mut mean, 1.0 / vectors.len() as f32));
        let (unit, length) = (Self::new(&mean), mean.iter().map(|value| value * value).sum::<f32>().sqrt());
        Self { scale: unit.scale * length, ..unit }
    }

    pub fn view(&self) -> Vector<'_> {
        Vector { scale: self.scale, bytes: &self.bytes }
    }
}

impl From<Vector<'_>> for Quantised {
    fn from(vector: Vector) -> Self {
        Self { scale: vector.scale, bytes: vector.bytes.to_vec() }
    }
}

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
            words.last_mut().into_iter().for_each(|word| *word |= u64::from(bit) << (at % 64));
        }
    }

    fn push(&mut self, vector: Vector) {
        Self::pack(Self::offsets(&self.centre, vector).map(|offset| offset > 0.0), &mut self.words);
    }

    /// The query keeps two bits a dimension: a mismatch counts three times where the query is far from the centre.
    fn shortlist(&self, query: Vector, wanted: usize, admits: &dyn Fn(u32) -> bool) -> Vec<(f32, u32)> {
        let offsets: Vec<f32> = Self::offsets(&self.centre, query).collect();
        let typical = (offsets.iter().map(|offset| offset * offset).sum::<f32>() / offsets.len() as f32).sqrt();
        let (mut signs, mut strong, mut best) = (Vec::new(), Vec::new(), Best::new(wanted, admits));
        Self::pack(offsets.iter().map(|offset| *offset > 0.0), &mut signs);
        Self::pack(offsets.iter().map(|offset| offset.abs() > typical), &mut strong);
        wide(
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

struct Best<'a> {
    wanted: usize,
    admits: &'a dyn Fn(u32) -> bool,
    floor: f32,
    rows: Vec<(f32, u32)>,
}

impl<'a> Best<'a> {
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
        let mut rows = self.scales.iter().zip(self.bytes.chunks(self.dimensions.max(1)));
        let view = |(scale, bytes): (&f32, _)| Vector { scale: *scale, bytes };
        match &mut self.sketch {
            Some(sketch) => rows.next_back().into_iter().for_each(|row| sketch.push(view(row))),
            None if self.scales.len().is_multiple_of(SKETCH_FROM) => {
                let (mut centre, count) =
                    (vec![0.0; self.dimensions], self.scales.iter().filter(|s| **s > 0.0).count());
                // Too few of them stand for anything to tell the centre yet.
                if count >= SKETCH_FROM / 20 {
                    rows.clone().for_each(|row| view(row).add_to(&mut centre, 1.0 / count.max(1) as f32));
                    let sketch = self.sketch.insert(Sketch { centre, words: Vec::new() });
                    rows.for_each(|row| sketch.push(view(row)));
                }
            }
            None => {}
        }
    }

    #[inline(always)]
    pub fn get(&self, row: u32) -> Option<Vector<'_>> {
        let scale = *self.scales.get(row as usize).filter(|scale| **scale > 0.0)?;
        Some(Vector { scale, bytes: &self.bytes[row as usize * self.dimensions..][..self.dimensions] })
    }

    /// The cosines and numbers of the best rows that `admits` allows, best first.
    pub fn nearest(&self, query: Vector, wanted: usize, admits: &dyn Fn(u32) -> bool) -> Vec<(f32, u32)> {
        let length = SHORTEST_SHORTLIST.max(self.scales.len() / ROWS_PER_SHORTLISTED).max(4 * wanted);
        match self.sketch.as_ref().map(|sketch| sketch.shortlist(query, length, admits)) {
            Some(shortlist) => {
                self.best_of(shortlist.into_iter().map(|(_, row)| row), query, Best::new(wanted, admits))
            }
            None => self.best_of(0..self.rows(), query, Best::new(wanted, admits)),
        }
    }

    fn best_of(&self, rows: impl Iterator<Item = u32>, query: Vector, mut best: Best) -> Vec<(f32, u32)> {
        wide(
            #[inline(always)]
            || {
                for row in rows {
                    if let Some(vector) = self.get(row) {
                        best.offer(vector.product(query), row);
                    }
                }
            },
        );
        best.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Far from the origin, as a model's are.
    fn point(seed: u32) -> Quantised {
        let noise = |at: u32| ((seed * 131 + at) as f32 * 12.9898).sin() * 4375.8545 % 1.0;
        Quantised::new(&(0..96).map(|at| 2.0 + noise(at)).collect::<Vec<_>>())
    }

    #[test]
    fn the_nearest_admitted_row_is_found_with_and_without_a_shortlist() {
        for rows in [500, SKETCH_FROM as u32 + 500] {
            let mut vectors = Vectors::new(96);
            (0..rows).for_each(|row| vectors.push(Some(point(row).view()).filter(|_| row != 9)));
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
