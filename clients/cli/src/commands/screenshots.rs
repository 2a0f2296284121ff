//! `stell screenshots`: saving what agents have seen in their browsers.

use std::fs;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use stell_proto::Problem;
use stell_proto::v1::{GetTraceRequest, ReadImageRequest};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::output;

/// Save the last screenshots of a session and of each of its subagents, and print their paths
#[derive(Debug, Args)]
pub(crate) struct Screenshots {
    /// The session
    id: String,
    /// The folder for them, which is made if it is missing
    #[arg(long, value_name = "DIR", default_value = "screenshots", value_hint = ValueHint::DirPath)]
    out: PathBuf,
}

impl Client for Screenshots {
    async fn run(self) -> Outcome {
        let connection = connect().await?;
        let request = GetTraceRequest { session: self.id };
        let trace = connection.insight().get_trace(request).await?.into_inner();
        trace.warnings.iter().for_each(|warning| output::warn(warning));
        if trace.agents.iter().all(|agent| agent.screenshots.is_empty()) {
            output::tell("The session has no screenshots.");
        }
        for agent in trace.agents {
            for (number, shot) in (1..).zip(agent.screenshots) {
                let request = ReadImageRequest { blob: shot.blob };
                let image = connection.records().read_image(request).await?.into_inner();
                // A remote supervisor has no say in where a file goes.
                let session = agent.session.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
                let ending = if image.media_type == "image/png" { "png" } else { "jpg" };
                let file = self.out.join(format!("{session}-{number:02}.{ending}"));
                let written =
                    fs::create_dir_all(&self.out).and_then(|()| fs::write(&file, image.data));
                written.map_err(|error| {
                    Problem::failed(format!("cannot write {}: {error}", file.display()))
                })?;
                output::line(file.display())?;
            }
        }
        Ok(())
    }
}
