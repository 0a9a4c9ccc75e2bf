//! How much harm one command can do, judged from its arguments.
//!
//! This catches mistakes. It is no boundary, since any interpreter can do anything: the sandbox is.

use std::path::{Component, Path};

use super::shell::{self, Simple};

/// From least to most. The text completes "it …".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    /// Only looks at the worktree.
    Inspects,
    Ordinary,
    Risky(&'static str),
    Destructive(&'static str),
}

pub const UNREADABLE: Risk = Risk::Risky("cannot be read before it runs");
const MAX_WRAPPERS: usize = 8;

pub fn of_command(command: &Simple, worktree: &Path) -> Risk {
    Judge { worktree, depth: 0 }.command(command)
}

/// Whether more arguments after `words` would be run as a command of their own.
pub fn runs_what_follows(words: &[String]) -> bool {
    let with = |more: &[&'static str]| {
        let words: Vec<&str> =
            words.iter().map(String::as_str).chain(more.iter().copied()).collect();
        Judge { worktree: Path::new(""), depth: 0 }.words(&words)
    };
    let is_destructive = |risk| matches!(risk, Risk::Destructive(_));
    let is_shell = || with(&[]) == UNREADABLE && is_destructive(with(&["-c", "reboot"]));
    !is_destructive(with(&[])) && (is_destructive(with(&["reboot"])) || is_shell())
}

#[derive(Clone, Copy)]
struct Judge<'a> {
    worktree: &'a Path,
    depth: usize,
}

