//! What a confined process can do to other processes, and to its own confinement.

use std::io::Read;
use std::os::unix::net::UnixStream;

use stell_sandbox::Level;

use crate::scene::{Running, Scene, shell};

crate::tests![
    outside_processes_cannot_be_signalled_read_or_limited,
    a_command_can_signal_its_own_children,
    a_command_cannot_reach_its_worker,
    a_command_does_not_inherit_the_channel,
    no_capability_is_kept_or_regained,
    a_terminal_can_be_used_but_not_typed_into,
];

async fn outside_processes_cannot_be_signalled_read_or_limited(mut scene: Scene) {
    let us = std::process::id();
    scene.stops(&format!("run kill -0 {us}")).await;
    scene.stops(&format!("run cat /proc/{us}/environ")).await;
    scene.stops(&format!("run prlimit --pid {us} --core=0")).await;
    scene.refuses("kill -0 $PPID").await;
}

async fn a_command_can_signal_its_own_children(scene: Scene) {
    let script = "run sleep 600 & kill $!; wait $! || test $? = 143";
    let outcome = scene.act(script).await;
    assert!(outcome.succeeded, "{}", outcome.output);
    scene.allows("kill -0 0; kill -0 -$$").await;
}

async fn a_command_cannot_reach_its_worker(scene: Scene) {
    for target in
        ["kill -0 PID", "readlink /proc/PID/fd/1", "cat /proc/PID/environ", ": < /proc/PID/mem"]
    {
        let aimed = |pid| format!("run {}", target.replace("PID", pid));
        assert!(scene.act(&aimed("$$")).await.succeeded, "{target}");
        assert!(!scene.act(&aimed("$PPID")).await.succeeded, "{target}");
    }
}

async fn a_command_does_not_inherit_the_channel(scene: Scene) {
    let pen = scene.open().await;
    let (mut near, far) = UnixStream::pair().unwrap();
    let mut launch = scene.worker(&pen, "run echo forged; ls /proc/self/fd > open");
    launch.stdio[1] = far.into();
    assert!(pen.spawn(launch).await.unwrap().wait().await.success());
    assert_eq!(near.read(&mut [0]).unwrap(), 0);
    // The fourth is the folder that `ls` reads.
    assert_eq!(scene.read("project/open").unwrap(), "0\n1\n2\n3\n");
}

async fn no_capability_is_kept_or_regained(mut scene: Scene) {
    scene.allows("test $(grep -Ec '^Cap(Prm|Eff|Amb):.0+$' /proc/self/status) = 3").await;
    if crate::has_namespaces(None) {
        scene.stops("run unshare --user true").await;
        scene.stops("clone-user").await;
    }
}

async fn a_terminal_can_be_used_but_not_typed_into(mut scene: Scene) {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let pen = scene.open().await;
    let mut launch = scene.launch(&pen, shell("stty -echo; : < /dev/stdin"));
    launch.stdio[0] = terminal.slave.try_clone().unwrap();
    let outcome = Running::start(&pen, launch).await.finish().await;
    assert!(outcome.succeeded, "{}", outcome.output);

    // TIOCSTI on what is no terminal tells the filter's EPERM from the kernel's own refusals.
    assert!(scene.act("type").await.output.contains("not permitted"));
    scene.set_level(Level::Unrestricted);
    assert!(scene.act("type").await.output.contains("Inappropriate ioctl"));
}
