//! A run's events on disk: one JSON line each, appended under a lock by any process.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{Event, EventKind, Origin, RunState};
use crate::{Error, Result, ResultExt, files, secrets};

/// Reads a journal as it grows, and keeps the state that it adds up to.
pub struct Tail {
    path: PathBuf,
    file: File,
    /// The end of the last whole line that was read.
    offset: u64,
    state: RunState,
    /// Applied to `state`, and not yet handed out.
    fresh: Vec<Event>,
}

impl Tail {
    pub(super) fn create(path: &Path, origin: Origin) -> Result<()> {
        let (line, _) = encode(EventKind::Created(Box::new(origin)))?;
        files::write(path, line)
    }

    pub(super) fn open(path: &Path) -> Result<Self> {
        let (mut file, mut offset) = (File::open(path).on("open", path)?, 0);
        let fresh = read_events(&mut file, &mut offset, path)?;
        let Some(Event { at, kind: EventKind::Created(origin) }) = fresh.first() else {
            return Err(Error::at(path, 1, "this is not the start of a run"));
        };
        let mut state = RunState::new((**origin).clone(), *at);
        fresh.iter().for_each(|event| state.apply(event));
        Ok(Self { path: path.to_owned(), file, offset, state, fresh })
    }

    /// As of the last poll.
    pub fn state(&self) -> &RunState {
        &self.state
    }

    pub fn into_state(self) -> RunState {
        self.state
    }

    /// The events since the last poll. The first gives them all.
    pub fn poll(&mut self) -> Result<Vec<Event>> {
        self.catch_up()?;
        Ok(std::mem::take(&mut self.fresh))
    }

    /// Appends what `decide` returns for the latest state. No other event can come between the two.
    pub(super) fn append(
        &mut self,
        decide: impl FnOnce(&RunState) -> Result<Option<EventKind>>,
    ) -> Result<bool> {
        let lock = files::lock_file(&self.path.with_extension("lock"))?;
        lock.lock().on("lock", &self.path)?;
        self.catch_up()?;
        let Some(kind) = decide(&self.state)? else { return Ok(false) };
        let (line, event) = encode(kind)?;
        self.write(&line, is_milestone(&event.kind)).on("write", &self.path)?;
        self.offset += line.len() as u64;
        self.state.apply(&event);
        self.fresh.push(event);
        Ok(true)
    }

    fn write(&self, line: &str, sync: bool) -> std::io::Result<()> {
        let mut file = File::options().write(true).open(&self.path)?;
        // Drops half a line from a writer that was killed or ran out of space.
        if file.metadata()?.len() != self.offset {
            file.set_len(self.offset)?;
        }
        file.seek(SeekFrom::Start(self.offset))?;
        file.write_all(line.as_bytes())?;
        if sync { file.sync_data() } else { Ok(()) }
    }

    fn catch_up(&mut self) -> Result<()> {
        for event in read_events(&mut self.file, &mut self.offset, &self.path)? {
            self.state.apply(&event);
            self.fresh.push(event);
        }
        Ok(())
    }
}

/// Events whose loss in a power cut would repeat work or forget a person's answer.
fn is_milestone(kind: &EventKind) -> bool {
    matches!(kind, EventKind::StepEnded(_) | EventKind::Controlled { .. } | EventKind::Ended { .. })
}

/// The line to write, and the event as every reader will see it: without secrets.
fn encode(kind: EventKind) -> Result<(String, Event)> {
    let encoded = || {
        let mut value = serde_json::to_value(Event { at: Timestamp::now(), kind })?;
        secrets::redact_json(&mut value);
        serde_json::Result::Ok((format!("{value}\n"), serde_json::from_value(value)?))
    };
    encoded().context("cannot record an event")
}

fn read_events(file: &mut File, offset: &mut u64, path: &Path) -> Result<Vec<Event>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(*offset))
        .and_then(|_| file.read_to_end(&mut bytes))
        .on("read", path)?;
    let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
    let events = serde_json::Deserializer::from_slice(&bytes[..whole]).into_iter();
    let events = events.collect::<Result<_, _>>().on("read", path)?;
    *offset += whole as u64;
    Ok(events)
}
