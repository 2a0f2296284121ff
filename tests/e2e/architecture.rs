//! The rules of the repository's layout.
