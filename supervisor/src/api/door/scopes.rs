//! What each RPC needs of a token. One that is not listed needs the scope `full`.

use stell_proto::rpcs::RPCS;
use stell_proto::v1::TokenScope;
use stell_proto::{Problem, name_of};
use tonic::Code;

use crate::access::tokens::Token;

/// They show what sessions have done, and nothing else of the machine. Other RPCs that seem only to
/// read are not here: they show settings, which may hold secrets; or they run git, a key's command or
/// an MCP server; or they look into a directory of the caller's choice, as `ListInbox` does for memories.
const WATCH: &[&str] = &[
    "Diff",
    "GetGoal",
    "GetRequest",
    "GetSchedule",
    "GetSession",
    "GetStats",
    "GetTrace",
    "ListCheckpoints",
    "ListFiles",
    "ListGoals",
    "ListJobs",
    "ListQuestions",
    "ListSchedules",
    "ListSessions",
    "ListTasks",
    "ListWorkers",
    "Pull",
    "ReadFile",
    "ReadImage",
    "ReadResult",
    "Status",
    "Watch",
    "WatchBrowser",
    "WatchInbox",
    "WatchSessions",
];
const ANSWER: &[&str] = &["Answer", "Respond"];
/// They open a port, or lead to one on the supervisor's loopback.
const LOCAL: &[&str] = &["Listen", "LogInToMcpServer", "OpenGateway"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Scope(TokenScope),
    /// No token will do: it is for the Unix socket.
    Local,
}

/// Health checks need no token at all.
pub(super) fn is_open(path: &str) -> bool {
    path.starts_with("/grpc.health.v1.Health/")
}

impl Need {
    pub(super) fn of(path: &str) -> Self {
        match RPCS.get(path).map(|rpc| rpc.name()) {
            Some(name) if WATCH.contains(&name) => Self::Scope(TokenScope::Watch),
            Some(name) if ANSWER.contains(&name) => Self::Scope(TokenScope::Answer),
            Some(name) if LOCAL.contains(&name) => Self::Local,
            None if path.starts_with("/grpc.reflection.") => Self::Scope(TokenScope::Watch),
            _ => Self::Scope(TokenScope::Full),
        }
    }

    pub(super) fn only_reads(self) -> bool {
        self == Self::Scope(TokenScope::Watch)
    }

    pub(super) fn require(self, token: &Token) -> Result<(), Problem> {
        let denied = |message: String| Problem::new(Code::PermissionDenied, message);
        match self {
            Self::Scope(needed) if token.scope >= needed => Ok(()),
            Self::Scope(needed) => {
                let (name, has, needed) = (&token.name, name_of(token.scope), name_of(needed));
                Err(denied(format!(
                    "the token {name:?} has the scope {has}, and this needs {needed}"
                ))
                .hint(format!("`stell token create --scope {needed}` makes one that may")))
            }
            Self::Local => Err(denied("this can be done only on the supervisor's machine".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Listed only so that nobody adds an RPC without giving its scope a thought.
    const FULL: &str = "
        ForgeMcpServer
        AcceptMcpDraft DiscardMcpDraft ExportMcpServer ImportMcpServer ListMcpDrafts ReviewMcpDraft
        AcceptCandidate AddGoal AddMcpServer AddMemory AddPlugin AddSchedule Cancel CloseSession
        CollectGarbage Compact Consolidate CreateSession CreateToken DeleteSession Diagnose
        EditMemory ForgetMemory Fork ForwardPort GetGitStatus GetMcpServerLog GetMemory GetProvider
        InspectPlugin KillJob ListCandidates ListCommands ListExtensions ListInbox ListMcpServers
        ListMemories ListModels ListPlugins ListRevisions ListScenarioRuns ListScenarios ListTokens
        ListWorkflows ListWorktrees LogOutOfMcpServer Merge OpenTerminal PauseGoal
        PauseSchedule Prompt RecordScenario Redo RejectCandidate RemoveGoal RemoveKey
        RemoveMcpServer RemovePlugin RemoveSchedule RenameSession ResizeTerminal RestartMcpServer
        Resume ResumeGoal ResumeSchedule ReviewTrust RevokeToken RollBack RunCommand RunScenario
        RunSchedule RunShell SaveSetting SendBrowserInput TakeOverBrowser
        SetMode ShowSettings Stop StoreKey TestModel Trust Undo
        WriteTerminal ListWikiPages ReadWikiPage SearchWiki
    ";

    #[test]
    fn every_rpc_is_given_one_scope() {
        let mut listed = [WATCH, ANSWER, LOCAL].concat();
        listed.extend(FULL.split_whitespace());
        let names = Vec::from_iter(RPCS.values().map(|rpc| rpc.name()));

        let unlisted = Vec::from_iter(names.iter().filter(|name| !listed.contains(name)));

        assert!(unlisted.is_empty(), "decide in {} who may call {unlisted:?}", file!());
        assert_eq!(listed.len(), names.len(), "a name is listed twice, or is no RPC");
    }

    #[test]
    fn what_is_not_known_needs_the_full_scope() {
        assert!(Need::of("/stell.v1.SessionService/Watch").only_reads());
        for path in ["/stell.v1.TerminalService/Watch", "/stell.v1.SessionService/Watch/", "/"] {
            assert_eq!(Need::of(path), Need::Scope(TokenScope::Full));
        }
    }
}
