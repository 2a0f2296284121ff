//! The git tools, in the user's checkout and in a subagent's worktree.

use crate::harness::*;
use crate::web::{told, unlisted};

in_every_sandbox!(
    the_top_agent_branches_stages_and_commits,
    a_subagent_commits_in_its_own_repository,
    a_hidden_file_is_neither_shown_nor_staged,
);

const MESSAGE: &str = "-S It's \"$(touch oops)\" `here`\n\n# A body; \\ and\ttab";

fn git(tool: &str, arguments: Value) -> Reply {
    unlisted(&format!("git_{tool}"), arguments)
}

fn round_of_work() -> [Reply; 9] {
    [
        write_file("feature", "new\n"),
        git("branch", json!({ "name": "topic" })),
        git("branch", json!({ "name": "topic", "action": "switch" })),
        git("add", json!({ "paths": ["feature"] })),
        git("status", json!({})),
        git("diff", json!({ "staged": true })),
        git("commit", json!({ "message": MESSAGE })),
        git("log", json!({ "limit": 1 })),
        git("branch", json!({})),
    ]
}

fn check_round([.., status, diff, _, log, branches]: [String; 9]) {
    assert_eq!(status.trim_end(), "## topic\nA  feature");
    assert_contains(diff, "+++ b/feature\n@@ -0,0 +1 @@\n+new");
    assert_contains(&log, "-S It's \"$(touch oops)\" `here`\n");
    assert_contains(log, "skip=1");
    assert_contains(branches, "* topic");
}

fn the_top_agent_branches_stages_and_commits(world: World) {
    check_round(told(&world, round_of_work()));

    assert_eq!(world.sh("git log -1 --format=%B topic").trim_end(), MESSAGE);
    assert_eq!(world.sh("git status --short"), "");
    assert_eq!(world.session("work").all("session.warning"), []);
}

fn a_subagent_commits_in_its_own_repository(world: World) {
    world.model.script("helper", round_of_work());

    told(&world, [task("helper")]);

    check_round(std::array::from_fn(|step| world.model.told("helper", step)));
    assert_eq!(world.sh("git log --all --format=%s; git status --short"), "Begin\n?? feature\n");
}

fn a_hidden_file_is_neither_shown_nor_staged(mut world: World) {
    world.set("sandbox.hide", ["**/*.secret"]);
    world.sh("mkdir app; echo hunter1 >app/a.secret; echo one >app/plain; git add .");
    world.sh(
        "git commit -qm Add; echo hunter2 | tee app/a.secret >app/b.secret; echo two >app/plain",
    );
    world.sh("git config diff.relative true; mkdir ../empty");
    let blob = world.sh("git rev-parse HEAD:app/a.secret");
    world.project.push("app");

    let results = told(
        &world,
        [
            git("status", json!({})),
            git("diff", json!({})),
            git("diff", json!({ "revision": "HEAD^..HEAD" })),
            git("add", json!({ "paths": ["."] })),
            git("diff", json!({ "revision": blob.trim(), "paths": ["plain"] })),
            git("diff", json!({ "revision": "HEAD:app/a.secret", "paths": ["plain"] })),
            git("diff", json!({ "paths": [".", "../../empty"] })),
        ],
    );

    for (result, part) in results.iter().zip([" M plain", "+two", "+one", "Staged."]) {
        assert_contains(result, part);
        assert_contains(result, "left out]");
        assert_lacks(result, ".secret");
    }
    assert_lacks(results.concat(), "hunter");
    assert_contains(&results[6], "outside repository");
    assert_eq!(world.sh("git diff --cached --name-only"), "plain\n");
}

#[test]
fn a_models_text_is_never_an_option_or_a_pattern() {
    let world = World::new();
    let names = ["*.txt", "--all", ":(top)", "it's\na \"name\""];
    names.iter().chain(&["other.txt"]).for_each(|name| world.write(name, "x\n"));

    let [staged, refusals @ ..] = told(
        &world,
        [
            git("add", json!({ "paths": names })),
            git("add", json!({ "paths": [""] })),
            git("diff", json!({ "revision": "--output=written" })),
            git("log", json!({ "revision": "--output=written" })),
            git("branch", json!({ "name": "-M", "start": "renamed" })),
        ],
    );

    assert_eq!(world.sh("git diff --cached --name-only -z"), names.join("\0") + "\0", "{staged}");
    refusals.iter().for_each(|refusal| assert_contains(refusal, "invalid arguments"));
    assert_eq!(world.sh("git ls-files --others; git branch"), "other.txt\n* main\n");
}

#[test]
fn looking_runs_none_of_the_programs_that_the_settings_name() {
    let world = World::new();
    world.write(".gitattributes", "* diff=own\n");
    world.write("README.md", "# Changed\n");
    for key in ["diff.external", "diff.own.textconv", "core.fsmonitor"] {
        world.sh(format!("git config {key} 'touch ran; true'"));
    }

    let [_, diff, _] = told(&world, ["status", "diff", "log"].map(|tool| git(tool, json!({}))));

    assert_contains(diff, "+# Changed");
    assert!(!world.exists("ran"));
    world.sh("git diff; test -e ran");
}

#[test]
fn rules_on_commands_hold() {
    let world = World::new();
    world.write("new", "");
    world.set("mode", "ask");
    world.set("permissions.allow", ["run_shell(git add *)", "run_shell(git commit *)"]);
    world.set("permissions.deny", ["run_shell(git branch -d *)"]);

    let [.., asked, denied] = told(
        &world,
        [
            git("add", json!({ "paths": ["new"] })),
            git("commit", json!({ "message": MESSAGE })),
            git("branch", json!({ "name": "topic" })),
            git("branch", json!({ "name": "topic", "action": "delete" })),
        ],
    );

    assert_contains(asked, "ask mode asks before running `git branch topic`");
    assert_contains(denied, "the rule `run_shell(git branch -d *)` denies");
    assert_eq!(world.sh("git rev-list --count HEAD; git branch"), "2\n* main\n");
}

#[test]
fn plan_mode_can_look_but_not_stage() {
    let world = World::new();
    world.write("new", "");
    world.set("mode", "plan");

    let [status, branches, refusal] = told(
        &world,
        [git("status", json!({})), git("branch", json!({})), git("add", json!({ "paths": ["."] }))],
    );

    assert_contains(status, "?? new");
    assert_contains(branches, "* main");
    assert_contains(refusal, "plan mode");
}

#[test]
fn a_failure_is_told_in_gits_own_words() {
    let world = World::new();

    let [failure] = told(&world, [git("commit", json!({ "message": "Empty" }))]);

    assert_contains(failure, "nothing to commit");
    world.session("work").only("tool.failed");
}
