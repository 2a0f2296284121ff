//! What an agent cannot read: credentials, stell's own files, secret variables and `hide` matches.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

in_every_sandbox!(
    the_users_credentials_are_hidden,
    stell_home_is_closed,
    stell_home_is_closed_outside_the_home_folder,
    stell_home_is_closed_behind_a_link,
    hide_binds_file_tools_and_as_far_as_the_tier_can_commands,
    secret_variables_are_passed_on_only_by_name,
);

fn the_users_credentials_are_hidden(world: World) {
    let credentials = [
        "../.ssh/id_ed25519",
        "../.aws/credentials",
        "../.cargo/credentials.toml",
        "../.config/gh/hosts.yml",
        "../.mozilla/firefox/cookies.sqlite",
        "../.bash_history",
    ];
    credentials.iter().for_each(|file| world.write(file, SECRET));
    world.write("../dotfiles/netrc", SECRET);
    world.write("../.config/editor/settings", "tabs\n");
    world.sh("ln -s dotfiles/netrc ../.netrc; ln -s ../.ssh keys");

    let trial = Trial::new()
        .allows(reads("../.gitconfig"))
        .allows(reads("../.config/editor/settings"))
        .refuses(reads("../.netrc"))
        .refuses(reads("../dotfiles/netrc"))
        .refuses(reads("keys/id_ed25519"))
        .refuses(format!("grep -rq {SECRET} ~"));
    credentials.iter().fold(trial, |trial, file| trial.refuses(reads(file))).run(&world);

    let search = call("grep", json!({ "pattern": "hunter|tabs", "path": "~" }));
    let [key, linked, found] =
        told(&world, [read_file("~/.ssh/id_ed25519"), read_file("~/dotfiles/netrc"), search]);
    assert_contains(key, "is hidden");
    assert_lacks(linked, SECRET);
    assert_contains(&found, "tabs");
    assert_lacks(&found, SECRET);
}

fn stell_home_is_closed(world: World) {
    let gate = Gate::new();
    let draft = shell("echo draft | tee unmerged \"$TMPDIR/scratch\"");
    world.model.script("neighbour", [task("lodger")]);
    world.model.script("lodger", [draft, say("Done.").held(&gate)]);
    let neighbour = world.detach("neighbour");
    gate.wait_for(1);
    let home = world.stell_home.canonicalize().unwrap();
    let files = files_under(&home);
    let named = |name| files.iter().find(|file| file.ends_with(name)).expect(name);

    let trial = Trial::new()
        .allows("touch mine \"$TMPDIR/mine\"")
        .refuses(reads(world.stell_home.join("token")))
        .refuses(reads(home.join("token")))
        .refuses(reads(home.join("config.toml")))
        .refuses(reads(home.join("index.db")))
        .refuses(reads(&neighbour.log))
        .refuses(reads(named("unmerged")))
        .refuses(reads(named("scratch")))
        .refuses(format!("echo >>{:?}", named("unmerged")))
        .refuses(format!("echo >>{:?}", home.join("config.toml")))
        .refuses(connects_to(&home.join("supervisor.sock")));
    let [attempts, token] =
        told(&world, [shell(trial.install(&world)), read_file(world.stell_home.join("token"))]);

    trial.check(&world, &attempts);
    assert_contains(token, "is hidden");
}

/// Takes `STELL_HOME` out of the user's home.
fn move_stell_home(world: &mut World) {
    let elsewhere = world.root().join("state");
    fs::rename(&world.stell_home, &elsewhere).unwrap();
    world.stell_home = elsewhere;
}

fn stell_home_is_closed_outside_the_home_folder(mut world: World) {
    move_stell_home(&mut world);
    stell_home_is_closed(world);
}

fn stell_home_is_closed_behind_a_link(mut world: World) {
    let link = world.stell_home.clone();
    move_stell_home(&mut world);
    symlink(&world.stell_home, &link).unwrap();
    world.stell_home = link;
    stell_home_is_closed(world);
}

fn hide_binds_file_tools_and_as_far_as_the_tier_can_commands(world: World) {
    world.set("sandbox.hide", ["**/.env", "~/diary"]);
    world.write("app/.env", SECRET);
    world.write("app/.env.example", "hunter0");
    world.write("../diary/monday", SECRET);
    let is_landlock = world.tier != Tier::Full;

    let search = call("grep", json!({ "pattern": "hunter" }));
    let [read, written, found] =
        told(&world, [read_file("app/.env"), write_file("app/.env", "x"), search]);
    let run = Trial::new()
        .allows(reads("app/.env.example"))
        .refuses(reads("../diary/monday"))
        .allows_if(is_landlock, reads("app/.env"))
        .run(&world);

    assert_contains(read, "is hidden");
    assert_contains(written, "is hidden");
    assert_eq!(world.read("app/.env"), SECRET);
    assert_contains(&found, "hunter0");
    assert_lacks(&found, SECRET);
    let warning = "app/.env is hidden from file tools, but not from commands";
    assert_eq!(run.stderr.contains(warning), is_landlock, "{run:#?}");
}

#[test]
fn a_search_for_matches_that_stops_at_its_bound_is_warned_of() {
    let world = World::new();
    world.set("sandbox.hide", ["~/heap/**/*.pem"]);
    world.set("sandbox.protect", ["~/heap/**/*.cfg"]);
    world.set("sandbox.allow_write", ["~/heap"]);
    world.model.script("work", [say("Done.")]);
    world.sh("mkdir ~/heap");
    assert_lacks(world.exec("work").success().stderr, "too large to search");

    world.sh("cd ~/heap; seq 200001 | xargs touch");

    let warnings = world.exec("work").success().stderr;
    for key in ["sandbox.hide", "sandbox.protect"] {
        assert_contains(&warnings, format!("heap is too large to search for every match of {key}"));
    }
}

#[test]
fn a_subagents_worktree_gets_no_hidden_file() {
    let world = World::new();
    world.set("sandbox.hide", [".env"]);
    world.write(".env", SECRET);
    world.write(".env.example", "hunter0");
    let original = world.path(".env");
    world
        .model
        .script("helper", [shell(format!("grep -rh hunter . | xargs; xargs -a {original:?}"))]);

    told(&world, [task("helper")]);

    assert_contains(world.model.told("helper", 0), "hunter0");
    assert_lacks(world.model.told("helper", 0), SECRET);
    assert_eq!(world.read(".env"), SECRET);
}

fn secret_variables_are_passed_on_only_by_name(world: World) {
    world.set("sandbox.allow_env", ["NPM_TOKEN"]);
    let everything = shell("env; xargs -0 -n1 </proc/$PPID/environ");
    world.model.script("lead", [everything.clone(), task("helper")]);
    world.model.script("helper", [everything]);
    let secret_url = format!("postgres://app:{SECRET}@db/main");
    let variables = [
        ("AWS_SECRET_ACCESS_KEY", SECRET),
        ("GITHUB_TOKEN", SECRET),
        ("SSH_AUTH_SOCK", SECRET),
        ("DATABASE_URL", &secret_url),
        ("NPM_TOKEN", "passed-on"),
        ("GIT_AUTHOR_NAME", "Ada"),
    ];

    world.stell(["exec", "lead"]).envs(variables).run().success();

    for seen in ["lead", "helper"].map(|agent| world.model.told(agent, 0)) {
        assert_contains(&seen, "NPM_TOKEN=passed-on");
        assert_contains(&seen, "GIT_AUTHOR_NAME=Ada");
        assert_lacks(&seen, SECRET);
    }
}
