//! One run of a scenario: a new session in a scratch folder, and how it differs from the recording.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use stell_permissions::Mode;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Caller, CompactionRequested, Difference, Overrides, Prompt, ScenarioRun, SessionCreated,
};
use stell_proto::{Problem, VERSION};
use stell_sandbox::{Level, remove_tree};
use stell_workspace::TreeId;
use tokio::sync::broadcast::error::RecvError;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;
use tonic::Code;

use super::cast::Cast;
use super::format::{Recording, StoredFile, Turn};
use super::history::History;
use super::shelf::{Name, Shelf, cannot};
use super::{MODEL, Playback, facts, files};
use crate::paths::text;
use crate::session::{News, Session, State};
use crate::setup::{Setup, Wire};
use crate::shift::{Shift, added};
use crate::supervisor::Supervisor;
use crate::turns::{self, Order};
use crate::upkeep::removal;
use crate::words::some_of;
use crate::{lock, worktrees};

const MAX_DIFFERENCES: usize = 100;
const MAX_DIFFERENCE_BYTES: usize = 256 << 10;

struct Player {
    supervisor: Arc<Supervisor>,
    caller: Caller,
    session: Arc<Session>,
    playback: Arc<Playback>,
    /// The sandbox of the user's own settings.
    level: Level,
    workspace: PathBuf,
    directory: PathBuf,
    warnings: Vec<String>,
}

pub(crate) async fn play(
    supervisor: Arc<Supervisor>,
    caller: Caller,
    name: String,
    cancel: CancellationToken,
) -> Result<ScenarioRun, Problem> {
    let (name, started, began) = (Name::parse(&name)?, stell_proto::now(), Instant::now());
    let own = Setup::of_caller(&supervisor.home, caller.clone(), &Overrides::default())?;
    let mut recording = block_in_place(|| Shelf::of(&own.project).load(&name))?;
    let history = History::of(&own.project, &name);
    let (_claim, number) = (history.claim()?, history.next_number());
    history.sign(&own.project)?;

    let (manifest, cues) = (&recording.manifest, std::mem::take(&mut recording.cues));
    let workspace = history.stage().join(&manifest.workspace);
    let (root, cast) =
        (own.project.location.root.clone(), Cast::new(&own.project, &own.user_home, &workspace));
    let mut player = Player {
        session: supervisor.sessions.open(&supervisor.sessions.new_id(), None)?,
        playback: Arc::new(Playback::new(own.settings.mode, root, manifest.window, cast, cues)),
        level: own.settings.sandbox.level,
        directory: workspace.iter().chain(&PathBuf::from(&manifest.directory)).collect(),
        warnings: Vec::new(),
        supervisor: supervisor.clone(),
        workspace,
        caller,
    };
    block_in_place(|| player.set_stage(&history, &recording))?;
    player.session.append([Data::SessionCreated(SessionCreated {
        title: format!("Scenario {name}, run {number}"),
        workspace: text(&player.workspace),
        directory: text(&player.directory),
        version: VERSION.to_owned(),
        ..Default::default()
    })])?;
    let played = player.play(&recording, &cancel).await;
    supervisor.jobs.end_all(&player.session.id, "killed, because the scenario is over").await;
    played?;

    let all = player.compare(&recording).await?;
    let overreach = std::mem::take(&mut *lock(&player.playback.overreach));
    player.warnings.extend((!overreach.is_empty()).then(|| {
        format!("the settings do not allow these without a question: {}", some_of(overreach, 5))
    }));
    let run = ScenarioRun {
        number,
        scenario: name.to_string(),
        started: Some(started),
        duration_ms: began.elapsed().as_millis() as u64,
        version: VERSION.to_owned(),
        session: player.session.id.to_string(),
        passed: all.is_empty(),
        differing: all.len() as u32,
        differences: first_few(all),
        warnings: player.warnings,
    };
    for old in block_in_place(|| history.add(&run))? {
        if let Ok(old) = supervisor.sessions.find(&old)
            && let Err(problem) = removal::delete(supervisor.clone(), old).await
        {
            tracing::warn!(%problem, "the session of an old run stays");
        }
    }
    Ok(run)
}

fn first_few(all: Vec<Difference>) -> Vec<Difference> {
    let mut bytes = 0;
    let fits = |it: &Difference| {
        bytes += it.expected.iter().chain(&it.actual).map(String::len).sum::<usize>();
        bytes <= MAX_DIFFERENCE_BYTES
    };
    all.into_iter().take(MAX_DIFFERENCES).take_while(fits).collect()
}

fn given_after(recording: &Recording, turns: u32) -> impl Iterator<Item = &StoredFile> {
    recording.given.iter().filter(move |file| file.after_turn == turns)
}

impl Player {
    fn setup(&self, flags: &Overrides) -> Result<Setup, Problem> {
        let flags = Overrides { model: MODEL.to_owned(), ..flags.clone() };
        let own = Setup::of_caller(&self.supervisor.home, self.caller.clone(), &flags)?;
        own.for_playback(&self.workspace, &self.directory, self.playback.clone())
    }

