//! Which shell commands an agent may run.

mod risk;
mod shell;

use std::path::Path;

use risk::Risk;

use super::{Preferences, Turn};
use crate::config::Config;
use crate::config::keys::runtime::{ALLOW_COMMANDS, APPROVAL, Approval};
use crate::{Result, text};

#[derive(Debug, Clone, Default)]
pub struct Policy {
    approval: Approval,
    /// Commands that the user allows, besides each step's gates.
    allowed: Vec<String>,
    pub allow_all: bool,
}

/// Where a command would run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confinement {
    Sandbox,
    None,
}

impl Policy {
    pub fn new(config: &Config, preferences: &Preferences) -> Result<Self> {
        Ok(Self {
            approval: config.or(preferences.approval, &APPROVAL)?,
            allowed: config.get(&ALLOW_COMMANDS)?,
            allow_all: preferences.allow_all,
        })
    }

    /// The words of each command that needs no approval. More arguments may follow them.
    pub fn prefixes(&self, gates: &[String]) -> Vec<Vec<String>> {
        let commands = |lines: &[String]| -> Vec<Vec<String>> {
            let commands = lines.iter().filter_map(|line| shell::parse(line)).flatten();
            commands.map(|command| command.words).filter(|words| !words.is_empty()).collect()
        };
        // A gate with `CI=1;` or `| sh` in it is not meant to allow whatever follows those words.
        let mut prefixes = commands(gates);
        prefixes.retain(|words| !risk::runs_what_follows(words));
        prefixes.extend(commands(&self.allowed));
        prefixes
    }

    /// Whether `line` may run, asking the user if need be. The error tells the agent why not.
    pub fn permit(
        &self,
        line: &str,
        turn: &Turn<'_>,
        confinement: Confinement,
    ) -> Result<(), String> {
        let why = match self.risk(line, turn.commands, &turn.workspace.cwd) {
            Risk::Destructive(why) => return Err(format!("it {why}, which is never allowed")),
            Risk::Inspects => return Ok(()),
            Risk::Ordinary if confinement == Confinement::Sandbox => return Ok(()),
            Risk::Ordinary => "would run with no sandbox",
            Risk::Risky(why) => why,
        };
        self.approve(&format!("run `{line}`"), why, turn)
    }

    /// Applies `--approval` to an action. `why` completes "it …".
    pub fn approve(&self, action: &str, why: &str, turn: &Turn<'_>) -> Result<(), String> {
        // The user must see all that they approve, so nothing is cut and nothing can redraw the line.
        let question = format!("May the agent {}? It {why}.", text::printable(action));
        let approved = match self.approval {
            _ if self.allow_all => true,
            Approval::Always => true,
            Approval::Never => false,
            Approval::Ask => turn.ask.is_some_and(|ask| ask(&question)),
        };
        approved.then_some(()).ok_or_else(|| format!("it {why}, and the user has not approved it"))
    }

    fn risk(&self, line: &str, gates: &[String], worktree: &Path) -> Risk {
        if gates.iter().any(|gate| gate.trim() == line.trim()) {
            return Risk::Inspects;
        }
        let Some(commands) = shell::parse(line) else { return risk::UNREADABLE };
        let prefixes = self.prefixes(gates);
        let risks =
            commands.into_iter().map(|mut command| match risk::of_command(&command, worktree) {
                destructive @ Risk::Destructive(_) => destructive,
                _ if prefixes.iter().any(|prefix| command.words.starts_with(prefix)) => {
                    // The command is allowed, but not yet its redirections.
                    command.words.clear();
                    risk::of_command(&command, worktree)
                }
                other => other,
            });
        risks.max().unwrap_or(Risk::Inspects)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn risk(line: &str) -> Risk {
        let policy = Policy { allowed: vec!["pip install".into()], ..Policy::default() };
        policy.risk(line, &["npm run lint && npm test".into()], Path::new("/work/tree"))
    }

    fn all(lines: &[&str], holds: fn(Risk) -> bool) {
        for line in lines {
            assert!(holds(risk(line)), "{line}: {:?}", risk(line));
        }
    }

    #[test]
    fn destructive_commands_are_known_however_they_are_spelled() {
        let lines = [
            "rm -rf /",
            "/bin/rm -r -f ~",
            "rm --recursive $HOME/x",
            "r'm' -fr ../other",
            "rm -rf .",
            "rm -rf ./*",
            "rm -rf .git",
            "rm -rf /work/tree",
            "ls; sudo ls",
            "echo $(sudo id)",
            "bash -lc 'rm -rf /'",
            "A=1 env -u B timeout 5 rm -rf /",
            "git -C . push -f",
            "git push origin +main",
            "mkfs.ext4 disk",
            "dd if=x of=/dev/sda",
            "echo x > /dev/sda",
            "chmod -R 777 /",
            "npm test && reboot",
        ];
        all(&lines, |risk| matches!(risk, Risk::Destructive(_)));
    }

    #[test]
    fn risky_commands_need_approval() {
        let lines = [
            "rm a.txt",
            "rm -rf build",
            "rm -rf $DIR",
            "git reset --hard",
            "git push",
            "npm install left-pad",
            "python3 -m pip install x",
            "cat script | sh",
            "$CMD x",
            "echo 'open",
            "find . -delete",
            "npm test > ~/.profile",
            "ls | xargs -I {} rm {}",
        ];
        all(&lines, |risk| matches!(risk, Risk::Risky(_)));
    }

    #[test]
    fn alarming_words_in_arguments_are_only_words() {
        let lines = [
            "npm run format",
            "timeout 60 npm run format",
            "cargo test add",
            "cargo test sudo",
            "node a.js 'rm -rf /'",
            "cat /etc/hosts",
            "echo a > b",
            "./ls",
        ];
        all(&lines, |risk| risk == Risk::Ordinary);
    }

    #[test]
    fn gates_and_looking_need_no_sandbox() {
        let lines = [
            "npm test -- --watch=false 2>&1 | tail -5",
            "pip install x",
            "git diff HEAD~1",
            "grep -r sudo src",
        ];
        all(&lines, |risk| risk == Risk::Inspects);
        assert_eq!(risk("npm test; node a.js"), Risk::Ordinary);
        assert_eq!(risk("git -c core.pager=x log"), Risk::Ordinary);
    }

    #[test]
    fn the_shells_own_words_in_a_gate_allow_no_other_command() {
        let gate = "CI=1; if make\nthen\ncat a | sh; ls | xargs; sh check.sh; CI=1 make test\nfi";
        let prefixes = Policy::default().prefixes(&[gate.into()]);
        let prefixes: Vec<String> = prefixes.iter().map(|words| words.join(" ")).collect();
        assert_eq!(prefixes, ["if make", "cat a", "ls", "sh check.sh", "CI=1 make test", "fi"]);
    }

    proptest! {
        #[test]
        fn nothing_that_follows_a_destructive_command_excuses_it(rest in "(env |sh -c |git |-C |[ -~]){0,20}") {
            let line = format!("sudo x; {rest}");
            prop_assert!(risk(&line) > Risk::Ordinary);
        }
    }
}
