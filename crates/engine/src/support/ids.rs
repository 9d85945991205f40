//! Ids: short, because agents pay for each one, and in order of time, so that indexes only append.

use keepsake_model::Millis;
use parking_lot::Mutex;

const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const RANDOM_BITS: u32 = 36;

/// 16 characters: 44 bits of time and 36 of chance. Within a millisecond they count up.
#[derive(Default)]
pub(crate) struct TimeOrderedIds {
    last: Mutex<u128>,
}

impl TimeOrderedIds {
    pub fn next(&self, now: Millis) -> String {
        let mut last = self.last.lock();
        let moment = u128::from(now.unsigned_abs()) << RANDOM_BITS;
        if moment > *last {
            let random = rand::random::<u64>() >> (64 - RANDOM_BITS);
            *last = moment | u128::from(random);
        } else {
            *last += 1;
        }
        (0..16).rev().map(|place| char::from(DIGITS[(*last >> (5 * place)) as usize % 32])).collect()
    }
}

/// Whether it has the form of one of [`TimeOrderedIds`]. They start with a figure until the year 2144.
pub(crate) fn is_time_ordered(id: &str) -> bool {
    id.len() == 16 && id.starts_with(|c: char| c.is_ascii_digit()) && id.bytes().all(|byte| DIGITS.contains(&byte))
}
