//! Instructions, skills, agents, commands, hooks and plugins, as users keep them.
//!
//! [`load`] finds and reads them, and [`Unscreened::screened`] gives the [`Library`] of those that
//! count. Nothing here runs a program.

mod agent;
mod cache;
mod catalogue;
mod disk;
mod front_matter;
pub mod hooks;
mod instructions;
mod library;
mod mcp;
mod origin;
pub mod plugins;
mod reader;
mod relocations;
mod skill;
mod tool_names;
mod words;

pub use agent::{Access, Agent, AgentError, Mode};
pub use cache::Cache;
pub use instructions::{InstructionFile, Instructions};
pub use library::{Effect, Library, Privilege, Rule, Unscreened, load};
pub use mcp::{McpFormat, McpServer};
pub use origin::{Level, Origin, Severity, Skipped, Sources};
pub use relocations::Relocations;
pub use skill::{Context, Invocation, Piece, Skill, SkillError};
pub use tool_names::claude_names;
