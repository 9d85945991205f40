use std::io::IsTerminal;
use std::sync::OnceLock;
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
}

impl DelayedBar {
    pub fn show(&self, Progress { stage, done, total, .. }: Progress) {
        let started = self.started.get_or_init(|| std::io::stderr().is_terminal().then(Instant::now));
        if started.is_none_or(|started| started.elapsed() < QUIET) {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{prefix:9} {wide_bar} {percent:>3}%");
            ProgressBar::new(total)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_finish(ProgressFinish::AndClear)
        });
        let label = format!("{stage:?}");
        if bar.prefix() != label {
            bar.set_prefix(label);
            bar.set_length(total);
        }
        bar.set_position(done);
    }
}
