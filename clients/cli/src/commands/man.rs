//! `stell man`.

use std::fs;
use std::path::PathBuf;

use clap::{Args, CommandFactory, ValueHint};
use stell_proto::Problem;

use super::Run;
use crate::failure::Outcome;
use crate::{Cli, Host};

/// Write a man page for each command
#[derive(Debug, Args)]
pub(crate) struct Man {
    /// Where to write them, such as ~/.local/share/man/man1
    #[arg(value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

impl Run for Man {
    fn run(self, _: Host) -> Outcome {
        let Self { folder } = self;
        let written = fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
        Ok(written.map_err(|error| {
            Problem::failed(format!("cannot write the pages to {}: {error}", folder.display()))
        })?)
    }
}
