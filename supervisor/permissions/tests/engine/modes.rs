//! The modes, and the order of judgement.

use stell_permissions::Verdict::{Allow, Ask, Deny};
use stell_permissions::{Decision, Effect, Mode, Reach, Source, Verdict};

use crate::world::{World, external, rule};

fn by_mode(call: impl Fn(World) -> Decision) -> [Verdict; 5] {
    Mode::ALL.map(|mode| call(World::new(mode)).verdict)
}

#[test]
fn each_mode_asks_what_it_promises() {
    let leave_plan = || Effect::LeavePlan { plan: "Do it.".into() };
    assert_eq!(by_mode(|w| w.read("/etc/hosts")), [Allow; 5]);
    assert_eq!(by_mode(|w| w.read("/home/me/.ssh/id")), [Deny; 5]);
    assert_eq!(by_mode(|w| w.write("a.rs")), [Deny, Ask, Allow, Allow, Allow]);
    assert_eq!(by_mode(|w| w.write("/tmp/a")), [Deny, Ask, Allow, Allow, Allow]);
    assert_eq!(by_mode(|w| w.write("/etc/a")), [Deny, Ask, Ask, Ask, Deny]);
    assert_eq!(by_mode(|w| w.write("deploy/a")), [Deny, Ask, Ask, Ask, Deny]);
    assert_eq!(by_mode(|w| w.write("/dev/null")), [Allow; 5]);
    assert_eq!(by_mode(|w| w.run("make")), [Deny, Ask, Ask, Allow, Allow]);
    assert_eq!(by_mode(|w| w.run("ls '")), [Deny, Ask, Ask, Ask, Allow]);
    assert_eq!(by_mode(|w| w.escalate("ls")), [Deny, Ask, Ask, Ask, Deny]);
    assert_eq!(by_mode(|w| w.connect("a.test", 443)), [Ask, Ask, Ask, Ask, Deny]);
    assert_eq!(by_mode(|w| w.call("mcp__a__b", external("c0de"))), [Deny, Ask, Ask, Ask, Allow]);
    assert_eq!(by_mode(|w| w.call("task", Effect::Delegate)), [Allow; 5]);
    assert_eq!(by_mode(|w| w.call("todo_write", Effect::Internal)), [Allow; 5]);
    assert_eq!(by_mode(|w| w.call("exit_plan_mode", leave_plan())), [Ask, Deny, Deny, Deny, Deny]);
}

#[test]
fn modes_are_ordered_from_the_strictest_and_read_back() {
    assert!(Mode::ALL.is_sorted());
    assert_eq!(Mode::ALL.map(|mode| mode.to_string().parse()), Mode::ALL.map(Ok));
    assert!("yolo".parse::<Mode>().unwrap_err().to_string().contains("accept-edits"));
}

#[test]
fn deny_comes_before_ask_and_ask_before_allow_and_grants() {
    let allowed = World { grants: vec![rule("run_shell(make)")], ..World::new(Mode::Ask) };
    let allowed = allowed.allow("run_shell(make)");
    let asked = allowed.clone().ask("run_shell(m*)");
    let denied = asked.clone().deny("run_shell");
    assert_eq!([&allowed, &asked, &denied].map(|w| w.run("make").verdict), [Allow, Ask, Deny]);
    assert_eq!(denied.run("make").reason, "the rule `run_shell` denies the tool `run_shell`");
    assert_eq!(asked.run("make").reason, "the rule `run_shell(m*)` asks before running `make`");
}

#[test]
fn no_rule_lifts_plan_mode_or_its_question() {
    let world = World::new(Mode::Plan).allow("*").allow("write_file(a)").allow("escalate");
    for decision in [world.run("make"), world.write("a"), world.escalate("ls")] {
        assert_eq!(decision.verdict, Deny);
        assert!(decision.reason.contains("`exit_plan_mode`"), "{}", decision.reason);
    }
    let leaving = world.call("exit_plan_mode", Effect::LeavePlan { plan: String::new() });
    assert_eq!((leaving.verdict, leaving.rules), (Ask, vec![]));
}

