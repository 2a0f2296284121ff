//! Jobs outlive their supervisor, for a time and for nobody but the next one.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use stell_sandbox::{Input, Job, JobLaunch, Launch, Pen, Program, Spool};

use crate::scene::{Running, Scene, shell};

crate::tests![
    clearing_a_pen_spares_its_jobs_and_closing_it_does_not,
    a_job_that_nobody_inherits_in_time_is_ended,
    only_the_key_and_only_from_outside_inherits_a_pen,
];

const AGES: Duration = Duration::from_secs(600);

fn folder(scene: &Scene) -> PathBuf {
    scene.path(".stell/pen")
}

fn status(scene: &Scene) -> Option<ExitStatus> {
    Spool::open(&scene.path(".stell/spool")).unwrap().status().unwrap()
}

async fn pen_with_a_job(scene: &Scene, patience: Duration) -> (Arc<Pen>, Job) {
    let pen = Arc::new(scene.open().await);
    pen.bequeath(&folder(scene), patience).await.unwrap();
    let Launch { policy, directory, environment, .. } = scene.launch(&pen, Program::Worker);
    let launch = JobLaunch {
        name: "sleeper".into(),
        words: vec!["sleep".into(), "600".into()],
        input: Input::None,
        spool: scene.path(".stell/spool"),
        policy,
        directory,
        environment,
    };
    let job = Job::start(&pen, launch).await.unwrap();
    job.entrust().await.unwrap();
    (pen, job)
}

async fn clearing_a_pen_spares_its_jobs_and_closing_it_does_not(scene: Scene) {
    let (pen, _job) = pen_with_a_job(&scene, AGES).await;
    let other = Running::start(&pen, scene.launch(&pen, shell("sleep 600"))).await;

    pen.clear().await.unwrap();
    assert!(!other.has_survivors());
    assert_eq!(status(&scene), None);

    pen.close().await;
    assert!(status(&scene).is_some());
}

async fn a_job_that_nobody_inherits_in_time_is_ended(scene: Scene) {
    drop(pen_with_a_job(&scene, Duration::from_millis(50)).await);

    while status(&scene).is_none() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }

    assert_eq!(status(&scene).unwrap().signal(), Some(libc::SIGKILL));
    assert!(Pen::inherit(&folder(&scene)).await.is_err());
}

async fn only_the_key_and_only_from_outside_inherits_a_pen(mut scene: Scene) {
    drop(pen_with_a_job(&scene, AGES).await);
    let [socket, will] = ["keeper.sock", "will.v1.json"].map(|name| folder(&scene).join(name));
    scene.stops(&format!("unix {}", socket.display())).await;
    scene.stops(&format!("run grep -q key '{}'", will.display())).await;

    let true_will = fs::read_to_string(&will).unwrap();
    fs::write(&will, true_will.replace(r#""key":""#, r#""key":"0"#)).unwrap();
    assert!(Pen::inherit(&folder(&scene)).await.is_err());

    fs::write(&will, true_will).unwrap();
    let (pen, jobs) = Pen::inherit(&folder(&scene)).await.unwrap();
    assert_eq!((jobs[0].name(), status(&scene)), ("sleeper", None));
    pen.close().await;
}
