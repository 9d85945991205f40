//! Every space in one file: a header, the home folder's documents, and then an export of each space.

mod counterpart;
mod documents;
mod read;
mod write;

pub(super) use documents::{WithDocuments, home_documents, without_documents};
pub(super) use read::{check_spaces, read_spaces};
pub(super) use write::write_spaces;
