//! Sending the user to an address.

use std::env;
use std::process::{Command, Stdio};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Where that fails, the user still has the address.
pub(crate) fn open(url: &str) {
    let browser = env::var("BROWSER").unwrap_or_default();
    let mut words = browser.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(OPENER));
    command.args(words).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    drop(command.spawn());
}
