//! A scripted agent that calls no model, for tests and free rehearsals.
//!
//! A script maps a step's id, a member or `*` to what each turn does. The last turn repeats.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::{Access, Activity, Expects, Failure, Reply, Runtime, Turn, Usage};
use crate::clock::Span;
use crate::process::Cancel;
use crate::team::{RoleKind, Team, draft};
use crate::{Error, Result, files, text};

#[derive(Debug, Default)]
pub struct Mock {
    script: BTreeMap<String, Vec<Scene>>,
}

/// One turn. What it does comes in the order of these fields.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Scene {
    /// Files by path.
    write: BTreeMap<String, String>,
    tokens: u64,
    /// In US dollars.
    cost: f64,
    wait: Option<Span>,
    say: Option<String>,
    outcome: Outcome,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    #[default]
    Success,
    /// A verdict of FAIL where one is wanted, and otherwise a failed turn.
    Failure,
    Crash,
    /// Says nothing until it is stopped.
    Timeout,
    /// A provider's fault, which is retried.
    Retry,
    RateLimit,
}

impl Mock {
    pub const ID: &str = "mock";

    pub fn scripted(path: &Path) -> Result<Self> {
        let script = text::yaml(&files::read(path)?, path).map_err(|error| {
            error.hint("a script lists turns for a step, a member or `*`, as in `api: [{outcome: retry}, {say: Done}]`")
        })?;
        Ok(Self { script })
    }

    fn scene(&self, turn: &Turn<'_>) -> Scene {
        let run = turn.workspace.inside_run.as_ref();
        let step = run.map(|run| run.step.as_str());
        let member = run.and_then(|run| Some(run.member.as_ref()?.as_str()));
        // `--member backend` may mean a member of another id, and so may a script.
        let by_role = || {
            let team = Team::load(&turn.workspace.store).ok()?;
            let is_meant =
                |name: &str| team.member(name).is_ok_and(|one| Some(one.id.as_str()) == member);
            self.script.iter().find_map(|(name, scenes)| is_meant(name).then_some(scenes))
        };
        let by_id = [step, member].into_iter().find_map(|name| self.script.get(name?));
        let scenes = by_id.or_else(by_role).or(self.script.get("*"));
        let scene =
            scenes.and_then(|scenes| scenes.get(turn.turns_before as usize).or(scenes.last()));
        scene.cloned().unwrap_or_default()
    }
}

impl Runtime for Mock {
    fn id(&self) -> &str {
        Self::ID
    }

    fn take_turn(
        &self,
        turn: &Turn<'_>,
        report: &mut dyn FnMut(Activity),
    ) -> Result<Reply, Failure> {
        let scene = self.scene(turn);
        for (path, content) in &scene.write {
            let action = format!("write {path}");
            if turn.access == Access::ReadOnly {
                report(Activity::Refused { action, write: true });
            } else {
                files::write(&turn.path(path.as_ref())?, content)?;
                report(Activity::Did(action));
            }
        }
        report(Activity::Spent(Usage {
            output_tokens: scene.tokens,
            known_cost: scene.cost,
            ..Usage::default()
        }));
        if !turn.cancel.sleep(scene.wait.map(|wait| wait.0).unwrap_or_default()) {
            return Err(Failure::Cancelled);
        }
        let scripted = |what: &str| format!("the mock {what}, as scripted");
        let text = match (scene.outcome, scene.say) {
            (Outcome::Success, Some(text)) => text,
            (Outcome::Success, None) => stock_reply(turn)?,
            (Outcome::Failure, say) if turn.expects == Expects::Verdict => {
                format!("{}\n\nVERDICT: FAIL", say.unwrap_or_else(|| scripted("rejects this")))
            }
            (Outcome::Failure, say) => {
                return Err(Error::new(say.unwrap_or_else(|| scripted("failed"))).into());
            }
            (Outcome::Crash, _) => return Err(Error::new(scripted("crashed")).into()),
            (Outcome::Retry, _) => return Err(Failure::Provider(scripted("lost its connection"))),
            (Outcome::RateLimit, _) => {
                return Err(Failure::RateLimited {
                    message: scripted("is over its limit"),
                    retry_after: None,
                });
            }
            (Outcome::Timeout, _) => {
                while turn.cancel.sleep(Cancel::POLL) {}
                return Err(Failure::Cancelled);
            }
        };
        report(Activity::Said(text.clone()));
        Ok(Reply { text, conversation: None })
    }
}

/// The least that carries a plan on.
fn stock_reply(turn: &Turn<'_>) -> Result<String> {
    const NOTE: &str =
        "This is the mock runtime: no model was asked, and no work was done or judged.";
    Ok(match turn.expects {
        Expects::Anything if turn.prompt.contains(draft::ROLE) => {
            let team = "members: [{role: lead}, {role: fullstack}, {role: tester}]";
            format!("{NOTE}\n\n{}", text::fenced("yaml", team))
        }
        Expects::Anything => NOTE.to_owned(),
        Expects::Verdict => format!("{NOTE}\n\nVERDICT: PASS"),
        Expects::Plan => {
            let team = Team::load(&turn.workspace.store)?;
            let worker = team.agents().find(|member| member.role_kind != RoleKind::Lead);
            let member = worker.map_or_else(|| team.lead(), Ok)?;
            let step = json!({
                "id": "rehearse", "member": member.id, "task": "Rehearse the goal.",
                "needs": [], "acceptance": ["The rehearsal reaches its end."],
            });
            format!("{NOTE}\n\n{}", text::fenced("json", &json!({"steps": [step]}).to_string()))
        }
    })
}
