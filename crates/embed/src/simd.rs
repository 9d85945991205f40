use rten_simd::{Isa, SimdOp};

struct Vectorised<F>(F);

impl<T, F: FnOnce() -> T> SimdOp for Vectorised<F> {
    type Output = T;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> T {
        self.0()
    }
}

/// Runs plain loops with the widest vector instructions that this processor has.
/// Only code that is inlined gains them, so `work` and all that it calls must be `#[inline(always)]`.
pub(crate) fn with_simd<T>(work: impl FnOnce() -> T) -> T {
    Vectorised(work).dispatch()
}

/// The nearest whole number's low byte. `as` would saturate, which keeps a loop from being vectorised.
#[inline(always)]
pub(crate) fn rounded_byte(value: f32) -> u8 {
    const SHIFTS_OUT_FRACTION: f32 = 12_582_912.0;
    (value + SHIFTS_OUT_FRACTION).to_bits() as u8
}
