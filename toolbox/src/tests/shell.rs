//! `run_shell`: what a command sees, what is kept of its output, and how it ends.

use std::sync::Mutex;

use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::Pid;
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{OpenOptions, Receiver};
use tokio::sync::Notify;

use super::{Scratch, assert_has};
use crate::Targets;

async fn sh(scratch: &Scratch, command: &str) -> String {
    scratch.ok("run_shell", json!({"command": command})).await
}

/// A FIFO for a command's processes to hold open. It ends when the last of them has.
fn lifeline(scratch: &Scratch) -> Receiver {
    nix::unistd::mkfifo(&scratch.path("lifeline"), Mode::S_IRWXU).unwrap();
    OpenOptions::new().open_receiver(scratch.path("lifeline")).unwrap()
}

async fn last_words(mut lifeline: Receiver) -> String {
    let mut words = String::new();
    let patience = std::time::Duration::from_secs(60);
    tokio::time::timeout(patience, lifeline.read_to_string(&mut words)).await.unwrap().unwrap();
    words
}

#[tokio::test]
async fn both_streams_come_in_order_with_the_exit_status() {
    let scratch = Scratch::new();
    assert_eq!(
        sh(&scratch, "echo a; echo b >&2; printf c; exit 3").await,
        "a\nb\nc\n[exit status 3]"
    );
    assert_eq!(sh(&scratch, "true").await, "[exit status 0, no output]");
    assert_has(&sh(&scratch, "kill -9 $$").await, "SIGKILL");
    assert_eq!(sh(&scratch, r"printf 'caf\351'").await, "caf\u{FFFD}");
}

#[tokio::test]
async fn every_way_to_fail_can_be_told_from_the_result() {
    let scratch = Scratch::new();
    for (arguments, has_failed) in [
        (json!({"command": "true"}), false),
        (json!({"command": "echo fine"}), false),
        (json!({"command": "cat absent"}), true),
        (json!({"command": "kill -9 $$"}), true),
        (json!({"command": "sleep 600", "timeout_s": 0.05}), true),
    ] {
        let output = scratch.ok("run_shell", arguments).await;
        assert_eq!(crate::tells_of_failure(&output), has_failed, "{output}");
    }
}

