//! What the user is shown of a draft. It is put into words here, from the settings that accepting
//! it would write, so that no client can leave out a grant that it does not know.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use stell_mcp::{Confinement, OAuthSettings, ServerSettings, Transport};
use stell_package::{File, Manifest, PROJECT_DIR};
use stell_proto::Problem;
use stell_proto::v1::{ReviewMcpDraftResponse, ReviewedFile};
use stell_sandbox::{absolute, protected};

use super::{Shelf, hidden, namesake, real, require_outside_home, settings_of};
use crate::mcp::{hosts, prefix};
use crate::setup::Setup;

/// A file is binary if more than one of this many bytes is no text. A stray byte hides no code.
const BYTES_PER_ODD_ONE: usize = 10;

pub(crate) fn review(setup: &Setup, name: &str) -> Result<ReviewMcpDraftResponse, Problem> {
    let draft = Shelf::of(&setup.project.home).draft(name)?;
    let (manifest, digest) = (draft.package.manifest(), draft.package.digest());
    let settings = settings_of(manifest, &digest)?;
    let files = Vec::from_iter(draft.package.files().iter().map(shown));
    Ok(ReviewMcpDraftResponse {
        draft: Some(draft.summary()),
        runs: runs(&settings),
        grants: grants(&settings, manifest, setup)?,
        warnings: warnings(&settings, &files, setup)?,
        trial: draft.trial.clone(),
        digest,
        files,
    })
}

fn runs(settings: &ServerSettings) -> Vec<String> {
    let ServerSettings { command, args, cwd, env, url, headers, oauth, transport, .. } = settings;
    let mut lines = Vec::new();
    if command.is_some() {
        let words = command.iter().chain(args).map(|word| quoted(word));
        lines.push(format!("It runs: {}", Vec::from_iter(words).join(" ")));
        lines.push(match transport {
            Some(Transport::Http) => "It serves HTTP, on a loopback of its own.".to_owned(),
            _ => "It speaks on stdio.".to_owned(),
        });
    }
    lines.extend(cwd.iter().map(|folder| format!("It starts in {folder:?}.")));
    lines.extend(env.iter().map(|(name, value)| format!("It has {}={value:?}.", quoted(name))));
    lines.extend(url.iter().map(|url| format!("It runs nothing here, and is reached at {url:?}.")));
    lines.extend(headers.iter().map(|(name, value)| format!("It is sent {name:?}: {value:?}.")));
    let OAuthSettings { client_id, client_secret, client_metadata_url, scopes, callback_port } =
        oauth;
    lines.extend(listed("A login uses the client", client_id));
    lines.extend(listed("A login uses the secret", client_secret));
    lines.extend(listed("A login uses the client described at", client_metadata_url));
    lines.extend(listed("A login asks for", scopes));
    lines.extend(listed("A login comes back to the port", callback_port));
    lines
}

fn grants(
    settings: &ServerSettings,
    manifest: &Manifest,
    setup: &Setup,
) -> Result<Vec<String>, Problem> {
    let mut lines = Vec::new();
    if let Some(level) = settings.sandbox {
        lines.push("It can read your files, but for those that the sandbox hides.".to_owned());
        lines.extend(listed("It can read, even if hidden:", spelled(&settings.allow_read)));
        if level != Confinement::ReadOnly {
            lines.push("It can write the project that it is used in.".to_owned());
        }
        lines.extend(listed("It can read and write:", spelled(&settings.allow_write)));
        let writes = level != Confinement::ReadOnly || !settings.allow_write.is_empty();
        let nothing = if writes { "nothing else" } else { "nothing" };
        lines.push(format!("It can write {nothing} but its own cache and temp folder."));
        lines.push(match listed("It can reach:", hosts::granted(settings, setup)?) {
            _ if level == Confinement::FullAccess => {
                "It can reach the whole network, and every port of this machine.".to_owned()
            }
            hosts => hosts.unwrap_or_else(|| "It can reach no host.".to_owned()),
        });
        lines.extend(listed("It can use these ports of this machine:", &settings.allow_ports));
        lines.push("It gets your variables, but for those that look secret.".to_owned());
    } else {
        lines.push("It is sent what agents give its tools.".to_owned());
        if !settings.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")) {
            lines.push("It uses any login that you already have for its URL.".to_owned());
        }
        lines.extend(listed("Its login can lead to these private hosts:", &settings.allow_hosts));
    }
    for (name, purpose) in &manifest.variables {
        let state = if setup.variables().contains_key(name) { "set" } else { "not set" };
        let purpose = if purpose.is_empty() { ".".to_owned() } else { format!(": {purpose:?}") };
        lines.push(format!("It gets your variable {name} ({state} now){purpose}"));
    }
    Ok(lines)
}

