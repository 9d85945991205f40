//! The one error type: a stable code, a message that names the cause, and the next step.

use serde::ser::{Serialize, SerializeMap, Serializer};

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! codes {
    ($($variant:ident $name:literal $status:literal $next:literal;)*) => {
        /// What went wrong, for programs to match on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &'static [Code] = &[$(Code::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            /// The HTTP status of this kind of failure.
            pub fn status(self) -> u16 {
                match self { $(Code::$variant => $status,)* }
            }

            /// The step to take when an error names no better one.
            pub fn usual_next_step(self) -> &'static str {
                match self { $(Code::$variant => $next,)* }
            }
        }
    };
}

codes! {
    InvalidInput "invalid_input" 400 "Correct that value and send it again.";
    InvalidJson "invalid_json" 400 "Send one well-formed JSON object.";
    InvalidTerm "invalid_term" 400 "Write the object as {\"kind\":\"entity\",\"id\":…} or {\"kind\":\"literal\",\"value\":…}.";
    InvalidInterval "invalid_interval" 400 "Give a start that is earlier than the end, or leave one open.";
    InvalidDependencies "invalid_dependencies" 400 "List exactly the records in depends_on, each with its current version.";
    InvalidPlan "invalid_plan" 400 "Correct that step, or leave out steps to use the default plan.";
    InvalidSymbolic "invalid_symbolic" 400 "Correct that pattern and send it again.";
    InvalidCursor "invalid_cursor" 400 "Start again without a cursor.";
    InvalidFile "invalid_file" 400 "Correct the file and run the command again.";
    InvalidProject "invalid_project" 400 "Name a space with --space.";
    SubjectConflict "subject_conflict" 400 "Leave out subject, or make it equal to the claim's.";
    SpaceRequired "space_required" 400 "Name a space with space_id.";
    AmbiguousSpace "ambiguous_space" 400 "Choose one with --space.";
    LocalOnly "local_only" 403 "Read the file yourself and send its content.";
    OperationNotFound "operation_not_found" 404 "The capabilities operation lists them all.";
    SpaceNotFound "space_not_found" 404 "List the spaces that you can read, and use one of those.";
    MemoryNotFound "memory_not_found" 404 "Find its id with retrieve or list; it may be in another space, or forgotten.";
    VersionNotFound "version_not_found" 404 "Read its history to see which versions exist.";
    SourceNotFound "source_not_found" 404 "Find its id with retrieve or list; it may be in another space, or forgotten.";
    DependencyNotFound "dependency_not_found" 404 "Depend only on records of the same space that are not retracted.";
    FileNotFound "file_not_found" 404 "Check the path.";
    VersionConflict "version_conflict" 409 "Get the current version, and decide again what to change.";
    IdempotencyConflict "idempotency_conflict" 409 "Use a new key for a new request.";
    AlreadyExists "already_exists" 409 "Revise the one that exists, or choose another name.";
    MemoryRetracted "memory_retracted" 409 "Undo the retraction first.";
    DependencyChanged "dependency_changed" 409 "Read the premise's current version, then send that version.";
    StaleDependency "stale_dependency" 409 "Review the stale premise first, or rest on something current.";
    DependencyCycle "dependency_cycle" 409 "Remove the premise that leads back to this record.";
    DependencyReviewRequired "dependency_review_required" 409 "Read the premises, then send dependency_versions with their current versions.";
    SourceChanged "source_changed" 409 "Read the source again without text_hash.";
    QueryChanged "query_changed" 409 "Start again without a cursor.";
    SpaceForgotten "space_forgotten" 410 "Create a new space.";
    TooLarge "body_too_large" 413 "Split it into smaller parts.";
    InvalidRange "invalid_range" 416 "Use the start and next_start offsets of an earlier reply.";
    SymbolicBudgetExceeded "symbolic_budget_exceeded" 422 "Put more constants in the patterns, the most selective pattern first.";
    Internal "internal_error" 500 "Try again; if it keeps failing, report it as a bug.";
    StorageFailed "storage_failed" 500 "Check that the store's folder exists and that you can write to it.";
    StoreDamaged "store_damaged" 500 "Restore the store from a backup or an export, or name another with --db.";
    StoreTooNew "store_too_new" 500 "Upgrade Keepsake. The store was not changed.";
    StorageBusy "storage_busy" 503 "Try again in a moment. Nothing was written.";
    PlannerNotConfigured "planner_not_configured" 503 "Leave out use_model, or send your own steps.";
    StorageFull "storage_full" 507 "Free some disk space and try again. Nothing was written.";
}

/// A failed operation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: Code,
    message: String,
    next: Option<String>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), next: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    /// Replaces the code's usual next step.
    pub fn with_next(self, next: impl Into<String>) -> Self {
        Self { next: Some(next.into()), ..self }
    }

    /// Says where the failure was found, such as a file and line.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub fn code(&self) -> Code {
        self.code
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn next(&self) -> &str {
        self.next.as_deref().unwrap_or(self.code.usual_next_step())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let text = error.to_string();
        match error.kind() {
            std::io::ErrorKind::NotFound => Error::new(Code::FileNotFound, "no such file or folder"),
            std::io::ErrorKind::StorageFull => Error::new(Code::StorageFull, text),
            _ => Error::new(Code::InvalidFile, text).with_next("Check the path and its permissions."),
        }
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(4))?;
        map.serialize_entry("code", self.code.as_str())?;
        map.serialize_entry("message", &self.message)?;
        map.serialize_entry("next", self.next())?;
        map.serialize_entry("status", &self.code.status())?;
        map.end()
    }
}
