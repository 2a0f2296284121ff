//! A made-up machine to judge calls in.

use std::path::{Path, PathBuf};

use stell_permissions::{
    Call, Decision, Effect, Mode, Place, Places, Rule, Scope, Settings, Source, Target, Verdict,
    decide,
};

pub(crate) const WORKSPACE: &str = "/home/me/app";

#[derive(Clone, Debug)]
pub(crate) struct World {
    pub(crate) mode: Mode,
    pub(crate) source: Source,
    pub(crate) rules: Settings,
    pub(crate) grants: Vec<Rule>,
    pub(crate) directory: PathBuf,
    pub(crate) git_is_read_only: bool,
    pub(crate) read_only_sandbox: bool,
}

impl World {
    pub(crate) fn new(mode: Mode) -> Self {
        Self {
            mode,
            source: Source::Model,
            rules: Settings::default(),
            grants: Vec::new(),
            directory: WORKSPACE.into(),
            git_is_read_only: true,
            read_only_sandbox: false,
        }
    }

    pub(crate) fn deny(mut self, text: &str) -> Self {
        self.rules.deny.push(rule(text));
        self
    }

    pub(crate) fn ask(mut self, text: &str) -> Self {
        self.rules.ask.push(rule(text));
        self
    }

    pub(crate) fn allow(mut self, text: &str) -> Self {
        self.rules.allow.push(rule(text));
        self
    }

    pub(crate) fn call(&self, tool: &str, effect: Effect) -> Decision {
        let scope = Scope {
            mode: self.mode,
            rules: &self.rules,
            grants: &self.grants,
            workspace: Path::new(WORKSPACE),
            directory: &self.directory,
            home: Path::new("/home/me"),
            places: self,
            git_is_read_only: self.git_is_read_only,
            read_only_sandbox: self.read_only_sandbox,
        };
        decide(&Call { tool, effect, source: self.source }, &scope)
    }

    pub(crate) fn run(&self, line: &str) -> Decision {
        self.call("run_shell", Effect::Command { line: line.into(), escalate: None })
    }

    pub(crate) fn escalate(&self, line: &str) -> Decision {
        let escalate = Some("it needs the network".into());
        self.call("run_shell", Effect::Command { line: line.into(), escalate })
    }

    pub(crate) fn read(&self, path: &str) -> Decision {
        self.call("read_file", Effect::Read(vec![link(path, path)]))
    }

    pub(crate) fn write(&self, path: &str) -> Decision {
        self.call("edit_file", Effect::Write(vec![link(path, path)]))
    }

    pub(crate) fn connect(&self, host: &str, port: u16) -> Decision {
        self.call("run_shell", Effect::Connect { host: host.into(), port })
    }

    /// Checks a whole table, and reports every row that fails.
    #[track_caller]
    pub(crate) fn expect(&self, verdict: Verdict, lines: &[&str]) {
        let wrong: Vec<String> = lines
            .iter()
            .map(|line| (line, self.run(line)))
            .filter(|(_, decision)| decision.verdict != verdict)
            .map(|(line, decision)| {
                format!("{line:?}: {:?}, {}", decision.verdict, decision.reason)
            })
            .collect();
        assert!(wrong.is_empty(), "expected {verdict:?} for\n{}", wrong.join("\n"));
    }
}

impl Places for World {
    fn place(&self, path: &Path) -> Place {
        let under = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
        if under(&["/home/me/.ssh", "/home/me/app/.env"]) {
            Place::Hidden
        } else if under(&["/home/me/.bashrc", "/home/me/app/.git/hooks", "/home/me/app/deploy"]) {
            Place::Protected
        } else if under(&[WORKSPACE]) {
            Place::Workspace
        } else if under(&["/tmp"]) {
            Place::Scratch
        } else {
            Place::Outside
        }
    }
}

#[track_caller]
pub(crate) fn rule(text: &str) -> Rule {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

/// A path that leads to another. Both may be relative to the workspace.
pub(crate) fn link(given: &str, real: &str) -> Target {
    Target { given: Path::new(WORKSPACE).join(given), real: Path::new(WORKSPACE).join(real) }
}

/// A call of an MCP tool whose definition has this digest.
pub(crate) fn external(definition: &str) -> Effect {
    Effect::External { definition: definition.to_owned(), arguments: "{}".to_owned() }
}
