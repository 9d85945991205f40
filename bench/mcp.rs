//! A bare MCP client, so that the time measured is the server's.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::Result;

pub struct McpClient {
    server: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

impl McpClient {
    pub fn start(mut keepsake: Command) -> Result<Self> {
        let mut server =
            keepsake.args(["mcp", "--tools=memory,agent"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, replies) = server.stdin.take().zip(server.stdout.take()).ok_or("the server has no pipes")?;
        let mut client = Self { server, requests, replies: BufReader::new(replies), sent: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        client.request("initialize", hello)?;
        writeln!(client.requests, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.sent += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params});
        self.requests.write_all(format!("{request}\n").as_bytes())?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        Ok(serde_json::from_str::<Value>(&reply)?["result"].take())
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        if reply["isError"] == false { Ok(reply) } else { Err(format!("{tool} failed: {reply}").into()) }
    }

    /// Fails unless there is evidence, so that a fast miss cannot pass for a fast answer.
    pub fn retrieve(&mut self, question: &str) -> Result<()> {
        let reply = self.call("memory_retrieve", json!({"task": question, "max_results": 10}))?;
        if reply["structuredContent"]["result"]["status"] != "evidence" {
            return Err(format!("no evidence for {question:?}: {reply}").into());
        }
        Ok(())
    }

    /// The server's resident memory that is not mapped from files. Only Linux reports it.
    pub fn heap_megabytes(&self) -> Option<f64> {
        crate::timing::megabytes(self.server.id(), "RssAnon")
    }

    pub fn stop(mut self) -> Result<()> {
        drop(self.requests);
        self.server.wait()?;
        Ok(())
    }
}
