//! The state and the views together, with no terminal and no supervisor.

mod agents;
mod conversation;
mod input;
mod menus;
mod questions;
mod scene;
mod unattended;
