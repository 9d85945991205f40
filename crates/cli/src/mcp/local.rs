//! Running tools for an agent on this machine, and noting that it called and what it was given.

use std::sync::Arc;

use keepsake_engine::{Given, Millis, Result};

use super::server::Client;
use super::{Answer, Arguments, OfferedTool, Runner, suggest};
use crate::activity::{ConversationState, HostActivity, unsaved};
use crate::app::App;
use crate::blocking;
use crate::hosts::Host;

#[derive(Clone)]
pub struct LocalRunner {
    pub app: Arc<App>,
    /// None if the server's command names none.
    pub host: Option<Host>,
    pub started_at: Millis,
}

impl Runner for LocalRunner {
    async fn run(&self, tool: OfferedTool, arguments: Arguments, client: Client) -> Result<Answer> {
        let runner = self.clone();
        blocking::run(move || runner.call(tool, arguments, &client)).await
    }
}

impl LocalRunner {
    fn call(&self, tool: OfferedTool, arguments: Arguments, client: &Client) -> Result<Answer> {
        let app = &self.app;
        if let Some(name) = &client.name {
            app.connection.name_host(name);
        }
        let host = self.host.or_else(|| Host::of_client(client.name.as_deref()?));
        if let (Some(host), Ok(home)) = (host, app.globals.home()) {
            HostActivity::note_tool(&home, host, self.started_at);
        }
        if !tool.only_reads(&arguments) {
            unsaved::deliver(app)?;
        }
        if let OfferedTool::Memory(tool) = tool
            && suggest::is_asked(tool, &arguments)
        {
            let transcript = self.conversation(host, client).and_then(|conversation| conversation.transcript);
            return suggest::answer(app, transcript, tool.coerced(arguments));
        }
        let answer = tool.call(app.call().trusting_name(), arguments)?;
        if let Some(given) = &answer.given {
            let _ = self.note(given, host, client);
        }
        Ok(answer)
    }

    /// What hooks know of the one that the call belongs to.
    fn conversation(&self, host: Option<Host>, client: &Client) -> Option<ConversationState> {
        let App { globals, project, connection, .. } = &*self.app;
        let named = client.conversation.as_deref().or(connection.host_session());
        ConversationState::calling(&globals.home().ok()?, host?, project.as_ref().ok()?.root(), named)
    }

    fn note(&self, given: &Given, host: Option<Host>, client: &Client) -> Result<()> {
        let App { globals, connection, .. } = &*self.app;
        let named = client.conversation.as_deref().or(connection.host_session());
        let hooked = self.conversation(host, client).map(|conversation| conversation.id);
        Ok(globals.given()?.add(hooked.as_deref().or(named).unwrap_or(connection.id()), given)?)
    }
}
