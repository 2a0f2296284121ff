//! Servers that `npx` and `uvx` fetch, from a registry that only the user's own settings name.

use std::path::PathBuf;

use super::*;

/// Serves `folder` on loopback.
struct Registry {
    server: Running,
    host: String,
    folder: PathBuf,
}

impl Registry {
    fn start(world: &World) -> Self {
        let folder = world.root().join("registry");
        let mut python = world.command("python3");
        python.args(["-u", "-m", "http.server", "--bind", "127.0.0.1", "0", "--directory"]);
        let server = python.arg(&folder).start();
        let address =
            || Some(server.stdout().split_once("http://")?.1.split_once('/')?.0.to_owned());
        Self { host: wait_for("a port", address), server, folder }
    }

    fn has_served(&self, archive: &str) -> bool {
        self.server.stderr().contains(&format!("{archive} HTTP/1.1\" 200"))
    }
}

/// Gives the server the test tools' PATH, where the runners are.
fn run_by(world: &World, runner: &str, args: &[&str]) {
    let path = format!("{}:${{PATH}}", test_tool(runner).parent().unwrap().display());
    let settings = json!({ "command": runner, "args": args, "env": { "PATH": path }, "readonly_tools": ["echo"] });
    declare(world, "p", settings);
}

fn works_and_opens_nothing_to_agents(world: &World, registry: &Registry, archive: &str) {
    let reach = shell(format!("curl -s --noproxy '' http://{}/", registry.host));
    let [echoed, agents] = told(world, "go", [echo("p", "hello"), reach]);
    assert_contains(echoed, "has run: hello");
    assert_contains(agents, "is blocked");
    assert!(registry.has_served(archive));
    let agents_caches = world.stell(["sandbox", "--", "sh", "-c", "find ${UV_CACHE_DIR%/*}"]).run();
    assert_lacks(agents_caches.success().stdout, "puppet");
}

#[test]
fn npx_fetches_a_server() {
    let world = World::new();
    let registry = Registry::start(&world);
    let files = registry.folder.join("files/puppet");
    let mut manifest = json!({ "name": "puppet", "version": "1.0.0", "bin": "puppet.py" });
    world.write(files.join("package/package.json"), manifest.to_string());
    world.write(
        files.join("package/puppet.py"),
        format!("#!/usr/bin/env python3\n{}", include_str!("puppet.py")),
    );
    world.sh(format!("cd {files:?}; tar czf 1.tgz package"));
    manifest["dist"] = json!({ "tarball": format!("http://{}/files/puppet/1.tgz", registry.host) });
    let index = json!({ "name": "puppet", "dist-tags": { "latest": "1.0.0" }, "versions": { "1.0.0": manifest } });
    world.write(registry.folder.join("puppet"), index.to_string());
    world.write(world.home.join(".npmrc"), format!("registry=http://{}/\n", registry.host));
    run_by(&world, "npx", &["-y", "puppet"]);

    works_and_opens_nothing_to_agents(&world, &registry, "1.tgz");
}

#[test]
fn uvx_fetches_a_server() {
    let world = World::new();
    let registry = Registry::start(&world);
    let (files, wheel) = (registry.folder.join("files/puppet"), "puppet-1.0-py3-none-any.whl");
    let about = files.join("puppet-1.0.dist-info");
    world.write(files.join("puppet.py"), include_str!("puppet.py"));
    world.write(about.join("METADATA"), "Metadata-Version: 2.1\nName: puppet\nVersion: 1.0\n");
    world.write(
        about.join("WHEEL"),
        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    );
    world.write(about.join("entry_points.txt"), "[console_scripts]\npuppet = puppet:sys.exit\n");
    world.write(about.join("RECORD"), "");
    world.sh(format!("cd {files:?}; python3 -m zipfile -c {wheel} *"));
    let page = format!("<!DOCTYPE html><a href='/files/puppet/{wheel}'>{wheel}</a>");
    world.write(registry.folder.join("simple/puppet/index.html"), page);
    let index = format!("[[index]]\nurl = \"http://{}/simple\"\ndefault = true\n", registry.host);
    world.write(world.home.join(".config/uv/uv.toml"), index);
    run_by(&world, "uvx", &["--no-python-downloads", "puppet"]);

    works_and_opens_nothing_to_agents(&world, &registry, wheel);
}
