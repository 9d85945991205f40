//! Looking for credentials in a file's lines, on another core while this one stores them.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use keepsake_model::redact::has_credential;

const BATCH_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct CredentialScan {
    batch: Vec<String>,
    batch_bytes: usize,
    running: Option<JoinHandle<bool>>,
    has_found: bool,
}

fn any_credential(texts: &[String]) -> bool {
    texts.iter().any(|text| has_credential(text))
}

impl CredentialScan {
    pub fn push(&mut self, text: String) {
        if self.has_found {
            return;
        }
        self.batch_bytes += text.len();
        self.batch.push(text);
        if self.batch_bytes >= BATCH_BYTES {
            self.wait();
            self.start();
        }
    }

    /// Whether any text seems to hold a credential.
    pub fn finish(mut self) -> bool {
        self.wait();
        self.has_found || any_credential(&self.batch)
    }

    fn start(&mut self) {
        let batch = Arc::new(std::mem::take(&mut self.batch));
        self.batch_bytes = 0;
        let shared = Arc::clone(&batch);
        match thread::Builder::new().spawn(move || any_credential(&shared)) {
            Ok(thread) => self.running = Some(thread),
            Err(_) => self.has_found |= any_credential(&batch),
        }
    }

    fn wait(&mut self) {
        if let Some(thread) = self.running.take() {
            // A scan that failed has cleared nothing.
            self.has_found |= thread.join().unwrap_or(true);
        }
    }
}
