//! How every client reaches its supervisor: finding or starting it, presenting the token, and
//! following a session's events across the supervisor's death.

mod caller;
mod commands;
mod connection;
mod connector;
mod cursor;
mod follow;
mod images;
mod launch;
mod listing;
mod question;
#[cfg(test)]
mod tests;

pub use caller::caller;
pub use connection::{Authorized, Connection, Token, When};
pub use connector::Connector;
pub use cursor::Cursor;
pub use follow::{Extent, Update, Watch};
pub use images::read_images;
pub use question::Request;
