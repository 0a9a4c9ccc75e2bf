//! AI Squad's `pipeline.yaml`, with its step files and its agents' `AGENTS.md`.
//!
//! Steps run in the order listed. A step's gates are prose in English or Portuguese: those that
//! only ask for a file are checked in code, and the rest go to a judge.

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::{Draft, Input, Names};
use crate::plan::{Access, Actor, Checkpoint, Duty, Exhausted, Gate, Review, Step, Tier};
use crate::team::markdown::{self, Document, has_word, words};
use crate::{Error, Result, StepId, text};

/// The words of a gate that says no more than "this file exists and is this large".
const ONLY_A_FILE: &str = "file arquivo o the exists exist existe and e has is tem com with more mais than de over \
    at least pelo menos bytes";

#[derive(Deserialize)]
struct File {
    pipeline: Option<Box<File>>,
    #[serde(default)]
    steps: Vec<Spanned<FileStep>>,
}

#[derive(Deserialize)]
struct FileStep {
    id: String,
    name: Option<String>,
    file: Option<String>,
    #[serde(default)]
    agent: Names,
    #[serde(default)]
    agents: Names,
    #[serde(default, rename = "type")]
    kind: Kind,
    model_tier: Option<Tier>,
    on_reject: Option<String>,
    max_review_cycles: Option<u32>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    Agent,
    Checkpoint,
}

pub(super) fn read(input: &Input) -> Result<Draft> {
    let file: File = input.source.parse()?;
    let written = file.pipeline.map_or(file.steps, |inner| inner.steps);
    // Its rejections go back to the agents who did the work.
    let mut draft = Draft { lockout: Some(false), ..Draft::default() };
    for step in &written {
        let needs = draft.steps.last().map(|(last, _)| last.id.clone());
        let steps = steps(input, &step.value, &written, needs, &mut draft.notes);
        let steps = steps.map_err(|error| input.source.at(step.referenced, error))?;
        draft.steps.extend(steps.into_iter().map(|made| (made, step.referenced)));
    }
    draft.notes.dedup();
    Ok(draft)
}

impl FileStep {
    fn agents(&self) -> &[String] {
        if self.agents.0.is_empty() { &self.agent.0 } else { &self.agents.0 }
    }

    /// The ids of the steps that do the work: this one's, or one for each of several agents.
    fn parts(&self) -> Vec<StepId> {
        match self.agents() {
            [] | [_] => vec![StepId::slug(&self.id)],
            agents => {
                agents.iter().map(|agent| StepId::slug(&format!("{}-{agent}", self.id))).collect()
            }
        }
    }
}

/// One step, or for several agents a step each and a last one that answers for the whole.
fn steps(
    input: &Input,
    step: &FileStep,
    all: &[Spanned<FileStep>],
    needs: Option<StepId>,
    notes: &mut Vec<String>,
) -> Result<Vec<Step>> {
    let slug = input.variables.get("slug");
    let body = instructions(input, step)?.replace("<slug>", slug);
    let task = format!("{}\n\n## Request\n\n{}", body.trim(), input.variables.get("goal"));
    let actors = step
        .agents()
        .iter()
        .map(|agent| actor(input, agent, slug, notes))
        .collect::<Result<Vec<_>>>()?;
    let base = |id, actor, task: String| Step {
        needs: needs.iter().cloned().collect(),
        tier: step.model_tier,
        ..Step::new(id, actor, task)
    };
    let mut whole = base(
        StepId::slug(&step.id),
        actors.first().cloned().unwrap_or(Actor::Nobody),
        task.clone(),
    );
    whole.gates = gates(&Document::parse(&body));
    if step.kind == Kind::Checkpoint {
        whole.checkpoint = Checkpoint::Always;
    } else if actors.is_empty() {
        return Err(Error::new(format!("step `{}` has no `agent`", step.id)));
    }
    if let Some(target) = &step.on_reject {
        let found = all.iter().find(|other| other.value.id == *target);
        whole.duty = Duty::Review(Review {
            on_reject: found
                .map_or_else(|| vec![StepId::slug(target)], |target| target.value.parts()),
            max_cycles: step.max_review_cycles.unwrap_or(3),
            exhausted: Exhausted::Checkpoint,
            ..Review::default()
        });
        whole.access = Access::ReadOnly;
        // The engine reads the verdict itself, and fails a review that has none.
        whole.gates.retain(|gate| {
            !has_word(&gate.to_string(), "veredicto verdict aprovado rejeitado approved rejected")
        });
    }
    if actors.len() < 2 {
        return Ok(vec![whole]);
    }
    let together = step.agents().join(", ");
    let part = |(id, actor): (StepId, Actor)| {
        let task = format!(
            "{together} work on this step side by side. Do only the part that belongs to {actor}.\n\n{task}"
        );
        Step { access: whole.access, ..base(id, actor, task) }
    };
    let mut steps: Vec<Step> = step.parts().into_iter().zip(actors).map(part).collect();
    whole.needs = step.parts();
    whole.task = format!(
        "{together} have each done their part of this step. Check that the parts fit, and finish only what is missing.\n\n{task}"
    );
    steps.push(whole);
    Ok(steps)
}

