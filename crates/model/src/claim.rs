//! Claims, the exact statements that queries match, and the time for which a record holds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::check::{self, NAME_BYTES};
use crate::{Code, Error, Millis, Result, json};

/// A subject, a predicate and an object. Matching is exact in case and type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub subject: String,
    pub predicate: String,
    pub object: Term,
}

impl Claim {
    pub fn check(&self) -> Result<()> {
        check::text("claim.subject", &self.subject, NAME_BYTES)?;
        check::text("claim.predicate", &self.predicate, NAME_BYTES)?;
        self.object.check()
    }
}

/// The object of a claim.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Term {
    Entity {
        id: String,
    },
    /// A string, number, boolean or null.
    Literal {
        value: Value,
    },
}

impl Term {
    pub fn check(&self) -> Result<()> {
        let fault = match self {
            Term::Entity { id } if id.trim().is_empty() || id.len() > NAME_BYTES => {
                "an entity's id needs 1 to 256 bytes"
            }
            Term::Literal { value: Value::String(text) } if text.len() > 8192 => "a literal has at most 8192 bytes",
            Term::Literal { value: Value::Array(_) | Value::Object(_) } => "a literal cannot be an array or object",
            _ => return Ok(()),
        };
        Err(Error::new(Code::InvalidTerm, fault))
    }

    /// One spelling for equal terms, in which `1` and `1.0` agree.
    pub fn canonical(&self) -> String {
        json::compact(self)
    }

    /// The term as a reader would write it.
    pub fn words(&self) -> String {
        match self {
            Term::Entity { id: text } | Term::Literal { value: Value::String(text) } => text.clone(),
            Term::Literal { value } => json::compact(value),
        }
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.canonical() == other.canonical()
    }
}

/// When a record holds: from `from`, inclusive, to `until`, exclusive. Null is unbounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Validity {
    pub from: Option<Millis>,
    pub until: Option<Millis>,
}

impl Validity {
    pub fn check(self) -> Result<()> {
        if self.is_empty() {
            return Err(Error::new(Code::InvalidInterval, "the validity ends before it starts"));
        }
        Ok(())
    }

    pub fn holds_at(self, time: Millis) -> bool {
        self.from.is_none_or(|from| from <= time) && self.until.is_none_or(|until| time < until)
    }

    /// The time that both cover, if there is any.
    pub fn overlap(self, other: Validity) -> Option<Validity> {
        let until = match (self.until, other.until) {
            (Some(a), Some(b)) => Some(a.min(b)),
            (a, b) => a.or(b),
        };
        let both = Validity { from: self.from.max(other.from), until };
        (!both.is_empty()).then_some(both)
    }

    fn is_empty(self) -> bool {
        self.from.zip(self.until).is_some_and(|(from, until)| from >= until)
    }
}
