//! Offers the Scribe's work, and a nap, as one pull request. It takes no agent.

use jiff::{SignedDuration, Timestamp};

use super::base::{Base, Trunk};
use super::claim::Subject;
use super::dispatch::Workshop;
use super::round::Round;
use super::{Action, Deed, Report};
use crate::config::keys::watch;
use crate::git::Commit;
use crate::github::{Body, NewPull, Pull};
use crate::memory::{self, NapOptions};
use crate::store::INBOX;
use crate::{Result, files, text};

const BRANCH_PREFIX: &str = "squad/scribe-";
const TITLE: &str = "Fold the team's pending entries";

/// How long an offer that was closed unmerged keeps the next one away.
const DECLINED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

fn is_an_offer(pull: &Pull) -> bool {
    pull.own_branch().is_some_and(|branch| branch.starts_with(BRANCH_PREFIX))
}

impl Round<'_> {
    pub(super) fn offer_scribe(&self, shop: &Workshop) -> Result<()> {
        let (ws, remote) = (&self.watcher.ws, &shop.claims.remote);
        let trunk = Trunk::fetch(ws, self.client, remote)?;
        let listing = [
            "ls-tree",
            "-rz",
            "--name-only",
            trunk.tip.as_str(),
            "--",
            &files::slashed(&trunk.team),
        ];
        let is_pending =
            |path: &&String| path.ends_with(".md") && path.rsplit('/').nth(1) == Some(INBOX);
        let pending = remote.repo().git(listing).fields()?.iter().filter(is_pending).count();
        if pending < ws.config.get(&watch::SCRIBE_AFTER)?.get() as usize || self.has_offered()? {
            return Ok(());
        }
        let report = |text| {
            self.watcher.report(Report::Did(Action { issue: None, deed: Deed::Opened, text }))
        };
        let files = text::count(pending, "pending file");
        if self.watcher.settings.dry_run {
            report(format!("the Scribe's pull request for {files}"));
            return Ok(());
        }
        let claim = shop.claims.take(Subject::Scribe, &self.watcher.cancel.child())?;
        let Some(claim) = claim else { return Ok(()) };
        if self.has_offered()? {
            return Ok(());
        }
        let (branch, into) = (format!("{BRANCH_PREFIX}{}", trunk.tip.short()), trunk.name.clone());
        // A watcher that died may have pushed it.
        if remote.find(&format!("refs/heads/{branch}"))?.is_none() {
            let base = Base::check_out(ws, trunk, &shop.scratch)?;
            let Some(commit) = fold(&base)? else { return Ok(()) };
            claim.push(&branch, &commit)?;
        }
        let body = format!(
            "The Scribe has folded {files} into the team's decisions and histories, and a nap has \
             moved older entries to the archives. No entry is lost, and no model was used.\n\n\
             If you close this unmerged, none is offered for a week."
        );
        let (title, body) = (Body::new(TITLE), Body::new(&body));
        let pull = NewPull { title, body, head: &branch, base: &into, draft: false };
        report(self.client.open_pull(&pull)?.html_url);
        Ok(())
    }

    /// Whether an offer is open, or the last one was declined of late.
    fn has_offered(&self) -> Result<bool> {
        for pull in self.client.open_pulls() {
            if is_an_offer(&pull?) {
                return Ok(true);
            }
        }
        let lately = Timestamp::now() - DECLINED_FOR;
        for pull in self.client.closed_pulls() {
            match pull? {
                pull if pull.updated_at < lately => break,
                pull if is_an_offer(&pull) => return Ok(pull.merged_at.is_none()),
                _ => {}
            }
        }
        Ok(false)
    }
}

/// The commit that holds the nap's changes, if it made any.
fn fold(base: &Base) -> Result<Option<Commit>> {
    memory::nap(&base.ws, NapOptions::default())?;
    let repo = base.ws.repo()?;
    // An archive that `.gitignore` covers still holds entries that left a tracked file.
    repo.git(["add", "--all", "--force", "--"]).arg(base.ws.store.dir()).run()?;
    if repo.git(["diff", "--cached", "--quiet"]).optional()?.is_some() {
        return Ok(None);
    }
    base.commit(&repo.git(["write-tree"]).run()?, &base.trunk.tip, TITLE).map(Some)
}
