//! The rules that a question offers for "this session" and "always".

use stell_permissions::{Decision, Mode, Rule, Verdict};

use crate::world::{World, external};

#[track_caller]
fn offered(decision: Decision) -> Vec<String> {
    assert_eq!(decision.verdict, Verdict::Ask, "{}", decision.reason);
    decision.rules.iter().map(Rule::to_string).collect()
}

#[test]
fn an_offer_is_as_narrow_as_is_useful() {
    let world = World::new(Mode::Ask);
    assert_eq!(offered(world.run("cargo test -p a | tail")), ["run_shell(cargo test *)"]);
    assert_eq!(offered(world.run("rm 'a *'; ./b")), ["run_shell(rm 'a *')", "run_shell(./b)"]);
    assert_eq!(offered(world.run("A=1 make > f")), ["run_shell(A=1 make)", "write_file(./f)"]);
    assert_eq!(offered(world.run("python3 -c \"$v\"")), ["run_shell(python3 -c \"$v\")"]);
    assert_eq!(offered(world.write("pages/[id].tsx")), [r"write_file(./pages/\[id\].tsx)"]);
    assert_eq!(offered(world.write("/home/me/.bashrc")), ["write_file(~/.bashrc)"]);
    assert_eq!(offered(world.write("/etc/a")), ["write_file(/etc/a)"]);
    assert_eq!(offered(world.escalate("git push")), ["escalate(git push)"]);
    assert_eq!(offered(world.connect("a.test", 443)), ["host(a.test:443)"]);
    assert_eq!(offered(world.connect("::1", 80)), ["host([::1]:80)"]);
    assert_eq!(offered(world.call("mcp__a__b", external("c0de"))), ["mcp__a__b(c0de)"]);
}

#[test]
fn nothing_is_offered_where_no_narrow_rule_would_lift_the_question() {
    let world = World::new(Mode::Ask).ask("run_shell(make *)");
    let many: String = (0..9).map(|index| format!("a{index};")).collect();
    for line in ["make", "a && make", "$p", "a '", "rm *", "a 'b\nc'", &many] {
        assert_eq!(offered(world.run(line)), [""; 0], "{line:?}");
    }
    assert_eq!(offered(world.escalate("rm *")), [""; 0]);
}

#[test]
fn a_granted_offer_does_not_cover_the_neighbours() {
    let mut world = World::new(Mode::Ask);
    world.grants = [world.write("a*").rules, world.run("rm 'a*'").rules].concat();
    assert_eq!([world.write("a*").verdict, world.run("rm 'a*'").verdict], [Verdict::Allow; 2]);
    for neighbour in
        [world.write("ab"), world.write("b/a*"), world.run("rm ab"), world.run("rm a*")]
    {
        assert_eq!(neighbour.verdict, Verdict::Ask);
    }
}
