//! The tiers and the users that a test can run with, and which of them this machine has.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;

use nix::unistd::geteuid;

const NOBODY: u32 = 65534;
const PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// How agents are confined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tier {
    /// The best that the machine has.
    Auto,
    Full,
    Landlock,
    /// Landlock as Ubuntu 24.04 has it.
    LandlockAbi4,
}

/// Who runs stell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum User {
    /// If the tests do not run as root, root in a user namespace stands in.
    Root,
    /// Whoever runs the tests, or `nobody` if that is root.
    Ordinary,
}

impl User {
    pub(crate) fn current() -> Self {
        if geteuid().is_root() { Self::Root } else { Self::Ordinary }
    }

    /// The id of its processes and files, where that is not the tests' own.
    pub(super) fn other_id(self) -> Option<u32> {
        (self == Self::Ordinary && Self::current() == Self::Root).then_some(NOBODY)
    }

    /// A command with no input, and nothing of the tests' own environment.
    pub(super) fn command(self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(&program);
        if let Some(id) = self.other_id() {
            command.uid(id).gid(id);
        } else if self != Self::current() {
            command = Command::new("unshare");
            command.arg("--map-root-user").arg(program);
        }
        command.env_clear().env("PATH", PATH).current_dir("/").stdin(Stdio::null());
        command
    }
}

/// Whether the machine has this tier for this user. If not, it says so with [`cannot_run`].
pub(crate) fn can_run(tier: Tier, user: User) -> bool {
    let works = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    // util-linux is asked, so that a fault in stell cannot pass for a lack in the machine.
    let namespaces = ["--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "true"];
    if !works(&mut user.command("true")) {
        cannot_run("it needs root, and `unshare --map-root-user` cannot stand in");
        false
    } else if tier == Tier::Full && !works(user.command("unshare").args(namespaces)) {
        cannot_run("the full tier needs user namespaces");
        false
    } else {
        true
    }
}

/// Says that the current test proves nothing on this machine, past the capture of its output.
pub(crate) fn cannot_run(why: &str) {
    let test = thread::current();
    let warning = format!("\nWARNING: {} DID NOT RUN: {why}\n", test.name().unwrap_or("a test"));
    io::stderr().write_all(warning.as_bytes()).unwrap();
}

/// Makes four tests of each `fn(World)`: both tiers, as root and as an ordinary user, whose Landlock
/// is the oldest. The sandbox's own tests try every pair of ABI and user.
///
/// ```ignore
/// in_every_sandbox!(a_command_cannot_write_outside, a_command_cannot_read_keys);
///
/// fn a_command_cannot_write_outside(world: World) { … }
/// ```
macro_rules! in_every_sandbox {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            $crate::harness::in_every_sandbox!(@ $test:
                full_as_root Full Root,
                full_as_user Full Ordinary,
                landlock_as_root Landlock Root,

                landlock_abi4_as_user LandlockAbi4 Ordinary
            );
        }
    )+};
    (@ $test:ident: $($name:ident $tier:ident $user:ident),+) => {$(
        #[test]
        fn $name() {
            use $crate::harness::{Tier, User, World, can_run};
            if can_run(Tier::$tier, User::$user) {
                super::$test(World::with(Tier::$tier, User::$user));
            }
        }
    )+};
}
pub(crate) use in_every_sandbox;
