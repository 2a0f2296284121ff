//! The supervisor's own diagnostics, in a file of bounded size.

use std::path::Path;
use std::sync::Mutex;
use std::{env, panic};

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Of the file, and of the one before it, which is kept.
const MAX_BYTES: usize = 2 << 20;

/// `STELL_LOG` sets the level. Libraries stay at `warn`: below that they would write out headers.
pub(super) fn start(path: &Path) {
    let level = env::var("STELL_LOG").ok().and_then(|level| level.parse().ok());
    let targets = Targets::new().with_target("stell", level.unwrap_or(Level::INFO));
    // It quotes URLs, which may hold keys. What it has to say comes back as an error anyway.
    let targets = targets.with_target("rmcp", LevelFilter::OFF);
    let limit = ContentLimit::BytesSurpassed(MAX_BYTES);
    let file = FileRotate::new(path, AppendCount::new(1), limit, Compression::None, None);
    let lines = tracing_subscriber::fmt::layer().with_writer(Mutex::new(file));
    tracing_subscriber::registry().with(lines).with(targets.with_default(Level::WARN)).init();
    panic::set_hook(Box::new(|panic| tracing::error!(%panic)));
    tracing::info!(version = stell_proto::VERSION, pid = std::process::id(), "starting");
}
