//! Where settings come from, and what is said when they are wrong.

use std::fs;
use std::process::Command;

use crate::harness::*;

const PROJECT_FILE: &str = ".stell/config.toml";

fn show(world: &World) -> Command {
    world.stell(["config", "show", "--json"])
}

/// The value of one setting, as TOML, and its origin.
#[track_caller]
fn setting(show: &mut Command, key: &str) -> (String, String) {
    let rows = show.run().success().rows();
    let row = rows.iter().find(|row| row["key"] == key).expect(key);
    let text = |field: &str| row[field].as_str().unwrap().to_owned();
    (text("value"), text("origin"))
}

#[test]
fn each_layer_outranks_those_before_it() {
    let world = World::new();
    let expect = |show: &mut Command, mode: &str, origin: &str| {
        assert_eq!(setting(show, "mode"), (format!("{mode:?}"), origin.into()));
    };

    expect(&mut show(&world), "auto", "built-in");

    world.set("mode", "plan");
    expect(&mut show(&world), "plan", world.settings_file().to_str().unwrap());

    world.write(PROJECT_FILE, "mode = 'accept-edits'");
    world.stell(["trust"]).run().success();
    expect(&mut show(&world), "accept-edits", world.path(PROJECT_FILE).to_str().unwrap());

    expect(show(&world).env("STELL_MODE", "ask"), "ask", "STELL_MODE");
    expect(show(&world).env("STELL_MODE", "ask").args(["--mode", "bypass"]), "bypass", "--mode");
}

#[test]
fn the_system_file_lies_between_the_built_in_settings_and_the_users() {
    if !can_run(Tier::Full, User::current()) {
        return;
    }
    let world = World::new();
    world.write("etc/stell/config.toml", "mode = 'ask'\nmodel = 'system/model'\n");

    // The supervisor stays in the mount namespace of the client that starts it.
    let mut unshare = world.command("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c"]);
    unshare.arg("mount --bind etc /etc && exec \"$0\" sessions").arg(world.root().join("stell"));
    unshare.run().success();

    let system = ("\"ask\"".into(), "/etc/stell/config.toml".into());
    assert_eq!(setting(&mut show(&world), "mode"), system);
    assert_eq!(setting(&mut show(&world), "model").0, "\"scripted/model\"");
}

