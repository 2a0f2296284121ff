//! Which hosts a server's process may reach. Nobody is asked about another: it has no one agent.

use std::fs;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use stell_mcp::{Log, ServerSettings, Url};
use stell_proto::Problem;
use stell_proxy::{BoxFuture, HostPattern};
use stell_sandbox::{Denial, Pen, absolute};
use tokio_util::task::AbortOnDropHandle;

use super::Server;
use super::server::Standing;
use crate::lock;
use crate::setup::Setup;
use crate::walls::gate;

/// Programs that download a server before they run it, and where they download from.
struct Registry {
    runners: &'static [&'static str],
    hosts: &'static [&'static str],
    /// Part of the name of each variable, flag or setting that can name another registry.
    key: &'static str,
    /// The user's settings. The project's are left out, since an agent can write them.
    files: &'static [&'static str],
}

const REGISTRIES: [Registry; 2] = [
    Registry {
        runners: &["npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx"],
        hosts: &["registry.npmjs.org:443", "registry.yarnpkg.com:443"],
        key: "registry",
        files: &[
            "~/.npmrc",
            "~/.config/npm/npmrc",
            "/etc/npmrc",
            "/usr/etc/npmrc",
            "/usr/local/etc/npmrc",
        ],
    },
    Registry {
        runners: &["uvx", "uv", "pipx"],
        hosts: &["pypi.org:443", "files.pythonhosted.org:443"],
        key: "index",
        files: &[
            "~/.config/uv/uv.toml",
            "/etc/uv/uv.toml",
            "~/.config/pip/pip.conf",
            "~/.pip/pip.conf",
            "/etc/pip.conf",
        ],
    },
];

/// Its own `allow_hosts`, and the registries of the runner that its command line has. A package
/// cannot name one: that would be a grant outside its list of them.
pub(super) fn granted(settings: &ServerSettings, setup: &Setup) -> Result<Vec<String>, Problem> {
    for host in &settings.allow_hosts {
        host.parse::<HostPattern>().map_err(Problem::invalid)?;
    }
    let line = settings.command.iter().chain(&settings.args);
    let words: Vec<_> = line.flat_map(|word| word.split_whitespace()).collect();
    let is_used = |registry: &&Registry| {
        words
            .iter()
            .any(|word| word.rsplit('/').next().is_some_and(|it| registry.runners.contains(&it)))
    };
    let mut hosts = settings.allow_hosts.clone();
    for registry in REGISTRIES.iter().filter(is_used) {
        let may_name = settings.package.is_none();
        let variables = setup.variables().iter().chain(settings.env.iter().filter(|_| may_name));
        let mut lines: Vec<_> = variables.map(|(name, value)| format!("{name}={value}")).collect();
        let flags = words.windows(2).filter(|pair| may_name && pair[0].starts_with("--"));
        lines.extend(flags.map(|pair| pair.join("=")));
        let files = registry.files.iter().map(|file| absolute(file, "/", &setup.user_home));
        for text in files.filter_map(|file| fs::read_to_string(file).ok()) {
            // In uv's `[[index]]` tables the key is `url`.
            lines.extend(text.lines().map(|line| line.replacen("url", "index", 1)));
        }
        hosts.extend(lines.iter().flat_map(|line| named_in(line, registry.key)));
        hosts.extend(registry.hosts.iter().map(|&host| host.to_owned()));
    }
    Ok(hosts)
}

/// The hosts of the URLs in `NAME=VALUE`, if that name holds `key`.
fn named_in(line: &str, key: &str) -> Vec<String> {
    let is_wanted =
        |name: &str| name.to_lowercase().contains(key) && !name.trim().starts_with(['#', ';']);
    let value = line.split_once('=').filter(|(name, _)| is_wanted(name)).unwrap_or_default().1;
    let urls = value.split([' ', ',', '=', '"', '\'']).filter_map(|word| Url::parse(word).ok());
    urls.filter_map(|url| Some(format!("{}:{}", url.host_str()?, url.port_or_known_default()?)))
        .collect()
}

/// A pen's proxy, which is served until this is dropped.
#[derive(Debug)]
pub(super) struct Proxy {
    gate: Arc<Gate>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Debug)]
struct Gate {
    allowed: Vec<HostPattern>,
    standing: Standing,
    log: Log,
    /// Servers seldom pass on what a proxy has told them.
    refused: Mutex<Option<Denial>>,
}

impl Proxy {
    pub(super) fn open(pen: &Pen, setup: &Setup, server: &Server) -> Result<Option<Self>, Problem> {
        let allowed = setup.settings.allowed_hosts();
        let (standing, log) = (server.standing, server.log.clone());
        let gate = Arc::new(Gate { allowed, standing, log, refused: Mutex::default() });
        Ok(gate::serve(pen, setup, gate.clone())?.map(|server| Self { gate, _server: server }))
    }

    /// The last refusal since the last look.
    pub(super) fn take_denial(&self) -> Option<Denial> {
        lock(&self.gate.refused).take()
    }
}

impl stell_proxy::Gate for Gate {
    fn admit<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async move {
            if self.allowed.iter().any(|pattern| pattern.matches(host, port)) {
                return Ok(());
            }
            let what = format!("The sandbox has blocked {host}:{port}.");
            let denial = Denial { what, grant: Some(format!("allow_hosts = [{host:?}]")) };
            let refusal = self.standing.explain(&denial);
            self.log.write(format!("[stell] {refusal}\n"));
            *lock(&self.refused) = Some(denial);
            Err(refusal)
        })
    }

    fn grants_address(&self, address: SocketAddr) -> bool {
        self.allowed.iter().any(|pattern| pattern.names_address(address))
    }
}

#[cfg(test)]
mod tests {
    use super::named_in;

    #[test]
    fn only_settings_that_name_a_registry_open_a_host() {
        for (line, key, hosts) in [
            ("@corp:registry = https://me:pw@npm.test/a/", "registry", &["npm.test:443"][..]),
            ("NPM_CONFIG_REGISTRY=http://[::1]:81", "registry", &["[::1]:81"]),
            ("UV_INDEX=own=https://a.test/s http://b.test", "index", &["a.test:443", "b.test:80"]),
            ("; registry=https://old.test", "registry", &[]),
            ("DATABASE_URL=https://registry.test", "registry", &[]),
        ] {
            assert_eq!(named_in(line, key), hosts, "{line}");
        }
    }
}
