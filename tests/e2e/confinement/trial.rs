//! Trying many walls in one command.

use crate::harness::*;

/// Runs each attempt in a shell of its own, and shows its output only if that is a surprise.
const PRELUDE: &str = r#"
attempt() {
    if output=$(bash -c "$2" 2>&1); then verdict=allowed; else verdict=refused; fi
    echo "[$verdict: $2]"
    [ "$verdict" = "$1" ] || echo "$output"
}
"#;

/// Commands that should succeed in the sandbox, and commands that should fail there.
///
/// They run from a script, which the permission engine does not look into, so a refusal is the
/// kernel's. Each refused command is its own control: afterwards it must succeed unconfined.
#[derive(Default)]
#[must_use]
pub(super) struct Trial {
    attempts: Vec<Attempt>,
}

struct Attempt {
    command: String,
    is_allowed: bool,
}

impl Attempt {
    fn verdict(&self) -> &'static str {
        if self.is_allowed { "allowed" } else { "refused" }
    }
}

impl Trial {
    pub(super) fn new() -> Self {
        Self::default()
    }

    pub(super) fn allows(self, command: impl Into<String>) -> Self {
        self.allows_if(true, command)
    }

    pub(super) fn refuses(self, command: impl Into<String>) -> Self {
        self.allows_if(false, command)
    }

    pub(super) fn allows_if(mut self, is_allowed: bool, command: impl Into<String>) -> Self {
        self.attempts.push(Attempt { command: command.into(), is_allowed });
        self
    }

    /// Has a top agent make the attempts, and checks them.
    #[track_caller]
    pub(super) fn run(self, world: &World) -> Printed {
        world.model.script("trial", [shell(self.install(world))]);
        let printed = world.exec("trial").success();
        self.check(world, &world.model.told("trial", 0));
        printed
    }

    /// Writes the script, and gives the command line that runs it.
    pub(super) fn install(&self, world: &World) -> String {
        let line = |attempt: &Attempt| {
            format!("attempt {} '{}'\n", attempt.verdict(), attempt.command.replace('\'', r"'\''"))
        };
        let path = world.root().join("trial.sh");
        world.write(&path, PRELUDE.to_owned() + &String::from_iter(self.attempts.iter().map(line)));
        format!("bash {}", path.display())
    }

    /// Compares the script's output with what was expected, and then runs the controls.
    #[track_caller]
    pub(super) fn check(&self, world: &World, output: &str) {
        let expected = self.attempts.iter().map(|it| format!("[{}: {}]", it.verdict(), it.command));
        let missing: Vec<_> = expected.filter(|line| !output.contains(line)).collect();
        assert!(missing.is_empty(), "expected\n{}\nin\n{output}", missing.join("\n"));

        for refused in self.attempts.iter().filter(|attempt| !attempt.is_allowed) {
            let mut control = world.command("bash");
            control.args(["-c", &refused.command]).env("TMPDIR", &world.home).run().success();
        }
    }
}
