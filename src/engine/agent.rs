//! Gets one reply from an agent, through time-outs, stalls and a provider's faults.
//!
//! None of the retries here count as an attempt at the step: they are not the member's doing.

use std::path::PathBuf;
use std::time::Duration;

use super::EventKind;
use super::session::Session;
use super::shift::Halt;
use super::stall::Watch;
use crate::clock::Span;
use crate::plan::{Access, Actor, Duty, Gate, Step, Tier};
use crate::process::Cancel;
use crate::runtime::{
    self, Activity, Choice, Expects, Failure, Preferences, Reply, ToolServer, Turn, Usage, Wants,
};
use crate::team::Member;
use crate::{Result, Workspace, files, secrets, text};

const MAX_PROVIDER_RETRIES: u32 = 4;
const MAX_RESTARTS: u32 = 2;
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
/// A turn's lines past this many are not recorded, so that a chatty agent cannot fill the disk.
const MAX_RECORDED_LINES: usize = 2_000;

/// The runtimes and models to try for a step, best first.
pub(super) fn choices(
    ws: &Workspace,
    preferences: &Preferences,
    step: &Step,
    member: Option<&Member>,
) -> Result<Vec<Choice>> {
    runtime::choose(ws, preferences, &Wants { member, tier: step.tier, models: &step.models })
}

pub(super) struct Agent<'a> {
    session: &'a Session<'a>,
    step: &'a Step,
    view: &'a Workspace,
    cancel: &'a Cancel,
    prompt: String,
    access: Access,
    expects: Expects,
    choices: Vec<Choice>,
    /// The place in `choices` of the one to use next.
    current: usize,
    /// With `choices[current]`.
    conversation: Option<String>,
    last_reply: String,
    refused_write: Option<String>,
    spent: Usage,
}

/// Why we cut a turn short.
enum Cut {
    Stalled,
    TimedOut,
    OverBudget(f64),
}

impl<'a> Agent<'a> {
    pub fn for_step(
        session: &'a Session<'a>,
        step: &'a Step,
        actor: &Actor,
        view: &'a Workspace,
        prompt: String,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let member = session.member(actor.member())?;
        Ok(Self {
            choices: choices(&session.ws, &session.origin.options.agent, step, member)?,
            access: step.access,
            expects: match step.duty {
                Duty::Work => Expects::Anything,
                Duty::Review(_) => Expects::Verdict,
                Duty::Plan => Expects::Plan,
            },
            current: 0,
            conversation: None,
            last_reply: String::new(),
            refused_write: None,
            spent: Usage::default(),
            session,
            step,
            view,
            cancel,
            prompt,
        })
    }

    /// A fresh, read-only agent that gives a verdict on the step.
    pub fn judge(
        session: &'a Session<'a>,
        step: &'a Step,
        view: &'a Workspace,
        prompt: String,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let quick = Step { tier: Some(Tier::Fast), ..step.clone() };
        let mut choices = choices(&session.ws, &session.origin.options.agent, &quick, None)?;
        choices
            .iter_mut()
            .for_each(|choice| choice.why = format!("to judge the gates; {}", choice.why));
        let agent = Self::for_step(session, step, &Actor::Nobody, view, prompt, cancel)?;
        Ok(Self { access: Access::ReadOnly, expects: Expects::Verdict, choices, ..agent })
    }

    /// A write that the last turn was not allowed to make.
    pub fn refused_write(&self) -> Option<&str> {
        self.refused_write.as_deref()
    }

    /// Whether the replies are a script's, which makes no files.
    pub fn is_rehearsal(session: &Session<'_>, step: &Step) -> bool {
        session.state(|state| state.step(&step.id).is_some_and(|step| step.is_rehearsal()))
    }

