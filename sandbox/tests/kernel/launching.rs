//! Opening a pen and starting a process: what it gets, and what is said when that fails.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use nix::sched::{CloneFlags, unshare};
use stell_sandbox::{Error, Level, Pen, PenOptions, Program, Tier, TierChoice};

use crate::scene::{Running, Scene, executable, shell};

crate::tests![
    a_worker_talks_over_its_sockets,
    a_process_gets_its_environment_and_nothing_else,
    a_failed_launch_says_why_and_spares_the_pen,
    a_policy_is_never_applied_more_loosely_than_it_reads,
    without_user_namespaces_auto_falls_back_and_says_why,
];

async fn a_worker_talks_over_its_sockets(scene: Scene) {
    let pen = scene.open().await;
    let ((mut to, stdin), (mut from, stdout)) =
        (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
    let mut launch = scene.worker(&pen, "echo");
    (launch.stdio[0], launch.stdio[1]) = (stdin.into(), stdout.into());
    let _process = pen.spawn(launch).await.unwrap();
    to.write_all(b"hello").unwrap();
    drop(to);
    let mut answer = String::new();
    from.read_to_string(&mut answer).unwrap();
    assert_eq!(answer, "hello");
}

async fn a_process_gets_its_environment_and_nothing_else(scene: Scene) {
    let pen = scene.open().await;
    let mut launch = scene.launch(&pen, Program::Command(vec!["/usr/bin/env".into()]));
    // Longer than a socket's buffer, so that the assignment travels in pieces.
    let variables = ["A", "B", "C"].map(|name| (name.to_owned(), "x".repeat(100_000)));
    launch.environment = variables.clone().into();
    let expected = variables.map(|(name, value)| format!("{name}={value}\n")).concat();
    assert!(Running::start(&pen, launch).await.finish().await.output == expected);
    scene.allows("grep -Eq '^SigBlk:.0+$' /proc/self/status").await;
}

async fn a_failed_launch_says_why_and_spares_the_pen(scene: Scene) {
    let pen = scene.open().await;
    let no_program = scene.launch(&pen, Program::Command(vec!["absent".into()]));
    let mut no_directory = scene.launch(&pen, shell("true"));
    no_directory.directory = scene.path("absent");
    let mut no_workspace = scene.launch(&pen, shell("true"));
    no_workspace.policy.workspace = scene.path("absent");
    for launch in [no_program, no_directory, no_workspace] {
        let error = pen.spawn(launch).await.unwrap_err().to_string();
        assert!(error.contains("absent: No such file"), "{error}");
    }
    assert!(pen.spawn(scene.launch(&pen, shell("true"))).await.unwrap().wait().await.success());
}

async fn a_policy_is_never_applied_more_loosely_than_it_reads(mut scene: Scene) {
    scene.options.level = Level::Unrestricted;
    let pen = scene.open().await;
    let refused = pen.spawn(scene.launch(&pen, shell("true"))).await;
    assert!(matches!(refused, Err(Error::Level { .. })));
}

async fn without_user_namespaces_auto_falls_back_and_says_why(scene: Scene) {
    let auto = PenOptions { tier: TierChoice::Auto, ..scene.options };
    if crate::has_namespaces(None) {
        assert_eq!(Pen::open(&executable(), auto).await.unwrap().tier(), Tier::Full);
        // A user who has no id in their namespace may not make another.
        unshare(CloneFlags::CLONE_NEWUSER).unwrap();
    }
    let pen = Pen::open(&executable(), auto).await.unwrap();
    assert_eq!(pen.tier(), Tier::Landlock);
    assert!(pen.fallback_reason().unwrap().contains("namespace"));
    let explicit = Pen::open(&executable(), PenOptions { tier: TierChoice::Full, ..auto }).await;
    assert!(explicit.unwrap_err().to_string().contains("namespace"));
}