#[test]
fn lists_add_up_so_that_no_layer_drops_a_restriction() {
    let world = World::new();
    world.set("permissions.deny", ["run_shell(git push *)"]);
    world.write(PROJECT_FILE, "permissions.deny = ['run_shell(make deploy)']");

    let (rules, origins) = setting(&mut show(&world), "permissions.deny");

    assert_eq!(rules, r#"["run_shell(git push *)", "run_shell(make deploy)"]"#);
    assert_contains(&origins, world.settings_file().to_str().unwrap());
    assert_contains(&origins, world.path(PROJECT_FILE).to_str().unwrap());
}

#[test]
fn a_turn_runs_with_the_settings_of_its_own_moment_and_client() {
    let world = World::new();
    world.model.script("greet", []);

    world.exec("greet").success();
    world.set("model", "scripted/edited");
    world.exec("greet").success();
    world.stell(["exec", "greet"]).env("STELL_MODEL", "scripted/variable").run().success();
    world.exec("greet").success();

    let models = world.model.requests("greet").into_iter().map(|it| it.body["model"].clone());
    assert_eq!(Vec::from_iter(models), ["model", "edited", "variable", "edited"]);
}

#[test]
fn config_show_prints_origins_and_can_be_read_back_as_settings() {
    let world = World::new();
    world.set("agents.max_parallel", 2);

    let shown = world.stell(["config", "show"]).run().success().stdout;

    let line = |key: &str| shown.lines().find(|line| line.starts_with(key)).expect(key);
    assert_contains(line("agents.max_parallel = 2"), "/.stell/config.toml");
    assert_contains(line("agents.max_depth = 3"), "# built-in");
    assert_lacks(&shown, KEY);
    world.write(world.settings_file(), &shown);
    assert_eq!(setting(&mut show(&world), "agents.max_parallel").0, "2");
}

#[test]
fn an_error_gives_the_file_the_line_the_value_and_what_would_be_right() {
    let world = World::new();
    world.model.script("greet", []);
    let good = world.read(world.settings_file());
    let place = format!("{}:{}", world.settings_file().display(), good.lines().count() + 1);

    for (wrong, remedy) in [
        ("mode = \"autto\"", "accept-edits"),
        ("sandbox.level = \"none\"", "unrestricted"),
        ("sandbox.teir = \"full\"", "tier"),
        ("sandbox.hide = \"**/.env\"", "sequence"),
        ("sandbox.allow_hosts = [\"https://example.com/path\"]", "host"),
        ("agents.max_parallel = 0", "nonzero"),
        ("permissions.deny = [\"run_shell(git push\"]", ")"),
        ("providers.other.api = \"open-ai\"", "openai-chat"),
        ("fallback_models = [\"large\"]", "PROVIDER/MODEL"),
        ("mode = ask", "quot"),
    ] {
        world.write(world.settings_file(), format!("{good}{wrong}\n"));
        let stderr = world.exec("greet").exits(2).stderr;
        for part in [&place, wrong, remedy] {
            assert_contains(&stderr, part);
        }
    }

    assert!(world.sessions().is_empty());
    world.write(world.settings_file(), good);
    world.exec("greet").success();
}

#[test]
fn a_wrong_variable_or_project_file_is_named_as_the_origin() {
    let world = World::new();

    let stderr = show(&world).env("STELL_SANDBOX", "tight").run().exits(2).stderr;
    for part in ["STELL_SANDBOX", "tight", "read-only"] {
        assert_contains(&stderr, part);
    }

    world.write(PROJECT_FILE, "\nmode = 7\n");
    assert_contains(world.exec("greet").exits(2).stderr, "my project/.stell/config.toml:2");
    show(&world).current_dir(&world.home).run().success();
}

#[test]
fn wrong_settings_do_not_keep_the_user_from_their_sessions() {
    let world = World::new();
    world.model.script("greet", [say("Hello.")]);
    world.exec("greet").success();
    world.stell(["stop"]).run().success();

    world.write(world.settings_file(), "[[[");

    assert_eq!(world.stell(["sessions", "--json"]).run().success().rows().len(), 1);
    world.stell(["log", &world.session("greet").id]).run().success();
    world.exec("greet").exits(2);
}

#[test]
fn with_no_model_the_error_shows_lines_that_set_one_up() {
    let world = World::new();
    world.model.script("greet", [say("Hello.")]);
    fs::remove_dir_all(&world.stell_home).unwrap();

    let stderr = world.exec("greet").exits(2).stderr;

    assert_contains(&stderr, world.settings_file().to_str().unwrap());
    let is_toml = |line: &&str| line.contains(" = \"") || line.trim_start().starts_with('[');
    let advice = Vec::from_iter(stderr.lines().filter(is_toml)).join("\n");
    world
        .write(world.settings_file(), advice.replace("http://127.0.0.1:8080/v1", &world.model.url));
    assert_eq!(
        setting(&mut show(&world), "providers.local.base_url").0,
        json!(world.model.url).to_string()
    );
    assert_eq!(world.exec("greet").success().stdout, "Hello.\n");
}

#[test]
fn a_file_counts_however_an_editor_saved_it() {
    let world = World::new();
    let windows = "\u{feff}# Mine\r\n[agents]\r\nmax_depth = 1";

    for saved in [
        windows.as_bytes().to_vec(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        b"# caf\xe9\n\t[ agents ]\n\tmax_depth=1 # one\n\n\n".to_vec(),
        b"agents = { max_depth = 1 }".to_vec(),
    ] {
        world.write(world.settings_file(), saved);
        assert_eq!(setting(&mut show(&world), "agents.max_depth").0, "1");
    }

    world.write(world.settings_file(), "");
    assert_eq!(setting(&mut show(&world), "agents.max_depth").0, "3");
}

#[test]
fn the_settings_may_be_a_link_into_a_folder_of_dotfiles() {
    let world = World::new();
    world.model.script("greet", []);
    world.sh("mkdir ~/dotfiles; mv ~/.stell/config.toml ~/dotfiles; ln -s ~/dotfiles/* ~/.stell");

    world.exec("greet").success();
}

#[test]
fn stell_home_is_dot_stell_unless_it_is_set() {
    let world = World::new();
    world.set("mode", "ask");

    assert_eq!(setting(show(&world).env_remove("STELL_HOME"), "mode").0, "\"ask\"");
    assert_eq!(setting(show(&world).env("STELL_HOME", "../elsewhere"), "mode").0, "\"auto\"");
}
