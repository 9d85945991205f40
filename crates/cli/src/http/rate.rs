//! A token bucket for each principal.

use std::collections::HashMap;
use std::time::Instant;

use keepsake_engine::{Code, Error, Result};
use parking_lot::Mutex;

pub struct RateLimit {
    per_second: u32,
    burst: f64,
    /// What each principal had left, and when. Only the operator creates principals, so this cannot be flooded.
    buckets: Mutex<HashMap<String, (f64, Instant)>>,
}

impl RateLimit {
    /// A rate of zero is no limit.
    pub fn new(per_second: u32, burst: u32) -> Self {
        Self { per_second, burst: burst.max(1).into(), buckets: Mutex::default() }
    }

    pub fn spend(&self, principal_id: &str) -> Result<()> {
        if self.per_second == 0 {
            return Ok(());
        }
        let mut buckets = self.buckets.lock();
        let now = Instant::now();
        let (left, at) = buckets.entry(principal_id.to_owned()).or_insert((self.burst, now));
        *left = self.burst.min(*left + (now - *at).as_secs_f64() * f64::from(self.per_second));
        *at = now;
        if *left < 1.0 {
            return Err(Error::new(
                Code::RateLimited,
                format!("this principal may send {} requests a second", self.per_second),
            ));
        }
        *left -= 1.0;
        Ok(())
    }
}
