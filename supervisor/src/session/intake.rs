//! What has been put before an agent's model besides the conversation, as a fold over its events.

use std::collections::HashSet;
use std::path::PathBuf;

use stell_proto::v1::Author;
use stell_proto::v1::event::Data;

#[derive(Debug, Default)]
pub(crate) struct Intake {
    /// The user's, which no request has held yet.
    pub(crate) prompts: Vec<Prompt>,
    /// Why the hooks have blocked a prompt of this turn, if they have.
    pub(crate) refusal: Option<String>,
    pub(crate) skills: HashSet<String>,
    /// The instruction files of deeper folders.
    pub(crate) instructions: Vec<PathBuf>,
    /// A client holds the session open, so its hooks need not hear of a start, and have yet to of an end.
    pub(crate) is_open: bool,
    /// Whether it is to stay so after this turn.
    pub(crate) stays_open: bool,
    /// The ids of the clients' requests that have been carried out.
    pub(crate) requests: HashSet<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Prompt {
    pub(crate) seq: u64,
    pub(crate) text: String,
    /// By the hooks.
    pub(crate) is_judged: bool,
    /// If it is a slash command.
    pub(crate) is_expanded: bool,
}

impl Intake {
    pub(super) fn apply(&mut self, seq: u64, data: &Data) {
        match data {
            Data::TurnStarted(started) => {
                (self.stays_open, self.refusal) = (started.stays_open, None);
                self.requests.insert(started.request.clone());
            }
            Data::ModelRequested(_) => self.is_open = true,
            Data::TurnCompleted(_) | Data::TurnFailed(_) => self.is_open &= self.stays_open,
            Data::SessionClosed(_) => (self.is_open, self.stays_open) = (false, false),
            Data::UserMessage(message) if message.author() == Author::User => {
                self.requests.insert(message.request.clone());
                let text = message.text.clone();
                self.prompts.push(Prompt { seq, text, is_judged: false, is_expanded: false });
            }
            Data::ContextBuilt(context) => self.prompts.retain(|it| it.seq > context.through_seq),
            Data::HookCompleted(hook) => {
                self.is_open |= hook.event == "SessionStart";
                if hook.blocked && hook.message_seq > 0 {
                    self.prompts.retain(|it| it.seq != hook.message_seq);
                    self.refusal = Some(hook.reason.clone());
                }
                self.prompts.iter_mut().for_each(|it| it.is_judged |= it.seq == hook.message_seq);
            }
            Data::SkillLoaded(skill) => {
                self.skills.insert(skill.name.clone());
                self.prompts
                    .iter_mut()
                    .for_each(|it| it.is_expanded |= it.seq == skill.message_seq);
            }
            Data::InstructionsLoaded(file) => self.instructions.push(file.path.clone().into()),
            // What was undone may have held them, and to have them twice does no harm.
            Data::RestoreStarted(restore) if restore.conversation_seq.is_some() => {
                (self.prompts, self.skills, self.instructions) = Default::default();
            }
            _ => {}
        }
    }
}
