//! The tools, called as the worker calls them, in a scratch folder.

mod arguments;
mod documents;
mod editing;
mod notebooks;
mod patching;
mod paths;
mod reading;
mod searching;
mod shell;
mod writing;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Error, Output, Walls, Workbench};

/// Hides whatever is called `secret`, marks commands, and blames itself for missing files.
#[derive(Debug)]
struct TestWalls;

impl Walls for TestWalls {
    fn hides(&self, path: &Path) -> bool {
        path.iter().any(|name| name == "secret")
    }

    fn confine(&self, command: &mut Command) {
        command.env("CONFINED", "yes");
    }

    fn explain(&self, output: &str) -> Option<String> {
        output.contains("No such file").then(|| "The sandbox did it.".to_owned())
    }
}

/// A workspace, with a home folder beside it.
struct Scratch {
    root: PathBuf,
    bench: Workbench,
    _folder: TempDir,
}

impl Scratch {
    fn new() -> Self {
        Self::with_variables(&[])
    }

    fn with_variables(extra: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let real = folder.path().canonicalize().unwrap();
        let (root, home) = (real.join("work"), real.join("home"));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        let mut environment = BTreeMap::from([
            ("HOME".to_owned(), home.display().to_string()),
            ("PATH".to_owned(), std::env::var("PATH").unwrap()),
        ]);
        environment.extend(extra.iter().map(|&(name, value)| (name.into(), value.into())));
        let bench = Workbench::new(root.clone(), root.clone(), environment, Arc::new(TestWalls));
        Self { root, bench, _folder: folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn link(&self, name: &str, destination: &str) -> &Self {
        symlink(destination, self.path(name)).unwrap();
        self
    }

    fn bytes(&self, name: &str) -> bstr::BString {
        fs::read(self.path(name)).unwrap().into()
    }

    fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.root).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Also checks the bound that every result must keep.
    async fn call(&self, tool: &str, arguments: Value) -> Result<Output, Error> {
        let arguments = arguments.to_string();
        let targets = self.bench.targets(tool, &arguments);
        let result = self.bench.run(tool, &arguments, &targets, &|_| {}).await;
        let shown = result.as_ref().map_or_else(Error::to_string, |output| output.text.clone());
        assert!(shown.len() < 48_000, "{} bytes", shown.len());
        result
    }

    async fn ok(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).await.unwrap().text
    }

    async fn error(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).await.unwrap_err().to_string()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{}", crate::text::abridge(text, 2_000));
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Writes past a few KiB fail in a copy of the calling test, as on a full disk. Returns true in
/// that copy, and false in the original once the copy has passed. The limit is per process.
fn disk_is_nearly_full() -> bool {
    const MARK: &str = "STELL_TEST_FILE_SIZE_IS_LIMITED";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let copy = Command::new("sh")
        .args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" --exact "$1""#])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .env(MARK, "1")
        .output()
        .unwrap();
    assert_has(&String::from_utf8_lossy(&copy.stdout), "ok. 1 passed");
    false
}
