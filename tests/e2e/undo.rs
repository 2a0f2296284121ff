//! Checkpoints, and taking an agent's work back.
