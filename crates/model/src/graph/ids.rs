use uuid::{Builder, Uuid, Variant};

use super::{Error, Result};
use crate::{Millis, check};

/// A random UUIDv7 that carries this time.
pub fn new_id(at: Millis) -> String {
    Builder::from_unix_timestamp_millis(at.max(0) as u64, &rand::random()).into_uuid().to_string()
}

/// The time that a UUIDv7 carries.
pub fn time_of_id(id: &str) -> Result<Millis> {
    carried_time(id).ok_or_else(|| Error::InvalidTimestamp(format!("{} is not a UUIDv7", check::preview(id, 128))))
}

pub(super) fn carried_time(id: &str) -> Option<Millis> {
    // The parser also takes forms with braces or a URN prefix.
    if !matches!(id.len(), 32 | 36) {
        return None;
    }
    let uuid = Uuid::try_parse(id).ok()?;
    let time = (uuid.as_u128() >> 80) as Millis;
    (uuid.get_version_num() == 7 && uuid.get_variant() == Variant::RFC4122 && time > 0).then_some(time)
}

pub(super) fn id_or_new(id: String, now: Millis) -> String {
    if id.is_empty() { new_id(now) } else { id }
}
