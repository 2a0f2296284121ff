//! The table of routes, each of which is one RPC.

use axum::body::Bytes;
use axum::http::Method;
use prost::Message;
use prost_reflect::MethodDescriptor;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stell_proto::{Problem, v1};

use crate::descriptors::RPCS;

macro_rules! routes {
    ($($method:ident $path:literal $rpc:ident $(as $form:ident)?,)*) => {
        pub(crate) static ROUTES: &[Route] = &[$(pastey::paste!(Route {
            method: Method::$method,
            path: $path,
            rpc: stringify!($rpc),
            form: [$(Form::$form,)? Form::Json][0],
            encode: encode::<v1::[<$rpc Request>]>,
            decode: decode::<v1::[<$rpc Response>]>,
        })),*];
    };
}

// Under `/api`. A parameter in a path is the request's field of that name.
routes! {
    GET "/sessions" ListSessions,
    POST "/sessions" CreateSession,
    GET "/sessions/{session}" GetSession,
    PATCH "/sessions/{session}" RenameSession,
    DELETE "/sessions/{session}" DeleteSession,
    GET "/session-updates" WatchSessions,
    GET "/questions" ListQuestions,
    POST "/sessions/{session}/prompt" Prompt,
    POST "/sessions/{session}/resume" Resume,
    POST "/sessions/{session}/fork" Fork,
    POST "/sessions/{session}/answer" Answer,
    POST "/sessions/{session}/respond" Respond,
    POST "/sessions/{session}/compact" Compact,
    POST "/sessions/{session}/mode" SetMode,
    POST "/sessions/{session}/close" CloseSession,
    POST "/sessions/{session}/cancel" Cancel,
    POST "/sessions/{session}/shell" RunShell,
    GET "/sessions/{session}/terminal" OpenTerminal as Terminal,
    GET "/sessions/{session}/browser" WatchBrowser,
    POST "/sessions/{session}/browser/take-over" TakeOverBrowser,
    POST "/sessions/{session}/browser/input" SendBrowserInput,

    GET "/sessions/{session}/tasks" ListTasks,
    GET "/sessions/{session}/trace" GetTrace,
    GET "/sessions/{session}/request" GetRequest,
    GET "/sessions/{session}/result" ReadResult,
    GET "/images/{blob}" ReadImage as Image,
    GET "/stats" GetStats,

    GET "/sessions/{session}/checkpoints" ListCheckpoints,
    GET "/sessions/{session}/diff" Diff as Patch,
    GET "/sessions/{session}/files" ListFiles,
    GET "/sessions/{session}/file" ReadFile,
    GET "/sessions/{session}/git-status" GetGitStatus,
    POST "/sessions/{session}/undo" Undo,
    POST "/sessions/{session}/redo" Redo,
    POST "/sessions/{session}/merge" Merge,
    GET "/worktrees" ListWorktrees,

    GET "/jobs" ListJobs,
    DELETE "/sessions/{session}/jobs/{job}" KillJob,
    POST "/sessions/{session}/jobs/{job}/forwards" ForwardPort,

    GET "/schedules" ListSchedules,
    POST "/schedules" AddSchedule,
    GET "/schedules/{id}" GetSchedule,
    DELETE "/schedules/{id}" RemoveSchedule,
    POST "/schedules/{id}/pause" PauseSchedule,
    POST "/schedules/{id}/resume" ResumeSchedule,
    POST "/schedules/{id}/runs" RunSchedule,
    GET "/goals" ListGoals,
    POST "/goals" AddGoal,
    GET "/goals/{id}" GetGoal,
    DELETE "/goals/{id}" RemoveGoal,
    POST "/goals/{id}/pause" PauseGoal,
    POST "/goals/{id}/resume" ResumeGoal,
    GET "/inbox" ListInbox,
    GET "/inbox-updates" WatchInbox,

    GET "/scenarios" ListScenarios,
    POST "/scenarios" RecordScenario,
    GET "/scenarios/{name}/runs" ListScenarioRuns,
    POST "/scenarios/{name}/runs" RunScenario,

    GET "/wiki/pages" ListWikiPages,
    GET "/wiki/page" ReadWikiPage,
    GET "/wiki/search" SearchWiki,

    GET "/commands" ListCommands,
    POST "/commands/run" RunCommand,
    GET "/workflows" ListWorkflows,
    GET "/extensions" ListExtensions,
    GET "/plugins" ListPlugins,
    POST "/plugins" AddPlugin,
    DELETE "/plugins/{name}" RemovePlugin,
    GET "/plugin-inspection" InspectPlugin,

    GET "/mcp-servers" ListMcpServers,
    POST "/mcp-forge" ForgeMcpServer,
    POST "/mcp-servers" AddMcpServer,
    DELETE "/mcp-servers/{name}" RemoveMcpServer,
    POST "/mcp-servers/{name}/restart" RestartMcpServer,
    GET "/mcp-servers/{name}/log" GetMcpServerLog,
    POST "/mcp-servers/{name}/login" LogInToMcpServer,
    DELETE "/mcp-servers/{name}/login" LogOutOfMcpServer,
    POST "/mcp-servers/{name}/export" ExportMcpServer,
    GET "/mcp-drafts" ListMcpDrafts,
    POST "/mcp-drafts" ImportMcpServer,
    GET "/mcp-drafts/{name}" ReviewMcpDraft,
    DELETE "/mcp-drafts/{name}" DiscardMcpDraft,
    POST "/mcp-drafts/{name}/accept" AcceptMcpDraft,

    GET "/memories" ListMemories,
    POST "/memories" AddMemory,
    GET "/memories/{id}" GetMemory,
    PATCH "/memories/{id}" EditMemory,
    DELETE "/memories/{id}" ForgetMemory,
    GET "/memory-candidates" ListCandidates,
    POST "/memory-candidates" Consolidate,
    POST "/memory-candidates/{id}/accept" AcceptCandidate,
    POST "/memory-candidates/{id}/reject" RejectCandidate,
    GET "/memory-revisions" ListRevisions,
    POST "/memory-revisions/{id}/roll-back" RollBack,

    GET "/settings" ShowSettings,
    PATCH "/settings" SaveSetting,
    GET "/trust" ReviewTrust,
    POST "/trust" Trust,
    GET "/models" ListModels,
    POST "/models/test" TestModel,
    GET "/providers/{provider}" GetProvider,
    PUT "/providers/{provider}/key" StoreKey,
    DELETE "/providers/{provider}/key" RemoveKey,

    GET "/status" Status,
    GET "/workers" ListWorkers,
    GET "/doctor" Diagnose,
    POST "/gc" CollectGarbage,
}

