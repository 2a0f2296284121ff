//! The setup in which a scenario is played: all that counts in its project, with other files and no
//! model. Settings, rules and hooks among those files are never read.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::json;
use stell_proto::Problem;
use stell_workspace::Location;

use super::{Finder, Project, Setup};
use crate::scenarios::{MODEL, Playback};

impl Setup {
    pub(crate) fn for_playback(
        mut self,
        workspace: &Path,
        directory: &Path,
        playback: Arc<Playback>,
    ) -> Result<Self, Problem> {
        // It is never asked. It gives the window and the price.
        let (provider, model) = MODEL.split_once('/').unwrap_or_default();
        let mut stand_in = json!({
            "api": "script",
            "script": "/dev/null",
            "prices": { model: { "input": 0.0, "output": 0.0 } },
        });
        if playback.window > 0 {
            stand_in["context_window"] = playback.window.into();
        }
        let settings = &mut self.settings;
        let stand_in = serde_json::from_value(stand_in).map_err(Problem::failed)?;
        settings.providers.insert(provider.to_owned(), stand_in);
        settings.fallback_models.clear();
        let memory = &mut settings.memory;
        (memory.recall, memory.extract, memory.consolidate) = (false, false, false);
        memory.embedding_model = None;

        let (hide, relocations) = (self.review.hide(&self.stack), self.finder.relocations.clone());
        let project = Project::new(&self.project.home, Location::at(workspace));
        Ok(Self {
            finder: Finder::new(&project, directory, &self.user_home, relocations, &hide)?,
            instructions: OnceLock::new(),
            directory: directory.to_owned(),
            mode_after_plan: self.mode_after_plan.min(playback.ceiling),
            playback: Some(playback),
            project,
            ..self
        })
    }
}
