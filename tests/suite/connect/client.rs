//! The least of an MCP client: lines of JSON-RPC to a server's process.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Project;

pub struct Client {
    server: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Client {
    pub fn start(project: &Project, args: &[&str]) -> Self {
        let mut server = project
            .command("squad")
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut client =
            Self { answers: BufReader::new(server.stdout.take().unwrap()).lines(), server };
        client.request("initialize", hello());
        client.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str(&self.answers.next().expect("the server ended").unwrap()).unwrap()
    }

    pub fn tools(&mut self) -> Vec<String> {
        let list = self.request("tools/list", json!({}));
        list["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.answer(tool, arguments, false)
    }

    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.answer(tool, arguments, true)
    }

    #[track_caller]
    fn answer(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let answer = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(answer["result"]["isError"], is_error, "{answer:#}");
        answer["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }
}

impl Drop for Client {
    /// Waiting closes the server's stdin, which must be enough to end it.
    fn drop(&mut self) {
        let exit = self.server.wait().unwrap();
        assert!(exit.success() || std::thread::panicking(), "{exit}");
    }
}

fn hello() -> Value {
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

/// A shell script that makes `calls`, as an agent inside a run would, and saves the answers in `~/answers`.
pub fn script(calls: &[(&str, Value)]) -> String {
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello()});
    let line = |(tool, arguments): &(&str, Value)| {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        format!("squad mcp >> \"$HOME/answers\" <<END\n{hello}\n{call}\nEND\n")
    };
    calls.iter().map(line).collect()
}
