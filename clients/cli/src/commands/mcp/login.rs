//! `stell mcp login`. The supervisor waits for the browser; this only sends the user there.

use stell_proto::v1::LogInToMcpServerRequest;

use super::{Named, Service};
use crate::failure::Outcome;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{browser, output};

pub(super) async fn run(mut service: Service, Named { name, place }: Named) -> Outcome {
    let request = LogInToMcpServerRequest { caller: Some(place.caller()?), name: name.clone() };
    let mut steps = service.log_in_to_mcp_server(request).await?.into_inner();
    while let Some(step) = steps.message().await? {
        let url = clean(&step.url, Shape::Exact);
        output::tell(format_args!("Log in with a browser on this machine, at:\n{url}"));
        browser::open(&step.url);
    }
    output::line("Logged in.")?;
    super::try_out(service, &place, name).await
}
