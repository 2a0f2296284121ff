//! npm, which learns of the registry from the hidden `~/.npmrc`.

use super::*;

const TOKEN: &str = "npm-5f1e0c77";

pub(super) struct Npm;

impl Toolchain for Npm {
    const CACHE: &str = ".npm";
    const BUILD: &str = "rm -rf node_modules && npm install --fetch-retries 0 && npm test";

    fn configure(world: &World, registry: &Registry) {
        let host = &registry.host;
        let settings = format!("registry=http://{host}/\n//{host}/:_authToken={TOKEN}\n");
        world.write(world.home.join(".npmrc"), settings);
    }

    fn publish(world: &World, registry: &Registry, package: &str) {
        let files = registry.folder.join("files").join(package);
        let mut manifest = json!({ "name": package, "version": "1.0.0" });
        world.write(files.join("package/package.json"), manifest.to_string());
        world.write(files.join("package/index.js"), format!("console.log('uses {package}')"));
        let digest = "crypto.createHash('sha512').update(fs.readFileSync(0)).digest('base64')";
        let pack = format!("cd {files:?}; tar czf 1.tgz package; node -p \"{digest}\" < 1.tgz");
        manifest["dist"] = json!({
            "integrity": format!("sha512-{}", unconfined(world, &pack).trim()),
            "tarball": format!("http://{}/files/{package}/1.tgz", registry.host),
        });
        let index = json!({ "name": package, "versions": { "1.0.0": manifest } });
        world.write(registry.folder.join(package), index.to_string());
    }

    fn write_project(world: &World, _: &Registry, dependencies: &[&str]) {
        let wanted: Value = dependencies.iter().map(|name| (*name, "^1.0.0")).collect();
        let manifest = json!({ "dependencies": wanted, "scripts": { "test": "node test.js" } });
        world.write("package.json", manifest.to_string());
        world.write("test.js", format!("{dependencies:?}.forEach(name => require(name))"));
    }
}

#[test]
fn the_users_registry_is_known_without_its_token_and_yields_to_the_projects() {
    let world = World::new();
    let registry = Registry::start(&world);
    Npm::configure(&world, &registry);
    Npm::write_project(&world, &registry, &[]);

    let script = r#"npm config get registry; env; cat "$npm_config_userconfig""#;
    let seen = confined(&world, script).success().stdout;
    assert!(seen.starts_with(&format!("http://{}/\n", registry.host)), "{seen}");
    assert_lacks(seen, TOKEN);

    world.write(".npmrc", "registry=http://127.0.0.1/own/\n");
    let seen = confined(&world, "npm config get registry").success().stdout;
    assert_eq!(seen, "http://127.0.0.1/own/\n");
}

#[test]
fn granting_the_users_settings_gives_npm_its_token() {
    let world = World::new();
    Npm::configure(&world, &Registry::start(&world));
    world.set("sandbox.allow_read", ["~/.npmrc"]);

    assert_contains(confined(&world, r#"cat "$npm_config_userconfig""#).success().stdout, TOKEN);
}
