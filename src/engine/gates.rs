//! The commands and checks around an agent's turns: `setup` and probes before, gates after.

use std::path::{Path, PathBuf};

use super::agent::Agent;
use super::desk::Desk;
use super::session::Session;
use super::shift::{Fault, Halt};
use super::{EventKind, GateResult, Verdict, prompt, verdict};
use crate::clock::Span;
use crate::config::keys;
use crate::plan::{Gate, OnProbeError, Step};
use crate::process::{self, Cancel, Exit, Job, Sandbox};
use crate::sync::lock;
use crate::{Error, Result, Workspace, files, secrets, text};

/// How much of a command's output an agent is shown.
const OUTPUT_BYTES: usize = 8_192;

#[derive(Clone, Copy)]
pub(super) struct Gates<'a> {
    pub session: &'a Session<'a>,
    pub step: &'a Step,
    pub view: &'a Workspace,
    pub cancel: &'a Cancel,
}

/// How a check went.
struct Checked {
    /// Completes "it …". `None` if it passed.
    failure: Option<String>,
    output: String,
    trouble: Option<Trouble>,
}

/// How a command failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trouble {
    Failed,
    CannotStart,
    /// This says nothing about the code.
    TimedOut,
}

impl Checked {
    fn new(failure: Option<String>, output: impl Into<String>) -> Self {
        Self { trouble: failure.as_ref().map(|_| Trouble::Failed), failure, output: output.into() }
    }
}

