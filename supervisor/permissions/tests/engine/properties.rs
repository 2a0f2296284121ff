//! What must hold for any call under any rules.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use stell_permissions::{Decision, Effect, Mode, Reach, Rule, Settings, Source, Verdict};

use crate::world::{World, external, link, rule};

#[rustfmt::skip]
const RULES: &[&str] = &[
    "run_shell", "run_shell(touch *)", "run_shell(git *)", "run_shell(* a)", "Bash(make:*)",
    "run_shell(ls | *)", "escalate(git push *)", "escalate", "write_file", "write_file(**)",
    "write_file(deploy/**)", "Edit(//etc/**)", "read_file(a)", "host(*.test)", "mcp__a",
];
const PATHS: &[&str] = &["a", "src/b", "deploy/c", "/etc/d", "/tmp/e", ".env", "/dev/null", "../f"];
#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "ls", "cat a", "make a", "touch a", "git push", "git add .", "cd ..", "cd src", "$p a",
    "rm *", "A=1 make", "sudo make", "echo $((v))", "echo 'it''s'", "ls > \"$f\"",
];

fn line() -> impl Strategy<Value = String> {
    select(COMMANDS).prop_map(String::from).prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            (inner.clone(), select(&["; ", " && ", " || ", " | ", "\n"][..]), inner.clone())
                .prop_map(|(left, operator, right)| format!("{left}{operator}{right}")),
            (inner.clone(), select(PATHS)).prop_map(|(line, path)| format!("{line} > {path}")),
            (inner, 0..DISGUISES).prop_map(|(line, disguise)| disguised(&line, disguise)),
        ]
    })
}

const DISGUISES: usize = 7;

fn disguised(line: &str, disguise: usize) -> String {
    let quoted = format!("'{}'", line.replace('\'', r"'\''"));
    match disguise {
        0 => format!("( {line} )"),
        1 => format!("echo \"$( {line} )\""),
        2 => format!("cat <( {line} )"),
        3 => format!("if true; then {line}; fi"),
        4 => format!("eval {quoted}"),
        5 => format!("timeout 1 bash -c {quoted}"),
        _ => format!("true && {{ {line}; }}"),
    }
}

fn call() -> impl Strategy<Value = (&'static str, Effect)> {
    let file = || (select(PATHS), select(PATHS)).prop_map(|(given, real)| vec![link(given, real)]);
    let escalate = proptest::option::weighted(0.2, Just("why".to_owned()));
    prop_oneof![
        6 => (line(), escalate).prop_map(|(line, escalate)| ("run_shell", Effect::Command { line, escalate })),
        1 => file().prop_map(|files| ("read_file", Effect::Read(files))),
        2 => file().prop_map(|files| ("write_file", Effect::Write(files))),
        1 => Just(("web_fetch", Effect::Connect { host: "a.test".into(), port: 443 })),
        1 => Just(("mcp__a__b", external("c0de"))),
    ]
}

fn world() -> impl Strategy<Value = World> {
    let rules =
        |most| subsequence(RULES, 0..=most).prop_map(|texts| texts.into_iter().map(rule).collect());
    let source = select(&[Source::Model, Source::Model, Source::User, Source::Skill][..]);
    (select(&Mode::ALL[..]), source, rules(1), rules(1), rules(4), any::<bool>()).prop_map(
        |(mode, source, deny, ask, allow, read_only_sandbox)| World {
            source,
            rules: Settings { deny, ask, allow },
            read_only_sandbox,
            ..World::new(mode)
        },
    )
}

fn judged(world: &World, (tool, effect): &(&str, Effect)) -> Decision {
    world.call(tool, effect.clone())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_restriction_never_allows_more(world in world(), call in call(), text in select(RULES)) {
        let before = judged(&world, &call).verdict;
        prop_assert!(judged(&world.clone().deny(text), &call).verdict >= before);
        prop_assert!(judged(&world.ask(text), &call).verdict >= before);
    }

    #[test]
    fn an_allowance_changes_only_what_would_be_asked(world in world(), call in call(), text in select(RULES)) {
        let (before, after) = (judged(&world, &call), judged(&world.clone().allow(text), &call));
        prop_assert!(after.verdict <= before.verdict);
        if world.mode != Mode::Bypass {
            prop_assert_eq!(after.verdict == Verdict::Deny, before.verdict == Verdict::Deny);
            prop_assert_eq!(after.reach, before.reach);
        }
    }

    #[test]
    fn what_a_mode_allows_every_looser_mode_does(world in world(), call in call()) {
        let allowed = Mode::ALL.map(|mode| {
            judged(&World { mode, ..world.clone() }, &call).verdict == Verdict::Allow
        });
        prop_assert!(allowed.is_sorted(), "{allowed:?}");
    }

    #[test]
    fn offered_rules_lift_the_question_once_saved_and_read_again(world in world(), call in call()) {
        let decision = judged(&world, &call);
        if !decision.rules.is_empty() {
            prop_assert_eq!(decision.verdict, Verdict::Ask);
            let saved = decision.rules.iter().map(Rule::to_string);
            let after = judged(&saved.fold(world, |world, text| world.allow(&text)), &call);
            prop_assert_eq!((after.verdict, after.reach), (Verdict::Allow, decision.reach));
        }
    }

    #[test]
    fn nothing_leaves_the_sandbox_unasked_without_a_rule(mut world in world(), call in call()) {
        world.rules.allow.clear();
        let decision = judged(&world, &call);
        let stays = matches!(decision.reach, Reach::Sandbox | Reach::Git);
        prop_assert!(stays || decision.verdict == Verdict::Ask);
    }

    #[test]
    fn no_nesting_hides_a_denied_program(disguises in proptest::collection::vec(0..DISGUISES, 0..6), other in line()) {
        let hidden = disguises.into_iter().fold("mkdir x".to_owned(), |line, how| disguised(&line, how));
        let decision = World::new(Mode::Bypass).deny("run_shell(mkdir *)").run(&format!("{other}; {hidden}"));
        prop_assert!(decision.reason.starts_with("the rule"), "{}", decision.reason);
    }

    #[test]
    fn any_word_can_be_granted(word in "[ -~é]{0,12}") {
        let line = format!("make '{}'", word.replace('\'', r"'\''"));
        prop_assert_eq!(World::new(Mode::Ask).run(&line).rules.len(), 1);
    }

    #[test]
    fn no_text_makes_the_engine_panic(
        pieces in proptest::collection::vec("[ -/:-@\\[-`{-~\né]|<<E|\nE\n|\\$\\(|sed |git |sh -c |a", 0..24),
    ) {
        let text = pieces.concat();
        let mut world = World::new(Mode::Ask);
        let rules = ["run_shell", "write_file", "host"].map(|tool| format!("{tool}({text})").parse());
        world.rules.ask.extend(rules.into_iter().flatten());
        prop_assert!(!world.run(&text).reason.is_empty());
    }
}
