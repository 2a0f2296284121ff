//! For `stell doctor`: whether a browser starts behind the walls that an agent would have.

use std::path::PathBuf;
use std::sync::Arc;

use stell_browser::FileGate;
use stell_chromium::{INSTALL, Missing};
use stell_proto::Problem;
use stell_proto::v1::Health;
use stell_sandbox::Pen;

use super::process::{Confined, find, lack};
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::walls::pen;
use crate::walls::site::Site;

pub(crate) async fn examine(supervisor: &Supervisor, setup: &Arc<Setup>) -> (Health, String) {
    let outcome = match find(setup) {
        Ok(program) => try_out(supervisor, setup, program).await,
        Err(Missing::NotInstalled) => Ok(format!(
            "optional, and not installed. For the browser tools and for making PDFs, {INSTALL}"
        )),
        Err(missing) => Err(lack(missing)),
    };
    match outcome {
        Ok(detail) => (Health::Good, detail),
        Err(Problem { message, hint, .. }) => {
            let parts = [message].into_iter().chain(hint);
            (Health::Limited, Vec::from_iter(parts).join("; ").replace('\n', " "))
        }
    }
}

async fn try_out(
    supervisor: &Supervisor,
    setup: &Arc<Setup>,
    program: PathBuf,
) -> Result<String, Problem> {
    let level = setup.settings.sandbox.level;
    let scratch = tempfile::tempdir_in(supervisor.home.path()).map_err(Problem::failed)?;
    let site = Site::of_checkout(setup.clone(), scratch.path().join("tmp"))?;
    let pen = Pen::open(&supervisor.executable, pen::options(&site, level)).await;
    let (pen, policy) = (pen.map_err(Problem::failed)?, site.policy(level));
    let files: FileGate = Box::new(|_| Box::pin(async { Err(String::new()) }));
    let started = Confined::start(&pen, &policy, &site, files).await;
    pen.close().await;
    started.map(|_| format!("{} starts in the sandbox", program.display()))
}
