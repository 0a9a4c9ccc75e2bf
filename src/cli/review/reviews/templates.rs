//! `squad review templates`.

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::review::Template;
use crate::{Result, text};

/// List the review templates, and check the team's own
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad review templates")]
pub struct Args {}

pub fn run(Args {}: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let (mut templates, mut exit) = (Vec::new(), Exit::Done);
    for name in Template::names(workspace)? {
        match Template::find(workspace, &name) {
            Ok(mut template) => {
                template.unsupported().into_iter().for_each(ui::warn);
                template.name = name;
                templates.push(template);
            }
            Err(error) => {
                ui::error(&error);
                exit = Exit::Failed;
            }
        }
    }
    let row = |template: &Template| {
        let source = crate::cli::review::shown(cx, template.source.as_ref());
        [ui::code(&template.name), ui::dim(source), text::headline(&template.description, 80)]
    };
    cx.answer(&json!({"templates": templates}), || ui::table(templates.iter().map(row)))?;
    Ok(exit)
}
