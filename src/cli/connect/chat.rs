//! `squad chat`

use super::terminal::Terminal;
use crate::Result;
use crate::chat::telegram::Telegram;
use crate::chat::{Channel, Chat};
use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit, ui};

/// Talk to the lead, here or on Telegram
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad chat\n  TELEGRAM_BOT_TOKEN=… squad chat --telegram")]
pub struct Args {
    /// Serve a Telegram bot in place of this terminal
    #[arg(long)]
    telegram: bool,
    #[command(flatten)]
    agent: RuntimeFlags,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let (agent, cancel) = (args.agent.preferences(cx)?, cx.cancel()?);
    let log = |line: &str| ui::note(line);
    let serve = |channel: &dyn Channel| {
        let (env, location) = (&cx.env, &cx.location);
        Chat { env, location, agent: &agent, channel, cancel, log: &log }.serve()
    };
    if args.telegram {
        return serve(&Telegram::connect(cx.workspace()?, cancel, &log)?).map(|()| Exit::Done);
    }
    let terminal = Terminal::open(cx, cancel);
    serve(&terminal).map(|()| terminal.exit())
}
