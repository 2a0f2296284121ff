//! The limits, and the probe that reports on them and on every wall.

use stell_sandbox::{Enforcer, Level, Settings, Status, probe};

use crate::scene::{Scene, executable};

crate::tests![
    a_process_cannot_exceed_or_raise_its_limits,
    the_probe_finds_every_wall_standing,
    the_probe_tells_what_a_level_leaves_open,
];

fn settings(scene: &Scene, level: Level) -> Settings {
    let (tier, max_landlock_abi) = (scene.options.tier, scene.options.max_landlock_abi);
    Settings { level, tier, max_landlock_abi, ..Settings::default() }
}

async fn a_process_cannot_exceed_or_raise_its_limits(mut scene: Scene) {
    let memory = "dd if=/dev/zero of=/dev/null bs=96M count=1";
    let temp = r#"head -c 2000000 /dev/zero > "$TMPDIR/large""#;
    scene.allows(&format!("{memory}; {temp}")).await;
    (scene.options.limits.memory_mib, scene.options.limits.temp_mib) = (64, 1);
    for script in [memory, temp, "ulimit -f unlimited"] {
        scene.refuses(script).await;
    }
}

async fn the_probe_finds_every_wall_standing(scene: Scene) {
    let is_root = nix::unistd::geteuid().is_root();
    let uncounted = is_root && scene.open().await.enforcer() == Enforcer::Rlimits;
    let findings = probe(&executable(), &settings(&scene, Level::Workspace)).await;
    assert_eq!(findings.len(), 13, "{findings:#?}");
    for finding in findings {
        let is_open = uncounted && finding.name == "process limit";
        assert_eq!(
            finding.status,
            if is_open { Status::Open } else { Status::Holds },
            "{finding:?}"
        );
        let lacks_control = finding.detail.contains("outside the sandbox too");
        assert!(!lacks_control || !crate::has_namespaces(None), "{finding:?}");
    }
}

async fn the_probe_tells_what_a_level_leaves_open(scene: Scene) {
    let findings = probe(&executable(), &settings(&scene, Level::FullAccess)).await;
    let status = |name| findings.iter().find(|finding| finding.name == name).unwrap().status;
    assert_eq!(
        ["TCP", "UDP", "secret read"].map(status),
        [Status::Open, Status::Open, Status::Holds]
    );
}
