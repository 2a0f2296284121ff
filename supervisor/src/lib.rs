//! The daemon: API, sessions, worker pool and subagents.
