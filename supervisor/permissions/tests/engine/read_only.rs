//! Which commands run unasked in the strict modes.

use stell_permissions::Mode;
use stell_permissions::Verdict::{Allow, Ask, Deny};

use crate::world::World;

#[test]
fn commands_that_only_read_run_in_every_mode() {
    #[rustfmt::skip]
    let lines = [
        "ls -la && cat a | grep -n b | wc -l", "/bin/ls *.rs", "cd src; pwd", "cat a 2>/dev/null >&2",
        "LC_ALL=C sort -u -k2 -t o a", "uniq -c a", "rg -n --pretty -g '*.rs' x src/*.rs", "rg x -- \"$f\"",
        "find . -name '*.rs' -type f", r"find . -exec grep -l x {} +", "find . | xargs wc -l",
        "sed -n '1,20p;/a b/p' f", "sed -E 's/[a-z]+/w/g' f", "awk -F: '{print $1}' f", "date +%F",
        "timeout 5 env NO_COLOR=1 ls", "bash -c 'ls | head'", "command -v cargo", "node --version",
        "for f in *.md; do head \"$f\"; done", "while IFS= read -r l; do echo \"$l\"; done < f",
        "[ -f \"$f\" ] && echo \"$(basename \"${f%.md}\")\"", "set -euo pipefail; printf '%s' $((1 + 2))",
        "git status -s", "git -C src --no-pager log -p -3", "git diff --stat HEAD~1", "git diff -- *.rs",
        "git branch -avv", "git branch --list 'a*'", "git tag", "git stash list", "git remote -v",
        "git config --get user.name", "git grep -n x",
    ];
    for mode in Mode::ALL {
        World::new(mode).expect(Allow, &lines);
    }
}

#[test]
fn an_option_that_writes_or_runs_something_spoils_a_read_only_program() {
    #[rustfmt::skip]
    let lines = [
        "find . -delete", "find . -fprint f", r"find . -exec rm {} \;", "find . $action",
        r"find . -name -exec -delete -name \;", "sed -i s/a/b/ f", "sed -ni p f", "sed --in-pl p f",
        "sed 'w f'", "sed s/a/b/e", "sed -e p -e 's/a/b/w f'", "sed -f script", "sed \"$script\"",
        "sed 's/[/]/p;/w f/p'", "awk '{system(\"a\")}'", "awk '{print > \"f\"}'", "awk -f script",
        "sort -o f", "sort -uof", "sort --out=f", "sort *", "sort \"$v\"", "xargs sort", "uniq a b",
        "rg --pre=a x", "rg -e -- --pre a", "fd -x rm", "tree -o f", "date -s now", "time -o f ls",
        "git diff --output=f", "git log --outp f", "git grep -Oa x", "git -c core.pager=a log",
        "git branch new", "git branch -D a", "git tag v1", "git stash", "git remote add a b",
        "git config a.b c", "git reflog expire", "printf -v PATH .", "read PATH", "tee f", "sudo ls",
    ];
    World::new(Mode::Plan).expect(Deny, &lines);
    World::new(Mode::AcceptEdits).expect(Ask, &lines);
    World::new(Mode::Auto).expect(Allow, &lines);
}

#[test]
fn a_program_that_may_be_an_impostor_is_not_read_only() {
    #[rustfmt::skip]
    World::new(Mode::Plan).expect(Deny, &[
        "./ls", "/tmp/ls", "PATH=. ls", "PATH=.; ls", "LD_PRELOAD=a.so ls", "env PATH=. ls",
        "export PATH=.; ls", "for PATH in .; do ls; done", "PATH=. timeout 1 ls", "ls() { :; }; ls",
        "GIT_PAGER=a git log", "bash -i -c ls", "zsh -c ls", "'v=/../a' ls",
    ]);
}

#[test]
fn an_expression_that_evaluates_a_variable_is_not_read_only() {
    #[rustfmt::skip]
    World::new(Mode::Plan).expect(Deny, &[
        "echo $((v))", "((v))", "echo ${v@P}", "echo ${!v}", "echo ${a[v]}", "echo ${s:v}",
        "echo ${PATH:=.}", "[[ $v -eq 1 ]]", "[ -v 'a[$(b)]' ]", "test $v", "cat <<E\n${v@P}\nE",
    ]);
}
