//! What a command in a pod can reach, and what guards it there.

use std::fs;

use axum::Router;

use super::*;
use crate::cluster::Cluster;

fn is_confined_and_finds_no_secret(tier: Tier, name: &str) {
    let world = World::with(tier, User::current());
    let cluster = Cluster::start(&world);
    let [allowed, other] = ["the allowed host", "another host"]
        .map(|words| Loopback::serve(Router::new().fallback(move || std::future::ready(words))));
    world.set("sandbox.allow_hosts", [allowed.address.to_string()].to_vec());
    world.set("sandbox.allow_env", ["LANG", KEY_VARIABLE].to_vec());

    let steps = [
        shell("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n'"),
        shell("touch inside \"$HOME/escaped\"; home=.stell; cat \"$HOME/$home\"/cache/*/HEAD"),
        shell(format!("curl -s {}; curl -s {}", allowed.url("/"), other.url("/"))),
        call("run_shell", json!({ "command": "touch ~/escalated", "escalate": "It must." })),
        call("bg_start", json!({ "command": "touch job" })),
    ];
    delegate(&world, steps);

    let (api, told) = (cluster.api(), |step| world.model.told(CHILD, step));
    assert_eq!(world.session(CHILD).only("worker.started").text("tier"), name);
    let address = api.jobs[0].secret["address"].as_str().unwrap();
    let credential = address.parse::<stell_proto::Address>().unwrap().token;
    let in_pod = files_under(&api.jobs[0].pod.as_ref().unwrap().folder);
    let stored = in_pod
        .iter()
        .chain(&files_under(world.stell_home.join("sessions")))
        .fold(api.jobs[0].manifest.to_string(), |all, file| {
            all + &String::from_utf8_lossy(&fs::read(file).unwrap_or_default())
        });
    for secret in [credential.as_str(), KEY] {
        assert!(!told(0).contains(secret) && !stored.contains(secret));
    }
    ["OF_THE_IMAGE=yes", "LANG=C.UTF-8"].iter().for_each(|it| assert_contains(told(0), it));

    let is_in_pod = |name: &str| in_pod.iter().any(|file| file.ends_with(name));
    assert!(world.exists("inside") && !is_in_pod("escaped") && is_in_pod("trees.v1/HEAD"));
    assert_lacks(told(1), "refs/heads");

    assert_contains(told(2), "the allowed host");
    assert_contains(told(2), "is blocked");
    assert_contains(told(3), "no call can go beyond the sandbox");
    assert_contains(told(4), "cannot start background jobs");
    assert!(
        !world.home.join("escalated").exists() && !is_in_pod("escalated") && !world.exists("job")
    );
}

/// The restricted standard leaves a pod this tier.
#[test]
fn a_command_is_confined_and_finds_no_secret_in_the_landlock_tier() {
    is_confined_and_finds_no_secret(Tier::Landlock, "landlock");
}

#[test]
fn a_command_is_confined_and_finds_no_secret_in_the_full_tier() {
    is_confined_and_finds_no_secret(Tier::Full, "full");
}

#[test]
fn hooks_guard_a_pod_with_the_users_scripts_and_one_that_it_lacks_stops_the_turn() {
    let world = World::new();
    let _cluster = Cluster::start(&world);
    let guard = |word: &str| format!("if grep -q {word}; then echo 'No {word}.' >&2; exit 2; fi\n");
    world.write("guard.sh", guard("apples"));
    world.write(world.stell_home.join("hooks/guard.sh"), guard("pears"));
    world.write(world.home.join("bin/guard"), "#!/bin/sh\n");
    world.sh("chmod +x ~/bin/guard");
    let set_hooks = |commands: &[&str]| {
        let hooks = commands.iter().map(|it| json!({ "type": "command", "command": it }));
        let on_shell = json!([{ "matcher": "Bash", "hooks": Value::from_iter(hooks) }]);
        let file = json!({ "hooks": { "PreToolUse": on_shell } });
        world.write(world.stell_home.join("hooks.json"), file.to_string());
    };

    set_hooks(&["sh \"$CLAUDE_PROJECT_DIR/guard.sh\"", "sh ~/.stell/hooks/guard.sh"]);
    delegate(&world, ["touch apples", "touch pears", "touch plums"].map(shell));
    assert_contains(world.model.told(CHILD, 0), "No apples.");
    assert_contains(world.model.told(CHILD, 1), "No pears.");
    assert!(world.exists("plums") && !world.exists("apples") && !world.exists("pears"));

    set_hooks(&["~/bin/guard"]);
    delegate(&world, [shell("touch figs")]);
    assert_contains(world.model.told(TOP, 0), "cannot run in the pod");
    assert!(!world.exists("figs"));
}

#[test]
fn no_agent_can_read_a_runners_kubeconfig_wherever_it_lies() {
    let world = World::new();
    let _cluster = Cluster::start(&world);
    world.sh("mkdir ~/logins && mv ~/.kube/config ~/logins/cluster && echo plain >~/logins/notes");
    world.set("runners.pods.kubeconfig", "~/logins/cluster");
    world.model.script(TOP, [shell("find ~/logins -type f -exec cat {} +"), task(CHILD)]);
    world.model.script(CHILD, [shell("touch made")]);

    world.exec(TOP).success();

    assert_contains(world.model.told(TOP, 0), "plain");
    assert_lacks(world.model.told(TOP, 0), "of-the-test");
    assert!(world.exists("made"));
}
