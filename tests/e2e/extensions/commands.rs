//! Slash commands through `stell exec`.

use super::*;

fn users_command(world: &World, name: &str, text: &str) {
    world.write(world.home.join(format!(".claude/commands/{name}.md")), text);
}

#[test]
fn arguments_fill_a_command_and_stay_text_in_its_shell_lines() {
    let world = World::new();
    users_command(&world, "fix", "Fix $0 in $1. Seen: !`echo $1 | tee noted`");
    world.model.script("/fix", []);

    world.exec("/fix 12 '$(touch planted); x'").success();

    let expected = "Fix 12 in $(touch planted); x. Seen: $(touch planted); x";
    assert_contains(last_request(&world, "/fix"), expected);
    assert!(!world.exists("planted"));
    let id = &world.sessions()[0].id;
    let listed = world.stell(["checkpoints", id, "--json"]).run().success().rows();
    assert_eq!(listed.last().unwrap()["summary"], "skill fix");
}

#[test]
fn a_projects_shell_line_needs_trust_and_then_passes_the_rules() {
    let world = World::new();
    world.set("permissions.deny", ["run_shell(touch denied)"]);
    world.write(".claude/commands/make.md", "!`touch made` !`touch denied` !`exit 3`");
    world.model.script("/make", []);

    world.exec("/make").success();
    assert!(!world.exists("made"));

    trust(&world);
    world.exec("/make").success();
    assert!(world.exists("made") && !world.exists("denied"));
    assert_contains(last_request(&world, "/make"), "`touch denied` was not run");
    assert_contains(last_request(&world, "/make"), "[the command failed]");
}

#[test]
fn a_command_that_cannot_be_expanded_fails_its_turn_and_no_later_one() {
    let world = World::new();
    users_command(&world, "odd", "!`cat <<END $ARGUMENTS`");
    world.model.script("/odd", []);

    assert_contains(world.exec("/odd x").exits(1).stderr, "cannot be quoted safely");

    world.stell(["exec", "--session", &world.session("/odd x").id, "never mind"]).run().success();
}

#[test]
fn a_command_can_name_its_model_and_an_unknown_one_is_a_plain_prompt() {
    let world = World::new();
    world.set("agents.models.haiku", "scripted/small");
    users_command(&world, "quick", &markdown("model: haiku", "Be quick."));
    world.model.script("/", []);

    world.exec("/quick").success();
    assert_contains(world.exec("/nothing here").success().stderr, "there is no command /nothing");
    world.stell(["init"]).run().success();

    let models = world.model.requests("/").into_iter().map(|it| it.body["model"].clone());
    assert_eq!(Vec::from_iter(models), ["small", "model", "model"]);
    assert_contains(world.session("/init").only("skill.loaded").text("text"), "AGENTS.md");
}

#[test]
fn a_report_needs_no_turn_and_gives_way_to_the_users_own_command() {
    let world = World::new();
    users_command(
        &world,
        "cost",
        &markdown("description: Price it\nargument-hint: [plan]", "PRICE"),
    );
    world.model.script("/cost", []);

    let help = world.exec("/help").success().stdout;
    assert_contains(&help, "`/cost [plan]` Price it");
    assert_contains(&help, "`/review");
    assert!(world.sessions().is_empty());

    world.exec("/cost").success();
    assert_contains(last_request(&world, "/cost"), "PRICE");
}
