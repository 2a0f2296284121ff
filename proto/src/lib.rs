//! The contract between stell's processes: the gRPC types, the JSON form of events, and the few
//! files in `STELL_HOME` by which a client finds its supervisor.

pub mod channel;
mod event;
mod home;
mod id;
mod json;
mod overrides;
mod problem;

pub use event::{LOG_VERSION, millis, name_of, now};
pub use home::Home;
pub use id::SessionId;
pub use problem::Problem;

/// The version of stell, which client and supervisor compare when they meet.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The public API.
#[allow(clippy::large_enum_variant, reason = "generated code")]
pub mod v1 {
    tonic::include_proto!("stell.v1");

    /// The encoded descriptors of the public API, for reflection.
    pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("public");
}

/// The private channel between the supervisor and a worker.
pub mod worker {
    pub mod v1 {
        tonic::include_proto!("stell.worker.v1");
    }
}
