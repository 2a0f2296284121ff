//! Seeing what agents have done.
