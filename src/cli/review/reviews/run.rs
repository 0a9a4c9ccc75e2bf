//! The commands that run a template.

use std::path::PathBuf;

use super::output::OutputFlags;
use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit, ui};
use crate::engine::{Run, Verdict};
use crate::review::{Request, Review, Template};
use crate::{Result, text};

#[derive(clap::Args)]
pub struct Code {
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Documents {
    /// The file to review
    document: String,
    /// The file that it must agree with
    #[arg(long, value_name = "FILE")]
    against: String,
    #[command(flatten)]
    common: Common,
}

/// Review with any template, such as the team's own or one of Squadron's
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad review run api docs/api.md --input audience=partners")]
pub struct Any {
    /// The template's name, or its YAML file
    template: String,
    /// The file to review, if the template takes one
    document: Option<String>,
    /// The file that it must agree with
    #[arg(long, value_name = "FILE")]
    against: Option<String>,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args, Default)]
struct Changes {
    /// Review the work done since this revision, or in a range A..B [default: the default branch]
    #[arg(long, value_name = "REF")]
    diff: Option<String>,
    /// Review only these files, folders or globs: whole, unless --diff is given
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    files: Vec<String>,
}

#[derive(clap::Args)]
struct Common {
    /// Also apply the rules in this file
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Set one of the template's inputs
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = crate::cli::review::pair)]
    inputs: Vec<(String, String)>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    runtime: RuntimeFlags,
}

impl From<Code> for Any {
    fn from(Code { changes, common }: Code) -> Self {
        Self { template: "code".into(), document: None, against: None, changes, common }
    }
}

impl Documents {
    pub fn with_template(self, template: &str) -> Any {
        let Self { document, against, common } = self;
        Any {
            template: template.into(),
            document: Some(document),
            against: Some(against),
            changes: Changes::default(),
            common,
        }
    }
}

pub fn run(args: Any, cx: &Context) -> Result<Exit> {
    let Any { template, document, against, changes: Changes { diff, files }, common } = args;
    let workspace = cx.workspace()?;
    let template = Template::find(workspace, &template)?;
    template.unsupported().into_iter().for_each(ui::warn);
    let documents = [("input", document), ("against", against)];
    let documents = documents.into_iter().filter_map(|(name, path)| Some((name.to_owned(), path?)));
    let inputs = common.inputs.into_iter().chain(documents).collect();
    let request = Request { diff, files, rules: common.rules.map(|file| cx.path(file)), inputs };
    let review = Review::prepare(workspace, &template, &request)?;
    let output = common.output.open(cx)?;

    let parts = review.plan.steps.len();
    let parts = if parts > 1 { format!(", in {parts} parts") } else { String::new() };
    ui::note(format_args!("Reviewing {}{parts}", review.subject()));
    if !review.left_out().is_empty() {
        ui::note(ui::dim(format_args!(
            "Left out: {}",
            text::clip(&review.left_out().join(", "), 200)
        )));
    }
    let run = Run::create(
        workspace,
        review.plan.clone(),
        review.options(common.runtime.preferences(cx)?),
    )?;
    let record = review.conclude(workspace, &super::consult(cx, &run, output.is_verbose())?)?;

    // The review has been paid for, so it is shown even if it cannot be saved.
    let saved =
        record.save(workspace).map_err(|error| error.during("the review could not be saved"));
    let delivered = output.deliver(cx, &record, saved.as_ref().ok());
    ui::note(ui::dim(format_args!("Saved as {}", crate::cli::review::shown(cx, &saved?.path))));
    delivered?;
    Ok(match record.verdict {
        Some(Verdict::Pass | Verdict::Concerns) => Exit::Done,
        Some(Verdict::Fail) => Exit::Rejected,
        None => Exit::Failed,
    })
}
