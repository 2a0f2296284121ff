//! A redirect is a write, judged where the shell would be at that point.

use stell_permissions::Verdict::{Allow, Ask, Deny};
use stell_permissions::{Mode, Reach};

use crate::world::World;

#[test]
fn a_redirect_beyond_the_sandbox_is_asked_about() {
    #[rustfmt::skip]
    World::new(Mode::Auto).expect(Ask, &[
        "a > /etc/f", "a >> ~/f", "a 2> \"$HOME/f\"", "a &> ../f", "a >| '/etc/f'", "a >& /etc/f",
        "> /etc/f", "{ a; } > /etc/f", "cat <<E > /etc/f\nE", "sh -c 'a > /etc/f'", "exec 3> /etc/f",
        "f() { a; } > /etc/f", "echo $(> /etc/f)", "a > deploy/f", "a > .git/hooks/pre-commit",
        "a > /dev/../etc/f", "a > /dev/fd/3",
    ]);
    #[rustfmt::skip]
    World::new(Mode::Auto).expect(Allow, &[
        "a > f", "a > src/../f", "a > /tmp/f", "a > /dev/null 2>&1", "a > /dev/stderr", "a >&-",
        "a < /etc/f", "a > '~/f'", "a > >(b)", "echo '> /etc/f'", "HOME=/tmp/h; a > ~/f",
    ]);
}

#[test]
fn a_redirect_follows_cd() {
    #[rustfmt::skip]
    World::new(Mode::Auto).expect(Ask, &[
        "cd /etc && a > f", "cd ..; a > f", "cd; a > f", "cd .git && cd hooks && a > f",
        "cd /etc && a 2>&1 | b; c > f", "cd /etc || exit; a > f", "{ cd /etc; }; a > f",
        "eval cd /etc; a > f", "pushd /etc; a > f", "cd /etc && sh -c 'a > f'",
        "cd missing; a > deploy/f",
    ]);
    #[rustfmt::skip]
    World::new(Mode::Auto).expect(Allow, &[
        "cd src && a > ../f", "cd src\ncd ..\na > f", "(cd /etc); a > f", "cd /etc | a; b > f",
        "cd /etc & a > f", "sh -c 'cd /etc'; a > f", "cd /etc > f", "cd /tmp && a > deploy/f",
    ]);
}

#[test]
fn a_target_known_only_at_run_time_is_left_to_the_sandbox_in_auto_alone() {
    let lines = ["echo > \"$f\"", "echo > $(pwd)/f", "cd \"$d\" && echo > f", "cd -; echo > f"];
    World::new(Mode::Auto).expect(Allow, &lines);
    World::new(Mode::AcceptEdits).expect(Ask, &lines);
    World::new(Mode::Plan).expect(Deny, &lines);
    assert_eq!(World::new(Mode::Auto).run(lines[0]).reach, Reach::Sandbox);
}

#[test]
fn a_redirect_in_the_workspace_is_an_edit() {
    World::new(Mode::Plan).expect(Deny, &["echo a > f"]);
    World::new(Mode::Ask).allow("run_shell(echo *)").expect(Ask, &["echo a > f"]);
    World::new(Mode::AcceptEdits).expect(Allow, &["echo a > f"]);
}

#[test]
fn rules_on_files_and_hidden_paths_bind_commands_too() {
    let world = World::new(Mode::Auto).deny("write_file(*.lock)").deny("read_file(secrets/**)");
    #[rustfmt::skip]
    world.expect(Deny, &[
        "a > src/b.lock", "a < secrets/key", "cd secrets && head -n 1 key", "grep -r x secrets",
        "cat ~/.ssh/id", "a > ~/.ssh/config", "sed -n p .env",
    ]);
    world.expect(Allow, &["cat b.lock", "grep .env .gitignore", "grep -r x --exclude .env ."]);
}

#[test]
fn an_approved_redirect_opens_just_its_paths() {
    let decision = World::new(Mode::Auto).run("a > /etc/b > f; c > ~/d 2> /etc/b");
    assert_eq!(decision.reach, Reach::Paths(vec!["/etc/b".into(), "/home/me/d".into()]));
    assert!(decision.reason.contains("`/etc/b`") && decision.reason.contains("`/home/me/d`"));
}
