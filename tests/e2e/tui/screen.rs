//! A shell in tmux, and the user in front of it.

use std::thread;

use crate::harness::*;

/// What the empty composer says between turns, and during one.
pub(super) const IDLE: &str = "Ask for anything";
pub(super) const BUSY: &str = "Type to steer";
/// What a question says once it takes keys.
pub(super) const ARMED: &str = "enter answers";

pub(crate) struct Screen<'a>(&'a World);

impl<'a> Screen<'a> {
    /// Runs `stell` with these arguments at 80 by 24, and waits for its composer.
    #[track_caller]
    pub(crate) fn open(world: &'a World, arguments: &str) -> Self {
        let screen = Self::shell(world);
        screen.stell(arguments);
        screen.shows(IDLE);
        screen
    }

    pub(super) fn shell(world: &'a World) -> Self {
        // The list of models would otherwise ask whatever listens on this machine's usual ports.
        for provider in ["ollama", "llamacpp", "lmstudio", "vllm"] {
            world.set(&format!("providers.{provider}.base_url"), world.model.url.as_str());
        }
        let screen = Self(world);
        screen.tmux(&["new-session", "-d", "-x", "80", "-y", "24", "env", "PS1=shell> ", "sh"]);
        screen.shows("shell>");
        screen
    }

    pub(super) fn stell(&self, arguments: &str) {
        self.enter(&format!("../../stell {arguments}; echo status=$?"));
    }

    fn try_tmux(&self, arguments: &[&str]) -> Finished {
        let (mut command, socket) = (self.0.command("tmux"), self.0.root().join("tmux"));
        command.arg("-S").arg(socket).args(["-f", "/dev/null"]).args(arguments).run()
    }

    #[track_caller]
    pub(super) fn tmux(&self, arguments: &[&str]) -> String {
        self.try_tmux(arguments).success().stdout
    }

    /// Keys by tmux's names, with spaces between them.
    pub(super) fn press(&self, keys: &str) {
        self.tmux(&Vec::from_iter(["send-keys"].into_iter().chain(keys.split(' '))));
    }

    pub(crate) fn write(&self, text: &str) {
        self.tmux(&["send-keys", "-l", "--", text]);
    }

    pub(crate) fn enter(&self, text: &str) {
        self.write(text);
        self.press("Enter");
    }

    pub(super) fn visible(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    /// With the scrollback.
    pub(super) fn all(&self) -> String {
        self.tmux(&["capture-pane", "-pJ", "-S-"])
    }

    /// Waits until `text` is in sight, and gives all that is.
    #[track_caller]
    pub(crate) fn shows(&self, text: &str) -> String {
        wait_for(&format!("{text:?} on the screen"), || {
            Some(self.visible()).filter(|visible| visible.contains(text))
        })
    }

    #[track_caller]
    pub(super) fn loses(&self, text: &str) {
        wait_until(&format!("{text:?} to leave the screen"), || !self.visible().contains(text));
    }

    /// Waits for an answer, and then for the end of its turn.
    #[track_caller]
    pub(crate) fn answers(&self, text: &str) -> String {
        self.shows(text);
        self.shows(IDLE)
    }

    #[track_caller]
    pub(super) fn assert_once(&self, text: &str) {
        let all = self.all();
        assert_eq!(all.matches(text).count(), 1, "{text:?} in:\n{all}");
    }

    /// The process of the interface.
    pub(super) fn pid(&self) -> u32 {
        let shell: u32 = self.tmux(&["display", "-p", "#{pane_pid}"]).trim().parse().unwrap();
        self.0.processes().into_iter().find(|process| process.parent == shell).unwrap().pid
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let shown = self.try_tmux(&["capture-pane", "-p", "-S-"]).printed().stdout;
            eprintln!("--- the screen\n{shown}");
        }
        let _ = self.try_tmux(&["kill-server"]);
    }
}
