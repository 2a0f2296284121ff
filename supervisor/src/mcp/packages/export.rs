//! Making a package of any server, fit to be given away.

use std::path::{Path, PathBuf};

use stell_mcp::{Confinement, OAuthSettings, ServerSettings};
use stell_memory::Secrets;
use stell_package::{
    File, Grants, Manifest, OAuth, PACKAGE_DIR, PROJECT_DIR, Package, Sandbox, Transport, archive,
    is_left_out,
};
use stell_proto::Problem;
use stell_proto::v1::ExportMcpServerResponse;
use stell_sandbox::absolute;

use super::names::Rigour;
use super::scrubber::Scrubber;
use super::suspects::is_telling;
use super::{Depot, hidden, left_out_note, real, settings_of};
use crate::paths::text;
use crate::setup::{Setup, keys};
use crate::words::some_of;

const LONGEST_NAME: usize = 64;
/// Of a secret that is not the server's. A shorter one may be a word, such as `postgres`.
const MIN_FOREIGN_SECRET_BYTES: usize = 16;

/// `folder` has the `files`, which are the code of a server that is no package.
pub(crate) fn export(
    setup: &Setup,
    settings: &ServerSettings,
    folder: Option<&Path>,
    files: Vec<File>,
) -> Result<ExportMcpServerResponse, Problem> {
    let top = folder.unwrap_or(Path::new(""));
    let hidden = hidden(setup)?.sparing(top);
    let is_unwanted =
        |file: &File| is_left_out(&file.path) || hidden.contains(&top.join(&file.path));
    let (left_out, files): (Vec<_>, Vec<_>) = files.into_iter().partition(is_unwanted);
    let mut notes = Vec::from_iter(left_out_note(left_out.into_iter().map(|file| file.path)));
    let (package, scrubber) = match &settings.package {
        Some(_) if folder.is_some() => {
            let name = &settings.name;
            return Err(Problem::invalid(format!("{name:?} has its code already"))
                .hint("leave out --folder"));
        }
        Some(digest) => {
            let package = Depot::of(&setup.project.home).installed(digest)?;
            if settings_of(package.manifest(), digest)? != *settings {
                notes
                    .push("It is as you accepted it, without your changes to its settings.".into());
            }
            let mut manifest = package.manifest().clone();
            let scrubber = Scrubber::scrub(&mut manifest, Rigour::Suspects, setup.variables());
            match manifest == *package.manifest() {
                true => (package, scrubber),
                false => (Package::with_manifest(&manifest, package.files().to_vec())?, scrubber),
            }
        }
        None => {
            let mut manifest = manifest_of(settings, &setup.user_home, &mut notes);
            Places { setup, folder, files: &files }.relocate(&mut manifest, &mut notes);
            let scrubber = Scrubber::scrub(&mut manifest, Rigour::AllValues, setup.variables());
            (Package::with_manifest(&manifest, files)?, scrubber)
        }
    };
    notes.extend_from_slice(&scrubber.notes);
    notes.extend(screen(&package, &scrubber, setup)?);
    let needed = some_of(package.manifest().variables.keys(), usize::MAX);
    notes.extend((!needed.is_empty()).then(|| format!("Whoever uses it sets: {needed}.")));
    let file_name = format!("{}.mcp.tar.gz", package.manifest().name);
    Ok(ExportMcpServerResponse { archive: archive::pack(&package)?, file_name, notes })
}

/// Refuses a file with a known secret. One that only looks so gets a note, since code often does.
fn screen(
    package: &Package,
    scrubber: &Scrubber,
    setup: &Setup,
) -> Result<Option<String>, Problem> {
    let withheld = setup.stored_environment().withheld.into_iter();
    let variables = withheld.filter_map(|name| Some((setup.variables().get(&name)?.clone(), name)));
    let keys = keys::read(&setup.project.home)?.into_iter();
    let keys = keys.map(|(provider, key)| (key, format!("your key for {provider}")));
    let users = variables
        .chain(keys)
        .filter(|(value, _)| value.len() >= MIN_FOREIGN_SECRET_BYTES && is_telling(value));
    let users = Vec::from_iter(users);

    let mut suspects = Vec::new();
    for File { path, content, .. } in package.files() {
        let text = String::from_utf8_lossy(content);
        let foreign = || users.iter().find(|(value, _)| text.contains(value)).map(|(_, name)| name);
        if let Some(name) = scrubber.secret_in(&text).or_else(foreign) {
            return Err(Problem::failed(format!("{path:?} holds the value of {name}"))
                .hint("take it out of that file, even as a default; nothing was exported"));
        }
        if Secrets::default().are_in(&text) {
            suspects.push(format!("{path:?}"));
        }
    }
    let paths = some_of(&suspects, 20);
    Ok((!paths.is_empty()).then(|| format!("Before you share it, look for secrets in {paths}.")))
}

