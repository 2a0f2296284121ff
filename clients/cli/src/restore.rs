//! What `undo` and `redo` share: showing what would change, confirming it, and clashes.

use clap::Args;
use stell_proto::Problem;
use stell_proto::v1::Restoration;

use crate::failure::Outcome;
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};
use crate::terminal::units::counted;

#[derive(Debug, Args)]
pub(crate) struct Restore {
    /// Go ahead in spite of clashes with later edits, and leave those files as they are
    #[arg(long)]
    pub(crate) keep_clashes: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    yes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    DryRun,
    Real,
}

impl Restore {
    /// `verb` is the command's name, and `request` makes its call.
    pub(crate) async fn carry_out(
        &self,
        verb: &str,
        request: impl AsyncFn(Pass) -> Outcome<Option<Restoration>>,
    ) -> Outcome {
        let mut shown = None;
        if let Some(mut keyboard) = Keyboard::find().filter(|_| !self.yes) {
            let plan = request(Pass::DryRun).await?.unwrap_or_default();
            self.check(&plan)?;
            plan.warnings.iter().for_each(|warning| output::warn(warning));
            output::tell(format_args!("The {verb} would {}", describe(&plan, "restore")));
            keyboard.confirm("Go ahead?").await?;
            shown = Some(plan);
        }
        let done = request(Pass::Real).await?.unwrap_or_default();
        self.check(&done)?;
        if shown.is_some_and(|plan| Restoration { applied: done.applied, ..plan } == done) {
            return output::line("Done.");
        }
        done.warnings.iter().for_each(|warning| output::warn(warning));
        output::line(format_args!("The {verb} {}", describe(&done, "restored")))
    }

    fn check(&self, restoration: &Restoration) -> Result<(), Problem> {
        if self.keep_clashes || restoration.clashes.is_empty() {
            return Ok(());
        }
        let files = counted(restoration.clashes.len(), "file");
        let list = list(&restoration.clashes);
        Err(Problem::failed(format!("nothing was changed: later edits clash in {files}:{list}"))
            .hint("--keep-clashes leaves those files as they are, and restores the rest"))
    }
}

fn describe(restoration: &Restoration, verb: &str) -> String {
    let Restoration { paths, clashes, conversation, .. } = restoration;
    let files = counted(paths.len(), "file");
    let mut text = match (paths.is_empty(), conversation) {
        (true, false) => format!("{verb} nothing."),
        (true, true) => format!("{verb} the conversation."),
        (false, false) => format!("{verb} {files}:{}", list(paths)),
        (false, true) => format!("{verb} the conversation and {files}:{}", list(paths)),
    };
    if !clashes.is_empty() {
        text += &format!("\nLeft as they are, because later edits clash:{}", list(clashes));
    }
    text
}

fn list(paths: &[String]) -> String {
    paths.iter().flat_map(|path| ["\n  ".to_owned(), clean(path, Shape::Exact)]).collect()
}
