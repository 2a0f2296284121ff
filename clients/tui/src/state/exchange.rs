//! All that passes between the state and the world.

use stell_connection::Update;
use stell_proto::Problem;
use stell_proto::v1::{
    Command, Goal, InboxItem, ListGoalsResponse, ListInboxResponse, ListModelsResponse,
    ListSchedulesResponse, MergeResponse, Mode, Overrides, Reply, Restoration, ReviewTrustResponse,
    Schedule, Session, ShowSettingsResponse, TestModelResponse,
};

use super::conversation::Question;
use super::input::Key;

pub(crate) type Outcome<T> = Result<T, Problem>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub(crate) width: usize,
    pub(crate) height: usize,
}

#[derive(Debug)]
pub(crate) enum Input {
    Key(Key),
    Paste(String),
    Resize(Size),
    Focus(Focus),
    /// A frame has been shown, and time has passed.
    Tick,
    Update(Outcome<Update>),
    Heard(Heard),
}

/// Whether the user looks at this terminal. Not every terminal tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Focus {
    Unknown,
    Here,
    Elsewhere,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Effect {
    /// Its result comes back as [`Heard`].
    Job(Job),
    /// Follows this session in place of the last.
    Follow {
        session: String,
        after_seq: u64,
    },
    Unfollow,
    /// Ends the user's own command lines, of which nothing more is heard.
    EndShells,
    Notify(&'static str),
    /// Opens the user's editor on this text.
    Edit(String),
    Suspend,
    ClearScreen,
    Quit(Parting),
    Fail(Problem),
}

/// What becomes of a running turn when the user leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parting {
    LetRun,
    Cancel,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Job {
    Survey(Overrides),
    ListCommands,
    ListFiles(String),
    ListModels,
    ListSessions(String),
    ReadBranch(String),
    ReadHistory,
    Remember(String),
    Probe(String),
    SaveModel(String),
    StoreKey {
        provider: String,
        key: String,
    },
    Trust(String),
    /// With no words, it only makes the session.
    Create {
        words: Option<Words>,
        in_worktree: bool,
    },
    /// `running` has the settings of the turn that this may steer, which cannot be changed.
    Send {
        session: String,
        words: Words,
        running: Option<Box<Overrides>>,
    },
    /// Words for a subagent.
    Tell {
        session: String,
        words: Words,
    },
    Shell {
        session: String,
        command: String,
        overrides: Overrides,
    },
    Report {
        session: String,
        line: String,
        overrides: Overrides,
    },
    Answer(Box<Question>, Answer),
    SetMode(String, Mode),
    Retry(String, Overrides),
    Compact(String, Overrides),
    Cancel(String),
    Close(String),
    Fork(String),
    Diff {
        session: String,
        title: String,
    },
    Restore(String, Restore),
    Export {
        path: String,
        markdown: String,
    },
    /// For the status line, and not at the user's request.
    CountInbox,
    Look(Lookup),
    Do(Deed),
}

/// What the user wants to see of unattended work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    Inbox,
    Schedules,
    Goals,
    Schedule(String),
    Goal(String),
}

#[derive(Debug)]
pub(crate) enum Found {
    Inbox(ListInboxResponse),
    Schedules(ListSchedulesResponse),
    Goals(ListGoalsResponse),
    Schedule(Box<Schedule>),
    Goal(Box<Goal>),
}

/// What the user does to a schedule, a goal, a session's branch or a memory candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Deed {
    PauseSchedule(String),
    ResumeSchedule(String),
    RunSchedule(String),
    RemoveSchedule(String),
    PauseGoal(String),
    ResumeGoal(String),
    RemoveGoal(String),
    Merge(String),
    Accept { id: String, directory: String },
    Reject { id: String, directory: String },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Words {
    pub(crate) text: String,
    /// Where the paths of images start. Unset if the words go without them.
    pub(crate) directory: Option<String>,
    pub(crate) overrides: Overrides,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Answer {
    /// For a request for permission.
    pub(crate) reply: Reply,
    /// The answer in words, or the reason for a refusal.
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Restore {
    pub(crate) direction: Direction,
    pub(crate) pass: Pass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Undo(stell_proto::v1::UndoScope),
    Redo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    DryRun,
    Real,
    /// The user has seen the clashes, and those files stay as they are.
    AroundClashes,
}

#[derive(Debug)]
pub(crate) enum Heard {
    Nothing,
    Failed(Box<Job>, Problem),
    Surveyed {
        settings: ShowSettingsResponse,
        review: ReviewTrustResponse,
        warning: Option<String>,
    },
    Commands(Vec<Command>),
    Files(Vec<String>),
    Models(ListModelsResponse),
    Sessions {
        query: String,
        sessions: Vec<Session>,
    },
    Branch(String),
    History(Vec<String>),
    Edited(Outcome<String>),
    Probed(TestModelResponse),
    ModelSaved {
        model: String,
        file: String,
    },
    KeyStored,
    Trusted,
    Created(String),
    Sent,
    ShellEnded(String),
    Report(String),
    Forked(String),
    Diff {
        title: String,
        patch: String,
    },
    Restored(Restore, Restoration),
    Exported(String),
    Inbox(Vec<InboxItem>),
    Found(Lookup, Found),
    Did(Deed),
    /// The session of a run that the user has asked for.
    Started(String),
    Merged(MergeResponse),
}
