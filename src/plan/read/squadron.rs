//! The portable steps of Squadron's pipelines. Those that need Context Forge are refused by name.

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::{Location, Spanned};

use super::template::Variables;
use super::{Draft, Input, Names, native, scalar};
use crate::plan::{Access, Actor, Duty, Exhausted, MAX_STEPS, Review, Step};
use crate::team::RoleKind;
use crate::{Error, Result, StepId};

pub(super) const KINDS: [&str; 11] = [
    "dispatch",
    "review",
    "loop",
    "fan_out",
    "summary",
    "compact",
    "devlog",
    "design",
    "tasks",
    "implement",
    "each",
];

/// What each of Squadron's built-in review templates looks at.
const REVIEWS: [(&str, &str); 4] = [
    ("code", "the code changes, for correctness, error handling, security and tests"),
    ("arch", "the architecture document, for gaps, contradictions and unstated assumptions"),
    ("slice", "the slice design, against the architecture that it belongs to"),
    ("tasks", "the task list, against the design that it must cover"),
];

#[derive(Deserialize)]
struct File {
    model: Option<String>,
    steps: Vec<Spanned<Value>>,
}

struct Reader<'a> {
    input: &'a Input<'a>,
    variables: Variables,
    model: Option<String>,
    draft: Draft,
    /// The steps that the next one follows.
    last: Vec<StepId>,
    place: Location,
}

pub(super) fn read(input: &Input) -> Result<Draft> {
    let file: File = input.source.parse()?;
    let draft = Draft { lockout: Some(false), ..Draft::default() };
    let mut reader = Reader {
        input,
        variables: input.variables.clone(),
        model: file.model,
        draft,
        last: Vec::new(),
        place: Location::UNKNOWN,
    };
    for step in &file.steps {
        reader.place = step.referenced;
        reader.step(&step.value).map_err(|error| input.source.at(step.referenced, error))?;
    }
    reader.draft.notes.sort();
    reader.draft.notes.dedup();
    Ok(reader.draft)
}

