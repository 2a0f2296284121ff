//! Kernel confinement, and the keeper that applies it.
