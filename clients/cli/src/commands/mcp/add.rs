//! `stell mcp add`.

use clap::Args;
use serde_json::{Map, Value, json};
use stell_proto::Problem;
use stell_proto::v1::AddMcpServerRequest;

use super::Service;
use crate::failure::Outcome;
use crate::flags::Place;
use crate::target::aimed;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

const EXAMPLES: &str = "\
Examples:
  stell mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  stell mcp add docs https://example.com/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'";

/// Add a server to your settings, and try it
///
/// Its command runs in the sandbox. A `${VARIABLE}` in a value is expanded whenever it starts.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Add {
    /// What to call it. Its tools are mcp__NAME__TOOL
    name: String,
    /// Its URL, or its command. Put `--` before a command that has flags
    #[arg(required = true, value_name = "URL_OR_COMMAND")]
    target: Vec<String>,
    #[command(flatten)]
    place: Place,
    /// Add it to the project's settings instead
    #[arg(long)]
    project: bool,
    /// How to talk to it [default: found out]
    #[arg(short, long, value_parser = ["stdio", "http", "sse"])]
    transport: Option<String>,
    /// A variable for the command
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = |text: &str| pair(text, '='))]
    env: Vec<(String, String)>,
    /// A header for each request
    #[arg(short = 'H', long, value_name = "NAME: VALUE", value_parser = |text: &str| pair(text, ':'))]
    header: Vec<(String, String)>,
    /// A tool that may run without asking
    #[arg(long, value_name = "TOOL")]
    readonly_tool: Vec<String>,
    /// What the kernel lets the command do [default: as for agents]
    #[arg(long, value_name = "LEVEL", value_parser = ["read-only", "workspace", "full-access", "unrestricted"])]
    sandbox: Option<String>,
    /// A host that the command may reach
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// A hidden path that the command may read
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<String>,
    /// A path outside the project that the command may write
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<String>,
}

fn pair(text: &str, mark: char) -> Result<(String, String), String> {
    let (name, value) = text.split_once(mark).ok_or(format!("it has no `{mark}`"))?;
    Ok((name.trim().to_owned(), value.trim_start().to_owned()))
}

impl Add {
    pub(super) async fn run(self, mut service: Service) -> Outcome {
        let (caller, settings) = (Some(self.place.caller()?), self.settings()?.to_string());
        let request = AddMcpServerRequest { caller, settings, project: self.project };
        let file = service.add_mcp_server(request).await?.into_inner().file;
        output::line(format_args!("Added to {}.", clean(&file, Shape::Exact)))?;
        if self.project {
            return output::line(aimed("It will count after `stell trust`."));
        }
        super::try_out(service, &self.place, self.name).await
    }

    fn settings(&self) -> Result<Value, Problem> {
        let table = |pairs: &[(String, String)]| -> Map<_, _> {
            pairs.iter().map(|(name, value)| (name.clone(), json!(value))).collect()
        };
        let mut settings = json!({
            "name": self.name, "transport": self.transport, "env": table(&self.env),
            "headers": table(&self.header), "readonly_tools": self.readonly_tool,
            "sandbox": self.sandbox, "allow_hosts": self.allow_host,
            "allow_read": self.allow_read, "allow_write": self.allow_write,
        });
        let is_remote = matches!(self.transport.as_deref(), Some("http" | "sse"));
        match self.target.split_first() {
            Some((url, rest)) if is_remote || url.contains("://") => {
                if let Some(word) = rest.first() {
                    return Err(Problem::invalid(format!(
                        "a URL takes no arguments, such as {word:?}"
                    )));
                }
                settings["url"] = json!(url);
            }
            Some((command, args)) => {
                (settings["command"], settings["args"]) = (json!(command), json!(args))
            }
            None => {}
        }
        Ok(settings)
    }
}