#[tokio::test]
async fn a_command_is_confined_and_sees_only_the_given_environment() {
    let scratch = Scratch::with_variables(&[("GIVEN", "1")]);
    let seen = sh(&scratch, r#"echo "$GIVEN $CONFINED ${CARGO-unset} $(pwd -P)""#).await;
    assert_eq!(seen, format!("1 yes unset {}\n", scratch.root.display()));
}

#[tokio::test]
async fn nothing_waits_for_a_person() {
    let scratch = Scratch::with_variables(&[("PAGER", "less"), ("EDITOR", "vi")]);
    let command = "cat; [ -t 0 ] || [ -t 1 ] || echo plain; echo paged | $PAGER; $EDITOR f";
    assert_eq!(sh(&scratch, command).await, "plain\npaged\n");
    let commit = "git init -q && git -c user.name=a -c user.email=a@b commit --allow-empty";
    assert_has(&sh(&scratch, commit).await, "empty commit message");
}

#[tokio::test]
async fn what_builds_rely_on_works() {
    let command = "f=$(TMPDIR=. mktemp) && cat > $f <<END && cat $f /dev/null <(echo b)\na\nEND";
    assert_eq!(sh(&Scratch::new(), command).await, "a\nb\n");
}

#[tokio::test]
async fn sh_stands_in_for_a_missing_bash() {
    let scratch = Scratch::with_variables(&[("PATH", "/nonexistent")]);
    assert_eq!(sh(&scratch, "echo $0").await, "/bin/sh\n");
}

#[tokio::test]
async fn the_walls_explain_failed_commands_only() {
    let scratch = Scratch::new();
    assert_has(&sh(&scratch, "cat absent").await, "[exit status 1]\nThe sandbox did it.");
    assert_eq!(sh(&scratch, "echo No such file").await, "No such file\n");
}

#[tokio::test]
async fn the_call_returns_when_the_shell_exits_whoever_holds_the_pipe() {
    let setsid = cfg!(target_os = "linux").then_some("setsid sleep 600");
    for child in ["sleep 600", "yes"].into_iter().chain(setsid) {
        let scratch = Scratch::new();
        let output = sh(&scratch, &format!("echo ok; {child} & echo $! > pid")).await;
        let pid = scratch.bytes("pid").to_string().trim().parse().unwrap();
        kill(Pid::from_raw(pid), Signal::SIGKILL).unwrap();
        assert!(output.starts_with("ok\n") && !output.contains("timed out"));
    }
}

#[tokio::test]
async fn a_background_process_may_go_on_printing() {
    let scratch = Scratch::new();
    let lifeline = lifeline(&scratch);
    let server = "read < go; head -c 1000000 /dev/zero && echo alive >&3";
    sh(&scratch, &format!("mkfifo go; exec 3> lifeline; ({server}) &")).await;
    sh(&scratch, "echo > go").await;
    assert_eq!(last_words(lifeline).await, "alive\n");
}

#[tokio::test]
async fn a_timeout_kills_the_group_and_returns_what_was_printed() {
    let scratch = Scratch::new();
    let lifeline = lifeline(&scratch);
    let command = "exec 3> lifeline; trap '' TERM; sleep 600 & echo so far; sleep 600";
    let output = scratch.ok("run_shell", json!({"command": command, "timeout_s": 2})).await;
    assert_has(&output, "so far\n[timed out after 2 s");
    last_words(lifeline).await;
}

#[tokio::test]
async fn dropping_the_call_kills_the_group() {
    let (scratch, started) = (Scratch::new(), Notify::new());
    let lifeline = lifeline(&scratch);
    let arguments = json!({"command": "exec 3> lifeline; sleep 600 & echo started; wait"});
    let (arguments, targets, live) =
        (arguments.to_string(), Targets::new(), |_: &str| started.notify_one());
    tokio::select! {
        result = scratch.bench.run("run_shell", &arguments, &targets, &live) => panic!("{result:?}"),
        () = started.notified() => {}
    }
    last_words(lifeline).await;
}

#[tokio::test]
async fn a_flood_keeps_its_ends_and_states_the_loss() {
    let (scratch, pieces) = (Scratch::new(), Mutex::new(Vec::new()));
    let command = "echo first; yes 漢🐑 | head -c 80000000; echo last";
    let (arguments, targets) = (json!({"command": command}).to_string(), Targets::new());
    let live = |piece: &str| pieces.lock().unwrap().push(piece.to_owned());
    let text = scratch.bench.run("run_shell", &arguments, &targets, &live).await.unwrap().text;

    assert!(text.starts_with("first\n漢🐑\n") && text.ends_with("漢🐑\nlast\n"));
    assert_has(&text, "the output had 80000011 bytes");
    assert!(text.len() < 48_000 && !text.contains('\u{FFFD}'));
    let pieces = pieces.into_inner().unwrap();
    assert!(pieces.iter().all(|piece| piece.len() < 5_000 && !piece.contains('\u{FFFD}')));
    assert!(pieces.concat().ends_with("last\n"));
}

#[tokio::test]
async fn output_that_grows_when_shown_still_fits() {
    let output = sh(&Scratch::new(), r"head -c 40000 /dev/zero | LC_ALL=C tr '\0' '\351'").await;
    assert_has(&output, "the output had 40000 bytes");
}

#[tokio::test]
async fn a_call_can_move_to_another_task() {
    let scratch = Scratch::new();
    assert_eq!(
        tokio::spawn(async move { sh(&scratch, "echo sent").await }).await.unwrap(),
        "sent\n"
    );
}
