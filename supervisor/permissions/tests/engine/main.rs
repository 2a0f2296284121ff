//! The engine, through its public interface.

mod files;
mod git;
mod hidden_commands;
mod limits;
mod modes;
mod offers;
mod properties;
mod read_only;
mod redirects;
mod requests;
mod rules;
mod world;
