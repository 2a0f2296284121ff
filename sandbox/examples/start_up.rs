//! Measures what confinement adds to the start of a worker.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use stell_sandbox::{Launch, Pen, PenOptions, Policy, Program, TierChoice, keeper, secrets};

const ROUNDS: usize = 101;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    if std::env::args().len() > 1 {
        return Ok(keeper::main(|| ExitCode::SUCCESS));
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for tier in [TierChoice::Full, TierChoice::Landlock] {
        let [open, spawn] = runtime.block_on(measure(tier))?;
        println!(
            "{tier:?}: open a pen {open:.1?}, start a worker {spawn:.1?} (medians of {ROUNDS})"
        );
    }
    Ok(ExitCode::SUCCESS)
}

async fn measure(tier: TierChoice) -> Result<[Duration; 2], Box<dyn Error>> {
    let executable = File::open(std::env::current_exe()?)?;
    let home = std::env::home_dir().ok_or("there is no home folder")?;
    let (workspace, temp) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let policy = Policy {
        workspace: workspace.path().into(),
        temp: temp.path().into(),
        hidden: secrets(&home).expand(),
        home,
        ..Policy::default()
    };
    let null = || File::open("/dev/null").map(OwnedFd::from);
    let (mut opens, mut spawns) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let launch = Launch {
            policy: policy.clone(),
            program: Program::Worker,
            directory: policy.workspace.clone(),
            environment: BTreeMap::new(),
            stdio: [null()?, null()?, null()?],
        };
        let start = Instant::now();
        let pen = Pen::open(&executable, PenOptions { tier, ..PenOptions::default() }).await?;
        opens.push(start.elapsed());
        let start = Instant::now();
        let _worker = pen.spawn(launch).await?;
        spawns.push(start.elapsed());
        pen.close().await;
    }
    Ok([opens, spawns].map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1))
}