    pub fn take_turn(&mut self, attempt: u32, feedback: Option<&str>) -> Result<String, Halt> {
        let (mut retries, mut restarts) = (0, 0);
        loop {
            let (outcome, cut) = self.try_once(attempt, feedback)?;
            let failure = match outcome {
                Ok(reply) => {
                    self.conversation = reply.conversation;
                    self.last_reply = text::abridge(&reply.text, Reply::MAX_BYTES).into_owned();
                    return Ok(self.last_reply.clone());
                }
                Err(_) if self.cancel.is_cancelled() => return Err(Halt::Stopped),
                Err(failure) => failure,
            };
            self.conversation = None;
            let has_fallback = self.current + 1 < self.choices.len();
            let note = match (cut, &failure) {
                (Some(Cut::TimedOut), _) => {
                    return Err(Halt::Failed(format!(
                        "it timed out after {}",
                        Span(self.timeout())
                    )));
                }
                (Some(Cut::OverBudget(cap)), _) => {
                    return Err(Halt::Failed(format!("it passed its cap of ${cap}")));
                }
                (Some(Cut::Stalled), _) => {
                    restarts += 1;
                    let stalled = format!(
                        "the agent was silent for {}",
                        Span(self.session.settings.stall_after)
                    );
                    if restarts > MAX_RESTARTS {
                        return Err(Halt::Failed(format!("{stalled}, {restarts} times")));
                    }
                    format!("{stalled}, so it is restarted")
                }
                (None, Failure::RateLimited { .. }) if has_fallback => {
                    self.current += 1;
                    format!("{failure}; trying the next model")
                }
                (None, Failure::Unavailable(_)) if has_fallback => {
                    self.choices.remove(self.current);
                    format!("{failure}; trying the next model")
                }
                (None, Failure::RateLimited { .. } | Failure::Provider(_))
                    if retries < MAX_PROVIDER_RETRIES =>
                {
                    self.back_off(&failure, retries)?;
                    retries += 1;
                    continue;
                }
                (None, _) => return Err(Halt::Failed(failure.to_string())),
            };
            self.session.did(&self.step.id, note)?;
        }
    }

    fn back_off(&mut self, failure: &Failure, retries: u32) -> Result<(), Halt> {
        let mut pause = self.session.settings.retry_pause * 2u32.pow(retries);
        if let Failure::RateLimited { retry_after, .. } = failure {
            pause = pause.max(retry_after.unwrap_or_default());
            self.current = 0;
        }
        if pause > LONGEST_PAUSE.max(self.session.settings.retry_pause * 2u32.pow(retries)) {
            return Err(Halt::Failed(format!("{failure}; it asks for a pause of {}", Span(pause))));
        }
        self.session.did(&self.step.id, format!("retrying in {}, as {failure}", Span(pause)))?;
        if self.cancel.sleep(pause) { Ok(()) } else { Err(Halt::Stopped) }
    }

    fn timeout(&self) -> Duration {
        let flag = self.session.origin.options.timeout;
        flag.or(self.step.timeout).map_or(self.session.settings.timeout, |span| span.0)
    }

    /// An agent that keeps its conversation needs only the feedback.
    fn prompt(&self, feedback: Option<&str>) -> String {
        match (feedback, &self.conversation) {
            (None, _) => self.prompt.clone(),
            (Some(feedback), Some(_)) => feedback.to_owned(),
            (Some(feedback), None) => format!(
                "{}\n\n## Your last try\n\nIts changes are in your working folder. You replied:\n\n{}\n\n{feedback}\n",
                self.prompt.trim_end(),
                text::fenced("text", &text::abridge(&self.last_reply, 8_000)),
            ),
        }
    }

