//! The first screen: `squad --help`, and `squad` by itself.

use clap::Parser;
use clap::error::ContextKind;

use super::{Cli, Context, Exit, ui};
use crate::{Error, Result, ResultExt};

/// Clap's own list would take three screens. A test holds this one to the real commands.
pub const OVERVIEW: &str = "\
A team of AI agents that lives in your Git repository as Markdown.

Usage: squad [-C DIR] [--json] COMMAND

  Start     init  status  doctor
  Work      run  resume  approve  reject  skip  rerun  stop
  Follow    dashboard  log  report  cost  clean
  Ask       route  brief  search  why
  Remember  decide  learn  pin  unpin  scribe  nap
  Review    review  diff  check  scrub
  GitHub    watch  workflow
  Connect   chat  mcp  completions
  Team      member  skill  pipeline  preset  pack  export  import  upgrade
  Set up    config  runtimes  providers  models

Examples:
  squad init                                Cast a team for this repository
  squad run \"Fix the crash on empty input\"  Get the work back on a branch
  squad help run                            Any command's options and examples

Exit codes: 0 done, 1 error or failed run, 2 FAIL verdict, 3 waits for approval.
";

/// The status where there is a team, and otherwise how to get one.
pub fn greet(cx: &Context) -> Result<Exit> {
    if cx.json || cx.workspace()?.store.dir().exists() {
        let status = Cli::try_parse_from(["squad", "status"]).context("cannot show the status")?;
        return status.command.map_or(Ok(Exit::Done), |status| super::dispatch(status, cx));
    }
    let (init, help) = (ui::quoted("squad init"), ui::quoted("squad --help"));
    ui::out(format!("There is no team here yet. {init} casts one, and {help} lists the commands."))
        .map(|()| Exit::Done)
}

