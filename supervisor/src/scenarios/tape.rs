//! Reading off one session's log what came to it from outside: prompts, replies and answers.

use std::collections::HashMap;

use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Author, Decider, Event, Part, TurnStarted, WorkflowCall};

use super::cast::{Cast, pattern};
use super::format::{Cue, CueKind, Turn};

#[derive(Debug, Default)]
pub(super) struct Tape {
    agent: String,
    pub(super) turns: Vec<Turn>,
    /// Each with its time, and the `seq` of its event.
    pub(super) cues: Vec<(u64, u64, Cue)>,
    /// When each task ended, with its subagent and the last event of that.
    pub(super) task_ends: Vec<(u64, String, u64)>,
    /// Checkpoints, and the ends of turns.
    pub(super) course: Vec<Data>,
    pub(super) window: u64,
    /// The `turn.started` whose words may come next.
    opening: Option<TurnStarted>,
    /// By the call's id, and by the question's.
    arguments: HashMap<String, String>,
    subjects: HashMap<String, String>,
    /// What the user has written in mid-turn, and no request has held yet.
    unread: Vec<(u64, String)>,
    /// Where in `cues` the turn's last reply is.
    last_reply: Option<usize>,
}

impl Tape {
    pub(super) fn new(agent: String) -> Self {
        Self { agent, ..Self::default() }
    }

    pub(super) fn apply(&mut self, event: &Event, cast: &Cast) {
        let (Some(data), opening) = (&event.data, self.opening.take()) else { return };
        match (data, opening, self.turns.last_mut()) {
            (Data::TurnStarted(started), ..) => self.begin(started, cast),
            (Data::UserMessage(words), Some(started), Some(turn)) => {
                if words.author() == Author::User {
                    turn.prompt = cast.generalise(&words.text);
                    let is_workflow = !started.has_leader() && turn.best_of == 0;
                    turn.workflow = workflow_in(&turn.prompt).filter(|_| is_workflow);
                }
            }
            (Data::CompactionRequested(_), Some(_), Some(turn)) => turn.compact = true,
            _ => {
                if let Some(kind) = self.cue_of(event.seq, data, cast) {
                    let (agent, turn) = (self.agent.clone(), self.turns.len() as u32);
                    self.cues.push((event.millis(), event.seq, Cue { agent, turn, kind }));
                }
            }
        }
        match data {
            Data::TaskEnded(end) => {
                self.task_ends.push((event.millis(), end.child.clone(), end.last_seq));
            }
            Data::CheckpointCreated(point) if point.tree.is_empty() => {}
            Data::CheckpointCreated(_) | Data::TurnCompleted(_) | Data::TurnFailed(_) => {
                self.course.push(data.clone());
            }
            _ => {}
        }
    }

    fn begin(&mut self, started: &TurnStarted, cast: &Cast) {
        let flags = started.overrides.clone().unwrap_or_default();
        self.turns.push(Turn {
            mode: started.mode(),
            sandbox: started.sandbox(),
            unattended: started.unattended,
            verify: cast.generalise(&flags.verify),
            max_steps: flags.max_steps,
            coordinator: flags.coordinator,
            best_of: flags.best_of,
            ..Turn::default()
        });
        (self.opening, self.last_reply) = (Some(started.clone()), None);
    }

    fn cue_of(&mut self, seq: u64, data: &Data, cast: &Cast) -> Option<CueKind> {
        match data {
            Data::ModelCompleted(reply) => {
                let mut parts = reply.parts.clone();
                for part in &mut parts {
                    part.opaque = None;
                    if let Some(Kind::Call(call)) = &mut part.kind
                        && call.arguments.is_empty()
                    {
                        call.arguments = self.arguments.remove(&call.id).unwrap_or_default();
                    }
                }
                reword(&mut parts, |text| cast.generalise(text));
                self.last_reply = Some(self.cues.len());
                let (stop, duration_ms) = (reply.stop(), reply.duration_ms);
                return Some(CueKind::Reply { parts, stop, duration_ms, heard: Vec::new() });
            }
            Data::TurnCompleted(_) => return Some(CueKind::End { failure: None }),
            Data::TurnFailed(failed) => {
                let mut failure = failed.clone();
                for text in [&mut failure.message, &mut failure.hint] {
                    *text = cast.generalise(text);
                }
                return Some(CueKind::End { failure: Some(failure) });
            }
            Data::UserAnswered(it) => {
                let (call_id, text) = (it.call_id.clone(), cast.generalise(&it.text));
                return Some(CueKind::Answer { call_id, text });
            }
            Data::PermissionResolved(it) if !it.allowed && it.decided_by() != Decider::Policy => {
                return Some(CueKind::Refusal {
                    subject: cast.generalise(&self.subjects.remove(&it.question)?),
                    call_id: it.call_id.clone(),
                    by: it.decided_by(),
                    reason: cast.generalise(&it.reason),
                });
            }
            Data::PermissionRequested(it) => {
                self.subjects.insert(it.question.clone(), it.subject.clone());
            }
            Data::ModelToolCallRequested(it) => {
                self.arguments.insert(it.call_id.clone(), it.arguments.clone());
            }
            Data::UserMessage(words) if words.author() == Author::User => {
                self.unread.push((seq, cast.generalise(&words.text)));
            }
            Data::ContextBuilt(context) => {
                self.window = context.size.map_or(0, |size| size.window).max(self.window);
                let held = self.unread.partition_point(|(seq, _)| *seq <= context.through_seq);
                let held = self.unread.drain(..held).map(|(_, text)| text);
                if let CueKind::Reply { heard, .. } = &mut self.cues[self.last_reply?].2.kind {
                    heard.extend(held);
                }
            }
            _ => {}
        }
        None
    }
}

pub(super) fn reword(parts: &mut [Part], change: impl Fn(&str) -> String) {
    for part in parts {
        let text = match &mut part.kind {
            Some(Kind::Text(text) | Kind::Reasoning(text)) => text,
            Some(Kind::Call(call)) => &mut call.arguments,
            _ => continue,
        };
        *text = change(text);
    }
}

/// A log has the call only as these words: `Run the workflow NAME KEY=VALUE…`.
fn workflow_in(words: &str) -> Option<WorkflowCall> {
    let (call, key) = (words.strip_prefix("Run the workflow ")?, pattern(r" ([\w-]+)="));
    let mut values = key.split(call).map(str::to_owned);
    let name = values.next()?;
    let keys = key.captures_iter(call).map(|found| found[1].to_owned());
    Some(WorkflowCall { name, parameters: keys.zip(values).collect() })
}
