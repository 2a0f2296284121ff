//! `PluginService`.

use std::path::Path;

use stell_extensions::plugins::{self, Error, Inspection};
use stell_proto::Problem;
use stell_proto::v1::plugin_service_server::{PluginService, PluginServiceServer};
use stell_proto::v1::{
    AddPluginRequest, AddPluginResponse, InspectPluginRequest, InspectPluginResponse,
    ListPluginsRequest, ListPluginsResponse, Plugin, RemovePluginRequest, RemovePluginResponse,
    Setting,
};
use tokio::task::block_in_place;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply};
use crate::paths::text;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(PluginServiceServer::new(api));
}

impl PluginService for Api {
    async fn inspect_plugin(
        &self,
        request: Request<InspectPluginRequest>,
    ) -> Reply<InspectPluginResponse> {
        let InspectPluginRequest { folder, name } = request.into_inner();
        let seen = inspect(&folder, &name)?;
        let real = Path::new(&folder).canonicalize().unwrap_or_default();
        let inner = |path: &Path| text(path.strip_prefix(&real).unwrap_or(path));
        let privileges = seen.privileges.into_iter().map(|it| Setting {
            key: it.key,
            value: toml::Value::from(it.value).to_string(),
            origin: inner(&it.file),
        });
        let skipped = seen.skipped.iter();
        let response = InspectPluginResponse {
            name: seen.name,
            version: seen.version.unwrap_or_default(),
            description: seen.description.unwrap_or_default(),
            digest: seen.digest,
            skills: seen.skills,
            commands: seen.commands,
            agents: seen.agents,
            privileges: privileges.collect(),
            skipped: skipped
                .map(|it| format!("{}: {}", inner(&it.origin.path), it.reason))
                .collect(),
        };
        Ok(response.into())
    }

    async fn add_plugin(&self, request: Request<AddPluginRequest>) -> Reply<AddPluginResponse> {
        let AddPluginRequest { folder, plugin } = request.into_inner();
        let Plugin { name, source, commit, digest } =
            plugin.ok_or_else(|| Problem::invalid("the request has no `plugin`"))?;
        let seen = inspect(&folder, &name)?;
        if seen.digest != digest {
            return Err(problem(Error::Changed(folder.into())).into());
        }
        let commit = Some(commit.as_str()).filter(|commit| !commit.is_empty());
        let added = block_in_place(|| plugins::install(self.0.home.path(), &seen, &source, commit));
        Ok(AddPluginResponse { plugin: Some(to_wire(added.map_err(problem)?)) }.into())
    }

    async fn list_plugins(&self, _: Request<ListPluginsRequest>) -> Reply<ListPluginsResponse> {
        let mut response = ListPluginsResponse::default();
        for plugin in block_in_place(|| plugins::list(self.0.home.path())) {
            match plugin {
                Ok(plugin) => response.plugins.push(to_wire(plugin)),
                Err(error) => response.warnings.push(error.to_string()),
            }
        }
        Ok(response.into())
    }

    async fn remove_plugin(
        &self,
        request: Request<RemovePluginRequest>,
    ) -> Reply<RemovePluginResponse> {
        let name = request.into_inner().name;
        block_in_place(|| plugins::remove(self.0.home.path(), &name)).map_err(problem)?;
        Ok(RemovePluginResponse {}.into())
    }
}

fn inspect(folder: &str, name: &str) -> Result<Inspection, Problem> {
    if Path::new(folder).is_relative() {
        return Err(Problem::invalid(format!("{folder:?} is not an absolute path")));
    }
    block_in_place(|| plugins::inspect(folder.as_ref(), name)).map_err(problem)
}

fn to_wire(plugin: plugins::Plugin) -> Plugin {
    let plugins::Plugin { name, source, commit, digest, .. } = plugin;
    Plugin { name, source, commit: commit.unwrap_or_default(), digest }
}

fn problem(error: Error) -> Problem {
    match error {
        Error::Name(_) => Problem::invalid(error),
        Error::Empty(_) => Problem::invalid(error)
            .hint("if the plugin lies in a folder of a repository, clone that and name the folder"),
        Error::NotInstalled(_) => Problem::not_found(error).hint("`stell plugin list` lists them"),
        Error::File { .. } | Error::Changed(_) => Problem::failed(error),
    }
}
