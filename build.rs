//! Links the executables at a fixed address on Linux.
//!
//! One that may be loaded anywhere patches 1.5 MiB of pointers in each of its processes, which costs
//! that much memory and 2 ms of every start. docs/security.md says what is given up.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