impl Gates<'_> {
    pub fn set_up(&self, desk: &mut Desk) -> Result<(), Halt> {
        let Some(setup) = self.session.settings.setup.as_ref().filter(|_| desk.needs_setup())
        else {
            return Ok(());
        };
        self.session.did(&self.step.id, format!("setup: {setup}"))?;
        let checked = self.shell(setup, desk.root())?;
        match checked.failure {
            None => Ok(desk.setup_done()?),
            Some(failure) => Err(Halt::Failed(format!(
                "the setup command `{setup}` {failure}\n{}\nhint: fix it with `squad config set setup`, and start a new run",
                text::abridge(checked.output.trim_end(), 1_500)
            ))),
        }
    }

    /// Runs the step's probes, and returns what they printed, for its prompt.
    pub fn probe(&self, desk: &Desk) -> Result<Vec<String>, Halt> {
        let mut findings = Vec::new();
        for probe in &self.step.probes {
            self.session.did(&self.step.id, format!("probe: {}", probe.command))?;
            let Checked { failure, output, .. } = self.shell(&probe.command, desk.root())?;
            let outcome =
                format!("`{}` {}", probe.command, failure.as_deref().unwrap_or("succeeded"));
            match (failure, probe.on_error) {
                (Some(_), OnProbeError::Skip) => return Err(Halt::Skipped(outcome)),
                (Some(_), OnProbeError::Stop) => return Err(Halt::Failed(outcome)),
                _ => findings.push(format!(
                    "### {}\n\n{outcome}:\n\n{}",
                    probe.label,
                    text::fenced("text", &output)
                )),
            }
        }
        if !findings.is_empty() {
            desk.restore(desk.start.as_str())?;
        }
        Ok(findings)
    }

    /// Checks the work in `tree`, cheapest gates first, and returns the first fault. Whatever the
    /// gates write is undone.
    pub fn check(&self, desk: &Desk, tree: &str, reply: &str) -> Result<Option<Fault>, Halt> {
        let (mut commands, mut statements) = (Vec::new(), Vec::new());
        for gate in &self.step.gates {
            match gate {
                Gate::Project => {
                    commands.extend(self.session.settings.gates.iter().map(|line| (line, true)))
                }
                Gate::Command(line) => commands.push((line, false)),
                Gate::Prose(_) | Gate::Veto(_) => statements.push(gate),
                Gate::File { glob, min_bytes, contains } => {
                    let found = find_file(&self.view.cwd, glob, *min_bytes, contains)?;
                    found.as_ref().map_or(Ok(()), |path| self.warn_if_ignored(desk, path))?;
                    let checked = Checked::new(found.err(), "");
                    if checked.failure.is_some() && Agent::is_rehearsal(self.session, self.step) {
                        self.session.warn(None, "file gates do not count in a rehearsal")?;
                    } else if let Some(fault) = self.record(&gate.to_string(), checked, false)? {
                        return Ok(Some(fault));
                    }
                }
            }
        }
        if commands.is_empty() && statements.is_empty() {
            return Ok(None);
        }
        let mut fault = None;
        for (line, is_projects) in commands {
            if fault.is_none() {
                fault = self.check_command(desk, line, is_projects)?;
            }
        }
        if fault.is_none() && !statements.is_empty() {
            fault = self.judge(desk, tree, &statements, reply)?;
        }
        desk.restore(tree)?;
        Ok(fault)
    }

    /// Such a file passes its gate, and then goes with the desk.
    fn warn_if_ignored(&self, desk: &Desk, file: &Path) -> Result<()> {
        let is_ignored =
            desk.repo().git(["check-ignore", "-q", "--"]).arg(self.view.cwd.join(file));
        // Git refuses the question for a file in a submodule, which is reported as such.
        if desk.is_in_place() || is_ignored.output()?.code != Some(0) {
            return Ok(());
        }
        let text = format!("Git ignores {}, so it is not on the branch", file.display());
        self.session.warn(Some(&self.step.id), text)
    }

    fn check_command(
        &self,
        desk: &Desk,
        line: &str,
        is_projects: bool,
    ) -> Result<Option<Fault>, Halt> {
        self.session.did(&self.step.id, format!("gate: {line}"))?;
        let checked = self.shell(line, desk.root())?;
        let may_be_old = is_projects && !self.session.origin.options.fix_failing_gates;
        let old_trouble = match checked.trouble {
            Some(trouble @ (Trouble::Failed | Trouble::CannotStart)) if may_be_old => {
                self.trouble_on_base(line)?.filter(|&on_base| on_base == trouble)
            }
            _ => None,
        };
        let failed_before = old_trouble == Some(Trouble::Failed);
        if failed_before {
            let text = format!(
                "`{line}` was failing before this run, so it was not counted (--fix-failing-gates counts it)"
            );
            self.session.warn(None, text)?;
        }
        match self.record(line, checked, failed_before)? {
            // The machine lacks a program, and no further attempt will change that.
            Some(fault) if old_trouble == Some(Trouble::CannotStart) => Err(Halt::Failed(format!(
                "{}\nhint: it cannot start on the base commit either; install what it needs, then run `squad resume`",
                fault.cause
            ))),
            fault => Ok(fault),
        }
    }

    fn trouble_on_base(&self, line: &str) -> Result<Option<Trouble>, Halt> {
        let Session { origin, repo, ws, .. } = self.session;
        // Held throughout: other steps want the same answer, and there is one desk for this.
        let mut known = lock(&self.session.trouble_on_base);
        if let Some(&trouble) = known.get(line) {
            return Ok(trouble);
        }
        self.session.did(&self.step.id, format!("trying `{line}` on the base commit"))?;
        let mut desk = Desk::create(repo, &ws.env, &origin.desks.join("base"), &origin.base)?;
        let view = self.session.view(desk.root(), &self.step.id, None)?;
        let on_base = Gates { view: &view, ..*self };
        on_base.set_up(&mut desk)?;
        let checked = on_base.shell(line, desk.root())?;
        Ok(*known.entry(line.to_owned()).or_insert(checked.trouble))
    }

    fn judge(
        &self,
        desk: &Desk,
        tree: &str,
        statements: &[&Gate],
        reply: &str,
    ) -> Result<Option<Fault>, Halt> {
        let diff = prompt::diff(self.session, desk.start.as_str(), tree)?;
        let prompt = prompt::for_judge(self.step, statements, reply, &diff);
        let reasons = Agent::judge(self.session, self.step, self.view, prompt, self.cancel)?
            .take_turn(1, None)?;
        let name = match statements {
            [only] => only.to_string(),
            many => format!("{} judged criteria", many.len()),
        };
        let failure = match verdict::parse(&reasons) {
            None => {
                return Err(Halt::Failed(format!(
                    "the judge gave no verdict on the gate `{name}`"
                )));
            }
            Some(verdict) => {
                (verdict == Verdict::Fail).then(|| "was judged not to hold".to_owned())
            }
        };
        Ok(self.record(
            &name,
            Checked::new(failure, text::abridge(&reasons, OUTPUT_BYTES)),
            false,
        )?)
    }

    fn record(
        &self,
        gate: &str,
        Checked { failure, output, .. }: Checked,
        failed_before: bool,
    ) -> Result<Option<Fault>> {
        let result = match failure {
            None => GateResult::Passed,
            Some(_) if failed_before => GateResult::FailedBefore,
            Some(_) => GateResult::Failed,
        };
        let fault = failure.filter(|_| !failed_before).map(|failure| Fault {
            cause: format!(
                "the gate `{gate}` {failure}\n{}",
                text::abridge(output.trim_end(), 1_500)
            )
            .trim_end()
            .to_owned(),
            feedback: format!(
                "The gate `{gate}` {failure}. Fix the cause, and do not weaken the check.\n\n{}",
                text::fenced("text", &output)
            ),
        });
        let output = if result == GateResult::Passed { String::new() } else { output };
        self.session.record(EventKind::GateChecked {
            step: self.step.id.clone(),
            gate: gate.to_owned(),
            result,
            output,
        })?;
        Ok(fault)
    }

    fn shell(&self, line: &str, worktree: &Path) -> Result<Checked, Halt> {
        let Workspace { env, cwd, .. } = self.view;
        let confined = self.session.origin.options.confine_commands;
        let writable = self.view.config.get(&keys::runtime::SANDBOX_WRITABLE)?;
        let sandbox = confined.then(|| Sandbox::around(worktree, env)).transpose()?;
        let sandbox = sandbox.map(|sandbox| sandbox.also_writing(writable));
        let job = if let Some(sandbox) = &sandbox {
            sandbox.shell(line, cwd)?
        } else {
            let mut command = process::shell(env, line);
            command.current_dir(cwd);
            Job::spawn(command)?
        };
        let limit = self.session.settings.timeout;
        let captured = job.capture(&self.cancel.with_timeout(limit), OUTPUT_BYTES)?;
        let (failure, trouble) = match captured.exit {
            Exit::Cancelled if self.cancel.is_cancelled() => return Err(Halt::Stopped),
            Exit::Cancelled => {
                Some((format!("timed out after {}", Span(limit)), Trouble::TimedOut))
            }
            exit if exit.success() => None,
            // The codes of a shell that could not start the program.
            exit @ Exit::Finished(status) if matches!(status.code(), Some(126 | 127 | 9009)) => {
                Some((exit.to_string(), Trouble::CannotStart))
            }
            exit => Some((exit.to_string(), Trouble::Failed)),
        }
        .unzip();
        Ok(Checked { failure, trouble, output: secrets::redact(&captured.output).into_owned() })
    }
}

