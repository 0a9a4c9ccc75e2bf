use std::time::Instant;

use serde_json::{Value, json};

use crate::cli::{Context, Exit, ui};
use crate::config::Config;
use crate::config::keys::runtime::{ProviderEntry, Wire};
use crate::runtime::Backend;
use crate::runtime::models::Aliases;
use crate::runtime::provider::{Provider, keys};
use crate::{Error, Result, ResultExt, runtime, text};

/// Set up model APIs, to work with no agent CLI
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad providers set-key anthropic\n  \
    squad providers add local --url http://localhost:8080/v1 --model qwen\n  squad providers test local")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the providers and where their keys come from
    #[command(after_help = "Example:\n  squad providers list")]
    List,
    /// Add a provider, or change a preset or one that you added
    #[command(after_help = "Example:\n  squad providers add ollama --model qwen3:8b")]
    Add(Add),
    /// Save a provider's key, from a hidden prompt or stdin
    #[command(after_help = "Example:\n  squad providers set-key openai < key.txt")]
    SetKey {
        /// A preset's id, or one that you added
        id: String,
    },
    /// Check a provider's address, key and model with one small request
    #[command(after_help = "Example:\n  squad providers test anthropic")]
    Test {
        /// A preset's id, or one that you added
        id: String,
        /// The model to try in place of the provider's default: a name, an alias or a tier
        #[arg(long)]
        model: Option<String>,
    },
    /// Forget a provider's settings and its saved key
    #[command(after_help = "Example:\n  squad providers remove local")]
    Remove {
        /// A preset's id, or one that you added
        id: String,
    },
}

#[derive(clap::Args)]
struct Add {
    /// A preset's id, or a new name to pass to --runtime
    id: String,
    /// The API's base address
    #[arg(long)]
    url: Option<String>,
    /// The format that it speaks [default: openai]
    #[arg(long)]
    wire: Option<Wire>,
    /// The model to use when none is named
    #[arg(long)]
    model: Option<String>,
    /// The environment variable that holds its key [default: ID_API_KEY]
    #[arg(long, value_name = "NAME")]
    key_env: Option<String>,
    /// The size of its models' context
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1024..))]
    context_tokens: Option<u32>,
    /// Whether its models can call tools; those that cannot get the files pasted in
    #[arg(long, value_name = "BOOL")]
    tools: Option<bool>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    match args.action.unwrap_or(Action::List) {
        Action::List => list(cx),
        Action::Add(add) => self::add(add, cx),
        Action::SetKey { id } => set_key(&find(&id, cx)?, cx),
        Action::Test { id, model } => test(&find(&id, cx)?, model, cx),
        Action::Remove { id } => {
            if !Provider::remove(&cx.env, &id.to_lowercase())? {
                return Err(Error::new(format!("nothing is saved for `{id}`"))
                    .hint("`squad providers list` shows them"));
            }
            cx.answer(&json!({"removed": id}), || format!("Removed {id}."))
        }
    }
}

/// Providers are the user's, so no repository is opened.
fn settings(cx: &Context) -> Result<Config> {
    Config::for_user(&cx.env, &cx.location.overrides)
}

fn all(cx: &Context) -> Result<Vec<Provider>> {
    Provider::all(&cx.env, &settings(cx)?)
}

fn find(id: &str, cx: &Context) -> Result<Provider> {
    let all = all(cx)?;
    all.iter().find(|provider| provider.id.eq_ignore_ascii_case(id)).cloned().ok_or_else(|| {
        let ids: Vec<&str> = all.iter().map(|provider| provider.id.as_str()).collect();
        Error::new(format!("there is no provider `{id}`"))
            .suggest(id, ids.iter().copied())
            .hint(format!("use one of {}, or `squad providers add ID --url URL`", ids.join(", ")))
    })
}

fn summary(provider: &Provider) -> Value {
    json!({
        "id": provider.id, "url": provider.url.as_str(), "model": provider.model, "ready": provider.is_ready(),
        "key": provider.key.as_ref().map(ToString::to_string),
    })
}

fn list(cx: &Context) -> Result<Exit> {
    let all = all(cx)?;
    cx.answer(&json!({"providers": all.iter().map(summary).collect::<Value>()}), || {
        let rows = all.iter().map(|provider| {
            let key = provider.key.as_ref().map_or_else(|| ui::dim("none"), ui::good);
            [
                provider.id.clone(),
                key,
                provider.model.clone().unwrap_or_default(),
                provider.url.to_string(),
            ]
        });
        ui::table([["Provider", "Key", "Model", "Address"].map(ui::bold)].into_iter().chain(rows))
    })
}

fn add(
    Add { id, url, wire, model, key_env, context_tokens, tools }: Add,
    cx: &Context,
) -> Result<Exit> {
    let context_tokens = context_tokens.map(|tokens| tokens as usize);
    Provider::add(
        &cx.env,
        &id,
        &ProviderEntry { url, wire, model, key_env, context_tokens, tools },
    )?;
    let provider = find(&id, cx)?;
    let exit = cx.answer(&summary(&provider), || format!("Saved {id} at {}.", provider.url));
    if provider.key.is_none() {
        ui::hint(format_args!("if it needs a key, {}", provider.key_hint()));
    }
    ui::hint(format_args!("try it with `squad providers test {id}`"));
    exit
}

fn set_key(provider: &Provider, cx: &Context) -> Result<Exit> {
    // A key on the command line would stay in the shell's history.
    let key = if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        let question = format!("The key for {}:", provider.id);
        inquire::Password::new(&question)
            .without_confirmation()
            .prompt()
            .context("no key was given")?
    } else {
        cx.text("key on stdin", &["-".to_owned()])?
    };
    keys::save(&cx.env, &provider.id, &key)?;
    if cx.env.get(&provider.key_variable).is_some() {
        ui::warn(format_args!(
            "{} is set, and is used in place of the saved key",
            provider.key_variable
        ));
    }
    let path = keys::file(&cx.env)?;
    cx.answer(&json!({"id": provider.id, "path": path}), || {
        format!("Saved the key in {}.", path.display())
    })
}

fn test(provider: &Provider, model: Option<String>, cx: &Context) -> Result<Exit> {
    let aliases = Aliases::load(&settings(cx)?)?;
    let named = model.as_deref().map(|name| aliases.expand(name.trim())).transpose()?;
    let backend = Backend::Api(Box::new(provider.clone()));
    let model = named.and_then(|name| backend.model_named(name)).or(provider.model.clone());
    let (model, started) = (model.ok_or_else(|| provider.no_model())?, Instant::now());
    let reply = runtime::greet(provider, &model)?;
    let seconds = started.elapsed().as_secs_f64();
    cx.answer(
        &json!({"id": provider.id, "model": model, "reply": reply, "seconds": seconds}),
        || {
            format!(
                "{} {model} answered in {seconds:.1}s: {}",
                ui::good("ok"),
                text::headline(&reply, 60)
            )
        },
    )
}
