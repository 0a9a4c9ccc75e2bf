//! Processes that run at once, and that die half-way.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;
use std::time::Instant;

use super::{LOG, all_memory, decide, old_entries};
use crate::support::Project;

#[track_caller]
fn assert_each_once(project: &Project, lines: impl Iterator<Item = String>) {
    let memory = all_memory(project);
    lines.for_each(|line| assert_eq!(memory.matches(&line).count(), 1, "{line}"));
}

#[test]
fn writers_scribes_and_naps_at_once_lose_and_repeat_nothing() {
    let project = &Project::with_team();
    project.write(LOG, old_entries(40));
    std::thread::scope(|scope| {
        for writer in 0..6 {
            scope.spawn(move || {
                for n in writer * 4..writer * 4 + 4 {
                    decide(project, "Same", &format!("Rule {}.", 40 + n));
                    project.squad([if n % 2 == 0 { "scribe" } else { "nap" }]).success();
                }
            });
        }
    });
    assert_each_once(project, (0..64).map(|n| format!("Rule {n}.")));
    assert!(project.read(LOG).len() <= 20 * 1024);
}

#[test]
fn a_line_appended_just_as_nap_cuts_the_log_loses_nothing() {
    let project = Project::with_team();
    let (log, entries) = (project.root.join(LOG), old_entries(40));
    for _ in 0..8 {
        project.git(["clean", "-fdq"]);
        project.write(LOG, &entries);
        let mut nap = project.command("squad").arg("nap").stdout(Stdio::null()).spawn().unwrap();
        while log.metadata().unwrap().len() == entries.len() as u64
            && nap.try_wait().unwrap().is_none()
        {
            std::thread::yield_now();
        }
        File::options().append(true).open(&log).unwrap().write_all(b"Rule 40.\n").unwrap();
        assert!(nap.wait().unwrap().success());
        assert_each_once(&project, (0..=40).map(|n| format!("Rule {n}.")));
    }
}

#[test]
fn a_nap_killed_while_it_writes_is_finished_by_the_next() {
    let project = Project::with_team();
    let members = 12;
    let history = |member: usize| format!(".squad/agents/m{member:02}/history.md");
    project.write(LOG, old_entries(30));
    for member in 0..members {
        project
            .write(history(member), old_entries(14).replace("Rule", &format!("Fact {member} of")));
        project.write(
            format!(".squad/agents/m{member:02}/inbox/a.md"),
            format!("Pending {member}.\n"),
        );
    }
    project.commit();
    let lines = || {
        let facts =
            (0..members).flat_map(|member| (0..14).map(move |n| format!("Fact {member} of {n}.")));
        facts
            .chain((0..30).map(|n| format!("Rule {n}.")))
            .chain((0..members).map(|member| format!("Pending {member}.")))
    };

    // Killed once it has written a given archive, cut a given log or emptied a given inbox.
    let size = |path: &str| project.root.join(path).metadata().map(|file| file.len()).ok();
    for sign in
        [".squad/agents/m00/history-archive.md", &history(3), ".squad/agents/m00/inbox/a.md"]
    {
        project.git(["checkout", "-q", "."]);
        project.git(["clean", "-fdq"]);
        let (before, started) = (size(sign), Instant::now());
        let mut nap = project.command("squad").arg("nap").stdout(Stdio::null()).spawn().unwrap();
        while size(sign) == before {
            assert!(started.elapsed().as_secs() < 120, "nap never changed {sign}");
            std::thread::yield_now();
        }
        nap.kill().unwrap();
        nap.wait().unwrap();

        let memory = all_memory(&project);
        assert!(lines().all(|line| memory.contains(&line)), "lost by a kill after {sign}");
        project.squad(["nap"]).success();
        assert_each_once(&project, lines());
        assert!(!project.git(["status", "--porcelain", "-uall"]).contains(".squad-tmp"));
    }
}
