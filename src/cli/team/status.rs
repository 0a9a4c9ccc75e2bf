//! `squad status`

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cli::{Context, Exit, ui};
use crate::config::keys::run::GATES;
use crate::engine::{Run, RunStatus};
use crate::memory::{self, Budget};
use crate::rank::tokens;
use crate::team::{self, Member, Team};
use crate::{Result, Workspace, text};

/// How many journals are read, so that the status stays quick however many runs there were.
const RECENT_RUNS: usize = 5;

/// Show the roster, memory against its budgets, and what to do next
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad status --tokens")]
pub struct Args {
    /// Also count each file's tokens exactly (o200k)
    #[arg(long)]
    tokens: bool,
}

#[derive(Serialize)]
struct Status<'a> {
    folder: &'a std::path::Path,
    members: &'a [Member],
    memory: Vec<Budget>,
    /// By path, as in `memory`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    tokens: BTreeMap<String, usize>,
    pending: usize,
    gates: Vec<String>,
    next: Vec<Advice>,
}

#[derive(Serialize)]
struct Advice {
    command: String,
    why: String,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let store = &workspace.store;
    let team = Team::load(store)?;
    if let Some(elsewhere) = team::memory_elsewhere(store)? {
        ui::warning(&elsewhere);
    }
    let mut status = Status {
        folder: store.dir(),
        members: &team.members,
        memory: memory::budgets(workspace)?,
        tokens: BTreeMap::new(),
        pending: memory::pending(store)?,
        gates: workspace.config.get(&GATES)?,
        next: Vec::new(),
    };
    if args.tokens {
        for budget in &status.memory {
            status.tokens.insert(
                budget.path.clone(),
                tokens::exact(&store.read(&budget.path)?.unwrap_or_default()),
            );
        }
    }
    status.next = status.advice(workspace)?;
    cx.answer(&status, || status.render())
}

/// The next step for each recent run that is going on or waiting, and for the last if it broke off.
fn about_runs(workspace: &Workspace) -> Vec<Advice> {
    // A damaged journal is for `squad log` to report, and no reason to hide the roster.
    let runs = Run::list(workspace).unwrap_or_default().into_iter().take(RECENT_RUNS);
    let states = runs.filter_map(|run| run.state().ok());
    let work = states.filter(|state| !state.origin.options.replies_only);
    let advice = work.enumerate().filter_map(|(age, state)| {
        let (verb, how) = match state.status {
            RunStatus::Waiting => ("approve", "waits for approval"),
            RunStatus::Running => ("dashboard", "is running"),
            RunStatus::Stopped if age == 0 => ("resume", "was stopped"),
            RunStatus::Failed if age == 0 => ("log", "failed"),
            _ => return None,
        };
        let why = format!("\"{}\" {how}", text::clip(&state.title(), 40));
        Some(Advice { command: format!("squad {verb} {}", state.origin.id.short()), why })
    });
    advice.collect()
}

impl Status<'_> {
    fn advice(&self, workspace: &Workspace) -> Result<Vec<Advice>> {
        let mut next = about_runs(workspace);
        let mut advise =
            |command: &str, why: String| next.push(Advice { command: command.to_owned(), why });
        if self.pending > 0 {
            advise(
                "squad scribe",
                format!("fold in {}", text::count(self.pending, "pending entry")),
            );
        }
        let over = self.memory.iter().filter(|budget| budget.is_over()).count();
        if over > 0 {
            advise("squad nap", format!("bring {} within budget", text::count(over, "file")));
        }
        if workspace.repo.is_none() {
            advise("git init", "runs need a repository".to_owned());
        } else if !memory::git_setup::has_driver(workspace)? {
            advise("squad init", "set this clone up to merge memory by entry".to_owned());
        }
        if self.gates.is_empty() {
            advise(
                "squad config set gates \"COMMAND\"",
                "have every change pass your tests".to_owned(),
            );
        }
        advise("squad run \"TASK\"", "give the team work".to_owned());
        Ok(next)
    }

    fn render(&self) -> String {
        let members = super::in_order(self.members).map(|member| {
            let history =
                self.memory.iter().find(|budget| budget.member.as_ref() == Some(&member.id));
            [
                super::member_cells(member),
                history.map(|budget| self.size(budget)).unwrap_or_default(),
            ]
            .concat()
        });
        let shared = self.memory.iter().filter(|budget| budget.member.is_none());
        let shared =
            shared.map(|budget| [vec![format!("  {}", budget.path)], self.size(budget)].concat());
        let pending = vec!["  pending".to_owned(), text::count(self.pending, "entry")];
        let gates = self.gates.iter().map(|gate| vec!["  gate".to_owned(), gate.clone()]);
        let next = self
            .next
            .iter()
            .map(|advice| [format!("  {}", ui::code(&advice.command)), advice.why.clone()]);
        format!(
            "{} {}\n{}\n{}\n{}\n{}",
            ui::bold("Team"),
            ui::dim(self.folder.display()),
            ui::table(members),
            ui::table(shared.chain([pending]).chain(gates)),
            ui::bold("Next"),
            ui::table(next),
        )
    }

    fn size(&self, budget: &Budget) -> Vec<String> {
        let kind = if budget.member.is_some() { "history " } else { "" };
        let size =
            format!("{kind}{:.1} of {} KiB", budget.bytes as f64 / 1024.0, budget.limit / 1024);
        let size = if budget.is_over() {
            ui::caution(format_args!("{size}, over"))
        } else {
            ui::dim(size)
        };
        let tokens = self.tokens.get(&budget.path).map(|&tokens| text::count(tokens, "token"));
        std::iter::once(size).chain(tokens).collect()
    }
}
