//! What a server's process can reach, and that a denial names the grant that lifts it.

use super::*;

in_every_sandbox!(a_server_gets_its_own_grants_and_no_others);

fn a_server_gets_its_own_grants_and_no_others(world: World) {
    world.write(world.home.join("notes/old"), "");
    world.write(world.home.join(".aws/credentials"), "cloud-secret");
    let grants = json!({
        "allow_write": ["~/notes"], "allow_read": ["~/.aws"], "allow_env": ["A_TOKEN"],
        "env": { "GIVEN": "${B_TOKEN}" },
    });
    puppet(&world, "granted", &[], grants);
    puppet(&world, "plain", &[], json!({}));
    let scripts = ["touch ~/notes/new", "cat ~/.aws/credentials", "env"];
    let step = |server| scripts.iter().fold(say(""), |step, script| step.and(sh(server, script)));
    world.model.script("go", [step("plain"), shell("touch ~/notes/agents"), step("granted")]);

    world
        .stell(["exec", "go"])
        .envs([("A_TOKEN", "first-secret"), ("B_TOKEN", "second-secret")])
        .run()
        .success();

    let (plain, granted) = (world.model.told("go", 0), world.model.told("go", 2));
    assert_contains(&plain, "`allow_write = [\"~/notes\"]`");
    assert_contains(&plain, "`allow_read = [\"~/.aws/credentials\"]`");
    for secret in ["cloud-secret", "first-secret", "second-secret"] {
        assert_lacks(&plain, secret);
        assert_contains(&granted, secret);
    }
    assert_lacks(plain + &granted, KEY);
    assert!(world.exists(world.home.join("notes/new")));
    assert!(!world.exists(world.home.join("notes/agents")));
}

#[test]
fn a_host_is_reached_only_with_a_grant() {
    let world = World::new();
    let host = world.model.url.trim_start_matches("http://").trim_end_matches("/v1");
    puppet(&world, "granted", &[], json!({ "allow_hosts": [host] }));
    puppet(&world, "plain", &[], json!({}));
    let fetch =
        format!("curl -s --noproxy '' -o /dev/null -w 'status %{{http_code}}' http://{host}/");

    let [granted, plain] = told(&world, "go", [sh("granted", &fetch), sh("plain", &fetch)]);

    assert_contains(granted, "status 404");
    assert_contains(&plain, "status 403");
    assert_contains(&plain, "`allow_hosts = [\"127.0.0.1\"]`");
}

#[test]
fn a_server_cannot_leave_a_protected_file_behind() {
    let world = World::new();
    puppet(&world, "p", &[], json!({}));

    let [result] = told(&world, "go", [sh("p", "touch .envrc .git/hooks/pre-commit plain; true")]);

    assert_contains(result, ".envrc is protected");
    assert_eq!(
        [".envrc", ".git/hooks/pre-commit", "plain"].map(|it| world.exists(it)),
        [false, false, true]
    );
}

#[test]
fn a_read_only_level_binds_the_server_unless_it_has_its_own() {
    let world = World::new();
    world.set("sandbox.level", "read-only");
    puppet(&world, "bound", &[], json!({}));
    puppet(&world, "own", &[], json!({ "sandbox": "workspace" }));

    told(&world, "go", [sh("bound", "touch bound"), sh("own", "touch own")]);

    assert_eq!((world.exists("bound"), world.exists("own")), (false, true));
}

#[test]
fn a_subagent_in_a_worktree_is_told_that_the_server_sees_the_checkout() {
    let world = World::new();
    puppet(&world, "p", &[], json!({}));
    world.model.script("child", [sh("p", "pwd")]);

    told(&world, "parent", [task("child")]);

    assert_contains(world.model.told("child", 0), world.project.to_str().unwrap());
    let system = |marker| world.model.requests(marker)[0].texts("system").concat();
    assert_contains(system("child"), "not in your worktree");
    assert_lacks(system("parent"), "not in your worktree");
}
