//! What is allowed, asked and denied.
