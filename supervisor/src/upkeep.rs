//! Keeping a `STELL_HOME` in order: collecting `garbage`, the `removal` of sessions, and the `doctor`.

pub(crate) mod doctor;
pub(crate) mod garbage;
pub(crate) mod removal;
