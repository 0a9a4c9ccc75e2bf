//! Claims: refs under `refs/squad/claims/` on the remote, which say who is working on what.
//!
//! A claim points at a commit whose message is a lease. Every change to it is a compare-and-swap,
//! so Git decides each race. Work is pushed in one atomic update with a renewal, so a watcher that
//! has lost its claim cannot push, however long it slept and whatever its clock says.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::git::Commit;
use crate::git::remote::{Remote, Update};
use crate::process::Cancel;
use crate::sync::lock;
use crate::{Error, Result, ResultExt, clock};

const PREFIX: &str = "refs/squad/claims/";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Issue(u64),
    Scribe,
}

impl Subject {
    fn in_ref(name: &str) -> Option<Self> {
        match name.strip_prefix(PREFIX)? {
            "scribe" => Some(Self::Scribe),
            name => name.strip_prefix("issue-")?.parse().ok().map(Self::Issue),
        }
    }

    fn ref_name(self) -> String {
        match self {
            Self::Issue(number) => format!("{PREFIX}issue-{number}"),
            Self::Scribe => format!("{PREFIX}scribe"),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Issue(number) => write!(f, "#{number}"),
            Self::Scribe => f.write_str("the Scribe's work"),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Lease {
    /// Random, since a public repository shows its refs to all.
    holder: String,
    expires: Timestamp,
}

/// The claims on one remote.
#[derive(Clone)]
pub struct Claims {
    pub remote: Remote,
    pub lease: Duration,
}

impl Claims {
    /// What is being worked on now, by any watcher.
    pub fn live(&self) -> Result<BTreeSet<Subject>> {
        let mut live = BTreeSet::new();
        for (name, commit) in self.remote.refs(&format!("{PREFIX}*"))? {
            // A claim can be released, and its commit gone, by the time that it is fetched.
            if self.is_live(&commit).unwrap_or(true) {
                live.extend(Subject::in_ref(&name));
            }
        }
        Ok(live)
    }

    /// Claims `subject`, unless another watcher has it. `work` is cancelled if the claim is lost.
    pub fn take(&self, subject: Subject, work: &Cancel) -> Result<Option<Claim>> {
        let name = subject.ref_name();
        let found = self.remote.find(&name)?;
        if found.as_ref().map(|commit| self.is_live(commit)).transpose()? == Some(true) {
            return Ok(None);
        }
        let at = Mutex::new(found);
        let hold = Hold { claims: self.clone(), name, holder: clock::nonce(12), at };
        Ok(hold.renew(None)?.then(|| Claim::keep(hold, work.clone())))
    }

    fn is_live(&self, commit: &Commit) -> Result<bool> {
        let read = || self.remote.repo().git(["cat-file", "commit", commit.as_str()]).run();
        let commit = read().or_else(|_| self.remote.fetch(commit).and_then(|()| read()))?;
        let message = commit.split_once("\n\n").map_or("", |(_, message)| message);
        Ok(serde_json::from_str(message).is_ok_and(|lease: Lease| lease.expires > Timestamp::now()))
    }

    fn write_lease(&self, holder: &str) -> Result<Commit> {
        let repo = self.remote.repo();
        let expires = Timestamp::now().checked_add(self.lease).context("the lease is too long")?;
        let lease = serde_json::json!(Lease { holder: holder.to_owned(), expires });
        let tree = repo.git(["mktree"]).run()?;
        let mut commit =
            repo.git(["commit-tree", "--no-gpg-sign", &tree, "-m", &lease.to_string()]);
        for role in ["AUTHOR", "COMMITTER"] {
            commit = commit.env(&format!("GIT_{role}_NAME"), "Ralph");
            commit = commit.env(&format!("GIT_{role}_EMAIL"), "ralph@squad.invalid");
        }
        repo.resolve(&commit.run()?)
    }
}

struct Hold {
    claims: Claims,
    name: String,
    holder: String,
    /// Where we last saw the ref.
    at: Mutex<Option<Commit>>,
}

impl Hold {
    /// Writes a new lease, with `also` in the same push. False means that another watcher has it.
    fn renew(&self, also: Option<Update<'_>>) -> Result<bool> {
        let remote = &self.claims.remote;
        let mut at = lock(&self.at);
        let lease = self.claims.write_lease(&self.holder)?;
        let swap = Update::Swap { name: &self.name, from: at.as_ref(), to: Some(&lease) };
        let updates: Vec<_> = [swap].into_iter().chain(also).collect();
        if let Err(error) = remote.push(&updates) {
            match remote.find(&self.name)? {
                found if found == *at => return Err(error),
                // Only the answer was lost.
                Some(found) if found == lease => {}
                _ => return Ok(false),
            }
        }
        *at = Some(lease);
        Ok(true)
    }
}

/// A claim that is held. It is renewed in the background, and released when dropped.
pub struct Claim {
    hold: Arc<Hold>,
    done: Cancel,
    keeper: Option<JoinHandle<()>>,
}

impl Claim {
    fn keep(hold: Hold, work: Cancel) -> Self {
        let (hold, done) = (Arc::new(hold), Cancel::default());
        let keeper = std::thread::spawn({
            let (hold, done) = (Arc::clone(&hold), done.clone());
            move || {
                // A renewal that cannot reach the remote is tried again. The lease outlasts two.
                while done.sleep(hold.claims.lease / 3) {
                    if hold.renew(None) == Ok(false) {
                        return work.cancel();
                    }
                }
            }
        });
        Self { hold, done, keeper: Some(keeper) }
    }

    pub fn remote(&self) -> &Remote {
        &self.hold.claims.remote
    }

    /// Moves `branch` forward to `commit`, if the claim is still ours.
    pub fn push(&self, branch: &str, commit: &Commit) -> Result<()> {
        match self.hold.renew(Some(Update::Advance { branch, to: commit }))? {
            true => Ok(()),
            false => Err(Error::new("another watcher has taken the claim over")),
        }
    }

    /// Whether the claim is still ours. It asks the remote.
    pub fn is_held(&self) -> Result<bool> {
        let at = lock(&self.hold.at);
        Ok(self.hold.claims.remote.find(&self.hold.name)? == *at)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.done.cancel();
        self.keeper.take().map(JoinHandle::join);
        let Hold { claims, name, at, .. } = &*self.hold;
        let at = lock(at);
        // If this fails, the claim is another's by now, or it will expire.
        claims.remote.push(&[Update::Swap { name, from: at.as_ref(), to: None }]).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Env;
    use crate::git::{Git, Repo};

    const ONE: Subject = Subject::Issue(1);

    /// Clones of one bare remote.
    fn machines<const N: usize>() -> (tempfile::TempDir, [Claims; N]) {
        let folder = tempfile::tempdir().unwrap();
        let env = Env::default().with("PATH", std::env::var_os("PATH").unwrap());
        let remote = folder.path().join("remote.git");
        Git::new(&env, ["init", "--bare"]).arg(&remote).run().unwrap();
        let machines = std::array::from_fn(|n| {
            let clone = folder.path().join(n.to_string());
            Git::new(&env, ["clone"]).args([&remote, &clone]).run().unwrap();
            let repo = Repo::discover(&clone, &env).unwrap().unwrap();
            Claims { remote: Remote::new(&repo, "origin"), lease: Duration::from_secs(600) }
        });
        (folder, machines)
    }

    fn take(claims: &Claims) -> Option<Claim> {
        claims.take(ONE, &Cancel::default()).unwrap()
    }

    /// The claim of a watcher that slept through its lease.
    fn lapsed(claims: &Claims) -> Hold {
        let claims = Claims { lease: Duration::ZERO, ..claims.clone() };
        let hold = Hold { claims, name: ONE.ref_name(), holder: "a".into(), at: Mutex::new(None) };
        assert!(hold.renew(None).unwrap());
        hold
    }

    #[test]
    fn of_watchers_that_race_one_wins_and_its_release_frees_the_claim() {
        let (_folder, machines) = machines::<4>();
        let won: Vec<Claim> = std::thread::scope(|scope| {
            let racers = machines.each_ref().map(|claims| {
                // A loser may find the winner's ref locked but not yet written.
                scope.spawn(|| claims.take(ONE, &Cancel::default()).ok().flatten())
            });
            racers.into_iter().filter_map(|racer| racer.join().unwrap()).collect()
        });
        assert_eq!(won.len(), 1);
        assert!(machines.iter().all(|claims| claims.live().unwrap() == [ONE].into()));
        drop(won);
        assert!(take(&machines[0]).is_some());
    }

    #[test]
    fn a_watcher_whose_claim_was_taken_over_can_neither_push_nor_release() {
        let (_folder, [a, b]) = machines();
        let sleeper = lapsed(&a);
        assert!(b.live().unwrap().is_empty());
        let successor = take(&b).unwrap();

        let work = Cancel::default();
        let sleeper = Claim::keep(sleeper, work.clone());
        assert!(sleeper.push("work", &a.write_lease("any commit").unwrap()).is_err());
        assert!(!work.sleep(Duration::from_secs(120)), "its work is cancelled");
        drop(sleeper);
        assert_eq!(a.remote.find("refs/heads/work").unwrap(), None);
        assert!(successor.is_held().unwrap());
    }

    #[test]
    fn a_push_never_replaces_a_commit() {
        let (_folder, [a]) = machines();
        let claim = take(&a).unwrap();
        let [theirs, ours] = ["theirs", "ours"].map(|text| a.write_lease(text).unwrap());
        claim.push("work", &theirs).unwrap();
        assert!(claim.push("work", &ours).is_err());
        assert_eq!(a.remote.find("refs/heads/work").unwrap(), Some(theirs));
        assert!(claim.is_held().unwrap());
    }
}
