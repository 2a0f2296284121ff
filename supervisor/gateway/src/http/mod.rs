//! The bytes between the gateway and a server.

mod clients;
mod exchange;
mod frames;
mod network;
mod stream;

pub(crate) use clients::Clients;
pub(crate) use exchange::Exchange;
pub(crate) use frames::Framing;
pub(crate) use network::Network;
