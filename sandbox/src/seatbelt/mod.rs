//! A policy as a Seatbelt profile, for macOS. It has not been run on a Mac.

use std::path::Path;

use crate::layout::{Access, Layout};
use crate::{Level, Policy};

/// The profile that confines a process to `policy`, and lets it reach a proxy on loopback.
pub fn profile(policy: &Policy, proxy_port: Option<u16>) -> String {
    if policy.level == Level::Unrestricted {
        return "(version 1)\n(allow default)\n".into();
    }
    let mut rules = vec![include_str!("base.sb").to_owned()];
    // The last matching rule wins, and the layout lists a folder before what is in it.
    for region in Layout::of(policy).regions {
        let tree = format!("(subpath {})", quoted(&region.path));
        let (reading, writing) = match region.access {
            Access::Hidden => ("deny", "deny"),
            Access::Read => ("allow", "deny"),
            Access::Write => ("allow", "allow"),
        };
        rules.push(format!("({reading} file-read-data file-read-xattr {tree})"));
        rules.push(format!("({writing} file-write* network-bind network-outbound {tree})"));
    }
    rules.push(include_str!("devices.sb").to_owned());
    if policy.level.has_network() {
        rules.push(include_str!("network.sb").to_owned());
    }
    for port in policy.ports.iter().chain(&proxy_port) {
        rules.push(format!(r#"(allow network-outbound (remote tcp "localhost:{port}"))"#));
    }
    for port in &policy.ports {
        rules.push(format!(
            r#"(allow network-bind network-inbound (local tcp "localhost:{port}"))"#
        ));
    }
    rules.join("\n") + "\n"
}

/// A rule to put after a profile.
pub fn allow_reading(file: &Path) -> String {
    format!("(allow file-read-data (literal {}))\n", quoted(file))
}

fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::tests::scene;

    #[test]
    fn inner_paths_override_the_folders_around_them() {
        let (_scratch, policy) = scene();
        let profile = profile(&policy, None).replace(policy.home.to_str().unwrap(), "~");
        let places = [
            "(deny default)",
            r#"(deny file-read-data file-read-xattr (subpath "~/.stell"))"#,
            r#"(allow file-read-data file-read-xattr (subpath "~/.stell/temp"))"#,
            r#"(allow file-write* network-bind network-outbound (subpath "~/project"))"#,
            r#"(deny file-write* network-bind network-outbound (subpath "~/project/.git"))"#,
        ]
        .map(|rule| profile.find(rule).expect(rule));
        assert!(places.is_sorted(), "{profile}");
    }

    #[test]
    fn the_network_follows_the_level() {
        let (_scratch, mut policy) = scene();
        let closed = profile(&policy, Some(3128));
        assert!(
            closed.contains(r#"(remote tcp "localhost:3128")"#) && !closed.contains("remote ip")
        );
        policy.level = Level::FullAccess;
        assert!(profile(&policy, None).contains("remote ip"));
    }

    #[test]
    fn a_name_cannot_end_its_string() {
        assert_eq!(quoted(Path::new(r#"/a\")(allow default"#)), r#""/a\\\")(allow default""#);
    }
}
