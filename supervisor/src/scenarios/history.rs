//! What came of a scenario's runs. That is the user's and not the project's, so it is in `STELL_HOME`.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use stell_proto::Problem;
use stell_proto::v1::ScenarioRun;
use stell_workspace::Location;

use super::shelf::{Name, cannot};
use crate::setup::Project;

const MAX_RUNS: usize = 50;
const OWNER: &str = "project.v1";

#[derive(Debug)]
pub(super) struct History(PathBuf);

impl History {
    pub(super) fn of(project: &Project, name: &Name) -> Self {
        Self(project.folder.join("scenarios").join(name.to_string()))
    }

    /// Holds the workspace of the last run.
    pub(super) fn stage(&self) -> PathBuf {
        self.0.join("stage")
    }

    /// Notes whose scenario it is, for [`Self::owner`].
    pub(super) fn sign(&self, project: &Project) -> Result<(), Problem> {
        let root = project.location.root.as_os_str().as_encoded_bytes();
        Ok(stell_store::replace_file(&self.0.join(OWNER), root)?)
    }

    /// The project whose scenario is played in this workspace, or else the workspace's own.
    pub(super) fn owner(of: &Project) -> Project {
        let Project { home, location, .. } = of;
        let history = location.root.ancestors().nth(2);
        let history = history.filter(|it| it.ancestors().nth(4) == Some(home.path()));
        let root = history.and_then(|history| fs::read_to_string(history.join(OWNER)).ok());
        Project::new(home, root.map_or_else(|| location.clone(), |it| Location::at(it.as_ref())))
    }

    /// The sole right to run the scenario, for as long as the file is open.
    pub(super) fn claim(&self) -> Result<File, Problem> {
        let path = self.0.join("lock");
        let file = fs::create_dir_all(&self.0).and_then(|()| File::create(&path));
        let file = file.map_err(cannot("create", &path))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                Err(Problem::failed("that scenario is running already"))
            }
            Err(TryLockError::Error(error)) => Err(cannot("lock", &path)(error)),
        }
    }

    /// The name holds the version of the format.
    fn folder(&self) -> PathBuf {
        self.0.join("runs.v1")
    }

    fn file(&self, number: u64) -> PathBuf {
        self.folder().join(format!("{number}.json"))
    }

    /// Newest first.
    fn numbers(&self) -> Vec<u64> {
        let files = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        let number =
            |file: fs::DirEntry| file.file_name().to_str()?.strip_suffix(".json")?.parse().ok();
        let mut numbers: Vec<u64> = files.filter_map(number).collect();
        numbers.sort_by(|a, b| b.cmp(a));
        numbers
    }

    fn read(&self, number: u64) -> Option<ScenarioRun> {
        serde_json::from_slice(&fs::read(self.file(number)).ok()?).ok()
    }

    pub(super) fn next_number(&self) -> u64 {
        self.numbers().first().map_or(1, |last| last + 1)
    }

    /// Newest first.
    pub(super) fn runs(&self) -> impl Iterator<Item = ScenarioRun> {
        self.numbers().into_iter().filter_map(|number| self.read(number))
    }

    /// Gives the sessions of the runs that have to make room.
    pub(super) fn add(&self, run: &ScenarioRun) -> Result<Vec<String>, Problem> {
        let json = serde_json::to_vec(run).map_err(Problem::failed)?;
        stell_store::replace_file(&self.file(run.number), &json)?;
        let drop_out = |number| {
            let run = self.read(number);
            let _ = fs::remove_file(self.file(number));
            run.map(|run| run.session)
        };
        Ok(self.numbers().into_iter().skip(MAX_RUNS).filter_map(drop_out).collect())
    }
}
