//! How every client reaches its supervisor: finding, starting or dialling it, presenting the token,
//! and following a session's events across its death or a lost connection. Also what clients do alike
//! around those calls, such as reading a prompt's images and telling which questions are open.

mod caller;
mod commands;
mod connection;
mod connector;
mod cursor;
mod editor;
mod follow;
mod images;
mod launch;
mod line;
mod listing;
mod question;
mod repeat;
#[cfg(test)]
mod tests;
mod wire;

pub use caller::caller;
pub use connection::{Authorized, Connection, Token, When};
pub use connector::Connector;
pub use cursor::Cursor;
pub use editor::edit;
pub use follow::{Extent, Update, Watch};
pub use images::read_images;
pub use question::Request;
pub use wire::Wire;
