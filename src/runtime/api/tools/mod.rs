//! What a model can do through us. Paths stay inside the worktree, links included.

pub mod browse;
mod edit;
mod run;
mod team;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::runtime::policy::Policy;
use crate::runtime::provider::Provider;
use crate::runtime::{Access, Turn};
use crate::{Error, Result};

const MAX_OUTPUT_BYTES: usize = 40_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Read,
    Glob,
    Grep,
    Write,
    Edit,
    Delete,
    Run,
    SearchMemory,
    Decide,
    Learn,
    Skill,
    Task,
}

/// A tool's name, what it does, and its parameters as `name:type`, with `?` where optional.
const TOOLS: [(Tool, &str, &str, &str); 12] = [
    (
        Tool::Read,
        "read",
        "Read a text file, from a line counted from 1.",
        "path:string from_line:integer?",
    ),
    (
        Tool::Glob,
        "glob",
        "List the files that match a glob such as `src/**/*.rs`.",
        "pattern:string",
    ),
    (
        Tool::Grep,
        "grep",
        "Find the lines that match a regular expression, under a path.",
        "pattern:string path:string?",
    ),
    (Tool::Write, "write", "Create a file, or replace all of it.", "path:string content:string"),
    (
        Tool::Edit,
        "edit",
        "Replace exact text in a file. It must occur once, unless `all` is true.",
        "path:string old:string new:string all:boolean?",
    ),
    (Tool::Delete, "delete", "Delete one file.", "path:string"),
    (Tool::Run, "run", "Run a shell command in the worktree, with no input.", "command:string"),
    (
        Tool::SearchMemory,
        "search_memory",
        "Search the team's decisions and learnings.",
        "query:string",
    ),
    (
        Tool::Decide,
        "decide",
        "Record a decision that the whole team must follow. `supersedes` is an older decision's id.",
        "title:string body:string supersedes:string?",
    ),
    (Tool::Learn, "learn", "Record something that you should remember next time.", "text:string"),
    (
        Tool::Skill,
        "skill",
        "Read one of the team's skills. With no name, list them.",
        "name:string?",
    ),
    (
        Tool::Task,
        "task",
        "Hand a self-contained task to a helper with a fresh context and your tools, and get its report.",
        "task:string",
    ),
];

impl Tool {
    /// Prompts written for other agents say `Read` and `Bash`.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name.eq_ignore_ascii_case("bash") { "run" } else { name };
        TOOLS.iter().find(|(_, own, ..)| own.eq_ignore_ascii_case(name)).map(|(tool, ..)| *tool)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Edit | Self::Delete)
    }
}

pub enum Rejection {
    /// The call is not allowed.
    Refused(String),
    Failed(Error),
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

type Outcome = Result<String, Rejection>;

pub struct Toolbox<'a> {
    turn: &'a Turn<'a>,
    shell: run::Shell<'a>,
    /// About the most that one call returns, in bytes.
    pub max_output: usize,
}

impl<'a> Toolbox<'a> {
    pub fn new(
        turn: &'a Turn<'a>,
        policy: &'a Policy,
        provider: &Provider,
        max_output: usize,
    ) -> Result<Self> {
        let shell = run::Shell::new(turn, policy, &provider.key_variable)?;
        Ok(Self { turn, shell, max_output: max_output.clamp(1_000, MAX_OUTPUT_BYTES) })
    }

