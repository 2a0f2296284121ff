//! `stell mcp login`. The supervisor waits for the browser; this only sends the user there.

use std::env;
use std::process::{Command, Stdio};

use stell_proto::v1::LogInToMcpServerRequest;

use super::{Named, Service};
use crate::failure::Outcome;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

pub(super) async fn run(mut service: Service, Named { name, place }: Named) -> Outcome {
    let request = LogInToMcpServerRequest { caller: Some(place.caller()?), name: name.clone() };
    let mut steps = service.log_in_to_mcp_server(request).await?.into_inner();
    while let Some(step) = steps.message().await? {
        let url = clean(&step.url, Shape::Exact);
        output::tell(format_args!("Log in with a browser on this machine, at:\n{url}"));
        open(&step.url);
    }
    output::line("Logged in.")?;
    super::try_out(service, &place, name).await
}

/// Where that fails, the user still has the address.
fn open(url: &str) {
    let browser = env::var("BROWSER").unwrap_or_default();
    let mut words = browser.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(OPENER));
    command.args(words).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    drop(command.spawn());
}
