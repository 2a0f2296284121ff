//! The supervisor as a service.
