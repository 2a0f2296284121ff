//! What agents have done, read off their logs.
