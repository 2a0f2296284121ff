//! A denial names the narrow grant that lifts it, and that grant lifts nothing else.

use super::*;

in_every_sandbox!(
    a_refused_write_names_the_folder_to_grant,
    a_refused_read_names_the_file_to_grant,
    a_refused_connection_names_the_port_to_grant,
);

/// Runs a command that the sandbox stops, and adds the setting that the denial offers.
#[track_caller]
fn grant_as_advised(world: &World, command: &str) -> String {
    let [denial] = told(world, [shell(command)]);
    let setting = denial.split('`').find(|quoted| quoted.starts_with("sandbox."));
    let setting = setting.unwrap_or_else(|| panic!("no grant is offered in:\n{denial}"));
    world.write(world.settings_file(), world.read(world.settings_file()) + setting + "\n");
    setting.to_owned()
}

fn a_refused_write_names_the_folder_to_grant(world: World) {
    world.sh("mkdir -p ~/.cache/tool ~/.cache/other");

    let grant = grant_as_advised(&world, "touch ~/.cache/tool/entry");

    assert_eq!(grant, r#"sandbox.allow_write = ["~/.cache/tool"]"#);
    Trial::new()
        .allows("touch ~/.cache/tool/entry")
        .refuses("touch ~/.cache/other/entry")
        .run(&world);
    told(&world, [write_file("~/.cache/tool/note", "by a file tool")]);
    assert_eq!(world.read("../.cache/tool/note"), "by a file tool");
}

fn a_refused_read_names_the_file_to_grant(world: World) {
    world.write("../.aws/config", "region = north\n");
    world.write("../.aws/credentials", SECRET);

    let grant = grant_as_advised(&world, "cp ~/.aws/config copy");

    assert_eq!(grant, r#"sandbox.allow_read = ["~/.aws/config"]"#);
    Trial::new()
        .allows(reads("../.aws/config"))
        .refuses(reads("../.aws/credentials"))
        .refuses("echo >>~/.aws/config")
        .run(&world);
    let [read] = told(&world, [read_file("~/.aws/config")]);
    assert_contains(read, "region = north");
}

fn a_refused_connection_names_the_port_to_grant(world: World) {
    let (wanted, other) = (Server::start(), Server::start());

    let grant = grant_as_advised(&world, &wanted.fetch_directly());

    assert_eq!(grant, format!("sandbox.allow_ports = [{}]", wanted.address.port()));
    assert_eq!(wanted.visits(), 0);
    Trial::new().allows(wanted.fetch_directly()).refuses(other.fetch_directly()).run(&world);
}

#[test]
fn a_grant_does_not_follow_a_link_that_the_agent_could_have_made() {
    let world = World::new();
    world.set("sandbox.allow_write", ["build"]);
    world.set("sandbox.allow_read", ["docs"]);
    world.write("../.ssh/id_ed25519", SECRET);
    world.sh("mkdir ~/notes");
    told(&world, [shell("ln -s ~/notes build && ln -s ~/.ssh docs")]);

    Trial::new().refuses("touch build/new").refuses(reads("docs/id_ed25519")).run(&world);
}

#[test]
fn the_user_and_the_model_hear_of_a_grant_whose_path_does_not_exist() {
    let world = World::new();
    world.set("sandbox.allow_write", ["~/notes", "build"]);
    world.model.script("note", [shell("mkdir -p ~/notes/today")]);

    let warnings = world.exec("note").success().stderr;

    assert_contains(warnings, "/notes, which does not exist");
    assert_contains(world.model.told("note", 0), "once the user has created ~/notes");
    world.sh("mkdir ~/notes");
    assert_lacks(world.exec("note").success().stderr, "does not exist");
    assert!(world.exists("../notes/today"));
}
