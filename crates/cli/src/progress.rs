use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use keepsake_engine::Progress;

/// Work that ends sooner shows nothing.
const QUIET: Duration = Duration::from_millis(200);

/// A progress bar on standard error, if that is a terminal. It clears itself when dropped.
#[derive(Default)]
pub struct DelayedBar {
    started: OnceLock<Option<Instant>>,
    bar: OnceLock<ProgressBar>,
    /// The tenths that have been printed as lines. None if none are to be.
    tenths: Option<AtomicU64>,
}

impl DelayedBar {
    /// Where there is no terminal, it prints a line for each tenth of the work.
    pub fn or_lines() -> Self {
        Self { tenths: Some(AtomicU64::new(0)), ..Self::default() }
    }

    pub fn show(&self, Progress { stage, done, total, .. }: Progress) {
        self.show_as(&format_args!("{stage:?}"), done, total);
    }

    pub fn show_as(&self, label: &dyn std::fmt::Display, done: u64, total: u64) {
        let Some(started) = self.started.get_or_init(|| std::io::stderr().is_terminal().then(Instant::now)) else {
            if let Some(printed) = self.tenths.as_ref().filter(|_| done < total) {
                let percent = done.saturating_mul(100) / total;
                if printed.fetch_max(percent / 10, Relaxed) < percent / 10 {
                    let _ = writeln!(std::io::stderr(), "{label}: {percent}%");
                }
            }
            return;
        };
        if started.elapsed() < QUIET {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{prefix:9} {wide_bar} {percent:>3}%");
            ProgressBar::new(total)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_finish(ProgressFinish::AndClear)
        });
        let label = label.to_string();
        if bar.prefix() != label {
            bar.set_prefix(label);
            bar.set_length(total);
        }
        bar.set_position(done);
    }
}