    fn allows(&self, tool: Tool) -> Result<(), &'static str> {
        let workspace = self.turn.workspace;
        let is_member = workspace.inside_run.as_ref().is_some_and(|run| run.member.is_some());
        match tool {
            _ if self.turn.access == Access::ReadOnly && (tool.writes() || tool == Tool::Run) => {
                Err("this step is read-only")
            }
            Tool::SearchMemory | Tool::Skill if !workspace.store.has_team() => {
                Err("there is no team here")
            }
            Tool::Decide | Tool::Learn if !is_member => {
                Err("only a member of the team has a memory")
            }
            _ => Ok(()),
        }
    }

    pub fn offer(&self, with_task: bool) -> Vec<genai::chat::Tool> {
        let offered = TOOLS
            .iter()
            .filter(|(tool, ..)| self.allows(*tool).is_ok() && (with_task || *tool != Tool::Task));
        offered
            .map(|&(_, name, about, parameters)| {
                genai::chat::Tool::new(name).with_description(about).with_schema(schema(parameters))
            })
            .collect()
    }

    pub fn call(&self, tool: Tool, arguments: &Value) -> Outcome {
        self.allows(tool).map_err(|why| Rejection::Refused(why.into()))?;
        let (turn, arguments) = (self.turn, Arguments(arguments));
        let path = |given: String| {
            turn.path(given.as_ref())
                .map_err(|_| Rejection::Refused("the path leads out of the worktree".into()))
        };
        Ok(match tool {
            Tool::Read => {
                let from_line: Option<usize> = arguments.get("from_line")?;
                browse::read(
                    &path(arguments.get("path")?)?,
                    from_line.unwrap_or(1),
                    self.max_output,
                )?
            }
            Tool::Glob => {
                browse::glob(&turn.workspace.cwd, &arguments.text("pattern")?, self.max_output)?
            }
            Tool::Grep => {
                let under = path(arguments.get::<Option<_>>("path")?.unwrap_or_default())?;
                browse::grep(
                    &turn.workspace.cwd,
                    &under,
                    &arguments.text("pattern")?,
                    self.max_output,
                )?
            }
            Tool::Write => {
                edit::write(&path(arguments.get("path")?)?, &arguments.text("content")?)?
            }
            Tool::Edit => {
                let all = arguments.get::<Option<bool>>("all")?.unwrap_or(false);
                edit::replace(
                    &path(arguments.get("path")?)?,
                    &arguments.text("old")?,
                    &arguments.text("new")?,
                    all,
                )?
            }
            Tool::Delete => {
                // A link is deleted itself, and not what it leads to.
                let given = std::path::PathBuf::from(arguments.text("path")?);
                let folder = path(given.parent().unwrap_or(&given).to_string_lossy().into_owned())?;
                let name = given.file_name().filter(|name| !name.eq_ignore_ascii_case(".git"));
                edit::delete(
                    &folder
                        .join(name.ok_or_else(|| Error::new("that is not a file of the project"))?),
                )?
            }
            Tool::Run => self.shell.run(&arguments.text("command")?, self.max_output)?,
            Tool::SearchMemory => team::search(turn.workspace, &arguments.text("query")?)?,
            Tool::Decide => {
                let supersedes: Option<String> = arguments.get("supersedes")?;
                team::decide(
                    turn.workspace,
                    &arguments.text("title")?,
                    &arguments.text("body")?,
                    supersedes.as_deref(),
                )?
            }
            Tool::Learn => team::learn(turn.workspace, &arguments.text("text")?)?,
            Tool::Skill => {
                team::skill(turn.workspace, arguments.get::<Option<String>>("name")?.as_deref())?
            }
            Tool::Task => {
                return Err(Error::new(
                    "the task is empty, or tasks are nested too deeply; do it yourself",
                )
                .into());
            }
        })
    }
}

struct Arguments<'a>(&'a Value);

impl Arguments<'_> {
    fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(&self.0[name]).map_err(|cause| {
            Error::new(format!("the argument `{name}` is missing or wrong: {cause}"))
        })
    }

    fn text(&self, name: &str) -> Result<String> {
        self.get(name)
    }
}

fn schema(parameters: &str) -> Value {
    let parameters = || parameters.split(' ').filter_map(|parameter| parameter.split_once(':'));
    let properties: Map<_, _> = parameters()
        .map(|(name, kind)| (name.to_owned(), json!({"type": kind.trim_end_matches('?')})))
        .collect();
    let required: Vec<_> =
        parameters().filter(|(_, kind)| !kind.ends_with('?')).map(|(name, _)| name).collect();
    json!({"type": "object", "properties": properties, "required": required})
}
