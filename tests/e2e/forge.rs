//! `stell mcp forge`, with the official SDKs from the archives that `.ci/tools` keeps.

use std::process::Command;

use axum::Router;

use crate::harness::*;

const PETS: &str = include_str!("forge/pets.py");
const OPENAPI: &str =
    "openapi: 3.1.0\npaths:\n  /pets/{id}:\n    get:\n      responses:\n        200: {}\n";
const SECRET: &str = "the-users-own-key";

/// `stell`, for a user who has uv, Node and a key.
fn stell<'a>(world: &World, arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let path =
        format!("{}:/usr/local/bin:/usr/bin:/bin", test_tool("uv").parent().unwrap().display());
    let mut command = world.stell(arguments);
    command.env("PATH", path).env("PETS_KEY", SECRET);
    command
}

fn use_local_wheels(world: &World) {
    let wheels = test_tool("../sdks/wheels");
    let settings =
        format!("no-index = true\npython-downloads = 'never'\nfind-links = [{wheels:?}]\n");
    world.write(world.home.join(".config/uv/uv.toml"), settings);
}

/// Writes a manifest with these keys, and with an example if they have none.
fn write_manifest(name: &str, keys: Value) -> Reply {
    let mut manifest = json!({ "version": 1, "name": name, "description": "A test", "examples": [{ "tool": "t" }] });
    manifest.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    // The file is the template's, which the agent has not read.
    shell(format!("cat >stell-mcp.json <<'END'\n{manifest}\nEND"))
}

fn trials(session: &Session) -> Vec<(String, String)> {
    let trial = |it: &Event| (it.text("verdict").to_owned(), it.text("output").to_owned());
    session.all("verify.completed").iter().map(trial).collect()
}

fn servers(world: &World) -> Vec<Value> {
    stell(world, ["mcp", "list", "--no-start", "--json"]).run().success().rows()
}

