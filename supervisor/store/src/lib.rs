//! Session logs and their index.
