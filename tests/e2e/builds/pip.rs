//! pip, in a virtual environment in the workspace.
//!
//! pip asks the index about every requirement that has only a name, whatever its cache holds. So
//! the package that must install with no host allowed is required by its URL.

use super::*;

pub(super) struct Pip;

impl Toolchain for Pip {
    const CACHE: &str = ".cache/pip";
    // Using the machine's pip saves the seconds that it takes to install one.
    const BUILD: &str = "python3 -m venv --clear --without-pip --system-site-packages .venv \
        && .venv/bin/python -m pip install -r requirements.txt && .venv/bin/python test.py";

    fn configure(world: &World, registry: &Registry) {
        let host = &registry.host;
        // pip caches plain HTTP only from a trusted host.
        let settings = format!(
            "[global]\nindex-url = http://{host}/simple\ntrusted-host = {host}\nretries = 0\n"
        );
        world.write(world.home.join(".config/pip/pip.conf"), settings);
    }

    fn publish(world: &World, registry: &Registry, package: &str) {
        let files = registry.folder.join("files").join(package);
        let about = files.join(format!("{package}-1.0.dist-info"));
        world.write(files.join(format!("{package}.py")), format!("print('uses {package}')"));
        let metadata = format!("Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n");
        world.write(about.join("METADATA"), metadata);
        world.write(about.join("WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n");
        world.write(about.join("RECORD"), "");
        unconfined(world, &format!("cd {files:?}; python3 -m zipfile -c {} *", wheel(package)));
        let page = format!("<!DOCTYPE html><a href='{}'>1.0</a>", url(registry, package));
        world.write(registry.folder.join("simple").join(package), page);
    }

    fn write_project(world: &World, registry: &Registry, dependencies: &[&str]) {
        let (first, others) = dependencies.split_first().unwrap();
        let wanted = format!("{first} @ {}\n{}\n", url(registry, first), others.join("\n"));
        world.write("requirements.txt", wanted);
        world.write("test.py", format!("import {}", dependencies.join(", ")));
    }
}

fn wheel(package: &str) -> String {
    format!("{package}-1.0-py3-none-any.whl")
}

fn url(registry: &Registry, package: &str) -> String {
    format!("http://{}/files/{package}/{}", registry.host, wheel(package))
}

#[test]
fn a_requirement_by_name_needs_the_index_but_no_download() {
    let world = World::new();
    let registry = built_by_the_user::<Pip>(&world);
    world.write("requirements.txt", "held==1.0\n");
    world.set("sandbox.allow_hosts", [registry.host.as_str()]);

    assert_contains(confined(&world, Pip::BUILD).success().stdout, "uses held");
    assert_eq!(registry.take_requests(), ["simple/held"]);
}