fn instructions(input: &Input, step: &FileStep) -> Result<String> {
    let Some(file) = &step.file else {
        return Ok(format!("# {}", step.name.as_ref().unwrap_or(&step.id)));
    };
    let text = input.source.sibling(file)?.ok_or_else(|| {
        Error::new(format!("the step file {file} does not exist"))
            .hint("its path is taken from the pipeline's folder")
    })?;
    Ok(text::front_matter(&text).1.to_owned())
}

/// The team's member of that name, or else a guest with the preset's own instructions.
fn actor(input: &Input, name: &str, slug: &str, notes: &mut Vec<String>) -> Result<Actor> {
    let id: crate::MemberId = name.parse()?;
    if let Some(member) = input
        .team
        .as_ref()
        .ok()
        .and_then(|team| team.named(name))
        .filter(|member| member.takes_work())
    {
        return Ok(Actor::Member(member.id.clone()));
    }
    let prompt = match input.source.sibling(&format!("../agents/{name}/AGENTS.md")) {
        Ok(Some(prompt)) => prompt.replace("<slug>", slug),
        _ => {
            notes.push(format!(
                "`{id}` is not on the team and has no AGENTS.md, so it gets only its step's text"
            ));
            format!("You are the `{id}` agent of this pipeline.")
        }
    };
    Ok(Actor::Guest { name: id.to_string(), prompt })
}

fn gates(step: &Document) -> Vec<Gate> {
    let items = |title| {
        step.section(title).map(|section| markdown::list_items(section.body)).unwrap_or_default()
    };
    let outputs = items("Expected Outputs");
    let mut gates = Vec::new();
    for item in items("Quality Gate") {
        let file = file_gate(&item, &outputs);
        let is_settled = file.as_ref().is_some_and(|(_, says_more)| !says_more);
        gates.extend(file.map(|(gate, _)| gate));
        gates.extend((!is_settled).then_some(Gate::Prose(item)));
    }
    gates.extend(items("Veto Conditions").into_iter().map(Gate::Veto));
    gates
}

/// The file check in "report.md exists and has more than 50 bytes", and whether the item asks for more.
fn file_gate(item: &str, outputs: &[String]) -> Option<(Gate, bool)> {
    let name = file_name_in(item)?;
    let rest = words(&item.replace(name, ""));
    if !has_word(&rest, "exists exist existe") || has_word(&rest, "not no não nao nenhum if se") {
        return None;
    }
    let rest: Vec<&str> = rest.split(' ').collect();
    let size = rest
        .windows(2)
        .find(|pair| pair[1] == "bytes")
        .and_then(|pair| pair[0].parse::<u64>().ok());
    let min_bytes = size.map_or(0, |size| {
        size.saturating_add(u64::from(!rest.iter().any(|word| has_word(word, "least menos"))))
    });
    let says_more = rest
        .iter()
        .any(|word| !has_word(word, ONLY_A_FILE) && word.parse().ok() != size.or(Some(0)));
    let listed = outputs
        .iter()
        .filter_map(|output| file_name_in(output))
        .find(|path| path.ends_with(&format!("/{name}")));
    let path = listed.map_or_else(|| format!("**/{name}"), str::to_owned);
    Some((
        Gate::File { glob: any_for_placeholders(&path), min_bytes, contains: Vec::new() },
        says_more,
    ))
}

fn file_name_in(item: &str) -> Option<&str> {
    let mut tokens = item
        .split_whitespace()
        .map(|token| token.trim_matches(['`', '"', '\'', ',', '(', ')']).trim_end_matches('.'));
    tokens.find(|token| {
        token.rsplit_once('.').is_some_and(|(stem, extension)| {
            !stem.is_empty()
                && (2..=5).contains(&extension.len())
                && extension.chars().all(|c| c.is_ascii_alphabetic())
        })
    })
}

/// `reports/<asset>/a.md` as `reports/*/a.md`.
fn any_for_placeholders(path: &str) -> String {
    let mut parts = path.split('<');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |glob, part| {
        format!("{glob}*{}", part.split_once('>').map_or(part, |(_, after)| after))
    })
}
