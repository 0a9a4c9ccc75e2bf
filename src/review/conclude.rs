//! From the reviewers' replies to a record, with each claim checked.

use std::collections::HashSet;

use jiff::Timestamp;

use super::finding::{self, Report};
use super::location::Files;
use super::subject::Snapshot;
use super::{Finding, Record, Review, Severity};
use crate::engine::{RunState, RunStatus, StepState, Verdict};
use crate::{Error, Result, Workspace, text};

impl Review {
    /// Joins the replies. It is an error if the run was stopped, or no reviewer answered at all.
    pub fn conclude(&self, workspace: &Workspace, run: &RunState) -> Result<Record> {
        if run.status == RunStatus::Stopped
            || run.steps.iter().all(|step| step.reply.trim().is_empty())
        {
            let cause =
                run.steps.iter().find_map(|step| step.cause.as_deref()).or(run.cause.as_deref());
            return Err(Error::new(format!(
                "the review did not finish: {}",
                cause.unwrap_or("there was no reply")
            )));
        }
        let (mut summaries, mut findings) = (Vec::new(), Vec::new());
        for step in &run.steps {
            let report = report(step);
            let gap = step.verdict.is_none().then(|| {
                format!(
                    "`{}` gave no verdict: {}",
                    step.id,
                    text::headline(step.cause.as_deref().unwrap_or("its reply states none"), 300)
                )
            });
            summaries
                .extend([report.summary].into_iter().chain(gap).filter(|text| !text.is_empty()));
            findings.extend(report.findings);
        }
        self.verify(workspace, &mut findings)?;
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.summary.to_lowercase(), finding.place())));
        finding::number(&mut findings);

        let stated: Option<Vec<Verdict>> = run.steps.iter().map(|step| step.verdict).collect();
        let implied = findings.iter().map(|finding| finding.severity.verdict());
        let Snapshot { commit, tree, is_uncommitted, .. } = &self.snapshot;
        Ok(Record {
            template: self.template.clone(),
            subject: self.subject(),
            verdict: stated.and_then(|stated| stated.into_iter().chain(implied).max()),
            commit: commit.as_ref().map(ToString::to_string),
            tree: is_uncommitted.then(|| tree.clone()),
            model: run.steps.iter().find_map(|step| step.model.clone().or(step.runtime.clone())),
            created: Some(Timestamp::now()),
            left_out: self.changes.left_out.clone(),
            summary: summaries.join("\n\n"),
            findings,
        })
    }

    /// Drops each claim of a place or a decision that does not exist, and says so in the finding.
    fn verify(&self, workspace: &Workspace, findings: &mut [Finding]) -> Result<()> {
        let mut files = Files::of(workspace.repo()?, &self.snapshot.tree)?;
        self.changes.files.iter().for_each(|file| files.add_subject(&file.path, None));
        self.documents.iter().for_each(|one| files.add_subject(&one.path, Some(&one.text)));
        let ids: HashSet<&str> =
            self.decisions.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        for finding in findings {
            if let Some(claimed) = finding.location.take() {
                finding.location = files.check(&claimed);
                let holds = finding.location.as_ref().is_some_and(|true_part| {
                    true_part.lines.is_some() == claimed.lines.is_some()
                        && true_part.symbol == claimed.symbol
                });
                if !holds {
                    let note = format!(
                        "The reviewer named `{claimed}`, which is not in the reviewed files."
                    );
                    finding.detail =
                        format!("{}\n\n{note}", finding.detail).trim_start().to_owned();
                }
            }
            let cited = finding
                .decision
                .take()
                .map(|id| id.trim_matches(|c: char| !c.is_ascii_alphanumeric()).to_owned());
            finding.decision = cited.filter(|id| {
                id.parse::<crate::memory::EntryId>().is_ok() && ids.contains(id.as_str())
            });
        }
        Ok(())
    }
}

/// A step's report. A bad verdict always comes with a finding, so that it can be resolved.
fn report(step: &StepState) -> Report {
    let mut report = Report::parse(&step.reply);
    let severity = match step.verdict {
        Some(Verdict::Fail) => Severity::Fail,
        Some(Verdict::Concerns) => Severity::Concern,
        Some(Verdict::Pass) | None => return report,
    };
    if !report.findings.iter().any(Finding::is_open) {
        let reason = Some(report.summary.as_str()).filter(|summary| !summary.is_empty());
        let finding = Finding::new(severity, reason.unwrap_or("The reviewer gave no reason"));
        report.findings.push(Finding { detail: std::mem::take(&mut report.summary), ..finding });
    }
    report
}
