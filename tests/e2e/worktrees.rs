//! Worktrees, and work that is not merged.
