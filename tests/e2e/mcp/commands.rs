//! `stell mcp add`, `list` and `remove`.

use super::*;

#[test]
fn a_server_is_added_tried_listed_and_removed() {
    let world = World::new();
    world.write("puppet.py", include_str!("puppet.py"));
    let before = world.read(world.settings_file());
    let add = [
        "mcp",
        "add",
        "p",
        "-e",
        "A=${HOME}/a",
        "--readonly-tool",
        "sh",
        "--",
        "python3",
        "-u",
        "puppet.py",
    ];

    assert_contains(world.stell(add).run().success().stdout, "p is ready, with 6 tools.");
    assert_contains(world.stell(add).run().exits(2).stderr, "already");
    assert_contains(
        world.stell(["mcp", "list"]).run().success().stdout,
        "ready  6      python3 -u puppet.py",
    );
    assert_contains(world.exec("/mcp").success().stdout, "(ready): echo, sh");
    let [value] = told(&world, "go", [sh("p", "echo $A")]);
    assert_contains(value, world.home.join("a").to_str().unwrap());

    world.stell(["mcp", "remove", "p"]).run().success();
    assert_eq!(world.read(world.settings_file()), before);
    assert_eq!(puppets(&world), []);
    assert_contains(world.stell(["mcp", "logs", "p"]).run().exits(2).stderr, "no MCP server \"p\"");
}

#[test]
fn the_rest_of_a_settings_file_stays_however_it_lists_its_servers() {
    let world = World::new();
    for old in [
        "# Mine\n[[mcp_servers]]\nname = 'old' # why\ncommand = 'true'\n\n[web]\n# The end\n",
        "\u{feff}[[mcp_servers]]\r\nname = 'old'\r\ncommand = 'true'\r\n",
        "mcp_servers = [{ name = 'old', command = 'true' }]\n",
    ] {
        world.write(world.settings_file(), old);
        world.stell(["mcp", "add", "new", "true"]).run().success();
        assert_eq!(start_all(&world).len(), 2);

        world.stell(["mcp", "remove", "new"]).run().success();
        assert_eq!(world.read(world.settings_file()), old);
    }
}

#[test]
fn a_wrong_server_changes_no_file() {
    let world = World::new();
    let before = world.read(world.settings_file());
    for (arguments, fault) in [
        (&["ws://127.0.0.1:1"][..], "not http://"),
        (&["http://127.0.0.1:1", "extra"], "takes no arguments"),
        (&["x", "--allow-host", "http://a"], "not a host pattern"),
        (&["x", "-e", "A"], "no `=`"),
    ] {
        assert_contains(
            world.stell(["mcp", "add", "p"]).args(arguments).run().exits(2).stderr,
            fault,
        );
    }
    assert_eq!(world.read(world.settings_file()), before);
}

#[test]
fn a_server_for_the_project_goes_in_its_file_and_waits_for_trust() {
    let world = World::new();

    let added = world.stell(["mcp", "add", "--project", "p", "true"]).run().success();

    assert_contains(added.stdout, "stell trust");
    assert_eq!(
        world.read(".stell/config.toml"),
        "[[mcp_servers]]\nname = \"p\"\ncommand = \"true\"\n"
    );
    assert_eq!(start_all(&world), Vec::<Value>::new());
}
