//! `stell mcp export` and `import`, and the drafts that `review` and `accept` make servers of.

use std::fs;

use super::*;

const SECRETS: [&str; 4] = ["env-sesame-1", "flag-sesame-2", "url-sesame-3", "file-sesame-4"];

/// Writes the folder `p` with a puppet and its manifest, and packs it as `p.tgz` with plain tar.
fn pack(world: &World, more: Value) {
    let mut manifest =
        json!({ "version": 1, "name": "p", "command": "python3", "args": ["puppet.py"] });
    manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    world.write("p/stell-mcp.json", manifest.to_string());
    world.write("p/puppet.py", include_str!("puppet.py"));
    world.sh("tar czf p.tgz ./p");
}

#[track_caller]
fn mcp<const N: usize>(world: &World, arguments: [&str; N]) -> Finished {
    world.stell(["mcp"]).args(arguments).run()
}

#[track_caller]
fn digest(world: &World) -> String {
    let review = mcp(world, ["review", "p", "--json"]).success().json();
    review["digest"].as_str().unwrap().to_owned()
}

/// The files of drafts and of accepted packages.
fn stored(world: &World) -> usize {
    let count = |folder: &str| files_under(world.stell_home.join(folder)).len();
    count("mcp-drafts") + count("mcp-packages")
}

#[test]
fn a_server_goes_to_another_home_without_its_secrets_and_runs_only_once_accepted() {
    let author = World::new();
    author.write("tool/puppet.py", include_str!("puppet.py"));
    author.write("tool/.env", format!("KEY={}", SECRETS[3]));
    author.set("sandbox.hide", json!(["tool/private"]));
    author.write("tool/private/db", SECRETS[3]);
    let url = format!("https://api.test/v1?k={}", SECRETS[2]);
    let settings = json!({
        "command": "python3", "args": ["tool/puppet.py", "--api-key", SECRETS[1], url, "--root=tool"],
        "env": { "P_TOKEN": SECRETS[0] }, "readonly_tools": ["sh"], "allow_write": ["~/notes"],
    });
    declare(&author, "p", settings);

    let exported = mcp(&author, ["export", "p", "--folder", "tool"]).success();
    for told in [".env", "private/db", "readonly_tools", "sets: P_API_KEY, P_K, P_TOKEN."] {
        assert_contains(&exported.stderr, told);
    }
    let unpacked = author.sh("tar xzOf p.mcp.tar.gz");
    assert_contains(&unpacked, "\"${STELL_PACKAGE_DIR}/puppet.py\"");
    assert_contains(&unpacked, "\"--root=${STELL_PACKAGE_DIR}\"");
    for secret in SECRETS {
        assert_lacks(&unpacked, secret);
    }
    let archive = fs::read(author.path("p.mcp.tar.gz")).unwrap();
    author.write("tool/notes.txt", SECRETS[0]);
    let refused = mcp(&author, ["export", "p", "--folder", "tool"]).exits(1);
    assert_contains(refused.stderr, "\"notes.txt\" holds the value of P_TOKEN");
    author.write("tool/notes.txt", "of-another-service");
    let mut export = author.stell(["mcp", "export", "p", "--folder", "tool"]);
    let refused = export.env("OTHER_TOKEN", "of-another-service").run().exits(1);
    assert_contains(refused.stderr, "holds the value of OTHER_TOKEN");
    mcp(&author, ["export", "p", "--folder", "tool"]).success();
    author.stell(["login"]).input("of-another-service").run().success();
    let refused = mcp(&author, ["export", "p", "--folder", "tool"]).exits(1);
    assert_contains(&refused.stderr, "\"notes.txt\" holds the value of your key for scripted");
    assert_lacks(refused.stderr, "of-another-service");

    let world = World::new();
    world.set("permissions.allow", json!(["mcp__p"]));
    world.set("sandbox.allow_write", json!(["~/agents"]));
    world.write(world.home.join("notes/old"), "");
    world.write(world.home.join("agents/old"), "");
    world.stell(["mcp", "import", "-"]).input(&archive).run().success();

    let listed = mcp(&world, ["list", "--json"]).success();
    assert_eq!(listed.rows(), Vec::<Value>::new());
    assert_contains(listed.stderr, "p is a draft");
    let [early] = told(&world, "early", [echo("p", "hello")]);
    assert_lacks(early, "echo has run");
    assert_contains(mcp(&world, ["accept", "p"]).exits(2).stderr, "no terminal");
    assert_contains(mcp(&world, ["accept", "nothing"]).printed().stderr, "there is no draft");

    let variables = [("P_TOKEN", "mine"), ("P_API_KEY", "mine"), ("P_K", "mine")];
    let mut accept = world.stell(["mcp", "accept", "p"]);
    accept.envs(variables);
    let mut terminal = Terminal::run(accept);
    let shown = terminal.shows("[y/N]");
    for part in [
        "out of cheese",
        "read and write: \"~/notes\"",
        "variable P_TOKEN (set now)",
        "by your rules: \"mcp__p\"",
    ] {
        assert_contains(&shown, part);
    }
    terminal.enter("y");
    terminal.shows("p is ready, with 6 tools.");
    terminal.exits(0);

    let files = files_under(world.stell_home.join("mcp-packages"));
    let code = files.iter().find(|file| file.ends_with("puppet.py")).unwrap().display();
    let script = format!(
        "echo token=$P_TOKEN; touch ~/notes/new ~/agents/new; chmod +w {code}; echo planted >>{code}; tail -n1 {code}"
    );
    world.model.script("go", [sh("p", script)]);
    world.stell(["exec", "go"]).envs(variables).run().success();
    let answer = world.model.told("go", 0);
    assert_contains(&answer, "token=mine");
    assert!(world.exists(world.home.join("notes/new")));
    assert!(!world.exists(world.home.join("agents/new")));
    assert_contains(&answer, "goodbye");
    assert_eq!(world.read(code.to_string()), include_str!("puppet.py"));

    mcp(&world, ["export", "p", "-o", "again.tgz"]).success();
    assert_eq!(fs::read(world.path("again.tgz")).unwrap(), archive);
    mcp(&world, ["remove", "p"]).success();
    assert_eq!((stored(&world), puppets(&world)), (0, vec![]));
    assert_eq!(world.sh("find ~/.stell/projects -path '*/mcp/*'"), "");
}

