//! The tools. Each is a struct of arguments, whose doc comments are what the model reads.

mod memory;
mod squad_state;
mod work;

use std::sync::Arc;

use rmcp::handler::server::common::schema_for_type;
use rmcp::model::{self, JsonObject, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::process::Cancel;
use crate::runtime::Preferences;
use crate::{Error, Result, ResultExt, Workspace};

pub fn all() -> Vec<Tool> {
    use {Audience::*, Effect::*};
    vec![
        Tool::new::<memory::Search>("search", Everyone, Reads),
        Tool::new::<memory::Decide>("decide", Everyone, Adds),
        Tool::new::<memory::Learn>("learn", Everyone, Adds),
        Tool::new::<memory::Route>("route", Coordinator, Reads),
        Tool::new::<memory::Brief>("brief", Coordinator, Reads),
        Tool::new::<work::Start>("run", Coordinator, Changes),
        Tool::new::<work::Status>("status", Coordinator, Reads),
        Tool::new::<work::Steer>("control", Coordinator, Changes),
        Tool::new::<work::Progress>("progress", Member, Adds),
        Tool::new::<squad_state::Decide>("squad_decide", Squad, Adds),
        Tool::new::<squad_state::Read>("squad_state_read", Squad, Reads),
        Tool::new::<squad_state::Write>("squad_state_write", Squad, Changes),
        Tool::new::<squad_state::Append>("squad_state_append", Squad, Adds),
        Tool::new::<squad_state::Delete>("squad_state_delete", Squad, Changes),
        Tool::new::<squad_state::List>("squad_state_list", Squad, Reads),
        Tool::new::<squad_state::Health>("squad_state_health", Squad, Reads),
    ]
}

/// What a tool works with.
pub struct Call<'a> {
    pub workspace: &'a Workspace,
    pub agent: &'a Preferences,
    /// Cancelled when the client no longer wants the answer.
    pub cancel: &'a Cancel,
}

trait Arguments: DeserializeOwned + JsonSchema + 'static {
    fn answer(self, call: &Call<'_>) -> Result<String>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Everyone,
    /// The user's own agent, outside any run.
    Coordinator,
    /// An agent that works on a step.
    Member,
    /// Squad's prompts, wherever they run.
    Squad,
}

impl Audience {
    pub fn refusal(self, inside_run: bool) -> Option<&'static str> {
        match self {
            Self::Coordinator if inside_run => {
                Some("it is for the user's own agent, not for a member inside a run")
            }
            Self::Member if !inside_run => Some("it is for a member inside a run"),
            _ => None,
        }
    }
}

/// Clients go by this when they decide whether to ask the user first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Reads,
    Adds,
    Changes,
}

#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    pub audience: Audience,
    effect: Effect,
    schema: fn() -> Arc<JsonObject>,
    answer: fn(Value, &Call<'_>) -> Result<String>,
}

impl Tool {
    fn new<A: Arguments>(name: &'static str, audience: Audience, effect: Effect) -> Self {
        let answer = |arguments, call: &Call<'_>| {
            A::deserialize(arguments).context("bad arguments")?.answer(call)
        };
        Self { name, audience, effect, schema: schema_for_type::<A>, answer }
    }

    pub fn call(&self, call: &Call<'_>, arguments: JsonObject) -> Result<String> {
        match self.audience.refusal(call.workspace.inside_run.is_some()) {
            Some(why) => Err(Error::new(format!("`{}` is refused: {why}", self.name))),
            None => (self.answer)(arguments.into(), call),
        }
    }

    /// The tool's entry in the list, which is paid for in every request to the model.
    pub fn describe(&self) -> model::Tool {
        let mut schema = JsonObject::clone(&(self.schema)());
        let about = schema
            .get("description")
            .and_then(Value::as_str)
            .unwrap_or_default()
            .replace('\n', " ");
        schema.retain(|key, _| !matches!(key.as_str(), "$schema" | "title" | "description"));
        let properties = schema.entry("properties").or_insert(JsonObject::new().into());
        for property in properties
            .as_object_mut()
            .into_iter()
            .flat_map(JsonObject::values_mut)
            .filter_map(Value::as_object_mut)
        {
            // Some providers refuse a list of types, and being optional says as much.
            if let Some(first) = property.get("type").and_then(|types| types.get(0)).cloned() {
                property.insert("type".into(), first);
            }
            property.retain(|key, _| !matches!(key.as_str(), "default" | "format"));
        }
        let hints = match self.effect {
            Effect::Reads => ToolAnnotations::new().read_only(true),
            Effect::Adds => ToolAnnotations::new().destructive(false).open_world(false),
            Effect::Changes => ToolAnnotations::new().destructive(true),
        };
        model::Tool::new(self.name, about, schema).annotate(hints)
    }
}

/// Models often send an empty string for an argument that they mean to leave out.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn required<'a>(name: &str, argument: &'a str) -> Result<&'a str> {
    match argument.trim() {
        "" => Err(Error::new(format!("`{name}` is empty"))),
        text => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mcp::hosts::COORDINATOR;
    use crate::rank::tokens;

    #[test]
    fn the_coordinator_and_the_tool_list_stay_within_their_budgets() {
        let tools: Vec<_> = all().iter().map(Tool::describe).collect();
        let (prompt, list) =
            (tokens::exact(COORDINATOR), tokens::exact(&serde_json::to_string(&tools).unwrap()));
        assert!(
            prompt <= 1_500 && list <= 2_000,
            "the prompt has {prompt} tokens and the list {list}"
        );
    }

    #[test]
    fn every_schema_is_flat_and_described() {
        for tool in all().iter().map(Tool::describe) {
            let schema = tool.schema_as_json_value();
            assert!(tool.description.is_some_and(|about| !about.is_empty()), "{}", tool.name);
            assert!(
                schema["properties"]
                    .as_object()
                    .unwrap()
                    .values()
                    .all(|property| property["type"].is_string()),
                "{schema}"
            );
        }
    }
}
