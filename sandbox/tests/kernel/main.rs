//! Tries each wall with real processes and the real kernel: in the full tier, the Landlock tier
//! and both at ABI 4, as root and as an ordinary user.
//!
//! This executable is also the keeper that the tests start.

#![cfg_attr(not(target_os = "linux"), no_main)]
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "clippy does not see these functions as tests")]

mod acts;
mod files;
mod jobs;
mod launching;
mod lifetimes;
mod limits;
mod network;
mod processes;
mod scene;

use std::os::unix::process::CommandExt;
use std::pin::Pin;
use std::process::{Command, ExitCode};
use std::time::Duration;

use libtest_mimic::{Arguments, Failed, Trial};
use stell_sandbox::{PenOptions, TierChoice, keeper};

use crate::scene::Scene;

const NOBODY: u32 = 65534;
const PATIENCE: Duration = Duration::from_secs(120);
const KERNELS: [(&str, TierChoice, Option<u8>); 4] = [
    ("full", TierChoice::Full, None),
    ("full_abi4", TierChoice::Full, Some(4)),
    ("landlock", TierChoice::Landlock, None),
    ("landlock_abi4", TierChoice::Landlock, Some(4)),
];

type Test = (&'static str, fn(Scene) -> Pin<Box<dyn Future<Output = ()>>>);

/// Lists a module's tests, each an `async fn(Scene)`.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub(crate) const TESTS: &[$crate::Test] =
            &[$((stringify!($name), |scene| Box::pin($name(scene)))),*];
    };
}
pub(crate) use tests;

fn all_tests() -> impl Iterator<Item = &'static Test> {
    [
        files::TESTS,
        jobs::TESTS,
        launching::TESTS,
        lifetimes::TESTS,
        limits::TESTS,
        network::TESTS,
        processes::TESTS,
    ]
    .into_iter()
    .flatten()
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["--pen"] => keeper::main(acts::worker),
        ["--alone", kernel, test] => run_here(kernel, test),
        ["--supervise", kernel] => block_on(lifetimes::supervise(scene(kernel))),
        _ => libtest_mimic::run(&Arguments::from_args(), trials()).exit_code(),
    }
}

fn trials() -> Vec<Trial> {
    let users: &[_] = if nix::unistd::geteuid().is_root() {
        &[("root", None), ("user", Some(NOBODY))]
    } else {
        eprintln!("\nWARNING: NOT RUNNING AS ROOT, SO THE ROOT HALF OF THESE TESTS CANNOT RUN\n");
        &[("user", None)]
    };
    let mut trials = Vec::new();
    for &(user, id) in users {
        let has_namespaces = has_namespaces(id);
        if !has_namespaces {
            eprintln!(
                "\nWARNING: NO USER NAMESPACES, SO THE FULL TIER CANNOT BE TESTED AS {user}\n"
            );
        }
        for (kernel, tier, _) in KERNELS {
            let runnable = all_tests().filter(|_| has_namespaces || tier != TierChoice::Full);
            trials.extend(runnable.map(|(test, _)| {
                Trial::test(format!("{test}::{kernel}::{user}"), move || {
                    run_alone(kernel, test, id)
                })
            }));
        }
    }
    trials
}

/// Asks util-linux, so that a fault in our own set-up cannot pass for a lack in the machine.
fn has_namespaces(user: Option<u32>) -> bool {
    let mut unshare = command_as("unshare", user);
    unshare.args(["--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "true"]);
    unshare.output().unwrap().status.success()
}

fn command_as(program: &str, user: Option<u32>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/");
    if let Some(id) = user {
        command.uid(id).gid(id);
    }
    command
}

/// A process of its own lets a test be another user, and keeps other tests' forks from holding
/// its descriptors open.
fn run_alone(kernel: &str, test: &str, user: Option<u32>) -> Result<(), Failed> {
    let output = command_as("/proc/self/exe", user).args(["--alone", kernel, test]).output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

fn run_here(kernel: &str, test: &str) -> ExitCode {
    let (_, test) = all_tests().find(|(name, _)| *name == test).unwrap();
    block_on(test(scene(kernel)))
}

fn scene(kernel: &str) -> Scene {
    let (_, tier, max_landlock_abi) =
        KERNELS.into_iter().find(|(name, ..)| *name == kernel).unwrap();
    Scene::new("/var/tmp", PenOptions { tier, max_landlock_abi, ..PenOptions::default() })
}

fn block_on(test: impl Future<Output = ()>) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, test).await.unwrap() });
    ExitCode::SUCCESS
}
