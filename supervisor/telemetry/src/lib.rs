//! Traces and metrics for an OpenTelemetry collector, by version 0.1.0 of the GenAI conventions.
//!
//! A [`Tracer`] folds the events of one turn into [`Span`]s, and `metrics` are a fold over those.
//! The [`Exporter`] keeps both until their time has come, `wire` puts them into OTLP's messages,
//! and the `collector` posts these to the [`Destination`] that the [`Settings`] name.

mod collector;
mod destination;
mod exporter;
mod headers;
mod key;
mod metrics;
mod queue;
mod settings;
mod span;
mod tracer;
mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use destination::Destination;
pub use exporter::{Exporter, Report};
pub use settings::Settings;
pub use span::Span;
pub use tracer::{Traced, Tracer};

/// A client's variables.
type Environment = std::collections::BTreeMap<String, String>;

/// No lock of this crate guards a state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
