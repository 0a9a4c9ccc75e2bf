//! `squad config`

use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::{Context, Exit, ui};
use crate::config::{self, Config, Document, Scope, Setting, Source, keys};
use crate::store::Store;
use crate::{Error, Result, secrets, team, text};

/// Show and change settings
///
/// The first of these that has a value wins: a --config flag, the environment, the project's
/// .squad/config.json, the user's config.json, the default.
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  squad config set jobs 2")]
pub enum Command {
    /// List every setting, its value and where that came from
    #[command(after_help = "Example:\n  squad config list")]
    List,
    /// Print one setting's value
    #[command(after_help = "Example:\n  squad config get gates")]
    Get {
        /// The setting's name
        key: String,
    },
    /// Set a value for the project, or for you
    #[command(
        after_help = "Examples:\n  squad config set gates \"npm test\" \"npm run lint\"\n  squad config set --user jobs 2"
    )]
    Set {
        /// The setting's name
        key: String,
        /// Text or JSON; several values make a list
        #[arg(required = true, allow_negative_numbers = true)]
        value: Vec<String>,
        /// Change your own settings, for every project
        #[arg(long)]
        user: bool,
    },
    /// Remove a value, so that the next layer's applies
    #[command(visible_alias = "unset", after_help = "Example:\n  squad config reset jobs")]
    Reset {
        /// The setting's name
        key: String,
        /// Change your own settings, for every project
        #[arg(long)]
        user: bool,
    },
}

#[derive(Serialize)]
struct Shown {
    key: &'static str,
    value: Value,
    source: Source,
    about: &'static str,
    variable: String,
}

impl Shown {
    fn of(setting: &Setting, config: &Config) -> Result<Self> {
        let fix = format!(
            "`squad config reset {}` removes the value; add --user for your own",
            setting.name
        );
        let (value, source) = config.lookup(setting).map_err(|error| error.hint(fix))?;
        Ok(Self {
            key: setting.name,
            value: setting.masked(value),
            source,
            about: setting.about(),
            variable: setting.variable(),
        })
    }
}

pub fn run(command: Command, cx: &Context) -> Result<Exit> {
    match command {
        Command::List => list(cx),
        Command::Get { key } => {
            let shown = Shown::of(keys::find(&key)?, &cx.workspace()?.config)?;
            if !cx.json {
                ui::note(ui::dim(format_args!(
                    "{} ({}): {}",
                    shown.key, shown.source, shown.about
                )));
            }
            cx.answer(&shown, || lines(&shown.value))
        }
        Command::Set { key, value, user } => {
            let setting = keys::find(&key)?;
            let value = match value.as_slice() {
                [one] => setting.parse(one),
                several => setting
                    .check(json!(several))
                    .map_err(|error| error.hint("put quotes around a value with spaces")),
            };
            change(cx, setting, Some(value?), user)
        }
        Command::Reset { key, user } => change(cx, keys::find(&key)?, None, user),
    }
}

fn list(cx: &Context) -> Result<Exit> {
    let config = &cx.workspace()?.config;
    for setting in config.ignored() {
        ui::warn(format_args!(
            "the project's `{}` is ignored: only you can set it, with --user",
            setting.name
        ));
    }
    config.user().misspelt().iter().for_each(ui::warning);
    let settings =
        keys::all().map(|setting| Shown::of(setting, config)).collect::<Result<Vec<_>>>()?;
    cx.answer(&json!({"settings": settings}), || {
        ui::table(settings.iter().map(|shown| {
            let source = if shown.source == Source::Default {
                ui::dim(shown.source)
            } else {
                ui::good(shown.source)
            };
            [
                ui::code(shown.key),
                source,
                text::clip(&secrets::redact(&shown.value.to_string()), 80).into_owned(),
            ]
        }))
    })
}

fn change(cx: &Context, setting: &Setting, value: Option<Value>, user: bool) -> Result<Exit> {
    let is_users = user || setting.scope == Scope::UserOnly;
    let mut was_set = false;
    let edit = |document: &mut Document| {
        was_set = document.get(setting.name).is_some();
        document.set(setting.name, value.clone())
    };
    let file = if is_users {
        Config::edit_user(&cx.env, edit)?;
        Config::user_file(&cx.env)?.display().to_string()
    } else {
        let store = &cx.workspace()?.store;
        check_for_project(store, value.as_ref())?;
        Config::edit_project(store, edit)?;
        store.label(config::FILE)
    };
    // The user's file can be the fix for a workspace that does not open.
    let now = cx
        .workspace()
        .and_then(|workspace| workspace.config.with_project(&workspace.store)?.lookup(setting));
    let written = if is_users { Source::User } else { Source::Project };
    if let Some((_, source)) = now.ok().filter(|(_, source)| value.is_some() && *source != written)
    {
        ui::warn(format_args!(
            "here, the {source}'s value of `{}` goes before this one",
            setting.name
        ));
    }
    let value = value.map(|value| setting.masked(value));
    cx.answer(&json!({"key": setting.name, "value": value, "file": file}), || match &value {
        Some(value) => format!("Set {} to {value} in {file}.", ui::code(setting.name)),
        None if was_set => format!("Removed {} from {file}.", ui::code(setting.name)),
        None => format!("{} is not set in {file}.", ui::code(setting.name)),
    })
}

fn check_for_project(store: &Store, value: Option<&Value>) -> Result<()> {
    let for_user = "pass --user to keep it in your own settings";
    if !store.has_team() {
        team::require(store).map_err(|error| error.hint(for_user))?;
    }
    if value.is_some_and(|value| !secrets::find(&value.to_string()).is_empty()) {
        let file = store.label(config::FILE);
        return Err(Error::new(format!("that value looks like a secret, and {file} is committed"))
            .hint(for_user));
    }
    Ok(())
}

/// A value as a script wants it: bare text, and a line for each item of a list.
fn lines(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(|item| lines(item) + "\n").collect(),
        other => other.to_string(),
    }
}