impl Judge<'_> {
    fn command(self, command: &Simple) -> Risk {
        let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        let writes = command.writes.iter().map(|target| match target.as_str() {
            "/dev/null" | "/dev/stdout" | "/dev/stderr" => Risk::Inspects,
            device if device.starts_with("/dev/") => Risk::Destructive("writes to a device"),
            path if self.leaves(path) => Risk::Risky("writes outside the worktree"),
            _ => Risk::Ordinary,
        });
        let reads = command.reads.iter().filter(|path| self.leaves(path)).map(|_| Risk::Ordinary);
        writes.chain(reads).fold(self.words(&words), Risk::max)
    }

    fn line(self, line: &str) -> Risk {
        let Some(commands) = shell::parse(line) else { return UNREADABLE };
        commands.iter().map(|command| self.command(command)).fold(Risk::Ordinary, Risk::max)
    }

    fn words(mut self, words: &[&str]) -> Risk {
        let Some((&first, args)) = words.split_first() else { return Risk::Inspects };
        self.depth += 1;
        if self.depth > MAX_WRAPPERS {
            return UNREADABLE;
        }
        let name = first.rsplit(['/', '\\']).next().unwrap_or(first).to_lowercase();
        let has = |wanted: &[&str]| args.iter().any(|arg| wanted.contains(arg));
        match name.trim_end_matches(".exe") {
            _ if first.contains('=') => self.words(args).max(Risk::Ordinary),
            _ if first.contains(['$', '*', '?']) => UNREADABLE,
            "if" | "then" | "else" | "elif" | "do" | "while" | "until" | "!" | "{" => {
                self.words(args)
            }
            "env" | "command" | "exec" | "nohup" | "time" | "nice" | "timeout" | "xargs"
            | "busybox" | "setsid" | "stdbuf" => self.wrapped(args),
            "eval" => self.line(&args.join(" ")).max(UNREADABLE),
            "sh" | "bash" | "dash" | "zsh" | "ksh" => {
                match args.iter().position(|arg| has_short_option(&[arg], 'c')) {
                    Some(at) => args.get(at + 1).map_or(UNREADABLE, |script| self.line(script)),
                    None if operands(args).next().is_none() => UNREADABLE,
                    None => Risk::Ordinary,
                }
            }
            "cmd" | "powershell" | "pwsh" => UNREADABLE,
            "sudo" | "su" | "doas" | "pkexec" | "runas" => {
                Risk::Destructive("acts as another user")
            }
            "shutdown" | "reboot" | "halt" | "poweroff" => Risk::Destructive("stops the machine"),
            "fdisk" | "parted" | "wipefs" | "diskpart" | "format" => {
                Risk::Destructive("rewrites a disk")
            }
            mkfs if mkfs.starts_with("mkfs") => Risk::Destructive("rewrites a disk"),
            "dd" if args
                .iter()
                .any(|arg| arg.starts_with("of=/dev/") && *arg != "of=/dev/null") =>
            {
                Risk::Destructive("writes to a device")
            }
            "rm" | "chmod" | "chown"
                if is_recursive(args) && operands(args).any(|path| self.is_vital(path)) =>
            {
                Risk::Destructive("reaches the whole worktree, or beyond it")
            }
            "del" | "rd" | "rmdir" if has(&["/s", "/S"]) => {
                Risk::Destructive("deletes a whole tree")
            }
            "rm" | "del" | "shred" | "unlink" => Risk::Risky("deletes files"),
            "find" if has(&["-delete", "-exec", "-execdir", "-ok"]) => {
                Risk::Risky("acts on many files")
            }
            "git" => self.git(args),
            "npm" | "pnpm" | "yarn" | "bun" | "pip" | "pip3" | "uv" | "cargo" | "go" | "gem"
            | "poetry" | "composer" | "dotnet" | "python" | "python3"
                if operands(args)
                    .find(|word| !["pip", "tool", "global"].contains(word))
                    .is_some_and(changes_packages) =>
            {
                Risk::Risky("installs, removes or publishes packages")
            }
            "apt" | "apt-get" | "brew" | "dnf" | "pacman" | "systemctl" | "crontab" | "mount" => {
                Risk::Risky("changes the system")
            }
            "curl" | "wget" | "ssh" | "scp" | "rsync" | "nc" | "gh" | "docker" | "kubectl"
            | "helm" | "terraform" | "aws" | "az" | "gcloud" => {
                Risk::Risky("reaches beyond this worktree")
            }
            "kill" | "pkill" | "killall" | "taskkill" => Risk::Risky("ends other processes"),
            "ls" | "cat" | "head" | "tail" | "wc" | "grep" | "pwd" | "echo" | "true"
                if first == name =>
            {
                self.looks_at(args)
            }
            _ => Risk::Ordinary,
        }
    }

    /// The command that `env`, `timeout` or the like runs. A word after an option may be that
    /// option's value or the program, so both readings are judged.
    fn wrapped(self, args: &[&str]) -> Risk {
        let is_option = |word: &str| word.starts_with('-');
        let Some(at) = args
            .iter()
            .position(|arg| !is_option(arg) && !arg.starts_with(|c: char| c.is_ascii_digit()))
        else {
            return Risk::Ordinary;
        };
        let as_program = self.words(&args[at..]).max(Risk::Ordinary);
        match at > 0 && is_option(args[at - 1]) {
            true if self.depth >= MAX_WRAPPERS => UNREADABLE,
            true => as_program.max(Self { depth: self.depth + 1, ..self }.wrapped(&args[at + 1..])),
            false => as_program,
        }
    }

    fn git(self, args: &[&str]) -> Risk {
        let mut rest = args;
        while let [option, more @ ..] = rest
            && option.starts_with('-')
        {
            let takes_value = matches!(*option, "-C" | "-c" | "--git-dir" | "--work-tree");
            rest = more.get(usize::from(takes_value)..).unwrap_or_default();
        }
        let forces = |arg: &&str| {
            ["--force", "--mirror", "--delete", "+", ":"].iter().any(|start| arg.starts_with(start))
        };
        match rest {
            ["push", more @ ..] if more.iter().any(forces) || has_short_option(more, 'f') => {
                Risk::Destructive("overwrites a remote's history")
            }
            [
                "status" | "diff" | "log" | "show" | "blame" | "ls-files" | "rev-parse",
                more @ ..,
            ] => {
                let writes = more.iter().any(|arg| arg.starts_with("--out"));
                if writes || rest.len() < args.len() { Risk::Ordinary } else { self.looks_at(more) }
            }
            []
            | [
                "grep" | "describe" | "shortlog" | "cat-file" | "ls-tree" | "merge-base" | "apply",
                ..,
            ] => Risk::Ordinary,
            _ => Risk::Risky("changes the repository"),
        }
    }

    fn looks_at(self, args: &[&str]) -> Risk {
        let strays = |arg: &&str| self.leaves(arg) || arg.starts_with('-') && arg.contains('/');
        if args.iter().any(strays) { Risk::Ordinary } else { Risk::Inspects }
    }

    /// Whether a path may lead out of the worktree.
    fn leaves(self, path: &str) -> bool {
        let inside = Path::new(path).strip_prefix(self.worktree).unwrap_or(Path::new(path));
        path.starts_with('~')
            || path.contains(['$', '{'])
            // Some shells let `.?` match `..`.
            || path.split('/').any(|name| [".?", ".*", ".["].iter().any(|glob| name.starts_with(glob)))
            || inside
                .components()
                .any(|part| !matches!(part, Component::Normal(_) | Component::CurDir))
    }

    fn is_vital(self, path: &str) -> bool {
        let inside = Path::new(path).strip_prefix(self.worktree).unwrap_or(Path::new(path));
        let is_unknown = path.contains(['$', '{']) && !path.contains("HOME");
        let mut names = inside.iter().filter(|name| *name != ".");
        self.leaves(path) && !is_unknown
            || names.next().is_none_or(|top| top == "*" || top == ".git")
    }
}

fn operands<'a>(args: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
    args.iter().copied().filter(|arg| !arg.starts_with('-'))
}

fn has_short_option(args: &[&str], letter: char) -> bool {
    args.iter().any(|arg| arg.starts_with('-') && !arg.starts_with("--") && arg.contains(letter))
}

fn is_recursive(args: &[&str]) -> bool {
    args.contains(&"--recursive") || has_short_option(args, 'r') || has_short_option(args, 'R')
}

fn changes_packages(word: &str) -> bool {
    [
        "install",
        "i",
        "add",
        "get",
        "remove",
        "uninstall",
        "update",
        "upgrade",
        "publish",
        "unpublish",
        "yank",
    ]
    .contains(&word)
}
