//! The contract between stell's processes: the gRPC types, the JSON form of events, and how a
//! client finds its supervisor: by a few files in `STELL_HOME`, or by an address.

mod address;
pub mod channel;
mod event;
mod home;
mod id;
mod json;
mod overrides;
mod problem;
pub mod tls;

pub use address::{Address, Pin};
pub use event::{LOG_VERSION, millis, name_of, now};
pub use home::Home;
pub use id::SessionId;
pub use problem::Problem;

/// The version of stell, which client and supervisor compare when they meet.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The metadata by which a retry is known, so that a request does not act twice.
pub const REQUEST_ID: &str = "stell-request-id";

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