/// A file that passes the gate, from `project`, or else how the gate fails.
fn find_file(
    project: &Path,
    glob: &str,
    min_bytes: u64,
    contains: &[String],
) -> Result<Result<PathBuf, String>> {
    let pattern = glob.trim_start_matches("./").trim_end_matches('/');
    let matcher = globset::Glob::new(pattern).map_err(Error::new)?.compile_matcher();
    // Only the folder before the first wildcard can hold a match.
    let fixed: Vec<&str> =
        pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
    let top = files::join_within(project, fixed.join("/"), project)?;
    let mut failure = "found no such file".to_owned();
    for entry in
        walkdir::WalkDir::new(top).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let path = entry.path().strip_prefix(project).unwrap_or(entry.path());
        if !path.ancestors().any(|path| matcher.is_match(path)) {
            continue;
        }
        let size = entry.metadata().map_or(0, |file| file.len());
        let text = if contains.is_empty() {
            String::new()
        } else {
            files::read(entry.path())?.to_lowercase()
        };
        failure = match contains.iter().find(|wanted| !text.contains(&wanted.to_lowercase())) {
            _ if size < min_bytes => {
                format!("found {size} bytes in {}, and needs {min_bytes}", path.display())
            }
            Some(wanted) => format!("did not find {wanted:?} in {}", path.display()),
            None => return Ok(Ok(path.to_owned())),
        };
    }
    Ok(Err(failure))
}
