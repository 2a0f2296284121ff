//! A pen for one command of the user's own, with an agent's walls, proxy, caches and sentry.

use std::path::Path;
use std::sync::{Arc, Weak};

use stell_proto::Problem;
use stell_sandbox::{Level, Pen, Policy};

use crate::setup::Variables;
use crate::supervisor::Supervisor;
use crate::walls::gate::{self, Proxy};
use crate::walls::pen;
use crate::walls::sentry::Sentry;
use crate::walls::site::Site;
use crate::walls::worker::Worker;

#[derive(Debug)]
pub(crate) struct Booth {
    pub(crate) pen: Pen,
    pub(crate) policy: Policy,
    pub(crate) environment: Variables,
    pub(crate) sentry: Sentry,
    pub(crate) warnings: Vec<String>,
    _proxy: Option<Arc<Proxy>>,
}

impl Booth {
    /// The sentry keeps its record in `scratch`, which must be out of the command's reach.
    pub(crate) async fn open(
        supervisor: &Supervisor,
        site: &Site,
        level: Level,
        scratch: &Path,
    ) -> Result<Self, Problem> {
        let setup = &site.setup;
        let pen = pen::open(&supervisor.executable, site, level).await?;
        let proxy = gate::open(&pen, setup, Weak::new())?;
        let policy = site.policy(level);
        let environment = pen::variables(&pen, &policy, site);
        let mut warnings = [setup.warnings.clone(), pen::gaps(&pen, &policy, site)?].concat();
        if matches!(level, Level::Workspace | Level::FullAccess) {
            let (worker, _kernel) =
                Worker::spawn(&pen, site, policy.clone(), environment.clone()).await?;
            warnings.extend(worker.attend(worker.stock(site)).await?);
        }
        let sentry = Sentry::new(scratch, setup.project.quarantine());
        warnings.extend(sentry.arm(&Sentry::paths(site, pen.tier(), &policy))?);
        Ok(Self { pen, policy, environment, sentry, warnings, _proxy: proxy })
    }

    /// Ends all that runs in it and puts protected files back, with a warning if there were any.
    pub(crate) async fn close(self) -> Result<Option<String>, Problem> {
        self.pen.close().await;
        self.sentry.check()
    }
}
