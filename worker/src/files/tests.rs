use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileChange, FileKind};
use stell_sandbox::PathSet;

use super::*;

fn sh(root: &Path, script: &str) {
    assert!(Command::new("sh").args(["-ec", script]).current_dir(root).status().unwrap().success());
}

struct Project {
    root: tempfile::TempDir,
    scanner: Scanner,
}

impl Project {
    fn new(script: &str) -> (Self, String) {
        let root = tempfile::tempdir().unwrap();
        let hidden = PathSet::literal(&root.path().join("hidden"));
        let mut project = Self { scanner: Scanner::new(root.path().into(), hidden, None), root };
        let first = project.after(script, &[]);
        (project, first)
    }

    /// What a scan reports: `path=content`, `-path`, `path!` if uncovered, `^` first if surfaced.
    fn after(&mut self, script: &str, include: &[&str]) -> String {
        sh(self.root.path(), script);
        let mut changes = Vec::new();
        let include = include.iter().map(PathBuf::from).collect();
        self.scanner.scan(include, None, |batch| changes.extend(batch.changes));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let show = |change: &FileChange| {
            let path = String::from_utf8_lossy(&change.path);
            let mark = if change.surfaced { "^" } else { "" };
            match &change.content {
                _ if change.kind() == FileKind::Uncovered => format!("{path}!"),
                Some(Content::Data(data)) => {
                    format!("{mark}{path}={}", String::from_utf8_lossy(data).trim())
                }
                _ => format!("-{path}"),
            }
        };
        changes.iter().map(show).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn the_first_scan_has_all_but_gits_own_data_and_hidden_ignored_and_special_files() {
    let (_, first) = Project::new(
        "mkdir -p .git inner/.git out; touch .git/a inner/.git/a inner/a out/a hidden
         printf '\\357\\273\\277out/\\r\\n' > .gitignore; mkfifo pipe; ln -s /etc link",
    );
    assert_eq!(first, ".gitignore=\u{feff}out/ inner/.git (repository)! inner/a= link=/etc");
}

#[test]
fn a_change_is_seen_even_with_the_same_size_and_time() {
    let (mut project, _) = Project::new("echo 0 > a");
    for step in 1..9 {
        let script = format!("echo {step} > a; touch -t 200001010000 a");
        assert_eq!(project.after(&script, &[]), format!("a={step}"));
    }
}

#[test]
fn a_folder_is_followed_when_it_moves_and_not_when_it_becomes_a_link() {
    let (mut project, _) = Project::new("mkdir -p a/b; echo 1 > a/b/f");
    assert_eq!(project.after("mv a z", &[]), "-a/b/f z/b/f=1");
    assert_eq!(project.after("echo 2 > z/b/f", &[]), "z/b/f=2");
    assert_eq!(project.after("mv z hidden; ln -s hidden z", &[]), "z=hidden -z/b/f");
    assert!(!project.after("echo 3 > hidden/b/f", &[]).contains('3'));
}

#[test]
fn a_change_to_the_ignore_rules_is_neither_a_deletion_nor_new_work() {
    let (mut project, _) = Project::new("mkdir new old; touch new/a old/a; echo old > .gitignore");
    let changes = project.after("echo new > .gitignore; touch new/b", &[]);
    assert!(
        changes.contains("^old/a=") && !changes.contains("-new/a") && !changes.contains("new/b")
    );
    assert!(project.after("echo 1 > new/a", &[]).contains("new/a=1"));
}

#[test]
fn an_ignored_file_is_followed_once_it_is_asked_for() {
    let (mut project, _) =
        Project::new("mkdir -p out/x; touch out/x/a out/x/b; echo out > .gitignore");
    assert!(project.after("", &["out/x/a", "absent"]).ends_with("-absent out/x/a="));
    assert!(project.after("echo 1 | tee out/x/a > out/x/b", &[]).ends_with("out/x/a=1"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_files_are_untouched_only_from_a_scan_to_the_next_change_that_it_would_see() {
    let (mut project, _) = Project::new("mkdir -p src out; touch src/a; echo out > .gitignore");
    assert!(!Scanner::new(project.root.path().into(), PathSet::default(), None).is_untouched());
    sh(project.root.path(), "cat src/a; touch out/built");
    assert!(project.scanner.is_untouched());
    sh(project.root.path(), "echo 1 > src/a");
    assert!(!project.scanner.is_untouched());
    assert_eq!(project.after("", &[]), "src/a=1");
    assert!(project.scanner.is_untouched());
}

#[test]
#[cfg(target_os = "linux")]
fn an_ignored_file_that_was_there_when_nothing_was_touched_surfaces_when_it_is_moved_in() {
    let (mut project, _) = Project::new("mkdir out; echo out > .gitignore");
    // Longer than the file system's clock may lag.
    sh(project.root.path(), "echo 1 > out/a; sleep 0.03");
    assert!(project.scanner.is_untouched());
    assert_eq!(project.after("mv out/a a", &[]), "^a=1");
}

#[test]
fn a_huge_file_is_named_and_not_read() {
    let (mut project, _) = Project::new("");
    fs::File::create(project.root.path().join("huge")).unwrap().set_len(5 << 30).unwrap();
    assert_eq!(project.after("", &[]), "huge!");
}

#[test]
fn more_changes_than_the_watcher_can_queue_are_all_seen() {
    let (mut project, _) = Project::new("");
    (0..9000).for_each(|n| fs::write(project.root.path().join(n.to_string()), "x").unwrap());
    assert_eq!(project.after("", &[]).split(' ').count(), 9000);
}

fn write(root: &Path, path: &str, kind: FileKind, text: Option<&str>) -> Result<(), String> {
    let content = text.map(|text| Content::Data(text.into()));
    let change = FileChange { path: path.into(), kind: kind.into(), content, ..Default::default() };
    apply(root, &root.join("start"), change).map_err(|problem| problem.message)
}

#[test]
fn a_file_gets_its_own_permissions_or_else_keeps_the_groups() {
    let root = tempfile::tempdir().unwrap();
    sh(root.path(), "touch a; chmod 664 a");
    let mode = || fs::metadata(root.path().join("a")).unwrap().mode() & 0o777;
    write(root.path(), "a", FileKind::Executable, Some("1")).unwrap();
    assert_eq!(mode(), 0o775);
    let content = Some(Content::Data(Vec::new()));
    let private = FileChange { path: "a".into(), mode: Some(0o600), content, ..Default::default() };
    apply(root.path(), root.path(), private).unwrap();
    assert_eq!(mode(), 0o600);
}

#[test]
fn a_removal_takes_empty_folders_with_it_but_for_the_starting_one() {
    let root = tempfile::tempdir().unwrap();
    sh(root.path(), "mkdir -p start/inner; touch start/inner/a");
    write(root.path(), "start/inner/a", FileKind::Unspecified, None).unwrap();
    assert_eq!(fs::read_dir(root.path().join("start")).unwrap().count(), 0);
}

#[test]
fn a_link_is_replaced_and_never_written_through() {
    let root = tempfile::tempdir().unwrap();
    sh(root.path(), "mkdir real; echo old > real/a; ln -s real folder; ln -s real/a file");
    write(root.path(), "file", FileKind::Regular, Some("new")).unwrap();
    let refusal = write(root.path(), "folder/a", FileKind::Regular, Some("new")).unwrap_err();
    assert!(refusal.contains("symbolic link"));
    assert_eq!(fs::read_to_string(root.path().join("real/a")).unwrap(), "old\n");
    assert_eq!(fs::read_to_string(root.path().join("file")).unwrap(), "new");
}
