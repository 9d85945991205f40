//! One vector in 8 bits.

use crate::simd::{rounded_byte, with_simd};

/// A borrowed [`Quantised`]. A text's vector has length 1.
#[derive(Clone, Copy)]
pub struct Vector<'a> {
    pub scale: f32,
    /// Each is an `i8`.
    pub bytes: &'a [u8],
}

impl Vector<'_> {
    pub fn cosine(self, other: Vector) -> f32 {
        with_simd(
            #[inline(always)]
            || self.dot(other),
        )
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Vector) -> f32 {
        let mut sum = 0i32;
        for (a, b) in self.bytes.iter().zip(other.bytes) {
            sum = sum.wrapping_add(i32::from(*a as i8) * i32::from(*b as i8));
        }
        sum as f32 * self.scale * other.scale
    }

    pub(crate) fn add_to(self, sum: &mut [f32], weight: f32) {
        let factor = weight * self.scale;
        for (sum, byte) in sum.iter_mut().zip(self.bytes) {
            *sum += factor * f32::from(*byte as i8);
        }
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
        let factor = 127.0 / values.iter().fold(f32::MIN_POSITIVE * 256.0, |max, value| max.max(value.abs()));
        let bytes: Vec<u8> = values.iter().map(|value| rounded_byte(value * factor)).collect();
        let unscaled = Vector { scale: 1.0, bytes: &bytes };
        Self { scale: 1.0 / unscaled.cosine(unscaled).max(1.0).sqrt(), bytes }
    }

    /// Shorter than 1, so that its product with a vector is the mean of that vector's cosines with them all.
    pub fn mean(vectors: &[Quantised]) -> Self {
        let mut mean = vec![0.0; vectors.first().map_or(0, |vector| vector.bytes.len())];
        for vector in vectors.iter() {
            vector.view().add_to(&mut mean, 1.0 / vectors.len() as f32);
        }
        let unit = Self::new(&mean);
        let length = mean.iter().map(|value| value * value).sum::<f32>().sqrt();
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
