//! Keeping long results out of the conversation. Such a result goes to a file that the agent can
//! read and search, and the log holds the preview, so what the model was shown never changes.

use std::path::PathBuf;

use sha2::{Digest, Sha256};
use stell_proto::v1::event::Data;
use stell_proto::{Problem, SessionId};
use tokio::task::block_in_place;

use super::Agent;
use crate::supervisor::Supervisor;
use crate::worker::text;

/// In characters. A small window lowers them to about a quarter and a third of itself.
const RESULT_LIMIT: u64 = 50_000;
const STEP_LIMIT: u64 = 200_000;
const PREVIEW_BYTES: usize = 2_000;

pub(super) fn folder(supervisor: &Supervisor, session: &SessionId) -> PathBuf {
    supervisor.store.folder(session).join("results")
}

impl Agent {
    /// A call's result as it is to be logged, after `earlier` characters of results in its step.
    pub(super) fn spill(&self, mut result: Data, earlier: u64) -> Result<Data, Problem> {
        let (output, file) = match &mut result {
            Data::ToolCompleted(done) => (&mut done.output, &mut done.file),
            Data::ToolFailed(done) => (&mut done.output, &mut done.file),
            _ => return Ok(result),
        };
        let length = output.chars().count() as u64;
        let window =
            Some(self.run.window()).filter(|window| *window > 0).unwrap_or(u32::MAX.into());
        let fits = length <= RESULT_LIMIT.min(window)
            && earlier + length <= STEP_LIMIT.min(window * 4 / 3);
        if fits || output.len() < PREVIEW_BYTES * 3 / 2 {
            return Ok(result);
        }
        let name = format!("{}.txt", hex::encode(&Sha256::digest(&output)[..8]));
        let path = folder(self.supervisor(), &self.session.id).join(name);
        block_in_place(|| stell_store::replace_file(&path, output.as_bytes()))?;
        *file = text(&path);
        let head = &output[..output.floor_char_boundary(PREVIEW_BYTES / 2)];
        let tail = &output[output.ceil_char_boundary(output.len() - PREVIEW_BYTES / 2)..];
        *output = format!(
            "This result is too long to show: {length} characters in {} lines. All of it is in {file}. Search that \
             with grep, or read a part with read_file's offset and limit.\n\n{head}\n[…]\n{tail}",
            output.lines().count()
        );
        Ok(result)
    }
}
