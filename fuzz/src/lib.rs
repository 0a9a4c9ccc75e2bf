//! What the targets share.

use std::path::Path;

use squad::{Env, Workspace};

const ROSTER: &str = "## Members\n\n| Name | Role |\n|---|---|\n| Lead | Lead |\n\
    | Backend | Backend Dev |\n| Zoë | Frontend Dev |\n| Tester | Tester |\n| Scribe | Logger |\n";
/// No message needs more, whatever the input.
const LONGEST_ERROR: usize = 4_000;

/// A project with a small team, for readers that take a folder. It is in the temporary folder,
/// under a name that each run uses again, since libFuzzer exits without running destructors.
pub fn project(name: &str) -> Workspace {
    let root = std::env::temp_dir().join(format!("squad-fuzz-{name}"));
    squad::files::remove_dir(&root).unwrap();
    write(&root.join(".squad/team.md"), ROSTER);
    Workspace::at(&Env::default(), &root).unwrap()
}

pub fn write(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

/// What `read` makes of `text`, after checking that it makes the same of it with CRLF line ends.
pub fn either_line_end<T: PartialEq + std::fmt::Debug>(text: &str, read: impl Fn(&str) -> T) -> T {
    let answer = read(text);
    if text.contains('\n') && !text.contains('\r') {
        assert_eq!(answer, read(&text.replace('\n', "\r\n")), "LF and CRLF read differently");
    }
    answer
}

/// The result without its error, which must say something in a bounded space. An error's words
/// may quote the input, so they can differ with its line ends.
pub fn accepted<T>(result: squad::Result<T>, input: &str) -> Option<T> {
    let check = |error: &squad::Error| {
        let length = error.with_hints().len();
        assert!(!error.to_string().trim().is_empty(), "an error says nothing");
        assert!(length <= LONGEST_ERROR + 4 * input.len(), "an error has {length} bytes");
    };
    result.inspect_err(check).ok()
}
