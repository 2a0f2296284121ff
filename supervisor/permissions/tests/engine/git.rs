//! When a command line gets to write `.git`.

use stell_permissions::{Mode, Reach, Verdict};

use crate::world::World;

fn reach(line: &str) -> Reach {
    let decision = World::new(Mode::Auto).run(line);
    assert_eq!(decision.verdict, Verdict::Allow, "{line:?}: {}", decision.reason);
    decision.reach
}

#[test]
fn everyday_writes_get_a_writable_git_directory() {
    #[rustfmt::skip]
    let lines = [
        "git add -A && git commit -m 'Fix' && git status", "git add *.rs", "git commit -sam'Sign it'",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever) `run` $(this)\n\n1) Or \"this\"\nEOF\n)\"",
        "git commit -F - <<'EOF'\nFix\nEOF", "git commit --amend --no-edit --no-gpg-sign",
        "cd src && git switch -c topic", "git -C src checkout -b topic", "git branch topic",
        "git stash push -m x 2>&1 | tail -1", "git merge -X ours topic", "git rebase --onto a b",
        "git reset --hard HEAD~", "git restore --staged .", "git tag -a v1 -m v1", "git mv a b",
        "git rm a > /dev/null", "git cherry-pick -s abc",
    ];
    for line in lines {
        assert_eq!(reach(line), Reach::Git, "{line:?}");
    }
}

#[test]
fn anything_that_could_misuse_it_does_not() {
    #[rustfmt::skip]
    let lines = [
        "git status", "git branch", "git push", "git config a.b c", "git -c a=b commit",
        "git --git-dir=x commit", "git --exec-path=x add .", "git rebase --exec a b",
        "git rebase -ix a", "git rebase --ex=a", "git merge -s mine a", "git commit -S",
        "git commit -aS", "git tag -s v1", "git commit $flags", "git commit -m $text",
        "GIT_DIR=x git add .", "export GIT_EDITOR=a; git commit", "env GIT_X=1 git add .",
        "./git add .", "git add . && make", "git commit -m \"$(./a)\"", "git add . > log",
        "cd /etc && git add .", "cd \"$d\" && git add .", "git -C .. add .", "git add ${v@P}",
        "git mv a .git/hooks/pre-commit", "git stash list --output=f", "git my-alias",
    ];
    for line in lines {
        assert_eq!(reach(line), Reach::Sandbox, "{line:?}");
    }
}

#[test]
fn the_reason_says_why_a_mixed_line_cannot_commit() {
    let world = World::new(Mode::Auto);
    assert!(world.run("make && git commit").reason.contains("`.git` stays read-only"));
    assert!(!world.run("git commit").reason.contains("read-only"));
}

#[test]
fn only_a_read_only_git_directory_in_a_writable_workspace_needs_it() {
    let private = World { git_is_read_only: false, ..World::new(Mode::Auto) };
    let read_only = World { read_only_sandbox: true, ..World::new(Mode::Auto) };
    assert_eq!(private.run("git add .").reach, Reach::Sandbox);
    assert_eq!(read_only.run("git add .").reach, Reach::Sandbox);
}

#[test]
fn the_mode_still_has_its_say() {
    let asked = World::new(Mode::Ask).run("git add .");
    assert_eq!((asked.verdict, asked.reach), (Verdict::Ask, Reach::Git));
    let bypassed = World::new(Mode::Bypass).run("git add .");
    assert_eq!((bypassed.verdict, bypassed.reach), (Verdict::Allow, Reach::Git));
}
