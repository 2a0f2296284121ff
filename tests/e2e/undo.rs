//! Checkpoints, and what is built on them: `diff`, `undo`, `redo`, `fork` and `gc`.
//!
//! Every prompt holds the word `turn`, so one script serves a session wherever an undo takes it.

mod conversation;
mod coverage;
mod files;
mod forks;
mod garbage;
mod history;
mod mishaps;
mod snapshot;
mod users_edits;

use self::snapshot::Snapshot;
use crate::harness::*;

/// No conversation here has more replies.
const MAX_STEPS: usize = 12;

/// A session, and the world in which it works.
struct Chat<'a> {
    world: &'a World,
    session: Session,
}

impl<'a> Chat<'a> {
    /// Runs a turn for each list of commands. Their prompts are `turn 1`, `turn 2` and so on.
    #[track_caller]
    fn after(world: &'a World, turns: &[&[&str]]) -> Self {
        let replies = |commands: &&[&str]| -> Vec<_> {
            commands.iter().map(|command| must(command)).chain([say("Done.")]).collect()
        };
        let chat = Self::begin(world, turns.iter().flat_map(replies));
        for number in 2..=turns.len() {
            chat.prompt(&format!("turn {number}"));
        }
        chat
    }

    /// Runs one turn, in which the agent runs one command.
    #[track_caller]
    fn after_command(world: &'a World, command: &str) -> Self {
        Self::after(world, &[&[command]])
    }

    /// Runs `turn 1` of a script.
    #[track_caller]
    fn begin(world: &'a World, script: impl IntoIterator<Item = Reply>) -> Self {
        world.model.script("turn", script);
        let events = world.stell(["exec", "--json", "turn 1"]).run().success().events();
        let chat = Self { world, session: world.session_by_id(&events[0].session) };
        assert_eq!(chat.session.all("tool.failed"), []);
        chat
    }

    #[track_caller]
    fn prompt(&self, text: &str) {
        self.world.stell(["exec", "--session", &self.session.id, text]).run().success();
        assert_eq!(self.session.all("tool.failed"), []);
    }

    /// Runs `turn next`, in which the agent does nothing, and gives what the model was sent.
    #[track_caller]
    fn next_request(&self) -> Request {
        self.world.model.script("turn", vec![say("Noted."); MAX_STEPS]);
        self.prompt("turn next");
        self.world.model.requests("turn").pop().unwrap()
    }

    /// Runs `stell COMMAND ID FLAGS`, given as `COMMAND FLAGS`.
    #[track_caller]
    fn run(&self, line: &str) -> Finished {
        self.world.stell(line.split(' ')).arg(&self.session.id).run()
    }

    /// [`Self::run`] for a command that must succeed.
    #[track_caller]
    fn ok(&self, line: &str) -> Printed {
        self.run(line).success()
    }

    fn checkpoint_ids(&self) -> Vec<String> {
        self.ok("checkpoints --json").rows().iter().map(|row| row["id"].to_string()).collect()
    }

    fn warnings(&self) -> String {
        let warnings = self.session.all("session.warning");
        warnings.iter().map(|warning| format!("{}\n", warning.text("message"))).collect()
    }
}

/// A script that stops at its first error.
fn must(script: &str) -> Reply {
    shell(format!("set -e\n{script}"))
}

/// The prompts that a request holds, in order.
fn prompts(request: &Request) -> Vec<String> {
    let texts = request.texts("user").join("\n");
    texts.lines().filter(|line| line.starts_with("turn ")).map(String::from).collect()
}

/// Has `act` change the files, and asserts that undo and redo go between the two states exactly.
#[track_caller]
fn assert_round_trip<'a>(world: &'a World, act: impl FnOnce() -> Chat<'a>) {
    let before = Snapshot::of(world);
    let chat = act();
    let after = Snapshot::of(world);
    assert_ne!(before, after, "the agent has changed nothing");

    chat.ok("undo");
    before.assert_holds();

    chat.ok("redo");
    after.assert_holds();
}