fn warnings(
    settings: &ServerSettings,
    files: &[ReviewedFile],
    setup: &Setup,
) -> Result<Vec<String>, Problem> {
    let mut lines = Vec::new();
    let binary = files.iter().filter(|file| file.binary).map(|file| &file.path);
    lines.extend(listed("These files are not text, and cannot be shown:", binary));

    let without_keys = setup.escalated_variables();
    let set = settings.allow_env.iter().filter(|name| setup.variables().contains_key(*name));
    let (others, keys): (Vec<_>, Vec<_>) = set.partition(|name| without_keys.contains_key(*name));
    lines.extend(listed("It would get keys that stell itself uses:", keys));
    let withheld = setup.stored_environment().withheld;
    let secrets = others.into_iter().filter(|name| withheld.contains(name));
    lines.extend(listed("It would get these secrets of yours:", secrets));
    lines.extend(path_warnings(settings, setup)?);

    let tools = prefix(&settings.name);
    let rules = setup.settings.permissions.allow.iter().map(ToString::to_string);
    let rules = rules.filter(|rule| may_cover(rule, &tools));
    lines.extend(listed("Its tools could run without a question, by your rules:", rules));
    if let Err(problem) = require_outside_home(settings, setup) {
        lines.push(format!("It cannot be accepted: {}.", problem.message));
    }
    if let Some(other) = namesake(setup, &settings.name).filter(|it| it.package != settings.package)
    {
        lines.push(format!("It cannot be accepted while there is a server {:?}.", other.name));
    }
    Ok(lines)
}

fn path_warnings(settings: &ServerSettings, setup: &Setup) -> Result<Vec<String>, Problem> {
    let (root, home) = (&setup.project.location.root, &setup.user_home);
    let (hidden, protected) = (hidden(setup)?, setup.with_relocated(protected(root, home)));
    let forms = |path: &Path| [absolute(path, root, home), real(&absolute(path, root, home))];
    let programs = setup.variables().get("PATH").into_iter().flat_map(|path| path.split(':'));
    // A folder above a protected path that is missing can be given one, as `~/.config/autostart`.
    let users = protected.literals().into_iter().filter(|path| !path.starts_with(root));
    let vital = Vec::from_iter(programs.map(PathBuf::from).chain(users).chain([home.clone()]));
    let runs_code = |path: &PathBuf| {
        protected.contains(path) || vital.iter().any(|inner| inner.starts_with(path))
    };
    let granted = settings.allow_read.iter().chain(&settings.allow_write);
    let secret = granted.filter(|it| forms(it).iter().any(|path| hidden.contains(path)));
    let risky = settings.allow_write.iter().filter(|it| forms(it).iter().any(runs_code));
    let lines = [
        listed("It could read what the sandbox hides as secret:", spelled(secret)),
        listed("It could run anything as you, by writing:", spelled(risky)),
    ];
    Ok(lines.into_iter().flatten().collect())
}

/// Whether a permission rule could be about a tool whose name starts with `tools`.
fn may_cover(rule: &str, tools: &str) -> bool {
    let is_wider = rule.split_once('*').is_some_and(|(start, _)| tools.starts_with(start));
    is_wider || format!("{rule}__").starts_with(tools)
}

/// So that it is plain where a relative one starts.
fn spelled<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> impl Iterator<Item = PathBuf> {
    paths.into_iter().map(|path| match path.starts_with("~") {
        true => path.clone(),
        false => Path::new(&format!("${{{PROJECT_DIR}}}")).join(path).components().collect(),
    })
}

/// `None` if there are no items.
fn listed(start: &str, items: impl IntoIterator<Item = impl Debug>) -> Option<String> {
    let items = Vec::from_iter(items.into_iter().map(|item| format!("{item:?}")));
    (!items.is_empty()).then(|| format!("{start} {}.", items.join(", ")))
}

/// So that it is plain where each word ends.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=@:+,".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) { word.into() } else { format!("{word:?}") }
}

fn shown(file: &File) -> ReviewedFile {
    let (mut text, mut odd) = (String::new(), 0);
    for chunk in file.content.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
        odd += chunk.invalid().len() + chunk.valid().matches('\0').count();
    }
    // A script can carry any bytes behind its code.
    let binary = odd * BYTES_PER_ODD_ONE > file.content.len() && !file.content.starts_with(b"#!");
    ReviewedFile {
        path: file.path.clone(),
        size: u32::try_from(file.content.len()).unwrap_or(u32::MAX),
        executable: file.is_executable,
        binary,
        text: if binary { String::new() } else { text },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_named_only_if_it_could_allow_the_servers_tools() {
        let rules = ["mcp__p", "mcp__p__a", "mcp__*", "mcp__pp", "mcp__q__*", "run_shell(*)"];
        let covers = rules.map(|rule| may_cover(rule, "mcp__p__"));
        assert_eq!(covers, [true, true, true, false, false, false]);
    }

    #[test]
    fn a_few_odd_bytes_do_not_make_code_binary() {
        let text = |content: &[u8]| {
            let file = File { path: "a".into(), content: content.into(), is_executable: false };
            Some(shown(&file)).filter(|file| !file.binary).map(|file| file.text)
        };
        assert_eq!(text(b"# caf\xe9\nimport os\n").as_deref(), Some("# caf\\xe9\nimport os\n"));
        assert_eq!(text(b"#!sh\n\0\0\0").as_deref(), Some("#!sh\n\0\0\0"));
        assert_eq!(text(b"\x89PNG\r\n\x1a\n\0\0\0"), None);
    }
}
