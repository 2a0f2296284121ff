//! Finds or starts the supervisor and connects to it.
