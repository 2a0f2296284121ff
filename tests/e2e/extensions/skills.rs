//! The ways in which a skill's body reaches a model, and what a skill may approve.

use super::*;

fn skill(world: &World, name: &str, fields: &str, body: &str) {
    world.write(format!(".claude/skills/{name}/SKILL.md"), markdown(fields, body));
}

#[test]
fn a_body_comes_only_when_it_is_loaded_typed_or_triggered() {
    let world = World::new();
    skill(
        &world,
        "release",
        "description: Use for: releases\ntrigger: ship it",
        "STEPS $ARGUMENTS.",
    );
    skill(&world, "manual", "description: BY HAND\ndisable-model-invocation: true", "MANUAL");
    world
        .model
        .script("look", [load_skill("release"), load_skill("manual"), load_skill("releases")]);
    world.model.script("/release 1.2", []);
    world.model.script("Ship it", [say("Shipped."), say("Again.")]);

    world.exec("look").success();
    let first = world.model.requests("look")[0].body.to_string();
    assert_contains(&first, "release: Use for: releases");
    assert_lacks(&first, "STEPS");
    assert_lacks(&first, "BY HAND");
    assert_contains(world.model.told("look", 0), "STEPS");
    assert_contains(world.model.told("look", 1), "There is no skill");
    assert_contains(world.model.told("look", 2), "- release:");

    world.exec("/release 1.2").success();
    assert_contains(last_request(&world, "/release 1.2"), "STEPS 1.2.");

    world.exec("Ship it now").success();
    let id = world.session("Ship it now").id;
    world.stell(["exec", "--session", &id, "ship it again"]).run().success();
    assert_eq!(last_request(&world, "Ship it").matches("STEPS").count(), 1);
}

#[test]
fn a_role_starts_with_its_skills() {
    let world = World::new();
    skill(&world, "style", "description: d", "HOUSE STYLE");
    let fields = "description: d\ntools: Read\nskills: style, absent";
    world.write(".claude/agents/editor.md", markdown(fields, "You edit."));
    world.model.script("lead", [delegate("editor", "assist")]);
    world.model.script("assist", []);

    world.exec("lead").success();

    assert_contains(last_request(&world, "assist"), "HOUSE STYLE");
    assert_lacks(last_request(&world, "lead"), "HOUSE STYLE");
    assert_contains(world.session("assist").only("session.warning").text("message"), "absent");
}

#[test]
fn a_forked_skill_is_followed_by_a_subagent_whose_report_comes_back() {
    let world = World::new();
    world.set("mode", "ask");
    let fields = "description: d\ncontext: fork\nallowed-tools: Bash(touch *)";
    skill(&world, "audit", fields, "FOLLOW THIS for $ARGUMENTS");
    trust(&world);
    world.model.script("FOLLOW THIS", [shell("touch audited"), say("THE FINDINGS")]);
    world.model.script("/audit", []);
    world.model.script("by call", [load_skill("audit")]);

    for (prompt, marker) in [("/audit src", "/audit"), ("by call", "by call")] {
        world.exec(prompt).success();

        assert_contains(last_request(&world, marker), "THE FINDINGS");
        world.sh("rm audited");
    }
    assert_contains(&world.model.requests("FOLLOW THIS")[0].texts("user")[0], "for src");

    world.set("permissions.deny", ["task(general)"]);
    world.exec("by call").success();
    assert_contains(world.model.told("by call", 0), "task(general)");
    assert!(!world.exists("audited"));
}

#[test]
fn allowed_tools_count_with_trust_from_the_loading_to_the_turns_end() {
    let world = World::new();
    world.set("mode", "ask");
    skill(&world, "make", "description: d\nallowed-tools: Bash(touch *)", "Make it.");
    let steps = [shell("touch early"), load_skill("make"), shell("touch during"), say("Made.")];
    world.model.script("go", steps.into_iter().chain([shell("touch late")]));

    assert_contains(world.exec("go, untrusted").success().stderr, "stell trust");
    assert!(!world.exists("during"));

    assert_contains(trust(&world), "Bash(touch *)");
    world.exec("go").success();
    world.stell(["exec", "--session", &world.session("go").id, "more"]).run().success();
    assert_eq!(["early", "during", "late"].map(|it| world.exists(it)), [false, true, false]);
}

#[test]
fn a_rule_on_a_skill_holds_under_its_other_names() {
    let world = World::new();
    skill(&world, "folder", "name: deploy\ndescription: d", "DEPLOY STEPS");
    world.set("permissions.deny", ["Skill(deploy)"]);
    world.model.script("go", [load_skill("folder")]);

    world.exec("go").success();

    assert_contains(world.model.told("go", 0), "Skill(deploy)");
    assert_lacks(last_request(&world, "go"), "DEPLOY STEPS");
}

#[test]
fn two_hundred_skills_add_little_to_the_first_request_and_all_can_be_had() {
    let world = World::new();
    world.model.script("go", [load_skill("skill-199")]);
    world.exec("go").success();
    let fields = format!("description: {}", "It does a great many things. ".repeat(30));
    (0..200).for_each(|n| skill(&world, &format!("skill-{n}"), &fields, &format!("BODY {n}")));

    world.exec("go").success();

    let requests = world.model.requests("go");
    let [without, with] = [0, 2].map(|at| requests[at].body.to_string());
    assert!(with.len() - without.len() < 8_000, "{} and {}", without.len(), with.len());
    assert_contains(with, "skill-199");
    assert_contains(world.model.told("go", 0), "BODY 199");
}