#[test]
fn bypass_keeps_deny_rules_and_skips_ask_rules() {
    let world = World::new(Mode::Bypass).deny("run_shell(a)").ask("run_shell(b)");
    assert_eq!([world.run("a").verdict, world.run("b").verdict], [Deny, Allow]);
    assert_eq!(world.allow("escalate(b)").escalate("b").verdict, Deny);
}

#[test]
fn bypass_refuses_what_it_cannot_check_against_a_deny_rule() {
    let unchecked = ["$program x", "touch x; if"];
    World::new(Mode::Bypass).expect(Allow, &unchecked);
    World::new(Mode::Bypass).deny("run_shell(touch *)").expect(Deny, &unchecked);
}

#[test]
fn a_rule_against_the_shell_binds_every_tool_that_runs_a_command() {
    let job = |world: World| {
        world.call("bg_start", Effect::Command { line: "make".into(), escalate: None }).verdict
    };
    assert_eq!(job(World::new(Mode::Auto)), Allow);
    assert_eq!(job(World::new(Mode::Auto).deny("run_shell")), Deny);
}

#[test]
fn catastrophes_are_denied_whatever_is_allowed() {
    for mode in [Mode::Auto, Mode::Bypass] {
        let world = World::new(mode).allow("run_shell");
        #[rustfmt::skip]
        world.expect(Deny, &[
            "rm -rf /", "rm -fr /*", "sudo rm --recursive ~", "rm -r \"$HOME\"/", "rm -rf ..",
            "cd && rm -rf *", "rm /usr -R", "chmod -R 777 /", "dd if=a of=/dev/sda", "a > /dev/nvme0n1",
            "mkfs.ext4 /dev/vda1", ":(){ :|:& };:", "sudo reboot",
        ]);
        #[rustfmt::skip]
        world.expect(Allow, &[
            "rm -rf target /tmp/a ~/.cache/a *", "rm -rf \"$dir\"/", "chmod -R +x .", "echo rm -rf /",
            "dd if=a of=/dev/null", "mkfs.ext4 disk.img", "f() { a | b; }; f",
        ]);
    }
}

#[test]
fn only_an_escalate_rule_lifts_the_question_about_leaving_the_sandbox() {
    let world = World::new(Mode::Ask).allow("run_shell").allow("run_shell(git push *)").allow("*");
    let asked = world.escalate("git push");
    assert_eq!((asked.verdict, asked.reach), (Ask, Reach::Unconfined));
    assert!(asked.reason.contains("it needs the network"));

    let world = World::new(Mode::Ask).allow("escalate(git push *)");
    let allowed = world.escalate("git push origin 2>&1");
    assert_eq!((allowed.verdict, allowed.reach), (Allow, Reach::Unconfined));
    #[rustfmt::skip]
    let stowaways = [
        "git push; ls", "git push $(cat a)", "git push > a", "git push < $f", "git push < a",
        "GIT_SSH=a git push", "./git push", "git push ${v@P}", "",
    ];
    for line in stowaways {
        assert_eq!(world.escalate(line).verdict, Ask, "{line}");
    }
    assert_eq!(world.deny("run_shell(git *)").escalate("git push").verdict, Deny);
}

#[test]
fn a_denied_escalation_leaves_the_sandboxed_command_alone() {
    for world in ["escalate", "escalate(curl *)"].map(|text| World::new(Mode::Auto).deny(text)) {
        assert_eq!(world.escalate("a; curl b").verdict, Deny);
        assert_eq!(world.run("a; curl b").verdict, Allow);
    }
}

#[test]
fn the_user_is_asked_only_about_leaving_the_sandbox() {
    let user = World { source: Source::User, ..World::new(Mode::Ask) }.deny("run_shell(a)");
    assert_eq!(
        ["make", "make > /etc/f", "a"].map(|line| user.run(line).verdict),
        [Allow, Ask, Deny]
    );
    let skill = World { source: Source::Skill, ..World::new(Mode::Ask) }.run("make");
    assert!(skill.verdict == Ask && skill.reason.contains("skill"));
}

#[test]
fn a_reason_stays_one_short_line_whatever_the_model_wrote() {
    let reason =
        World::new(Mode::Ask).run(&format!("a '\x1b[2K\n\u{202e}{}'", "b".repeat(999))).reason;
    assert!(reason.len() < 300 && !reason.contains(['\x1b', '\n', '\u{202e}']), "{reason}");
}
