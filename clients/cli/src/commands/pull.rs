//! `stell pull`.

use std::env;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use stell_proto::v1::PullRequest;
use stell_proto::{Home, Problem};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::pull::{Checkout, Plan, Pulls, receive};
use crate::stored::Stored;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};
use crate::terminal::units::counted;

/// Bring a remote session's work into a checkout on this machine
///
/// It is merged three-way with your files, and by default whole or not at all. HEAD and the index
/// stay as they are. A later pull brings only what is new.
#[derive(Debug, Args)]
pub(crate) struct Pull {
    /// The session
    id: String,
    /// A folder of the checkout, on this machine [default: the current one]
    #[arg(short = 'C', value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// Only list the files that would change
    #[arg(long)]
    dry_run: bool,
    /// Bring all of its work, also what has been pulled before
    #[arg(long)]
    all: bool,
    /// Go on in spite of conflicts: mark them in text, and put other files beside yours as NAME.pulled
    #[arg(long)]
    keep_both: bool,
    /// Also change protected paths
    #[arg(long)]
    force: bool,
}

impl Client for Pull {
    async fn run(self) -> Outcome {
        let (home, user_home) = (Home::from_env()?, env::home_dir().unwrap_or_else(|| "/".into()));
        let checkout =
            Checkout::find(self.directory.as_deref().unwrap_or(".".as_ref()), &user_home)?;
        let root = checkout.root.to_string_lossy().into_owned();
        let connection = connect().await?;
        let session = connection.session(&self.id).await?.id;
        let pulls = Pulls::read(&home)?.checkouts;
        let last = pulls.get(&root).and_then(|it| it.get(&session)).filter(|_| !self.all).copied();
        let request = PullRequest { session: session.clone(), after_seq: last.unwrap_or_default() };
        let work = receive(connection.checkpoints().pull(request).await?.into_inner()).await?;
        for path in &work.left_out {
            output::warn(&format!("{path} has changed, but checkpoints leave it out"));
        }

        let plan = Plan::of(&work, &checkout)?;
        self.require_consent(&plan)?;
        if !self.dry_run {
            plan.carry_out(&checkout)?;
            Pulls::update(&home, |pulls| {
                Ok(pulls.checkouts.entry(root).or_default().insert(session, work.seq))
            })?;
        }
        self.report(&plan, &checkout, last.is_some())
    }
}

impl Pull {
    fn require_consent(&self, plan: &Plan) -> Result<(), Problem> {
        if !plan.protected.is_empty() && !self.force {
            let paths = listed(&plan.protected);
            Err(Problem::failed(format!("nothing was pulled: it changes protected paths:{paths}"))
                .hint("read the changes with `stell diff`, and then add --force"))
        } else if !plan.conflicts.is_empty() && !self.keep_both {
            let paths = listed(&plan.conflicts);
            Err(Problem::failed(format!(
                "nothing was pulled: it conflicts with your files:{paths}"
            ))
            .hint("--keep-both pulls it all the same, and loses neither side"))
        } else {
            Ok(())
        }
    }

    fn report(&self, plan: &Plan, checkout: &Checkout, is_later: bool) -> Outcome {
        let (verb, root) =
            (if self.dry_run { "Would pull" } else { "Pulled" }, shown(&checkout.root));
        match plan.files().len() {
            0 if is_later => {
                output::line("Nothing is new since the last pull. --all brings it again.")?
            }
            0 => output::line("There is nothing to pull.")?,
            count => output::line(format_args!("{verb} {} into {root}:", counted(count, "file")))?,
        }
        for (letter, path) in plan.files() {
            output::line(format_args!("  {letter} {}", shown(path)))?;
        }
        if plan.conflicts.is_empty() {
            return Ok(());
        }
        Err(Problem::failed(format!("these have conflicts to resolve:{}", listed(&plan.conflicts)))
            .hint("look for `<<<<<<<` or NAME.pulled; a file with neither was removed by the agent")
            .into())
    }
}

fn shown(path: &Path) -> String {
    clean(&path.to_string_lossy(), Shape::Exact)
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().flat_map(|path| ["\n  ".to_owned(), shown(path)]).collect()
}
