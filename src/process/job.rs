//! Feeds a child its input and reads its output until it ends or is cancelled.

use std::fmt::Display;
use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::excerpt::Excerpt;
use super::tree::Tree;
use super::{Cancel, Mark};
use crate::{Error, Result, ResultExt, text};

pub const MAX_LINE_BYTES: u64 = 16 << 20;
pub const MAX_OUTPUT_BYTES: usize = 256 << 20;
/// How long to read on after the end, in case a process that escaped holds a pipe open.
const DRAIN: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Finished(ExitStatus),
    Cancelled,
}

impl Exit {
    pub fn success(self) -> bool {
        matches!(self, Self::Finished(status) if status.success())
    }
}

/// Completes "the command …".
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finished(status) => match status.code() {
                Some(code) => write!(f, "exited with code {code}"),
                None => write!(f, "was ended by {status}"),
            },
            Self::Cancelled => f.write_str("was stopped"),
        }
    }
}

#[derive(Debug)]
pub struct Captured {
    pub exit: Exit,
    /// Stdout and stderr together.
    pub output: String,
}

/// Fails once `who` has printed too many bytes in all, or in one line.
pub fn check_output(who: impl Display, total: usize, line: usize) -> Result<()> {
    if total > MAX_OUTPUT_BYTES || line as u64 >= MAX_LINE_BYTES {
        let (total, line) = (MAX_OUTPUT_BYTES >> 20, MAX_LINE_BYTES >> 20);
        return Err(Error::new(format!(
            "{who} passed the limit on output of {total} MiB, or {line} MiB in one line"
        )));
    }
    Ok(())
}

/// A running command. Dropping it ends the command and every process that it started.
pub struct Job {
    program: String,
    tree: Tree,
    pipes: Option<Pipes>,
}

/// Our ends of a job's stdin, stdout and stderr.
pub type Pipes = (PipeWriter, PipeReader, PipeReader);

impl Job {
    pub fn spawn(mut command: Command) -> Result<Self> {
        let mark = Mark::unique();
        command.env(mark.name(), Mark::VALUE);
        Self::start(command, Some(mark))
    }

    /// Like [`Self::spawn`], for a command whose daemons serve the user and must outlive it. Git has
    /// those: its garbage collector, its credential cache, and a shared SSH connection.
    pub fn spawn_sparing_daemons(command: Command) -> Result<Self> {
        Self::start(command, None)
    }

    fn start(mut command: Command, mark: Option<Mark>) -> Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        let start = || {
            let (stdin, stdout, stderr) = (std::io::pipe()?, std::io::pipe()?, std::io::pipe()?);
            command.stdin(stdin.0).stdout(stdout.1).stderr(stderr.1);
            std::io::Result::Ok((Tree::spawn(command, mark)?, (stdin.1, stdout.0, stderr.0)))
        };
        let (tree, pipes) = start().context(format_args!("cannot start `{program}`"))?;
        Ok(Self { program, tree, pipes: Some(pipes) })
    }

    /// Hands the pipes to a caller that speaks a protocol over them.
    pub fn take_pipes(&mut self) -> Option<Pipes> {
        self.pipes.take()
    }

    /// Writes `input`, and passes on each line of output without its line end.
    pub fn stream(
        mut self,
        input: &str,
        cancel: &Cancel,
        mut on_line: impl FnMut(Stream, &str),
    ) -> Result<Exit> {
        let (sender, lines) = mpsc::sync_channel(256);
        if let Some((mut stdin, stdout, stderr)) = self.pipes.take() {
            let input = input.to_owned();
            // A command is free to end without reading its input.
            thread::spawn(move || stdin.write_all(input.as_bytes()).ok());
            forward(stdout, Stream::Stdout, sender.clone());
            forward(stderr, Stream::Stderr, sender.clone());
        }
        drop(sender);

        let mut ended: Option<(Exit, Instant)> = None;
        let (mut total, mut pause) = (0, Duration::from_micros(100));
        loop {
            let received = lines.recv_timeout(Cancel::POLL);
            if let Ok((stream, line)) = &received {
                total += line.len();
                check_output(format_args!("`{}`", self.program), total, line.len())?;
                on_line(*stream, String::from_utf8_lossy(line).trim_end_matches(['\n', '\r']));
            }
            ended = match ended {
                None => self.exit(cancel)?.map(|exit| (exit, Instant::now())),
                already => already,
            };
            match (received, ended) {
                (Err(RecvTimeoutError::Disconnected), Some((exit, _))) => return Ok(exit),
                (Err(RecvTimeoutError::Timeout), Some((exit, at))) if at.elapsed() > DRAIN => {
                    return Ok(exit);
                }
                (Ok(_), Some((exit, at))) if at.elapsed() > DRAIN * 10 => return Ok(exit),
                // The pipes close a moment before the process can be reaped.
                (Err(RecvTimeoutError::Disconnected), None) => {
                    thread::sleep(pause);
                    pause = (pause * 2).min(Cancel::POLL);
                }
                _ => {}
            }
        }
    }

    /// Runs to the end with no input, and keeps about `limit` bytes of the output's start and end.
    pub fn capture(self, cancel: &Cancel, limit: usize) -> Result<Captured> {
        let mut excerpt = Excerpt::new(limit);
        let exit = self.stream("", cancel, |_, line| excerpt.push_line(line))?;
        Ok(Captured { exit, output: text::printable(&excerpt.finish()).into_owned() })
    }

    fn exit(&mut self, cancel: &Cancel) -> Result<Option<Exit>> {
        let status =
            self.tree.try_wait().context(format_args!("cannot wait for `{}`", self.program))?;
        let exit = status.map(Exit::Finished).or(cancel.is_cancelled().then_some(Exit::Cancelled));
        if exit.is_some() {
            self.tree.end();
        }
        Ok(exit)
    }
}