/// What to use in place of a command that people know from Squad. Clap would suggest `cost` for `cast`.
pub fn for_squads_command(usage: &clap::Error) -> Option<Error> {
    let typed = usage.get(ContextKind::InvalidSubcommand)?.to_string();
    let instead = match typed.as_str() {
        "cast" => "`squad init` casts a team, and `squad member list` shows it",
        "hire" => "`squad member add` adds a member",
        "loop" | "schedule" => {
            "`squad watch` works through a backlog, and `squad run` does one task"
        }
        "plugin" => "`squad skill` and `squad pack` add to what a team can do",
        _ => return None,
    };
    Some(Error::new(format!("there is no command `{typed}`")).hint(instead))
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use clap::{Command, CommandFactory};

    use super::*;
    use crate::config::{Scope, keys};
    use crate::files;

    fn project(path: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
    }

    fn visible(parent: &Command) -> impl Iterator<Item = &Command> {
        parent
            .get_subcommands()
            .filter(|command| !command.is_hide_set() && command.get_name() != "help")
    }

    fn listed() -> Vec<&'static str> {
        let groups = OVERVIEW.split("\n\n").nth(2).unwrap();
        groups.lines().flat_map(|line| line[12..].split_whitespace()).collect()
    }

    #[test]
    fn the_overview_fits_one_screen_and_lists_every_command() {
        assert!(OVERVIEW.lines().count() < 24 && OVERVIEW.lines().all(|line| line.len() <= 80));
        let (cli, mut listed) = (Cli::command(), listed());
        let mut real: Vec<&str> = visible(&cli).map(Command::get_name).collect();
        real.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, real);
        Cli::command().debug_assert();
    }

    #[test]
    fn every_command_has_a_summary_and_an_example() {
        let mut cli = Cli::command();
        cli.build();
        for command in visible(&cli) {
            let example = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(command.get_about().is_some(), "{command} has no summary");
            assert!(example.contains(&format!("squad {command}")), "{command} has no example");
        }
    }

    #[test]
    fn every_argument_has_help() {
        fn bare(command: &Command) -> Vec<String> {
            let own = command
                .get_arguments()
                .filter(|arg| !arg.is_hide_set() && arg.get_help().is_none());
            own.map(|arg| format!("{command} {arg}"))
                .chain(visible(command).flat_map(bare))
                .collect()
        }
        let mut cli = Cli::command();
        cli.build();
        assert_eq!(bare(&cli), [""; 0]);
    }

    #[test]
    fn a_command_of_squads_gets_its_replacement() {
        let hint = |word| {
            let usage = Cli::try_parse_from(["squad", word]).err()?;
            Some(for_squads_command(&usage)?.hints().concat())
        };
        assert!(hint("hire").unwrap().contains("squad member add"));
        assert_eq!(hint("stats"), None);
    }

    /// The generated reference is one of the pages, so this covers the examples in the help too.
    #[test]
    fn every_example_in_the_manual_is_a_valid_command_line() {
        let pages =
            std::fs::read_dir(project("book/src")).unwrap().map(|entry| entry.unwrap().path());
        let (mut checked, mut invalid) = (0, Vec::new());
        for page in pages
            .filter(|page| page.extension().is_some_and(|end| end == "md"))
            .chain([project("README.md")])
        {
            let text = files::read(&page).unwrap().replace("\\\n", " ");
            let code = text.split("```").skip(1).step_by(2).flat_map(str::lines);
            for line in code
                .map(|line| line.trim().trim_start_matches("$ "))
                .filter(|line| line.starts_with("squad "))
            {
                let words = shell_words::split(line).unwrap_or_else(|_| panic!("{line}"));
                let command = words
                    .iter()
                    .take_while(|word| !["|", ">", "<", "&&", "&"].contains(&word.as_str()));
                checked += 1;
                invalid.extend(
                    Cli::try_parse_from(command)
                        .err()
                        .filter(|error| error.use_stderr())
                        .map(|error| format!("{line}\n{error}")),
                );
            }
        }
        assert!(
            checked > 100 && invalid.is_empty(),
            "{checked} examples; invalid:\n{}",
            invalid.join("\n")
        );
    }

    fn assert_generated(page: &str, body: String) {
        let path = project(page);
        if std::env::var_os("UPDATE_BOOK").is_some() {
            files::write(&path, &body).unwrap();
        }
        assert!(
            files::read(&path).unwrap() == body,
            "{page} is out of date: run `UPDATE_BOOK=1 cargo test --lib help`"
        );
    }

    fn section(command: &Command, name: &str, depth: usize) -> String {
        let own = |arg: &clap::Arg| arg.is_global_set() || arg.get_id() == "help";
        let mut page = command.clone().mut_args(|arg| if own(&arg) { arg.hide(true) } else { arg });
        let help = page.render_help().to_string();
        let help: Vec<&str> = help.lines().map(str::trim_end).collect();
        let children =
            visible(command).map(|child| section(child, &format!("{name} {child}"), depth + 1));
        format!(
            "\n{} {name}\n\n```text\n{}\n```\n{}",
            "#".repeat(depth),
            help.join("\n"),
            children.collect::<String>()
        )
    }

    #[test]
    fn the_command_reference_is_the_help() {
        let mut cli = Cli::command().term_width(100);
        cli.build();
        let flags = cli.get_arguments().filter(|arg| arg.is_global_set());
        let flags: String =
            flags.map(|arg| format!("| `{arg}` | {} |\n", arg.get_help().unwrap())).collect();
        let sections: String = listed()
            .iter()
            .map(|name| section(cli.find_subcommand(name).unwrap(), name, 2))
            .collect();
        let lead = "A test generates this page from the help. Every command takes these options:";
        assert_generated(
            "book/src/commands.md",
            format!("# Commands\n\n{lead}\n\n| Option | Meaning |\n|---|---|\n{flags}{sections}"),
        );
    }

    #[test]
    fn the_settings_page_is_the_list_of_settings() {
        let row = |setting: &crate::config::Setting| {
            let scope = if setting.scope == Scope::UserOnly { " **User only.**" } else { "" };
            format!(
                "| `{}` | `{}` | {}{scope} |\n",
                setting.name,
                setting.default_value(),
                setting.about().replace('|', "\\|")
            )
        };
        let page = files::read(&project("book/src/settings.md")).unwrap();
        let heading = "| Setting | Default | Meaning |\n|---|---|---|\n";
        let lead = page.split(heading).next().unwrap();
        assert_generated(
            "book/src/settings.md",
            format!("{lead}{heading}{}", keys::all().map(row).collect::<String>()),
        );
    }
}
