//! The two sets of tools, and choosing among them.

use keepsake_engine::internal::engram_operations;
use keepsake_engine::{Call, Descriptor, Error, Given, Result, Scope};
use rmcp::model::Tool;
use serde_json::{Map, Value};

use super::engram;
use super::tools::{self, MemoryTool, TOOLS};

pub type Arguments = Map<String, Value>;

/// Hosts show the model one form or the other, so each is complete alone.
#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub structured: Option<Value>,
    pub given: Option<Given>,
}

#[derive(Clone, Copy)]
pub enum OfferedTool {
    Memory(&'static MemoryTool),
    Engram(&'static Descriptor),
}

impl OfferedTool {
    pub fn all() -> impl Iterator<Item = Self> {
        TOOLS.iter().map(Self::Memory).chain(engram_operations().iter().map(Self::Engram))
    }

    /// A profile's tools, or the one of that name.
    pub fn named(name: &str) -> Vec<Self> {
        Self::all().filter(|tool| tool.is_chosen_by(name)).collect()
    }

    pub fn is_chosen_by(self, name: &str) -> bool {
        let is_in_profile = match self {
            Self::Memory(_) => name == "memory",
            Self::Engram(row) => engram::is_in_profile(row, name),
        };
        is_in_profile || self.answers_to(name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Memory(tool) => tool.name,
            Self::Engram(row) => row.name,
        }
    }

    pub fn answers_to(self, name: &str) -> bool {
        self.name() == name || matches!(self, Self::Memory(tool) if tool.alias == Some(name))
    }

    pub fn definition(self) -> Tool {
        match self {
            Self::Memory(tool) => tool.definition(),
            Self::Engram(row) => engram::definition(row),
        }
    }

    /// Whether `setup` lets agents call it unasked: it only reads, or it saves a note and keeps what was there.
    pub fn is_harmless(self) -> bool {
        self.name() == tools::REMEMBER || self.only_reads(&Arguments::new())
    }

    pub fn only_reads(self, arguments: &Arguments) -> bool {
        match self {
            Self::Memory(tool) => tool.only_reads(arguments),
            Self::Engram(row) => row.scope == Some(Scope::Read),
        }
    }

    pub fn call(self, call: Call, mut arguments: Arguments) -> Result<Answer> {
        // Some hosts send null for each field that the model left out.
        arguments.retain(|_, value| !value.is_null());
        match self {
            Self::Memory(tool) => tool.run(call.redacting(), arguments),
            Self::Engram(row) => engram::call(row, call, arguments),
        }
    }

    pub fn failure(self, error: &Error) -> Answer {
        match self {
            Self::Memory(_) => tools::failure(error),
            Self::Engram(_) => engram::failure(error),
        }
    }
}
