//! Keeping the runners' kubeconfigs from agents. One holds a login to the cluster, and can name a
//! program, which runs unconfined, and a server, which is sent a pod's credential.

use std::path::Path;

use stell_kubernetes::{Access, Settings};
use stell_permissions::{Place, Places};
use stell_proto::Problem;
use stell_sandbox::PathSet;

use crate::agent::Agent;
use crate::setup::Setup;

/// Those of all runners, but for any in `STELL_HOME`, which is hidden as a whole.
pub(crate) fn hidden(setup: &Setup) -> PathSet {
    let files = setup.settings.runners.values().flat_map(|it| access(setup, it).kubeconfigs);
    files
        .filter_map(|file| file.canonicalize().ok())
        .filter(|file| file.is_file() && !file.starts_with(setup.project.home.path()))
        .fold(PathSet::default(), |all, file| all.union(&PathSet::literal(&file)))
}

/// The way to a runner's cluster, unless agents could have changed it.
pub(super) fn trusted_access(agent: &Agent, settings: &Settings) -> Result<Access, Problem> {
    let (top, setup) = (agent.lineage().last().unwrap_or(agent), &agent.run.setup);
    let is_in_reach = |path: &Path| match top.site.place(path) {
        Place::Hidden => false,
        Place::Outside => path.starts_with(&setup.project.location.root),
        _ => true,
    };
    let access = access(setup, settings);
    for given in &access.kubeconfigs {
        let real = given.canonicalize().unwrap_or_else(|_| given.clone());
        // Its folder counts too, since the file is hidden only while a runner names it.
        if [given, &real].into_iter().flat_map(|file| file.ancestors().take(2)).any(is_in_reach) {
            let file = given.display();
            return Err(Problem::invalid(format!("agents can change the kubeconfig {file}"))
                .hint("move it to ~/.kube, which they can neither read nor write"));
        }
    }
    Ok(access)
}

fn access(setup: &Setup, settings: &Settings) -> Access {
    Access::of(settings, setup.variables(), &setup.directory, &setup.user_home)
}
