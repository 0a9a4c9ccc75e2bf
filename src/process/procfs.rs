//! Other processes, as Linux shows them. Elsewhere there seem to be none.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

/// One process, which a later one with the same id is not mistaken for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Process {
    pid: Pid,
    /// In clock ticks since the machine started.
    started: u64,
}

/// The parts of `/proc/PID/stat` that matter here.
struct Stat {
    state: char,
    group: i32,
    started: u64,
    /// The kernel's own threads have none.
    has_memory: bool,
}

impl Process {
    pub fn with_id(pid: Pid) -> Option<Self> {
        Some(Self { pid, started: stat(pid)?.started })
    }

    fn stat(self) -> Option<Stat> {
        stat(self.pid).filter(|stat| stat.started == self.started && stat.state != 'Z')
    }

    pub fn is_alive(self) -> bool {
        self.stat().is_some()
    }

    pub fn is_in(self, group: Pid) -> bool {
        self.stat().is_some_and(|stat| stat.group == group.as_raw_pid())
    }

    pub fn signal(self, signal: Signal) {
        if self.is_alive() {
            kill_process(self.pid, signal).ok();
        }
    }

    fn children(self) -> Vec<Pid> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.pid.as_raw_pid()));
        let lists = threads.into_iter().flatten().flatten();
        let children: String = lists
            .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
            .collect();
        children.split_whitespace().filter_map(pid).collect()
    }
}

/// The processes that were started with `variable`, given as `NAME=VALUE`.
pub fn with_variable(variable: &str) -> Vec<Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let has_it = |pid: &Pid| {
        let environment = environment(*pid).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|entry| entry == variable.as_bytes())
    };
    entries.filter_map(|entry| pid(entry.file_name().to_str()?)).filter(has_it).collect()
}

/// Those of `roots` that are alive, with their descendants.
pub fn families(mut roots: Vec<Pid>) -> HashSet<Process> {
    let mut found = HashSet::new();
    while let Some(pid) = roots.pop() {
        if let Some(process) = Process::with_id(pid).filter(|process| process.is_alive())
            && found.insert(process)
        {
            roots.extend(process.children());
        }
    }
    found
}

fn environment(pid: Pid) -> Option<Vec<u8>> {
    let read = || fs::read(format!("/proc/{}/environ", pid.as_raw_pid())).ok();
    let mut environment = read()?;
    // It reads as empty in the middle of an `exec`, when the process is running or waits for a disk.
    for _ in 0..20 {
        if !environment.is_empty() {
            break;
        }
        let is_busy = stat(pid).is_some_and(|it| it.has_memory && matches!(it.state, 'R' | 'D'));
        if !is_busy {
            return read();
        }
        std::thread::sleep(Duration::from_millis(1));
        environment = read()?;
    }
    Some(environment)
}

fn stat(pid: Pid) -> Option<Stat> {
    let line = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    // The program's name comes before these, in brackets, and can hold any bytes.
    let rest = str::from_utf8(&line[memchr::memrchr(b')', &line)? + 1..]).ok()?;
    let fields: Vec<&str> = rest.split_whitespace().collect();
    // Numbered as in proc(5).
    let field = |number: usize| fields.get(number - 3).copied();
    Some(Stat {
        state: field(3)?.chars().next()?,
        group: field(5)?.parse().ok()?,
        started: field(22)?.parse().ok()?,
        has_memory: field(23)? != "0",
    })
}

fn pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}
