//! A turn in the background, whose questions a test answers as a user would.

use crate::harness::*;

pub(crate) struct Detached<'a> {
    world: &'a World,
    pub(crate) session: Session,
}

impl<'a> Detached<'a> {
    #[track_caller]
    pub(crate) fn start(world: &'a World, prompt: &str) -> Self {
        Self { world, session: world.detach(prompt) }
    }

    /// Waits for a question from any agent, and gives its `permission.requested`.
    #[track_caller]
    pub(crate) fn question(&self) -> Event {
        wait_for("a question", || {
            assert!(!self.has_ended(), "nothing was asked: {:#?}", self.session.events());
            self.open_question()
        })
    }

    /// Waits for a question, and runs `approve` or `deny`, with any flags, on the top session.
    #[track_caller]
    pub(crate) fn answer<const N: usize>(&self, command: [&str; N]) -> Printed {
        self.question();
        self.world.stell(command).arg(&self.session.id).run().success()
    }

    /// Follows the turn to a good end, on the way to which nothing more may be asked.
    #[track_caller]
    pub(crate) fn finish(&self) -> Printed {
        let attached = self.world.stell(["attach", &self.session.id]).start();
        wait_until("the end of the turn", || {
            assert_eq!(self.open_question(), None);
            self.has_ended()
        });
        attached.wait().success()
    }

    fn has_ended(&self) -> bool {
        ["turn.completed", "turn.failed"].iter().any(|end| !self.session.all(end).is_empty())
    }

    fn open_question(&self) -> Option<Event> {
        self.world.sessions().iter().find_map(|session| {
            let (asked, answers) =
                (session.all("permission.requested"), session.all("permission.resolved"));
            asked.into_iter().find(|asked| {
                answers.iter().all(|answer| answer.data["question"] != asked.data["question"])
            })
        })
    }
}
