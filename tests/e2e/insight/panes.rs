//! `--panes`, in a real tmux with a socket of its own.

use super::*;

struct Tmux<'a>(&'a World);

impl<'a> Tmux<'a> {
    /// Runs `stell exec Lead --panes` in the first pane, which stays afterwards.
    fn lead(world: &'a World) -> Self {
        let (tmux, stell) = (Self(world), world.root().join("stell"));
        let line = format!("'{}' exec Lead --panes; exec cat", stell.display());
        tmux.run(&["new-session", "-d", "-x", "240", "-y", "90", "sh", "-c", &line]);
        tmux
    }

    fn try_to_run(&self, arguments: &[&str]) -> Finished {
        let (mut command, socket) = (self.0.command("tmux"), self.0.root().join("tmux"));
        command.arg("-S").arg(socket).args(["-f", "/dev/null"]).args(arguments).run()
    }

    fn run(&self, arguments: &[&str]) -> String {
        self.try_to_run(arguments).success().stdout
    }

    /// The id and the title of each pane but the first.
    fn panes(&self) -> Vec<(String, String)> {
        let listed = self.run(&["list-panes", "-F", "#{pane_id} #{pane_title}"]);
        let panes = listed.lines().filter_map(|line| line.split_once(' '));
        panes.filter(|(id, _)| *id != "%0").map(|(id, title)| (id.into(), title.into())).collect()
    }

    fn wait_for_pane(&self, title: &str) -> String {
        wait_for(title, || self.panes().into_iter().find(|pane| pane.1 == title)).0
    }

    fn wait_for_text(&self, pane: &str, text: &str) {
        wait_until(text, || self.run(&["capture-pane", "-pJ", "-S-", "-t", pane]).contains(text));
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        let _ = self.try_to_run(&["kill-server"]);
    }
}

#[test]
fn a_teammates_pane_takes_messages_and_lasts_until_it_is_stopped() {
    let world = World::new();
    let prompt = "Stand by #(touch owned) $(touch owned) \u{1b}]2;x\u{7};";
    let create = call("team_create", json!({"teammates": [{"name": "ada", "prompt": prompt}]}));
    let quiet = |count| vec![say("Fine."); count];
    world.model.script("Lead", [vec![create], quiet(8)].concat());
    world.model.script("Stand by", [say("Ready."), say("Pong.")]);
    let tmux = Tmux::lead(&world);
    let lead = world.session("Lead");

    let pane = tmux.wait_for_pane("ada: Stand by #(touch owned) $(touch owned) ;");
    tmux.wait_for_text(&pane, "Ready.");
    lead.wait_for("turn.completed");
    tmux.run(&["send-keys", "-t", &pane, "Ping", "Enter"]);
    tmux.wait_for_text(&pane, "Pong.");
    wait_until("the end of the second turn", || lead.all("turn.completed").len() == 2);
    assert_eq!(tmux.panes().len(), 1);
    assert!(!world.exists("owned"));

    let stop = vec![call("team_stop", json!({"name": "ada"}))];
    let said = lead.all("model.completed").len();
    world.model.script("Lead", [quiet(said), stop, quiet(3)].concat());
    world.stell(["exec", "--session", &lead.id, "Enough"]).run().success();
    wait_until("the end of the pane", || tmux.panes().is_empty());
}

#[test]
fn the_seventh_subagent_gets_its_pane_when_another_has_ended() {
    let (world, first, others) = (World::new(), Gate::new(), Gate::new());
    world.model.script("Lead", [tasks(["First"].into_iter().chain(["Other"; 6]))]);
    world.model.script("First", [say("Done.").held(&first)]);
    world.model.script("Other", [say("Done.").held(&others)]);
    let tmux = Tmux::lead(&world);

    others.wait_for(6);
    tmux.wait_for_pane("t1: First");
    tmux.wait_for_pane("t6: Other");
    assert_eq!(tmux.panes().len(), 6);

    first.open();
    tmux.wait_for_pane("t7: Other");
    others.open();
    wait_until("the end of the panes", || tmux.panes().is_empty());
}

#[test]
fn outside_tmux_nothing_starts() {
    let world = World::new();
    let run = world.stell(["exec", "Lead", "--panes"]).run().exits(2);
    assert_contains(run.stderr, "only inside tmux or iTerm2");
    assert!(world.sessions().is_empty());
}