impl Reader<'_> {
    fn step(&mut self, step: &Value) -> Result<()> {
        let only_key =
            step.as_object().filter(|map| map.len() == 1).and_then(|map| map.iter().next());
        let (kind, settings) = only_key.ok_or_else(|| {
            Error::new("a Squadron step is a map with one key, such as `dispatch`")
        })?;
        match kind.as_str() {
            "dispatch" => {
                let prompt = self
                    .text(settings, "prompt")?
                    .ok_or_else(|| Error::new("`dispatch` needs a `prompt`"))?;
                self.add(kind, settings, RoleKind::Fullstack, prompt).map(drop)
            }
            "review" => self.review(settings),
            "loop" => self.repeat(settings),
            "fan_out" => self.fan_out(settings),
            "summary" if settings["restore"] == true => {
                self.leave_out("`summary: restore`: a step is given the reply before it")
            }
            "summary" => {
                self.draft.notes.push(
                    "a `summary` goes to the next step and the run's log, whatever `emit` says"
                        .to_owned(),
                );
                let task = "Summarise the work so far for whoever continues it: facts, decisions and open points.";
                self.add(kind, settings, RoleKind::Lead, task.to_owned())
                    .map(|step| step.access = Access::ReadOnly)
            }
            "compact" => self.leave_out("`compact`: every step starts with a fresh context"),
            "devlog" => self.leave_out("`devlog`: every run writes a log"),
            "design" | "tasks" | "implement" | "each" => Err(Error::new(format!(
                "the `{kind}` step needs Context Forge, which squad does not run"
            ))
            .hint("write it as a `dispatch` with a prompt, and a `review`")),
            _ => {
                Err(Error::new(format!("there is no Squadron step `{kind}`")).suggest(kind, KINDS))
            }
        }
    }

    fn leave_out(&mut self, why: &str) -> Result<()> {
        self.draft.notes.push(format!("left out {why}"));
        Ok(())
    }

    fn text(&self, settings: &Value, key: &str) -> Result<Option<String>> {
        scalar(&settings[key]).map(|text| self.variables.squadron(&text)).transpose()
    }

    fn add(
        &mut self,
        kind: &str,
        settings: &Value,
        role: RoleKind,
        task: String,
    ) -> Result<&mut Step> {
        let count = self.draft.steps.len();
        if count == MAX_STEPS {
            return Err(Error::new(format!("a pipeline has at most {MAX_STEPS} steps")));
        }
        let model = scalar(&settings["model"]).or(self.model.clone());
        let model = model.map(|model| self.variables.squadron(&model)).transpose()?;
        if let Some(pool) = model.as_ref().filter(|model| model.starts_with("pool:")) {
            return Err(Error::new(format!("the model pool `{pool}` is Squadron's own"))
                .hint("name one model"));
        }
        let actor = match self.input.team.as_ref().ok().and_then(|team| team.for_role(role)) {
            Some(member) => Actor::Member(member.id.clone()),
            None => Actor::Guest {
                name: kind.to_owned(),
                prompt: "You do one step of a pipeline.".to_owned(),
            },
        };
        let id = StepId::slug(&format!("{kind}-{}", count + 1));
        let step = Step {
            needs: std::mem::replace(&mut self.last, vec![id.clone()]),
            models: model.into_iter().collect(),
            why: format!("a Squadron `{kind}` step goes to the team's {} role", role.as_str()),
            checkpoint: settings
                .get("checkpoint")
                .map(native::checkpoint)
                .transpose()?
                .unwrap_or_default(),
            ..Step::new(id, actor, task)
        };
        self.draft.steps.push((step, self.place));
        Ok(&mut self.draft.steps[count].0)
    }

    fn review(&mut self, settings: &Value) -> Result<()> {
        let template = self
            .text(settings, "template")?
            .ok_or_else(|| Error::new("`review` needs a `template`"))?;
        let (_, subject) = REVIEWS.iter().find(|(name, _)| *name == template).ok_or_else(|| {
            Error::new(format!("the review template `{template}` cannot run within a pipeline"))
                .hint("use code, arch, slice or tasks here, or run it with `squad review`")
        })?;
        let slice = Some(self.variables.get("slice")).filter(|slice| !slice.is_empty());
        let slice = slice.map(|slice| format!("\nSlice: {slice}")).unwrap_or_default();
        let task = format!("Review {subject}.\n\nGoal: {}{slice}", self.variables.get("goal"));
        let step = self.add("review", settings, RoleKind::Reviewer, task)?;
        step.access = Access::ReadOnly;
        // In Squadron a verdict stops nothing by itself: a checkpoint or a loop acts on it.
        step.duty = Duty::Review(Review { exhausted: Exhausted::Continue, ..Review::default() });
        Ok(())
    }

    fn repeat(&mut self, settings: &Value) -> Result<()> {
        let first = self.draft.steps.len();
        let inner =
            settings["steps"].as_array().ok_or_else(|| Error::new("`loop` needs `steps`"))?;
        inner.iter().try_for_each(|step| self.step(step))?;
        let max = self.text(settings, "max")?.and_then(|max| max.parse::<u32>().ok());
        let max = max.ok_or_else(|| Error::new("`loop` needs a number as `max`"))?;
        let exhausted = match self.text(settings, "on_exhaust")?.as_deref() {
            None | Some("fail") => Exhausted::Fail,
            Some("checkpoint") => Exhausted::Checkpoint,
            Some("skip") => Exhausted::Continue,
            Some(other) => {
                return Err(Error::new(format!(
                    "`on_exhaust` is fail, checkpoint or skip, not `{other}`"
                )));
            }
        };
        let until = self.text(settings, "until")?;
        let body = &mut self.draft.steps[first..];
        let strict = match until.as_deref() {
            Some("review.pass") => true,
            Some("review.concerns_or_better") => false,
            Some("action.success") => {
                body.iter_mut().for_each(|(step, _)| step.attempts = Some(max));
                return Ok(());
            }
            _ => {
                return Err(Error::new(
                    "`loop` needs `until`: review.pass, review.concerns_or_better or action.success",
                ));
            }
        };
        let Some(((review, _), work)) =
            body.split_last_mut().filter(|((last, _), _)| last.review().is_some())
        else {
            return Err(Error::new("a `loop` that waits for a review must end with that `review`"));
        };
        let entry = work.first().map(|(step, _)| &step.needs);
        let on_reject = work
            .iter()
            .filter(|(step, _)| Some(&step.needs) == entry)
            .map(|(step, _)| step.id.clone());
        review.duty = Duty::Review(Review {
            on_reject: on_reject.collect(),
            max_cycles: max,
            strict,
            exhausted,
        });
        Ok(())
    }

    fn fan_out(&mut self, settings: &Value) -> Result<()> {
        if let Some(other) = self.text(settings, "fan_in")?.filter(|fan_in| fan_in != "collect") {
            return Err(
                Error::new(format!("`fan_in: {other}` is not supported")).hint("use `collect`")
            );
        }
        let models = Names::try_from(settings["models"].clone()).unwrap_or_default().0;
        if models.is_empty()
            || settings["inner"].get("fan_out").is_some()
            || settings["inner"].get("loop").is_some()
        {
            return Err(Error::new(
                "`fan_out` needs `models`, and one `dispatch` or `review` as `inner`",
            ));
        }
        let (before, default_model) = (self.last.clone(), self.model.take());
        let mut ends = Vec::new();
        for (index, model) in models.into_iter().enumerate() {
            self.variables.set("_fan_out_branch_index", &index.to_string());
            (self.last, self.model) = (before.clone(), Some(model));
            self.step(&settings["inner"])?;
            ends.append(&mut self.last);
        }
        (self.last, self.model) = (ends, default_model);
        Ok(())
    }
}
