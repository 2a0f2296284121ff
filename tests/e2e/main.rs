//! End-to-end tests: the real executables, the real kernel and real git, with only the model
//! scripted. [`harness`] says how a test is put together, and each other module is one topic.

#![cfg(test)]
#![cfg(target_os = "linux")]

mod cluster;
mod harness;

mod acp;
mod architecture;
mod browser;
mod builds;
mod confinement;
mod context;
mod daemon;
mod extensions;
mod forge;
mod gateway;
mod git_tools;
mod insight;
mod install;
mod jobs;
mod kubernetes;
mod mcp;
mod memory;
mod outposts;
mod permissions;
mod providers;
mod reading_documents;
mod recovery;
mod remote;
mod scenarios;
mod settings;
mod subagents;
mod teamwork;
mod telemetry;
mod tui;
mod turn;
mod unattended;
mod undo;
mod upgrade;
mod web;
mod web_client;
mod wiki;
mod workflows;
mod worktrees;
mod writing_documents;
