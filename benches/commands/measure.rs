//! Wall time and peak memory.

use std::fmt;
use std::fs::File;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::fixture::Fixture;
use crate::scenes::{Call, Kind};
use crate::support::{Outcome, Project};

const ROUNDS: usize = 7;
/// What is slow gets fewer rounds.
const PATIENCE: Duration = Duration::from_millis(1_500);

pub struct Sample {
    pub time: Duration,
    pub peak_kib: Option<u64>,
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.time.as_secs_f64() {
            seconds @ 1.0.. => write!(f, "{seconds:.1} s")?,
            seconds @ 0.01.. => write!(f, "{:.0} ms", seconds * 1e3)?,
            seconds => write!(f, "{:.1} ms", seconds * 1e3)?,
        }
        self.peak_kib.map_or(Ok(()), |kib| write!(f, ", {} MiB", kib.div_ceil(1024)))
    }
}

/// The results of as many rounds as there is patience for, and at least one.
pub fn rounds<T>(mut round: impl FnMut() -> T) -> Vec<T> {
    let started = Instant::now();
    (0..ROUNDS).take_while(|&n| n == 0 || started.elapsed() < PATIENCE).map(|_| round()).collect()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// A sample for each call. The first round warms the file cache and gives the memory, and its time
/// counts only where it is too slow to repeat.
pub fn scene(fixture: &Fixture, calls: &[Call]) -> Vec<Sample> {
    let run = |call: &Call| timed(&fixture.project, call, &fixture.words(call), None);
    let started = Instant::now();
    let mut samples = Vec::new();
    let mut reading = Duration::ZERO;
    for call in calls {
        let mut sample = once(&fixture.project, call, &fixture.words(call));
        if call.kind == Kind::Reads {
            let started = Instant::now();
            sample.time = median(rounds(|| run(call)));
            reading += started.elapsed();
        }
        samples.push(sample);
    }

    let writing = || calls.iter().enumerate().filter(|(_, call)| call.kind != Kind::Reads);
    if writing().next().is_none() {
        return samples;
    }
    if started.elapsed() - reading < PATIENCE {
        let rounds = rounds(|| {
            fixture.reset();
            writing().map(|(_, call)| run(call)).collect::<Vec<_>>()
        });
        for (column, (at, _)) in writing().enumerate() {
            samples[at].time = median(rounds.iter().map(|round| round[column]).collect());
        }
    }
    fixture.reset();
    for (at, _) in writing().filter(|(_, call)| call.kind == Kind::EachStep) {
        samples[at].time /= fixture.size.steps as u32;
    }
    samples
}

/// One run, under GNU `time` if there is one.
pub fn once(project: &Project, call: &Call, words: &[String]) -> Sample {
    let report = project.home.join("peak");
    project.write(&report, "");
    let gauge = which::which("time").ok().filter(|_| cfg!(target_os = "linux")).map(|time| {
        let mut gauge = project.command(time);
        gauge.args(["-f", "%M", "-o"]).arg(&report).arg("squad");
        gauge
    });
    let time = timed(project, call, words, gauge);
    Sample { time, peak_kib: project.read(report).lines().last().and_then(|kib| kib.parse().ok()) }
}

/// `launcher` is a command that starts `squad`, where it is not started directly.
fn timed(project: &Project, call: &Call, words: &[String], launcher: Option<Command>) -> Duration {
    let stdin = project.home.join("stdin");
    project.write(&stdin, call.stdin);
    let mut command = launcher.unwrap_or_else(|| project.command("squad"));
    command.args(words).stdin(File::open(stdin).unwrap());
    let started = Instant::now();
    let outcome = Outcome::of(&mut command);
    let time = started.elapsed();
    // A FAIL verdict and a run that waits are answers too.
    let answered =
        matches!(outcome.code, Some(0 | 2 | 3)) || call.may_fail && !outcome.stdout.is_empty();
    assert!(answered, "{words:?}: {outcome:#?}");
    time
}
