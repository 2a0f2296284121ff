//! The toolbox, set up for this worker's assignment and sandbox.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use stell_proto::Problem;
use stell_proto::v1::{Image, ToolCall, ToolDelta};
use stell_proto::worker::v1::{Assignment, CallResult};
use stell_sandbox::{PathSet, Policy, Tier};
use stell_toolbox::{Targets, Walls, Workbench};
use tokio::sync::mpsc;

use crate::Kernel;
use crate::files::Scanner;

/// Pieces of live output that may wait for the supervisor. Later ones are dropped.
const LIVE_BACKLOG: usize = 8;

#[derive(Debug)]
pub(crate) struct Bench {
    pub(crate) workspace: PathBuf,
    pub(crate) directory: PathBuf,
    pub(crate) hidden: PathSet,
    pub(crate) tools: Workbench,
    /// `None` before the first scan.
    pub(crate) scanner: Mutex<Option<Scanner>>,
    kernel: Kernel,
}

#[derive(Debug)]
struct Sandbox {
    tier: Tier,
    policy: Policy,
    hidden: PathSet,
    unsearchable: PathSet,
    grants: Vec<PathBuf>,
}

impl Walls for Sandbox {
    fn hides(&self, path: &Path) -> bool {
        self.hidden.hides(path, &self.grants)
    }

    fn bars_search(&self, path: &Path) -> bool {
        self.unsearchable.contains(path)
    }

    fn confine(&self, command: &mut Command) {
        if self.tier != Tier::None {
            stell_sandbox::nest(command);
        }
    }

    fn explain(&self, output: &str) -> Option<String> {
        self.policy.explain(self.tier, output)
    }
}

impl Bench {
    pub(crate) fn new(assignment: Assignment, kernel: Kernel) -> Result<Self, Problem> {
        let (tier, policy): (Tier, Policy) =
            serde_json::from_str(&assignment.policy).map_err(Problem::failed)?;
        let hidden = PathSet::from_patterns(assignment.hidden).map_err(Problem::failed)?;
        let grants = [policy.readable.as_slice(), &policy.writable].concat();
        let unsearchable =
            PathSet::from_patterns(assignment.unsearchable).map_err(Problem::failed)?;
        let walls =
            Arc::new(Sandbox { tier, policy, grants, unsearchable, hidden: hidden.clone() });
        let workspace = PathBuf::from(assignment.workspace);
        let directory = PathBuf::from(assignment.directory);
        let tools =
            Workbench::new(workspace.clone(), directory.clone(), assignment.environment, walls)
                .with_browser(assignment.browser.map(PathBuf::from));
        Ok(Self { workspace, directory, hidden, tools, scanner: Mutex::default(), kernel })
    }

    /// As [`Scanner::is_untouched`]. It does not wait for a scan that is under way.
    pub(crate) fn is_untouched(&self) -> bool {
        self.scanner.try_lock().is_ok_and(|mut it| it.as_mut().is_some_and(Scanner::is_untouched))
    }

    /// Runs a call on the targets that were authorized, showing its output as it comes.
    pub(crate) async fn run(&self, call: &ToolCall, targets: &Targets) -> CallResult {
        let (pieces, mut backlog) = mpsc::channel(LIVE_BACKLOG);
        let work = async move {
            let live = |text: &str| drop(pieces.try_send(text.to_owned()));
            self.tools.run(&call.tool, &call.arguments, targets, &live).await
        };
        let show = async {
            while let Some(text) = backlog.recv().await {
                let _ =
                    self.kernel.clone().show(ToolDelta { call_id: call.id.clone(), text }).await;
            }
        };
        let outcome = tokio::join!(work, show).0;
        let strays = (call.tool == "run_shell").then(stell_sandbox::has_strays);
        let (call_id, is_untouched) = (call.id.clone(), self.is_untouched());
        let result = CallResult { call_id, strays, is_untouched, ..Default::default() };
        match outcome {
            Ok(output) => {
                let images = output.images.into_iter().map(|image| Image {
                    media_type: image.media_type,
                    data: image.data,
                    blob: String::new(),
                });
                CallResult { output: output.text, images: images.collect(), ..result }
            }
            Err(error) => CallResult { output: error.to_string(), failed: true, ..result },
        }
    }
}
