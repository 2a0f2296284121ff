//! The tools that run in a workspace.
