//! Trying the binary as a host will run it.

use std::time::Duration;

use keepsake_engine::{Code, Engine, Error, Result, Spaces, Target};
use serde_json::json;

use crate::child;
use crate::hosts::Host;
use crate::settings::Globals;
use crate::subprocess::{mcp_input, own_command};

/// Checks that the real store opens, and that this binary saves and recalls in a scratch one.
pub fn round_trip(globals: &Globals) -> Result<()> {
    const NOTE: &str = "The round trip reached the lighthouse";
    Engine::open(globals.options()?).call(Target::None).run(Spaces::default())?;
    let scratch = tempfile::tempdir()?;
    let scratch = Globals {
        home: Some(scratch.path().display().to_string()),
        db: Some(scratch.path().join("check.db").display().to_string()),
        space: Some("check".into()),
        ..Globals::default()
    };
    let calls = mcp_input(&[
        ("memory_remember", json!({ "content": NOTE })),
        ("memory_retrieve", json!({"task": "lighthouse"})),
    ]);
    let start = json!({"hook_event_name": "SessionStart", "session_id": "check"}).to_string();
    for (arguments, input) in [(&["mcp"][..], calls), (&["hook", Host::ClaudeCode.name()], start)] {
        let cause = match child::run(own_command(&scratch, arguments), &input, Duration::from_secs(20)) {
            Ok(finished) if finished.stdout.contains(NOTE) => continue,
            Ok(finished) => finished.stderr,
            Err(_) => "it did not finish".into(),
        };
        let message = format!("`keepsake {}` failed its round trip: {}", arguments[0], cause.trim());
        return Err(Error::new(Code::Internal, message));
    }
    Ok(())
}
