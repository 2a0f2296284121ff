//! `stell service`.

use std::path::PathBuf;
use std::{env, fs};

use clap::{Args, Subcommand};
use stell_proto::{Home, Problem};

use super::Run;
use crate::failure::Outcome;
use crate::terminal::output;
use crate::{Host, target};

/// Have the system keep the supervisor running, so that runs go on after a crash or a reboot
#[derive(Debug, Args)]
pub(crate) struct Service {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Write a systemd user unit, or on macOS a launchd agent
    Install,
}

/// A service manager's file.
struct Manager {
    template: &'static str,
    /// What stands for a character within a quoted value.
    escapes: &'static [(char, &'static str)],
    /// A variable that names the folder of the user's settings, and that folder below HOME.
    folder: (Option<&'static str>, &'static str),
    file: &'static str,
    how_to_start: &'static str,
}

const SYSTEMD: Manager = Manager {
    template: include_str!("service/stell.service"),
    escapes: &[('\\', r"\\"), ('"', r#"\""#), ('%', "%%"), ('\n', r"\n")],
    folder: (Some("XDG_CONFIG_HOME"), ".config"),
    file: "systemd/user/stell.service",
    how_to_start: "systemctl --user enable --now stell",
};

const LAUNCHD: Manager = Manager {
    template: include_str!("service/stell.plist"),
    escapes: &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")],
    folder: (None, "Library"),
    file: "LaunchAgents/stell.plist",
    how_to_start: "launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/stell.plist",
};

impl Manager {
    fn text(&self, program: &str, home: &str, path: &str) -> String {
        let quoted = |value: &str| {
            self.escapes.iter().fold(value.to_owned(), |text, (from, to)| text.replace(*from, to))
        };
        let fill = |piece| match piece {
            "PROGRAM" => quoted(program),
            "STELL_HOME" => quoted(home),
            "PATH" => quoted(path),
            text => text.to_owned(),
        };
        self.template.split('@').map(fill).collect()
    }

    fn place(&self) -> Option<PathBuf> {
        let (variable, usual) = self.folder;
        let named = variable.and_then(env::var_os).map(PathBuf::from).filter(|it| it.is_absolute());
        Some(named.or_else(|| Some(env::home_dir()?.join(usual)))?.join(self.file))
    }
}

impl Run for Service {
    fn run(self, _: Host) -> Outcome {
        target::stay_here("service")?;
        let Action::Install = self.action;
        let manager = if cfg!(target_os = "macos") { LAUNCHD } else { SYSTEMD };
        let file = manager.place().ok_or_else(|| Problem::invalid("HOME is not set"))?;
        let (program, home) = (env::current_exe().map_err(Problem::failed)?, Home::from_env()?);
        let path = env::var("PATH").unwrap_or_default();
        let text = manager.text(&program.to_string_lossy(), &home.path().to_string_lossy(), &path);
        fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(&file, text)).map_err(
            |error| Problem::failed(format!("cannot write {}: {error}", file.display())),
        )?;
        output::line(format_args!(
            "Wrote {}. Start it with:\n\n    {}\n\nA run that it recovers needs a key from `stell \
             login` or `api_key_command`, since a service has none of your shell's variables.",
            file.display(),
            manager.how_to_start
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_value() {
        let odd = "/a \"b\" 100%/<@PATH@&";
        let [unit, agent] = [SYSTEMD, LAUNCHD].map(|it| it.text("/bin/stell", odd, "/bin"));

        assert!(unit.contains(r#""STELL_HOME=/a \"b\" 100%%/<@PATH@&" "PATH=/bin""#), "{unit}");
        assert!(agent.contains("<string>/a \"b\" 100%/&lt;@PATH@&amp;</string>"), "{agent}");
    }
}
