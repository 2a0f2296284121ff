//! The terminal interface on a pseudo-terminal of 80 by 24: how soon it draws, and what idling costs.

use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::poll::{PollFd, PollFlags, poll};

use crate::harness::*;
use crate::measure::median;
use crate::puppet::{Beat, Puppet, ROOMY, words};

const COMPOSER: &str = "Ask for anything";
const STARTS: usize = 11;
const AGENTS: usize = 100;
/// Each agent gets a word this often.
const WORD_EVERY: Duration = Duration::from_millis(50);
const KEYS: usize = 70;
const EVENTS: usize = 10_000;
const IDLING: Duration = Duration::from_secs(10);

pub(crate) fn run() {
    println!("\n| Terminal interface | Median | Worst |\n|---|---|---|");
    let row = |name: &str, times: Vec<Duration>| {
        let worst = *times.iter().max().unwrap();
        println!("| {name} | {:.1?} | {worst:.1?} |", median(times));
    };
    row("First frame, with no supervisor running", first_frames());
    row("Echo of a key while 100 agents stream", echoes());
    let (openings, idling) = long_session();
    row("Opening a session of 10,000 events", openings);
    println!("| CPU time of an idle screen in {IDLING:?} | {idling:.1?} | |");
}

/// Reads until `text` has been printed, or `limit` has passed. It wakes on output, not on a clock.
fn read(terminal: &mut Terminal, text: Option<&str>, limit: Duration) {
    let (began, mut printed) = (Instant::now(), Vec::new());
    while began.elapsed() < limit {
        poll(&mut [PollFd::new(terminal.master.as_fd(), PollFlags::POLLIN)], 10u8).unwrap();
        let _ = terminal.master.read_to_end(&mut printed);
        if text.is_some_and(|text| String::from_utf8_lossy(&printed).contains(text)) {
            return;
        }
    }
    assert_eq!(text, None, "{}", String::from_utf8_lossy(&printed));
}

/// From starting `stell` until it has printed `text`.
fn start(world: &World, arguments: &[&str], text: &str) -> (Terminal, Duration) {
    let began = Instant::now();
    let mut terminal = Terminal::run(world.stell(arguments.iter().copied()));
    read(&mut terminal, Some(text), PATIENCE);
    (terminal, began.elapsed())
}

fn leave(mut terminal: Terminal) {
    terminal.master.write_all(b"\x04").unwrap();
    terminal.exits(0);
}

fn first_frames() -> Vec<Duration> {
    let world = World::new();
    let once = |_| {
        let (mut terminal, time) = start(&world, &[], COMPOSER);
        read(&mut terminal, Some("scripted/model"), PATIENCE);
        leave(terminal);
        world.stell(["stop"]).run().success();
        time
    };
    (0..STARTS).map(once).collect()
}

fn echoes() -> Vec<Duration> {
    let (world, streams) = (World::new(), Arc::new(AtomicUsize::new(0)));
    world.set("agents.max_parallel", AGENTS);
    let counted = streams.clone();
    let _model = Puppet::start(&world, ROOMY, move |request| match request.step {
        _ if request.is_aside => words("A title"),
        0 => {
            let tasks =
                Value::from_iter((0..AGENTS).map(|it| json!({ "prompt": format!("{it}") })));
            vec![Beat::Call("task", json!({ "tasks": tasks })), Beat::Finish("tool_calls")]
        }
        _ => {
            counted.fetch_add(1, Ordering::SeqCst);
            let pause = || {
                thread::sleep(WORD_EVERY);
                true
            };
            let word = |it| [Beat::Text(format!("word{it} ")), Beat::Until(Box::new(pause))];
            (0..4000).flat_map(word).collect()
        }
    });
    let (mut terminal, _) = start(&world, &[], COMPOSER);
    terminal.master.write_all(b"Crowd\r").unwrap();
    wait_until("all the streams", || {
        read(&mut terminal, None, WORD_EVERY);
        streams.load(Ordering::SeqCst) == AGENTS
    });
    read(&mut terminal, Some("word"), PATIENCE);

    let echo = |typed: usize| {
        read(&mut terminal, None, Duration::from_millis(100));
        let began = Instant::now();
        terminal.master.write_all(b"z").unwrap();
        read(&mut terminal, Some(&"z".repeat(typed)), PATIENCE);
        began.elapsed()
    };
    let times = (1..=KEYS).map(echo).collect();
    // They were streaming to the end.
    read(&mut terminal, Some("word"), PATIENCE);
    assert!(world.session("Crowd").all("task.ended").is_empty());
    times
}

/// The times from `stell resume` to the last answer, and the CPU time that the open screen takes.
fn long_session() -> (Vec<Duration>, Duration) {
    let world = World::new();
    world.write("long.txt", "A line of a file that is read in pieces.\n".repeat(3000));
    let step = |step: usize| {
        let read = |offset| json!({ "path": "long.txt", "offset": offset, "limit": 5 });
        let calls = (1..=20).map(|it| call("read_file", read(step * 20 + it)));
        calls.fold(say("I will read **on**."), Reply::and)
    };
    world.model.script("Long", (0..121).map(step).chain([say("The very end.")]));
    world.set("providers.scripted.context_window", 10_000_000);
    world.exec("Long").success();
    assert!(world.session("Long").events().len() >= EVENTS);

    let open = || start(&world, &["resume"], "The very end.");
    let times = (0..STARTS).map(|_| open()).map(|(terminal, time)| {
        leave(terminal);
        time
    });
    let (times, (mut terminal, _)) = (times.collect(), open());
    read(&mut terminal, None, Duration::from_secs(1));
    let before = cpu_times(terminal.child.id());
    read(&mut terminal, None, IDLING);
    let after = cpu_times(terminal.child.id());
    leave(terminal);
    let spent = |(thread, time): (String, Duration)| {
        time - before.iter().find(|it| it.0 == thread).map_or(Duration::ZERO, |it| it.1)
    };
    (times, after.into_iter().map(spent).sum())
}

/// Of each thread.
fn cpu_times(pid: u32) -> Vec<(String, Duration)> {
    let time = |thread: fs::DirEntry| {
        let figures = fs::read_to_string(thread.path().join("schedstat")).unwrap();
        let nanoseconds = figures.split(' ').next().unwrap().parse().unwrap();
        (thread.file_name().into_string().unwrap(), Duration::from_nanos(nanoseconds))
    };
    fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten().map(time).collect()
}
