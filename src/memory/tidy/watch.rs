//! Runs the Scribe whenever a file lands in an inbox.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use notify::{EventKind, RecursiveMode, Watcher};

use super::{ScribeReport, scribe};
use crate::process::Cancel;
use crate::store::INBOX;
use crate::{Result, ResultExt, Workspace};

/// An agent's editor may write a file in several steps. It counts as finished after this much quiet.
const QUIET: Duration = Duration::from_millis(300);
/// A steady stream of files is still folded this often.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Folds what is pending, then each new arrival, until `cancel`. A round that fails is reported,
/// and the watch goes on.
pub fn scribe_on_arrival(
    workspace: &Workspace,
    cancel: &Cancel,
    mut report: impl FnMut(Result<ScribeReport>) -> Result<()>,
) -> Result<()> {
    let folder = workspace.store.dir();
    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).on("watch", folder)?;
    // The whole folder, since inboxes come and go with branches and members.
    watcher.watch(folder, RecursiveMode::Recursive).on("watch", folder)?;
    report(Ok(scribe(workspace)?))?;

    let is_arrival = |event: &notify::Event| {
        let in_inbox = |path: &Path| {
            path.strip_prefix(folder).is_ok_and(|path| path.iter().any(|part| part == INBOX))
        };
        let adds =
            matches!(event.kind, EventKind::Create(_) | EventKind::Modify(_) | EventKind::Any);
        event.need_rescan() || (adds && event.paths.iter().any(|path| in_inbox(path)))
    };
    let mut first_and_last: Option<(Instant, Instant)> = None;
    while !cancel.is_cancelled() {
        // An error may stand for events that were lost.
        if events
            .recv_timeout(Cancel::POLL)
            .is_ok_and(|event| event.as_ref().map_or(true, is_arrival))
        {
            let now = Instant::now();
            first_and_last = Some((first_and_last.map_or(now, |(first, _)| first), now));
        }
        let is_due = |(first, last): &mut (Instant, Instant)| {
            last.elapsed() >= QUIET || first.elapsed() >= LONGEST_WAIT
        };
        if first_and_last.take_if(is_due).is_some() {
            report(scribe(workspace))?;
        }
    }
    Ok(())
}
