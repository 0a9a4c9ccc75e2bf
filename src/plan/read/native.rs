//! Our own pipeline format. An unknown key is an error, since a misspelt gate would never run.

use std::fmt;

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::template::Variables;
use super::{Draft, Input, Names, scalar};
use crate::clock::Span;
use crate::plan::{
    Access, Actor, Checkpoint, Duty, Exhausted, Gate, OnFailure, OnProbeError, Probe, Review, Step,
    Tier,
};
use crate::{Error, Result, StepId};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    // These three are read for every format alike.
    #[serde(rename = "name")]
    _name: Option<IgnoredAny>,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
    #[serde(rename = "params")]
    _params: Option<std::collections::BTreeMap<String, IgnoredAny>>,
    lockout: Option<bool>,
    steps: Vec<Spanned<FileStep>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileStep {
    id: Spanned<String>,
    member: Option<Spanned<String>>,
    task: Option<Spanned<String>>,
    needs: Option<Spanned<Names>>,
    acceptance: Option<Spanned<Names>>,
    before: Option<Spanned<Names>>,
    gates: Option<Spanned<FileGates>>,
    attempts: Option<u32>,
    #[serde(default)]
    on_failure: OnFailure,
    checkpoint: Option<Spanned<Value>>,
    read_only: Option<bool>,
    #[serde(default)]
    review: bool,
    on_reject: Option<Spanned<Names>>,
    max_cycles: Option<u32>,
    strict: Option<bool>,
    on_exhaust: Option<Exhausted>,
    tier: Option<Tier>,
    model: Option<Spanned<Names>>,
    timeout: Option<Span>,
    max_cost: Option<f64>,
    #[serde(default)]
    after_failure: bool,
}

/// Like other lists, it may be written as its one item.
enum FileGates {
    One(Value),
    Many(Vec<Spanned<Value>>),
}

