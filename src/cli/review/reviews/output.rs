//! Shows a review: on the terminal, in a file, on a pull request.

use std::num::NonZeroU64;
use std::path::PathBuf;

use serde_json::json;

use crate::cli::{Context, ui};
use crate::engine::Verdict;
use crate::github::Client;
use crate::review::{Finding, Record, Saved, Severity};
use crate::{Error, Result, files, secrets, text};

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Show each finding's explanation; twice, also the summary, what passed and the reviewer at work
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
    /// The form of the result [default: by --output's extension, or text]
    #[arg(long)]
    format: Option<Format>,
    /// Write the result to this file, or `-` for stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Post the review on this pull request
    #[arg(long, value_name = "N")]
    pr: Option<NonZeroU64>,
    /// The pull request's repository [default: the Git remote's]
    #[arg(long, value_name = "OWNER/NAME", requires = "pr")]
    repo: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    Sarif,
}

pub struct Output {
    flags: OutputFlags,
    pull: Option<(Client, u64)>,
}

impl OutputFlags {
    /// Checks the pull request now, so that a wrong number or token costs no review.
    pub fn open(self, cx: &Context) -> Result<Output> {
        let Some(number) = self.pr.map(u64::from) else {
            return Ok(Output { flags: self, pull: None });
        };
        let client = Client::connect(cx.workspace()?, self.repo.as_deref())?;
        if !client.issue(number)?.is_some_and(|issue| issue.is_pull()) {
            return Err(Error::new(format!("{} has no pull request #{number}", client.repo())));
        }
        Ok(Output { flags: self, pull: Some((client, number)) })
    }
}

impl Output {
    pub fn is_verbose(&self) -> bool {
        self.flags.verbose > 1
    }

    pub fn deliver(&self, cx: &Context, record: &Record, saved: Option<&Saved>) -> Result<()> {
        let OutputFlags { verbose, format, output, .. } = &self.flags;
        let value = |format| match (format, saved) {
            (Format::Sarif, _) => record.sarif(),
            (_, Some(saved)) => json!(saved),
            (_, None) => json!(record),
        };
        let render = |format| match format {
            Format::Text => terminal(record, *verbose),
            Format::Markdown => record.markdown(),
            Format::Json | Format::Sarif => {
                let mut value = value(format);
                secrets::redact_json(&mut value);
                format!("{value:#}\n")
            }
        };
        let output = output.as_ref().filter(|file| file.as_os_str() != "-");
        let on_stdout = format.filter(|_| output.is_none()).unwrap_or(Format::Text);
        cx.answer(&value(on_stdout), || render(on_stdout))?;
        if let Some(file) = output {
            let by_name = file
                .extension()
                .and_then(|end| clap::ValueEnum::from_str(end.to_str()?, true).ok());
            // A file has no colours or width to fit, so its text is Markdown.
            let format = format
                .or(by_name)
                .or(cx.json.then_some(Format::Json))
                .filter(|format| *format != Format::Text);
            files::write(
                &cx.path(file),
                secrets::redact(&render(format.unwrap_or(Format::Markdown))).as_bytes(),
            )?;
        }
        if let Some((client, number)) = &self.pull {
            let commit = record.commit.as_deref().unwrap_or("no commit");
            let uncommitted = if record.tree.is_some() { ", with uncommitted changes" } else { "" };
            let comment = client.comment(
                *number,
                &format!("{}\nReviewed at {commit}{uncommitted}.", record.markdown()),
            )?;
            ui::note(format_args!("Posted {}", comment.html_url));
        }
        Ok(())
    }
}

pub fn verdict(record: &Record) -> String {
    let mut label = record.verdict_label();
    if record.is_rehearsal() {
        label += " (mock)";
    }
    match record.verdict {
        Some(Verdict::Pass) => ui::good(label),
        Some(Verdict::Fail) => ui::bad(label),
        Some(Verdict::Concerns) | None => ui::caution(label),
    }
}

fn terminal(record: &Record, verbose: u8) -> String {
    let findings =
        record.findings.iter().filter(|one| verbose > 1 || one.severity != Severity::Pass);
    let findings: Vec<&Finding> = findings.collect();
    let mut shown = format!(
        "{}  {}, {}\n",
        verdict(record),
        record.subject,
        text::count(findings.len(), "finding")
    );
    if (verbose > 1 || record.verdict.is_none()) && !record.summary.is_empty() {
        let limit = if verbose > 1 { usize::MAX } else { 1_500 };
        shown += &format!("\n{}\n\n", text::abridge(&record.summary, limit));
    }
    for (finding, row) in
        findings.iter().zip(ui::table(findings.iter().map(|one| row(one))).lines())
    {
        shown += &format!("{row}\n");
        if verbose > 0 && !finding.detail.is_empty() {
            shown.extend(
                finding
                    .detail
                    .lines()
                    .map(|line| format!("      {line}").trim_end().to_owned() + "\n"),
            );
            shown.push('\n');
        }
    }
    shown.trim_end().to_owned()
}

fn row(finding: &Finding) -> [String; 4] {
    let severity = match finding.severity {
        Severity::Fail => ui::bad(finding.severity),
        Severity::Concern => ui::caution(finding.severity),
        Severity::Note | Severity::Pass => ui::dim(finding.severity),
    };
    let cited = finding.decision.as_ref().map(|id| format!(" (breaks decision {id})"));
    [
        finding.id.clone(),
        severity,
        ui::code(finding.place()),
        finding.summary.clone() + &cited.unwrap_or_default(),
    ]
}
