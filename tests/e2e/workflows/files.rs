//! Which files count as workflows.

use super::*;

fn listed(world: &World) -> (Vec<String>, String) {
    let run = run(world, ["--json"]).success();
    let describe =
        |row: &Value| format!("{}: {}", row["name"], row["description"]).replace('"', "");
    (run.rows().iter().map(describe).collect(), run.stderr)
}

#[test]
fn the_list_has_the_projects_before_the_users_and_names_broken_files() {
    let world = World::new();
    world.write(FILE, GREET);
    world.write(".stell/workflows/broken.toml", "\n[[tasks]\n");
    world.write(world.stell_home.join("workflows/greet.toml"), GREET.replace("Greets", "Hides"));
    world.write(
        world.stell_home.join("workflows/fix.toml"),
        include_str!("../../../examples/workflows/fix.toml"),
    );

    let (names, warnings) = listed(&world);

    assert_eq!(names.len(), 2);
    assert_contains(&names[0], "fix: Find the cause");
    assert_eq!(names[1], "greet: Greets someone");
    assert_contains(warnings, "broken.toml:2: ");
    assert_contains(run(&world, []).success().stdout, "who=… [file=greeting]");
}

#[test]
fn a_projects_links_and_fifos_are_not_read_and_the_users_links_are() {
    let world = World::new();
    world.write(
        world.home.join("private/diary.toml"),
        "description = 'Private'\n[[tasks]]\nprompt = 'a'",
    );
    world.sh("mkdir -p .stell/workflows; cd .stell/workflows
              ln -s ~/private/diary.toml link.toml; mkfifo fifo.toml");

    let (names, warnings) = listed(&world);
    assert!(names.is_empty());
    assert_contains(&warnings, "link.toml: links in a project are not followed");
    assert_contains(&warnings, "fifo.toml: it is not a regular file");
    assert_contains(run(&world, ["link"]).exits(2).stderr, "not followed");

    world.sh("rm -r .stell/workflows; ln -s ~/private .stell/workflows");
    assert!(listed(&world).0.is_empty());
    assert_contains(run(&world, ["diary"]).exits(2).stderr, "not followed");

    world.sh("ln -s ~/private ~/.stell/workflows");
    assert_eq!(listed(&world).0, ["diary: Private"]);
}

#[test]
fn in_the_home_directory_the_users_workflows_need_no_trust() {
    let mut world = World::new();
    world.write(world.stell_home.join("workflows/greet.toml"), GREET);
    world.project = world.home.clone();

    assert_eq!(run(&world, ["--json"]).success().rows()[0]["needs_trust"], false);
    assert_lacks(world.stell(["trust"]).run().success().stdout, "greet");
}