/// Messages pass as bytes, so that all but these two functions is compiled once for all routes.
pub(crate) struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    rpc: &'static str,
    pub(crate) form: Form,
    pub(crate) encode: fn(&Value) -> Result<Bytes, Problem>,
    pub(crate) decode: fn(Bytes) -> Result<String, Problem>,
}

/// How a route answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// With the response. Those of a streaming RPC are server-sent events.
    Json,
    Patch,
    Image,
    Terminal,
}

impl Route {
    pub(crate) fn rpc(&self) -> &'static MethodDescriptor {
        &RPCS[self.rpc]
    }

    /// Otherwise the request's fields are in the query.
    pub(crate) fn has_body(&self) -> bool {
        !matches!(self.method, Method::GET | Method::DELETE)
    }

    /// The fields that are in the path.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = &'static str> {
        self.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'))
    }
}

fn encode<M: Message + DeserializeOwned>(json: &Value) -> Result<Bytes, Problem> {
    let message: M = serde_path_to_error::deserialize(json).map_err(Problem::invalid)?;
    Ok(message.encode_to_vec().into())
}

fn decode<M: Message + Default + Serialize>(bytes: Bytes) -> Result<String, Problem> {
    serde_json::to_string(&M::decode(bytes).map_err(Problem::failed)?).map_err(Problem::failed)
}
