//! A place in the events of a session and of all under it.

use std::collections::BTreeMap;

use stell_proto::v1::Event;
use stell_proto::v1::event::Data;

/// What a follower has had.
#[derive(Clone, Debug, Default)]
pub struct Cursor {
    /// The last `seq` of the followed session.
    pub seq: u64,
    /// That of each subagent that is still at work.
    pub subagents: BTreeMap<String, u64>,
}

impl Cursor {
    /// Moves past an event of `session` or of one under it. False if it was seen before.
    pub fn advance(&mut self, session: &str, event: &Event) -> bool {
        if event.seq == 0 {
            return true;
        }
        let last = if event.session == session {
            &mut self.seq
        } else {
            self.subagents.entry(event.session.clone()).or_default()
        };
        if event.seq <= *last {
            return false;
        }
        *last = event.seq;
        match &event.data {
            Some(Data::TaskStarted(task)) => {
                self.subagents.entry(task.child.clone()).or_default();
            }
            // Events of a teammate's next turn can come before the end of its last. Older logs do
            // not say where that is.
            Some(Data::TaskEnded(task))
                if task.last_seq == 0
                    || self.subagents.get(&task.child) <= Some(&task.last_seq) =>
            {
                self.subagents.remove(&task.child);
            }
            _ => {}
        }
        true
    }
}
