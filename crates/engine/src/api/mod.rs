//! Operations by name: their table, dispatch, and the relay to a server.

mod capabilities;
mod dispatch;
mod guide;
mod relay;
mod table;
mod workflow;

pub use capabilities::{Capabilities, Described};
pub use dispatch::may_write;
pub use guide::{Guide, Help};
pub use relay::{Relayed, RelayedReply};
pub use table::{engram_operations, operations, workflow_actions};
pub use workflow::Workflow;
