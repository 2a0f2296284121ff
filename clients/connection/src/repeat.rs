//! Which calls may be made again when their answer is lost.

use stell_proto::rpcs::RPCS;

/// How the names start of the calls that change nothing.
const READS: [&str; 6] = ["Get", "List", "Read", "Review", "Show", "Status"];
/// The supervisor logs their ids.
const LOGGED: [&str; 4] = ["CreateSession", "Fork", "Prompt", "Resume"];
/// With an id, hanging up would not end the first two. Keys that come late are worse than lost ones.
const ONCE: [&str; 5] = ["RunShell", "RunScenario", "WriteTerminal", "ResizeTerminal", "Stop"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeat {
    /// For a stream too, whose reader knows where to go on.
    Never,
    Freely,
    /// With the same id, to any supervisor of that home.
    WithId,
    /// With the same id, and only to the process that may have had it.
    WhileRemembered,
}

impl Repeat {
    /// For a path such as `/stell.v1.SessionService/Prompt`.
    pub(crate) fn of(path: &str) -> Self {
        match path.rsplit('/').next().unwrap_or_default() {
            name if READS.iter().any(|start| name.starts_with(start)) => Self::Freely,
            name if LOGGED.contains(&name) => Self::WithId,
            name if ONCE.contains(&name) || is_stream(path) => Self::Never,
            _ => Self::WhileRemembered,
        }
    }

    pub(crate) fn needs_id(self) -> bool {
        matches!(self, Self::WithId | Self::WhileRemembered)
    }
}

fn is_stream(path: &str) -> bool {
    RPCS.get(path).is_some_and(|rpc| rpc.is_server_streaming())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_act_twice_is_repeated_and_no_stream_is_waited_out() {
        for (name, expected) in [
            ("ListSessions", Repeat::Freely),
            ("Prompt", Repeat::WithId),
            ("Undo", Repeat::WhileRemembered),
            ("RunShell", Repeat::Never),
        ] {
            assert_eq!(Repeat::of(&format!("/stell.v1.Some/{name}")), expected, "{name}");
        }
        assert!(is_stream("/stell.v1.SessionService/Watch"));
        for path in RPCS.keys().filter(|path| is_stream(path)) {
            assert_eq!(Repeat::of(path), Repeat::Never, "{path}");
        }
    }
}