fn forward(pipe: PipeReader, stream: Stream, lines: SyncSender<(Stream, Vec<u8>)>) {
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        loop {
            let mut line = Vec::new();
            let read = pipe.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
            if !matches!(read, Ok(1..)) || lines.send((stream, line)).is_err() {
                break;
            }
        }
    });
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::Env;

    fn job(script: &str) -> Job {
        Job::spawn(crate::process::shell(&Env::default().with("PATH", "/usr/bin:/bin"), script))
            .unwrap()
    }

    #[test]
    fn input_goes_in_and_both_streams_come_out() {
        let mut seen = Vec::new();
        let exit = job("cat; echo oops >&2; exit 3").stream(
            "hello",
            &Cancel::default(),
            |stream, line| seen.push((stream, line.to_owned())),
        );
        assert_eq!(exit.unwrap().to_string(), "exited with code 3");
        assert!(seen.contains(&(Stream::Stdout, "hello".into())));
        assert!(seen.contains(&(Stream::Stderr, "oops".into())));
    }

    #[test]
    fn a_child_left_in_the_background_does_not_hold_the_job() {
        let captured = job("sleep 600 & echo started").capture(&Cancel::default(), 100).unwrap();
        assert!(captured.exit.success());
        assert_eq!(captured.output, "started\n");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn cancelling_ends_children_that_ignore_signals_or_left_the_group() {
        let (cancel, mut pids) = (Cancel::default(), Vec::new());
        let script =
            "trap '' TERM; sleep 600 & echo $!; setsid sh -c 'echo $$; exec sleep 600' & wait";
        let exit = job(script).stream("", &cancel, |_, pid| {
            pids.push(pid.to_owned());
            if pids.len() == 2 {
                cancel.cancel();
            }
        });
        assert_eq!(exit.unwrap(), Exit::Cancelled);
        pids.iter().for_each(|pid| wait_for_end(pid));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_daemon_ends_with_its_own_job_and_with_no_other() {
        const DAEMON: &str = "setsid sleep 600 > /dev/null 2>&1 & echo $!";
        let mut other = job(&format!("({DAEMON}); read _"));
        let (_input, output, _) = other.take_pipes().unwrap();
        let others = BufReader::new(output).lines().next().unwrap().unwrap();

        wait_for_end(job(DAEMON).capture(&Cancel::default(), 100).unwrap().output.trim());
        assert!(is_running(&others));
        drop(other);
        wait_for_end(&others);
    }

    #[cfg(target_os = "linux")]
    fn is_running(pid: &str) -> bool {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
    }

    #[cfg(target_os = "linux")]
    fn wait_for_end(pid: &str) {
        let patience = Cancel::default().with_timeout(Duration::from_secs(30));
        while is_running(pid) {
            assert!(patience.sleep(Cancel::POLL), "{pid} is still running");
        }
    }
}
