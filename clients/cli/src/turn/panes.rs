//! A pane of tmux or iTerm2 for each subagent, in which `stell attach --chat` runs.
//!
//! Nothing that a model wrote passes through here: a pane gets a session's id, and titles itself.

use std::collections::HashSet;
use std::env;
use std::process::Stdio;

use stell_proto::{Home, Problem, REMOTE_VARIABLE};
use tokio::process::Command;

use crate::target;

/// At once. Further agents get theirs as others end.
const MAX_PANES: usize = 6;
const SPLIT_ITERM: &str = r#"on run arguments
    tell application "iTerm2" to tell current session of current window
        split vertically with default profile command (item 1 of arguments)
    end tell
end run"#;

#[derive(Debug)]
enum Terminal {
    /// With the pane that this process runs in.
    Tmux(String),
    Iterm,
}

#[derive(Debug)]
pub(crate) struct Panes {
    terminal: Terminal,
    stell: String,
    /// A pane does not inherit this process's variables.
    home: String,
    remote: String,
    /// The sessions at work that have had their pane. One that the user has closed stays closed.
    served: HashSet<String>,
}

impl Panes {
    pub(crate) fn find() -> Result<Self, Problem> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let terminal = match variable("TMUX").and(variable("TMUX_PANE")) {
            Some(pane) => Terminal::Tmux(pane),
            None if variable("TERM_PROGRAM").is_some_and(|it| it == "iTerm.app") => Terminal::Iterm,
            None => {
                return Err(Problem::invalid("--panes works only inside tmux or iTerm2")
                    .hint("start `tmux` first, or follow one agent with `stell attach ID`"));
            }
        };
        let stell = env::current_exe()
            .map_err(|error| Problem::failed(format!("cannot find this executable: {error}")))?;
        let home = format!("STELL_HOME={}", Home::from_env()?.path().display());
        // Any user of this machine can read a pane's command line.
        if target::is_remote() && target::name().is_none() {
            return Err(Problem::invalid("--panes needs a saved remote, and not an address")
                .hint("`stell remote add NAME ADDRESS` saves one"));
        }
        let remote = format!("{REMOTE_VARIABLE}={}", target::name().unwrap_or_default());
        Ok(Self {
            terminal,
            stell: stell.display().to_string(),
            home,
            remote,
            served: HashSet::new(),
        })
    }

    /// Opens a pane for each of these sessions that has none, as far as there is room.
    pub(super) async fn serve(&mut self, sessions: &[&str]) -> Result<(), String> {
        self.served.retain(|served| sessions.contains(&served.as_str()));
        for session in sessions {
            if self.served.len() < MAX_PANES && self.served.insert((*session).to_owned()) {
                self.open(session)
                    .await
                    .map_err(|why| format!("no pane for session {session}: {why}"))?;
            }
        }
        Ok(())
    }

    async fn open(&self, session: &str) -> Result<(), String> {
        let attach = [&self.stell, "attach", "--chat", session];
        match &self.terminal {
            Terminal::Tmux(pane) => {
                // A teammate may have its pane from an earlier turn.
                let commands =
                    run("tmux", ["list-panes", "-t", pane, "-F", "#{pane_start_command}"]);
                if commands.await?.contains(&attach[1..].join(" ")) {
                    return Ok(());
                }
                // tmux takes an argument that ends in `;` for the end of its command.
                let home =
                    self.home.strip_suffix(';').map_or(self.home.clone(), |it| format!("{it}\\;"));
                let split = ["split-window", "-d", "-t", pane, "-e", &home, "-e", &self.remote];
                let arrange = [";", "select-layout", "-t", pane, "tiled"];
                run("tmux", split.into_iter().chain(attach).chain(arrange)).await.map(drop)
            }
            Terminal::Iterm => {
                let words = [self.home.as_str(), self.remote.as_str()].into_iter().chain(attach);
                let words = words.map(|word| format!(" '{}'", word.replace('\'', r"'\''")));
                let line = format!("/usr/bin/env{}", words.collect::<String>());
                run("osascript", ["-e", SPLIT_ITERM, &line]).await.map(drop)
            }
        }
    }
}

async fn run<'a>(
    program: &str,
    arguments: impl IntoIterator<Item = &'a str>,
) -> Result<String, String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().await;
    match output.map_err(|error| format!("cannot run {program}: {error}"))? {
        output if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        output => {
            Err(format!("{program} says: {}", String::from_utf8_lossy(&output.stderr).trim()))
        }
    }
}