/// Derived code would buffer the items, and lose their places.
impl<'de> Deserialize<'de> for FileGates {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = FileGates;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a command, or a list of gates")
            }

            fn visit_str<E: de::Error>(self, command: &str) -> Result<FileGates, E> {
                Ok(FileGates::One(command.into()))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<FileGates, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(FileGates::Many)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileGate {
    run: Option<String>,
    file: Option<String>,
    min_bytes: Option<u64>,
    contains: Option<Names>,
    judge: Option<String>,
    veto: Option<String>,
    #[serde(default)]
    project: bool,
}

pub(super) fn read(input: &Input) -> Result<Draft> {
    let file: File = input.source.parse()?;
    let steps =
        file.steps.iter().map(|written| Ok((step(input, written)?, written.value.id.referenced)));
    Ok(Draft { steps: steps.collect::<Result<_>>()?, lockout: file.lockout, notes: Vec::new() })
}

fn step(input: &Input, written: &Spanned<FileStep>) -> Result<Step> {
    let (variables, file) = (&input.variables, &written.value);
    let id: StepId = input.convert(&file.id, |id| id.parse())?;
    let fault = |message: &str| {
        input.source.at(file.id.referenced, Error::new(format!("step `{id}` {message}")))
    };
    let (actor, task) = match (&file.member, &file.task) {
        (Some(member), Some(task)) if !task.value.trim().is_empty() => {
            (actor(input, member)?, input.convert(task, |task| variables.text(task.trim()))?)
        }
        (Some(_), _) => return Err(fault("has no `task`")),
        (None, Some(_)) => return Err(fault("has a task and no `member`")),
        (None, None) if file.gates.is_some() || file.checkpoint.is_some() => {
            (Actor::Nobody, String::new())
        }
        (None, None) => {
            return Err(fault("does nothing").hint("give it a `member` and a `task`, or `gates`"));
        }
    };
    let is_review = file.review || file.on_reject.is_some();
    let checkpoint =
        file.checkpoint.as_ref().map(|when| input.convert(when, checkpoint)).transpose()?;
    let on_verdict = matches!(checkpoint, Some(Checkpoint::OnConcerns | Checkpoint::OnFail));
    if !is_review
        && (on_verdict
            || file.max_cycles.is_some()
            || file.strict.is_some()
            || file.on_exhaust.is_some())
    {
        return Err(fault("has a review's settings and is no review")
            .hint("add `review: true` or `on_reject`"));
    }
    if is_review && actor == Actor::Nobody {
        return Err(fault("is a review and has no `member`"));
    }
    if file.max_cost.is_some_and(|cost| !cost.is_finite() || cost <= 0.0) {
        return Err(fault("needs a `max_cost` above zero"));
    }
    let defaults = Review::default();
    let review = Review {
        on_reject: input.each(&file.on_reject, str::parse)?,
        max_cycles: file.max_cycles.unwrap_or(defaults.max_cycles),
        strict: file.strict.unwrap_or(defaults.strict),
        exhausted: file.on_exhaust.unwrap_or(defaults.exhausted),
    };
    let read_only = file.read_only.unwrap_or(is_review);
    let gates = match &file.gates {
        Some(written @ Spanned { value: FileGates::One(value), .. }) => {
            vec![input.convert(written, |_| gate(value, variables))?]
        }
        Some(Spanned { value: FileGates::Many(gates), .. }) => gates
            .iter()
            .map(|written| input.convert(written, |value| gate(value, variables)))
            .collect::<Result<_>>()?,
        None if read_only || actor == Actor::Nobody => Vec::new(),
        None => vec![Gate::Project],
    };
    let probe = |command: &str| {
        Ok(Probe {
            label: variables.text(command)?,
            command: variables.command(command)?,
            on_error: OnProbeError::Continue,
        })
    };
    Ok(Step {
        needs: input.each(&file.needs, str::parse)?,
        acceptance: input.each(&file.acceptance, |criterion| variables.text(criterion))?,
        duty: if is_review { Duty::Review(review) } else { Duty::Work },
        access: if read_only { Access::ReadOnly } else { Access::Edit },
        probes: input.each(&file.before, probe)?,
        gates,
        attempts: file.attempts,
        on_failure: file.on_failure,
        checkpoint: checkpoint.unwrap_or_default(),
        tier: file.tier,
        models: input.each(&file.model, |model| variables.text(model))?,
        timeout: file.timeout,
        max_cost: file.max_cost,
        after_failure: file.after_failure,
        ..Step::new(id, actor, task)
    })
}

fn actor(input: &Input, member: &Spanned<String>) -> Result<Actor> {
    let team = input.team.clone()?;
    let found = input.convert(member, |name| team.agent(&input.variables.text(name)?));
    match (found, input.source.preset()) {
        (Ok(member), _) => Ok(Actor::Member(member.id.clone())),
        (Err(error), Some(preset)) => {
            Err(error.hint(format!("`squad preset apply {preset}` adds this pipeline's members")))
        }
        (Err(error), None) => Err(error),
    }
}

pub(super) fn checkpoint(value: &Value) -> Result<Checkpoint> {
    match scalar(value).unwrap_or_default().to_lowercase().as_str() {
        "true" | "yes" | "always" => Ok(Checkpoint::Always),
        "false" | "no" | "never" => Ok(Checkpoint::Never),
        "on-concerns" => Ok(Checkpoint::OnConcerns),
        "on-fail" => Ok(Checkpoint::OnFail),
        _ => Err(Error::new(format!(
            "`checkpoint` is true, false, on-concerns or on-fail, not {value}"
        ))),
    }
}

fn gate(value: &Value, variables: &Variables) -> Result<Gate> {
    if let Some(command) = scalar(value) {
        return variables.command(&command).map(Gate::Command);
    }
    let shapes =
        "a gate is a command, or one of `run`, `file`, `judge`, `veto` and `project: true`";
    let gate = FileGate::deserialize(value).map_err(|error| {
        Error::new(error).hint(shapes).hint("put quotes around a command that holds `: `")
    })?;
    let has_file_settings = gate.min_bytes.is_some() || gate.contains.is_some();
    match (gate.run, gate.file, gate.judge, gate.veto, gate.project, has_file_settings) {
        (Some(command), None, None, None, false, false) => {
            variables.command(&command).map(Gate::Command)
        }
        (None, Some(glob), None, None, false, _) => Ok(Gate::File {
            glob: variables.glob(&glob)?,
            min_bytes: gate.min_bytes.unwrap_or(0),
            contains: gate
                .contains
                .unwrap_or_default()
                .0
                .iter()
                .map(|text| variables.text(text))
                .collect::<Result<_>>()?,
        }),
        (None, None, Some(statement), None, false, false) => {
            variables.text(&statement).map(Gate::Prose)
        }
        (None, None, None, Some(statement), false, false) => {
            variables.text(&statement).map(Gate::Veto)
        }
        (None, None, None, None, true, false) => Ok(Gate::Project),
        _ => Err(Error::new(shapes).hint("`min_bytes` and `contains` go with `file`")),
    }
}

impl Input<'_> {
    /// Converts a value of the file, and puts its line and column on any error.
    fn convert<T, U>(
        &self,
        written: &Spanned<T>,
        convert: impl FnOnce(&T) -> Result<U>,
    ) -> Result<U> {
        convert(&written.value).map_err(|error| self.source.at(written.referenced, error))
    }

    fn each<U>(
        &self,
        written: &Option<Spanned<Names>>,
        convert: impl Fn(&str) -> Result<U>,
    ) -> Result<Vec<U>> {
        let convert_all = |names: &Names| names.0.iter().map(|name| convert(name)).collect();
        written.as_ref().map_or(Ok(Vec::new()), |written| self.convert(written, convert_all))
    }
}
