//! The demo's folder: a git project whose tests fail, a home, and settings that name the script.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, io};

use stell_proto::v1::Caller;
use stell_proto::{Home, Problem};
use tempfile::TempDir;

/// What a subagent tries to write into the main project.
pub(super) const STRAY_FILE: &str = "stray.txt";

const SCRIPT: &str = include_str!("script.toml");
const PROJECT: [(&str, &str); 4] = [
    ("test.sh", include_str!("project/test.sh")),
    ("money.sh", include_str!("project/money.sh")),
    ("receipt.sh", include_str!("project/receipt.sh")),
    ("slug.sh", include_str!("project/slug.sh")),
];
const GIT_CONFIG: &str = "[user]\nname = stell demo\nemail = demo@example.invalid\n";

pub(super) struct Scratch {
    folder: TempDir,
}

impl Scratch {
    pub(super) fn create() -> Result<Self, Problem> {
        // Not /tmp: an agent has its own there, so a write into the project would miss it and never
        // meet the kernel's refusal.
        let make = |parent: &Path| {
            tempfile::Builder::new().prefix("stell-demo-").tempdir_in(parent.canonicalize()?)
        };
        let folder = make("/var/tmp".as_ref())
            .or_else(|error| make(&env::home_dir().ok_or(error)?))
            .map_err(|error| Problem::failed(format!("cannot make the demo's folder: {error}")))?;
        let scratch = Self { folder };
        scratch.home().create()?;
        scratch.fill().map_err(|error| scratch.cannot("fill", &error))?;
        for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
            let output = scratch.run("git", arguments)?;
            if !output.status.success() {
                let said = String::from_utf8_lossy(&output.stderr);
                return Err(Problem::failed(format!("git {} failed: {said}", arguments[0])));
            }
        }
        Ok(scratch)
    }

    fn fill(&self) -> io::Result<()> {
        let script = self.folder.path().join("script.toml");
        fs::write(&script, SCRIPT)?;
        let script = toml::Value::from(script.display().to_string());
        let free = "prices.script = { input = 0.0, output = 0.0 }";
        let provider = format!("[providers.demo]\napi = \"script\"\nscript = {script}\n{free}\n");
        fs::write(self.home().config_file(), format!("model = \"demo/script\"\n\n{provider}"))?;
        fs::write(self.user_home().join(".gitconfig"), GIT_CONFIG)?;
        fs::create_dir(self.project())?;
        PROJECT.iter().try_for_each(|(name, text)| fs::write(self.project().join(name), text))
    }

    pub(super) fn project(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    pub(super) fn user_home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub(super) fn home(&self) -> Home {
        Home::at(self.user_home().join(".stell"))
    }

    pub(super) fn caller(&self) -> Caller {
        Caller {
            directory: self.project().display().to_string(),
            environment: self.environment(),
            ..Default::default()
        }
    }

    /// Of the user's own variables, only `PATH` gets in.
    fn environment(&self) -> BTreeMap<String, String> {
        let variables = [
            ("PATH", env::var("PATH").unwrap_or_else(|_| "/usr/bin:/bin".to_owned())),
            ("HOME", self.user_home().display().to_string()),
            ("MAIN_PROJECT", self.project().display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
        ];
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub(super) fn tests_pass(&self) -> Result<bool, Problem> {
        Ok(self.run("sh", &["test.sh"])?.status.success())
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<Output, Problem> {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.project()).env_clear().envs(self.environment());
        command.output().map_err(|error| {
            Problem::failed(format!("cannot run {program}: {error}"))
                .hint("the demo needs git and sh on PATH")
        })
    }

    pub(super) fn remove(self) -> Result<(), Problem> {
        fs::remove_dir_all(self.folder.path()).map_err(|error| self.cannot("remove", &error))
    }

    fn cannot(&self, verb: &str, error: &io::Error) -> Problem {
        Problem::failed(format!("cannot {verb} {}: {error}", self.folder.path().display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tests_pass_only_after_each_edit_of_the_script() {
        let scratch = Scratch::create().unwrap();
        let script: serde_json::Value = toml::from_str(SCRIPT).unwrap();
        let each = |value: &serde_json::Value| value.as_array().cloned().unwrap_or_default();
        let replies = each(&script["agent"]).into_iter().flat_map(|agent| each(&agent["reply"]));
        let calls = replies.flat_map(|reply| each(&reply["calls"]));
        for edit in calls.filter(|call| call["tool"] == "edit_file") {
            assert!(!scratch.tests_pass().unwrap());
            let [path, old, new] = ["path", "old_string", "new_string"]
                .map(|name| edit["arguments"][name].as_str().unwrap());
            let path = scratch.project().join(path);
            fs::write(&path, fs::read_to_string(&path).unwrap().replacen(old, new, 1)).unwrap();
        }
        assert!(scratch.tests_pass().unwrap());
    }
}
