//! However a process or its keepers end, nothing is left behind.

use std::fs;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use stell_sandbox::{Level, Pen};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::scene::{Running, Scene, shell};

crate::tests![
    killing_any_process_of_the_pen_leaves_nothing,
    kill_and_close_return_when_all_is_gone,
    what_a_process_started_ends_with_it,
    dropping_the_pen_or_the_process_leaves_nothing,
    killing_the_supervisor_or_its_whole_group_leaves_nothing,
    a_one_shot_process_comes_and_goes_beside_the_worker,
];

/// A worker with a command, and an orphan in a session of its own.
async fn family(scene: &Scene, pen: &Pen) -> Running {
    let script = "run (setsid sh -c 'echo ready; exec sleep 600' &); sleep 600";
    let mut running = Running::start(pen, scene.worker(pen, script)).await;
    assert_eq!(running.line().await, "ready\n");
    assert!(running.has_survivors());
    running
}

/// The worker, its warden and its keeper.
fn lineage(running: &Running) -> [Pid; 3] {
    let parent = |pid: Pid| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap();
        Pid::from_raw(parent.trim().parse().unwrap())
    };
    let worker = Pid::from_raw(running.process.pid().cast_signed());
    let lineage = [worker, parent(worker), parent(parent(worker))];
    assert_eq!(parent(lineage[2]), Pid::this());
    lineage
}

async fn killing_any_process_of_the_pen_leaves_nothing(mut scene: Scene) {
    for level in [Level::Workspace, Level::Unrestricted] {
        scene.set_level(level);
        for victim in 0..3 {
            let pen = scene.open().await;
            let running = family(&scene, &pen).await;
            kill(lineage(&running)[victim], Signal::SIGKILL).unwrap();
            assert_eq!(running.process.wait().await.signal(), Some(libc::SIGKILL));
            assert!(!running.has_survivors(), "{level}, generation {victim}");
            pen.close().await;
        }
    }
}

async fn kill_and_close_return_when_all_is_gone(scene: Scene) {
    let pen = scene.open().await;
    let (first, second) = (family(&scene, &pen).await, family(&scene, &pen).await);
    assert!(tokio::time::timeout(Duration::ZERO, first.process.wait()).await.is_err());
    first.process.kill().await;
    assert!(!first.has_survivors() && second.has_survivors());
    pen.close().await;
    assert!(!second.has_survivors());
    pen.close().await;
    assert!(pen.spawn(scene.launch(&pen, shell("true"))).await.is_err());
}

async fn what_a_process_started_ends_with_it(scene: Scene) {
    let pen = scene.open().await;
    let running =
        Running::start(&pen, scene.launch(&pen, shell("setsid sleep 600 & exit 7"))).await;
    assert_eq!(running.process.wait().await.code(), Some(7));
    assert!(!running.has_survivors());
}

async fn dropping_the_pen_or_the_process_leaves_nothing(scene: Scene) {
    let pen = scene.open().await;
    let Running { process, mut output } = family(&scene, &pen).await;
    drop(process);
    output.read_to_end(&mut Vec::new()).await.unwrap();
    let running = family(&scene, &pen).await;
    drop(pen);
    assert!(!running.finish().await.succeeded);
}

/// A supervisor to be killed. It hands its own stdout to a family, and prints its scratch folder.
pub(crate) async fn supervise(scene: Scene) {
    let pen = scene.open().await;
    let mut launch = scene.worker(&pen, "run (setsid sleep 600 &); echo \"$HOME\"; sleep 600");
    launch.stdio[1] = std::io::stdout().as_fd().try_clone_to_owned().unwrap();
    pen.spawn(launch).await.unwrap().wait().await;
}

async fn killing_the_supervisor_or_its_whole_group_leaves_nothing(_: Scene) {
    let kernel = std::env::args().nth(2).unwrap();
    for sign in [1, -1] {
        let mut command = tokio::process::Command::new("/proc/self/exe");
        command.args(["--supervise", &kernel]).process_group(0).stdout(Stdio::piped());
        let mut supervisor = command.spawn().unwrap();
        let mut output = BufReader::new(supervisor.stdout.take().unwrap()).lines();
        let scratch = output.next_line().await.unwrap().unwrap();
        let pid = supervisor.id().unwrap().cast_signed();
        kill(Pid::from_raw(sign * pid), Signal::SIGKILL).unwrap();
        assert_eq!(output.next_line().await.unwrap(), None);
        fs::remove_dir_all(scratch).unwrap();
    }
}

async fn a_one_shot_process_comes_and_goes_beside_the_worker(mut scene: Scene) {
    let pen = scene.open().await;
    let worker = family(&scene, &pen).await;
    scene.policy.writable.push(scene.path("cache"));
    let wider = Running::start(&pen, scene.launch(&pen, shell("touch ~/cache/new"))).await;
    assert!(wider.finish().await.succeeded);

    let doomed = family(&scene, &pen).await;
    kill(lineage(&doomed)[1], Signal::SIGKILL).unwrap();
    doomed.process.wait().await;
    assert!(!doomed.has_survivors() && worker.has_survivors());
}
