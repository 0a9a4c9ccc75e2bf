//! Reads pipeline files into plans: ours, AI Squad's and the portable part of Squadron's.
//!
//! Reading runs nothing. Every error about a step names its file, line and column.

mod ai_squad;
mod ceremonies;
mod native;
mod prompt;
mod source;
mod squadron;
mod template;

use std::collections::BTreeMap;

pub use ceremonies::ceremonies;
pub use prompt::as_prompt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_saphyr::Location;
use source::Source;
pub use source::names;
use template::Variables;

use super::{MAX_STEPS, Plan, Step};
use crate::team::Team;
use crate::{Error, Result, Workspace, text};

/// The plan that a pipeline, given by name or path, makes for this goal.
pub fn load(
    workspace: &Workspace,
    name_or_path: &str,
    goal: &str,
    params: &BTreeMap<String, String>,
) -> Result<Plan> {
    Ok(Pipeline::open(workspace, name_or_path)?.plan(workspace, goal, params)?.plan)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Squad,
    AiSquad,
    Squadron,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Param {
    pub name: String,
    /// `None` where a value must be given.
    pub default: Option<String>,
}

/// A pipeline file that has been found and recognised.
#[derive(Debug, Serialize)]
pub struct Pipeline {
    pub name: String,
    pub description: String,
    pub format: Format,
    pub params: Vec<Param>,
    #[serde(flatten)]
    source: Source,
}

/// A valid plan, and what its reader changed or assumed on the way.
#[derive(Debug)]
pub struct Reading {
    pub plan: Plan,
    pub notes: Vec<String>,
}

/// What a reader is given.
struct Input<'a> {
    source: &'a Source,
    /// Other tools' pipelines bring their own agents, and run without a team.
    team: Result<&'a Team>,
    variables: Variables,
}

/// What a reader returns: each step with the place that it came from.
#[derive(Default)]
struct Draft {
    steps: Vec<(Step, Location)>,
    lockout: Option<bool>,
    notes: Vec<String>,
}

impl Pipeline {
    pub fn open(workspace: &Workspace, name_or_path: &str) -> Result<Self> {
        Self::recognise(Source::find(workspace, name_or_path)?)
    }

    fn recognise(source: Source) -> Result<Self> {
        let outline: Value = source.parse()?;
        let steps = outline["pipeline"]["steps"]
            .as_array()
            .or(outline["steps"].as_array())
            .ok_or_else(|| {
                Error::at(&source.path, 1, "a pipeline needs a list of `steps`")
                    .hint("`squad pipeline show feature --source` prints an example")
            })?;
        if steps.len() > MAX_STEPS {
            return Err(Error::at(
                &source.path,
                1,
                format!("a pipeline has at most {MAX_STEPS} steps"),
            ));
        }
        let any_has = |key: &str| steps.iter().any(|step| step.get(key).is_some());
        let is_ours = any_has("member") || any_has("task");
        let format = if outline["pipeline"].is_object()
            || (!is_ours && (any_has("agent") || any_has("agents")))
        {
            Format::AiSquad
        } else if !is_ours && !any_has("id") && squadron::KINDS.iter().any(|kind| any_has(kind)) {
            Format::Squadron
        } else {
            Format::Squad
        };
        let declared = outline["params"].as_object().into_iter().flatten();
        let params =
            declared.map(|(name, value)| Param::declared(name, value)).collect::<Result<_>>();
        Ok(Self {
            name: scalar(&outline["name"])
                .map_or_else(|| source.name.clone(), |name| text::headline(&name, 80)),
            description: outline["description"].as_str().unwrap_or_default().trim().to_owned(),
            format,
            params: params.map_err(|error| error.during(&source.path))?,
            source,
        })
    }

    /// The file, or `built-in NAME`.
    pub fn path(&self) -> &str {
        &self.source.path
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub fn plan(
        &self,
        workspace: &Workspace,
        goal: &str,
        params: &BTreeMap<String, String>,
    ) -> Result<Reading> {
        self.read(Team::load(&workspace.store).as_ref().map_err(Error::clone), goal, params)
    }

    /// The plan with stand-ins for the goal and the required parameters, to check or to show.
    pub fn preview(&self, workspace: &Workspace) -> Result<Reading> {
        let required = self.params.iter().filter(|param| param.default.is_none());
        let params =
            required.map(|param| (param.name.clone(), param.name.to_uppercase())).collect();
        self.plan(workspace, "GOAL", &params)
    }

    fn read(
        &self,
        team: Result<&Team>,
        goal: &str,
        params: &BTreeMap<String, String>,
    ) -> Result<Reading> {
        let input = Input { source: &self.source, team, variables: self.variables(goal, params)? };
        let draft = match self.format {
            Format::Squad => native::read(&input),
            Format::AiSquad => ai_squad::read(&input),
            Format::Squadron => squadron::read(&input),
        }?;
        let (mut steps, places): (Vec<Step>, Vec<Location>) = draft.steps.into_iter().unzip();
        for step in steps.iter_mut().filter(|step| step.why.is_empty()) {
            step.why = format!("the pipeline `{}` says so", self.name);
        }
        let plan = Plan { lockout: draft.lockout, ..Plan::new(&self.name, goal, steps) };
        plan.validate().map_err(|flaw| match flaw.step {
            Some(step) => self.source.at(places[step], flaw.error),
            None => flaw.error.during(&self.source.path),
        })?;
        Ok(Reading { plan, notes: draft.notes })
    }

    fn variables(&self, goal: &str, given: &BTreeMap<String, String>) -> Result<Variables> {
        let names = || self.params.iter().map(|param| param.name.as_str());
        if let Some(unknown) = given.keys().find(|name| !names().any(|known| known == *name)) {
            let error = Error::new(format!("{} has no parameter `{unknown}`", self.source.path));
            return Err(error
                .suggest(unknown, names())
                .hint("`squad pipeline show` lists its parameters"));
        }
        let mut variables = Variables::for_goal(goal);
        for Param { name, default } in &self.params {
            let value = given.get(name).or(default.as_ref()).ok_or_else(|| {
                Error::new(format!("{} needs the parameter `{name}`", self.source.path))
                    .hint(format!("pass --param {name}=VALUE"))
            })?;
            variables.set(name, value);
        }
        Ok(variables)
    }
}

impl Param {
    fn declared(name: &str, value: &Value) -> Result<Self> {
        if name == "goal" || value.is_array() || value.is_object() {
            return Err(Error::new(format!("the parameter `{name}` cannot be declared like that"))
                .hint("write `NAME: required` or `NAME: DEFAULT`; `goal` is always there"));
        }
        Ok(Self {
            name: name.to_owned(),
            default: scalar(value).filter(|value| value != "required"),
        })
    }
}

/// Text, a number or a boolean, as text.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A list of names, which may be written as one name.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Value")]
struct Names(Vec<String>);

impl TryFrom<Value> for Names {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let names = match &value {
            Value::Null => Some(Vec::new()),
            Value::Array(items) => items.iter().map(scalar).collect(),
            one => scalar(one).map(|name| vec![name]),
        };
        names.map(Self).ok_or("expected text, or a list of it")
    }
}

#[cfg(test)]
mod tests;