    fn set_stage(&self, history: &History, recording: &Recording) -> Result<(), Problem> {
        let stage = history.stage();
        remove_tree(&stage);
        fs::create_dir_all(&stage).map_err(cannot("create", &stage))?;
        let trees = self.setup(&Overrides::default())?.project.trees()?;
        let tree = files::lay(&trees, trees.empty()?, given_after(recording, 0))?;
        trees.unpack(tree, &self.workspace, recording.manifest.git)?;
        // An empty folder is in no tree.
        let mut folder = self.workspace.clone();
        for name in &PathBuf::from(&recording.manifest.directory) {
            folder.push(name);
            if !folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                fs::create_dir(&folder).map_err(cannot("create", &folder))?;
            }
        }
        Ok(())
    }

    async fn play(
        &mut self,
        recording: &Recording,
        cancel: &CancellationToken,
    ) -> Result<(), Problem> {
        for (number, turn) in (1..).zip(&recording.manifest.turns) {
            let order = self.order(turn)?;
            let setup = self.setup(&order.overrides)?;
            let news = self.session.news();
            turns::start_with(&self.supervisor, &self.session, setup, order).await?;
            tokio::select! {
                attended = self.attend(news) => attended?,
                () = self.supervisor.stopping.cancelled() => {
                    return Err(Problem::new(Code::Aborted, "the supervisor was stopped"));
                }
                () = cancel.cancelled() => {
                    turns::cancel(&self.supervisor, &self.session).await?;
                    return Err(Problem::new(Code::Cancelled, "the run was cancelled"));
                }
            }
            self.playback.pass_turn(number);
            self.session.vacated().await;
            if given_after(recording, number).next().is_some() {
                self.errand(async |shift| {
                    let mut files = shift.files().await;
                    let paths = given_after(recording, number).map(|file| file.path.clone().into());
                    let now = files.scan(paths.collect()).await?;
                    let given = given_after(recording, number);
                    let wanted = files.trees(|trees| Ok(files::lay(trees, now, given)))??;
                    files.write(now, wanted).await
                })
                .await?;
            }
        }
        Ok(())
    }

    /// No looser than the user's own settings.
    fn order(&mut self, turn: &Turn) -> Result<Order, Problem> {
        let (ceiling, walls) = (self.playback.ceiling, self.level);
        let mode = Mode::from_wire(turn.mode).unwrap_or(ceiling);
        let level = Level::from_wire(turn.sandbox).unwrap_or(walls);
        let lowered = [
            (mode > ceiling)
                .then(|| format!("it was recorded in mode {mode}, and runs in {ceiling}")),
            (level > walls)
                .then(|| format!("it was recorded in sandbox {level}, and runs in {walls}")),
        ];
        for warning in lowered.into_iter().flatten() {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        let cast = lock(&self.playback.cast);
        let overrides = Overrides {
            model: MODEL.to_owned(),
            mode: mode.min(ceiling).to_wire(),
            sandbox: level.min(walls).to_wire(),
            max_steps: turn.max_steps,
            verify: cast.particularise(&turn.verify),
            coordinator: turn.coordinator,
            best_of: turn.best_of,
            ..Default::default()
        };
        let (unattended, mut workflow) = (turn.unattended, turn.workflow.clone());
        if turn.prompt.is_empty() {
            let words = turn.compact.then_some(Data::CompactionRequested(CompactionRequested {}));
            return Ok(Order {
                words: Vec::from_iter(words),
                overrides,
                unattended,
                ..Order::default()
            });
        }
        let values = workflow.iter_mut().flat_map(|call| call.parameters.values_mut());
        values.for_each(|value| *value = cast.particularise(value));
        let (text, overrides) = (cast.particularise(&turn.prompt), Some(overrides));
        Order::of(
            &self.supervisor,
            Prompt { text, overrides, unattended, workflow, ..Default::default() },
        )
    }

    /// Keeps the playback informed until the turn has ended.
    async fn attend(
        &self,
        mut news: tokio::sync::broadcast::Receiver<News>,
    ) -> Result<(), Problem> {
        let sessions = &self.supervisor.sessions;
        while self.session.read(State::is_active) {
            match news.recv().await {
                Ok(News::Grew { session, .. }) => self.playback.notice(sessions, &session)?,
                Ok(News::Delta { .. }) => {}
                Ok(News::Stalled(problem)) => return Err(problem),
                Err(RecvError::Lagged(_) | RecvError::Closed) => {
                    let mut all = sessions.descendants(&self.session).into_iter();
                    all.try_for_each(|session| self.playback.notice(sessions, &session.id))?;
                }
            }
        }
        Ok(())
    }

    async fn errand<T, F>(&self, work: impl FnOnce(Arc<Shift>) -> F) -> Result<T, Problem>
    where
        F: Future<Output = Result<T, Problem>>,
    {
        let _occupation = self.session.occupy_between_turns(&CancellationToken::new()).await?;
        let setup = self.setup(&Overrides::default())?;
        Shift::errand(&worktrees::agent(&self.supervisor, &self.session, setup)?, work).await
    }

    async fn compare(&self, recording: &Recording) -> Result<Vec<Difference>, Problem> {
        let (family, mut actual) =
            (self.supervisor.sessions.descendants(&self.session), Vec::new());
        {
            let mut cast = lock(&self.playback.cast);
            family.iter().for_each(|session| cast.add(session));
            for session in &family {
                actual.extend(facts::of(&self.supervisor, session, &cast)?);
            }
        }
        let in_files = self.errand(async |shift| {
            let mut files = shift.files().await;
            let expected = files.trees(|trees| Ok(expected_files(trees, recording)))??;
            let seen = files.scan(Vec::new()).await?;
            // Git may ignore some of them.
            let missing = added(&files.trees(|trees| trees.deltas(seen, expected))?);
            let ends = [expected, files.scan(missing).await?];
            files.trees(|trees| Ok(files::compare(trees, ends, &lock(&self.playback.cast))))?
        });
        Ok([facts::compare(&recording.facts, &actual), in_files.await?].concat())
    }
}

fn expected_files(
    trees: &stell_workspace::Trees,
    recording: &Recording,
) -> Result<TreeId, Problem> {
    let mut batches = recording.given.chunk_by(|a, b| a.after_turn == b.after_turn);
    let given =
        batches.try_fold(trees.empty()?, |tree, batch| files::lay(trees, tree, batch.iter()))?;
    files::lay(trees, given, recording.made.iter())
}
