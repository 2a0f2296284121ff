//! What the user types, up to the moment that it is sent.

mod completion;
mod composer;
mod editor;
mod history;
mod key;

pub(crate) use self::completion::{Completion, Sources, fuzzy};
pub(crate) use self::composer::Composer;
pub(crate) use self::editor::Editor;
pub(crate) use self::key::Key;
