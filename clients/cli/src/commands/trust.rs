//! `stell trust`.

use clap::Args;
use stell_proto::v1::{ReviewTrustRequest, TrustRequest};

use super::{Client, config, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::target;
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

/// Let this project's own settings count in full
///
/// Whatever in a project's files runs a program, names an endpoint or widens a permission is
/// ignored until you trust it, and again once it changes. This shows those settings first. On a
/// terminal it then asks; without one it trusts them at once.
#[derive(Debug, Args)]
pub(crate) struct Trust {
    #[command(flatten)]
    place: Place,
    /// Withdraw trust from this project
    #[arg(long)]
    revoke: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    yes: bool,
}

impl Client for Trust {
    async fn run(self) -> Outcome {
        let caller = Some(self.place.caller()?);
        let mut supervisor = connect().await?.supervisor();
        if self.revoke {
            supervisor.trust(TrustRequest { caller, digest: String::new() }).await?;
            return output::line(format_args!(
                "This project is not trusted any more{}.",
                target::there()
            ));
        }

        let request = ReviewTrustRequest { caller: caller.clone() };
        let review = supervisor.review_trust(request).await?.into_inner();
        let project = clean(&review.workspace, Shape::Exact) + target::there();
        if review.settings.is_empty() {
            return output::line(format_args!("Nothing in {project} needs trust."));
        }
        output::line(format_args!("These settings of {project} count only with your trust:\n"))?;
        config::print(&review.settings)?;
        output::line("")?;
        if review.trusted {
            return output::line("They are trusted already.");
        }
        if let Some(mut keyboard) = Keyboard::find().filter(|_| !self.yes) {
            keyboard.confirm("Trust them?").await?;
        }
        supervisor.trust(TrustRequest { caller, digest: review.digest }).await?;
        output::line("They are trusted for as long as they stay unchanged.")
    }
}
