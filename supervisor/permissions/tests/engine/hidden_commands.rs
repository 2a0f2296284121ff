//! A rule finds its program wherever bash would run it, and nowhere else.

use stell_permissions::Mode;
use stell_permissions::Verdict::{Allow, Ask, Deny};

use crate::world::World;

fn no_touching() -> World {
    World::new(Mode::Auto).deny("run_shell(touch *)")
}

#[test]
fn a_denied_program_is_found_in_every_compound() {
    #[rustfmt::skip]
    no_touching().expect(Deny, &[
        "touch", "a && touch x", "a || touch x", "a; touch x", "a\ntouch x", "a & touch x",
        "a | touch x", "a |& touch x", "! touch x", "(touch x)", "{ touch x; }",
        "if a; then b; else touch x; fi", "while touch x; do a; done", "for i in 1; do touch x; done",
        "case a in a) touch x;; esac", "f() { touch x; }; f", "function f { touch x; }",
        "a > f && touch x", "a 2>&1 | touch x", "coproc touch x", "coproc c { touch x; }",
        "time { touch x; }", "time (touch x)", "time if a; then touch x; fi", "! { touch x; }",
    ]);
}

#[test]
fn a_denied_program_is_found_in_every_substitution() {
    #[rustfmt::skip]
    no_touching().expect(Deny, &[
        "echo $(touch x)", "echo `touch x`", "echo \"a $(touch x)\"", "echo \"`touch x`\"",
        "echo `a` `touch x`", r"echo `echo \`touch x\``", "a <(touch x)", "a > >(touch x)",
        "a > $(touch x)", "a <<< $(touch x)", "v=$(touch x)", "v=(a $(touch x))",
        "export v=$(touch x)", "v=$(touch x) a", "echo ${v:-$(touch x)}", "echo ${v:-`touch x`}",
        "echo \"${v:-'$(touch x)'}\"", "echo ${v:-<(touch x)}", "echo $((1 + $(touch x)))",
        "(( $(touch x) ))", "a[$(touch x)]=1", "[ -n \"$(touch x)\" ]", "[[ a == $(touch x) ]]",
        "[[ a =~ $(touch x) ]]", "for i in $(touch x); do a; done", "case $(touch x) in a) ;; esac",
    ]);
}

#[test]
fn a_denied_program_is_found_in_and_around_here_documents() {
    #[rustfmt::skip]
    no_touching().expect(Deny, &[
        "cat <<E\n$(touch x)\nE", "cat <<E\n  $(touch x)\nE", "cat <<E\na `touch x`\nE",
        "cat <<-E\n\t'$(touch x)'\n\tE", "cat <<E | touch x\na\nE", "cat <<E && touch x\na\nE",
        "cat <<E > f && touch x\na\nE", "cat <<'E'\na\nE\ntouch x", "bash <<'E'\ntouch x\nE",
        "sh <<E\ntouch $v\nE", "bash <<< 'touch x'",
        "cat <<A <<B\na\nA\n$(touch x)\nB", "cat <<E; touch x\na\nE", "echo '<<E'\ntouch x\nE",
        "echo $((1 <<E))\ntouch x\nE", "a # <<E\ntouch x\nE", "a > f <<< $(touch x)",
        "sudo sh -s <<< 'touch x'",
    ]);
}

#[test]
fn a_denied_program_is_found_however_it_is_spelled() {
    #[rustfmt::skip]
    no_touching().expect(Deny, &[
        "'touch' x", "\"touch\" x", "to''uch x", "t\"ou\"ch x", r"\touch x", r"t\ouch x",
        "tou\\\nch x", "\"tou\\\nch\" x", r"$'\x74ouch' x", r"$'\164ouch' x", "$\"touch\" x",
        "/usr/bin/touch x", "../bin/touch x", "~/bin/touch x", "\"$dir\"/touch x", "touch\tx",
        "A=1 touch x", "A=1 B='a b' touch x", "A=1\\\nb touch x", "> f touch x", "2>&1 touch x",
        "> f A=1 touch x",
    ]);
}

