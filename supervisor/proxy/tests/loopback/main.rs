//! The proxy between real sockets. Every name is made up, and leads to a listener of the test's own.

mod bench;
mod bounds;
mod chaining;
mod forwarding;
mod tunnels;
