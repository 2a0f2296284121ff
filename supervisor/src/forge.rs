//! Having an agent write an MCP server.
//!
//! A forge is an ordinary session, whose worktree starts as a `template` and is on no branch. The
//! check of each of its turns is the `trial`, which makes a `draft` of the `work` that passes.

mod draft;
mod examples;
mod name;
mod omissions;
mod openapi;
mod rights;
mod stand_in;
mod template;
mod trial;
mod work;

use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::{Author, Caller, ForgeMcpServerRequest, McpForge, Prompt};
use stell_sandbox::Level;
use tokio::task::block_in_place;

use self::openapi::Document;
use self::template::Template;
pub(crate) use self::trial::try_out;

use crate::session::Session;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::tasks::check::own::OwnCheck;
use crate::turns::{self, Order};
use crate::walls::pen;
use crate::words::message;
use crate::{lock, worktrees};

/// In the worktree: what serves the making of the server, and is no part of it.
const SCAFFOLD: &str = "forge";

/// Starts the session, and gives it with the server's name.
pub(crate) async fn start(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
    request: ForgeMcpServerRequest,
) -> Result<(Arc<Session>, String), Problem> {
    let language = request.language();
    let ForgeMcpServerRequest { purpose, name, http, openapi, overrides, unattended, .. } = request;
    if purpose.trim().is_empty() {
        return Err(Problem::invalid("the server's purpose is empty")
            .hint(r#"say what it should do, as in `stell mcp forge "look up train times"`"#));
    }
    let flags = overrides.clone().unwrap_or_default();
    let setup = || block_in_place(|| Setup::of_caller(&supervisor.home, caller.clone(), &flags));
    if http {
        require_loopback(supervisor, setup()?).await?;
    }
    let setup = setup()?;
    if setup.settings.sandbox.level == Level::ReadOnly {
        return Err(Problem::invalid("no server can be written in a read-only sandbox")
            .hint("add `--sandbox workspace`; a forge writes none of your project's files"));
    }
    block_in_place(|| {
        let document = (!openapi.is_empty()).then(|| Document::read(&openapi)).transpose()?;
        let _naming = lock(&name::NAMING);
        let name = if name.is_empty() { name::choose(supervisor, &setup, &purpose) } else { name };
        name::require_free(supervisor, &setup, &name)?;
        let template = Template { name: &name, language, http, document };
        template.require_runner(&setup)?;

        let text = format!("Write the MCP server {name}: {}", purpose.trim());
        let prompt = Prompt { text, overrides, unattended, ..Prompt::default() };
        let mut order = Order::of(supervisor, prompt)?;
        impose_trial(&name, &mut order)?;
        order.words.push(message(Author::Stell, &template.brief()));
        let template = template.store(&setup.project.trees()?)?.to_string();
        order.forge = Some(McpForge { name: name.clone(), http, template });
        Ok((turns::create(supervisor, caller, Some(order), true)?, name))
    })
}

/// Has a forge's later turn end in the trial too, unless it only compacts or carries mail.
pub(crate) fn govern(
    supervisor: &Supervisor,
    session: &Session,
    order: &mut Order,
) -> Result<(), Problem> {
    match session.created().forge {
        Some(McpForge { name, .. }) if order.words.is_empty() || !order.text().is_empty() => {
            block_in_place(|| draft::require_own(&supervisor.home, &session.id, &name))?;
            impose_trial(&name, order)
        }
        _ => Ok(()),
    }
}

/// Keeps a model from writing an HTTP server that this machine could never try.
async fn require_loopback(supervisor: &Supervisor, setup: Setup) -> Result<(), Problem> {
    let site = block_in_place(|| worktrees::site(supervisor, setup))?;
    let pen = pen::open(&supervisor.executable, &site, Level::Workspace).await?;
    pen.close().await;
    if pen.has_private_network() {
        return Ok(());
    }
    let tier = pen.tier();
    let lack = format!("an HTTP server needs a loopback of its own, which the {tier} tier lacks");
    Err(Problem::failed(lack).hint("forge it without --http"))
}

fn impose_trial(name: &str, order: &mut Order) -> Result<(), Problem> {
    let (trial, flags) = (OwnCheck::Trial(name.to_owned()).to_string(), &mut order.overrides);
    let has_other_check = !flags.verify.is_empty() && flags.verify != trial;
    if has_other_check || flags.best_of > 0 || order.workflow.is_some() {
        return Err(Problem::invalid(
            "a forge is checked by its trial, and takes no --verify, --best-of or workflow",
        ));
    }
    flags.verify = trial;
    Ok(())
}
