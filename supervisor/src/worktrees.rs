//! Worktrees and unmerged work, as the user handles them.
