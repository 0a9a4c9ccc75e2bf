//! `agent.yaml`. Keys that nothing here acts on are kept by name, so that they can be reported.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::language::Check;
use crate::{Error, Result, text};

/// Of stages, children, gates or dependencies, each.
const MAX_ITEMS: usize = 1_000;

type OtherKeys = BTreeMap<String, IgnoredAny>;
pub type Vars = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub name: String,
    pub version: Option<String>,
    pub description: String,
    /// The profiles that it can work with. A pack with none takes no notice of the language.
    pub languages: Vec<String>,
    /// Defaults for `--var`.
    pub vars: Vars,
    /// Packs that run first.
    pub depends_on: Vec<String>,
    pub stages: Vec<Stage>,
    pub pre_gates: Vec<PreGate>,
    pub gates: Vec<Gate>,
    pub max_iterations: Option<u32>,
    pub budget: Budget,
    pub comments_only: bool,
    pub ascii_only: bool,
    pub output: Output,
    pub skills: Skills,
    pub requires: Requires,
    model: Option<String>,
    provider: Option<String>,
    #[serde(flatten)]
    pub agent: Agent,
    #[serde(flatten)]
    other: OtherKeys,
}

/// What a pack, or a stage with prompts of its own, says about its agent.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub prompt: Option<String>,
    pub entrypoint: Option<String>,
    pub wrapper: Option<String>,
    pub task: Option<String>,
    pub references: Vec<String>,
    models: Vec<Model>,
}

