//! Servers that come with their code.
//!
//! One that is forged or imported lies on the `shelf` as a draft, which nothing reads but its
//! `review`. Accepting it unpacks its files into the `depot` and declares it in the user's settings,
//! and from then on it is a server like any other. A `specimen` runs a package that nobody has
//! accepted, for a trial. Any server can be made a package by `export`, which has the `scrubber` take
//! out the `suspects` of being secrets, known by their look or their `names`.

mod depot;
mod export;
mod names;
mod review;
mod scrubber;
mod shelf;
mod specimen;
mod suspects;

use std::path::{Path, PathBuf};

use stell_mcp::{Confinement, OAuthSettings, ServerSettings};
use stell_package::{Grants, Manifest, OAuth, PACKAGE_DIR, Package, Sandbox, Transport, archive};
use stell_proto::Problem;
use stell_proto::v1::McpDraftOrigin;
use stell_proxy::HostPattern;
use stell_sandbox::{PathSet, absolute};
use tonic::Code;

pub(super) use self::depot::Depot;
pub(crate) use self::export::export;
pub(crate) use self::review::review;
pub(crate) use self::shelf::{Draft, Shelf};
pub(crate) use self::specimen::Specimen;
use super::{declarations, prefix};
use crate::setup::Setup;
use crate::words::{shorten, some_of};

/// Makes a draft of an archive, under `name` unless that is empty. Returns it with notes.
pub(crate) fn import(
    shelf: &Shelf,
    archive: &[u8],
    name: &str,
) -> Result<(Draft, Vec<String>), Problem> {
    let archive::Unpacked { package, left_out } = archive::unpack(archive)?;
    let package = if name.is_empty() { package } else { package.renamed(name)? };
    let draft = Draft { package, origin: McpDraftOrigin::Imported, trial: String::new() };
    shelf.save(&draft)?;
    Ok((draft, Vec::from_iter(left_out_note(left_out))))
}

/// Returns the settings file. Its table is written last but for the draft's removal, so after a
/// crash the draft is still there, and accepting it again finishes the work.
pub(crate) fn accept(setup: &Setup, name: &str, digest: &str) -> Result<PathBuf, Problem> {
    Shelf::of(&setup.project.home).take(name, |package| {
        if package.digest() != digest {
            let digest = shorten(digest, 80);
            return Err(Problem::failed(format!(
                "the draft {name:?} does not have the digest {digest:?}, so it is not what you were shown"
            ))
            .hint(format!("`stell mcp review {name}` shows it as it is now")));
        }
        let settings = settings_of(package.manifest(), digest)?;
        match namesake(setup, name) {
            Some(server) if server.package == settings.package => {
                return Ok(setup.project.home.config_file());
            }
            Some(server) => return Err(taken(&server)),
            None => require_outside_home(&settings, setup)?,
        }
        Depot::of(&setup.project.home).install(package)?;
        declarations::add(&setup.project, &settings, false)
    })
}

/// Refuses a package whose manifest would make no valid settings.
pub(crate) fn check(package: &Package) -> Result<(), Problem> {
    settings_of(package.manifest(), &package.digest()).map(drop)
}

/// For a server that is yet to be written.
pub(crate) fn require_free_name(setup: &Setup, name: &str) -> Result<(), Problem> {
    stell_package::check_name(name)?;
    match namesake(setup, name) {
        Some(server) => Err(taken(&server)),
        None if Shelf::of(&setup.project.home).has_draft(name) => Err(shelf::taken(name)),
        None => Ok(()),
    }
}

/// A grant in `STELL_HOME` would let a package change its own code or grants, or read keys.
pub(super) fn require_outside_home(
    settings: &ServerSettings,
    setup: &Setup,
) -> Result<(), Problem> {
    let home = real(setup.project.home.path());
    let is_inside = |path: &&PathBuf| {
        real(&absolute(path, &setup.project.location.root, &setup.user_home)).starts_with(&home)
    };
    match settings.allow_read.iter().chain(&settings.allow_write).find(is_inside) {
        Some(path) => Err(Problem::invalid(format!(
            "it asks for {path:?}, and no package is granted any of stell's own folder"
        ))),
        None => Ok(()),
    }
}

/// What the sandbox hides, as credentials or by the user's settings.
fn hidden(setup: &Setup) -> Result<PathSet, Problem> {
    let (root, home) = (&setup.project.location.root, &setup.user_home);
    let users = PathSet::new(&setup.settings.sandbox.hide, root, home).map_err(Problem::invalid)?;
    let built_in = setup.with_relocated(stell_sandbox::secrets(home));
    Ok(built_in.union(&users).union(&PathSet::literal(setup.project.home.path())))
}

/// With its links resolved, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let resolved = |above: &Path| {
        let mut real = above.canonicalize().ok()?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

/// The server whose tools would have the same names.
fn namesake(setup: &Setup, name: &str) -> Option<ServerSettings> {
    setup.mcp_servers().into_iter().rfind(|server| prefix(&server.name) == prefix(name))
}

fn taken(server: &ServerSettings) -> Problem {
    let name = &server.name;
    Problem::new(Code::AlreadyExists, format!("there is an MCP server {name:?} already"))
        .hint("take it out with `stell mcp remove`, or give the new one another name")
}

fn left_out_note(paths: impl IntoIterator<Item = String>) -> Option<String> {
    let paths = some_of(paths.into_iter().map(|path| format!("{path:?}")), 20);
    (!paths.is_empty()).then(|| format!("Left out, as secret or made by a tool: {paths}."))
}

/// What a manifest asks for.
fn settings_of(manifest: &Manifest, digest: &str) -> Result<ServerSettings, Problem> {
    let Manifest {
        name,
        transport,
        command,
        args,
        cwd,
        env,
        url,
        headers,
        oauth,
        variables,
        grants,
        ..
    } = manifest.clone();
    let OAuth { client_id, client_secret, client_metadata_url, scopes, callback_port } = oauth;
    let Grants { sandbox, hosts, read, write, ports } = grants;
    for host in &hosts {
        host.parse::<HostPattern>().map_err(Problem::invalid)?;
    }
    let has_process = command.is_some();
    let settings = ServerSettings {
        name,
        package: Some(digest.to_owned()),
        transport: transport.map(|transport| match transport {
            Transport::Stdio => stell_mcp::Transport::Stdio,
            Transport::Http => stell_mcp::Transport::Http,
            Transport::Sse => stell_mcp::Transport::Sse,
        }),
        command,
        args,
        cwd: cwd.or_else(|| has_process.then(|| format!("${{{PACKAGE_DIR}}}"))),
        env,
        url,
        headers,
        oauth: OAuthSettings {
            client_id,
            client_secret,
            client_metadata_url,
            scopes,
            callback_port,
        },
        sandbox: has_process.then_some(match sandbox {
            Sandbox::ReadOnly => Confinement::ReadOnly,
            Sandbox::Workspace => Confinement::Workspace,
            Sandbox::FullAccess => Confinement::FullAccess,
        }),
        allow_read: read.into_iter().map(PathBuf::from).collect(),
        allow_write: write.into_iter().map(PathBuf::from).collect(),
        allow_hosts: hosts,
        allow_ports: ports,
        allow_env: variables.into_keys().collect(),
        ..ServerSettings::default()
    };
    settings.check().map_err(Problem::invalid)?;
    Ok(settings)
}
