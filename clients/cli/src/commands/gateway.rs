//! `stell gateway`.

use clap::Args;
use stell_proto::Problem;
use stell_proto::v1::{OpenGatewayRequest, OpenGatewayResponse};
use tonic::Code;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::terminal::output;

/// Let other programs use your providers, through OpenAI's and Anthropic's APIs
///
/// It prints its address, with a token that is the programs' API key, and serves until it is ended.
/// Whoever has the token and can reach this machine's loopback can spend on your keys, and can do
/// nothing else. `stell stats` counts what they spend.
#[derive(Debug, Args)]
pub(crate) struct Gateway {
    /// The port on 127.0.0.1; 0 picks a free one [default: 7840, or a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    place: Place,
}

impl Client for Gateway {
    async fn run(self) -> Outcome {
        let (caller, port) = (Some(self.place.caller()?), self.port.map(u32::from));
        let mut request = OpenGatewayRequest { caller, port, token: None };
        loop {
            let connection = connect().await?;
            let mut call = connection.gateway().open_gateway(request.clone()).await?.into_inner();
            let opened = call.message().await?;
            let opened =
                opened.ok_or_else(|| Problem::failed("the supervisor opened no gateway"))?;
            if request.token.is_none() {
                introduce(&opened)?;
            }
            // Callers keep their address and their key when the supervisor is lost.
            (request.port, request.token) = (Some(opened.port), Some(opened.token));
            match call.message().await.map_err(Problem::from) {
                Err(problem) if problem.code != Code::Unavailable => return Err(problem.into()),
                _ => output::warn("lost the supervisor; opening the gateway again in another"),
            }
        }
    }
}

fn introduce(OpenGatewayResponse { port, token, warnings }: &OpenGatewayResponse) -> Outcome {
    let origin = format!("http://127.0.0.1:{port}");
    output::line(format_args!("{origin}/v1?token={token}"))?;
    warnings.iter().for_each(|warning| output::warn(warning));
    output::tell(format_args!(
        "Give a program the token as its API key, and OPENAI_BASE_URL={origin}/v1 or \
         ANTHROPIC_BASE_URL={origin}. Ctrl-C ends the gateway."
    ));
    Ok(())
}
