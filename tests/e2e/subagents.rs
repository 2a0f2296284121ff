//! Subagents, their worktrees, and the merging of their work.
