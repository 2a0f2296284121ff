//! Opening an agent's pen, and what a process in it is given.

use std::fs::{self, File};
use std::path::Path;

use stell_proto::Problem;
use stell_sandbox::{Level, Pen, PenOptions, Policy, Tier};

use super::site::Site;
use crate::setup::Variables;
use crate::words::some_of;

const PROXY_VARIABLES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

pub(crate) fn options(site: &Site, level: Level) -> PenOptions {
    let sandbox = &site.setup.settings.sandbox;
    PenOptions {
        tier: sandbox.tier,
        max_landlock_abi: sandbox.max_landlock_abi,
        limits: sandbox.limits(),
        proxy: level == Level::Workspace,
        level,
    }
}

pub(crate) async fn open(executable: &File, site: &Site, level: Level) -> Result<Pen, Problem> {
    fs::create_dir_all(site.setup.project.caches()).map_err(Problem::failed)?;
    Pen::open(executable, options(site, level)).await.map_err(Problem::failed)
}

/// What the user must be told about the walls that this pen can give this policy.
pub(crate) fn gaps(pen: &Pen, policy: &Policy, site: &Site) -> Result<Vec<String>, Problem> {
    let exposed =
        if pen.tier() == Tier::Landlock { policy.exposed(pen.tier()) } else { Vec::new() };
    if let Some(home) = exposed.iter().find(|path| *path == site.setup.project.home.path()) {
        return Err(Problem::failed(format!(
            "the Landlock tier cannot keep an agent out of {}, which lies in a folder that it may write",
            home.display()
        ))
        .hint("start in a project's folder, or set STELL_HOME to a folder elsewhere"));
    }
    let fallback = pen.fallback_reason().map(|reason| {
        format!("the sandbox is in its weaker Landlock tier ({reason}); `stell doctor` says more")
    });
    let exposed = (!exposed.is_empty()).then(|| {
        let paths = some_of(exposed.iter().map(|path| path.display()), 3);
        format!("in the Landlock tier {paths} is hidden from file tools, but not from commands")
    });
    Ok(fallback.into_iter().chain(exposed).chain(site.unsearched(policy.level)).collect())
}

/// The environment of commands under `policy`.
pub(crate) fn variables(pen: &Pen, policy: &Policy, site: &Site) -> Variables {
    let setup = &site.setup;
    let mut variables = setup.confined_variables();
    if has_caches(policy) {
        variables.extend(stell_caches::public_settings(&setup.user_home, &variables));
    }
    complete(variables, policy, site, &pen.temp_dir(policy), pen.proxy_port())
}

pub(crate) fn has_caches(policy: &Policy) -> bool {
    matches!(policy.level, Level::Workspace | Level::FullAccess)
}

/// Points `variables` at a pen's caches, temp folder and proxy. It opens no file that they name.
pub(crate) fn complete(
    mut variables: Variables,
    policy: &Policy,
    site: &Site,
    temp: &Path,
    proxy_port: Option<u16>,
) -> Variables {
    let setup = &site.setup;
    if has_caches(policy) {
        variables.extend(stell_caches::variables(
            &setup.project.caches(),
            &setup.user_home,
            &variables,
        ));
    }
    let mut set =
        |name: &str, value: &str| drop(variables.insert(name.to_owned(), value.to_owned()));
    set("PWD", &site.directory.to_string_lossy());
    if policy.level != Level::Unrestricted {
        set("TMPDIR", &temp.to_string_lossy());
    }
    if let Some(port) = proxy_port {
        // An agent's own servers are reached directly, by name.
        let settings = PROXY_VARIABLES.map(|name| (name, format!("http://127.0.0.1:{port}")));
        for (name, value) in settings.into_iter().chain([("NO_PROXY", direct_hosts(site))]) {
            set(name, &value);
            set(&name.to_lowercase(), &value);
        }
    }
    variables
}

/// A loopback address that `allow_hosts` names is the machine's, and goes through the proxy.
fn direct_hosts(site: &Site) -> String {
    let allowed = &site.setup.settings.sandbox.allow_hosts;
    let is_own = |host: &&str| !allowed.iter().any(|pattern| pattern.contains(host));
    ["localhost", "127.0.0.1", "::1"].into_iter().filter(is_own).collect::<Vec<_>>().join(",")
}