#[test]
fn a_denied_program_is_found_behind_wrappers() {
    #[rustfmt::skip]
    no_touching().expect(Deny, &[
        "env touch x", "env -i -u A B=1 touch x", "env - touch x", "env -S 'A=1 touch x'",
        "/usr/bin/env -- touch x", "command touch x", "command -p touch x", "builtin eval touch x",
        "exec -a a touch x", "nice touch x", "nice -n 5 touch x", "nice -5 touch x",
        "timeout 5 touch x", "timeout -k 1 --sig KILL 5s touch x", "time -p A=1 touch x",
        "nohup touch x", "setsid -f touch x", "stdbuf -oL touch x", "flock l touch x",
        "flock l -c 'touch x'", "watch -n 1 touch x", "sudo touch x", "sudo -u a -E A=1 touch x",
        "su -c 'touch x'", "a | xargs touch", "xargs -0 -n 1 -I {} touch {}", "xargs -i touch {}",
        r"find . -exec touch {} \;", r"find . -exec a \; -execdir touch {} +", "sh -c 'touch x'",
        "bash -lc 'a; touch x'", "bash +x -o pipefail -c -- 'touch x'", "sh -c \"touch $v\"",
        "sh -c \"sh -c 'touch x'\"", "eval touch x", "eval 'a;' \"touch x\"", "trap 'touch x' EXIT",
        "alias a='touch x'", "sudo env A=1 timeout 1 nice xargs sh -c 'touch x'",
    ]);
}

#[test]
fn a_mere_mention_of_the_program_is_allowed() {
    #[rustfmt::skip]
    no_touching().expect(Allow, &[
        "echo touch x", "touchy x", "retouch x", "echo '$(touch x)'", r#"echo "\$(touch x)""#,
        r"echo \`touch x\`", "a # touch x", "# touch x\na", "cat <<'E'\n$(touch x)\ntouch x\nE",
        "cat <<E\ntouch x \\$(touch x)\nE", "command -v touch", "sudo -u touch a", "a > touch",
        "find . -name touch", "sh -c 'echo touch x'", "sh touch.sh", "sh < touch.sh", "v=touch",
        "git commit -m 'a; touch x'", "echo $v \"$(a)\" *", "bash --version", "bash \"$script\"",
    ]);
}

#[test]
fn a_program_known_only_at_run_time_is_asked_about_where_a_rule_could_match() {
    #[rustfmt::skip]
    let lines = [
        "$p x", "\"$p\" x", "$(echo touch) x", "tou${v}ch x", "tou{ch,} x", "/usr/bin/tou?h x",
        "./$p x", "\"$@\"", "env $p x", "timeout $t x", "eval \"$v\"", "sh -c \"echo $v\"",
        "echo touch x | sh", "source <(a)", "xargs -I % % x", r"find . -exec {} x \;",
    ];
    no_touching().expect(Ask, &lines);
    World::new(Mode::Auto).ask("run_shell(touch *)").expect(Ask, &lines);
    World::new(Mode::Auto).deny("write_file(x)").expect(Allow, &lines);
    no_touching().expect(Allow, &["\"$venv\"/bin/python x", "~/bin/python x"]);
}

#[test]
fn a_subcommand_is_found_past_options_and_redirects() {
    let world = World::new(Mode::Auto).deny("run_shell(git push *)").deny("Bash(npm publish:*)");
    #[rustfmt::skip]
    world.expect(Deny, &[
        "git push", "git -C x push", "git -c a=b --no-pager push origin", "git --git-dir x push",
        "git -C \"$d\" push", "git > /dev/null push", "git 2>&- push", "git <<E push\nE",
        "a && git 2>&1 push", "npm --prefix app publish", "npm -s publish",
    ]);
    world.expect(Ask, &["git $verb", "git -C x \"$verb\" origin", "a | xargs git"]);
    #[rustfmt::skip]
    world.expect(Allow, &[
        "git -C push status", "git -C \"$d\" status", "git stash push", "git 'push x'",
        "git commit -m \"$(a)\"", "npm run publish",
    ]);
}

