//! Running one approved call beyond the agent's sandbox. Confinement cannot be loosened, so the call
//! gets a worker of its own, with just that grant added.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Weak;

use stell_permissions::{Effect, Reach};
use stell_proto::Problem;
use stell_proto::v1::ToolCall;
use stell_proto::worker::v1::{CallResult, RunRequest};
use stell_sandbox::{Level, Pen, Policy};

use super::{Ground, Shift, kernel};
use crate::session::{Call, INTERRUPTED};
use crate::setup::Variables;
use crate::walls::pen;
use crate::walls::worker::{self, Client, Worker};

impl Shift {
    pub(super) async fn run_one_shot(
        &self,
        call: &Call,
        targets: BTreeMap<String, String>,
        reach: Reach,
        effect: &Effect,
    ) -> Result<CallResult, Problem> {
        let request = call.request.clone();
        let call =
            ToolCall { id: request.call_id, tool: request.tool, arguments: request.arguments };
        let request = RunRequest { call: Some(call), targets };
        let run = |mut client: Client| async move { Ok(client.run(request).await?.into_inner()) };
        Ok(self.in_one_shot(reach, effect, run).await.unwrap_or_else(|problem| {
            let output = match worker::is_loss(&problem) {
                true => INTERRUPTED.to_owned(),
                false => format!("The call was allowed, but could not be started: {problem}"),
            };
            CallResult { output, failed: true, ..Default::default() }
        }))
    }

    pub(super) async fn in_one_shot<T, F: Future<Output = Result<T, Problem>>>(
        &self,
        reach: Reach,
        effect: &Effect,
        work: impl FnOnce(Client) -> F,
    ) -> Result<T, Problem> {
        // The judge allows no such call, and it would run on the wrong machine.
        let Ground::Here(own_pen, _) = &self.pen else {
            return Err(Problem::failed("a call in a pod cannot go beyond the sandbox"));
        };
        let site = &self.agent.site;
        let mut policy = self.policy.clone();
        match reach {
            Reach::Sandbox => {}
            Reach::Git => {
                policy.writable.extend(
                    site.users_git().iter().flat_map(|git| [git.own.clone(), git.shared.clone()]),
                );
                policy.read_only.extend(site.git_controls());
            }
            Reach::Paths(paths) => {
                let grants = paths.iter().map(|path| grant(path, effect, &self.policy));
                policy.writable.extend(grants.collect::<Result<Vec<_>, _>>()?);
                policy.read_only.retain(|guarded| !paths.contains(guarded));
            }
            Reach::Unconfined => {
                let pen = pen::open(&self.agent.supervisor().executable, site, Level::Unrestricted)
                    .await?;
                let policy = site.policy(Level::Unrestricted);
                let result =
                    self.run_in(&pen, policy, site.setup.escalated_variables(), work).await;
                pen.close().await;
                return result;
            }
        }
        let environment = pen::variables(own_pen, &policy, site);
        self.run_in(own_pen, policy, environment, work).await
    }

    async fn run_in<T, F: Future<Output = Result<T, Problem>>>(
        &self,
        pen: &Pen,
        policy: Policy,
        mut environment: Variables,
        work: impl FnOnce(Client) -> F,
    ) -> Result<T, Problem> {
        self.agent.run.setup.prefer_safe_path(&mut environment);
        let (worker, socket) = Worker::spawn(pen, &self.agent.site, policy, environment).await?;
        let _kernel = kernel::serve(Weak::clone(&self.this), socket);
        let result = worker.attend(work(worker.client())).await;
        worker.kill().await;
        result
    }
}

/// What must be writable for an approved path to be written.
fn grant(path: &Path, effect: &Effect, policy: &Policy) -> Result<PathBuf, Problem> {
    let cannot = |error: std::io::Error| Problem::failed(format!("{}: {error}", path.display()));
    let present = |at: &&Path| at.symlink_metadata().is_ok();
    let nearest = path.ancestors().find(present).unwrap_or(path);
    let real = nearest.canonicalize().map_err(cannot)?;
    if real != nearest {
        let (nearest, real) = (nearest.display(), real.display());
        return Err(Problem::failed(format!(
            "{nearest} leads to {real}, which was not approved; name the real path"
        )));
    }
    match effect {
        // A command may do anything in a folder that it can write, so it gets the file alone.
        Effect::Command { .. } if nearest != path => {
            File::create_new(path).map(|_| path.to_owned()).map_err(cannot)
        }
        Effect::Command { .. } => Ok(path.to_owned()),
        // Landlock cannot let anything be made beside a secret, so that is done here.
        _ if nearest != path && policy.hidden.iter().any(|hidden| hidden.starts_with(nearest)) => {
            let first = path.ancestors().take_while(|at| *at != nearest).last().unwrap_or(path);
            let made = if first == path {
                File::create_new(path).map(drop)
            } else {
                std::fs::create_dir(first)
            };
            made.map(|()| first.to_owned()).map_err(cannot)
        }
        // A file tool touches only its target, which it replaces by renaming.
        _ => Ok(path.ancestors().skip(1).find(present).unwrap_or(path).to_owned()),
    }
}
