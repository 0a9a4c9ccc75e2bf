use serde_json::{Map, Value, json};

use crate::cli::{Context, Exit, ui};
use crate::runtime::models::{Aliases, Prices};
use crate::runtime::{self, Backend, Mock, Preferences, Registry, Wants};
use crate::team::Team;
use crate::{Error, Result, Workspace};

/// Show model aliases, tiers and each member's model, or list one runtime's models
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad models\n  squad models ollama\n  \
    squad config set modelAliases '{\"cheap\": \"ollama/qwen3:8b\"}'")]
pub struct Args {
    /// Ask this agent or provider which models it has
    runtime: Option<String>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let registry = Registry::load(workspace)?;
    match args.runtime {
        Some(id) if id.eq_ignore_ascii_case(Mock::ID) => {
            Err(Error::new("the mock runtime has no models").hint("it rehearses without one"))
        }
        Some(id) => list(registry.get(&id)?, workspace, cx),
        None => overview(&registry, workspace, cx),
    }
}

fn list(backend: &Backend, workspace: &Workspace, cx: &Context) -> Result<Exit> {
    let models = backend.models(workspace)?;
    if models.is_empty() {
        ui::hint(format_args!(
            "{} lists no models; `squad models` shows the aliases",
            backend.id()
        ));
    }
    cx.answer(&json!({"runtime": backend.id(), "models": models}), || models.join("\n"))
}

fn overview(registry: &Registry, workspace: &Workspace, cx: &Context) -> Result<Exit> {
    let (aliases, prices) = (Aliases::load(&workspace.config)?, Prices::load(&workspace.config)?);
    let aliases: Vec<_> = aliases
        .all()
        .into_iter()
        .map(|(alias, model)| (alias, model, prices.at_maker(model)))
        .collect();
    let team = workspace.store.has_team().then(|| Team::load(&workspace.store)).transpose()?;
    let mut members = Vec::new();
    if registry.ready().next().is_some() {
        for member in team.iter().flat_map(Team::agents) {
            let wants = Wants { member: Some(member), ..Wants::default() };
            members.push((
                &member.id,
                runtime::choose(workspace, &Preferences::default(), &wants)?.remove(0),
            ));
        }
    }
    let answer = json!({
        "aliases": aliases.iter().map(|(alias, model, price)| {
            let price = price.map(|price| json!({"input": price.input, "output": price.output}));
            json!({"alias": alias, "model": model, "price": price})
        }).collect::<Value>(),
        "tiers": registry.ready().map(|backend| (backend.id().to_owned(), json!(backend.tiers()))).collect::<Map<_, _>>(),
        "members": members.iter().map(|(id, choice)| {
            json!({"member": id, "runtime": choice.runtime.id(), "model": choice.model, "why": choice.why})
        }).collect::<Value>(),
    });

    let or_default =
        |model: Option<&str>| model.map_or_else(|| ui::dim("its default"), str::to_owned);
    let aliases = aliases.iter().map(|(alias, model, price)| {
        let price = price.map_or("unknown".into(), |price| {
            format!("${:.2} in, ${:.2} out", price.input, price.output)
        });
        vec![ui::code(alias), model.to_string(), price]
    });
    let tiers = registry.ready().map(|backend| {
        vec![
            backend.id().to_owned(),
            or_default(backend.tiers().fast),
            or_default(backend.tiers().powerful),
        ]
    });
    let members = members.iter().map(|(id, choice)| {
        vec![
            id.to_string(),
            choice.runtime.id().to_owned(),
            or_default(choice.model.as_deref()),
            choice.why.clone(),
        ]
    });
    cx.answer(&answer, || {
        let sections = [
            section(&["Alias", "Model", "A million tokens"], aliases.collect()),
            section(&["Runtime", "fast", "powerful"], tiers.collect()),
            section(&["Member", "Runtime", "Model", "Chosen by"], members.collect()),
        ];
        sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
    })
}

fn section(headings: &[&str], rows: Vec<Vec<String>>) -> Option<String> {
    let headings = headings.iter().map(ui::bold).collect();
    (!rows.is_empty()).then(|| ui::table([headings].into_iter().chain(rows)))
}
