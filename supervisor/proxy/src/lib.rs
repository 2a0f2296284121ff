//! The HTTP proxy through which confined commands reach allowed hosts.
