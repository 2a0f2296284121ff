//! What confines an agent, as the supervisor sets it up.
//!
//! The `site` says what it may touch. A `runner` starts its `worker` in a `pen`, whose way to the
//! network is the `gate`. The `sentry` guards the paths that the kernel cannot. The supervisor's own
//! `git` is confined too.

pub(crate) mod gate;
pub(crate) mod git;
pub(crate) mod pen;
pub(crate) mod runner;
pub(crate) mod sentry;
pub(crate) mod site;
pub(crate) mod worker;
