//! A session and all under it, as a fold over their events.

mod agent;
mod draft;
mod entry;
mod export;
mod question;
mod transcript;
mod tree;

pub(crate) use self::agent::{Agent, Phase, Spending, Standing};
pub(crate) use self::entry::{Call, Entry, Item, Progress, Seam, Tone};
pub(crate) use self::export::export;
pub(crate) use self::question::{Question, Request};
pub(crate) use self::transcript::Transcript;
pub(crate) use self::tree::{AgentId, Branch, Tree};