#[derive(Debug, Clone, Deserialize)]
struct Model {
    model: String,
    provider: Option<String>,
    #[serde(flatten)]
    other: OtherKeys,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Stage {
    pub name: String,
    agent: Option<String>,
    agents: Vec<String>,
    pub depends_on: Vec<String>,
    pub mode: Option<Mode>,
    pub vars: Vars,
    pub max_cost: Option<f64>,
    pub max_iterations: Option<u32>,
    pub partition: Option<Partition>,
    pub pre_gates: Vec<PreGate>,
    #[serde(flatten)]
    pub inline: Agent,
    #[serde(flatten)]
    other: OtherKeys,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Change files, on a branch
    #[default]
    Edit,
    /// Only report
    #[serde(alias = "read-only")]
    #[value(alias = "read-only")]
    Readonly,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    #[serde(default, rename = "by")]
    _by: PartitionBy,
    pub glob: String,
    pub max_per_partition: Option<std::num::NonZeroUsize>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PartitionBy {
    #[default]
    Files,
}

/// A shell command of the pack's own, or one from the language's profile.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Action {
    pub command: Option<String>,
    pub check: Option<Check>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Gate {
    /// A stage. With none, the gate follows the whole pack.
    pub after: Option<String>,
    #[serde(default)]
    pub on_failure: OnFailure,
    #[serde(flatten)]
    pub action: Action,
    #[serde(flatten)]
    other: OtherKeys,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Stop,
    Revert,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PreGate {
    pub label: Option<String>,
    #[serde(default)]
    pub on_error: OnError,
    #[serde(flatten)]
    pub action: Action,
    #[serde(flatten)]
    other: OtherKeys,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    #[default]
    Continue,
    Skip,
    Stop,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Budget {
    pub max_cost: Option<f64>,
    children: Vec<Child>,
    #[serde(flatten)]
    other: OtherKeys,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "a pack's name, or a map with `name`, `max_cost` and `max_iterations`"
)]
enum Child {
    Name(String),
    Capped(Box<Stage>),
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Output {
    pub format: Format,
    pub schema: Option<Value>,
    #[serde(flatten)]
    other: OtherKeys,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Markdown,
    Json,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Skills {
    enabled: Option<bool>,
    pub allow: Vec<String>,
    deny: Vec<String>,
    #[serde(flatten)]
    other: OtherKeys,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Requires {
    pub commands: Vec<Program>,
    #[serde(flatten)]
    other: OtherKeys,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Program {
    pub name: String,
    /// Advice for a person: text, or text by package manager. It is never run.
    pub install: Option<Value>,
    #[serde(flatten)]
    other: OtherKeys,
}

impl Manifest {
    pub(super) fn parse(yaml: &str, label: &str) -> Result<Self> {
        let mut manifest: Self = text::yaml(yaml, label)?;
        if let Some(model) = manifest.model.take().filter(|_| manifest.agent.models.is_empty()) {
            let provider = manifest.provider.take();
            manifest.agent.models.push(Model { model, provider, other: OtherKeys::new() });
        }
        manifest.check().map_err(|error| error.during(label))?;
        Ok(manifest)
    }

    fn check(&self) -> Result<()> {
        let shapes =
            [self.agent.entrypoint.is_some(), self.agent.prompt.is_some(), !self.stages.is_empty()];
        if shapes.iter().filter(|&&has| has).count() != 1 {
            return Err(Error::new(
                "a pack has exactly one of `entrypoint`, `prompt` and `stages`",
            ));
        }
        let lengths = [
            self.stages.len(),
            self.budget.children.len(),
            self.actions().count(),
            self.depends_on.len(),
        ];
        if lengths.into_iter().any(|length| length > MAX_ITEMS) {
            return Err(Error::new(format!(
                "a pack has at most {MAX_ITEMS} each of stages, children, gates and dependencies"
            )));
        }
        let mut names = BTreeSet::new();
        for stage in &self.stages {
            if stage.name.is_empty() || !names.insert(stage.name.as_str()) {
                return Err(Error::new(format!(
                    "each stage needs a `name` of its own: {:?}",
                    stage.name
                )));
            }
            let gated = self.gates.iter().any(|gate| gate.after.as_ref() == Some(&stage.name));
            let has_packs = stage.packs().next().is_some();
            if has_packs == stage.inline.has_prompt() && (has_packs || !gated) {
                return Err(Error::new(format!(
                    "stage `{}` needs either other packs (`agent`, `agents`) or a prompt of its own",
                    stage.name
                )));
            }
        }
        let needs = self.stages.iter().flat_map(|stage| &stage.depends_on);
        let mut named = needs.chain(self.gates.iter().filter_map(|gate| gate.after.as_ref()));
        if let Some(unknown) = named.find(|name| !names.contains(name.as_str())) {
            return Err(
                Error::new(format!("there is no stage `{unknown}`")).suggest(unknown, names)
            );
        }
        self.actions().try_for_each(|action| match (&action.command, action.check) {
            (Some(_), None) => Ok(()),
            (None, Some(_)) if !self.languages.is_empty() => Ok(()),
            (None, Some(_)) => Err(Error::new("a gate with `check` needs the pack's `languages`")),
            _ => Err(Error::new("a gate has exactly one of `command` and `check`")),
        })
    }

    /// A coordinator's `budget.children`, as stages that follow one another.
    pub fn children(&self) -> Vec<Stage> {
        let mut stages: Vec<Stage> = Vec::new();
        for child in &self.budget.children {
            let stage = match child {
                Child::Name(name) => Stage { name: name.clone(), ..Stage::default() },
                Child::Capped(stage) => Stage::clone(stage),
            };
            let depends_on = stages.last().map(|last| last.name.clone()).into_iter().collect();
            stages.push(Stage { agent: Some(stage.name.clone()), depends_on, ..stage });
        }
        stages
    }

    /// The other packs that it runs.
    pub(super) fn packs(&self) -> Vec<String> {
        let children = self.children();
        let staged = self.stages.iter().chain(&children).flat_map(Stage::packs);
        self.depends_on.iter().chain(staged).cloned().collect()
    }

    fn all_pre_gates(&self) -> impl Iterator<Item = &PreGate> {
        let children = self.budget.children.iter().filter_map(|child| match child {
            Child::Name(_) => None,
            Child::Capped(stage) => Some(&**stage),
        });
        let stages = self.stages.iter().chain(children);
        self.pre_gates.iter().chain(stages.flat_map(|stage| &stage.pre_gates))
    }

    /// Everything that it would run.
    pub(super) fn actions(&self) -> impl Iterator<Item = &Action> {
        let before = self.all_pre_gates().map(|gate| &gate.action);
        before.chain(self.gates.iter().map(|gate| &gate.action))
    }

    pub(super) fn unsupported_keys(&self) -> Vec<String> {
        let mut keys = BTreeSet::new();
        let mut add = |prefix: &str, other: &OtherKeys| {
            keys.extend(other.keys().map(|key| format!("{prefix}{key}")));
        };
        add("", &self.other);
        add("budget.", &self.budget.other);
        add("output.", &self.output.other);
        add("skills.", &self.skills.other);
        add("requires.", &self.requires.other);
        self.requires.commands.iter().for_each(|one| add("requires.commands[].", &one.other));
        self.gates.iter().for_each(|gate| add("gates[].", &gate.other));
        self.all_pre_gates().for_each(|gate| add("pre_gates[].", &gate.other));
        self.stages.iter().for_each(|stage| add("stages[].", &stage.other));
        self.children().iter().for_each(|child| add("budget.children[].", &child.other));
        let agents = self.stages.iter().map(|stage| &stage.inline).chain([&self.agent]);
        agents.flat_map(|agent| &agent.models).for_each(|model| add("models[].", &model.other));
        keys.extend(self.model.as_ref().map(|_| "model".to_owned()));
        keys.extend(self.provider.as_ref().map(|_| "provider".to_owned()));
        keys.into_iter().collect()
    }
}

impl Agent {
    pub fn has_prompt(&self) -> bool {
        self.prompt.is_some() || self.entrypoint.is_some()
    }

    /// Best first, each as `provider/name` or a name.
    pub fn models(&self) -> Vec<String> {
        let name = |model: &Model| match &model.provider {
            Some(provider) => format!("{provider}/{}", model.model),
            None => model.model.clone(),
        };
        self.models.iter().map(name).collect()
    }
}

impl Stage {
    /// The packs that it runs side by side.
    pub fn packs(&self) -> impl Iterator<Item = &String> {
        self.agent.iter().chain(&self.agents)
    }
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Edit => "edit",
            Self::Readonly => "readonly",
        }
    }
}

impl Skills {
    pub fn admits(&self, name: &str) -> bool {
        let lists = |list: &[String]| list.iter().any(|listed| listed.eq_ignore_ascii_case(name));
        self.enabled != Some(false)
            && !lists(&self.deny)
            && (self.allow.is_empty() || lists(&self.allow))
    }
}
