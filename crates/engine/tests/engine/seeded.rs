//! How long the seeded tests run: briefly, unless `KEEPSAKE_TEST_SCALE` multiplies it. `KEEPSAKE_TEST_SEED` varies them.

use rand::SeedableRng;
use rand::rngs::StdRng;

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().unwrap())
}

pub fn rounds(usual: usize) -> usize {
    usual * setting("KEEPSAKE_TEST_SCALE") as usize
}

pub fn random(stream: usize) -> StdRng {
    StdRng::seed_from_u64(setting("KEEPSAKE_TEST_SEED") << 32 | stream as u64)
}