    fn try_once(
        &mut self,
        attempt: u32,
        feedback: Option<&str>,
    ) -> Result<(Result<Reply, Failure>, Option<Cut>)> {
        let Self { session, step, view, .. } = *self;
        let Choice { runtime, model, why } = self.choices[self.current].clone();
        let turns_before = session.state(|state| state.step(&step.id).map_or(0, |step| step.turns));
        let (id, name) = (step.id.clone(), runtime.id().to_owned());
        session.record(EventKind::TurnStarted {
            step: id,
            attempt,
            runtime: name,
            model: model.clone(),
            why,
        })?;

        let cancel = self.cancel.with_timeout(self.timeout());
        let watch = Watch::new(&cancel);
        let ask = session.driver.ask.map(|ask| {
            |question: &str| watch.while_paused(|| ask(&format!("{}: {question}", step.id)))
        });
        let (prompt, conversation) = (self.prompt(feedback), self.conversation.clone());
        let turn = Turn {
            prompt: &secrets::redact(&prompt),
            workspace: view,
            scratch: &self.scratch()?,
            access: self.access,
            expects: self.expects,
            model: model.as_deref(),
            conversation: conversation.as_deref(),
            turns_before,
            commands: &gate_commands(step, &session.settings.gates),
            tools: &tool_server(view)?,
            max_iterations: step.max_iterations,
            ask: ask.as_ref().map(|ask| ask as _),
            cancel: &cancel,
        };
        self.refused_write = None;
        let (mut lines, mut reported_usage, mut unrecorded) = (0, false, Ok(()));
        let patience = runtime.reports_progress().then_some(session.settings.stall_after);
        let (outcome, stalled) = watch.during(patience, || {
            runtime.take_turn(&turn, &mut |activity| {
                watch.sign_of_life();
                reported_usage |= matches!(activity, Activity::Spent(_));
                if let Err(error) = self.note(activity, &mut lines) {
                    unrecorded = Err(error);
                }
                if unrecorded.is_err() || self.passed_cap().is_some() {
                    cancel.cancel();
                }
            })
        });
        unrecorded?;
        if !reported_usage && outcome.is_ok() {
            self.note(Activity::Spent(Usage { unpriced: true, ..Usage::default() }), &mut lines)?;
        }
        let cut = (self.passed_cap().map(Cut::OverBudget))
            .or(cancel.timed_out().then_some(Cut::TimedOut))
            .or(stalled.then_some(Cut::Stalled));
        Ok((outcome, cut))
    }

    fn passed_cap(&self) -> Option<f64> {
        self.step.max_cost.filter(|&cap| self.spent.known_cost > cap)
    }

    fn note(&mut self, activity: Activity, lines: &mut usize) -> Result<()> {
        let step = self.step.id.clone();
        let brief = |text: &str| text::clip(&secrets::redact(text), 2_000).into_owned();
        let event = match activity {
            Activity::Alive => return Ok(()),
            Activity::Spent(usage) => {
                let has_cap = self.session.settings.max_cost.or(self.step.max_cost).is_some();
                if has_cap && usage.unpriced && !self.spent.unpriced {
                    let text = "an agent's price is unknown, so no cost cap counts its work";
                    self.session.warn(None, text)?;
                }
                self.spent += usage;
                return self.session.record(EventKind::Spent { step, usage });
            }
            Activity::Said(text) if *lines >= MAX_RECORDED_LINES || text.trim().is_empty() => {
                return Ok(());
            }
            Activity::Said(text) => EventKind::Said { step, text: brief(&text) },
            Activity::Did(action) | Activity::Notice(action) => {
                EventKind::Did { step, action: brief(&action) }
            }
            Activity::Refused { action, write } => {
                self.refused_write = self.refused_write.take().or(write.then(|| brief(&action)));
                EventKind::Did { step, action: format!("not allowed: {}", brief(&action)) }
            }
        };
        *lines += 1;
        if *lines > MAX_RECORDED_LINES { Ok(()) } else { self.session.record(event) }
    }

    fn scratch(&self) -> Result<PathBuf> {
        let folder = self.session.origin.desks.join("scratch").join(self.step.id.as_str());
        files::create_dir(&folder).map(|()| folder)
    }
}

/// The shell commands among a step's gates.
pub(super) fn gate_commands(step: &Step, project: &[String]) -> Vec<String> {
    let commands = step.gates.iter().flat_map(|gate| match gate {
        Gate::Project => project,
        Gate::Command(command) => std::slice::from_ref(command),
        Gate::File { .. } | Gate::Prose(_) | Gate::Veto(_) => &[],
    });
    commands.cloned().collect()
}

fn tool_server(view: &Workspace) -> Result<ToolServer> {
    let is_needed = |name: &str| {
        name.starts_with("SQUAD_RUN")
            || ["SQUAD_STEP", "SQUAD_MEMBER", "HOME", "PATH", "XDG_CONFIG_HOME"].contains(&name)
    };
    let env = view.env.iter().filter(|(name, _)| is_needed(name));
    Ok(ToolServer {
        program: view.env.squad_program()?,
        args: vec!["-C".into(), view.cwd.to_string_lossy().into_owned(), "mcp".into()],
        env: env.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
    })
}
