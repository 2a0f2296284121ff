//! The real peers that `.ci/tools` installs, such as MCP servers.

use std::env;
use std::path::PathBuf;

/// A Python that has the tests' packages from PyPI.
#[track_caller]
pub(crate) fn test_python() -> PathBuf {
    test_tool("../python/bin/python")
}

/// A program that `.ci/tools` installs. Those from npm need `node`, which is in the same folder.
#[track_caller]
pub(crate) fn test_tool(name: &str) -> PathBuf {
    let usual = || env::home_dir().unwrap().join(".cache/stell-test-tools");
    let tool =
        env::var_os("STELL_TEST_TOOLS").map_or_else(usual, PathBuf::from).join("bin").join(name);
    assert!(tool.exists(), "{} is missing; run .ci/tools to install it", tool.display());
    tool
}
