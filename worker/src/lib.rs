//! The process that continues a session's log.