#[test]
fn a_line_that_bash_may_read_otherwise_is_never_allowed_unasked() {
    #[rustfmt::skip]
    let lines = [
        "echo 'a", "a &&", "if a; then", "echo \\ #; touch x", "echo a\\\n#; touch x",
        "echo a\r#; touch x", "echo a\n\\touch x", "echo == a|touch x", "[ a || touch x ]",
        "echo \"$\\\n(touch x)\"", "cat <<E\nEE\necho '\nE\ntouch x\n'", "cat <<E\n E\n'\nE\ntouch x\n'",
        "cat <<EF\nE\\\nF\ntouch x\nEF", "cat <<E\"F\"\nEF\ntouch x\nE\"F\"", "cat <<E\n$(echo # )\ntouch x)\nE",
        "echo $\ntouch x", "<<<$ touch x", ">f\ra touch x", ">f\\\n[ touch x",
        "a > f\n\\\ntouch x", "cat <<'E' $(\ntouch x\nE\n)\nE", "cat <<'E' # \\\nE\ntouch x\nE",
        "echo `cat <<'E'\n`; touch x; `\nE\n`", "echo $(cat <<'E'\nE)\ntouch x\nE\n)",
    ];
    for line in lines {
        assert_ne!(no_touching().allow("run_shell").run(line).verdict, Allow, "{line:?}");
    }
}

#[test]
fn everyday_command_lines_are_understood() {
    #[rustfmt::skip]
    no_touching().expect(Allow, &[
        "", "cargo test --workspace 2>&1 | tail -n 20", "make -j\"$(nproc)\" CC=clang || exit 1",
        "cat > a.py <<'EOF'\nimport os\n\nprint(f\"{os.getcwd()!r} `x` $(\")\nEOF\npython3 a.py",
        "cat <<EOF > a.txt\n\n  $HOME ${v} $(date +%F) $((1 + 2)) it's (so)\nEOF\n",
        "python3 - <<'PY' 2>&1 | head\nprint(1)\nPY", "cat <<'A' > a\n1\nA\ncat <<'B' > b\n2\nB",
        "cat > a <<'EOF' && cat a\n1\nEOF", "cat > a << \"EOF\"\nEOF", "cat <<\\EOF\n$(\nEOF",
        "(\nt=$(mktemp -d) && seq 3 > \"$t/n\" && cat <<STOP > /dev/null\nx\nSTOP\n) && echo $((2 * 3))",
        "for f in src/*.rs; do echo \"== $f ==\"; wc -l < \"$f\"; done", "for ((i = 0; i < 3; i++)); do a; done",
        "while IFS= read -r l; do echo \"${l%.*} ${#l}\"; done < list", "time for i in 1 2; do a; done",
        "if [ -f a ] && [ \"$v\" != b -o ! -d c ]; then a; elif [[ $v =~ ^(a|b)+$ ]]; then b; fi",
        "a=(1 2); a[2]=3; echo \"${a[@]}\"", "declare -A m; local x=1; unset -f y; export A=1 B",
        "mkdir -p a/{b,c} && cp x{,.bak} && echo {1..3}", "a \\\n  --flag \\\n  | b # why", "echo a#b $# $? $$ $",
        "grep -E 'a|b$' f | awk '{print $1}' | sed -e \"s/$/;/\"", "curl -d '{\"a\":1}' localhost:80/a?b=c",
        "git log --format=%H HEAD~2..HEAD@{1} stash@{0}", "echo \"cost: 5$\" \"\" '' é", "a >&2; b &> log; c >| f &",
        "case $1 in\n  a|b) x ;;\n  *) y ;;\nesac", "echo == a ==; echo ---", "diff <(a) <(b)", "echo $(< f)",
        "cat > a <<'EOF'; ls\n\\section{a}\n  EOF\nEOFError\nEOF", "cat <<E|wc &\n1 << 2\nE", "exec 3<> f",
        "cat > a <<'A' && cat > b <<'B'\n1\nA\n2\nB", "{ a; } 2>&1 <<< x", "cat <<E \\\n > f\na\nE",
        "pip install 'a>=1' b==2 c[d]", "echo \"a\nb\"", "sleep 9 & echo $!; wait",
    ]);
}
