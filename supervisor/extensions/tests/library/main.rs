//! The crate as the supervisor uses it, over real files in a scratch home and project.

mod agents;
mod commands;
mod files;
mod hooks;
mod instructions;
mod plugins;
mod settings;
mod skills;
mod trust;
mod world;