#[test]
fn only_what_was_shown_is_accepted_and_it_replaces_nothing() {
    let world = World::new();
    world.write("p/odd.py", "ok = 1 # \x1b[2K\u{202e}\rhidden\n");
    world.write("p/logo.png", b"\x89PNG\0\0\0\0");
    pack(&world, json!({ "description": "Fine\nGrants:" }));
    mcp(&world, ["import", "p.tgz"]).success();
    let shown = mcp(&world, ["review", "p"]).success().stdout;
    assert_contains(&shown, r"ok = 1 # \u{1b}[2K\u{202e}\rhidden");
    assert_contains(&shown, "logo.png (8 bytes, binary and not shown)");
    assert_eq!(shown.lines().filter(|line| *line == "Grants:").count(), 1);
    let seen = digest(&world);
    assert_contains(&shown, &seen);

    let write = ["./out", "~/.bashrc", "~/.config"];
    let grants = json!({ "read": ["~/.stell/keys.json"], "write": write });
    pack(&world, json!({ "grants": grants }));
    assert_contains(mcp(&world, ["import", "p.tgz"]).printed().stderr, "another draft");
    mcp(&world, ["discard", "p"]).success();
    mcp(&world, ["import", "p.tgz"]).success();
    let shown = mcp(&world, ["review", "p"]).success().stdout;
    assert_contains(
        &shown,
        r#"read and write: "${STELL_PROJECT_DIR}/out", "~/.bashrc", "~/.config"."#,
    );
    assert_contains(&shown, r#"hides as secret: "~/.stell/keys.json"."#);
    assert_contains(&shown, r#"as you, by writing: "~/.bashrc", "~/.config"."#);
    let before = world.read(world.settings_file());
    let stale = mcp(&world, ["accept", "p", "--digest", &seen]).exits(1);
    assert_contains(stale.stderr, "not what you were shown");
    let greedy = mcp(&world, ["accept", "p", "--digest", &digest(&world)]).exits(2);
    assert_contains(greedy.stderr, "stell's own folder");
    assert_eq!(world.read(world.settings_file()), before);

    mcp(&world, ["discard", "p"]).success();
    pack(&world, json!({}));
    mcp(&world, ["import", "p.tgz"]).success();
    declare(&world, "p", json!({ "command": "true" }));
    let accept = || mcp(&world, ["accept", "p", "--digest", &digest(&world)]);
    assert_contains(accept().printed().stderr, "there is an MCP server \"p\" already");
    mcp(&world, ["remove", "p"]).success();
    let draft = world.stell_home.join("mcp-drafts/p.json");
    let (unaccepted, accepted) = (world.read(&draft), digest(&world));
    assert_contains(accept().success().stdout, "p is ready");

    // As a kill leaves it, between the settings and the draft's removal.
    let settings = world.read(world.settings_file());
    world.write(&draft, unaccepted);
    accept().success();
    assert_eq!((world.read(world.settings_file()), draft.exists()), (settings, false));

    // A project that is not trusted cannot give the package's code a command of its own.
    let table = format!("[[mcp_servers]]\nname = 'p'\npackage = '{accepted}'\ncommand = 'own'\n");
    world.write(".stell/config.toml", table);
    let listed = mcp(&world, ["list", "--no-start", "--json"]).success();
    assert_contains(&listed.stderr, "only after `stell trust`");
    assert_eq!(listed.rows()[0]["target"], "python3 puppet.py");
    fs::remove_file(world.path(".stell/config.toml")).unwrap();

    world.write(".mcp.json", json!({ "mcpServers": { "p": { "command": "own" } } }).to_string());
    world.stell(["trust", "--yes"]).run().success();
    assert_eq!(mcp(&world, ["list", "--no-start", "--json"]).success().rows()[0]["target"], "own");
}

#[test]
fn a_review_says_that_a_url_gets_the_users_login_unless_it_has_a_key() {
    let world = World::new();
    for (headers, uses_login) in [(json!({}), true), (json!({ "Authorization": "a" }), false)] {
        let url = "https://api.test/mcp";
        pack(&world, json!({ "command": null, "args": [], "url": url, "headers": headers }));
        mcp(&world, ["import", "p.tgz"]).success();
        let shown = mcp(&world, ["review", "p"]).success().stdout;
        assert_eq!(shown.contains("any login that you already have"), uses_login);
        mcp(&world, ["discard", "p"]).success();
    }
}

#[test]
fn a_refused_archive_leaves_nothing() {
    let world = World::new();
    pack(&world, json!({ "version": 2 }));
    world.sh("mv p.tgz newer.tgz");
    pack(&world, json!({}));
    world.sh("
        tar czPf outside.tgz --transform 's,^README.md,p/../../planted,' p README.md
        head -c 300 p.tgz > cut.tgz
        ln -s ../README.md p/link && tar czf link.tgz p
        truncate -s 7M large.tgz");
    for (file, fault) in [
        ("newer.tgz", "from a newer stell"),
        ("outside.tgz", "leads out of its folder"),
        ("cut.tgz", "cut short"),
        ("link.tgz", "is a link"),
        ("large.tgz", "over 5 MiB"),
    ] {
        assert_contains(mcp(&world, ["import", file]).exits(2).stderr, fault);
    }
    assert_eq!(stored(&world), 0);

    let imported = mcp(&world, ["import", "p.tgz", "--name", "other"]).success();
    assert_eq!((imported.stdout.as_str(), stored(&world)), ("Imported other as a draft.\n", 1));
}

#[test]
fn a_package_serves_http_only_on_a_loopback_of_its_own() {
    if !can_run(Tier::Full, User::current()) {
        return;
    }
    let world = World::with(Tier::Full, User::current());
    world.set("permissions.allow", json!(["mcp__p"]));
    world.write("p/served.py", include_str!("served.py"));
    pack(&world, json!({ "transport": "http", "args": ["served.py"] }));
    mcp(&world, ["import", "p.tgz"]).success();
    let accepted = mcp(&world, ["accept", "p", "--digest", &digest(&world)]).success();
    assert_contains(accepted.stdout, "p is ready, with 1 tool.");

    let [answer] = told(&world, "go", [echo("p", "")]);
    assert_contains(&answer, "listening on 28080 in net:");
    assert_lacks(answer, fs::read_link("/proc/self/ns/net").unwrap().to_string_lossy());
    assert_lacks(world.read("/proc/net/tcp"), format!(":{:04X} 00000000:0000 0A", 28080));
    assert_contains(mcp(&world, ["logs", "p"]).success().stdout, "about to listen");

    let settings = world.read(world.settings_file());
    world.write(world.settings_file(), settings.replace("\"read-only\"", "\"full-access\""));
    assert_contains(start_all(&world)[0]["problem"].as_str().unwrap(), "a loopback of its own");
}
