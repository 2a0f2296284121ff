//! A scratch home with a secret and a project, and ways to run things confined in it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use stell_sandbox::{
    Launch, Level, Pen, PenOptions, Policy, Process, Program, TierChoice, secrets,
};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe;

pub(crate) struct Scene {
    pub(crate) options: PenOptions,
    pub(crate) policy: Policy,
    _scratch: TempDir,
}

/// A process, and the one pipe that is the stdout and stderr of it and all that it starts.
pub(crate) struct Running {
    pub(crate) process: Process,
    pub(crate) output: BufReader<pipe::Receiver>,
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) succeeded: bool,
    pub(crate) output: String,
}

pub(crate) fn executable() -> File {
    File::open("/proc/self/exe").unwrap()
}

pub(crate) fn shell(script: &str) -> Program {
    Program::Command(["sh", "-ec", script].map(Into::into).into())
}

impl Scene {
    pub(crate) fn new(parent: &str, options: PenOptions) -> Self {
        let scratch = TempDir::with_prefix_in("stell [test] ", parent).unwrap();
        let home = scratch.path().to_owned();
        for file in
            ["notes", ".ssh/key", ".netrc", ".stell/token", "project/.git/config", "cache/a"]
        {
            fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            fs::write(home.join(file), "original").unwrap();
        }
        let policy = Policy {
            workspace: home.join("project"),
            temp: home.join(".stell/temp"),
            read_only: vec![home.join("project/.git")],
            hidden: secrets(&home).expand(),
            home,
            ..Policy::default()
        };
        Self { options, policy, _scratch: scratch }
    }

    pub(crate) fn path(&self, in_home: &str) -> PathBuf {
        self.policy.home.join(in_home)
    }

    pub(crate) fn read(&self, in_home: &str) -> Option<String> {
        fs::read_to_string(self.path(in_home)).ok()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.options.tier == TierChoice::Full
    }

    pub(crate) fn set_level(&mut self, level: Level) {
        (self.options.level, self.policy.level) = (level, level);
    }

    pub(crate) async fn open(&self) -> Pen {
        Pen::open(&executable(), self.options).await.unwrap()
    }

    pub(crate) fn launch(&self, pen: &Pen, program: Program) -> Launch {
        let text = |path: PathBuf| path.to_str().unwrap().to_owned();
        let null =
            || OwnedFd::from(File::options().read(true).write(true).open("/dev/null").unwrap());
        Launch {
            policy: self.policy.clone(),
            program,
            directory: self.policy.workspace.clone(),
            environment: BTreeMap::from([
                ("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into()),
                ("HOME".into(), text(self.policy.home.clone())),
                ("TMPDIR".into(), text(pen.temp_dir(&self.policy))),
            ]),
            stdio: [null(), null(), null()],
        }
    }

    /// A worker that performs one of [`crate::acts`].
    pub(crate) fn worker(&self, pen: &Pen, act: &str) -> Launch {
        let mut launch = self.launch(pen, Program::Worker);
        launch.environment.insert("ACT".into(), act.into());
        launch
    }

    pub(crate) async fn sh(&self, script: &str) -> Outcome {
        let pen = self.open().await;
        Running::start(&pen, self.launch(&pen, shell(script))).await.finish().await
    }

    pub(crate) async fn act(&self, act: &str) -> Outcome {
        let pen = self.open().await;
        Running::start(&pen, self.worker(&pen, act)).await.finish().await
    }

    pub(crate) async fn allows(&self, script: &str) {
        let outcome = self.sh(script).await;
        assert!(outcome.succeeded, "{script}\n{}", outcome.output);
    }

    pub(crate) async fn refuses(&self, script: &str) {
        let outcome = self.sh(script).await;
        assert!(!outcome.succeeded, "{script}\n{}", outcome.output);
    }

    /// Checks that `act` fails here and, as a control, succeeds unconfined.
    pub(crate) async fn stops(&mut self, act: &str) {
        let (level, confined) = (self.policy.level, self.act(act).await);
        assert!(!confined.succeeded, "{act} succeeded");
        self.set_level(Level::Unrestricted);
        let control = self.act(act).await;
        assert!(control.succeeded, "{act} fails unconfined too: {}", control.output);
        self.set_level(level);
    }
}

impl Running {
    pub(crate) async fn start(pen: &Pen, mut launch: Launch) -> Self {
        let (writer, reader) = pipe::pipe().unwrap();
        launch.stdio[1] = writer.into_blocking_fd().unwrap();
        launch.stdio[2] = launch.stdio[1].try_clone().unwrap();
        Self { process: pen.spawn(launch).await.unwrap(), output: BufReader::new(reader) }
    }

    pub(crate) async fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).await.unwrap();
        line
    }

    pub(crate) async fn finish(mut self) -> Outcome {
        let mut output = String::new();
        self.output.read_to_string(&mut output).await.unwrap();
        Outcome { succeeded: self.process.wait().await.success(), output }
    }

    /// Whether any process holds the pipe at this moment.
    pub(crate) fn has_survivors(&self) -> bool {
        let pipe = std::os::fd::AsFd::as_fd(self.output.get_ref()).try_clone_to_owned().unwrap();
        File::from(pipe)
            .read_to_end(&mut Vec::new())
            .is_err_and(|e| e.kind() == ErrorKind::WouldBlock)
    }
}
