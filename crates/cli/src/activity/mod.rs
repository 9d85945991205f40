//! What hooks and tools leave in Keepsake's folder, beside the store, so that it is there when the store is not.

mod conversation;
mod host;
pub mod unsaved;

use std::path::{Path, PathBuf};

use keepsake_engine::internal::json;
use keepsake_engine::{Given, GivenBy, Millis};

pub use conversation::{ConversationFile, ConversationState};
pub use host::HostActivity;

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

pub fn given_now(by: GivenBy, space_id: &str, ids: Vec<String>) -> Given {
    Given { at: now(), by, space_id: space_id.to_owned(), ids }
}

pub fn fingerprint(value: &impl serde::Serialize) -> String {
    json::fingerprint(value, 8)
}

fn folder(home: &Path) -> PathBuf {
    home.join("hooks")
}
