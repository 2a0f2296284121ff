//! `stell mcp forge`: an agent writes a server, and the user reviews it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use stell_proto::Problem;
use stell_proto::v1::{ForgeLanguage, ForgeMcpServerRequest, ForgeMcpServerResponse, Session};

use super::drafts;
use crate::commands::connect;
use crate::failure::{CANCELLED, Failure, Outcome};
use crate::flags::{Layout, Place, Settings};
use crate::target;
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};
use crate::turn::{Interrupt, Report, Turn, catch_interrupts, starting};

/// More than the supervisor takes, so that it is the one to refuse.
const MOST_READ_BYTES: u64 = 4 << 20;

/// Have an agent write a server, and try it
///
/// The agent starts from a template on the official SDK, apart from your files. stell then starts
/// the server in a sandbox and calls each tool with the agent's examples, and sends faults back for
/// repair. A server that passes becomes a draft, which is registered only once you accept it.
#[derive(Debug, Args)]
#[command(mut_args(|arg| match arg.get_id().as_str() {
    "verify" | "best_of" | "across" => arg.hide(true),
    _ => arg,
}))]
pub(super) struct Forge {
    /// What the server should do
    purpose: String,
    /// Its name, by default made of those words
    #[arg(long)]
    name: Option<String>,
    /// The OpenAPI document of the service behind it: JSON or YAML, of up to 3 MiB
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    openapi: Option<PathBuf>,
    /// Have it speak Streamable HTTP, and not stdio
    #[arg(long)]
    http: bool,
    /// What it is written in
    #[arg(long, default_value = "python")]
    language: Language,
    #[command(flatten)]
    place: Place,
    /// Print the session's id and leave; questions wait for `stell approve` or `stell answer`
    #[arg(long, conflicts_with_all = ["json", "panes"])]
    detach: bool,
    /// Print each event as a line of JSON, in place of the answer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Language {
    /// Needs uv
    Python,
    /// Needs Node 22.6 or later
    Typescript,
}

impl Forge {
    pub(super) async fn run(self) -> Outcome {
        let (caller, panes) = (self.place.caller()?, self.layout.panes()?);
        // The document is this machine's file, and the directory of a remote caller is not.
        let directory =
            Path::new(if target::is_remote() { "." } else { caller.directory.as_str() });
        let openapi = self.openapi.map(|file| read(directory, &file)).transpose()?;
        let has_user = Keyboard::find().is_some();
        let language = match self.language {
            Language::Python => ForgeLanguage::Python,
            Language::Typescript => ForgeLanguage::Typescript,
        };
        let request = ForgeMcpServerRequest {
            caller: Some(caller.clone()),
            purpose: self.purpose,
            name: self.name.unwrap_or_default(),
            language: language.into(),
            http: self.http,
            openapi: openapi.unwrap_or_default(),
            overrides: Some(self.settings.into()),
            unattended: !self.detach && !has_user,
        };
        let connection = connect().await?;
        let interrupt = Interrupt::Cancels(catch_interrupts()?);
        let mut service = connection.forge();
        let ForgeMcpServerResponse { session, name } =
            starting(service.forge_mcp_server(request)).await?;
        let Session { id, workspace, .. } = session.clone().unwrap_or_default();
        if self.detach {
            return output::line(id);
        }

        let turn = Turn::new(connection, session, caller, Report::from_flag(self.json))?;
        match turn.of_new_session().with_panes(panes).follow(interrupt, |_| {}).await {
            Err(Failure::Problem(problem)) => {
                let kept = format!("the work is kept in {}", clean(&workspace, Shape::Exact));
                let hint = problem.hint.iter().fold(kept, |kept, next| format!("{kept}; {next}"));
                Err(problem.hint(hint).into())
            }
            Err(exit) => Err(exit),
            Ok(()) if has_user && !self.json => {
                // Ctrl-C has been caught since the turn began, and would do nothing.
                let mut interrupts = catch_interrupts()?;
                tokio::select! {
                    outcome = drafts::review_and_ask(&self.place, &name) => outcome,
                    _ = interrupts.recv() => Err(Failure::Exit(CANCELLED)),
                }
            }
            Ok(()) => {
                let name = clean(&name, Shape::Line);
                output::advise(&format!(
                    "{name} has passed its trial, and is a draft. `stell mcp review {name}` shows \
                     its code and grants, and `stell mcp accept {name}` registers it."
                ));
                Ok(())
            }
        }
    }
}

fn read(directory: &Path, file: &Path) -> Result<Vec<u8>, Problem> {
    if file.starts_with("https://") || file.starts_with("http://") {
        return Err(
            Problem::invalid("--openapi takes a file, and no URL").hint("download it first")
        );
    }
    let (path, mut bytes) = (directory.join(file), Vec::new());
    match File::open(&path).and_then(|file| file.take(MOST_READ_BYTES).read_to_end(&mut bytes)) {
        Ok(0) => Err(Problem::invalid(format!("{} is empty", path.display()))),
        Ok(_) => Ok(bytes),
        Err(error) => Err(Problem::invalid(format!("cannot read {}: {error}", path.display()))),
    }
}
