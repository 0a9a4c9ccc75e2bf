use squad::git::Repo;

use crate::support::Project;

fn repo(project: &Project) -> Repo {
    Repo::discover(&project.root, &project.library_env()).unwrap().unwrap()
}

#[test]
fn the_working_tree_is_compared_whole_and_left_as_it_is() {
    let project = Project::new();
    project.write(".gitignore", "*.log\n");
    project.write("old name.txt", "one\ntwo\nthree\n");
    project.write("link", "a file\n");
    project.commit();
    project.git(["config", "diff.external", "false"]);
    project.git(["mv", "old name.txt", "new \"name\".txt"]);
    project.write("README.md", "diff --git a/x b/x\n");
    project.write("café/new.rs", "fn main() {}\n");
    project.write("noise.log", "ignored\n");
    std::fs::remove_file(project.root.join("link")).unwrap();
    std::os::unix::fs::symlink("README.md", project.root.join("link")).unwrap();
    let status = project.git(["status", "--porcelain"]);

    let diffs = repo(&project).file_diffs("HEAD", None).unwrap();

    let paths: Vec<_> = diffs.iter().map(|diff| diff.path.as_str()).collect();
    assert_eq!(paths, ["README.md", "café/new.rs", "link", "new \"name\".txt"]);
    assert!(diffs[1].patch.ends_with("+fn main() {}\n"));
    assert!(diffs[2].patch.contains("-a file") && diffs[2].patch.contains("+README.md"));
    assert_eq!(diffs[3].renamed_from.as_deref(), Some("old name.txt"));
    assert_eq!(repo(&project).changed_paths("HEAD", None).unwrap().len(), 5);
    assert_eq!(project.git(["status", "--porcelain"]), status);
}

#[test]
fn a_repository_with_no_commit_has_a_diff() {
    let project = Project::empty();
    project.write("a.txt", "first\n");
    let repo = repo(&project);
    assert!(repo.diff(&repo.empty_tree().unwrap(), None).unwrap().ends_with("+first\n"));
}
