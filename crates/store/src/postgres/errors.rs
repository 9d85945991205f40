//! PostgreSQL's failures, as ours.

use keepsake_model::{Code, Error};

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
        return unreachable(format_args!("{error}{cause}"));
    };
    let state = refusal.code().code();
    let message = format!("PostgreSQL refused: {}", refusal.message());
    match (state, state.get(..2).unwrap_or_default()) {
        ("25006", _) => read_only(),
        ("53100", _) => Error::new(Code::StorageFull, message),
        ("54000", _) => Error::new(Code::TooLarge, message),
        ("55P03", _) | (_, "08" | "40" | "53" | "57") => Error::new(Code::StorageBusy, message),
        (_, "28") => Error::new(Code::StorageFailed, message)
            .with_next("Check the user, password and certificates in the URL against the server's pg_hba.conf."),
        ("42501" | "42P07", _) | (_, "3D" | "3F") => Error::new(Code::StorageFailed, message)
            .with_next("Give Keepsake a database or schema of its own, and a user who may create tables in it."),
        _ => Error::new(Code::Internal, format!("PostgreSQL refused a statement, with state {state}")),
    }
}