fn manifest_of(settings: &ServerSettings, home: &Path, notes: &mut Vec<String>) -> Manifest {
    let mut manifest = Manifest::named(plain_name(&settings.name));
    manifest.transport = settings.transport.map(|transport| match transport {
        stell_mcp::Transport::Stdio => Transport::Stdio,
        stell_mcp::Transport::Http => Transport::Http,
        stell_mcp::Transport::Sse => Transport::Sse,
    });
    let own_keys = [
        ("readonly_tools", !settings.readonly_tools.is_empty()),
        ("enabled_tools", settings.enabled_tools.is_some()),
        ("disabled_tools", !settings.disabled_tools.is_empty()),
        ("start_timeout_s", settings.start_timeout_s.is_some()),
        ("call_timeout_s", settings.call_timeout_s.is_some()),
        ("idle_timeout_s", settings.idle_timeout_s.is_some()),
        ("sandbox = \"unrestricted\"", settings.sandbox == Some(Confinement::Unrestricted)),
    ];
    let keys = some_of(own_keys.iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key), 10);
    notes.extend((!keys.is_empty()).then(|| format!("Left out, for each user to set: {keys}.")));

    let settings = settings.clone();
    if settings.url.is_some() {
        let OAuthSettings { client_id, client_secret, client_metadata_url, scopes, callback_port } =
            settings.oauth;
        let oauth = OAuth { client_id, client_secret, client_metadata_url, scopes, callback_port };
        let grants = Grants { hosts: settings.allow_hosts, ..Grants::default() };
        return Manifest {
            url: settings.url,
            headers: settings.headers,
            oauth,
            grants,
            ..manifest
        };
    }
    let portable = |path: &PathBuf| match path.strip_prefix(home) {
        Ok(inner) => text(&Path::new("~").join(inner)),
        Err(_) => text(path),
    };
    let grants = Grants {
        sandbox: match settings.sandbox {
            Some(Confinement::ReadOnly) => Sandbox::ReadOnly,
            Some(Confinement::FullAccess) => Sandbox::FullAccess,
            Some(Confinement::Workspace | Confinement::Unrestricted) | None => Sandbox::Workspace,
        },
        read: settings.allow_read.iter().map(portable).collect(),
        write: settings.allow_write.iter().map(portable).collect(),
        hosts: settings.allow_hosts,
        ports: settings.allow_ports,
    };
    let variables = settings.allow_env.into_iter().map(|name| (name, String::new())).collect();
    let (command, args, cwd, env) = (settings.command, settings.args, settings.cwd, settings.env);
    Manifest { command, args, cwd, env, variables, grants, ..manifest }
}

fn plain_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let plain = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    match plain.trim_start_matches(['-', '_']) {
        "" => "server".to_owned(),
        plain => plain.chars().take(LONGEST_NAME).collect(),
    }
}

/// What a server's paths lead to on this machine.
struct Places<'a> {
    setup: &'a Setup,
    folder: Option<&'a Path>,
    files: &'a [File],
}

impl Places<'_> {
    /// Has its paths hold on another machine, and tells of the files that will not be there.
    fn relocate(&self, manifest: &mut Manifest, notes: &mut Vec<String>) {
        let Manifest { command: Some(command), args, cwd, env, .. } = manifest else { return };
        let cwd = cwd.get_or_insert_with(|| format!("${{{PROJECT_DIR}}}"));
        let start = self.resolve(cwd, &self.setup.project.location.root);
        let own_start = self.folder.and_then(|folder| within(&real(&start), folder, PACKAGE_DIR));
        let mut missing = Vec::new();
        // A bare command is looked up in PATH.
        let command = Some(command).filter(|command| command.contains('/'));
        for word in command.into_iter().chain(args).chain(env.values_mut()) {
            *word = word.replace("${CLAUDE_PROJECT_DIR}", &format!("${{{PROJECT_DIR}}}"));
            // As in `--directory=PATH`.
            let at = word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1);
            let given = word.split_off(at);
            let path = self.resolve(&given, &start);
            // Where it starts among its code, a bare word may name a module and not a folder.
            let may_be_folder = given.contains('/') || own_start.is_none();
            let packed = self.packed(&path, may_be_folder);
            if packed.is_none() && self.portable(&path).is_some() && path.is_file() {
                missing.push(format!("{given:?}"));
            }
            let portable = || self.portable(&path).filter(|_| given.starts_with('/'));
            *word += &packed.or_else(portable).unwrap_or_else(|| given.clone());
        }
        let moved = own_start.or_else(|| self.portable(&start));
        if let Some(moved) = moved.filter(|_| !text(&start).contains("${")) {
            *cwd = moved;
        }
        if !missing.is_empty() {
            let missing = some_of(missing, 5);
            notes.push(format!("It names {missing}, which is not in the archive: see --folder."));
        }
    }

    fn resolve(&self, word: &str, start: &Path) -> PathBuf {
        let (root, home) = (&self.setup.project.location.root, &self.setup.user_home);
        let word = [(PROJECT_DIR, root), ("CLAUDE_PROJECT_DIR", root), ("HOME", home)]
            .into_iter()
            .fold(word.to_owned(), |word, (name, path)| {
                word.replace(&format!("${{{name}}}"), &text(path))
            });
        absolute(word, start, home)
    }

    /// The way to a file or a folder, if the package has it.
    fn packed(&self, path: &Path, may_be_folder: bool) -> Option<String> {
        let (path, folder) = (real(path), self.folder?);
        let inner = path.strip_prefix(folder).ok()?;
        let is_it = |file: &File| match may_be_folder {
            true => Path::new(&file.path).starts_with(inner),
            false => Path::new(&file.path) == inner,
        };
        within(&path, folder, PACKAGE_DIR).filter(|_| self.files.iter().any(is_it))
    }

    fn portable(&self, path: &Path) -> Option<String> {
        within(path, &self.setup.project.location.root, PROJECT_DIR)
            .or_else(|| within(path, &self.setup.user_home, "HOME"))
    }
}

/// `path` by way of the `variable` that stands for `folder`.
fn within(path: &Path, folder: &Path, variable: &str) -> Option<String> {
    let inner = path.strip_prefix(folder).ok()?.iter();
    Some(inner.fold(format!("${{{variable}}}"), |all, part| all + "/" + &part.to_string_lossy()))
}
