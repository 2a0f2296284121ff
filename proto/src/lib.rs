//! The contract between stell's processes: the gRPC types, the JSON form of events, and how a
//! client finds its supervisor: by a few files in `STELL_HOME`, or by an address.

mod address;
pub mod channel;
mod event;
mod file;
mod home;
mod id;
mod json;
mod mount;
mod overrides;
mod problem;
pub mod rpcs;
pub mod tls;
pub mod tunnel;
pub mod versioned;

pub use address::{Address, Pin};
pub use event::{LOG_VERSION, millis, name_of, now};
pub use file::replace_file;
pub use home::Home;
pub use id::SessionId;
pub use mount::{Mount, TokenCheck};
pub use problem::Problem;

/// The version of stell, which client and supervisor compare when they meet.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The metadata by which a retry is known, so that a request does not act twice.
pub const REQUEST_ID: &str = "stell-request-id";

/// Names a supervisor on another machine. It may hold a token, so it is in no caller's environment.
pub const REMOTE_VARIABLE: &str = "STELL_REMOTE";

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
