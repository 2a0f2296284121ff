//! The web tools' requests.

use stell_permissions::Verdict::{Allow, Ask, Deny};
use stell_permissions::{Effect, Mode, Rule, Verdict};

use crate::world::World;

fn get(world: &World, host: &str) -> Verdict {
    world.call("http_request", Effect::Connect { host: host.into(), port: 443 }).verdict
}

fn post(world: &World, host: &str) -> Verdict {
    let effect = Effect::Submit { method: "POST".into(), host: host.into(), port: 443 };
    world.call("http_request", effect).verdict
}

#[test]
fn a_request_that_changes_things_fares_like_a_command_in_each_mode() {
    for (mode, verdict) in [
        (Mode::Plan, Deny),
        (Mode::Ask, Ask),
        (Mode::AcceptEdits, Ask),
        (Mode::Auto, Allow),
        (Mode::Bypass, Allow),
    ] {
        let world = World::new(mode).allow("host(a.test)");
        assert_eq!((get(&world, "a.test"), post(&world, "a.test")), (Allow, verdict), "{mode}");
    }
}

#[test]
fn it_needs_its_host_too() {
    let world = World::new(Mode::Auto).allow("host(*.test)").deny("host(b.test)");
    assert_eq!(["a.test", "b.test", "c.example"].map(|it| post(&world, it)), [Allow, Deny, Ask]);
}

#[test]
fn a_rule_for_the_tool_lifts_the_question_but_not_plan_mode() {
    assert_eq!(post(&World::new(Mode::Ask).allow("http_request"), "a.test"), Allow);
    assert_eq!(post(&World::new(Mode::Plan).allow("http_request"), "a.test"), Deny);
}

#[test]
fn deny_and_ask_rules_hold_against_the_grant_of_every_host() {
    let mut world = World::new(Mode::Auto).deny("host(b.test)").ask("host(c.test)");
    world.grants.push(Rule::every_host());
    assert_eq!(["a.test", "b.test", "c.test"].map(|it| get(&world, it)), [Allow, Deny, Ask]);
}

#[test]
fn acting_on_a_page_fares_like_a_command_and_one_rule_lifts_it_for_all_tools_but_no_host() {
    let act = |world: &World, tool| world.call(tool, Effect::Interact { action: "e1".into() });
    let modes = [Mode::Plan, Mode::Ask, Mode::AcceptEdits, Mode::Auto];
    assert_eq!(
        modes.map(|mode| act(&World::new(mode), "browser_click").verdict),
        [Deny, Ask, Ask, Allow]
    );

    let mut world = World::new(Mode::Ask);
    world.grants = act(&world, "browser_click").rules;
    assert_eq!((act(&world, "browser_type").verdict, get(&world, "a.test")), (Allow, Ask));
}
