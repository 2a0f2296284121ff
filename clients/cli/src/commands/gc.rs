//! `stell gc`.

use clap::Args;
use indicatif::HumanBytes;
use stell_proto::v1::CollectGarbageRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

/// Reclaim the space of old checkpoints, caches and worktrees
///
/// Logs, and work that is not merged, are never removed.
#[derive(Debug, Args)]
pub(crate) struct Gc {
    /// Spare whatever was used in the last N days [default: 30]
    #[arg(long, value_name = "N")]
    keep_days: Option<u32>,
}

impl Client for Gc {
    async fn run(self) -> Outcome {
        let request = CollectGarbageRequest { keep_days: self.keep_days };
        let report = connect().await?.supervisor().collect_garbage(request).await?.into_inner();
        for kept in &report.kept {
            output::line(format_args!("Kept {}", clean(kept, Shape::Line)))?;
        }
        output::line(format_args!("Freed {}.", HumanBytes(report.freed_bytes)))
    }
}
