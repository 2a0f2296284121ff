//! `stell plugin`.

mod source;

use clap::{Args, Subcommand};
use stell_connection::Authorized;
use stell_proto::Problem;
use stell_proto::v1::plugin_service_client::PluginServiceClient;
use stell_proto::v1::{
    self, AddPluginRequest, InspectPluginRequest, InspectPluginResponse, ListPluginsRequest,
    RemovePluginRequest,
};

use self::source::Source;
use super::{Client, config, connect};
use crate::failure::Outcome;
use crate::target;
use crate::terminal::keyboard::Keyboard;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, table};

type Service = PluginServiceClient<Authorized>;

/// Add, list and remove bundles of skills, commands, agents, hooks and MCP servers
#[derive(Debug, Args)]
pub(crate) struct Plugin {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Show what a plugin brings, and copy it in, in place of any of its name
    ///
    /// It asks first, so without a terminal it needs --yes.
    Add {
        /// A folder or a git URL
        source: String,
        /// The branch, tag or commit to take [default: the repository's own]
        #[arg(long = "ref", value_name = "REF")]
        reference: Option<String>,
        /// Do not ask for confirmation
        #[arg(short, long)]
        yes: bool,
    },
    /// List the plugins, with the commit that each is pinned to
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a plugin
    Remove {
        /// The plugin
        name: String,
    },
}

impl Client for Plugin {
    async fn run(self) -> Outcome {
        match self.action {
            Action::Add { .. } if target::is_remote() => {
                let refusal = "a plugin is fetched here, where a remote supervisor cannot read it";
                Err(Problem::invalid(refusal).hint("run `stell plugin add` on its machine").into())
            }
            Action::Add { source, reference, yes } => {
                add(Source::fetch(&source, reference.as_deref())?, yes).await
            }
            Action::List { json } => list(json).await,
            Action::Remove { name } => {
                service().await?.remove_plugin(RemovePluginRequest { name: name.clone() }).await?;
                output::line(format_args!("Removed {}.", clean(&name, Shape::Exact)))
            }
        }
    }
}

async fn service() -> Outcome<Service> {
    Ok(connect().await?.plugins())
}

async fn add(source: Source, yes: bool) -> Outcome {
    let request = InspectPluginRequest { folder: source.folder.clone(), name: source.name() };
    let seen = service().await?.inspect_plugin(request).await?.into_inner();
    let installed = service().await?.list_plugins(ListPluginsRequest {}).await?.into_inner();
    show(&seen, &source)?;
    if let Some(old) = installed.plugins.iter().find(|old| old.name == seen.name) {
        let old = clean(&old.source, Shape::Exact);
        output::line(format_args!("It replaces the plugin of that name from {old}."))?;
    }
    match Keyboard::find() {
        _ if yes => {}
        Some(mut keyboard) => keyboard.confirm("Add it?").await?,
        None => {
            let refusal = Problem::invalid("there is no terminal to ask on, so nothing was added");
            return Err(refusal.hint("if you trust what is shown, add --yes").into());
        }
    }
    let InspectPluginResponse { name, digest, .. } = seen;
    let added = format!("Added {}.", clean(&name, Shape::Exact));
    let plugin =
        v1::Plugin { name, source: source.address.clone(), commit: source.commit.clone(), digest };
    let request = AddPluginRequest { folder: source.folder.clone(), plugin: Some(plugin) };
    service().await?.add_plugin(request).await?;
    output::line(added)
}

fn show(seen: &InspectPluginResponse, source: &Source) -> Outcome {
    let facts = [
        ("Plugin", format!("{} {}", seen.name, seen.version)),
        ("About", seen.description.clone()),
        ("From", source.address.clone()),
        ("Commit", source.commit.clone()),
        ("Skills", seen.skills.join(", ")),
        ("Commands", seen.commands.join(", ")),
        ("Agents", seen.agents.join(", ")),
    ];
    let skipped = seen.skipped.iter().map(|why| ("Left out", why.clone()));
    for (label, fact) in facts.into_iter().chain(skipped).filter(|(_, fact)| !fact.is_empty()) {
        output::line(format_args!("{label:10}{}", clean(fact.trim(), Shape::Line)))?;
    }
    if !seen.privileges.is_empty() {
        output::line("\nIn every project, it would run, reach or allow:\n")?;
        config::print(&seen.privileges)?;
    }
    output::line("")
}

async fn list(json: bool) -> Outcome {
    let listed = service().await?.list_plugins(ListPluginsRequest {}).await?.into_inner();
    listed.warnings.iter().for_each(|warning| output::warn(warning));
    if json {
        return output::json(&listed.plugins);
    }
    let row = |it: v1::Plugin| [it.name, it.commit.chars().take(12).collect(), it.source];
    table::print(["NAME", "COMMIT", "SOURCE"], listed.plugins.into_iter().map(row))
}
