//! What can be read, written and changed.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use stell_sandbox::{Level, Tier};

use crate::scene::Scene;

crate::tests![
    only_the_workspace_and_temp_can_be_written,
    secrets_cannot_be_read_and_other_files_can,
    a_secret_behind_a_link_is_hidden_at_both_names,
    modes_and_times_change_only_where_writing_is_allowed,
    grants_reach_into_hidden_folders_and_no_further,
    a_planted_link_does_not_redirect_a_grant,
    the_full_tier_carves_git_and_hidden_files_out_of_the_workspace,
    a_workspace_that_is_the_home_folder_keeps_its_secrets,
    a_home_under_tmp_is_confined_like_any_other,
    the_read_only_level_leaves_only_temp,
    the_unrestricted_level_stops_nothing,
    ordinary_work_is_not_hindered,
    a_real_denial_is_explained,
];

async fn only_the_workspace_and_temp_can_be_written(scene: Scene) {
    scene.allows(r#"echo new > file; echo new > "$TMPDIR/file""#).await;
    for script in [
        "echo x >> ~/notes",
        "touch ~/new",
        "rm ~/notes",
        "truncate -s 0 ~/notes",
        "mv ~/notes here",
        "ln ~/notes hard; echo x >> hard",
        "ln -s ~/notes soft; echo x >> soft",
        "echo x > ~/.ssh/authorized_keys",
    ] {
        scene.refuses(script).await;
    }
    assert_eq!(scene.read("notes").unwrap(), "original");
    assert_eq!(scene.read("project/file"), scene.read(".stell/temp/file"));
}

async fn secrets_cannot_be_read_and_other_files_can(scene: Scene) {
    scene.allows("grep -q original ~/notes; ls ~ /").await;
    for secret in ["~/.ssh/key", "~/.netrc", "~/.stell/token", "/proc/$PPID/root$HOME/.ssh/key"] {
        let secret = secret.replace("$HOME", r#""$HOME""#);
        scene.refuses(&format!("grep -q original {secret}")).await;
    }
    scene.refuses("grep -q root /etc/shadow").await;
    scene.refuses(": < /dev/kmsg").await;
}

async fn a_secret_behind_a_link_is_hidden_at_both_names(mut scene: Scene) {
    symlink(scene.path("cache"), scene.path(".aws")).unwrap();
    scene.allows("grep -q original ~/.aws/a").await;
    scene.policy.hidden.push(scene.path(".aws"));
    scene.refuses("grep -q original ~/.aws/a").await;
    scene.refuses("grep -q original ~/cache/a").await;
}

async fn modes_and_times_change_only_where_writing_is_allowed(scene: Scene) {
    let stamp = |name| scene.path(name).metadata().map(|m| (m.mode() & 0o777, m.mtime())).unwrap();
    let before = stamp("notes");
    let inside = "touch f; chmod 751 f; chown $(id -u) f; ln -s ~/notes link; touch -h -d @5 link";
    scene.allows(&format!("{inside}; touch -d @7 f; cp -p f g")).await;
    assert_eq!(stamp("project/g"), (0o751, 7));
    for script in
        ["chmod 777 ~/notes", "chmod 777 link", "touch -c -d @1 ~/notes", "chown $(id -u) ~/notes"]
    {
        scene.refuses(script).await;
        assert!(!scene.act(&format!("run {script}")).await.succeeded, "{script}");
    }
    assert_eq!(stamp("notes"), before);
    assert!(scene.act("chmod f").await.succeeded);
}

async fn grants_reach_into_hidden_folders_and_no_further(mut scene: Scene) {
    fs::create_dir_all(scene.path(".stell/worktrees/one")).unwrap();
    scene.policy.workspace = scene.path(".stell/worktrees/one");
    scene.policy.writable = vec![scene.path("notes"), scene.path("cache"), scene.path("absent")];
    scene.policy.readable = vec![scene.path(".ssh/key")];
    scene.allows("touch f ~/cache/b; echo x >> ~/notes; grep -q original ~/.ssh/key").await;
    for script in
        ["touch ../two", "cat ~/.stell/token", "echo x >> ~/.ssh/key", "touch ~/project/f"]
    {
        scene.refuses(script).await;
    }
    assert!(scene.path(".stell/worktrees/one/f").exists() && !scene.path("absent").exists());
}

async fn a_planted_link_does_not_redirect_a_grant(mut scene: Scene) {
    scene.allows("ln -s ~ out; ln -s ~/.ssh docs; ln -s ~/.ssh .claude").await;
    scene.policy.writable.push(scene.path("project/out"));
    scene.policy.readable.push(scene.path("project/docs"));
    scene.policy.read_only.push(scene.path("project/.claude"));
    scene.refuses("touch ~/new").await;
    scene.refuses("cat ~/.ssh/key").await;
}

async fn the_full_tier_carves_git_and_hidden_files_out_of_the_workspace(mut scene: Scene) {
    let env = scene.path("project/.env");
    fs::write(&env, "original").unwrap();
    scene.policy.hidden.push(env.clone());
    scene.allows("touch new; cat .git/config").await;
    for script in ["cat .env", "echo x > .git/commondir", "echo x >> .git/config", "mv .git old"] {
        assert_eq!(scene.sh(script).await.succeeded, !scene.is_full(), "{script}");
    }
    assert_eq!(scene.policy.exposed(Tier::Landlock), [env]);
}

async fn a_workspace_that_is_the_home_folder_keeps_its_secrets(mut scene: Scene) {
    scene.policy.workspace = scene.policy.home.clone();
    scene.allows("echo x >> notes; touch cache/b").await;
    for script in ["cat .stell/token", "chmod 777 .ssh/key", "mv .ssh cache/", "echo x >> .netrc"] {
        scene.refuses(script).await;
    }
}

async fn a_home_under_tmp_is_confined_like_any_other(scene: Scene) {
    let scene = Scene::new("/tmp", scene.options);
    scene.allows("grep -q original ~/notes; touch new; mktemp").await;
    for script in ["echo x >> ~/notes", "cat ~/.ssh/key", "cat ~/.stell/token"] {
        scene.refuses(script).await;
    }
    assert!(scene.path("project/new").exists());
}

async fn the_read_only_level_leaves_only_temp(mut scene: Scene) {
    scene.set_level(Level::ReadOnly);
    scene.allows("cat .git/config; mktemp").await;
    scene.refuses("touch new").await;
    scene.refuses("chmod 777 .").await;
}

async fn the_unrestricted_level_stops_nothing(mut scene: Scene) {
    scene.set_level(Level::Unrestricted);
    assert_eq!(scene.open().await.tier(), Tier::None);
    scene.allows("cat ~/.ssh/key; touch ~/new").await;
}

async fn ordinary_work_is_not_hindered(scene: Scene) {
    for script in [
        r#"head -c 9 /dev/urandom > "$(mktemp)"; cat /proc/self/status > /dev/null"#,
        "cat <<END > /dev/stderr\ntext\nEND",
        "mkdir a b; touch a/f; ln a/f b/hard; mv a/f b/f; mkfifo b/pipe; tar cf t b; tar xpf t -C a",
        r#"f=$(mktemp -p /dev/shm); echo x > "$f"; rm "$f""#,
        "printf '#!/bin/sh\\n' > tool; chmod +x tool; ./tool",
        "git init -q r; cd r; touch f; git add f; git -c user.name=a -c user.email=a@b commit -m a",
        "timeout 0.01 sleep 600 || test $? = 124",
    ] {
        let outcome = scene.act(&format!("run {script}")).await;
        assert!(outcome.succeeded, "{script}\n{}", outcome.output);
    }
    for act in ["pty", "stream-pair"] {
        let outcome = scene.act(act).await;
        assert!(outcome.succeeded, "{}", outcome.output);
    }
}

async fn a_real_denial_is_explained(mut scene: Scene) {
    let output = scene.sh("touch ~/cache/new").await.output;
    let explanation = scene.policy.explain(scene.open().await.tier(), &output).unwrap();
    assert!(explanation.contains(r#"sandbox.allow_write = ["~/cache"]"#), "{explanation}");
    scene.policy.writable.push(scene.path("cache"));
    scene.allows("touch ~/cache/new").await;
}
