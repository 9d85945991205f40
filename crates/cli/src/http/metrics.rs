//! Counts and times of requests, in Prometheus's text format. No label holds anything that a caller chose.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

const BOUNDS: [f64; 12] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 30.0];

#[derive(Default)]
struct Series {
    by_status: BTreeMap<u16, u64>,
    within_bound: [u64; BOUNDS.len()],
    seconds: f64,
}

#[derive(Default)]
pub struct RequestMetrics(Mutex<BTreeMap<&'static str, Series>>);

impl RequestMetrics {
    pub fn record(&self, operation: &'static str, status: u16, took: Duration) {
        let mut all = self.0.lock();
        let seconds = took.as_secs_f64();
        let series = all.entry(operation).or_default();
        *series.by_status.entry(status).or_default() += 1;
        series.seconds += seconds;
        for (count, bound) in series.within_bound.iter_mut().zip(BOUNDS) {
            if seconds <= bound {
                *count += 1;
            }
        }
    }

    /// Each gauge has a name, what it means, and its value.
    pub fn render(&self, gauges: &[(&str, &str, usize)]) -> String {
        let mut counts = heading("requests_total", "counter", "Requests answered.");
        let mut times = heading("request_duration_seconds", "histogram", "The time taken to answer.");
        for (operation, series) in self.0.lock().iter() {
            let label = format!("operation=\"{operation}\"");
            let total = series.by_status.values().sum::<u64>();
            for (status, count) in &series.by_status {
                counts += &format!("keepsake_requests_total{{{label},status=\"{status}\"}} {count}\n");
            }
            let bounds = BOUNDS.iter().map(f64::to_string).chain(["+Inf".into()]);
            for (bound, count) in bounds.zip(series.within_bound.into_iter().chain([total])) {
                times += &format!("keepsake_request_duration_seconds_bucket{{{label},le=\"{bound}\"}} {count}\n");
            }
            times += &format!("keepsake_request_duration_seconds_sum{{{label}}} {}\n", series.seconds);
            times += &format!("keepsake_request_duration_seconds_count{{{label}}} {total}\n");
        }
        let mut text = counts + &times;
        for (name, help, value) in gauges {
            text += &heading(name, "gauge", help);
            text += &format!("keepsake_{name} {value}\n");
        }
        text
    }
}

fn heading(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP keepsake_{name} {help}\n# TYPE keepsake_{name} {kind}\n")
}
