//! What a supervisor keeps of its sessions: the logs, which are the truth, and an index of them
//! that can always be rebuilt.

mod database;
mod error;
mod folder;
mod index;
mod log;
mod reader;
mod removal;
mod search;
mod summary;

pub use error::Error;
pub use folder::{Environment, Store, keep_file, replace_file};
pub use index::Index;
pub use log::Log;
pub use reader::{Damage, Line, Reader};
pub use search::search;
pub use summary::{Summary, title_of};
