//! PostgreSQL's failures, as ours.

use keepsake_model::{Code, Error};

/// PgBouncer gives every refusal one state, so those that will last are known by their words.
const POOLERS_LASTING: [&str; 5] =
    ["authentication failed", "SSL required", "no such user", "no such database", "unsupported startup parameter"];
/// The driver's own, which have no state.
const DRIVERS_LASTING: [&str; 3] = ["invalid configuration", "authentication error", "server does not support TLS"];

fn login_refused(message: String) -> Error {
    Error::new(Code::StorageFailed, message)
        .with_next("Check the URL's user, password, database and TLS settings against the server's.")
}

pub(super) fn not_utf8() -> Error {
    Error::new(Code::StorageFailed, "the PostgreSQL database's encoding cannot hold every character")
        .with_next("Use one that was created with ENCODING 'UTF8'. `keepsake migrate` copies a store into it.")
}

pub(super) fn unreachable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::StorageBusy, format!("cannot reach PostgreSQL: {cause}"))
        .with_next("Check that the server is running and that the URL is right, then retry with the same key.")
}

pub(super) fn read_only() -> Error {
    Error::new(Code::StorageReadOnly, "the database is read-only")
}

/// Only the server's primary message is passed on: its detail can quote a row.
pub(super) fn convert(error: &tokio_postgres::Error) -> Error {
    let Some(refusal) = error.as_db_error() else {
        let cause = std::error::Error::source(error).map(|cause| format!(": {cause}")).unwrap_or_default();
        if cause.contains("invalid peer certificate") {
            return Error::new(Code::StorageFailed, format!("PostgreSQL's certificate is not trusted{cause}"))
                .with_next(
                    "Name its issuer's certificate with sslrootcert=FILE in the URL, and check the host's name.",
                );
        }
        let cause = format!("{error}{cause}");
        if DRIVERS_LASTING.iter().any(|words| cause.contains(words)) {
            return login_refused(format!("cannot log in to PostgreSQL: {cause}"));
        }
        return unreachable(cause);
    };
    let state = refusal.code().code();
    let message = format!("PostgreSQL refused: {}", refusal.message());
    match (state, state.get(..2).unwrap_or_default()) {
        ("25006", _) => read_only(),
        ("22P05", _) => not_utf8(),
        ("08P01", _) if POOLERS_LASTING.iter().any(|words| message.contains(words)) => login_refused(message),
        ("53100", _) => Error::new(Code::StorageFull, message),
        ("54000", _) => Error::new(Code::TooLarge, message),
        ("55P03" | "25P03", _) | (_, "08" | "40" | "53" | "57") => Error::new(Code::StorageBusy, message),
        (_, "28") => login_refused(message),
        ("42501" | "42P07", _) | (_, "3D" | "3F") => Error::new(Code::StorageFailed, message)
            .with_next("Give Keepsake a database or schema of its own, and a user who may create tables in it."),
        _ => Error::new(Code::Internal, format!("PostgreSQL refused a statement, with state {state}")),
    }
}
