use std::time::Instant;

use crate::Result;

/// Durations in milliseconds.
#[derive(Default)]
pub struct Times(pub Vec<f64>);

impl Times {
    pub fn record<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let output = work()?;
        self.0.push(start.elapsed().as_secs_f64() * 1000.0);
        Ok(output)
    }

    /// By nearest rank.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(f64::NAN)
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// One row of a table whose last column compares it with its peer.
    pub fn print(&self, measure: &str, comparison: &str) {
        let p99 = if self.0.len() > 1 { format!("{:.2}", self.percentile(99)) } else { String::new() };
        println!("| {measure} | {:.2} | {p99} | {comparison} |", self.median());
    }
}

/// A field of a process's status on Linux, such as `RssAnon`.
pub fn megabytes(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}