#[test]
fn a_server_fails_its_trial_is_repaired_and_once_accepted_serves_an_agent() {
    let world = World::new();
    use_local_wheels(&world);
    let document = world.root().join("pets.yaml");
    world.write(&document, format!("\u{feff}{}", OPENAPI.replace('\n', "\r\n")));
    let manifest = json!({
        "command": "uv",
        "args": ["run", "--quiet", "--script", "server.py"],
        "variables": { "PETS_URL": "The address", "PETS_KEY": "The key" },
        "grants": { "hosts": ["pets.invalid"] },
        "examples": [
            { "tool": "legs", "arguments": { "dogs": 2 }, "contains": ["8 legs"] },
            { "tool": "legs", "arguments": { "dogs": "many" }, "is_error": true },
            { "tool": "pet", "arguments": { "number": 7 }, "contains": ["Rex"] },
        ],
    });
    let stand_in = json!({
        "variables": { "PETS_URL": "${STAND_IN}", "PETS_KEY": "made-up" },
        "routes": [{ "path": "/pets/7", "headers": { "x-key": "made-up" }, "response": { "name": "Rex" } }],
    });
    let write_server = |code: &str| shell(format!("cat >server.py <<'END'\n{code}END"));
    world.model.script(
        "know my pets",
        [
            shell("ls; head -n 4 server.py; cat forge/openapi.yaml"),
            write_server(&PETS.replace("* 4", "* 3"))
                .and(write_manifest("pets", manifest))
                .and(write_file("forge/stand-in.json", &stand_in.to_string())),
            say("Written."),
            write_server(PETS),
            say("Mended."),
        ],
    );

    let forge = ["mcp", "forge", "know my pets", "--name", "pets", "--openapi"];
    let forged = stell(&world, forge).arg(document).run().success();

    let found = world.model.told("know my pets", 0);
    assert_contains(&found, OPENAPI.trim_end());
    assert_contains(&found, PETS.lines().nth(2).unwrap());
    assert_lacks(&found, "README.md");
    let session = world.session("Write the MCP server pets: know my pets");
    let verdicts = Vec::from_iter(trials(&session).into_iter().map(|trial| trial.0));
    assert_eq!(verdicts, ["fail", "pass"]);
    let told = world.model.requests("know my pets").pop().unwrap().texts("user").join("\n");
    assert_contains(&told, r#"should have answered with "8 legs". Its answer: 6 legs"#);
    assert_contains(&told, "counting 2 dogs");
    assert_lacks(world.read(&session.log), SECRET);
    assert_eq!(
        world.sh("git status --porcelain; git for-each-ref refs/stell refs/heads/stell"),
        ""
    );
    assert_contains(forged.stderr, "stell mcp accept pets");
    assert!(servers(&world).is_empty());

    let review = stell(&world, ["mcp", "review", "pets", "--json"]).run().success().json();
    assert_contains(review["trial"].as_str().unwrap(), "A stand-in");
    assert_contains(review["files"].to_string(), "dogs * 4");
    assert_lacks(review["files"].to_string(), "made-up");
    let accept = ["mcp", "accept", "pets", "--digest", review["digest"].as_str().unwrap()];
    stell(&world, accept).run().success();
    world.model.script("count legs", [call("mcp__pets__legs", json!({ "dogs": 5 }))]);
    stell(&world, ["exec", "--mode", "bypass", "count legs"]).run().success();
    assert_contains(world.model.told("count legs", 0), "20 legs");
}

#[test]
fn a_broken_server_is_no_draft_and_its_manifest_opens_no_host() {
    let world = World::new();
    world.sh("rm -rf .git");
    world.set("agents.repairs", 0);
    let service = Loopback::serve(Router::new().fallback(async || "the service answers"));
    let url = service.url("/");
    let host = url.trim_start_matches("http://").trim_end_matches('/');
    let script = format!("curl -s --noproxy \"\" {url} >&2; exit 1");
    let manifest =
        json!({ "command": "sh", "args": ["-c", script], "grants": { "hosts": [host] } });
    let answers = (0..6).map(|_| say("It works."));
    world
        .model
        .script("fall over", [write_manifest("fall-over", manifest)].into_iter().chain(answers));

    let failed = stell(&world, ["mcp", "forge", "fall over"]).run().exits(1);

    let session = world.session("Write the MCP server fall-over: fall over");
    let workspace = session.only("session.created").text("workspace").to_owned();
    assert_contains(&failed.stderr, "the server did not start");
    assert_contains(&failed.stderr, format!("the work is kept in {workspace}"));
    assert_contains(world.read(format!("{workspace}/stell-mcp.json")), "exit 1");
    assert_eq!(trials(&session).len(), 3);
    assert_contains(&trials(&session)[2].1, format!("blocked {host}"));
    assert_lacks(&trials(&session)[2].1, "the service answers");
    assert_lacks(&trials(&session)[2].1, "this server's settings");
    assert_contains(stell(&world, ["merge", &session.id]).run().exits(2).stderr, "an MCP server");
    let kept = stell(&world, ["gc", "--keep-days", "0"]).run().success();
    assert_contains(kept.stdout + &kept.stderr, "has not passed its trial");

    // A later turn is tried too, and with the host that the user has granted.
    world.set("sandbox.allow_hosts", vec![host]);
    stell(&world, ["exec", "--session", &session.id, "try again"]).run().exits(1);
    assert_contains(&trials(&session)[3].1, "the service answers");

    assert_contains(
        stell(&world, ["mcp", "review", "fall-over"]).run().printed().stderr,
        "no draft",
    );
    assert!(servers(&world).is_empty());
    assert_eq!(world.sh("ls -A"), "README.md\n");
}

#[test]
fn a_trial_outlives_a_kill_and_no_forge_takes_the_draft_of_another() {
    let world = World::new();
    let manifest = json!({
        "command": "python3",
        "args": ["server.py", "${STELL_PROJECT_DIR}/gate"],
        "examples": [{ "tool": "t", "contains": ["call 1."] }],
    });
    let code = include_str!("forge/gated.py");
    for author in ["first author", "second author"] {
        let server = shell(format!("cat >server.py <<'END'\n# {author}\n{code}END"));
        world.model.script(author, [server.and(write_manifest("twin", manifest.clone()))]);
    }
    let forge = |purpose| stell(&world, ["mcp", "forge", purpose, "--name", "twin"]);
    let call = || world.processes().into_iter().find(|it| it.command.starts_with("sh -c until"));
    let first =
        world.session_by_id(forge("first author").arg("--detach").run().success().stdout.trim());
    let cut_off = wait_for("the trial's call", call);

    assert_contains(forge("second author").run().exits(1).stderr, &first.id);
    world.kill_supervisor();
    wait_until("the server's end", || Process::find(cut_off.pid).is_none());
    world.write("gate", "");
    stell(&world, ["attach", &first.id]).run().success();

    // The server has counted its calls in a temp folder that the first trial had used.
    assert_eq!(trials(&first), [("pass".to_owned(), "ok: t {}".to_owned())]);
    stell(&world, ["mcp", "discard", "twin"]).run().success();
    forge("second author").run().success();
    let refused = stell(&world, ["exec", "--session", &first.id, "go on"]).run().exits(1);
    assert_contains(refused.stderr, "another draft");
    let review = stell(&world, ["mcp", "review", "twin"]).run().success();
    assert_contains(review.stdout, "# second author");
}

#[test]
fn the_agent_is_told_what_its_server_lacks_on_trial_and_its_settings_are_exported() {
    let world = World::new();
    world.write(world.home.join(".config/git/ignore"), "data/\n");
    let manifest = |first: &str| {
        let script = format!("{first} && python3 server.py data/u.csv");
        json!({
            "command": "sh", "args": ["-c", script], "env": { "SORT_KEY": "created_at" },
            "examples": [{ "tool": "t", "contains": ["call 1."] }],
        })
    };
    let code = include_str!("forge/gated.py");
    let files = format!(
        "mkdir data .venv; touch ca.pem data/u.csv .venv/a; cat >server.py <<'END'\n# created_at\n{code}END"
    );
    world.model.script(
        "read data",
        [
            shell(files).and(write_manifest("data", manifest("touch ${STELL_PROJECT_DIR}/made"))),
            say("Written."),
            shell("mv ca.pem ca.crt; echo '!data' >>.gitignore")
                .and(write_manifest("data", manifest("test -e ca.crt"))),
            say("Mended."),
        ],
    );

    stell(&world, ["mcp", "forge", "read data", "--name", "data"]).run().success();

    let told = world.model.requests("read data").pop().unwrap().texts("user").join("\n");
    assert_contains(&told, r#"has no secret): "ca.pem"."#);
    assert_contains(&told, r#"keeps a file or a folder): "data/u.csv"."#);
    assert_contains(&told, "it can write only $TMPDIR, and reach");
    assert_lacks(&told, "allow_write");
    let review = stell(&world, ["mcp", "review", "data", "--json"]).run().success().json();
    assert_lacks(review["trial"].as_str().unwrap(), "Left out");
    let accept = ["mcp", "accept", "data", "--digest", review["digest"].as_str().unwrap()];
    stell(&world, accept).run().success();
    stell(&world, ["mcp", "export", "data"]).run().success();
    assert_contains(world.sh("tar xzOf data.mcp.tar.gz"), r#""SORT_KEY":"created_at""#);
}

/// Has the agent give the template's tool an example, and change no code.
fn script_the_template(world: &World, name: &str) {
    let keys = json!({
        "description": "Items",
        "variables": { "SAMPLE_URL": "The address" },
        "examples": [{ "tool": "sample", "arguments": { "item": "42" }, "contains": ["a towel"] }],
    });
    let keys = keys.to_string();
    let fill = format!(
        r#"sed -i '/"description"/d; /"variables"/d; s/"examples": ../{}/' stell-mcp.json"#,
        &keys[1..keys.len() - 1]
    );
    let stand_in = json!({
        "variables": { "SAMPLE_URL": "${STAND_IN}" },
        "routes": [{ "path": "/items/42", "response": "a towel" }],
    });
    let stand_in = write_file("forge/stand-in.json", &stand_in.to_string());
    world.model.script(&format!("server {name}:"), [shell(fill).and(stand_in)]);
}

#[test]
fn the_templates_pass_and_on_a_terminal_the_question_follows() {
    if !can_run(Tier::Full, User::current()) {
        return;
    }
    let world = World::new();
    use_local_wheels(&world);
    let mut python = world.command("python3");
    python.args(["-c", include_str!("forge/registry.py")]).arg(test_tool("../sdks/npm"));
    let registry = python.start();
    let address = wait_for("a port", || Some(registry.stdout()).filter(|it| it.ends_with('\n')));
    world.write(world.home.join(".npmrc"), format!("registry={address}"));
    let forge = |name, flags: &[&'static str]| {
        script_the_template(&world, name);
        stell(&world, ["mcp", "forge", name].into_iter().chain(flags.iter().copied()))
    };

    // Another test has Python on stdio.
    forge("python-http", &["--http"]).run().success();
    forge("node-stdio", &["--language", "typescript"]).run().success();
    let mut terminal = Terminal::run(forge("items", &["--http", "--language", "typescript"]));

    assert_contains(terminal.shows("[y/N]"), "createMcpHandler");
    assert!(servers(&world).is_empty());
    terminal.enter("y");
    terminal.shows("items is ready, with 1 tool.");
    terminal.exits(0);
}

#[test]
fn wrong_input_is_refused_before_any_session_is_made() {
    let world = World::new();
    world.write("notes.yaml", "title: Notes\n");
    world.write("huge.json", vec![b' '; 4 << 20]);
    world.write("empty.json", "");
    for (flags, cause) in [
        (["--openapi", "notes.yaml"], "neither an `openapi`"),
        (["--openapi", "huge.json"], "over 3 MiB"),
        (["--openapi", "empty.json"], "is empty"),
        (["--openapi", "missing.json"], "cannot read"),
        (["--openapi", "https://pets.invalid/api.json"], "no URL"),
        (["--name", "../up"], "../up"),
        (["--sandbox", "read-only"], "--sandbox workspace"),
        (["--verify", "true"], "checked by its trial"),
    ] {
        let refused = stell(&world, ["mcp", "forge", "anything"]).args(flags).run().exits(2);
        assert_contains(refused.stderr, cause);
    }
    if can_run(Tier::Landlock, User::current()) {
        world.set("sandbox.tier", "landlock");
        let http = ["mcp", "forge", "anything", "--http", "--sandbox", "unrestricted"];
        assert_contains(stell(&world, http).run().exits(1).stderr, "without --http");
    }
    assert!(world.sessions().is_empty());
}

#[test]
fn neither_a_model_nor_a_user_can_give_one_of_stells_own_checks() {
    let world = World::new();
    let checked_by = |check: &str| graph([json!({ "prompt": "a small task", "verify": check })]);
    world.model.script("lead", [checked_by("stell:trial pets"), checked_by("true")]);
    world.model.script("a small task", [say("Done.")]);

    world.exec("lead").success();

    assert_contains(world.model.told("lead", 0), "only stell can give");
    assert_eq!(world.session("lead").only("task.created").text("verify"), "true");
    for check in ["stell:trial pets", "stell:wiki a.md"] {
        let refused = world.stell(["exec", "--verify", check, "lead"]).run().exits(2);
        assert_contains(refused.stderr, "only stell can give");
    }
    world.set("agents.verify", "stell:wiki a.md");
    let refused = world.exec("lead").exits(2);
    assert_contains(&refused.stderr, "agents.verify");
    assert_contains(refused.stderr, "only stell can give");
}
